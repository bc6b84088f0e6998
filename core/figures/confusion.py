"""A confusion matrix whose cells can be clicked."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.figures.style import SEQUENTIAL_SCALE, plot_text


def confusion_figure(
    cells: pd.DataFrame, *, names: Mapping[Any, str], quantity: str = "grade", count: str = "n_images"
) -> go.Figure:
    """Draws one model and split, from the columns `quantity`, `predicted_<quantity>` and `count`.

    Colour is the share of a row. A clicked point's `customdata` is the given and the predicted class.
    """
    counts = cells.pivot_table(count, quantity, f"predicted_{quantity}", aggfunc="sum", fill_value=0)
    classes = counts.index.union(counts.columns)
    matrix = counts.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
    shares = matrix / np.maximum(matrix.sum(1, keepdims=True), 1)
    rows, columns = np.indices(matrix.shape).reshape(2, -1)
    colours = go.Heatmap(
        z=shares,
        zmin=0,
        zmax=1,
        colorscale=SEQUENTIAL_SCALE,
        colorbar={"title": "Share of row", "tickformat": ".0%", "thickness": 12},
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    # Plotly selects points, but not the cells of a heat map.
    targets = go.Scatter(
        x=columns.tolist(),
        y=rows.tolist(),
        mode="markers+text",
        text=[str(number) for number in matrix.ravel()],
        textfont={"color": np.where(shares.ravel() > 0.55, "black", "white").tolist(), "size": 15},
        marker={"symbol": "square", "size": 44, "color": "rgba(0,0,0,0)"},
        customdata=np.column_stack([classes[rows], classes[columns]]).tolist(),
        hovertemplate="Given %{customdata[0]}, predicted %{customdata[1]}: %{text}<extra></extra>",
    )
    axis = {
        "tickvals": list(range(len(classes))),
        "ticktext": [plot_text(f"{value:g} {names.get(value, '')}".strip()) for value in classes],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
    }
    layout = {
        "xaxis": axis | {"title": f"Predicted {quantity}", "range": [-0.5, len(classes) - 0.5]},
        "yaxis": axis | {"title": f"Given {quantity}", "range": [len(classes) - 0.5, -0.5]},
        "margin": {"l": 0, "r": 0, "t": 10, "b": 0},
        "height": 400,
        "showlegend": False,
    }
    return go.Figure([colours, targets], layout)

"""A network's learning curve."""

from collections.abc import Sequence

import plotly.graph_objects as go

from core.figures.style import CATEGORY_COLOURS
from core.learning.training.curve import CurvePoint

MOST_POINTS = 1000


def curve_figure(curve: Sequence[CurvePoint], *, steps: int) -> go.Figure:
    """Draws the training and validation errors.

    The axis spans all `steps`, so that a run in progress shows how far it is.
    """
    shown, figure = curve[:: len(curve) // MOST_POINTS + 1], go.Figure()
    errors = {
        "training (augmented)": [point.training_mae for point in shown],
        "validation": [point.validation_mae for point in shown],
    }
    for (name, values), colour in zip(errors.items(), CATEGORY_COLOURS, strict=False):
        figure.add_scatter(x=[point.step for point in shown], y=values, name=name, line_color=colour)
    if curve:
        best = min(curve, key=lambda point: point.validation_mae)
        marker = {"symbol": "star", "size": 13, "color": CATEGORY_COLOURS[2]}
        figure.add_scatter(x=[best.step], y=[best.validation_mae], name="kept", mode="markers", marker=marker)
    return figure.update_layout(
        xaxis={"title": "Step", "range": [0, 1.02 * steps]},
        yaxis={"title": "MAE per image (score steps)", "rangemode": "tozero"},
    )

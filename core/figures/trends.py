"""Means with their intervals, by group: through time, by removal, and from core to skin."""

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from core.figures.style import CATEGORY_COLOURS, plot_text

MARKERS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")
PHASE_AXES = {"storage": "Weeks in storage", "shelf life": "Days of shelf life"}
DODGE = 0.008
"""Of the axis, between groups, so that their intervals do not hide each other."""


def trajectory_figure(means: pd.DataFrame, *, quantity: str, sizes: dict[str, int]) -> go.Figure:
    """Draws each group's means through storage and shelf life.

    `sizes` holds the number of fruit in each group, in the legend's order.
    """
    phases = [phase for phase in PHASE_AXES if phase in set(means.phase)]
    figure = make_subplots(cols=max(len(phases), 1), shared_yaxes=True, horizontal_spacing=0.04)
    named: set[str] = set()
    for column, phase in enumerate(phases, 1):
        for trace in _traces(means[means.phase == phase], "time", sizes):
            figure.add_trace(trace.update(showlegend=trace.name not in named), row=1, col=column)
            named.add(trace.name)
        figure.update_xaxes(title=PHASE_AXES[phase], row=1, col=column)
    return _finished(figure, quantity)


def incidence_figure(shares: pd.DataFrame, *, sizes: dict[str, int]) -> go.Figure:
    """Draws each group's share of brown fruit by weeks of storage."""
    figure = go.Figure(_traces(shares, "storage_weeks", sizes))
    figure.update_xaxes(title="Weeks in storage at removal").update_yaxes(
        tickformat=".0%", range=[-0.03, 1.03]
    )
    return _finished(figure, "Fruit scored brown (2 to 4)")


def profile_figure(means: pd.DataFrame, *, quantity: str, sizes: dict[str, int]) -> go.Figure:
    """Draws each group's means from the core to the skin."""
    figure = go.Figure(_traces(means, "radius", sizes))
    return _finished(figure.update_xaxes(title="From the core's centre (0) to the skin (1)"), quantity)


def _traces(means: pd.DataFrame, x: str, sizes: dict[str, int]) -> list[go.Scatter]:
    traces = []
    step = DODGE * (means[x].max() - means[x].min()) * min(1, 4 / max(len(sizes), 1))
    for number, (group, size) in enumerate(sizes.items()):
        rows = means[means.group == group]
        if rows.empty:
            continue
        flagged = rows.reindex(columns=["n_flagged"], fill_value=0).n_flagged
        marker = MARKERS[number % len(MARKERS)]
        trace = go.Scatter(
            x=rows[x] + step * (number - (len(sizes) - 1) / 2),
            y=rows["mean"],
            error_y={
                "array": rows.high - rows["mean"],
                "arrayminus": rows["mean"] - rows.low,
                "thickness": 1,
            },
            customdata=rows[[x, "n_apples"]].to_numpy(float),
            hovertemplate="%{y:.4~r} at %{customdata[0]}, from %{customdata[1]} fruit%{text}",
            text=[f", of which {count} flagged" if count else "" for count in flagged],
            name=f"{plot_text(group)} ({size} fruit)",
            legendgroup=str(number),
            mode="lines+markers",
            marker={"symbol": [f"{marker}-open" if count else marker for count in flagged], "size": 8},
            line={"color": CATEGORY_COLOURS[number % len(CATEGORY_COLOURS)]},
        )
        traces.append(trace)
    return traces


def _finished(figure: go.Figure, quantity: str) -> go.Figure:
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    return figure.update_layout(
        yaxis_title=quantity, showlegend=True, legend=legend, margin={"t": 40, "b": 0}
    )

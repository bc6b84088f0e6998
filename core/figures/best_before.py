"""Chances of a disorder by day of shelf life, and how often such chances came true."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from core.figures.style import plot_text
from core.figures.trends import finished, group_colour

GREY_DASHES = {"color": "#888888", "dash": "dash", "width": 1}


def lot_figure(
    shares: pd.DataFrame, lots: Sequence[str], *, word: str, risk: float | None = None
) -> go.Figure:
    """Draws each `lot`'s `share` by `day`, in a band from `low` to `high`."""
    figure = go.Figure()
    for number, lot in enumerate(lots):
        rows, style = shares[shares.lot == lot], {"legendgroup": str(number), "mode": "lines"}
        figure.add_scatter(
            x=[*rows.day, *rows.day[::-1]],
            y=[*rows.low, *rows.high[::-1]],
            fill="toself",
            fillcolor=group_colour(number),
            opacity=0.12,
            line={"width": 0},
            hoverinfo="skip",
            showlegend=False,
            **style,
        )
        name = f"{plot_text(lot)} ({rows.n_apples.iloc[0]} fruit)"
        figure.add_scatter(x=rows.day, y=rows.share, name=name, line={"color": group_colour(number)}, **style)
    if risk is not None:
        figure.add_hline(risk, line=GREY_DASHES, annotation_text="risk", annotation_position="top left")
    figure.update_xaxes(title="Days of shelf life").update_yaxes(tickformat=".0%", range=[0, 1.02])
    return finished(figure, f"Expected share {word}")


def calibration_figure(bands: pd.DataFrame, *, word: str) -> go.Figure:
    """Draws the `share` that was disordered against the mean `chance` that those fruit were given."""
    figure = go.Figure()
    figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line=GREY_DASHES, name="chances that come true")
    figure.add_scatter(
        x=bands.chance,
        y=bands.share,
        error_y={"array": bands.high - bands.share, "arrayminus": bands.share - bands.low, "thickness": 1},
        text=[f" {count} fruit" for count in bands.n_apples],
        textposition="middle right",
        mode="markers+text",
        marker={"color": group_colour(0), "size": 9},
        name="held-out fruit",
    )
    figure.update_xaxes(title="Chance that was given", tickformat=".0%", range=[-0.03, 1.1])
    figure.update_yaxes(tickformat=".0%", range=[-0.04, 1.04])
    return finished(figure, f"Share that was {word}")

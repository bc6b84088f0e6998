"""An explanation's curves: the score as pixels are restored, and from scan to scan."""

import numpy as np
import plotly.graph_objects as go

from core.explain.result import Explanation, Heatmap
from core.figures.style import CATEGORY_COLOURS
from core.trial import DAYS_PER_WEEK

ORDER_NAMES = {"difference": "largest difference first", "random": "random order"}


def deletion_figure(explanation: Explanation) -> go.Figure:
    """Draws the network's output as pixels are restored to the earlier scan, in each order."""
    deletion, figure = explanation.deletion, go.Figure()
    names = ORDER_NAMES | {
        name: f"{name} heatmap{_mark(heatmap)}" for name, heatmap in explanation.heatmaps.items()
    }
    for (order, scores), colour in zip(deletion.scores.items(), CATEGORY_COLOURS, strict=False):
        line = {"color": colour, "dash": "dash" if order in ORDER_NAMES else "solid"}
        figure.add_scatter(x=deletion.restored, y=scores, name=names[order], line=line)
    return figure.update_layout(
        xaxis={"title": "Share of pixels restored to the earlier scan", "tickformat": ".0%"},
        yaxis_title=_score_title(explanation),
    )


def chain_figure(explanation: Explanation) -> go.Figure:
    """Draws the score on each scan, with what each interval added to it."""
    chain = explanation.chain
    days = [chain[0].start, *(link.end for link in chain)]
    weeks = np.array([(day - days[0]).days / DAYS_PER_WEEK for day in days])
    scores = np.array([chain[0].heatmap.baseline_score, *(link.heatmap.input_score for link in chain)])
    added = go.Bar(
        x=(weeks[:-1] + weeks[1:]) / 2,
        width=np.diff(weeks),
        base=scores[:-1],
        y=np.diff(scores),
        text=[f"{link.heatmap.score_change:+.2f}{_mark(link.heatmap)}" for link in chain],
        textposition="outside",
        constraintext="none",
        cliponaxis=False,
        hovertext=[f"{link.start} to {link.end}" for link in chain],
        hoverinfo="text",
        marker={"color": CATEGORY_COLOURS[4], "opacity": 0.4},
        name="added between scans",
    )
    on_scans = go.Scatter(
        x=weeks, y=scores, hovertext=list(map(str, days)), line_color=CATEGORY_COLOURS[0], name="on each scan"
    )
    return go.Figure([added, on_scans]).update_layout(
        xaxis_title=f"Weeks since {days[0]}", yaxis_title=_score_title(explanation)
    )


def _score_title(explanation: Explanation) -> str:
    return f"Network's output ({explanation.outcome.title})"


def _mark(heatmap: Heatmap) -> str:
    return "" if heatmap.converged else " (NOT CONVERGED)"

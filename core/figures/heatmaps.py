"""Heatmaps over the image that they explain."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from core.explain.result import Explanation, Heatmap
from core.explain.tables import scale_note
from core.figures.slices import Picture, picture_trace, side_by_side
from core.figures.style import CATEGORY_COLOURS, DIVERGING_SCALE

OPACITY = 0.8
LIMIT_PERCENTILE = 99.5
"""Of the pixels that are not zero. The few beyond it would leave all others pale."""
WARNING_COLOUR = CATEGORY_COLOURS[5]
COLUMNS = 3


def heatmap_figure(
    explanation: Explanation, *, opacity: float = OPACITY, one_scale: bool = False
) -> go.Figure:
    """Draws input, baseline and heatmaps, as the CT paper's Figure 3 does.

    Each map has its own limit or, with `one_scale`, the longitudinal one's.
    """
    image, earlier, maps = explanation.image, explanation.earlier_image, explanation.heatmaps
    longitudinal, change = maps["longitudinal"], image - earlier
    panels = [
        _grey(explanation, f"Input, {explanation.scan_day}\nscore {longitudinal.input_score:.2f}", image),
        _grey(
            explanation,
            f"Baseline, {explanation.baseline_day}\nscore {longitudinal.baseline_score:.2f}",
            earlier,
        ),
        _signed(explanation, f"Input − baseline\nlimit ±{_limit(change):.2g}", change, _limit(change)),
    ]
    overlays = []
    for name, heatmap in maps.items():
        limit = _limit((longitudinal if one_scale else heatmap).values)
        score = f"{heatmap.baseline_score:.2f}"
        if off_scale := scale_note(heatmap.baseline_score):
            score += f" ({off_scale})"
        overlays.append((f"Heatmap, {name} baseline\nfrom {score}, limit ±{limit:.2g}", heatmap, limit))
    return _overlaid(explanation, panels, overlays, opacity)


def chain_heatmap_figure(explanation: Explanation, *, opacity: float = OPACITY) -> go.Figure:
    """Draws the map of each link of the chain over the input, all on one scale."""
    limit = max(_limit(link.heatmap.values) for link in explanation.chain)
    overlays = [
        (
            f"{link.start} to {link.end}\nscore {link.heatmap.score_change:+.2f}, limit ±{limit:.2g}",
            link.heatmap,
            limit,
        )
        for link in explanation.chain
    ]
    return _overlaid(explanation, [], overlays, opacity)


def _limit(values: np.ndarray) -> float:
    return float(np.percentile(np.abs(values[values != 0]), LIMIT_PERCENTILE)) if values.any() else 1.0


def _grey(explanation: Explanation, title: str, values: np.ndarray) -> Picture:
    return Picture(title, values, explanation.pixel_mm, (0, _limit(explanation.image)))


def _signed(explanation: Explanation, title: str, values: np.ndarray, limit: float) -> Picture:
    return Picture(title, values, explanation.pixel_mm, (-limit, limit), DIVERGING_SCALE)


def _overlaid(
    explanation: Explanation,
    panels: Sequence[Picture],
    overlays: Sequence[tuple[str, Heatmap, float]],
    opacity: float,
) -> go.Figure:
    """The panels, and then the input under each (title, map, limit)."""
    beneath = [_grey(explanation, title, explanation.image) for title, _, _ in overlays]
    figure = side_by_side([[*panels, *beneath]], columns=COLUMNS).update_xaxes(nticks=6)
    for under, (title, heatmap, limit) in zip(figure.data[len(panels) :], overlays, strict=True):
        over = picture_trace(_signed(explanation, title, heatmap.values, limit))
        figure.add_trace(over.update(xaxis=under.xaxis, yaxis=under.yaxis, opacity=opacity))
        if heatmap.flag:
            place = {"xref": f"{under.xaxis} domain", "yref": f"{under.yaxis} domain", "x": 0.5, "y": 0.98}
            style = {"bgcolor": WARNING_COLOUR, "font": {"color": "white", "weight": "bold"}, "borderpad": 3}
            figure.add_annotation(place | style, text=heatmap.flag, showarrow=False)
    bar = {
        "title": {"text": "Lowers or raises the score, per pixel", "side": "right"},
        "tickvals": [-1, 0, 1],
        "ticktext": ["−limit", "0", "+limit"],
        "thickness": 12,
    }
    scale = {"colorscale": DIVERGING_SCALE, "cmin": -1, "cmax": 1, "color": [0], "colorbar": bar}
    return figure.add_scatter(
        x=[None], y=[None], mode="markers", marker=scale, showlegend=False, hoverinfo="skip"
    )

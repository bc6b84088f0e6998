"""The outlines of a map of labels, as lines over a picture."""

import numpy as np
import plotly.graph_objects as go

from core.ct.label_map import BRIGHTENED, CAVITY, CORE_TISSUE, DARKENED, LABEL_NAMES
from core.figures.style import CATEGORY_COLOURS

_BLUE, _ORANGE, _GREEN, _PINK, _, _RED = CATEGORY_COLOURS[:6]
OUTLINED = {
    "fruit": (range(1, len(LABEL_NAMES)), _GREEN),
    "core": ([CORE_TISSUE], _BLUE),
    "darkened": ([DARKENED], _RED),
    "brightened": ([BRIGHTENED], _ORANGE),
    "cavity": ([CAVITY], _PINK),
}
"""Each outline's labels and colour."""


def outline_traces(labels: np.ndarray, corner_mm: tuple[float, float], pixel_mm: float) -> list[go.Scatter]:
    """Draws one line for each kind that the plane shows. `corner_mm` is where its first pixel lies."""
    from skimage.measure import find_contours

    traces = []
    for rank, (name, (members, colour)) in enumerate(OUTLINED.items()):
        inside = np.pad(np.isin(labels, members), 1)
        if not inside.any():
            continue
        gap = np.full((1, 2), np.nan)
        points = np.concatenate([part for line in find_contours(inside, 0.5) for part in (line, gap)])
        x, y = (corner_mm + pixel_mm * (points[:, ::-1] - 1)).astype(np.float32).T
        line = {"color": colour, "width": 1.5}
        traces.append(
            go.Scatter(
                x=x,
                y=y,
                mode="lines",
                line=line,
                name=name,
                legendgroup=name,
                legendrank=rank,
                hoverinfo="skip",
            )
        )
    return traces


def with_one_legend(figure: go.Figure) -> go.Figure:
    """Names each outline once, below the pictures. A click on a name hides that outline everywhere."""
    named: set[str] = set()
    for trace in figure.select_traces({"type": "scatter"}):
        trace.showlegend = trace.legendgroup in OUTLINED.keys() - named
        named.add(trace.legendgroup)
    legend = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "traceorder": "normal"}
    return figure.update_layout(showlegend=bool(named & OUTLINED.keys()), legend=legend)

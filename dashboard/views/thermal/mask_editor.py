"""Drawing a thermal image's mask with the pointer."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from core.errors import MENDABLE, problems_of
from core.thermal.drawing import Stroke
from dashboard.widgets.messages import as_list
from pomescope import Study

STROKES: dict[str, Stroke] = {
    "The fruit's outline": "outline",
    "Find the fruit within it": "find",
    "Add to the mask": "add",
    "Cut from the mask": "cut",
}
_KEY = "mask-draft"


@dataclass
class Draft:
    """`loops` counts those drawn. Each gets a new figure, which clears the last loop from the screen."""

    of: tuple[object, int]
    mask: np.ndarray | None = None
    loops: int = 0
    problems: tuple[str, ...] = ()


def drawn_mask(study: Study, image: int) -> np.ndarray | None:
    """Shows the image to draw on, and returns the mask once something has been drawn. Nothing is stored."""
    draft: Draft | None = st.session_state.get(_KEY)
    if draft is None or draft.of != (study.folder, image):
        draft = st.session_state[_KEY] = Draft((study.folder, image))
    stroke = STROKES[st.radio("Hold the mouse button and draw a loop. It is:", STROKES, horizontal=True)]
    key = f"drawing-{image}-{draft.loops}"

    def apply_loop() -> None:
        for loop in st.session_state[key].selection.lasso[-1:]:
            draft.loops, draft.problems = draft.loops + 1, ()
            try:
                points = list(zip(loop["x"], loop["y"], strict=True))
                draft.mask = study.thermal_masks.draft(image, points, stroke=stroke, mask=draft.mask)
            except MENDABLE as error:
                draft.problems = problems_of(error)

    figure = study.thermal_masks.drawing(image=image, mask=draft.mask).figure
    st.plotly_chart(
        figure, key=key, selection_mode="lasso", on_select=apply_loop, config={"displayModeBar": False}
    )
    if draft.problems:
        st.error(as_list(draft.problems))
    return draft.mask


def discard_draft() -> None:
    st.session_state.pop(_KEY, None)

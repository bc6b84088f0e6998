"""The graders side by side, one grader's confusion matrix, and grades against browning."""

from typing import Any

import streamlit as st

from core.figures.confusion import confusion_figure
from core.figures.thermal_grades import GRADER_NAMES, grade_against_browning_figure, models_figure
from core.thermal.scoring import TEST, TRAIN
from dashboard.views.thermal.gallery import show_images
from dashboard.widgets.exhibits import clicked_data, show_figure, show_table
from dashboard.widgets.messages import as_text
from jobs.planning.plan import Plan
from pomescope.tables import thermal
from pomescope.tables.wording import CLASSES_EXPLAINED, GRADERS_EXPLAINED, worded_classes, worded_graders

SPLITS = {TEST: "Held-out fruit", TRAIN: "Training fruit (flattering)"}


def show(plan: Plan) -> None:
    pooled, names = thermal.report("pooled", plan), plan.snapshot.grade_names
    left, right = st.columns(2)
    split = left.selectbox(
        "Results on", pooled.split.unique(), format_func=SPLITS.__getitem__, key="split", bind="query-params"
    )
    model = right.selectbox(
        "Model", pooled.model.unique(), format_func=GRADER_NAMES.__getitem__, key="model", bind="query-params"
    )
    if split == TRAIN:
        st.warning(
            "These are training results: the models have seen these fruit, and will do less well on new ones."
        )
    pooled = pooled[pooled.split == split]
    show_table(plan, pooled, name="thermal-models", shown=worded_graders(pooled))
    st.caption(GRADERS_EXPLAINED)
    cells, classes, graded = (
        table[(table.model == model) & (table.split == split)]
        for table in (thermal.report(name, plan) for name in ("confusion", "per_class", "predictions"))
    )
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader(f"{GRADER_NAMES[model]}: given against predicted")
        figure = confusion_figure(cells, names=names)
        show_figure(plan, figure, name=f"thermal-confusion-{split}", data=cells, on_click=_open_cell)
    with right:
        st.subheader("The models side by side")
        show_figure(plan, models_figure(pooled), name=f"thermal-rates-{split}")
    if cell := st.session_state.get("thermal-cell"):
        st.subheader(as_text(f"Given {names[cell[0]]}, predicted {names[cell[1]]}"))
        keys = graded.key[(graded.grade == cell[0]) & (graded.predicted_grade == cell[1])]
        images = thermal.images(plan)
        show_images(plan, images[images.image_id.isin(keys)].assign(predicted_grade=cell[1]))
    else:
        st.caption("Click a cell of the matrix to see its images.")
    st.subheader("By grade")
    show_table(plan, classes, name="thermal-classes", shown=worded_classes(classes, names))
    st.caption(CLASSES_EXPLAINED)


def show_browning(plan: Plan) -> None:
    scores = {apple.apple_id: apple.browning_score for apple in plan.snapshot.apples.values()}
    images = thermal.images(plan)[["file", "apple_id", "predicted_grade", "split"]]
    images = images.assign(browning_score=images.apple_id.map(scores)).dropna()
    if images.empty:
        st.write(
            "This needs images with an apple_id in the sheet of grades, and browning scores for those apples."
        )
        return
    show_figure(plan, grade_against_browning_figure(images), name="grade-against-browning", data=images)
    st.caption(
        "Heat reaches a few millimetres deep, so a camera is not expected to see browning at the core."
    )


def _open_cell(point: dict[str, Any]) -> None:
    st.session_state["thermal-cell"] = [int(grade) for grade in clicked_data(point)]

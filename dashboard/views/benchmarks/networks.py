"""The networks one by one: their apples, their learning curves, live, and their files."""

import streamlit as st

from core.figures.learning import curve_figure
from core.learning.training.curve import CurvePoint, read_curve
from dashboard.session import current_plan
from dashboard.widgets.exhibits import offer_file, show_figure, show_table
from dashboard.widgets.messages import as_text, mistakes_shown
from db.study import StudyStore
from jobs.planning.plan import Plan
from jobs.queue.attempt import resume_folder
from jobs.stages import train
from jobs.stages.experiment import network_named
from pomescope.tables.building import record_table
from pomescope.tables.networks import networks

HEADINGS = {
    "name": "Network",
    "state": "State",
    "n_training": "Apples to learn from",
    "n_validation": "to check on",
    "n_test": "held out",
    "images": "Images",
    "validation_mae": "Error when checked",
}
CURVE_SECONDS = 3


def show(plan: Plan) -> None:
    table = networks(plan)
    show_table(plan, table, name="networks", shown=table[list(HEADINGS)].rename(columns=HEADINGS).round(2))
    name = st.selectbox("Learning curve of", table.name, key="network", bind="query-params")
    is_live = plan.steps(train.STAGE)[name].state in ("queued", "running", "waiting")
    st.fragment(_curve, run_every=CURVE_SECONDS if is_live else None)(plan.snapshot.study, name)


@mistakes_shown()
def _curve(study: StudyStore, name: str) -> None:
    plan = current_plan(study)
    step = plan.steps(train.STAGE).get(name)
    if step is None or step.job is None:
        st.write(as_text((step and step.reason) or "Its training has not begun."))
        return
    folder = plan.folder(step.result) if step.result else resume_folder(study, step.job.key)
    if curve := read_curve(folder):
        figure = curve_figure(curve, steps=network_named(plan, name).recipe.steps)
        show_figure(plan, figure, name="learning-curve", data=record_table(curve, CurvePoint))
        st.caption(
            "The network is kept as it was where its error on the checking (validation) apples is least."
        )
    else:
        st.write("Its training has not begun.")
    if step.result:
        offer_file("Model file", train.model_in(folder).read_bytes, f"{name}.safetensors")

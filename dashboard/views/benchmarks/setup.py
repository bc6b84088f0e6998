"""Choosing the preset, the split and the tasks. All of it is saved in the study's settings."""

import streamlit as st

from core.learning.recipe import PRESETS
from core.learning.splits import MOST_FOLDS
from core.learning.tasks import MOMENTS, Task
from dashboard.widgets.messages import as_text
from dashboard.widgets.work import errand_result, start_errand
from db.settings import save_settings
from jobs.actions import estimate
from jobs.actions.estimate import estimate_of
from jobs.planning.plan import Plan
from jobs.stages import benchmark
from jobs.stages.experiment import experiment_of

PRESET_NAMES = {
    "quick": "Quick: minutes, small images",
    "standard": "Standard: sized to this machine",
    "paper": "The paper's recipe: days on a GPU",
}
SPLIT_NAMES = {
    "holdout": "Hold out a fifth of the apples, as the paper does",
    "k-fold": "Hold out every apple once (k-fold): surer, and slower",
    "leave out": "Hold out each orchard, season or other group in turn",
}


def show(plan: Plan) -> None:
    if plan.result(benchmark.STAGE, benchmark.COMPARISON):
        show_preset(plan)
    _split(plan)
    _tasks(plan)


def show_preset(plan: Plan) -> None:
    file, saved = plan.snapshot.study.settings_file, plan.snapshot.settings.learning.preset
    with st.container(horizontal=True, vertical_alignment="bottom"):
        preset = st.selectbox(
            "Training", PRESETS, PRESETS.index(saved), format_func=PRESET_NAMES.__getitem__, width=360
        )
        if preset != saved:
            save_settings(file, "learning", {"preset": preset})
            st.session_state.pop(f"errand-{estimate.STAGE.name}", None)
            st.rerun()
        if (work := estimate_of(plan)) and st.button("How long will it take?"):
            start_errand(plan, estimate.STAGE, "training time", work)
    if work and (result := errand_result(plan, estimate.STAGE)):
        st.info(result.summary["estimate"])


def _split(plan: Plan) -> None:
    st.subheader("Which apples test the networks")
    saved, kinds = plan.snapshot.settings.split, list(SPLIT_NAMES)
    kind = st.selectbox("Split", kinds, kinds.index(saved.kind), format_func=SPLIT_NAMES.__getitem__)
    values: dict[str, object] = {"kind": kind}
    if kind == "k-fold":
        values["folds"] = st.number_input("Folds", 2, MOST_FOLDS, saved.folds)
    elif kind == "leave out":
        own = (name for apple in plan.snapshot.apples.values() for name in apple.extra)
        values["column"] = st.selectbox(
            "Group", list(dict.fromkeys([saved.column, "orchard", "season", "cultivar", *own]))
        )
    if st.button("Save split"):
        save_settings(plan.snapshot.study.settings_file, "split", values)
        st.rerun()


def _tasks(plan: Plan) -> None:
    st.subheader("When the fruit is scanned")
    file, own = plan.snapshot.study.settings_file, plan.snapshot.settings.learning.tasks
    for selection in experiment_of(plan).selections:
        task = selection.task
        with st.container(horizontal=True, vertical_alignment="center"):
            st.write(
                f"**{as_text(task.name)}**: {len(selection.scans)} apples scanned {task.when}. "
                f"{as_text(selection.exclusions)}"
            )
            if task.name in own and st.button("Remove", key=f"remove-{task.name}", type="tertiary"):
                save_settings(file, "learning.tasks", {task.name: None})
                st.rerun()
    with st.form("task"):
        name, moment, day, least = st.columns(4)
        task_name = name.text_input(
            "New task's name", placeholder="mid-storage", help="Letters a to z, digits and hyphens."
        )
        values = {
            "moment": moment.selectbox("Scanned", MOMENTS, help="Pooled makes one network for all stages."),
            "day": day.number_input("Around day", 0, value=None, help="Of storage or of shelf life."),
            "min_storage_days": least.number_input(
                "Stored for at least (days)", 0, value=Task.min_storage_days
            ),
        }
        if st.form_submit_button("Add task"):
            given = {key: value for key, value in values.items() if value is not None}
            save_settings(
                file,
                "learning.tasks",
                {"-".join(task_name.split()) or "-".join(str(values["moment"]).split()): given},
            )
            st.rerun()

"""Choosing the preset, the split and the tasks. All of it is saved in the study's settings."""

import streamlit as st

from core.headings import heading
from core.learning.recipe import PRESETS
from core.learning.splits import MOST_FOLDS
from core.learning.tasks import MOMENTS, Task
from dashboard.widgets.asking import confirmed
from dashboard.widgets.messages import as_text
from dashboard.widgets.saved import say
from dashboard.widgets.work import action_outcome, forget_action, start_action
from pomescope import Study, TrainingTime

PRESET_NAMES = {
    "quick": "Quick: minutes, small images",
    "standard": "Standard: sized to this machine",
    "paper": "The paper's recipe: days on a GPU",
}
SPLIT_NAMES = {
    "k-fold": "Test every apple once (cross-validation)",
    "holdout": "Test a fifth of the apples, as the paper does: quicker, and far less sure",
    "leave out": "Hold out each orchard, season or other group in turn",
}


def show(study: Study) -> None:
    if study.benchmarks.done:
        show_preset(study)
    _split(study)
    _tasks(study)


def show_preset(study: Study) -> None:
    saved = study.settings.learning.preset
    with st.container(horizontal=True, vertical_alignment="bottom"):
        preset = st.selectbox(
            "Training", PRESETS, PRESETS.index(saved), format_func=PRESET_NAMES.__getitem__, width=360
        )
        if preset != saved:
            study.configure("learning", preset=preset)
            forget_action("estimate")
            say(f"Training is set to “{PRESET_NAMES[preset]}”.")
        if study.networks.await_training_here and st.button("How long will it take?"):
            start_action(study, "estimate")
    if study.networks.await_training_here and (time := action_outcome(study, "estimate", TrainingTime)):
        st.info(str(time))


def _split(study: Study) -> None:
    st.subheader("Which apples test the networks")
    saved, kinds = study.settings.split, list(SPLIT_NAMES)
    kind = st.selectbox("Split", kinds, kinds.index(saved.kind), format_func=SPLIT_NAMES.__getitem__)
    values: dict[str, object] = {"kind": kind}
    if kind == "k-fold":
        values["folds"] = st.number_input("Folds", 2, MOST_FOLDS, saved.folds)
    elif kind == "leave out":
        values["column"] = st.selectbox("Group", study.networks.groups, format_func=heading)
    if st.button("Save split"):
        study.configure("split", **values)
        say("The split is saved.")


def _tasks(study: Study) -> None:
    st.subheader("When the fruit is scanned")
    own = study.settings.learning.tasks
    for selection in study.networks.tasks:
        task = selection.task
        with st.container(horizontal=True, vertical_alignment="center"):
            st.write(
                f"**{as_text(task.name)}**: {len(selection.scans)} apples scanned {task.when}, for "
                f"{as_text(selection.outcome.title)}{' (added automatically)' if task.automatic else ''}. "
                f"{as_text(selection.exclusions)}"
            )
            if task.name in own and confirmed(
                "Remove",
                "Its networks leave the results and the report.",
                "Remove this task",
                key=f"remove-{task.name}",
            ):
                study.configure("learning.tasks", **{task.name: None})
                say(f"The task {task.name} is removed.")
    with st.form("task"):
        (name, learns), (moment, day, least) = st.columns(2), st.columns(3)
        typed = name.text_input(
            "New task's name", placeholder="mid-storage", help="Letters a to z, digits and hyphens."
        )
        scanned = moment.selectbox("Scanned", MOMENTS, help="Pooled makes one network for all stages.")
        around = day.number_input("Around day", 0, value=None, help="Of storage or of shelf life.")
        stored = least.number_input("Stored for at least (days)", 0, value=Task.min_storage_days)
        outcome = learns.selectbox("Learns", study.networks.outcomes, format_func=heading)
        replace = st.checkbox("Replace the task of that name, if there is one")
        if st.form_submit_button("Add task"):
            added = "-".join((typed.strip() or scanned).split())
            study.add_task(
                added,
                moment=scanned,
                day=around,
                min_storage_days=stored,
                outcome=outcome,
                replace=replace,
            )
            say(f"The task {added} is added. Its networks are yet to be trained.")

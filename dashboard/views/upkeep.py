"""The Study page's tabs that keep a study safe."""

import os
from datetime import datetime
from pathlib import Path

import streamlit as st

from dashboard.session import current_plan
from dashboard.widgets.messages import as_list, as_text
from dashboard.widgets.paths import path_input
from dashboard.widgets.work import errand_result, start_errand
from db.backup import back_up
from db.changes import DASHBOARD
from db.study import StudyStore
from jobs.actions import check
from jobs.stages.catalogue import PLANNED
from pomescope.upkeep import clear_superseded, relink


def show_check(study: StudyStore) -> None:
    plan = current_plan(study)
    st.write("Reads every result and the raw data, and computes again whatever is damaged or stale.")
    if st.button("Check the study", type="primary"):
        start_errand(plan, check.STAGE, "the whole study", check.check_of(plan, PLANNED.values()))
    if result := errand_result(plan, check.STAGE):
        sound = not (result.summary["damaged"] or result.summary["lost"])
        (st.success if sound else st.warning)(as_list(check.findings(result.summary)))
    st.divider()
    st.write("Results of earlier settings are kept, so going back to those costs nothing but disk space.")
    with st.container(horizontal=True):
        counting, deleting = st.button("Count superseded results"), st.button("Delete them")
    if counting or deleting:
        cleared = clear_superseded(study, dry_run=counting)
        st.info(f"{cleared.results} results ({cleared.size_gb:.2f} GB){' were deleted' if deleting else ''}.")


def show_backup(study: StudyStore) -> None:
    st.write("Copies the records, settings and photographs. The copy is itself a study, without results.")
    folder = path_input("Folder for backups", key="backup-folder")
    if st.button("Back up", type="primary", disabled=folder is None) and folder:
        out = folder / f"{study.folder.name} {datetime.now():%Y-%m-%d %H%M%S}"
        back_up(study, out)
        st.success(as_text(f"Backed up to {out}."))


def show_relink(study: StudyStore) -> None:
    st.write("After raw data has moved, say where to. Nothing is computed again.")
    paths = current_plan(study).snapshot.raw_paths
    old = st.text_input(
        "It was in", os.path.commonpath(list(paths)) if len({Path(p).anchor for p in paths}) == 1 else ""
    )
    new = path_input("It is now in", key="moved-to")
    if st.button("Relink", type="primary", disabled=not (old and new)) and new:
        st.success(f"Relinked {relink(study, Path(old), new, source=DASHBOARD)} paths.")

"""Importing photographs of the cut fruit."""

import streamlit as st

from dashboard.widgets.imports import as_files, import_buttons, show_report
from db.changes import DASHBOARD
from jobs.actions.importing.photos import import_photos
from jobs.planning.plan import Plan


def show(plan: Plan) -> None:
    st.write("Each file's name starts with its apple's id. The Apple page takes a picture of any name.")
    uploads = st.file_uploader("Photographs", accept_multiple_files=True)
    if uploads and (dry_run := import_buttons("photographs")) is not None:
        with as_files(uploads) as folder:
            show_report(
                import_photos(plan.snapshot.study, folder, apple_id=None, dry_run=dry_run, source=DASHBOARD)
            )

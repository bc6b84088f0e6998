"""What people record of an apple: scores, exclusion and photographs, with the history of changes."""

import streamlit as st

from core.formats.pictures.photo import photo_jpeg
from core.trial import SCORES, Apple
from dashboard.widgets.imports import as_files
from dashboard.widgets.messages import as_text, mistakes_shown
from db.changes import DASHBOARD, Change, read_changes
from db.photos import delete_photo
from jobs.actions.importing.photos import import_photos
from jobs.planning.plan import Plan
from pomescope.editing import set_exclusion, set_score
from pomescope.tables.building import record_table

UNNAMED = "(no name)"
PHOTO_PIXELS = 1200


def show(plan: Plan, apple: Apple) -> None:
    typed, pictures = st.columns(2, gap="large")
    with typed:
        _scores(plan, apple)
        _exclusion(plan, apple)
    with pictures:
        _photos(plan, apple)
    st.subheader("Changes")
    with plan.snapshot.study.reading() as db:
        changes = record_table(reversed(read_changes(db, apple.apple_id)), Change)
    st.dataframe(changes.drop(columns="apple_id"), hide_index=True, placeholder="")


def _scores(plan: Plan, apple: Apple) -> None:
    st.subheader("Browning score")
    given = [f"{score} by {rater}" if rater else str(score) for rater, score in apple.scores.items()]
    counted = f" The lower median, {apple.browning_score}, counts." if len(given) > 1 else ""
    st.write(as_text(f"Scored {', '.join(given)}.{counted}") if given else "Not scored yet.")
    everyone = {rater for other in plan.snapshot.apples.values() for rater in other.scores}
    raters = [rater or UNNAMED for rater in dict.fromkeys([*apple.scores, *sorted(everyone), ""])]
    with st.form(f"score-{apple.apple_id}", border=False):
        rater = st.selectbox("Rater", raters, accept_new_options=True, help="Type a name to add a rater.")
        score = st.radio(
            "Score, from 1 (healthy) to 4 (severe)", [*SCORES, "no score"], index=None, horizontal=True
        )
        if st.form_submit_button("Save score") and score is not None:
            name = "" if rater in (UNNAMED, None) else str(rater)
            value = score if isinstance(score, int) else None
            with mistakes_shown():
                set_score(plan.snapshot.study, apple.apple_id, name, value, source=DASHBOARD)
                st.rerun()


def _exclusion(plan: Plan, apple: Apple) -> None:
    st.subheader("Exclusion")
    with st.form(f"exclusion-{apple.apple_id}", border=False):
        reason = None if apple.excluded else st.text_input("Reason", placeholder="such as: rot at the stem")
        if st.form_submit_button("Include this apple again" if apple.excluded else "Exclude this apple"):
            with mistakes_shown():
                set_exclusion(plan.snapshot.study, apple.apple_id, reason, source=DASHBOARD)
                st.rerun()


def _photos(plan: Plan, apple: Apple) -> None:
    st.subheader("The cut fruit")
    study = plan.snapshot.study
    for photo in (photo for photo in plan.snapshot.photos if photo.apple_id == apple.apple_id):
        with mistakes_shown():
            st.image(photo_jpeg(study.photos / photo.file, side=PHOTO_PIXELS), as_text(photo.name))
        if st.button("Remove this photograph", key=photo.file, type="tertiary"):
            with study.writing() as db:
                delete_photo(db, photo, source=DASHBOARD)
            st.rerun()
    with st.form(f"photos-{apple.apple_id}", border=False, clear_on_submit=True):
        uploads = st.file_uploader("Photographs", accept_multiple_files=True)
        if st.form_submit_button("Add photographs") and uploads:
            with mistakes_shown(), as_files(uploads) as folder:
                import_photos(study, folder, apple_id=apple.apple_id, dry_run=False, source=DASHBOARD)
                st.rerun()

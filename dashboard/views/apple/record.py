"""What people record of an apple: its id, scores, exclusion and photographs, with the history of changes."""

import streamlit as st

from core.trial import Apple
from dashboard.views.apple import scores
from dashboard.views.apple.choosing import go_to
from dashboard.widgets.changes import show_changes
from dashboard.widgets.imports import as_files
from dashboard.widgets.messages import as_text, mistakes_shown
from pomescope import Study


def show(study: Study, apple: Apple) -> None:
    typed, pictures = st.columns(2, gap="large")
    with typed:
        scores.show(study, apple)
        _exclusion(study, apple)
    with pictures:
        _photos(study, apple)
    _identity(study, apple)
    st.subheader("Changes")
    show_changes(study, apple.apple_id)
    with st.expander("Every value that changed"):
        st.dataframe(study.apples.changes(apple.apple_id), hide_index=True, placeholder="")


def _identity(study: Study, apple: Apple) -> None:
    st.subheader("The apple itself")
    own, others = apple.apple_id, [other for other in study.apples.by_id if other != apple.apple_id]
    with mistakes_shown(), st.container(horizontal=True):
        with st.popover("Rename", key=f"renaming-{own}"), st.form(f"rename-{own}", border=False):
            new = " ".join(st.text_input("New id").split())
            renaming = st.form_submit_button("Rename this apple")
        with st.popover("Merge", disabled=not others, key=f"merging-{own}"):
            into = st.selectbox("It is the same fruit as", others, None, key=f"into-{own}")
            st.caption(
                "That apple gains this one's files and values. Where both have a value, its own stands."
            )
            merging = st.button("Merge this apple into it", disabled=into is None)
        with st.popover("Remove", key=f"removing-apple-{own}"):
            st.caption("Its raw files stay. The Changes tab of the Study page can bring it back.")
            removing = st.button("Remove this apple with its scores, scans and images")
        if renaming:
            study.rename_apple(own, new)
            go_to(new, f"Apple {own} is now apple {new}.")
        if merging and into:
            go_to(into, f"Apple {own} is now part of apple {into}.", *study.merge_apple(own, into))
        if removing:
            study.remove_apple(own)
            go_to(None, f"Apple {own} is removed. To get it back, see the Changes tab of the Study page.")


def _exclusion(study: Study, apple: Apple) -> None:
    st.subheader("Exclusion")
    with st.form(f"exclusion-{apple.apple_id}", border=False):
        reason = None if apple.excluded else st.text_input("Reason", placeholder="such as: rot at the stem")
        if st.form_submit_button("Include this apple again" if apple.excluded else "Exclude this apple"):
            with mistakes_shown():
                if reason is None:
                    study.include(apple.apple_id)
                else:
                    study.exclude(apple.apple_id, reason)
                st.rerun()


def _photos(study: Study, apple: Apple) -> None:
    st.subheader("The cut fruit")
    for photo in study.apples.photos(apple.apple_id):
        with mistakes_shown():
            st.image(study.apples.jpeg(photo), as_text(photo.name))
        if st.button("Remove this photograph", key=photo.file, type="tertiary"):
            study.remove_photo(apple.apple_id, photo.file)
            st.rerun()
    with st.form(f"photos-{apple.apple_id}", border=False, clear_on_submit=True):
        uploads = st.file_uploader("Photographs", accept_multiple_files=True)
        if st.form_submit_button("Add photographs") and uploads:
            with mistakes_shown(), as_files(uploads) as folder:
                study.import_photos(folder, apple=apple.apple_id)
                st.rerun()

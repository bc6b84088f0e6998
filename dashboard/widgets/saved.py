"""Saying that a change was saved, after the page has been drawn again, with a way to take it back."""

import streamlit as st

from dashboard.widgets.messages import as_text, mistakes_shown
from pomescope import Study

_KEY = "saved"


def say_saved(study: Study, sentence: str) -> None:
    """Call it just after the change. `show_saved` then shows the sentence once."""
    st.session_state[_KEY] = sentence, study.list_changes()[-1].change_id
    st.rerun()


def show_saved(study: Study) -> None:
    """It takes one place on the page whether or not it says anything, so that what follows is kept."""
    with st.container(horizontal=True, vertical_alignment="center"), mistakes_shown():
        if change_id := st.session_state.pop("to undo", None):
            study.undo(change_id)
            st.session_state[_KEY] = "Undone.", None
            st.rerun()
        sentence, change_id = st.session_state.pop(_KEY, (None, None))
        if sentence:
            st.success(as_text(sentence))
            st.toast(as_text(sentence))  # The page may be scrolled past the message.
        if change_id:
            st.button(
                "Undo", key="undo-saved", on_click=st.session_state.update, args=({"to undo": change_id},)
            )

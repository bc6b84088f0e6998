"""The Study page's tab in which a lab declares what it scores, and on which scale."""

import streamlit as st

from core.headings import heading
from core.outcomes import Outcome
from dashboard.widgets.asking import confirmed
from dashboard.widgets.messages import as_list, mistakes_shown
from dashboard.widgets.saved import say
from pomescope import Study

NEW = "Another outcome…"
KINDS = ("Numbers", "Words", "A percentage")


def show(study: Study) -> None:
    outcomes = {outcome.name: outcome for outcome in study.list_outcomes()}
    st.write(
        "An outcome is something that you score after cutting, such as browning or cavities. A sheet's "
        "column of that name holds its scores, and a higher score is worse."
    )
    apples = study.apples.by_id.values()
    st.markdown(
        as_list(
            f"{heading(name)}: {outcome.description}. "
            f"Apples scored: {sum(a.score(name) is not None for a in apples)}."
            for name, outcome in outcomes.items()
        )
    )
    if flags := study.status().score_flags:
        st.warning(as_list(flags))
    chosen = st.selectbox("Outcome", [*outcomes, NEW], format_func=heading)
    held = outcomes.get(chosen)
    with mistakes_shown():
        _scale_form(study, held)
        if chosen in study.settings.outcomes and confirmed(
            "Remove this scale",
            "Only the browning score has a scale to return to: the paper's.",
            "Remove it",
            key="remove-scale",
        ):
            study.remove_outcome(chosen)
            say(f"The scale of {heading(chosen).lower()} is removed.")


def _scale_form(study: Study, held: Outcome | None) -> None:
    shown = held or Outcome("new", low=0, high=3, disordered_from=1)
    key = f"outcome-{held!r}"
    usual = KINDS[1] if shown.words else KINDS[2] if shown.is_percentage else KINDS[0]
    kind = st.radio("Scored in", KINDS, KINDS.index(usual), horizontal=True, key=f"{key}-kind")
    with st.form(f"{key}-{kind}", border=False):
        name = held.name if held else "_".join(st.text_input("Name", placeholder="such as: cavities").split())
        low, high, step, words = None, None, shown.step or 0, ""
        if kind == "Numbers":
            best, worst = st.columns(2)
            low = best.number_input("Best score", value=shown.low, step=1)
            high = worst.number_input("Worst score", value=shown.high, step=1)
            halves = st.checkbox("Half steps, such as 1.5, are given", step == 0.5)
            step = 0.5 if halves else 0 if step == 0.5 else step
        elif kind == "Words":
            words = st.text_input(
                "Words, the best first", ", ".join(shown.words), placeholder="such as: none, slight, severe"
            )
        else:
            low, high = 0, 100
        cut_off = st.text_input(
            "Disordered from",
            f"{shown.disordered_from:g}" if kind == usual else "",
            help="The lowest score that counts as disordered: a number, or one of your words.",
        )
        if held:
            st.caption("Scores that the study already has keep their numbers. None is converted.")
        if st.form_submit_button("Save this scale", type="primary"):
            outcome = study.set_outcome(
                name, low=low, high=high, disordered_from=cut_off or None, step=step, words=words
            )
            say(f"{heading(outcome.name)} runs from {outcome.description}.")

"""An apple's scores, for each outcome and rater."""

import streamlit as st

from core.headings import heading
from core.outcomes import Outcome
from core.trial import Apple
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from dashboard.widgets.saved import saving
from pomescope import InputError, Study

UNNAMED = "(no name)"
NO_SCORE = "no score"


def show(study: Study, apple: Apple) -> None:
    outcomes = {outcome.name: outcome for outcome in study.list_outcomes()}
    outcome = study.apples.outcome()
    st.subheader("Scores" if len(outcomes) > 1 else "Browning score")
    if flags := study.status().score_flags:
        st.warning(as_list(flags))
    if len(outcomes) > 1:
        outcome = outcomes[st.selectbox("Outcome", list(outcomes), format_func=heading, key="scored-outcome")]
    scores = apple.scores_by_rater(outcome.name)
    given = [outcome.label(score) + (f" by {rater}" if rater else "") for rater, score in scores.items()]
    counted = f" The lower median, {apple.score(outcome.name)}, counts." if len(given) > 1 else ""
    st.write(as_text(f"Scored {', '.join(given)}.{counted}") if given else "Not scored yet.")
    raters = [rater or UNNAMED for rater in dict.fromkeys([*scores, *study.apples.raters, ""])]
    with st.form(f"score-{apple.apple_id}-{outcome.name}", border=False):
        rater = st.selectbox("Rater", raters, accept_new_options=True, help="Type a name to add a rater.")
        score = _score_input(outcome)
        if st.form_submit_button("Save score"):
            name = "" if rater in (UNNAMED, None) else str(rater)
            value = None if score == NO_SCORE else score
            done = "removed" if value is None else "saved"
            with mistakes_shown(), saving(study, f"The {outcome.title} of apple {apple.apple_id} is {done}."):
                if score is None:
                    raise InputError("Give the score first.")
                study.set_score(apple.apple_id, value, rater=name, outcome=outcome.name)
    if scores:
        with st.popover("Remove a rater", type="tertiary"), mistakes_shown():
            leaving = st.selectbox("Rater to remove", list(scores), format_func=lambda name: name or UNNAMED)
            if st.button("Remove this rater's scores from all apples"):
                with saving(study, f"The scores by {leaving or 'the unnamed rater'} are removed."):
                    study.remove_rater(leaving, outcome=outcome.name)


def _score_input(outcome: Outcome) -> float | str | None:
    """None until something is chosen."""
    if not outcome.levels:
        typed = st.text_input(f"Score, from {outcome.scale}", help=f"Type “{NO_SCORE}” to remove it.")
        return typed.strip() or None
    choices: list[float | str] = [*outcome.levels, NO_SCORE]
    return st.radio(
        f"Score, from {outcome.low} ({outcome.sound_word}) to {outcome.high} (severe)",
        choices,
        format_func=lambda each: each if isinstance(each, str) else _as_choice(outcome, each),
        index=None,
        horizontal=True,
    )


def _as_choice(outcome: Outcome, score: float) -> str:
    return as_text(outcome.label(score)) if outcome.words else outcome.label(score)

"""The Compare page: treatments, risk before storage, and the size of next season's trial."""

from dataclasses import asdict

import streamlit as st

from core.headings import heading
from dashboard.navigation import link_to
from dashboard.widgets.asking import confirmed
from dashboard.widgets.choices import column_input, columns_input, optional_column_input
from dashboard.widgets.exhibits import show_caption, show_figure, show_written_out
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from dashboard.widgets.saved import saving, say
from dashboard.widgets.tabs import show_tabs
from dashboard.widgets.work import offer_to_measure
from pomescope import Study
from pomescope.topics.comparisons import INCIDENCE, Answer, Comparisons, Question, TrialAim, TrialPhase

PHASES: dict[TrialPhase, str] = {"storage": "Storage", "shelf": "Shelf life"}


def show(study: Study) -> None:
    st.title("Compare")
    topic = study.comparisons
    offer_to_measure(study)
    tabs = {
        "Treatments": _treatments,
        "Saved": _saved,
        "Risk before storage": _risk,
        "Next season": _next_season,
    }
    show_tabs(tabs, study, topic)


def _treatments(study: Study, topic: Comparisons) -> None:
    if not (question := _question_input(topic)):
        return
    _show_answer(topic.answer(question), "comparison")
    with st.form("save-comparison", border=False):
        left, right = st.columns([3, 1], vertical_alignment="bottom")
        name = left.text_input("Name in the report", f"{heading(question.outcome)} by {question.by}")
        if right.form_submit_button("Save for the report", disabled=study.read_only):
            replaced = topic.saved.get(name, question) != question
            study.compare(**asdict(question), save=name)
            say(f"Saved as “{name}”{', in place of the earlier one' if replaced else ''}.")


def _saved(study: Study, topic: Comparisons) -> None:
    if not topic.saved:
        st.write("None yet. Comparisons that you save in the Treatments tab enter the report.")
    for number, (name, question) in enumerate(topic.saved.items()):
        title, button = st.columns([5, 1], vertical_alignment="center")
        title.subheader(as_text(name), anchor=False)
        with mistakes_shown():
            with button:
                removing = confirmed(
                    "Remove",
                    "It then leaves the report.",
                    "Remove this comparison",
                    key=f"remove-{name}",
                    disabled=study.read_only,
                )
            if removing:
                with saving(study, f"Removed “{name}”."):
                    study.remove_comparison(name)
            _show_answer(topic.answer(question), f"comparison-{number + 1}")


def _risk(_: Study, topic: Comparisons) -> None:
    left, right = st.columns(2)
    with left:
        adjust = columns_input("Adjust for", topic.columns(), key="adjust")
    with right:
        within = _unit_input(topic)
    _show_answer(topic.risk(adjust=adjust, within=within, score=_score_input(topic)), "risk")


def _next_season(_: Study, topic: Comparisons) -> None:
    if not (question := _question_input(topic)):
        return
    aims, amounts, chances, sizes = st.columns(4, vertical_alignment="bottom")
    showing = aims.selectbox("Aim", ["Show a difference", "Reach a margin"]) == "Show a difference"
    label = "Difference" if showing else "Margin"
    shares = topic.gives_odds(question.outcome)
    amount = amounts.number_input(
        f"{label} in the disordered share" if shares else label,
        value=None,
        format="%g",
        placeholder="0.2 is 20 points" if shares else "in the outcome's units",
    )
    chance = chances.number_input("Chance to show it", 0.5, 0.99, 0.8, 0.05, disabled=not showing)
    per_unit = sizes.number_input(
        "Fruit in a unit", 1, 100_000, None, placeholder="as now", disabled=not question.within
    )
    rate = topic.is_dated(question.outcome) and st.checkbox("Plan for the weekly change")
    if amount is None:
        st.write(f"Fill in the {label.lower()} that would matter.")
        return
    difference, margin = (amount, None) if showing else (None, abs(amount))
    curve = topic.power_curve(
        question, TrialAim(difference, margin, chance, rate, per_unit if question.within else None)
    )
    st.info(as_text(curve.caption))
    show_figure(curve, name="next-season", captioned=False)


def _question_input(topic: Comparisons) -> Question | None:
    outcomes, groupings = topic.outcomes(), topic.groupings()
    if not (outcomes and groupings):
        st.write(
            "A comparison needs scores, measurements or observations, and a column of the sheet that sorts "
            "the fruit into groups of three or more, such as the treatment."
        )
        link_to("importing", "Go to Import", tab="Sheet")
        return None
    first, second, third, fourth = st.columns(4)
    with first:
        outcome = column_input("Outcome", outcomes, key="outcome")
    with second:
        by = column_input("Compare by", groupings, key="groups")
    with third:
        covariates = [*topic.columns(), *filter(topic.is_dated, outcomes)]
        adjust = columns_input(
            "Adjust for", (name for name in covariates if name not in (outcome, by)), key="adjust"
        )
    with fourth:
        within = _unit_input(topic)
    with st.expander("More options"):
        reference = st.selectbox("Against", groupings[by])
        score = _score_input(topic) if outcome == INCIDENCE else None
        phase, at_week, unreliable = None, None, False
        if topic.is_dated(outcome):
            phase = st.selectbox(
                "Phase", list(PHASES), None, PHASES.__getitem__, placeholder="Usually storage"
            )
            at_week = st.number_input(
                "Levels at week", 0.0, value=None, step=1.0, format="%g", placeholder="the first"
            )
            unreliable = st.checkbox("Include scans whose numbers may be wrong")
    chosen = None if reference == groupings[by][0] else reference
    return Question(
        outcome,
        by,
        adjust=tuple(adjust),
        within=within,
        reference=chosen,
        score=score,
        phase=phase,
        at_week=at_week,
        unreliable=unreliable,
    )


def _unit_input(topic: Comparisons) -> str | None:
    return optional_column_input(
        "Treated unit",
        topic.columns(),
        placeholder="Each fruit",
        help="The container, tree or lot, if its fruit were treated together.",
        key="within",
    )


def _score_input(topic: Comparisons) -> str | None:
    scores = topic.scores()
    return st.selectbox("Score", scores, format_func=heading) if len(scores) > 1 else None


def _show_answer(answer: Answer, name: str) -> None:
    st.info(as_list(answer.sentences))
    if answer.flags:
        st.warning(as_list(answer.flags))
    show_figure(answer.exhibit, name=name)
    show_written_out(answer.listing.worded)
    show_caption(answer.methods)

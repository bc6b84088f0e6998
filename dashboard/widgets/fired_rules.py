"""The rules behind one thermal image's grade."""

from collections.abc import Sequence

import streamlit as st

from core.thermal.rules import FiredRule
from dashboard.widgets.messages import as_text

MOST_SHOWN = 5


def show_fired_rules(rules: Sequence[FiredRule]) -> None:
    for rule in rules[:MOST_SHOWN]:
        st.write(f"**Rule {rule.number}, weight {rule.strength:.0%}:** {as_text(rule.sentence)}")
        st.progress(min(rule.strength, 1.0))
        st.caption(
            as_text(f"This image: {'; '.join(rule.values)}. The rule gives it {rule.quality_percent:.0f}%.")
        )
    if others := rules[MOST_SHOWN:]:
        st.caption(f"{len(others)} more rules weigh {sum(rule.strength for rule in others):.0%} together.")

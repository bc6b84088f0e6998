"""What was weighed or otherwise observed of one apple."""

import streamlit as st

from core.trial import Apple
from dashboard.widgets.exhibits import show_table
from dashboard.widgets.messages import mistakes_shown
from pomescope import Study


def show(study: Study, apple: Apple) -> None:
    listing = study.apples.observations(apple.apple_id)
    show_table(listing, name="observations")
    with st.popover("Remove an observation", type="tertiary"), mistakes_shown():
        chosen = st.selectbox(
            "Observation",
            list(zip(listing.data.name, listing.data.date, strict=True)),
            format_func=lambda each: f"{each[0]} on {each[1]}",
        )
        if st.button("Remove this observation"):
            study.remove_observations(chosen[0], apple=apple.apple_id, date=chosen[1])
            st.rerun()

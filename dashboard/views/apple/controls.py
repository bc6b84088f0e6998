"""Controls that the Apple page's tabs share."""

import math

import streamlit as st

from core.trial import Apple
from dashboard.navigation import link_to
from dashboard.widgets.messages import as_list
from dashboard.widgets.work import run_button
from pomescope import Study
from pomescope.topics.scans import ScanState


def choose_scan(study: Study, apple: Apple) -> ScanState | None:
    """Gives a scan that has a volume, or says what is needed."""
    scans = {str(each.scan.scan_date): each for each in study.scans.of(apple.apple_id) if each.in_use}
    if not scans:
        st.write("This apple has no scans yet.")
        link_to("importing", "Go to Import")
        return None
    chosen = scans[st.selectbox("Scan", list(scans), key="scan", bind="query-params")]
    if chosen.reconstruction is None:
        if chosen.failure:
            st.error(as_list([chosen.failure]))
        st.write("This scan has no up-to-date volume yet.")
        run_button(study, ["reconstruct"], "Reconstruct")
        return None
    return chosen


def window_input(state: ScanState, *, key: str) -> tuple[float, float]:
    """The slider starts at the range of that scan's volume."""
    assert state.reconstruction
    low, high = state.reconstruction.window
    key = f"{key}-{state.scan.scan_id}-{low}-{high}"
    step = 10.0 ** math.floor(math.log10((high - low or 1) / 100))
    low, high, room = (round(value / step) * step for value in (low, high, (high - low or 1) / 4))
    decimals = f"%.{max(-round(math.log10(step)), 0)}f"
    return st.slider(
        f"Grey window ({state.unit_name})", low - room, high + room, (low, high), step, decimals, key=key
    )

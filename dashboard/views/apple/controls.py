"""Controls that the Apple page's tabs share."""

import math

import streamlit as st

from core.figures.style import UNIT_NAMES
from core.trial import Apple
from dashboard.navigation import link_to
from dashboard.widgets.messages import as_list
from dashboard.widgets.work import run_button
from db.results import Result
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.stages import reconstruct


def scan_caption(plan: Plan, scan: Scan) -> str:
    timing = plan.snapshot.timing(scan)
    if timing.stage == "shelf life":
        return f"{timing.shelf_days} days of shelf life"
    if timing.stage in ("in storage", "at removal") and timing.storage_days is not None:
        return f"{timing.stage}, {timing.storage_days} days"
    return timing.stage or scan.label


def choose_scan(plan: Plan, apple: Apple) -> tuple[Scan, Result] | None:
    """With its reconstruction. Says what is needed when there is none."""
    scans = {str(scan.scan_date): scan for scan in plan.snapshot.series.get(apple.apple_id, [])}
    if not scans:
        st.write("This apple has no scans yet.")
        link_to("importing", "Go to Import")
        return None
    scan = scans[st.selectbox("Scan", list(scans), key="scan", bind="query-params")]
    step = plan.steps(reconstruct.STAGE)[str(scan.scan_id)]
    if step.result is None:
        if step.reason:
            st.error(as_list([step.reason]))
        st.write("This scan has no up-to-date volume yet.")
        run_button(plan, ["reconstruct"], "Reconstruct")
        return None
    return scan, step.result


def window_input(result: Result, *, key: str) -> tuple[float, float]:
    """Starts at the range of that reconstruction."""
    low, high = result.summary["window"]
    step = 10.0 ** math.floor(math.log10((high - low or 1) / 100))
    low, high, room = (round(value / step) * step for value in (low, high, (high - low or 1) / 4))
    label = f"Grey window ({UNIT_NAMES[result.summary['units']]})"
    decimals = f"%.{max(-round(math.log10(step)), 0)}f"
    return st.slider(label, low - room, high + room, (low, high), step, decimals, key=f"{key}-{result.key}")

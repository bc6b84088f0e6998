"""An apple's scans, and the ways to put one right."""

import streamlit as st

from core.trial import Apple
from dashboard.widgets.messages import as_text, mistakes_shown
from db.changes import DASHBOARD
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.stages import reconstruct, register
from jobs.stages.register import Fit
from pomescope.editing import accept_scan, choose_scan, move_scan, remove_scan


def show(plan: Plan, apple: Apple) -> None:
    fits = register.fits_of(plan, apple.apple_id)
    scans = [scan for scan in plan.snapshot.scans if scan.apple_id == apple.apple_id]
    if not scans:
        st.write("This apple has no scans yet.")
    for scan in scans:
        with st.container(border=True):
            fit = fits.get(scan.scan_id)
            st.markdown(f"**{scan.scan_date}** {as_text(scan.label)}")
            st.caption(as_text(" · ".join(_facts(plan, scan, fit))))
            if fit and fit.problem:
                st.warning(
                    as_text(register.flag_of(plan, fit) + (" It has been accepted." if fit.accepted else ""))
                )
            with mistakes_shown(), st.container(horizontal=True):
                if _acted_on(plan, scan, fit):
                    st.rerun()


def _facts(plan: Plan, scan: Scan, fit: Fit | None) -> list[str]:
    facts = [f"scan {scan.scan_id}", scan.path, f"voxels of {scan.voxel_mm:.4g} mm"]
    if result := plan.result(reconstruct.STAGE, scan.scan_id):
        facts.append(f"calibration: {result.summary['calibration'] or 'none'}")
    if fit and fit.reference is scan:
        facts.append("the reference scan")
    elif fit:
        facts.append(
            f"turned {fit.rotation_deg:.1f}°, scale {fit.scale:.3f}, correlation {fit.correlation:.3f}"
        )
    return facts


def _acted_on(plan: Plan, scan: Scan, fit: Fit | None) -> bool:
    study, key = plan.snapshot.study, scan.scan_id
    if (
        fit
        and fit.problem
        and st.button("Flag it again" if fit.accepted else "Accept this scan", key=f"accept-{key}")
    ):
        accept_scan(plan, scan, not fit.accepted, source=DASHBOARD)
        return True
    unused = scan not in plan.snapshot.series[scan.apple_id]
    if unused and st.button("Use this scan instead of the day's other", key=f"choose-{key}"):
        choose_scan(study, scan.scan_id, source=DASHBOARD)
        return True
    others = [apple_id for apple_id in plan.snapshot.apples if apple_id != scan.apple_id]
    likely = register.likely_apple_of(plan, scan)
    with st.popover("Move to another apple", disabled=not others, key=f"moving-{key}"):
        to = st.selectbox(
            "It really shows", others, others.index(likely) if likely in others else None, key=f"to-{key}"
        )
        swap = st.checkbox("Also bring that apple's scan of the day here", key=f"swap-{key}")
        if st.button("Move", key=f"move-{key}", disabled=to is None) and to:
            move_scan(study, scan.scan_id, to, swap=swap, source=DASHBOARD)
            return True
    with st.popover("Remove", key=f"removing-{key}"):
        if st.button("Remove it from the study; its files stay", key=f"remove-{key}"):
            remove_scan(study, scan.scan_id, source=DASHBOARD)
            return True
    return False

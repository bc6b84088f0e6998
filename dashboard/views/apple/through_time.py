"""An apple's registered scans side by side, their differences, and its measurements."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from core.figures.slices import Picture, side_by_side
from core.figures.style import DIVERGING_SCALE, UNIT_NAMES
from core.trial import Apple
from dashboard.views.apple.controls import scan_caption, window_input
from dashboard.widgets.exhibits import show_figure, show_table
from dashboard.widgets.messages import mistakes_shown
from dashboard.widgets.work import run_button
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.stages import measure, reconstruct, register
from jobs.stages.aligned import aligned
from jobs.stages.register import Fit
from pomescope.tables.ct import measurements

DIRECTIONS = ("From above", "From the front", "From the side")
LONGEST_SIDE = 400
"""Pixels, which is more than a panel shows. The Slices tab has every voxel."""
DIFFERENCE_SHARE = 0.25
"""Of the grey window, on either side of zero."""


def show(plan: Plan, apple: Apple) -> None:
    fits = list(register.fits_of(plan, apple.apple_id).values())
    if apple.apple_id not in plan.snapshot.series:
        st.write("This apple has no scans yet.")
        return
    if fits:
        _panels(plan, fits)
    else:
        st.write("Its scans have not been registered to each other yet.")
    table = measurements(plan, [apple.apple_id]).dropna(axis="columns", how="all")
    if len(table):
        st.subheader("Measurements")
        show_table(plan, table.drop(columns="apple_id").round(4), name="apple-measurements")
    run_button(plan, ["measure"], "Register and measure")


@st.fragment
@mistakes_shown()
def _panels(plan: Plan, fits: list[Fit]) -> None:
    scans = [aligned(plan, fit) for fit in fits]
    first = next((number for number, fit in enumerate(fits) if fit.usable), 0)
    result, grid = plan.result(reconstruct.STAGE, fits[first].scan.scan_id), scans[first].grid
    assert result
    direction, position, greys = st.columns([1, 2, 2])
    axis = DIRECTIONS.index(direction.selectbox("View", DIRECTIONS, key="view", bind="query-params"))
    share = position.slider(
        "Slice (% of the way through)", 0.0, 100.0, 50.0, 0.1, "%.1f", key="at", bind="query-params"
    )
    with greys:
        window = window_input(result, key="series-window")
    index, thinning = round(share / 100 * (grid.shape[axis] - 1)), -(-max(grid.shape) // LONGEST_SIDE)
    planes = [
        _rescaled(scan.slice(axis, index, thinning), plan, fit.scan, fits[first].scan)
        for scan, fit in zip(scans, fits, strict=True)
    ]
    pixel_mm, reach = grid.voxel_mm * thinning, DIFFERENCE_SHARE * (window[1] - window[0])
    titles = [
        f"{fit.scan.scan_date}{'' if fit.usable else ' (flagged)'}\n{scan_caption(plan, fit.scan)}"
        for fit in fits
    ]
    pictures = [Picture(title, plane, pixel_mm, window) for title, plane in zip(titles, planes, strict=True)]
    differences = [
        Picture(
            f"minus {fits[first].scan.scan_date}",
            plane - planes[first],
            pixel_mm,
            (-reach, reach),
            DIVERGING_SCALE,
        )
        if number != first
        else None
        for number, plane in enumerate(planes)
    ]
    rows: list[Sequence[Picture | None]] = [pictures, differences] if len(fits) > 1 else [pictures]
    show_figure(plan, side_by_side(rows, columns=5), name="through-time")
    if len(fits) > 1:
        unit = UNIT_NAMES[result.summary["units"]]
        st.caption(
            f"Differences: blue has darkened and red has brightened, in full colour at {reach:.2g} ({unit})."
        )


def _rescaled(plane: np.ndarray, plan: Plan, scan: Scan, target: Scan) -> np.ndarray:
    """Uncalibrated scans each have a grey scale of their own, so their air and flesh are matched."""
    if scan.units == target.units != "grey":
        return plane
    for stage, name in ((measure.STAGE, "levels"), (reconstruct.STAGE, "window")):
        own, wanted = plan.result(stage, scan.scan_id), plan.result(stage, target.scan_id)
        if own and wanted:
            (air, flesh), (target_air, target_flesh) = own.summary[name], wanted.summary[name]
            return (plane - air) * ((target_flesh - target_air) / (flesh - air or 1)) + target_air
    return plane

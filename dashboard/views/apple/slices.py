"""One scan as three linked orthogonal slices."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from core.ct.volume import Volume
from core.figures.slices import Picture, crosshair_figure, offsets_mm
from core.trial import Apple
from dashboard.views.apple.controls import choose_scan, scan_caption, window_input
from dashboard.widgets.exhibits import offer_file, show_figure
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from db.results import Result
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.stages import register
from jobs.stages.reconstruct import current_volume
from pomescope.exporting import export_volume

AXES = "zyx"
PLANES = {"z": ("From above", "x", "y"), "y": ("From the front", "x", "z"), "x": ("From the side", "y", "z")}
"""By the axis that is held: its title, and the axes across and up."""


def show(plan: Plan, apple: Apple) -> None:
    if chosen := choose_scan(plan, apple):
        scan, result = chosen
        if flags := result.summary["flags"]:
            st.warning(as_list(flags))
        _viewer(plan, scan, result)
        _export(plan, scan)


@st.fragment
@mistakes_shown()
def _viewer(plan: Plan, scan: Scan, result: Result) -> None:
    volume = current_volume(plan, scan)
    assert volume
    sides = dict(zip(AXES, volume.shape, strict=True))
    columns = dict(zip(AXES, st.columns(3), strict=True))
    at = {}
    for axis, side in sides.items():
        label, ends = f"{PLANES[axis][0]}, at {axis} (mm)", offsets_mm(side, volume.voxel_mm)
        place_mm = columns[axis].slider(
            label, *ends, 0.0, volume.voxel_mm, "%.1f", key=axis, bind="query-params"
        )
        at[axis] = min(max(side // 2 + round(place_mm / volume.voxel_mm), 0), side - 1)
    window = window_input(result, key="window")
    for axis, (title, across, up) in PLANES.items():
        values = volume.values((slice(None),) * AXES.index(axis) + (at[axis],))
        figure = crosshair_figure(
            Picture(title, values, volume.voxel_mm, window),
            axis_names=(across, up),
            crosshair_mm=(st.session_state[across], st.session_state[up]),
            span_mm=max(volume.shape) * volume.voxel_mm,
        )
        with columns[axis]:
            show_figure(plan, figure, name=f"slice-{axis}", on_click=partial(_move_crosshair, axis, volume))
    value = float(volume.values(tuple(slice(index, index + 1) for index in at.values())).item())
    size = " × ".join(map(str, volume.shape[::-1]))
    facts = [
        scan_caption(plan, scan),
        f"{size} voxels of {volume.voxel_mm:.4g} mm",
        f"{value:.4g} at the cross",
    ]
    st.caption(as_text(" · ".join(filter(None, facts))) + ". Click in a slice to move the other two there.")


def _move_crosshair(axis: str, volume: Volume, point: dict[str, Any]) -> None:
    for moved, place_mm in zip(PLANES[axis][1:], (point["x"], point["y"]), strict=True):
        st.session_state[moved] = round(place_mm / volume.voxel_mm) * volume.voxel_mm


def _export(plan: Plan, scan: Scan) -> None:
    fit = register.fits_of(plan, scan.apple_id).get(scan.scan_id)
    with st.popover("Export this volume", icon=":material/download:"):
        ending = st.selectbox("Format", [".nii.gz", ".nii", ".mha", ".tif"])
        registered = st.checkbox("Registered to the apple's other scans", disabled=not (fit and fit.usable))

        def contents() -> bytes:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder) / f"volume{ending}"
                export_volume(plan, scan, file, registered=registered)
                return file.read_bytes()

        offer_file("Download", contents, f"{scan.apple_id}_{scan.scan_date}{ending}")

"""Whole FDK against RTK's on the CPU, for the same views and every voxel of the same volume.

python -m venv /tmp/rtk && /tmp/rtk/bin/pip install itk-rtk
python -m benchmarks.fdk --rtk-python /tmp/rtk/bin/python
"""

import argparse
import json
import subprocess
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from benchmarks.fdk_reference import (
    PHANTOM,
    exact_fdk,
    exact_views,
    relative_rms,
    voxel_centres_mm,
    voxels_inside,
)
from core.ct.geometry import ConeGeometry, even_angles
from core.ct.reconstruction.fdk import fdk
from core.ct.reconstruction.scanner_grid import default_grid
from core.parallel import core_count

FIELD_MM = 100


def scanner(views: int, pixels: int, source_to_axis_mm: float = 1000.0) -> ConeGeometry:
    pixel_mm = 1.1 * FIELD_MM / pixels
    return ConeGeometry(
        pixels, pixels, pixel_mm, source_to_axis_mm, 1.1 * source_to_axis_mm, even_angles(views)
    )


SHARED_CASES = {"small": scanner(180, 128), "large": scanner(400, 300)}
OUR_CASES = {
    "source at 150 mm": scanner(180, 128, 150.0),
    "the same, offsets and 2° roll": replace(
        scanner(180, 128, 150.0), axis_offset_mm=2.0, detector_x_mm=1.0, detector_z_mm=4.0, roll_deg=2.0
    ),
}


def ours(views: np.ndarray, geometry: ConeGeometry) -> tuple[np.ndarray, float]:
    """The volume, and the median seconds of three runs."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        volume = fdk(views, geometry, radius_mm=np.inf)
        seconds.append(time.perf_counter() - start)
    return volume.stored, float(np.median(seconds))


def rtk(python: Path, cases: dict[str, np.ndarray]) -> dict[str, tuple[np.ndarray, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {name: Path(scratch) / f"{name}.json" for name in cases}
        for name, job in jobs.items():
            job.write_text(json.dumps(asdict(SHARED_CASES[name]) | {"voxel_mm": SHARED_CASES[name].voxel_mm}))
            np.save(job.with_suffix(".npy"), cases[name])
        subprocess.run([python, "-I", Path(__file__).with_name("fdk_rtk.py"), *jobs.values()], check=True)
        results = {name: dict(np.load(job.with_suffix(".npz"))) for name, job in jobs.items()}
    return {name: (result["volume"], float(result["seconds"])) for name, result in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--rtk-python", type=Path, help="an interpreter that has itk-rtk; else only ours runs"
    )
    python = parser.parse_args().rtk_python
    cases = SHARED_CASES | OUR_CASES
    views = {name: exact_views(PHANTOM, geometry) for name, geometry in cases.items()}
    theirs = rtk(python, {name: views[name] for name in SHARED_CASES}) if python else {}
    print(f"{core_count()} cores. Errors are RMS from a float64 FDK, inside a simulated phantom.")
    for name, geometry in cases.items():
        grid = default_grid(geometry)
        inside = voxels_inside(PHANTOM[0], grid)
        exact = exact_fdk(views[name], geometry, voxel_centres_mm(grid, inside))
        volume, seconds = ours(views[name], geometry)
        line = f"{name}, {geometry.views} views into {geometry.rows}³: {seconds:.3f} s"
        line += f", error {relative_rms(volume[*inside.T], exact):.4%}"
        if name in theirs:
            volume, their_seconds = theirs[name]
            line += f"; RTK {their_seconds:.2f} s, error {relative_rms(volume[*inside.T], exact):.4%}"
            line += f"; {their_seconds / seconds:.1f} times as fast"
        print(line)


if __name__ == "__main__":
    main()

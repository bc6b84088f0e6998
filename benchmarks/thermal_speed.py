"""Seconds from 1,130 simulated files to the cross-validated report, for each format and size.

python -m benchmarks.thermal_speed [--formats tiff text flir] [--widths 160 320] [--seed N]
"""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from benchmarks.thermal_files import flir_frame, flir_jpeg, smartview_text
from core.formats.thermal.arrays import write_tiff
from core.simulation.thermal import NOISE_C
from core.simulation.thermal_trial import thermal_trial

SUFFIXES = {"tiff": ".tif", "text": ".txt", "flir": ".jpg"}
COMMAND = Path(sys.executable).with_name("pomescope")


def write_trial(folder: Path, *, kind: str, width: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    rows = ["file,apple_id"]
    for image in thermal_trial(seed=seed):
        path = (folder / "images" / image.name).with_suffix(SUFFIXES[kind])
        path.parent.mkdir(parents=True, exist_ok=True)
        rows.append(f"{path.name},{image.apple_id}")
        values = cv2.resize(image.view.thermogram.still, (width, width * 3 // 4))
        # Enlarging smooths the noise away, and would make the files easier to decode than real ones.
        values = (values + rng.normal(0, NOISE_C, values.shape)).astype(np.float32)
        if kind == "tiff":
            write_tiff(path, replace(image.view.thermogram, frames=values[None]))
        else:
            path.write_bytes(smartview_text(values) if kind == "text" else flir_jpeg(flir_frame(values)))
    (folder / "labels.csv").write_text("\n".join(rows), encoding="utf-8")


def timed_steps(folder: Path) -> dict[str, float]:
    """As a person takes them, each a command of its own."""
    study = folder / "study"
    steps = {
        "init": ["init", str(study)],
        "import": ["import", "thermal", str(folder / "images"), "--labels", str(folder / "labels.csv")],
        "run": ["run", "thermal"],
        "report": ["report", str(folder / "report.html")],
    }
    seconds = {}
    for step, words in steps.items():
        start = time.perf_counter()
        subprocess.run([COMMAND, "--study", study, *words], check=True, capture_output=True)
        seconds[step] = time.perf_counter() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", choices=SUFFIXES, default=list(SUFFIXES))
    parser.add_argument("--widths", nargs="+", type=int, default=[160, 320])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    for kind, width in product(options.formats, options.widths):
        with tempfile.TemporaryDirectory() as folder:
            write_trial(Path(folder), kind=kind, width=width, seed=options.seed)
            before = os.times()
            steps = timed_steps(Path(folder))
            cpu_s = sum(os.times()[2:4]) - before.children_user - before.children_system
        parts = ", ".join(f"{step} {seconds:.1f}" for step, seconds in steps.items())
        print(f"{kind}, {width} pixels wide: {sum(steps.values()):.1f} s ({parts}), CPU {cpu_s:.1f} s")


if __name__ == "__main__":
    main()

"""How often the fruit is found in simulated scenes, and contact sheets on which to judge real masks.

python -m benchmarks.thermal_masks [--scenes 40] [--seed N]
python -m benchmarks.thermal_masks --sheet FOLDER OUT.png
"""

import argparse
import secrets
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.thermal_scenes import KINDS, Scene
from core.figures.thermal_images import thumbnail_png
from core.formats.thermal.reader import read_thermal, reason_to_skip
from core.thermal.analysis import analyse
from core.thermal.segmentation import scene_of, segment
from core.thermal.settings import ImageSettings

RIGHT_OVERLAP = 0.85
"""Intersection over union with one of the scene's fruit."""
VERDICTS = ("right", "right, flagged", "wrong, flagged", "wrong")
PALETTES = (cv2.COLORMAP_JET, cv2.COLORMAP_INFERNO)
ACROSS = 6


def verdict(kind: Callable[[Scene], None], seed: int, *, in_colours: bool) -> str:
    scene = Scene(np.random.default_rng([seed, *kind.__name__.encode()]))
    kind(scene)
    image = scene.photographed(PALETTES[seed % 2] if in_colours else None)
    found = segment(scene_of(image))
    overlap = max((found.mask & fruit).sum() / (found.mask | fruit).sum() for fruit in scene.fruit)
    return ("right" if overlap > RIGHT_OVERLAP else "wrong") + (", flagged" if found.flags else "")


def print_verdicts(seeds: range) -> None:
    for in_colours in (False, True):
        print("False colours" if in_colours else "Temperatures", VERDICTS)
        for group, kinds in KINDS.items():
            total: Counter[str] = Counter()
            for kind in kinds:
                counts = Counter(verdict(kind, seed, in_colours=in_colours) for seed in seeds)
                total += counts
                print(f"  {kind.__name__:28}", [counts[name] for name in VERDICTS])
            print(f"{group:30}", [total[name] for name in VERDICTS])


def write_sheet(folder: Path, out: Path) -> None:
    tiles, seconds = [], 0.0
    files = [file for file in folder.rglob("*") if file.is_file() and not reason_to_skip(file)]
    for file in sorted(files, key=lambda file: file.name):
        image = read_thermal(file)
        start = time.process_time()
        found = analyse(image, ImageSettings())
        seconds += time.process_time() - start
        tile = cv2.imdecode(np.frombuffer(thumbnail_png(image, found.mask), np.uint8), cv2.IMREAD_COLOR)
        assert tile is not None
        tile = cv2.copyMakeBorder(cv2.resize(tile, (240, 180)), 16, 0, 0, 2, cv2.BORDER_CONSTANT)
        label = file.stem + (" flagged" if found.flags else "")
        tiles.append(cv2.putText(tile, label, (2, 12), cv2.FONT_HERSHEY_PLAIN, 1, (255, 255, 255)))
        print(file.name, *found.flags, sep="; ")
    print(f"{1000 * seconds / len(tiles):.1f} ms of CPU an image, for mask and features")
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % ACROSS)
    cv2.imwrite(
        str(out), np.vstack([np.hstack(tiles[at : at + ACROSS]) for at in range(0, len(tiles), ACROSS)])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=40, help="of each kind")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--sheet", nargs=2, type=Path, metavar=("FOLDER", "OUT"))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.sheet:
        write_sheet(*options.sheet)
    else:
        print(f"Seed {options.seed}")
        print_verdicts(range(options.seed, options.seed + options.scenes))


if __name__ == "__main__":
    main()

"""Full-size radiographs graded in a second, from raw TIFFs, by EfficientNetV2-S at 256 pixels across.

python -m benchmarks.grading

The network has had two steps of training, which does not change its speed.
"""

import tempfile
import time
from datetime import date
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from core.formats.pictures.radiograph import read_radiograph
from core.formats.projections.reader import read_projection_scan
from core.learning.grading.grader import NetworkGrader
from core.learning.inputs.examples import Example
from core.learning.inputs.prepared import write_prepared
from core.learning.inputs.radiographs import prepare_measured
from core.learning.recipe import Recipe
from core.learning.training.loop import train
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.rendering import Scene
from core.simulation.scanner import write_scan

RECIPE = Recipe(image_size=256, images_per_scan=2, steps=2, batch=2)
ROWS, COLUMNS = 760, 956


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, scene = Path(name), Scene(make_fruit(0), holder=CUP)
        write_scan(folder / "scan", scene, voxel_mm=1.3, scan_date=date(2023, 2, 8), seed=0)
        scan, cache = read_projection_scan(folder / "scan"), folder / "views.npy"
        write_prepared(prepare_measured(scan, scan.geometry, RECIPE.framing("radiograph")), cache)
        examples = [Example(str(score), score, cache) for score in (1, 2, 3)]
        grader = NetworkGrader(
            train(examples[:2], examples[2:], RECIPE, task="speed", resume_folder=folder).model
        )
        paths = [folder / view.path.name for view in scan.images.views[:60]]
        for path, view in zip(paths, scan.images.views, strict=False):
            counts = np.asarray(Image.fromarray(tifffile.imread(view.path)).resize((ROWS, ROWS)))
            tifffile.imwrite(path, np.pad(counts, ((0, 0), ((COLUMNS - ROWS) // 2,) * 2), mode="edge"))
        began = time.perf_counter()
        for path in paths:
            grader.grade_radiograph(read_radiograph(path))
        rate = len(paths) / (time.perf_counter() - began)
    print(f"{rate:.1f} radiographs of {ROWS} x {COLUMNS} a second, one after another, reading included")


if __name__ == "__main__":
    main()

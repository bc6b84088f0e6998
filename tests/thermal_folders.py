"""A small folder of thermal images, of which some have doubtful masks."""

import numpy as np
import tifffile

ROWS, COLUMNS = np.mgrid[:120, :160]
LEFT_FRUIT, RIGHT_FRUIT = (np.hypot(COLUMNS - column, ROWS - 60) < 24 for column in (45, 115))
DOUBTFUL = ["good/pair-0.tif", "good/pair-1.tif", "poor/pair-2.tif", "poor/pair-3.tif"]


def write_image(file, fruit, warmth_c, seed):
    file.parent.mkdir(parents=True, exist_ok=True)
    values = 22 + warmth_c * fruit + np.random.default_rng(seed).normal(0, 0.05, fruit.shape)
    tifffile.imwrite(file, values.astype(np.float32))


def write_images(folder, *, plain=8):
    """`plain` images of one fruit, four of two fruit, and one of none."""
    for number in range(plain):
        grade, warmth_c = (("good", 8), ("poor", 12))[number % 2]
        write_image(folder / grade / f"one-{number:02}.tif", LEFT_FRUIT, warmth_c, number)
    for number, name in enumerate(DOUBTFUL):
        write_image(folder / name, LEFT_FRUIT | RIGHT_FRUIT, 8 + 4 * (number // 2), 100 + number)
    write_image(folder / "poor" / "empty.tif", LEFT_FRUIT, 0, 200)
    return folder

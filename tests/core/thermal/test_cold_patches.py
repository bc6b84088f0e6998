from dataclasses import replace

import numpy as np
import pytest

from core.simulation.thermal import draw_apple, photograph
from core.thermal.analysis import analyse
from core.thermal.cold_patches import cold_patches
from core.thermal.features import interior_of
from core.thermal.settings import ImageSettings


@pytest.mark.parametrize("zoom", [1, 2])
def test_cold_patches_are_the_bruises_that_cold_share_counts(zoom):
    rng = np.random.default_rng(3)
    view = photograph(draw_apple(3, rng), rng)
    image = replace(view.thermogram, frames=view.thermogram.frames.repeat(zoom, 1).repeat(zoom, 2))
    found = analyse(image, ImageSettings())
    patches, mask = (each[::zoom, ::zoom].copy() for each in (cold_patches(image, found.mask), found.mask))
    assert (patches & view.bruises).sum() / (patches | view.bruises).sum() > 0.7
    assert patches.sum() / interior_of(mask).sum() == pytest.approx(found.features["cold_share"], abs=0.01)

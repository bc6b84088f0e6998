import numpy as np
import pytest

from benchmarks.registration_pairs import apple_pair
from core.ct.registration.identity import SHORTLIST, likely_apple, signature
from core.ct.volume import Volume
from core.simulation.fruit import make_fruit
from core.simulation.rendering import Scene


@pytest.fixture(scope="module")
def previews():
    return {f"A{seed}": Scene(make_fruit(seed)).render(2.0) for seed in range(2 * SHORTLIST)}


@pytest.fixture(scope="module")
def signatures(previews):
    return {apple: signature(preview).tolist() for apple, preview in previews.items()}


def test_a_badly_browned_scan_finds_its_apple_without_loading_all(previews, signatures):
    loaded = []

    def load(apple):
        loaded.append(apple)
        return previews[apple]

    assert likely_apple(apple_pair(23, voxel_mm=1.3, max_tilt_deg=90).moving, signatures, load) == "A23"
    assert len(loaded) <= SHORTLIST


def test_a_stranger_or_air_is_given_no_name(previews, signatures):
    stranger = apple_pair(99, voxel_mm=1.3).moving
    assert likely_apple(stranger, signatures, previews.get) is None
    assert likely_apple(stranger, {}, previews.get) is None
    assert (
        likely_apple(Volume(np.zeros((40, 40, 40), np.float32), 2, "grey"), signatures, previews.get) is None
    )

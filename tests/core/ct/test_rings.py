from dataclasses import replace

import numpy as np
import pytest

from core.ct.rings import even_flesh, ring_axis, without_rings
from core.ct.volume import Volume

Z, Y, X = np.indices((64, 64, 64)) - 31.5
FRUIT = np.sqrt(X**2 + Y**2 + Z**2) < 30
SCAN = Volume(
    (0.8 * FRUIT + np.random.default_rng(0).normal(0, 0.01, X.shape)).astype(np.float32), 1.0, "density"
)


def rings_about(x, y):
    from_axis = np.hypot(X - x, Y - y)
    bands = [(6, 0.05, 99), (13, -0.04, 99), (19, 0.05, 16), (25, -0.05, 99)]
    return sum(height * np.exp(-((from_axis - at) ** 2)) * (abs(Z) < reach) for at, height, reach in bands)


@pytest.mark.parametrize("axis", [(0, 0), (1.3, -0.6), (-14, 9)])
def test_rings_are_found_and_removed_wherever_their_axis_is(axis):
    rings = rings_about(*axis)
    ringed = replace(SCAN, stored=SCAN.stored + rings.astype(np.float32))
    flesh = even_flesh(ringed.stored, FRUIT)
    assert ring_axis(ringed.stored, flesh) == pytest.approx(np.add(axis, 31.5), abs=0.4)
    assert (without_rings(ringed, FRUIT).stored - SCAN.stored)[flesh].std() < 0.3 * rings[flesh].std()


@pytest.mark.parametrize(
    "lesion",
    [X**2 + Y**2 + Z**2 < 15**2, np.hypot(X, Y) < 10, np.hypot(np.hypot(X, Y) - 16, Z) < 4],
    ids=["ball", "column", "torus"],
)
def test_a_lesion_about_the_axis_is_no_ring(lesion):
    browned = replace(SCAN, stored=SCAN.stored - np.float32(0.1) * (lesion & FRUIT))
    assert abs((without_rings(browned, FRUIT).stored - browned.stored)[lesion & FRUIT].mean()) < 0.01


def test_a_scan_without_fruit_is_returned_as_it_is():
    assert np.array_equal(without_rings(SCAN, np.zeros_like(FRUIT)).stored, SCAN.stored)

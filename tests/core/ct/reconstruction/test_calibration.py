from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from benchmarks.cupping import juice_cupping
from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.measurements import measure
from core.ct.density import PRESETS, as_density
from core.ct.reconstruction.calibration import calibrate
from core.ct.reconstruction.pipeline import reconstruct
from core.ct.volume import Volume
from core.errors import InputError
from core.formats.projections.reader import read_projection_scan
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.rendering import Scene
from core.simulation.scanner import cup_of_juice, write_projections

VOXEL_MM = 1.5


def scanned(folder, density):
    write_projections(folder, density, voxel_mm=VOXEL_MM, scan_date=date(2022, 11, 2), seed=0)
    return read_projection_scan(folder)


def density_of(scan, calibration):
    return as_density(reconstruct(scan, beam_hardening=calibration.beam_hardening).volume, calibration)


@pytest.mark.parametrize(("wall_density", "wall_mm"), [(1.2, 1.0), (0.6, 0.5), (2.0, 3.0)])
def test_juice_comes_out_flat_whatever_its_cup(tmp_path, wall_density, wall_mm):
    scan = scanned(tmp_path, cup_of_juice(VOXEL_MM, wall_density=wall_density, wall_mm=wall_mm))
    calibration = calibrate(scan)
    assert min(calibration.cupping_before, juice_cupping(reconstruct(scan).volume)) > 0.03
    assert max(calibration.cupping_after, juice_cupping(density_of(scan, calibration))) < 0.005


def test_an_apple_gets_its_true_density(tmp_path):
    calibration = calibrate(scanned(tmp_path / "juice", cup_of_juice(VOXEL_MM)))
    scene = Scene(make_fruit(9), holder=CUP)
    volume = density_of(scanned(tmp_path / "apple", scene.render(VOXEL_MM)), calibration)
    found = measure(volume, find_anatomy(volume))
    mass = replace(scene, holder=None).density(volume).sum() * volume.voxel_ml
    assert found.fruit_mean == pytest.approx(mass / scene.fruit_ml, abs=0.01)
    assert found.fruit_ml == pytest.approx(scene.fruit_ml, rel=0.01)


def not_juice():
    cup = cup_of_juice(VOXEL_MM)
    lumpy = cup.stored.copy()
    lumpy[:, 20:32, 25:37] *= 0.8
    yield from (Scene(make_fruit(seed), holder=CUP).render(VOXEL_MM) for seed in range(3))
    yield from (
        replace(cup, stored=stored) for stored in (0 * lumpy, lumpy, cup.stored * (cup.stored > 1.01))
    )


def test_anything_but_a_uniform_liquid_is_refused(tmp_path):
    for number, density in enumerate(not_juice()):
        with pytest.raises(InputError, match=f"{number}: does not look like a cup of uniform liquid"):
            calibrate(scanned(tmp_path / str(number), density))


def test_the_real_pepper_is_refused(real_data):
    with pytest.raises(InputError, match="uniform liquid"):
        calibrate(read_projection_scan(real_data / "ct" / "flexray-pepper"))


def test_the_papers_air_is_zero_and_its_juice_is_one():
    stored = np.array([[[0, 25089]]], np.uint16)
    density = as_density(Volume(stored, 1.0, "attenuation", scale=1e-6, offset=-0.000151), PRESETS["paper"])
    assert density.values().ravel() == pytest.approx([0, 1], abs=1e-6)
    with pytest.raises(ValueError, match="only attenuation"):
        as_density(density, PRESETS["paper"])

"""The `gpu` engine runs on a GPU where there is one, and otherwise in Triton's interpreter."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from benchmarks.fdk_reference import exact_views, relative_rms
from core.ct.geometry import even_angles
from core.ct.reconstruction.gpu import memory
from core.ct.reconstruction.gpu.loading import check_against_cpu, check_engine, checked_projector
from core.ct.reconstruction.pipeline import reconstruct
from core.ct.reconstruction.projector import project
from core.ct.transform import Grid
from core.ct.volume import Volume
from core.errors import InputError
from core.formats.projections.reader import read_projection_scan
from tests.core.ct.reconstruction.gpu.cases import (
    BODY,
    GRID,
    LEVEL,
    ROLLED,
    bell,
    error_from_exact_shadows,
    error_from_the_textbook,
    reconstructed,
)
from tests.core.ct.reconstruction.gpu.processes import has_gpu, triton_process
from tests.core.ct.scans import BEAM, DARK, write_scan


@pytest.fixture(scope="module")
def on_gpu():
    with triton_process(interpreted=not has_gpu()) as call:
        yield call


@pytest.fixture(params=["cpu", "gpu"])
def with_engine(request):
    if request.param == "cpu":
        return lambda work: work("cpu")
    return lambda work: request.getfixturevalue("on_gpu")(work, "gpu")


def test_reconstruction_equals_the_textbook(with_engine):
    assert with_engine(error_from_the_textbook) < 1e-4


def test_projection_matches_exact_shadows(with_engine):
    assert with_engine(error_from_exact_shadows) < 0.03


@pytest.mark.parametrize(
    ("geometry", "grid", "options"),
    [
        (ROLLED, GRID, {"radius_mm": 6.0}),
        (replace(ROLLED, angles_deg=even_angles(6, range_deg=-210)), GRID, {}),
        (replace(LEVEL, columns=16, detector_x_mm=7.0, roll_deg=0.3), GRID, {"truncated": True}),
        (replace(LEVEL, rows=9, columns=12), Grid((17, 16, 16), 2.0, (-15, -15, -16)), {"radius_mm": 99.0}),
        (ROLLED, Grid((1, 1, 1), 1.0, (2.0, 1.0, 4.0)), {}),
    ],
    ids=["rolled", "short", "displaced", "beyond the detector", "one voxel"],
)
def test_reconstruction_equals_the_cpus(on_gpu, geometry, grid, options):
    found = on_gpu(reconstructed, "gpu", geometry, grid, **options)
    assert relative_rms(found, reconstructed("cpu", geometry, grid, **options)) < 1e-5


def test_projection_equals_the_cpus_up_to_the_volumes_faces(on_gpu):
    volume = Volume(np.random.default_rng(0).random((5, 7, 11), np.float32), 2.0, "grey", (-9.0, -4.0, 1.0))
    geometry = replace(ROLLED, angles_deg=(45, 170, 260))
    assert relative_rms(on_gpu(project, volume, geometry, engine="gpu"), project(volume, geometry)) < 1e-5


def in_pieces(work, *arguments, **options):
    """As on a card with room for three views and seven slices."""
    check_engine("gpu")

    def cramped(free_bytes, *, views, slices, **sizes):
        return memory.MemoryPlan(memory._runs(views, 3), memory._runs(slices, 7))

    with (
        patch.object(memory, "plan_memory", cramped),
        patch("core.ct.reconstruction.gpu.streaming.plan_memory", cramped),
    ):
        return work(*arguments, **options)


def test_a_small_card_gives_the_same(on_gpu):
    assert relative_rms(on_gpu(in_pieces, reconstructed, "gpu", ROLLED), reconstructed("cpu", ROLLED)) < 1e-5
    geometry = replace(LEVEL, columns=7).of_views(slice(4))
    found = on_gpu(in_pieces, project, bell(), geometry, engine="gpu")
    assert relative_rms(found, project(bell(), geometry)) < 1e-5


def from_files(folder, engine):
    fractions = []
    scan = read_projection_scan(folder)
    result = reconstruct(
        scan, engine=engine, progress=lambda fraction, step: fractions.append((fraction, step))
    )
    return result.volume, fractions


def test_files_are_reconstructed_on_the_gpu(on_gpu, tmp_path):
    geometry = replace(ROLLED, rows=16, columns=16, pixel_mm=2.2, angles_deg=even_angles(36))
    write_scan(tmp_path, geometry, np.rint(DARK + BEAM * np.exp(-exact_views(BODY, geometry))).astype("u2"))
    (found, reports), (expected, _) = on_gpu(from_files, tmp_path, "gpu"), from_files(tmp_path, "cpu")
    assert found.origin_mm == expected.origin_mm
    assert relative_rms(found.stored, expected.stored) < 1e-5
    assert reports == sorted(reports)
    assert sum("on the GPU" in step for _, step in reports) == 2


def check_spoilt(fault):
    sound = checked_projector("gpu")

    def backproject(total, grid, wanted, filtered, matrices):
        if fault == "crash":
            raise RuntimeError("no C compiler\nwas found")
        sound.backproject(total, grid, wanted, filtered * fault, matrices)

    def cast(voxels, grid, geometry):
        import torch

        return torch.as_tensor(
            project(Volume(voxels.cpu().numpy(), grid.voxel_mm, "grey", grid.origin_mm), geometry)
        )

    check_against_cpu(replace(sound, backproject=backproject, cast=cast), "gpu")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (1.002, "differs from the CPU by 0.20%"),
        (np.nan, "differs"),
        ("crash", r"\(no C compiler was found\)"),
    ],
)
def test_a_faulty_kernel_is_refused(on_gpu, fault, words):
    with pytest.raises(InputError, match=words):
        on_gpu(check_spoilt, fault)


def test_the_default_engine_loads_no_gpu_library():
    script = (
        "import sys, core.ct.reconstruction.engines; assert not {'numpy', 'numba'} & set(sys.modules)\n"
        "from tests.core.ct.reconstruction.gpu.cases import *\n"
        "reconstructed('auto'); project(bell(), LEVEL)\n"
        "assert not {'torch', 'triton'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[5], check=True)


def test_an_unknown_engine_is_named():
    with pytest.raises(InputError, match="no engine called 'cuda'"):
        project(bell(), LEVEL, engine="cuda")


@pytest.mark.parametrize(("engine", "library"), [("gpu", "triton"), ("tomosipo", "tomosipo")])
def test_a_missing_library_is_named(engine, library, monkeypatch):
    checked_projector.cache_clear()
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=f"needs {library}, which did not load .* Install it as https://"):
        check_engine(engine)


def shadow_of_a_tall_volume():
    """Of over 2³¹ voxels, all zero but for a block in the corner that lies last in either layout."""
    stored = np.zeros((2100, 1024, 1024), np.uint8)
    stored[-40:, -40:, -40:] = 1
    volume = Volume(stored, 0.01, "grey", (-10.0, -10.0, -20.8))
    geometry = replace(LEVEL, pixel_mm=0.05, axis_offset_mm=0, detector_x_mm=0, detector_z_mm=0)
    return project(volume, geometry, engine="gpu"), project(volume, geometry)


def test_volumes_of_more_voxels_than_32_bits_count(on_gpu):
    if not has_gpu():
        pytest.skip("needs a GPU: the interpreter would take days")
    tall = Grid((2100, 1024, 1024), 0.008, (-4.0, -4.0, -8.0))
    top = Grid((16, 1024, 1024), 0.008, (-4.0, -4.0, -8.0 + 2084 * 0.008))
    assert relative_rms(on_gpu(top_of, tall), reconstructed("cpu", LEVEL, top)) < 1e-4
    assert relative_rms(*on_gpu(shadow_of_a_tall_volume)) < 5e-3


def top_of(grid):
    return reconstructed("gpu", LEVEL, grid)[-16:]


def test_the_pepper_comes_out_as_on_the_cpu(on_gpu, real_data):
    if not has_gpu():
        pytest.skip("needs a GPU: the interpreter would take hours")
    folder = real_data / "ct" / "flexray-pepper"
    assert (
        relative_rms(on_gpu(from_files, folder, "gpu")[0].stored, from_files(folder, "cpu")[0].stored) < 1e-4
    )

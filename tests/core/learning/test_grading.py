import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import save_file

from benchmarks.line_integrals import read_line_integrals
from core.ct.anatomy.labelling import find_anatomy
from core.errors import InputError
from core.formats.model_file import read_model, read_model_card, write_model
from core.formats.pictures.radiograph import read_radiograph
from core.formats.projections.reader import read_projection_scan
from core.learning.grading.grader import NetworkGrader
from core.learning.grading.lone_radiograph import prepare_lone
from core.learning.inputs.radiographs import prepare_measured
from core.learning.model import Model
from core.learning.prediction import predict
from core.trial import Timing
from tests.core.learning.planted import volume_of


def graded(model, volume, **options):
    return NetworkGrader(model).grade_volume(volume, find_anatomy(volume), **options)


def test_a_saved_model_grades_a_scan_as_the_benchmark_does(ct_model, slices, tmp_path):
    write_model(ct_model, tmp_path / "model.safetensors")
    assert read_model_card(tmp_path / "model.safetensors") == ct_model.card
    grade = graded(read_model(tmp_path / "model.safetensors"), volume_of(18, 3), timing=slices[18].timing)
    (outputs,) = predict(ct_model, [slices[18].cache])
    assert (grade.output, grade.spread) == pytest.approx((np.median(outputs), outputs.std(ddof=1)), abs=1e-4)
    assert grade.flags == ()


def test_other_units_are_brought_to_the_models_scale_with_a_flag(ct_model):
    volume = volume_of(19, 4)
    grade = graded(ct_model, replace(volume, units="grey", scale=3000, offset=100))
    assert grade.output == pytest.approx(graded(ct_model, volume).output, abs=0.5)
    assert "units are grey" in grade.flags[0]


def test_unusual_fruit_and_stages_are_warned_of(ct_model):
    volume = volume_of(20, 1)
    stripes = np.where(np.arange(volume.shape[2]) % 6 < 3, 1.5, 0.6).astype(np.float32)
    cases = {
        "mm wide": graded(ct_model, volume_of(20, 1, diameter_mm=45)),
        "sees only the middle": graded(ct_model, replace(volume, voxel_mm=1.5 * volume.voxel_mm)),
        "times as much": graded(ct_model, replace(volume, scale=0.6)),
        "unlike the training data": graded(ct_model, replace(volume, stored=volume.stored * stripes)),
        "another stage (at removal)": graded(ct_model, volume, timing=Timing("at removal", 84, 0, False)),
        "day 3 of shelf life": graded(ct_model, volume, timing=Timing("shelf life", 84, 3, False)),
    }
    for words, grade in cases.items():
        assert words in " ".join(grade.flags)


def test_a_model_for_another_modality_is_refused(ct_model, radiograph_model, scans):
    with pytest.raises(InputError, match="Choose a radiograph model"):
        NetworkGrader(ct_model).grade_radiograph(read_radiograph(scans[0].images.views[0].path))
    with pytest.raises(InputError, match="Choose a CT model"):
        graded(radiograph_model, volume_of(0, 1))


def saved_forms(scan, view):
    """Each with its top first, as a file has it."""
    integrals = read_line_integrals(scan, [view])[0][::-1]
    gaps = integrals.copy()
    gaps[20, 20], gaps[3, 3] = np.nan, np.inf
    shading = 1 - 0.1 * np.linspace(-0.5, 1, integrals.shape[1]) ** 2
    return {
        "integrals.tif": integrals,
        "gaps.tif": gaps,
        "transmission.tif": np.exp(-integrals),
        "transmission.png": (np.exp(-integrals) * 60000).astype(np.uint16),
        "grey as colour.png": np.rint(np.exp(-integrals) * 240).astype(np.uint8)[..., None].repeat(3, 2),
        "shaded.tif": (np.exp(-integrals) * shading * 9000).astype(np.uint16),
        "raw.tif": tifffile.imread(scan.images.views[view].path),
    }


def test_a_lone_radiograph_in_any_form_becomes_the_scans_own_image(radiograph_model, scans, tmp_path):
    card, scan = radiograph_model.card, scans[2]
    prepared = prepare_measured(scan, scan.geometry, card.framing)
    for name, pixels in saved_forms(scan, prepared.origin.views[1].view).items():
        path = tmp_path / name
        tifffile.imwrite(path, pixels) if path.suffix == ".tif" else Image.fromarray(pixels).save(path)
        lone = prepare_lone(read_radiograph(path), card)
        assert np.abs(lone.image - prepared.images[1]).mean() < 0.025, name
        assert lone.flags == (), name


def test_a_radiograph_of_unknown_size_or_scale_is_estimated_with_a_flag(radiograph_model, scans):
    card, scan = radiograph_model.card, scans[2]
    prepared = prepare_measured(scan, scan.geometry, card.framing)
    finer = read_line_integrals(scan, [prepared.origin.views[1].view])[0].repeat(4, 0).repeat(4, 1)
    pixel_mm = scan.geometry.voxel_mm / 4
    cases = [
        (finer, pixel_mm, 0.02, ""),
        (finer, None, 0.08, "pixel size"),
        (150 * finer, pixel_mm, 0.08, "scale"),
    ]
    for pixels, given_mm, tolerance, words in cases:
        lone = prepare_lone(pixels, card, pixel_mm=given_mm)
        assert np.abs(lone.image - prepared.images[1]).mean() < tolerance
        assert words in lone.flags[0] if words else not lone.flags


def test_a_pixel_size_far_too_small_is_refused_before_anything_is_cut_out(radiograph_model, scans):
    fine = read_line_integrals(scans[2], [0])[0].repeat(50, 0).repeat(50, 1)
    with pytest.raises(InputError, match="Check the pixel size"):
        prepare_lone(fine, radiograph_model.card, pixel_mm=scans[2].geometry.voxel_mm / 50 / 8)


def test_a_scans_views_and_one_of_them_grade_alike(radiograph_model, scans):
    grader = NetworkGrader(radiograph_model)
    whole, lone = (
        grader.grade_views(scans[1]),
        grader.grade_radiograph(read_radiograph(scans[1].images.views[5].path)),
    )
    assert lone.output == pytest.approx(whole.output, abs=0.5) and lone.spread > 0
    assert whole.flags == lone.flags == ()


def test_a_real_pepper_is_not_taken_for_an_apple(radiograph_model, real_data):
    scan, grader = read_projection_scan(real_data / "ct" / "flexray-pepper"), NetworkGrader(radiograph_model)
    assert "unlike the training" in " ".join(grader.grade_views(scan).flags)
    assert grader.grade_radiograph(read_radiograph(scan.images.views[0].path)).flags


NOISE = np.random.default_rng(0).normal(1000, 10, (64, 64)).astype(np.uint16)


@pytest.mark.parametrize(
    ("pixels", "words"),
    [
        (np.zeros((64, 64), np.uint16), "No fruit"),
        (np.full((64, 64), np.nan, np.float32), "No fruit"),
        (NOISE, "No fruit"),
        (NOISE[:8], "8 x 64"),
        (np.stack([NOISE] * 6), "stack"),
        (np.dstack([NOISE, NOISE.T, NOISE]).astype(np.uint8), "colour"),
        (None, "cannot be read"),
    ],
)
def test_a_picture_that_is_no_radiograph_is_refused_by_name(radiograph_model, tmp_path, pixels, words):
    path = tmp_path / "odd.tif"
    path.write_bytes(b"II*") if pixels is None else tifffile.imwrite(path, pixels)
    with pytest.raises(InputError, match=rf"odd.tif: .*{words}"):
        NetworkGrader(radiograph_model).grade_radiograph(read_radiograph(path), name=str(path))


def test_damaged_and_foreign_model_files_are_refused(ct_model, tmp_path):
    good, path = tmp_path / "good.safetensors", tmp_path / "bad.safetensors"
    write_model(ct_model, good)
    with safe_open(good, "numpy") as file:
        metadata = file.metadata()
    card = json.loads(metadata["card"])
    card["recipe"]["image_size"] = 10**6
    nan = ct_model.tensors | {"mean": np.array(np.nan, np.float32)}
    makers = [
        ("no such model file", lambda: None),
        ("not a safetensors file", lambda: path.write_bytes(pickle.dumps({"weights": [1.0]}))),
        ("cut short", lambda: path.write_bytes(good.read_bytes()[:-100])),
        ("not a network from", lambda: save_file({"a": np.zeros(1)}, path)),
        ("damaged", lambda: save_file({}, path, metadata | {"card": json.dumps(card)})),
        ("not finite", lambda: write_model(Model(ct_model.card, nan), path)),
        ("do not fit", lambda: write_model(Model(ct_model.card, {"a": np.zeros(1, np.float32)}), path)),
    ]
    for words, make in makers:
        make()
        with pytest.raises(InputError, match=words):
            NetworkGrader(read_model(path))

"""Masks go out and come back, and the measurements follow what people correct."""

import shutil

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile

import pomescope
from benchmarks.phantoms.conditions import Conditions
from benchmarks.phantoms.generator import pair
from core.ct.volume import Volume
from core.formats.volumes.export import write_volume_file
from tests.studies import Cli, new_study

BEFORE, AFTER = "2024-01-01", "2024-03-01"
FRUIT = {
    "brown": Conditions(lesion_ml=4, tilt_deg=50, cavity_mm=4, cavity_from_axis_mm=20, voxel_mm=1.3),
    "fine": Conditions(lesion_ml=2, voxel_mm=0.55),
    "cut": Conditions(lesion_ml=2, cut_off_mm=10, voxel_mm=1.5),
    "dim": Conditions(lesion_ml=2, gain=0.93, voxel_mm=1.5),
}
NUMBERS = [
    "fruit_ml",
    "tissue_ml",
    "core_ml",
    "inner_ml",
    "darkened_ml",
    "cavity_ml",
    "porosity",
    "core_mean",
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corrections")
    cli = new_study(folder / "study")
    for seed, (apple, conditions) in enumerate(FRUIT.items()):
        (folder / "scans" / apple).mkdir(parents=True)
        for day, scan in zip((BEFORE, AFTER), pair(seed, conditions), strict=True):
            volume = Volume(scan.density, scan.voxel_mm, "density", (-31.0, 7.5, 120.0))
            write_volume_file(volume, folder / "scans" / apple / f"{day}.nii", simulated=True)
        cli("import", "scans", folder / "scans" / apple, "--apple", apple, "--units", "density")
    rows = "".join(f"{apple},{BEFORE},{AFTER},2\n" for apple in FRUIT)
    cli.sheet(f"apple_id,storage_start,storage_end,browning_score\n{rows}")
    cli("run", "measure")
    return cli


@pytest.fixture
def cli(original, tmp_path):
    return original.copied_to(tmp_path / "study")


def measured(cli, apple="brown", day=AFTER):
    cli("run", "measure")
    rows = cli.library.table("measurements").astype({"scan_date": str})
    rows = rows[(rows.apple_id == apple) & (rows.scan_date == day)]
    return rows.iloc[0] if len(rows) else None


def exported(cli, file, apple="brown", *flags):
    cli("export", "mask", apple, AFTER, file, *flags)
    return sitk.ReadImage(file)


def save_like(labels, image, file):
    edited = sitk.GetImageFromArray(labels)
    edited.CopyInformation(image)
    sitk.WriteImage(edited, file)
    return file


@pytest.mark.parametrize("apple", ["brown", "fine"])
@pytest.mark.parametrize("flags", [(), ("--registered",)])
def test_a_mask_lies_on_its_volume_and_holds_the_table_s_numbers(original, tmp_path, apple, flags):
    mask, row = exported(original, tmp_path / "mask.nii.gz", apple, *flags), measured(original, apple)
    original("export", "volume", apple, AFTER, tmp_path / "volume.nii", *flags)
    volume = sitk.ReadImage(tmp_path / "volume.nii")
    assert (mask.GetSize(), mask.GetOrigin(), mask.GetPixelID()) == (
        volume.GetSize(),
        volume.GetOrigin(),
        sitk.sitkUInt8,
    )
    labels, density = sitk.GetArrayFromImage(mask), sitk.GetArrayFromImage(volume)
    voxel_ml, tolerance = np.prod(mask.GetSpacing()) / 1000, 0.08 if flags else 1e-5
    assert (labels == 4).sum() * voxel_ml == pytest.approx(row.darkened_ml, rel=tolerance)
    assert (labels == 6).sum() * voxel_ml == pytest.approx(row.cavity_ml, rel=3 * tolerance)
    assert (labels > 0).sum() * voxel_ml == pytest.approx(row.fruit_ml, rel=0.05 if flags else 0.01)
    assert np.median(density[labels == 4]) < np.median(density[labels == 2]) - 0.05


@pytest.mark.parametrize(("apple", "ending"), [("brown", ".tif"), ("brown", ".mha"), ("fine", ".nii.gz")])
def test_an_unchanged_mask_changes_no_number(cli, tmp_path, apple, ending):
    before = measured(cli, apple)
    cli("export", "mask", apple, AFTER, tmp_path / f"mask{ending}")
    cli("import", "mask", apple, AFTER, tmp_path / f"mask{ending}")
    after = measured(cli, apple)
    assert list(after[NUMBERS]) == pytest.approx(list(before[NUMBERS]), rel=1e-3)
    assert after.corrected == "imported mask"


def test_an_edit_is_measured_recorded_backed_up_and_undone(cli, tmp_path):
    before, image = measured(cli, "fine"), exported(cli, tmp_path / "mask.nii", "fine")
    labels = sitk.GetArrayFromImage(image)
    labels[labels == 4] = 2
    z, y, x = np.argwhere(labels == 3).mean(axis=0).astype(int)
    labels[z : z + 15, y : y + 15, x + 25 : x + 40] = 4
    top = np.flatnonzero(labels.any(axis=(1, 2)))[-20]
    cut_ml = np.count_nonzero(labels[top:]) * 0.55**3 / 1000
    labels[top:] = 0
    cli("import", "mask", "fine", AFTER, save_like(labels, image, tmp_path / "edited.nrrd"))
    cli("import", "mask", "fine", AFTER, tmp_path / "edited.nrrd")
    after = measured(cli, "fine")
    assert after.darkened_ml == pytest.approx((15 * 0.55) ** 3 / 1000)
    assert before.fruit_ml - after.fruit_ml == pytest.approx(cut_ml, rel=0.03)
    np.testing.assert_array_equal(cli.library.mask("fine", AFTER).array, labels)
    assert [row["new_value"] for row in cli.table("changes") if "correction" in row["field"]] == [
        "imported mask from edited.nrrd"
    ]

    cli("backup", tmp_path / "backup")
    shutil.copytree(cli.study.results, tmp_path / "backup" / "results")
    shutil.rmtree(tmp_path / "backup" / "results" / cli.plan().snapshot.jobs.popitem()[0])
    assert measured(Cli(tmp_path / "backup"), "fine").darkened_ml == after.darkened_ml

    assert "imported mask" in cli("scans", "undo", "fine", AFTER).out
    assert list(measured(cli, "fine")[NUMBERS]) == list(before[NUMBERS])
    assert "no correction" in cli.refusal("scans", "undo", "fine", AFTER)


def as_slicer_crops_it(image, file):
    labels = sitk.GetArrayFromImage(image)
    (k0, j0, i0), (k1, j1, i1) = np.argwhere(labels).min(axis=0), np.argwhere(labels).max(axis=0) + 1
    sitk.WriteImage(
        sitk.Cast(image[i0:i1, j0:j1, k0:k1], sitk.sitkInt16), file := file.with_name("a.seg.nrrd"), True
    )
    return file


def with_other_axes(image, file):
    sitk.WriteImage(sitk.DICOMOrient(image, "ASR"), file := file.with_name("a.nii.gz"))
    return file


def as_napari_saves_it(image, file):
    tifffile.imwrite(
        file := file.with_name("a.tif"), sitk.GetArrayFromImage(image).astype(np.int64), compression="zlib"
    )
    return file


def as_floats(image, file):
    read = nibabel.load(file)
    nibabel.save(nibabel.Nifti1Image(read.get_fdata(), read.affine), file := file.with_name("floats.nii"))
    return file


@pytest.mark.parametrize("save", [as_slicer_crops_it, with_other_axes, as_napari_saves_it, as_floats])
def test_a_mask_as_editors_save_it_is_the_same_mask(cli, tmp_path, save):
    image = exported(cli, tmp_path / "mask.nii")
    cli("import", "mask", "brown", AFTER, tmp_path / "mask.nii")
    cli("import", "mask", "brown", AFTER, save(image, tmp_path / "mask.nii"))
    assert len({each.file for own in cli.plan().snapshot.corrections.values() for each in own}) == 1


def test_a_registered_mask_comes_back_only_as_such(cli, tmp_path):
    before = measured(cli)
    exported(cli, tmp_path / "mask.nii", "brown", "--registered")
    assert "--registered" in cli.refusal("import", "mask", "brown", AFTER, tmp_path / "mask.nii")
    cli("import", "mask", "brown", AFTER, tmp_path / "mask.nii", "--registered")
    after = measured(cli)
    assert (after.darkened_ml, after.fruit_ml) == pytest.approx(
        (before.darkened_ml, before.fruit_ml), rel=0.04
    )


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda labels: labels * 40, "which is no label"),
        (lambda labels: labels * 0, "nothing is labelled"),
        (lambda labels: (labels == 0).astype(np.uint8), "this scan's mask"),
        (lambda labels: labels * (labels == 4), "only .* of the fruit"),
    ],
)
def test_a_wrong_mask_is_refused_and_nothing_is_kept(cli, tmp_path, spoil, said):
    image = exported(cli, tmp_path / "mask.nii")
    save_like(spoil(sitk.GetArrayFromImage(image)), image, tmp_path / "wrong.nii")
    with pytest.raises(pomescope.InputError, match=said):
        cli.library.import_mask("brown", AFTER, tmp_path / "wrong.nii")
    assert not cli.plan().snapshot.corrections
    assert "keep its grid" in cli.refusal("import", "mask", "fine", AFTER, tmp_path / "mask.nii")


def test_a_rejected_patch_counts_as_sound_flesh(cli):
    before = measured(cli)
    patches = cli.library.lesions.patches("brown", AFTER).data
    cavity = patches[patches.kind == "cavity"].iloc[0]
    assert patches.groupby("kind").volume_ml.sum().darkened == pytest.approx(before.darkened_ml)
    cli("scans", "reject", "brown", AFTER, "--patch", cavity.patch)
    assert "run measure" in cli.refusal("scans", "reject", "brown", AFTER, "--patch", 1)
    assert measured(cli).cavity_ml == pytest.approx(before.cavity_ml - cavity.volume_ml)
    cli("scans", "reject", "brown", AFTER, "--patch", 1)
    after = measured(cli)
    assert after.darkened_ml <= before.darkened_ml - patches.volume_ml[0] + 1e-9
    assert (after.fruit_ml, after.corrected) == (before.fruit_ml, "rejected patch")
    assert "has no patch 99" in cli.refusal("scans", "reject", "brown", AFTER, "--patch", 99)


def test_a_rejected_outline_leaves_the_scan_out_until_it_has_a_mask(cli, tmp_path):
    before = measured(cli)
    cli("scans", "reject", "brown", BEFORE)
    assert measured(cli, day=BEFORE) is None
    assert np.isnan(measured(cli).darkened_ml)
    cli("export", "mask", "brown", BEFORE, tmp_path / "mask.nii")
    cli("import", "mask", "brown", BEFORE, tmp_path / "mask.nii")
    assert measured(cli).darkened_ml == pytest.approx(before.darkened_ml, rel=0.05)


def test_lesions_are_looked_for_within_the_outline_of_a_scan_that_was_set_aside(cli, tmp_path):
    before = measured(cli)
    cli("scans", "reject", "brown", AFTER)
    assert measured(cli) is None
    cli("export", "mask", "brown", AFTER, tmp_path / "mask.nii")
    for _ in range(2):
        cli("import", "mask", "brown", AFTER, tmp_path / "mask.nii")
    after = measured(cli)
    assert after.darkened_ml == pytest.approx(before.darkened_ml, rel=0.05)
    assert after.corrected == "imported outline"


def test_a_mask_keeps_the_flags_of_the_comparison_and_one_without_the_lesion_gains_one(cli, tmp_path):
    before, image = measured(cli, "dim"), exported(cli, tmp_path / "mask.nii", "dim")
    cli("import", "mask", "dim", AFTER, tmp_path / "mask.nii")
    after = measured(cli, "dim")
    assert (after.flag, after.detectable_ml) == (before.flag, pytest.approx(before.detectable_ml))
    labels = sitk.GetArrayFromImage(image)
    labels[labels == 4] = 2
    cli("import", "mask", "dim", AFTER, save_like(labels, image, tmp_path / "edited.nii"))
    after = measured(cli, "dim")
    assert after.darkened_ml == 0
    assert "The mask holds 0.0 mL" in after.flag


def test_a_scan_borrows_from_the_mask_of_another(cli, tmp_path):
    before = measured(cli)
    cli("export", "mask", "brown", BEFORE, tmp_path / "mask.nii")
    image = sitk.ReadImage(tmp_path / "mask.nii")
    labels = sitk.GetArrayFromImage(image)
    labels[np.flatnonzero(labels.any(axis=(1, 2)))[-10] :] = 0
    cli("import", "mask", "brown", BEFORE, save_like(labels, image, tmp_path / "edited.nii"))
    cli("scans", "reject", "brown", AFTER)
    cli("scans", "reject", "brown", AFTER, "--borrow")
    assert measured(cli).fruit_ml < 0.97 * before.fruit_ml


def test_a_borrowed_outline_fits_the_fruit(cli):
    before = measured(cli)
    cli("scans", "reject", "brown", AFTER, "--borrow")
    after = measured(cli)
    assert after.corrected == "borrowed outline"
    assert after.fruit_ml == pytest.approx(before.fruit_ml, rel=0.015)


def test_a_correction_stops_applying_when_the_scan_changes(cli):
    cli("scans", "reject", "dim", AFTER, "--patch", 1)
    file = cli.library.table("scans").query("apple_id == 'dim'").path.iloc[-1]
    cli("import", "scans", file, "--apple", "dim", "--voxel-mm", 1.51)
    row = measured(cli, "dim")
    assert row.darkened_ml > 1
    assert "no longer apply" in row.flag


def test_a_lost_mask_is_named_by_check(cli):
    cli("scans", "reject", "brown", AFTER, "--patch", 1)
    shutil.rmtree(cli.study.masks)
    assert ".npz is missing" in cli.attempt("check").out


def test_a_flag_goes_wherever_its_numbers_do(original, tmp_path):
    study, cut, dim = original.library, measured(original, "cut"), measured(original, "dim")
    assert (cut.reliable, dim.reliable) == (False, True)
    assert "reaches the edge" in cut.flag
    assert dim.whole_fruit_change == pytest.approx(-0.07, abs=0.01)
    for name in ("radial_profiles", "patches"):
        rows = study.table(name).astype({"scan_date": str}).query("apple_id == 'cut' and scan_date == @AFTER")
        assert set(rows.flag) == {cut.flag}
    for unreliable, counts in ((False, (3, 1)), (True, (4, 2))):
        drawn = study.trends.trajectories(measure="fruit_ml", by="nothing", unreliable=unreliable)
        assert tuple(drawn.data[["n_apples", "n_flagged"]].iloc[-1]) == counts
        assert f"apple cut on {AFTER}" in " ".join(drawn.omissions)
    assert list(study.lesions.contact_sheet().data.apple_id[:2]) == ["cut", "dim"]
    study.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"may be wrong: apple cut on {AFTER}" in report
    assert f"included: apple dim on {AFTER}" in report

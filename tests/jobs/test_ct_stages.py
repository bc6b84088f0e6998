"""From files to tables and volumes, against the simulator's truth and the real pepper."""

from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from core.ct.transform import Similarity
from core.formats.volumes.export import write_volume_file
from core.simulation.fruit import make_fruit
from core.simulation.rendering import Scene


def by_scan(rows):
    return {(row["apple_id"], row["scan_date"]): row for row in rows}


def test_the_real_pepper(cli, real_data, tmp_path):
    cli("import", "scans", real_data / "ct" / "flexray-pepper", "--apple", "pepper")
    cli("run", "reconstruct")
    cli("export", "volume", "pepper", "2021-04-21", tmp_path / "pepper.mha")
    image = sitk.ReadImage(tmp_path / "pepper.mha")
    values = sitk.GetArrayFromImage(image)
    parts, _ = ndimage.label(values > 0.0125)
    pepper = parts == 1 + np.bincount(parts.ravel())[1:].argmax()
    assert pepper.sum() * np.prod(image.GetSpacing()) / 1000 == pytest.approx(194.2, rel=0.02)
    assert np.median(values[pepper]) == pytest.approx(0.02197, rel=0.03)


def test_the_tables_recover_the_truth(measured, raw_trial):
    measurements, registrations = (
        by_scan(measured.table(name)) for name in ("measurements", "registrations")
    )
    first_poses = {}
    for scan in raw_trial[1].scans:
        key, pose = (scan.apple_id, str(scan.scan_date)), scan.scene.pose.matrix
        relative = pose @ np.linalg.inv(first_poses.setdefault(scan.apple_id, pose))
        truth = Similarity(relative[:3, :3], relative[:3, 3])
        assert float(registrations[key]["rotation_deg"]) == pytest.approx(truth.rotation_deg, abs=0.3)
        assert float(registrations[key]["scale"]) == pytest.approx(truth.scale, abs=0.004)
        assert registrations[key]["flag"] == ""
        assert float(measurements[key]["fruit_ml"]) == pytest.approx(scan.scene.fruit_ml, rel=0.01)
        assert 0.1 < float(measurements[key]["porosity"]) < 0.35
        assert measurements[key]["simulated"] == "True"
    assert {row["calibration"] for row in measured.table("scans")} == {"juice (2022-11-02)"}


def test_an_apples_registered_volumes_share_a_grid_and_match(measured, tmp_path):
    first, *_, last = next(iter(measured.plan().snapshot.series.values()))

    def exported(scan, *flags):
        measured("export", "volume", scan.apple_id, scan.scan_date, tmp_path / "v.nii.gz", *flags)
        return sitk.ReadImage(tmp_path / "v.nii.gz")

    reference, later = exported(first, "--registered"), exported(last, "--registered")
    assert (later.GetSize(), later.GetOrigin()) == (reference.GetSize(), reference.GetOrigin())
    file = by_scan(measured.table("registrations"))[last.apple_id, str(last.scan_date)]["transform_file"]
    by_itk = sitk.Resample(exported(last), reference, sitk.ReadTransform(measured.folder / file))
    np.testing.assert_allclose(sitk.GetArrayFromImage(later), sitk.GetArrayFromImage(by_itk), atol=2e-3)


def test_without_a_calibration_there_is_no_porosity(measured):
    measured("calibrate", "--preset", "none")
    assert measured.table("measurements") == []
    measured("run", "measure")
    rows = measured.table("measurements")
    assert {(row["porosity"], row["mean_density"], row["units"]) for row in rows} == {("", "", "attenuation")}


def test_a_score_leaves_measurements_current_and_an_exclusion_removes_them(measured):
    before = measured.table("measurements")
    measured.typing.set_score("001", 4, rater="second rater")
    measured.typing.exclude("002", "rot")
    assert measured.table("measurements") == [row for row in before if row["apple_id"] != "002"]


def test_swapped_labels_are_flagged_named_and_kept_out_until_put_right(measured):
    sound = measured.table("measurements")
    series = measured.plan().snapshot.series
    one, other = [
        apple for apple, scans in series.items() if len(scans) > 2 and str(scans[0].scan_date) == "2022-11-02"
    ][:2]
    measured("scans", "move", one, "2022-11-02", "--to", other, "--swap")
    assert "fits badly" in measured("run", "measure").err
    flagged = {key for key, row in by_scan(measured.table("registrations")).items() if row["flag"]}
    assert flagged == {(one, "2022-11-02"), (other, "2022-11-02")}
    assert by_scan(measured.table("registrations"))[one, "2022-11-02"]["likely_apple"] == other
    assert flagged.isdisjoint(by_scan(measured.table("measurements")))
    assert "accept" in measured.refusal("export", "volume", one, "2022-11-02", "v.nii", "--registered")

    measured("scans", "accept", one, "2022-11-02")
    measured("run", "measure")
    assert flagged & set(by_scan(measured.table("measurements"))) == {(one, "2022-11-02")}

    measured("scans", "move", one, "2022-11-02", "--to", other, "--swap")
    assert measured.table("measurements") == sound


def test_an_export_never_lands_on_raw_data(measured):
    scan = measured.plan().snapshot.scans[0]
    assert "raw data" in measured.refusal(
        "export", "volume", scan.apple_id, scan.scan_date, f"{scan.path}/io000000.tif"
    )


def test_a_cut_off_fruit_and_a_missing_baseline_are_said(cli, tmp_path):
    whole = Scene(make_fruit(0)).render(2.0)
    write_volume_file(whole, tmp_path / "a_2023-01-01.nii")
    write_volume_file(replace(whole, stored=whole.stored[:, :, :42]), tmp_path / "a_2023-02-01.nii")
    cli("import", "scans", tmp_path, "--units", "density")
    cli.sheet("apple_id,storage_start\na,2022-12-31\n")
    cli("run", "register")
    cli.attempt("scans", "accept", "a", "2023-02-01")
    said = cli("run", "measure").err
    assert "(apple a, 2023-02-01): The fruit reaches the edge" in said
    assert "(apple a, 2023-01-01): There is no usable scan from on or before" in said

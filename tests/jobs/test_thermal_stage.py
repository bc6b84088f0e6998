import csv
import io

import numpy as np
import pytest
import tifffile

from core.formats.thermal.reader import read_thermal
from core.simulation.thermal_trial import write_thermal_trial
from tests.studies import new_study


def disc(path, warm_c=30.0):
    rows, columns = np.indices((60, 80))
    values = np.where(np.hypot(rows - 30, columns - 40) < 20, warm_c, 20.0) + 0.01 * rows
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, values.astype(np.float32))
    return values


def test_from_class_folders_to_grades_of_new_images(cli, tmp_path):
    labels = write_thermal_trial(tmp_path / "images", seed=2, images=150)
    cli("import", "thermal", tmp_path / "images", "--labels", labels)
    cli("run", "thermal")
    images = cli.table("thermal_images")
    assert {row["split"] for row in images} == {"test"}
    assert len({(row["apple_id"], row["fold"]) for row in images}) == 30
    right = [row["grade"] == row["predicted_grade"] for row in images]
    accuracy = {row["model"]: float(row["accuracy"]) for row in cli.table("thermal_metrics")}
    assert accuracy["anfis"] == pytest.approx(np.mean(right))
    assert accuracy["anfis"] > max(accuracy["apre"], accuracy["majority"]) + 0.2
    counted = [
        row for row in cli.table("thermal_confusion") if (row["model"], row["split"]) == ("anfis", "test")
    ]
    assert sum(int(row["n_images"]) for row in counted) == len(right)

    given = {row["file"]: row["grade"] for row in images}
    rows = csv.DictReader(io.StringIO(cli("grade", tmp_path / "images").out))
    graded = [row for row in rows if row["file"] in given]
    trained = cli.library.thermal_graders.scores(split="train").data.set_index("model").accuracy
    assert np.mean([row["predicted_grade"] == given[row["file"]] for row in graded]) == trained["anfis"]

    shown = next(row for row in images if 25 < float(row["quality_percent"]) < 75)
    fired = cli.library.thermal_graders.fired_rules(shown["file"])
    quality = np.average([rule.quality_percent for rule in fired], weights=[rule.strength for rule in fired])
    assert quality == pytest.approx(float(shown["quality_percent"]), abs=0.5)

    cli("export", "model", "anfis", tmp_path / "anfis.json")
    elsewhere, file = new_study(tmp_path / "elsewhere"), tmp_path / "images" / graded[-1]["file"]
    elsewhere.study.settings_file.write_text("[thermal]\nlevel_c = 2")
    (row,) = csv.DictReader(io.StringIO(elsewhere("grade", file, "--model", tmp_path / "anfis.json").out))
    assert float(row["quality_percent"]) == pytest.approx(float(graded[-1]["quality_percent"]), abs=0.01)

    counts = np.rint((read_thermal(file).still + 273.15) * 1000 - 273_000).astype(np.uint16)
    tifffile.imwrite(tmp_path / "counts.tif", counts)
    table = cli.library.grade(tmp_path / "counts.tif", unit="K", scale=0.001, offset=273)
    assert table.quality_percent[0] == pytest.approx(float(row["quality_percent"]), abs=0.5)

    cli.typing.set_grade(1, 5)
    assert cli("run", "--dry-run").out.split() == ["thermal", "graders", "to", "do"]
    assert cli.table("thermal_metrics") == []
    assert "150 unchanged" in cli("import", "thermal", tmp_path / "images", "--labels", labels).out


def test_the_real_okra_runs_to_a_report_with_the_capture_order_warning(cli, real_data, tmp_path):
    cli("import", "thermal", real_data / "thermal" / "okra-maturity")
    cli("run")
    cli("report", tmp_path / "okra.html")
    report = (tmp_path / "okra.html").read_text(encoding="utf-8")
    assert len(cli.table("thermal_images")) == 52
    assert (
        "order of capture" in report.replace("Capture order", "order of capture")
        and "Fruit ids are missing" in report
    )


def test_an_image_exports_as_the_celsius_it_holds(cli, tmp_path):
    fahrenheit = disc(tmp_path / "images" / "1" / "a.tif", 86.0)
    disc(tmp_path / "images" / "2" / "a.tif")
    cli("import", "thermal", tmp_path / "images", "--unit", "F")
    assert "could be" in cli.refusal("export", "thermal", "a.tif", tmp_path / "a.csv")
    cli("export", "thermal", "1/a.tif", tmp_path / "a.csv")
    np.testing.assert_allclose(
        np.loadtxt(tmp_path / "a.csv", delimiter=","), (fahrenheit - 32) / 1.8, atol=1e-3
    )


def test_one_unreadable_file_stops_the_import_and_an_empty_view_is_flagged(cli, tmp_path):
    disc(tmp_path / "images" / "fruit.tif")
    tifffile.imwrite(tmp_path / "images" / "wall.tif", np.full((60, 80), 20, np.float32))
    (tmp_path / "images" / "cut.is2").write_bytes(b"PK\3\4 cut short")
    assert "cut.is2" in cli.refusal("import", "thermal", tmp_path / "images")
    assert cli.table("thermal_images") == []
    cli("import", "thermal", tmp_path / "images", "--skip-bad")
    assert "at least two grades" in cli("run").err
    assert {row["file"]: "no fruit" in row["flag"] for row in cli.table("thermal_images")} == {
        "fruit.tif": False,
        "wall.tif": True,
    }

"""Trajectories of observations, and best-before from a study's scans to the lots of new fruit."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from core.simulation.fruit import Browning, make_fruit
from core.simulation.rendering import Scene
from core.simulation.scanner import write_scan
from pomescope import InputError, NothingToShow
from tests.studies import new_study

START, FRUIT = date(2023, 1, 2), 20
SHEET = "apple_id,storage_start,storage_end,cut_date,browning_score,Treatment,Farm\n"


def removal(number):
    return START + timedelta(weeks=12 if number < FRUIT / 2 else 16)


def scan(path, seed, *, brown):
    scene = Scene(make_fruit(seed, diameter_mm=66), browning=Browning(15.0 * brown, 0.15))
    write_scan(path, scene, voxel_mm=2.5, scan_date=START, seed=seed)


def sheet(shelf_days):
    rows = (
        f"{n},{START},{removal(n)},{removal(n) + timedelta(shelf_days[n // 2 % 2])},{1 + 2 * (n % 2)},"
        f"{'CA' if n % 2 else 'air'},{'NS'[n // 2 % 2]}\n"
        for n in range(FRUIT)
    )
    return SHEET + "".join(rows)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """Odd fruit have a lesion at removal, end brown, and from week 8 lose weight faster."""
    raw, rng = tmp_path_factory.mktemp("shelf"), np.random.default_rng(0)
    cli, weights = new_study(raw / "study"), []
    for n in range(FRUIT):
        scan(raw / "scans" / str(removal(n)) / f"{n}.nii", n, brown=n % 2)
        for week in range(0, (removal(n) - START).days // 7 + 1, 4):
            loss = 0.2 * week + n % 2 * max(week - 4, 0) + rng.normal(0, 0.1)
            weights.append((n, START + timedelta(weeks=week), 150 + 5 * n - loss))
    pd.DataFrame(weights, columns=["apple_id", "date", "Weight (g)"]).to_csv(raw / "w.csv", index=False)
    for seed, name in enumerate(("east/1", "east/2", "west/1", "west/2"), 50):
        scan(raw / "new" / f"{name}.nii", seed, brown=name.startswith("west"))
    cli.sheet(sheet((7, 14)))
    cli("import", "observations", raw / "w.csv")
    cli("import", "scans", raw / "scans", "--units", "density")
    cli("run", "measure")
    return cli


def test_an_observation_is_followed_in_groups_of_two_things(trial):
    drawn = trial.library.trends.trajectories(measure="weight (g)", by=["Treatment", "Farm"], show="change")
    last = drawn.data[drawn.data.time == 16].set_index("group")["mean"]
    assert dict(last) == pytest.approx(
        {"air, N": -3.2, "air, S": -3.2, "CA, N": -15.2, "CA, S": -15.2}, abs=0.3
    )
    assert sum(np.isfinite(line.y).sum() for line in drawn.figure.data if line.opacity) == 90
    assert trial.library.figure("trajectories", by="Treatment").data


def test_the_earliest_difference_is_found_between_any_groups(trial):
    trends = trial.library.trends
    found = trends.earliest_difference(measure="Weight", by="Treatment", split_by="Farm", show="change")
    assert found.sentence.count("first differ on 2023-02-27, after 8 weeks") == 2
    assert found.exhibit.figure.data
    assert not trends.earliest_difference(measure="Weight", by="Farm", show="change").found
    with pytest.raises(InputError, match="no group 'ULO'"):
        trends.earliest_difference(by="Treatment", groups=("air", "ULO"))


def test_new_fruit_get_a_best_before_and_their_lots_an_order_without_a_network(trial, tmp_path):
    new, lots = trial.folder.parent / "new", tmp_path / "lots.csv"
    said = trial("grade", new, "--weeks", 14, "--risk", 0.4, "--out", tmp_path / "g.csv", "--lots-out", lots)
    fruit = pd.read_csv(tmp_path / "g.csv").set_index("file")
    assert list(fruit.best_before) == ["day 14 or later"] * 2 + ["before day 7"] * 2
    assert list(fruit.filter(like="chance_day").columns) == [f"chance_day_{day}" for day in range(7, 15)]
    assert "Sell 1 of 2: west" in said.err
    assert list(pd.read_csv(lots).drop_duplicates("lot").lot) == ["west", "east"]

    lots.write_text("Fruit;Batch;Weeks stored\neast\\01;x;12\nwest/1.nii;x;30\n")
    table = trial.library.grade(new, weeks=16, lots=lots)
    assert list(zip(table.lot, table.weeks, strict=True)) == [
        ("x", 12),
        ("east", 16),
        ("x", 30),
        ("west", 16),
    ]
    assert list(table.best_before_warning.str.contains("extrapolated")) == [False, False, True, False]
    assert "Give --weeks" in trial.refusal("grade", new, "--lots", lots)
    assert "such as 0.1" in trial.refusal("grade", new, "--risk", 10)


def test_the_report_has_the_check_or_says_why_there_is_none(trial, tmp_path):
    cli = trial.copied_to(tmp_path / "study")
    for name in ("best_before", "best_before_check"):
        assert cli.library.figure(name).data
    cli("report", tmp_path / "two.html")
    assert "chances from the scan are better" in (tmp_path / "two.html").read_text(encoding="utf-8")
    cli.sheet(sheet((14, 14)))
    with pytest.raises(NothingToShow, match="cannot be estimated: the trial has only one shelf period"):
        cli.library.grade(trial.folder.parent / "new", weeks=12)
    cli("report", tmp_path / "one.html")
    assert "only one shelf period" in (tmp_path / "one.html").read_text(encoding="utf-8")

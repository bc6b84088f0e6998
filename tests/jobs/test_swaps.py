"""The check of a study's labels, among fruit that no fixed limit tells apart."""

import shutil
from dataclasses import replace

import pytest

from benchmarks.swaps import CASES, scans_of
from core.formats.volumes.export import write_volume_file
from db.by_key import ByKey
from jobs.planning.plan import Plan
from jobs.stages import register
from tests.studies import new_study

DAYS = "2024-01-01", "2024-03-01"
COARSE = CASES["coarse"]


def add(cli, folder, seeds_by_apple, conditions=COARSE):
    folder.mkdir()
    for apple, seeds in seeds_by_apple.items():
        for visit, seed in enumerate(seeds):
            write_volume_file(scans_of(seed, conditions)[visit], folder / f"{apple}_{DAYS[visit]}.nii")
    cli("import", "scans", folder, "--units", "density")


def later_rows(cli):
    return {row["apple_id"]: row for row in cli.table("registrations") if row["scan_date"] == DAYS[1]}


@pytest.fixture(scope="module")
def swapped(tmp_path_factory):
    """The later scans of apples a and b are exchanged."""
    folder = tmp_path_factory.mktemp("swaps")
    cli = new_study(folder / "study")
    add(cli, folder / "scans", {"a": (0, 1), "b": (1, 0), "c": (2, 2), "d": (3, 3)})
    cli("run", "register")
    return cli


def test_the_table_holds_the_verdicts_and_their_evidence(swapped):
    rows = later_rows(swapped)
    assert [(bool(row["flag"]), row["likely_apple"], row["recognised_by"]) for row in rows.values()] == [
        (True, "b", "nothing"),
        (True, "a", "nothing"),
        (False, "", "texture"),
        (False, "", "texture"),
    ]
    assert float(rows["a"]["texture_match"]) < 0.12 < float(rows["c"]["texture_match"])


def test_a_doubtful_apple_waits_for_the_check_but_not_after_it_has_failed(swapped):
    plan = swapped.plan()
    key = plan.steps(register.STAGE)[register.CHECKING].key
    results = plan.snapshot.results.among(plan.snapshot.results.keys() - {key})
    assert register.step_of(Plan(replace(plan.snapshot, results=results)), "a").pending

    jobs = ByKey([replace(plan.snapshot.jobs[key], state="failed")])
    failed = Plan(replace(plan.snapshot, results=results, jobs=jobs))
    assert not register.step_of(failed, "a").pending
    assert all(fit.usable for fit in register.fits_of(failed, "c").values())


def test_a_further_apple_leaves_transforms_and_acceptances_as_they_were(swapped, tmp_path):
    def fits():
        plan = cli.plan()
        return [
            (fit.result.key, fit.digest, fit.usable)
            for apple in "abcd"
            for fit in register.fits_of(plan, apple).values()
        ]

    cli = replace(swapped, folder=shutil.copytree(swapped.folder, tmp_path / "study"))
    cli("scans", "accept", "a", DAYS[1])
    before = fits()
    add(cli, tmp_path / "more", {"e": (4, 4)})
    cli("run", "register")
    assert fits() == before
    assert [usable for *_, usable in before].count(False) == 1


def test_a_pair_that_cannot_be_judged_is_said_and_stays_usable(cli, tmp_path):
    add(cli, tmp_path / "scans", {"a": (0, 0)}, replace(COARSE, noise=0.1))
    assert "could go unnoticed" in cli("run", "register").err
    assert (later_rows(cli)["a"]["flag"], later_rows(cli)["a"]["recognised_by"]) == ("", "nothing")
    assert all(fit.usable for fit in register.fits_of(cli.plan(), "a").values())

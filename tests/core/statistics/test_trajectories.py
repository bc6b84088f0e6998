import numpy as np
import pandas as pd
import pytest

from benchmarks.trajectories import LOSS_G_PER_DAY, SCENARIOS, simulated
from core.errors import InputError
from core.simulation.trial import plan_trial
from core.statistics.trajectories import trajectories
from core.trial import timing_of


def weighings(scenario=SCENARIOS[0]):
    """Small fruit leave first."""
    table = simulated(np.random.default_rng(3), scenario)
    stages = np.where(table.shelf_days > 0, "shelf life", "in storage")
    return table.assign(storage_days=7 * table.storage_weeks, stage=stages, group="all")


def test_the_demos_healthy_apples_shrink_as_each_of_them_does():
    trial = plan_trial(apples=30, seed=0)
    healthy = {apple.apple_id: apple for apple in trial.apples if apple.browning_score == 1}
    scans = pd.DataFrame(
        vars(timing_of(healthy[scan.apple_id], scan.scan_date, tolerance_days=2))
        | {"apple_id": scan.apple_id, "ml": scan.scene.fruit_ml, "group": "healthy"}
        for scan in trial.scans
        if scan.apple_id in healthy
    )
    assert scans[scans.shelf_days == 0].groupby("storage_days").ml.mean().diff().max() > 5
    means = trajectories(scans, "ml").means
    assert (means.groupby("removal_weeks", dropna=False)["mean"].diff().dropna() < 0).all()


def test_the_planted_loss_is_recovered_although_small_fruit_leave():
    table = weighings()
    plain = table[table.shelf_days == 0].groupby("storage_weeks").value.mean()
    assert plain[24] > plain[0]
    means = trajectories(table, "value", shown="change").means
    stored = means[means.phase == "storage"].set_index("time")
    assert stored.low[24] < -LOSS_G_PER_DAY * 7 * 24 < stored.high[24] < stored.low[24] + 1
    assert (stored.n_apples[0], stored.n_apples[24]) == (60, 20)
    assert set(means.removal_weeks.dropna()) == {8, 16, 24}
    percent = trajectories(table, "value", shown="percent").means
    np.testing.assert_allclose(percent["mean"], means["mean"] / 1.8, rtol=0.08)


def test_containers_widen_the_intervals_and_one_container_has_none():
    table = weighings(SCENARIOS[-1])
    table["value"] += 30 * table.container
    within, alone = (
        trajectories(each, "value").means.iloc[0] for each in (table, table.drop(columns="container"))
    )
    assert within.high - within.low > 2 * (alone.high - alone.low)
    assert trajectories(table.assign(container=1), "value").without_intervals == ("all",)


def test_a_volume_that_starts_at_zero_stays_within_what_is_possible():
    table = weighings().query("apple_id < 12")
    table = table.assign(value=np.where(table.apple_id < 2, table.storage_weeks * (1 + table.apple_id), 0.0))
    means = trajectories(table, "value", bounds=(0, np.inf)).means
    assert means["mean"][0] == 0
    assert np.isnan(means.low[0])
    assert means.low.min() == 0
    with pytest.raises(InputError, match="above zero"):
        trajectories(table, "value", shown="percent")


def test_too_few_fruit_give_their_own_steps_and_no_interval():
    scans = pd.DataFrame(
        {"apple_id": list("aabbb"), "storage_days": [0, 7, 0, 7, 14], "value": [100, 98, 200, 198, 195.0]}
    )
    found = trajectories(scans.assign(stage="in storage", shelf_days=0, group="all"), "value")
    assert list(found.means["mean"]) == pytest.approx([150, 148, 145], abs=0.01)
    assert found.means.low.isna().all()
    assert found.without_intervals == ("all",)


def test_a_test_that_destroys_the_fruit_gives_plain_means():
    table = weighings().assign(apple_id=lambda rows: rows.index).query("shelf_days == 0")
    means = trajectories(table, "value").means
    np.testing.assert_allclose(means["mean"], table.groupby("storage_weeks").value.mean())
    assert means.low.notna().all()

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core.statistics.trajectories import trajectories
from core.statistics.trends import differences_by_occasion, incidence, means_over_fruit, values_by_occasion

WEEKS = (0, 3, 6, 9, 12, 15)


def trial(rng, *, differs_from=None, fruit=30):
    """Half of the fruit end brown, and each keeps a level of its own through time."""
    rows = []
    for number, level in enumerate(rng.normal(size=fruit)):
        for week in WEEKS:
            effect = 4 * (number % 2 and differs_from is not None and week >= differs_from)
            day = date(2022, 11, 2) + timedelta(weeks=week)
            rows.append((str(number), 1 + number % 2, day, 7 * week, level + effect + rng.normal()))
    table = pd.DataFrame(rows, columns=["apple_id", "browning_score", "scan_date", "storage_days", "value"])
    return table.assign(stage="in storage", shelf_days=0, group="all")


def differences(scans):
    grouped = scans.assign(part="all", group=np.where(scans.browning_score > 1, "brown", "healthy"))
    return differences_by_occasion(values_by_occasion(grouped, "value", "level"), "brown", "healthy")


def test_the_planted_week_is_found():
    occasions = differences(trial(np.random.default_rng(0), differs_from=9))
    assert list(occasions.storage_weeks[occasions.differs]) == [9, 12, 15]


def test_repeated_tests_do_not_raise_false_alarms():
    rng = np.random.default_rng(1)
    occasions = [differences(trial(rng, fruit=20)) for _ in range(100)]
    assert sum(each.differs.any() for each in occasions) <= 8
    assert sum((each.p_value < 0.05).any() for each in occasions) > 12


def test_too_few_fruit_give_no_occasions():
    assert differences(trial(np.random.default_rng(0), fruit=4)).empty


def test_rescanning_a_fruit_does_not_narrow_the_interval():
    once = pd.DataFrame({"apple_id": list("abcd"), "value": [1.0, 2, 4, 7], "group": "all"})
    (row,) = means_over_fruit(pd.concat([once] * 5), "value", ["group"]).itertuples()
    expected = stats.ttest_1samp(once.value, 0).confidence_interval()
    assert (row.n_apples, row.low, row.high) == pytest.approx((4, *expected))


def test_scans_of_one_week_form_one_occasion_and_removal_starts_shelf_life():
    stages = ["at removal", "at removal", "shelf life"]
    scans = pd.DataFrame({"apple_id": list("aba"), "stage": stages, "storage_days": [83, 84, 84]})
    means = trajectories(scans.assign(shelf_days=[0, 1, 7], value=[1.0, 3, 9], group="all"), "value").means
    found = {(row.phase, row.time): row.mean for row in means.itertuples()}
    assert found == pytest.approx({("storage", 12): 2, ("shelf life", 0): 2, ("shelf life", 7): 10}, abs=1e-3)


def test_incidence_counts_scored_fruit():
    apples = pd.DataFrame({"disordered": [False, True, True], "storage_weeks": 9, "group": "all"})
    (row,) = incidence(apples).itertuples()
    exact = stats.binomtest(2, 3).proportion_ci()
    assert (row.n_apples, row.mean, row.low, row.high) == pytest.approx((3, 2 / 3, *exact))


def test_a_batch_scanned_over_days_is_one_occasion_and_a_rescan_is_another():
    fruit = pd.DataFrame({"apple_id": map(str, range(24)), "browning_score": [1, 3] * 12})
    batch = fruit.assign(
        shelf_days=np.repeat([13, 14, 15, 16], 6), value=fruit.browning_score + fruit.index / 99
    )
    scans = pd.concat([batch.assign(shelf_days=3), batch.assign(shelf_days=5), batch])
    occasions = differences(scans.assign(stage="shelf life", storage_days=84, scan_date=date.min))
    assert list(zip(occasions.shelf_days, occasions.n_group, occasions.differs, strict=True)) == [
        (3, 12, True),
        (5, 12, True),
        (14, 12, True),
    ]

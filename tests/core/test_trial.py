from datetime import date, timedelta

import pytest

from core.trial import Apple, Timing, timing_of

START = date(2022, 11, 2)
APPLE = Apple("1", storage_start=START, storage_end=START + timedelta(84), cut_date=START + timedelta(98))


@pytest.mark.parametrize(
    ("day", "timing"),
    [
        (-3, Timing("before storage", 0, 0, False)),
        (0, Timing("before storage", 0, 0, False)),
        (1, Timing("in storage", 1, 0, False)),
        (82, Timing("in storage", 82, 0, False)),
        (83, Timing("at removal", 83, 0, False)),
        (85, Timing("at removal", 84, 1, False)),
        (86, Timing("shelf life", 84, 2, False)),
        (97, Timing("shelf life", 84, 13, True)),
    ],
)
def test_timing_follows_from_the_dates(day, timing):
    assert timing_of(APPLE, START + timedelta(day), tolerance_days=1) == timing


def test_missing_dates_are_not_guessed():
    assert timing_of(Apple("1"), START, tolerance_days=1) == Timing(None, None, None, False)
    assert Apple("1", storage_start=START).storage_weeks is None
    still_stored = timing_of(Apple("1", storage_start=START), START + timedelta(30), tolerance_days=1)
    assert still_stored == Timing("in storage", 30, 0, False)


@pytest.mark.parametrize(("days", "weeks"), [(0, 0), (3, 0), (4, 1), (81, 12), (87, 12), (88, 13)])
def test_storage_counts_in_the_nearest_whole_weeks(days, weeks):
    assert Apple("1", storage_start=START, storage_end=START + timedelta(days)).storage_weeks == weeks


def test_the_score_that_counts_is_one_that_a_rater_gave():
    assert Apple("1", scores={"a": 1, "b": 4}).browning_score == 1
    assert Apple("1", scores={"a": 1, "b": 4, "c": 3}).browning_score == 3

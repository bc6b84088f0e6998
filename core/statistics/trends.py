"""How a measure moves through a trial. Every mean, interval and test is over fruit, not over scans."""

import math
from collections.abc import Sequence
from statistics import median_low

import pandas as pd

from core.statistics.intervals import TAIL, proportion
from core.trial import BROWN_FROM, DAYS_PER_WEEK, weeks_of

BATCH_DAYS = 3
"""Scanning one batch of fruit can last this much beyond its first day."""
SIGNIFICANCE = 2 * TAIL
OCCASION = ["storage_weeks", "shelf_days"]


def with_occasions(scans: pd.DataFrame) -> pd.DataFrame:
    """Adds `storage_weeks` to the scans, and joins the `shelf_days` of a batch.

    Storage counts in whole weeks, since scanning a batch can take days. Undated scans are left out.
    """
    dated = scans.dropna(subset=["storage_days", "shelf_days"])
    on_shelf = dated.stage == "shelf life"
    return dated.assign(
        storage_weeks=dated.storage_days.map(weeks_of).astype(int),
        shelf_days=dated.shelf_days.map(_batch_days(dated[on_shelf])).where(on_shelf, 0).astype(int),
    )


def _batch_days(scans: pd.DataFrame) -> dict[int, int]:
    """Nearby days of shelf life on which different fruit were scanned count as their middle one."""
    batches: list[tuple[list[int], set[str]]] = []
    for day, apples in scans.groupby("shelf_days").apple_id:
        if not batches or day - batches[-1][0][0] > BATCH_DAYS or not batches[-1][1].isdisjoint(apples):
            batches.append(([], set()))
        batches[-1][0].extend([day] * len(apples))
        batches[-1][1].update(apples)
    return {day: median_low(days) for days, _ in batches for day in days}


def means_over_fruit(scans: pd.DataFrame, measure: str, by: Sequence[str]) -> pd.DataFrame:
    """Tabulates the mean and 95% t interval for each value of `by`.

    A fruit's repeated scans are averaged first. `n_flagged` counts the fruit with a scan that has a `flag`.
    """
    from scipy.special import stdtrit

    per_fruit = _per_fruit(scans.dropna(subset=measure), by, measure)
    means = (
        per_fruit.groupby(list(by))
        .agg(
            mean=(measure, "mean"),
            error=(measure, "sem"),
            n_apples=(measure, "count"),
            n_flagged=("flagged", "sum"),
        )
        .reset_index()
    )
    n_flagged = means.pop("n_flagged")
    reach = means.pop("error") * stdtrit(means.n_apples - 1, 1 - TAIL)
    floor = 0 if measure.endswith("_ml") else None  # No volume is negative.
    return means.assign(
        low=(means["mean"] - reach).clip(lower=floor), high=means["mean"] + reach, n_flagged=n_flagged
    )


def _per_fruit(scans: pd.DataFrame, by: Sequence[str], *measures: str) -> pd.DataFrame:
    flagged = scans.assign(flagged=scans.reindex(columns=["flag"]).flag.notna())
    return flagged.groupby([*by, "apple_id"]).agg(dict.fromkeys(measures, "mean") | {"flagged": "any"})


def trajectories(scans: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Tabulates each `group`'s mean over time.

    Storage counts in weeks, and shelf life in days from removal.
    """
    scans = with_occasions(scans)
    stored = scans[scans.stage != "shelf life"]
    shelved = scans[scans.stage.isin(["at removal", "shelf life"])]
    phases = [
        stored.assign(phase="storage", time=stored.storage_weeks),
        shelved.assign(phase="shelf life", time=shelved.shelf_days),
    ]
    return means_over_fruit(pd.concat(phases), measure, ["phase", "group", "time"])


def incidence(apples: pd.DataFrame) -> pd.DataFrame:
    """Tabulates the brown share of scored fruit by `group` and `storage_weeks`, with exact 95% intervals."""
    rows = []
    for (group, weeks), scores in apples.dropna(subset="browning_score").groupby(["group", "storage_weeks"]):
        share = proportion((scores.browning_score >= BROWN_FROM).to_numpy(bool))
        rows.append((group, weeks, len(scores), share.value, share.low, share.high))
    return pd.DataFrame(rows, columns=["group", "storage_weeks", "n_apples", "mean", "low", "high"])


def differences_by_occasion(scans: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Tests at each occasion, in order of time, whether fruit that end brown differ from healthy ones.

    The test is Mann and Whitney's, as darkened volumes are skewed and often zero. Holm's correction keeps the
    chance of any false "differs" under 5% over all the occasions, however those depend on each other. An
    occasion is left out if it has so few fruit that no difference could be significant.
    """
    from scipy.stats import mannwhitneyu
    from statsmodels.stats.multitest import multipletests

    rows = []
    scored = with_occasions(scans).dropna(subset=[measure, "browning_score"])
    for (weeks, days), seen in scored.groupby(OCCASION):
        fruit = _per_fruit(seen, [], measure, "browning_score").astype(float)
        is_brown = fruit.browning_score >= BROWN_FROM
        brown, healthy = fruit[measure][is_brown], fruit[measure][~is_brown]
        if 2 / math.comb(len(fruit), len(brown)) < SIGNIFICANCE and fruit[measure].nunique() > 1:
            groups = len(brown), len(healthy), int(fruit.flagged.sum()), brown.mean(), healthy.mean()
            rows.append((weeks, days, seen.scan_date.min(), *groups, mannwhitneyu(brown, healthy).pvalue))
    rows.sort(key=lambda row: (DAYS_PER_WEEK * row[0] + row[1], row[1]))
    columns = [
        *OCCASION,
        "first_date",
        "n_brown",
        "n_healthy",
        "n_flagged",
        "mean_brown",
        "mean_healthy",
        "p_value",
    ]
    occasions = pd.DataFrame(rows, columns=columns)
    corrected = multipletests(occasions.p_value.to_numpy(float), method="holm")[1]
    return occasions.assign(p_corrected=corrected, differs=corrected < SIGNIFICANCE)

"""A group's course through a trial that fruit keep leaving.

The plain mean of those that are left jumps whenever small or large ones go. So each occasion has a mean of
its own in a mixed model, in which every fruit has its own level and rate. That estimates the mean that the
whole group would have had, provided that why a fruit left shows in its earlier values, or has no bearing.
"""

import math
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd

from core.statistics.models.estimate import NotFitted
from core.statistics.models.linear import LinearFit, fit_linear
from core.statistics.trends import OCCASION, Shown, from_first, per_fruit, with_occasions
from core.trial import DAYS_PER_WEEK

USUAL_SHELF_PACE = 8
"""Days of cold storage that a day at 20 °C is worth, at a Q10 of nearly 3. The data overrule it."""
FEWEST_FRUIT = 4
"""With fewer, how fruit differ in level and rate cannot be estimated."""
MOST_OCCASIONS = 200
"""The model's time grows with their square, and reaches some seconds here."""
FRUIT_SHRINKAGE = 1e-6
"""Without a model each fruit has a level of its own. This much pull to the mean settles unconnected ones."""


@dataclass(frozen=True)
class Trajectories:
    """Both tables have `phase`, `group`, `time` and `removal_weeks`. Storage counts in weeks, and shelf life
    in days from each removal.
    """

    means: pd.DataFrame
    """With `mean`, `n_apples`, `low`, `high` and `n_flagged`."""
    fruit: pd.DataFrame
    """With `apple_id` and `value`."""
    without_intervals: tuple[str, ...]
    """The groups to which the model could not be fitted."""


@dataclass(frozen=True)
class GroupCourse:
    """A row for each occasion, by weeks and then days: the estimate and the ends of its 95% interval."""

    levels: np.ndarray
    changes: np.ndarray
    """From the first occasion."""
    is_fitted: bool
    """Otherwise there are no intervals."""


def trajectories(
    scans: pd.DataFrame,
    measure: str,
    *,
    shown: Shown = "level",
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Trajectories:
    """Follows each `group` and each fruit. `bounds` are the values that the measure can take.

    With a column `container`, the intervals allow for what the fruit of one container share.
    """
    dated = with_occasions(scans.dropna(subset=measure).rename(columns={measure: "value"}))
    keys = ["group", *dated.columns.intersection(["container"]), *OCCASION]
    values = per_fruit(dated, keys, "value").reset_index()
    own = values.assign(value=from_first(values, shown))
    means, unfitted = [], []
    for group, rows in values.groupby("group"):
        course = group_course(rows.assign(value=np.log(rows.value)) if shown == "percent" else rows)
        table = rows.groupby(OCCASION).agg(n_apples=("apple_id", "size"), n_flagged=("flagged", "sum"))
        table[["mean", "low", "high"]] = _as_shown(course, shown, bounds)
        means.append(table.reset_index().assign(group=group))
        if not course.is_fitted:
            unfitted.append(str(group))
    removals = values[values.shelf_days > 0]
    columns = ["phase", "group", "time", "mean", "n_apples", "low", "high", "n_flagged", "removal_weeks"]
    return Trajectories(
        _by_phase(pd.concat(means), removals, "group")[columns],
        _by_phase(own, removals, "apple_id")[[*columns[:3], "removal_weeks", "apple_id", "value"]],
        tuple(unfitted),
    )


def _by_phase(rows: pd.DataFrame, removals: pd.DataFrame, owner: str) -> pd.DataFrame:
    """The week of a removal belongs to both phases, for each `owner` that was on the shelf after it."""
    stored = rows[rows.shelf_days == 0]
    shelved = rows.merge(removals[[owner, "storage_weeks"]].drop_duplicates())
    phases = [
        stored.assign(phase="storage", time=stored.storage_weeks),
        shelved.assign(phase="shelf life", time=shelved.shelf_days, removal_weeks=shelved.storage_weeks),
    ]
    table = pd.concat(phases, ignore_index=True).astype({"removal_weeks": "Int64"})
    return table.sort_values(["removal_weeks", owner, "time"], na_position="first", ignore_index=True)


def group_course(rows: pd.DataFrame) -> GroupCourse:
    """Fits one group, from one `value` for each `apple_id` and occasion."""
    occasion = rows.groupby(OCCASION).ngroup().to_numpy()
    # A darkened volume starts at zero by definition, which says nothing about scatter.
    varies = np.bincount(occasion, rows.value != 0) > 0
    weights = np.eye(len(varies))[:, varies]
    rows, design = rows[varies[occasion]], weights[occasion[varies[occasion]]]
    fit = _fitted(rows, design)
    coefficients = fit.coefficients if fit else _within_fruit_means(rows, design)

    def estimates(contrasts: np.ndarray) -> np.ndarray:
        ends = np.full((len(contrasts), 3), np.nan)
        ends[:, 0] = contrasts @ coefficients
        for place, contrast in enumerate(contrasts):
            if fit and contrast.any():
                ends[place] = astuple(fit.contrast(contrast).interval)
        return ends

    return GroupCourse(estimates(weights), estimates(weights - weights[0]), bool(fit) or not varies.any())


def _as_shown(course: GroupCourse, shown: Shown, bounds: tuple[float, float]) -> np.ndarray:
    if shown == "percent":
        return 100 * np.expm1(course.changes)
    levels = course.levels.clip(*bounds)
    return levels if shown == "level" else course.changes.clip(*np.subtract(bounds, levels[0, 0]))


def _fitted(rows: pd.DataFrame, design: np.ndarray) -> LinearFit | None:
    containers = rows.get("container")
    is_replicated = containers is None or containers.nunique() > 1
    if rows.apple_id.nunique() < FEWEST_FRUIT or design.shape[1] > MOST_OCCASIONS or not is_replicated:
        return None
    try:
        return fit_linear(
            rows.value, design, fruit=rows.apple_id, time=_age_days(rows, design), unit=containers
        )
    except NotFitted:
        return None


def _age_days(rows: pd.DataFrame, design: np.ndarray) -> np.ndarray:
    """The clock along which fruit drift apart. It runs faster on the shelf, and no mean is tied to it.

    Its pace there is the one at which the fruit's own straight lines leave the least scatter.
    """
    from scipy.optimize import minimize_scalar

    stored, shelved = DAYS_PER_WEEK * rows.storage_weeks.to_numpy(float), rows.shelf_days.to_numpy(float)
    fruit = pd.factorize(rows.apple_id)[0]
    table = pd.DataFrame(np.column_stack([stored, shelved, design, rows.value]))
    apart = (table - table.groupby(fruit).transform("mean")).to_numpy()
    clocks, columns = apart[:, :2], apart[:, 2:]
    spare_values = np.maximum(np.bincount(fruit) - 2, 0).sum() - design.shape[1]
    if spare_values <= 0 or not clocks.any(axis=0).all():
        return stored + USUAL_SHELF_PACE * shelved
    along = np.stack([pd.DataFrame(columns * clock[:, None]).groupby(fruit).sum() for clock in clocks.T], -1)
    products = columns.T @ columns

    def misfit(log_ratio: float) -> float:
        paces = np.array([1, USUAL_SHELF_PACE * np.exp(log_ratio)])
        on_lines = along @ paces / np.sqrt(np.bincount(fruit, (clocks @ paces) ** 2) + 1e-9)[:, None]
        left = products - on_lines.T @ on_lines
        scatter = left[-1, -1] - left[-1, :-1] @ np.linalg.lstsq(left[:-1, :-1], left[-1, :-1], 1e-9)[0]
        return float(spare_values * np.log(max(scatter, 1e-12 * products[-1, -1], 1e-300)) + log_ratio**2)

    return stored + USUAL_SHELF_PACE * np.exp(minimize_scalar(misfit, bounds=(-4, 3)).x) * shelved


def _within_fruit_means(rows: pd.DataFrame, design: np.ndarray) -> np.ndarray:
    """Least squares with a level for each fruit, so that every step is one that fruit really took."""
    both = pd.DataFrame(np.column_stack([design, rows.value]))
    fruit = both.groupby(rows.apple_id.to_numpy())
    apart = both - (1 - FRUIT_SHRINKAGE) * fruit.transform("mean")
    weighted = apart.to_numpy() / np.sqrt(fruit.transform("size").to_numpy())[:, None]
    return np.linalg.lstsq(weighted[:, :-1], weighted[:, -1])[0]

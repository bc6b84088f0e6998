"""What a reader must know before believing a comparison: missing replicates, confounding and thin data."""

from collections.abc import Iterator

import numpy as np

from core.errors import InputError
from core.statistics.comparing.effects import MOST_DF, FittedTrial
from core.statistics.comparing.layout import Factor, TrialLayout
from core.statistics.models.odds import OddsFit
from core.wording import listed
from pomescope.comparing.columns import apples_named
from pomescope.comparing.factors import MOST_ADJUSTED, Selection
from pomescope.tables.groups import in_order

WIDE = 1.5
"""Adjustment that widens an interval this much shows that two factors largely go together."""
CHANCE = 0.001
"""Columns that nobody named are many, so only an imbalance this unlikely is pointed out."""
WILD = 8
"""Robust standard deviations. Normal scatter never reaches it, and a slipped decimal point does."""
CONDITIONS = ("temperature_c", "o2_kpa", "co2_kpa")
ORIGINS = ("cultivar", "orchard", "harvest_date")
TREATMENTS = ("treatment", "atmosphere")


def refuse_confounded(layout: TrialLayout) -> None:
    if np.isinf(layout.widening(layout.adjusting)):
        alone = [factor for factor in layout.adjusting if np.isinf(layout.widening([factor]))]
        names = " and ".join(factor.name for factor in alone or layout.adjusting)
        raise InputError(
            f"{layout.compared.name} is confounded with {names}: fruit that differ in one differ in the "
            f"other, so no model can tell their effects apart. Leave {names} out of --adjust, and read the "
            "result as the effect of both. If it is the unit that was treated, give it as --within."
        )


def unit_flags(layout: TrialLayout, within: str | None) -> Iterator[str]:
    by = layout.compared
    if layout.units is None or not by.is_constant_in(layout.units):
        return
    lone = [level for level in by.levels if len(set(layout.units[by.values == level])) == 1]
    if not layout.unit_df:
        yield (
            f"The {within} has no replicates, so the effect of {by.name} cannot be told from chance "
            f"differences between one {within} and another, and has no interval or p. A trial needs at least "
            "two for each group. Leave out --within to compare the fruit of just these."
        )
    elif lone:
        yield (
            f"The {within} has no replicates in {listed(lone)}. The interval assumes that units would vary "
            "there as they do in the other groups."
        )
    elif layout.unit_df in MOST_DF:
        yield f"With only {layout.units.max() + 1} units ({within}), how they vary is poorly known."


def confounding_flags(layout: TrialLayout, selection: Selection, named: set[str | None]) -> Iterator[str]:
    """Looks at the adjustments, and at every column of the sheet that was not `named`."""
    by = layout.compared
    if (widening := layout.widening(layout.adjusting)) > WIDE:
        names = " and ".join(factor.name for factor in layout.adjusting)
        yield (
            f"{by.name} is partly confounded with {names}. Adjusting makes the interval {widening:.1f} times "
            "as wide, and the result rests on the few fruit that tell them apart."
        )
    same: list[str] = []
    units: list[str] = []
    uneven: list[str] = []
    for other in _unnamed(selection, named):
        if _describes(other.name, by.name) or (by.name in CONDITIONS and other.name.lower() in TREATMENTS):
            continue
        if not by.is_constant_in(other.values):
            if len(other.levels) <= MOST_ADJUSTED and _goes_with(layout, other):
                (same if np.isinf(layout.widening([other])) else uneven).append(other.name)
        elif len(other.levels) == len(by.levels) or other.name not in selection.columns.own:
            same.append(other.name)
        elif layout.units is None:
            units.append(other.name)
    if same:
        yield (
            f"{by.name} is confounded with {listed(same)}: the groups also differ wholly in that, so the "
            "result may be the effect of either. If it names the treated unit, that has no replicates."
        )
    if units:
        yield (
            f"Each {' and each '.join(units)} holds only one {by.name}. If that is the unit that was "
            "treated, its fruit are no true replicates and the interval is too narrow: give it as --within."
        )
    if uneven:
        yield f"{by.name} is partly confounded with {listed(uneven)}. Consider --adjust for that."


def fit_flags(trial: FittedTrial, apple_ids: list[str]) -> Iterator[str]:
    if isinstance(trial.fit, OddsFit):
        if trial.fit.penalised:
            yield (
                "The scores of some groups do not overlap, as when one has no disordered fruit. The odds "
                "ratios are therefore Firth's, which stay finite: trust their direction more than their size."
            )
        return
    residuals = trial.response.values - trial.design @ trial.fit.coefficients
    distances = np.abs(residuals - np.median(residuals))
    wild = distances > WILD * 1.4826 * np.median(distances)
    if furthest := list(dict.fromkeys(trial.response.fruit[np.argsort(-distances)[: wild.sum()]])):
        yield (
            f"Some values lie far from the rest, in {apples_named([apple_ids[row] for row in furthest])}. "
            "Check them. If they are right, the scatter is not normal and the intervals are rough."
        )


def _describes(other: str, compared: str) -> bool:
    """A treatment is made of its gases and temperature, so they are no rival explanation."""
    return other in CONDITIONS and compared not in ORIGINS


def _unnamed(selection: Selection, named: set[str | None]) -> Iterator[Factor]:
    """The columns that sort all of these fruit into groups."""
    for name, column in selection.columns.sheet.items():
        cells = column.reindex(selection.apple_ids)
        if name in named or name in ("storage_end", "cut_date") or cells.isna().any():
            continue
        levels = set(cells)
        if 1 < len(levels) <= len(cells) / 2:
            yield Factor(name, cells.to_numpy(str), tuple(in_order(levels)))


def _goes_with(layout: TrialLayout, other: Factor) -> bool:
    """By the F test of the share of the compared factor's variance that the other explains."""
    from scipy.special import fdtrc

    inflation = layout.widening([other]) ** 2
    used, spare = len(other.levels) - 1, len(other.values) - len(other.levels)
    return inflation > WIDE and fdtrc(used, spare, (inflation - 1) * spare / used) < CHANCE

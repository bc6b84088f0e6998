"""Turning the columns that a person names into a trial's layout, over the fruit that have them all."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from core.errors import InputError
from core.formats.sheets.header import words
from core.formats.sheets.own_numbers import holds_numbers, names_an_id
from core.statistics.comparing.layout import Factor, TrialLayout
from core.wording import listed
from pomescope.comparing.columns import Columns, apples_named, as_numbers
from pomescope.tables.groups import in_order

FEWEST_IN_A_GROUP = 3
MOST_COMPARED, MOST_ADJUSTED = 24, 60
"""Groups in one column. The first is what a figure can show; beyond the second a fit takes many seconds."""
MOST_SETTINGS = 6
"""A column of the sheet with more different numbers than this holds amounts. With fewer they are settings."""
_NAMES_A_PLACE = re.compile(
    r"\b(orchard|grower|block|row|rep|replicate|container|room|chamber|cabinet|bin|box|crate|tray)$"
)


@dataclass
class CountedFruit:
    """The fruit that a model is fitted to. It narrows as columns are named, and notes whom it loses."""

    columns: Columns
    apple_ids: list[str]
    notes: list[str] = field(default_factory=list)

    def require(self, names: Iterable[str | None]) -> None:
        """Keeps the fruit that have a value in each of these columns."""
        for name in filter(None, names):
            known = set(self.columns.cells(name).index)
            self.keep(known, f"for want of a value for {name}")
            if not self.apple_ids:
                raise InputError(f"No apple has both the outcome and {name}. Fill it in, or choose another.")

    def groups(self, name: str, reference: str | None) -> Factor:
        """Gives the column to compare by. Groups with too few fruit are left out."""
        cells = self.cells(name)
        sizes = cells.value_counts()
        if len(sizes) == 1:
            raise InputError(
                f"{name} has only one value, {cells.iloc[0]!r}, among the {len(cells)} fruit with this "
                "outcome. Give --by a column with two or more groups."
            )
        if len(cells) < 2 * FEWEST_IN_A_GROUP or (len(sizes) == 2 and sizes.min() < FEWEST_IN_A_GROUP):
            raise _too_few(name, sizes)
        if len(sizes) > min(MOST_COMPARED, len(cells) / 2):
            raise InputError(
                f"{name} has {len(sizes)} different values for {len(cells)} fruit, so it does not sort them "
                f"into groups. Give --by a column with 2 to {MOST_COMPARED} groups, such as the treatment. A "
                "number can be given as --adjust, and a container or tree as --within."
            )
        levels = in_order(sizes.index[sizes >= FEWEST_IN_A_GROUP])
        if len(levels) < 2:
            raise _too_few(name, sizes)
        small = listed(in_order(sizes.index[sizes < FEWEST_IN_A_GROUP]))
        why = f"as their {name} ({small}) has fewer than {FEWEST_IN_A_GROUP} fruit"
        self.keep(set(cells.index[cells.isin(levels)]), why)
        first = levels[0] if reference is None else _level(name, levels, reference)
        return Factor(
            name, self.cells(name).to_numpy(str), (first, *(each for each in levels if each != first))
        )

    def layout(self, compared: Factor, adjust: Sequence[str], within: str | None) -> TrialLayout:
        adjusting = tuple(map(self._adjusting, adjust))
        return TrialLayout(compared, adjusting, self._units(compared, within) if within else None)

    def cells(self, name: str) -> pd.Series:
        return self.columns.cells(name).loc[self.apple_ids]

    def keep(self, kept: set[str], why: str) -> None:
        if lost := [apple_id for apple_id in self.apple_ids if apple_id not in kept]:
            self.notes.append(f"Left out, {why}: {apples_named(lost)}.")
            self.apple_ids = [apple_id for apple_id in self.apple_ids if apple_id in kept]

    def _adjusting(self, name: str) -> Factor:
        cells = self.cells(name)
        count = cells.nunique()
        if count == 1:
            raise InputError(
                f"{name} has only one value, {cells.iloc[0]!r}, so there is nothing to adjust for. Leave it "
                "out of --adjust."
            )
        numbers = None
        if self.columns.is_amount(name) or (count > MOST_SETTINGS and not names_groups(name, set(cells))):
            numbers = as_numbers(name, cells, needed=False)
        if numbers is not None:
            which = "each fruit's first value" if self.columns.is_dated(name) else "an amount"
            self.notes.append(f"{name} is taken as {which}, with a straight-line effect.")
            return Factor(name, numbers.to_numpy(float))
        if count > min(MOST_ADJUSTED, len(cells) / 2):
            raise InputError(
                f"{name} has {count} different values for {len(cells)} fruit, which is too many groups to "
                "adjust for. Leave it out of --adjust. A container or tree can be given as --within."
            )
        return Factor(name, cells.to_numpy(str), tuple(in_order(set(cells))))

    def _units(self, compared: Factor, name: str) -> np.ndarray | None:
        labels = self.cells(name).to_numpy(str)
        count = len(set(labels))
        if count == 1:
            raise InputError(
                f"{name} has only one value, {str(labels[0])!r}. Leave out --within, or name another column."
            )
        units = np.unique(labels, return_inverse=True)[1]
        if compared.levels and not compared.is_constant_in(labels):
            # Taking "1" of each treatment for one container would leave the treatments without their error.
            groups = np.unique(compared.values, return_inverse=True)[1]
            units = np.unique(units * len(compared.levels) + groups, return_inverse=True)[1]
            self.notes.append(
                f"The same {name} occurs with more than one {compared.name}, and is taken for a separate "
                f"unit in each: {units.max() + 1} in all. If it is a block that holds several, give it as "
                "--adjust too."
            )
        if units.max() + 1 == len(units):
            self.notes.append(
                f"{name} has as many values as there are fruit, so each fruit is its own unit. Leave out "
                "--within, or name the container, tree or lot."
            )
            return None
        return units


def names_groups(name: str, cells: set[str]) -> bool:
    """Tells whether a column's digits are labels, as those of `Tree no` or 007 are."""
    digits = {cell for cell in cells if re.fullmatch(r"[\d.]+", cell)}
    return names_an_id(name) or bool(_NAMES_A_PLACE.search(words(name))) or not holds_numbers(name, digits)


def _level(name: str, levels: list[str], given: str) -> str:
    """The group that is meant, in any case, and however its number is written."""
    if given in levels:
        return given
    for level in levels:
        as_numbers = holds_numbers("", {level}) and holds_numbers("", {given})
        if float(level) == float(given) if as_numbers else level.casefold() == given.strip().casefold():
            return level
    raise InputError(f"{name} has no group {given!r}. Give --reference one of: {', '.join(levels)}.")


def _too_few(name: str, sizes: pd.Series) -> InputError:
    found = listed([f"{sizes[level]} in {level}" for level in in_order(sizes.index)])
    return InputError(
        f"There are too few fruit with this outcome to compare by {name}: {found}. Two groups need at least "
        f"{FEWEST_IN_A_GROUP} each. Add fruit or their values, or compare by another column."
    )

"""Which measures of a fruit before storage foretell that it will be disordered."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.errors import InputError, NothingToShow
from core.statistics.comparing.discrimination import FEWEST_OF_EACH, FOLDS, REPEATS, cross_validated_auc
from core.statistics.comparing.effects import Response, fit_trial
from core.statistics.comparing.layout import Factor
from core.statistics.intervals import TAIL, Interval
from core.statistics.multiplicity import holm
from core.statistics.trends import BATCH_DAYS
from pomescope.comparing import cautions
from pomescope.comparing.columns import Columns, as_numbers
from pomescope.comparing.comparison import fruit_with, named_columns
from pomescope.comparing.factors import CountedFruit
from pomescope.comparing.outcome_values import incidence_values
from pomescope.comparing.sentences import NUMBERS, figures, numbers_of, p_in_words, range_in_words
from pomescope.tables.building import typed_table
from pomescope.tables.flags import flag_notes

SIZES = ("fruit_ml", "core_ml")
POROSITIES = ("porosity", "core_porosity", "inner_porosity", "outer_porosity")
UNCALIBRATED = ("fruit_mean", "core_mean", "inner_mean", "outer_mean")
TOGETHER = "all together"
COLUMNS = {
    "measure": "str",
    "per": "float64",
    **NUMBERS,
    **dict.fromkeys(("p_corrected", "auc", "auc_low", "auc_high"), "float64"),
    "n_apples": "int64",
    "flag": "str",
    "sentence": "str",
}


@dataclass(frozen=True, eq=False)
class RiskFactors:
    table: pd.DataFrame
    """A row for each measure, and a last for all of them together."""
    methods: str
    notes: tuple[str, ...]


def risk_factors(
    columns: Columns,
    *,
    measure: tuple[str, ...],
    adjust: tuple[str, ...],
    within: str | None,
    score: str | None,
) -> RiskFactors:
    outcome = incidence_values(columns, score)
    _, adjust, within = named_columns(columns, outcome.source, None, adjust, within)
    selection = fruit_with(columns, outcome)
    selection.require([*adjust, within])
    names = [
        name for name in dict.fromkeys(map(columns.find, measure)) or _usual(columns) if name not in adjust
    ]
    values = _before_storage(selection, names)
    selection.notes += columns.shortfall(names)
    disordered = outcome.rows.set_index("apple_id").value.astype(bool).loc[values.index]
    _refuse_too_few(disordered, "a value from before storage")
    rows = []
    for name in values:
        try:
            rows.append(_one_measure(columns, values[name].dropna(), disordered, adjust, within))
        except InputError as error:
            if measure:
                raise
            selection.notes.append(f"{name} is left out. {error}")
    if not rows:
        raise InputError(*selection.notes[-len(values.columns) :])

    table = typed_table(rows, COLUMNS)
    tested = table.p_value.notna()
    table.loc[tested, "p_corrected"] = holm(table.p_value[tested])
    table["sentence"] = list(_sentences(table, outcome.event))
    together = cross_validated_auc(values[table.measure].to_numpy(), disordered.to_numpy())
    last = {
        "measure": TOGETHER,
        **_auc(together),
        "n_apples": len(values),
        "sentence": _verdict(table, together),
    }
    adjusted = f", adjusted for {' and '.join(adjust)}" if adjust else ""
    units = f", with a random level for each {within}" if within else ""
    methods = (
        f"The odds of {outcome.event} were regressed on each measure from before storage"
        f"{adjusted}{units}. Odds ratios are for one standard deviation more. The p-values were corrected "
        "for the number of measures by Holm's method; the intervals were not. The AUC is that of a linear "
        f"discriminant of the measures alone, on held-out fruit, in {REPEATS} rounds of {FOLDS}-fold "
        "cross-validation. Its weights and signs came from the training fruit of each fold."
    )
    return RiskFactors(
        pd.concat([table, typed_table([last], COLUMNS)], ignore_index=True), methods, tuple(selection.notes)
    )


def _usual(columns: Columns) -> list[str]:
    calibrated = columns.measurements.porosity.notna().any()
    return [*SIZES, *(POROSITIES if calibrated else UNCALIBRATED), *columns.observed]


def _before_storage(selection: CountedFruit, names: list[str]) -> pd.DataFrame:
    """A row for each fruit that has any of the measures. A later value could show the disorder itself."""
    columns, found, scans = selection.columns, {}, []
    for name in names:
        if name in columns.snapshot.outcomes:
            raise InputError(f"{name} is scored after cutting. Give --measure what is known before storage.")
        if not columns.is_dated(name):
            found[name] = as_numbers(name, columns.cells(name), needed=True)
            continue
        rows = columns.dated(name)
        early = (rows.storage_days + rows.shelf_days <= BATCH_DAYS).fillna(False)
        rows = rows[early & rows.apple_id.astype(object).isin(selection.apple_ids)]
        scans.append(rows[["apple_id", "scan_date", "flag", "reliable"]])
        found[name] = rows[rows.reliable].groupby("apple_id").value.first()
    values = pd.DataFrame(found, index=selection.apple_ids, dtype=float)
    if values.isna().all(axis=None):
        raise NothingToShow(
            "No scored fruit has a measurement or observation from before storage: that is, from no "
            f"later than {BATCH_DAYS} days after its storage_start. Import and measure those scans, or check "
            "the dates. For a column of the sheet, such as the diameter, give --measure."
        )
    if scans:
        selection.notes += columns.timing_notes()
        seen = pd.concat(scans)
        selection.notes += flag_notes(seen[seen.reliable], left_out=seen[~seen.reliable])
    selection.keep(set(values.dropna(how="all").index), "for want of a value from before storage")
    if empty := list(values.columns[values.isna().all()].difference([*SIZES, *UNCALIBRATED])):
        selection.notes.append(f"There are no values from before storage of {', '.join(empty)}.")
    return values.dropna(how="all").dropna(how="all", axis=1)


def _refuse_too_few(disordered: pd.Series, having: str) -> None:
    if min(disordered.sum(), (~disordered).sum()) < FEWEST_OF_EACH:
        raise InputError(
            f"There are too few fruit with {having}: {disordered.sum()} disordered and {(~disordered).sum()} "
            f"healthy. Risk needs at least {FEWEST_OF_EACH} of each. Score or measure more fruit."
        )


def _one_measure(
    columns: Columns, values: pd.Series, disordered: pd.Series, adjust: tuple[str, ...], within: str | None
) -> dict[str, object]:
    name, disordered = str(values.name), disordered.loc[values.index]
    _refuse_too_few(disordered, name)
    if values.nunique() == 1:
        raise InputError(f"{name} has only one value before storage, {values.iloc[0]:g}. Choose another.")
    selection = CountedFruit(columns, list(values.index))
    layout = selection.layout(Factor(name, values.to_numpy() / values.std()), adjust, within)
    cautions.refuse_confounded(layout)
    trial = fit_trial(layout, Response(disordered.to_numpy(float), np.arange(len(values)), ordered=True))
    flags = [*cautions.unit_flags(layout, within), *cautions.fit_flags(trial, selection.apple_ids)]
    return {
        "measure": name,
        "per": values.std(),
        **numbers_of(trial.effects[0]),
        **_auc(cross_validated_auc(values.to_numpy()[:, None], disordered.to_numpy())),
        "n_apples": len(values),
        "flag": " ".join(flags) or None,
    }


def _auc(area: Interval) -> dict[str, float]:
    return {"auc": area.value, "auc_low": area.low, "auc_high": area.high}


def _sentences(table: pd.DataFrame, event: str) -> Iterator[str]:
    for row in table.itertuples():
        claim = (
            f"With {figures(row.per)} more {row.measure}, the odds of {event} were {figures(row.estimate)} "
            "times as high"
        )
        if np.isnan(row.p_value):
            yield f"{claim}. Without replicates, this has no interval."
        else:
            interval = range_in_words(Interval(row.estimate, row.low, row.high))
            doubt = "" if row.p_corrected < 2 * TAIL else ", which could be chance"
            yield f"{claim} ({interval}, corrected {p_in_words(row.p_corrected)}){doubt}."


def _verdict(table: pd.DataFrame, together: Interval) -> str:
    clear = list(table.measure[table.p_corrected < 2 * TAIL])
    found = (
        f"these foretell the disorder beyond chance: {', '.join(clear)}"
        if clear
        else "none foretells the disorder beyond chance"
    )
    guessing = "better than guessing" if together.low > 0.5 else "not clearly better than guessing"
    return (
        f"Of the measures before storage ({len(table)}), {found}. Together they sort held-out fruit with an "
        f"AUC of {together.value:.2f} (95% interval {together.low:.2f} to {together.high:.2f}), which is "
        f"{guessing}."
    )

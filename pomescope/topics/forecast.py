"""Best-before for new fruit: each one's chances and last day, and the order in which to sell their lots."""

from collections import Counter
from dataclasses import astuple, dataclass, fields
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from core.ct.anatomy.signs import Signs
from core.errors import InputError
from core.figures.best_before import lot_figure
from core.figures.style import marked_simulated
from core.formats.sheets.lot_sheet import LotEntry, read_lot_sheet
from core.statistics.best_before.lots import last_day, shares_by_lot
from core.wording import listed
from jobs.actions.grading.grades import GradedFile, Grades
from pomescope.tables.wording import with_interval
from pomescope.topics.best_before import MOST_LOTS, ShelfLife
from pomescope.topics.topic import Exhibit, Listing

ONE_LOT, NO_LOT = "all", "not in a lot"
WEEKS_MARGIN = 1
"""The trial counts whole weeks, so this much beyond its range is still within it."""
STRANGE_SPREADS = 3.0
"""By how many standard deviations a sign may pass all that the trial saw, before the fruit is unlike them."""


@dataclass(frozen=True)
class Forecast:
    fruit: Listing
    """A row for each graded file, in their order."""
    lots: Listing
    """The one to sell first comes first. Its data has every day."""
    exhibit: Exhibit
    sentences: tuple[str, ...]
    """One for each lot."""
    notes: tuple[str, ...]


def forecast(
    known: ShelfLife, grades: Grades, *, weeks: float | None, risk: float, lots: Path | None, simulated: bool
) -> Forecast:
    """A fruit's weeks are those of the sheet of `lots`, or else `weeks`, or else the study's own."""
    rows = [row for row in grades.rows if row.signs]
    if not rows:
        raise InputError(
            "Best-before needs a CT scan of one whole fruit, taken at removal. None of these is one, or is "
            "known to be."
        )
    fruit, notes = _placed(rows, weeks, lots)
    signs, stored = np.array([astuple(row.signs) for row in rows if row.signs]), fruit.weeks.to_numpy(float)
    days, word = known.model.days, known.outcome.disordered_word
    chances = known.model.chances(signs, stored)
    fruit = fruit.assign(
        **_last_days(chances, days, risk),
        best_before_warning=[
            " ".join([row.warning, *_doubts(known, own, stored_weeks)]).strip()
            for row, own, stored_weeks in zip(rows, signs, stored, strict=True)
        ],
        **{f"chance_day_{day}": column.round(3) for day, column in zip(days, chances.T, strict=True)},
    )
    shares = shares_by_lot(known.model, signs, stored, fruit.lot.to_numpy())
    order = _selling_order(shares, fruit, days, risk)
    by_day = order.drop(columns=["n_apples", "share", "share_low", "share_high"]).merge(shares)
    by_day = by_day.assign(risk=risk, simulated=simulated).round(3)
    of_lot = order[["lot", "sell_order", "share", "share_low", "share_high"]].round(3)
    everyone = pd.DataFrame({"file": [row.file for row in grades.rows]}).merge(
        fruit.merge(of_lot.rename(columns=lambda name: name.replace("share", "lot_share"))), how="left"
    )
    if unread := [row.file for row in grades.rows if row.scores and not row.signs]:
        notes.append(
            f"No best-before, for lack of one whole fruit that was scanned at removal: {listed(unread)}."
        )
    figure = lot_figure(shares, order.lot[:MOST_LOTS], word=word, risk=risk)
    caption = f"Best before is the last day on which the chance of being {word} is under {risk:.0%}."
    return Forecast(
        Listing(
            everyone.astype({"sell_order": "Int64"}).assign(risk=risk), _worded_fruit(fruit, days), caption
        ),
        Listing(
            by_day,
            _worded_lots(order, word, days[-1]),
            "The scanned fruit are taken as a random sample of their lot.",
        ),
        Exhibit(marked_simulated(figure) if simulated else figure, None, known.limits, ()),
        tuple(_sentences(order, word, days[-1], risk)),
        (*notes, *([] if known.check.scan_helps else [known.verdict])),
    )


def _placed(rows: list[GradedFile], weeks: float | None, lots: Path | None) -> tuple[pd.DataFrame, list[str]]:
    """Each fruit's `lot` and `weeks`. Without a sheet, a lot is the folder that a fruit lies in."""
    sheet, placed, unlisted = read_lot_sheet(lots) if lots else None, [], []
    folders = _folders([row.file for row in rows])
    for row, folder in zip(rows, folders, strict=True):
        entry = sheet.entry_for(row.file) if sheet else LotEntry(None, None)
        if entry is None:
            unlisted.append(row.file)
            entry = LotEntry(None if folder != ONE_LOT else NO_LOT, None)
        stored = next((each for each in (entry.weeks, weeks, row.storage_weeks) if each is not None), None)
        placed.append((row.file, entry.lot or folder, stored))
    if sheet and len(unlisted) == len(rows):
        raise InputError(
            f"{sheet.source}: names none of the fruit, which are {listed(unlisted)}. Write those names, or "
            "their folders'."
        )
    if unknown := [file for file, _, stored in placed if stored is None]:
        raise InputError(
            f"Best-before needs to know how long these were stored: {listed(unknown)}. Give --weeks, or a "
            'column "weeks" in the sheet of lots.'
        )
    notes = [f"{sheet.source} does not list {listed(unlisted)}."] if sheet and unlisted else []
    return pd.DataFrame(placed, columns=["file", "lot", "weeks"]), notes


def _folders(files: list[str]) -> list[str]:
    """Where every fruit has a folder to itself, the folders are no lots."""
    folders = [PurePosixPath(file).parent for file in files]
    while len(files) > 1 and max(Counter(folders).values()) == 1:
        folders = [folder.parent for folder in folders]
    top = NO_LOT if any(folder.name for folder in folders) else ONE_LOT
    return [str(folder) if folder.name else top for folder in folders]


def _last_days(chances: np.ndarray, days: np.ndarray, risk: float) -> dict[str, object]:
    """The day, and the same in words that say where the trial's shelf periods end."""
    last = [last_day(own, days, risk) for own in chances]
    words = {
        None: f"before day {days[0]}" if days[0] else "over the risk at removal",
        days[-1]: f"day {days[-1]} or later",
    }
    return {
        "best_before_day": pd.array(last, "Int64"),
        "best_before": [words.get(day, f"day {day}") for day in last],
    }


def _doubts(known: ShelfLife, signs: np.ndarray, weeks: float) -> list[str]:
    trial, doubts = known.fruit, []
    shortest, longest = trial.weeks
    if not shortest - WEEKS_MARGIN <= weeks <= longest + WEEKS_MARGIN:
        doubts.append(
            f"It was stored for {weeks:g} weeks, and the trial's fruit for {shortest:g} to {longest:g}, so "
            "its chances are extrapolated."
        )
    margins = STRANGE_SPREADS * trial.signs.std(axis=0)
    beyond = (signs < trial.signs.min(axis=0) - margins) | (signs > trial.signs.max(axis=0) + margins)
    if strange := [
        sign.metadata["title"] for sign, is_beyond in zip(fields(Signs), beyond, strict=True) if is_beyond
    ]:
        doubts.append(f"It is unlike the trial's fruit in {listed(strange)}, so do not rely on its chances.")
    return doubts


def _selling_order(shares: pd.DataFrame, fruit: pd.DataFrame, days: np.ndarray, risk: float) -> pd.DataFrame:
    """A row for each lot, with its share on the last day. First comes the one that passes the risk first."""
    curves = shares.pivot_table("share", "lot", "day")
    ends = shares[shares.day == days[-1]].set_index("lot").loc[curves.index]
    lots = ends.drop(columns="day").rename(columns={"low": "share_low", "high": "share_high"})
    lots = lots.assign(
        **_last_days(curves.to_numpy(), days, risk),
        n_warned=(fruit.best_before_warning != "").groupby(fruit.lot).sum(),
    )
    ordered = lots.iloc[np.lexsort([-curves.mean(axis=1), lots.best_before_day.fillna(-1)])].reset_index()
    ordered.insert(0, "sell_order", range(1, len(ordered) + 1))
    return ordered


def _sentences(order: pd.DataFrame, word: str, day: int, risk: float) -> list[str]:
    return [
        f"Sell {lot.sell_order} of {len(order)}: {lot.lot} ({lot.n_apples} fruit"
        f"{f', {lot.n_warned} with a warning' if lot.n_warned else ''}). Last day under {risk:.0%} {word}: "
        f"{lot.best_before}. By day {day}, expect {share}."
        for lot, share in zip(order.itertuples(), with_interval(order, "share", ".0%"), strict=True)
    ]


def _worded_lots(order: pd.DataFrame, word: str, day: int) -> pd.DataFrame:
    headings = {
        "sell_order": "Sell",
        "lot": "Lot",
        "n_apples": "Fruit",
        "n_warned": "With a warning",
        "best_before": "Best before",
    }
    share = {f"Share {word} by day {day} (95% interval)": with_interval(order, "share", ".0%")}
    return order[list(headings)].rename(columns=headings).assign(**share)


def _worded_fruit(fruit: pd.DataFrame, days: np.ndarray) -> pd.DataFrame:
    headings = {"file": "Fruit", "lot": "Lot", "weeks": "Weeks stored", "best_before": "Best before"}
    ends = {f"Chance by day {day}": fruit[f"chance_day_{day}"].map("{:.0%}".format) for day in days[[0, -1]]}
    return fruit[list(headings)].rename(columns=headings).assign(**ends, Warning=fruit.best_before_warning)

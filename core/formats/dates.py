"""Dates as people write them, in cells and in folder names, with the order decided once for a whole set."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, get_args

from core.errors import InputError

DateOrder = Literal["day-first", "month-first", "year-first"]
"""Year-first only matters for two-digit years, as in `22-11-02` and `221102`."""

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
YEARS = range(1980, 2080)
EXCEL_EPOCH = date(1899, 12, 30)
LONGEST_TRIAL = timedelta(days=3 * 365)

# English, Dutch, German, French, Spanish and Italian, without accents.
_MONTH_NAMES = (
    "january januari januar janner janvier enero gennaio",
    "february februari februar fevrier febrero febbraio",
    "march maart mrt marz maerz mrz mars marzo",
    "april avril abril aprile",
    "may mei mai mayo maggio",
    "june juni juin junio giugno",
    "july juli juillet julio luglio",
    "august augustus aout agosto",
    "september septembre septiembre settembre",
    "october oktober octobre octubre ottobre",
    "november novembre noviembre",
    "december dezember decembre diciembre dicembre",
)
_MONTHS = {
    spelling: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
    if spelling != "jui"
}
_MONTH = rf"(?P<month>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_GAP = r"(?:[-_/., ]{0,2}| of | de )"
_SPELLINGS = [
    re.compile(rf"(?<!\d){spelling}(?!\d)", re.IGNORECASE)
    for spelling in (
        r"(?P<year>\d{4})(?P<gap>[-_/. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>0\d|1[012])(?P<day>\d\d)(?:\d{6}|\d{4})?",
        r"(?P<first>\d\d?)(?P<gap>[-_/. ]|\. | / )(?P<second>\d\d?)(?P=gap)(?P<year>\d{4})",
        rf"{_DAY}{_GAP}{_MONTH}{_GAP}(?P<year>\d{{4}})",
        rf"(?<![a-z]){_MONTH}{_GAP}{_DAY}[-_/., ]{{1,2}}(?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}",
        rf"{_DAY}{_GAP}{_MONTH}{_GAP}(?P<year>\d\d)",
        rf"(?<![a-z]){_MONTH}{_GAP}{_DAY}[-_/., ]{{1,2}}(?P<year>\d\d)",
        r"(?P<first>\d\d)(?P<second>\d\d)(?P<year>(?:19|20)\d\d)",
        r"(?P<first>\d\d?)(?P<gap>[-_/.])(?P<second>\d\d?)(?P=gap)(?P<year>\d\d)",
        r"(?P<first>\d\d)(?P<second>\d\d)(?P<year>\d\d)",
    )
]
_TIME = re.compile(
    r"(?:[T_ ,]+\d\d?[:.h]\d\d(?:[:.]\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|[-+][\d:]+)?)?", re.I
)
_WEEKDAY = re.compile(r"(?:[^\W\d]+\.?,? )?")


@dataclass(frozen=True)
class WrittenDate:
    """A date's text, and the day that it means under each order that can read it."""

    text: str
    readings: Mapping[DateOrder, date]

    @classmethod
    def certain(cls, day: date) -> "WrittenDate":
        return cls(day.isoformat(), dict.fromkeys(ORDERS, day))


def find_date(name: str) -> tuple[WrittenDate, str, str] | None:
    """Finds the date within a name, with the text before and after it."""
    name = unicodedata.normalize("NFC", name)
    plain = "".join(
        "-" if unicodedata.category(c) == "Pd" else unicodedata.normalize("NFD", c)[0] for c in name
    )
    for spelling in _SPELLINGS:
        for match in spelling.finditer(plain):
            if readings := _readings(match.groupdict()):
                return WrittenDate(match[0], readings), name[: match.start()], name[match.end() :]
    return None


def certain_date(text: str) -> date | None:
    """Finds the date within a text, unless it could be read as more than one day."""
    found = find_date(text)
    days = set(found[0].readings.values()) if found else set()
    return days.pop() if len(days) == 1 else None


def parse_date(text: str, epoch: date = EXCEL_EPOCH) -> WrittenDate | None:
    """Parses a cell with one date, perhaps with a weekday and a time, or a count of days from `epoch`."""
    if serial := re.fullmatch(r"(\d{5})(?:[.,]\d+)?", text):
        day = epoch + timedelta(days=int(serial[1]))
        return WrittenDate.certain(day) if day.year in YEARS else None
    if found := find_date(text):
        written, before, after = found
        if _WEEKDAY.fullmatch(before) and _TIME.fullmatch(after.removesuffix(".")):
            return written
    return None


def decide_order(dates: Iterable[tuple[str, WrittenDate]], given: DateOrder | None) -> DateOrder:
    """Chooses the one order that reads all of the dates, each of which comes with its place for messages."""
    dates = list(dates)
    if given:
        if misfits := [
            f'{place}: "{written.text}" is no {given} date. Correct it, or leave out --date-order.'
            for place, written in dates
            if given not in written.readings
        ]:
            raise InputError(*misfits)
        return given
    fitting = {
        order: [written.readings[order] for _, written in dates]
        for order in ORDERS
        if all(order in written.readings for _, written in dates)
    }
    if not fitting:
        raise _mixed_orders(dates)
    if dates and "year-first" in fitting:
        # Days taken for years scatter a season over decades.
        compact = {order: days for order, days in fitting.items() if max(days) - min(days) <= LONGEST_TRIAL}
        fitting = compact or fitting
    for place, written in dates:
        if len({written.readings[order] for order in fitting}) > 1:
            meanings = " or ".join(f"{written.readings[order]:%d %B %Y} ({order})" for order in fitting)
            raise InputError(
                f'{place}: "{written.text}" is ambiguous: it could be {meanings}, and no other date settles '
                f"it. Give --date-order {' or '.join(fitting)}, or write dates as YYYY-MM-DD."
            )
    return next(iter(fitting))


def _mixed_orders(dates: list[tuple[str, WrittenDate]]) -> InputError:
    usual = max(ORDERS, key=lambda order: sum(order in written.readings for _, written in dates))
    example = next(w.text for _, w in dates if usual in w.readings and len(w.readings) < len(ORDERS))
    return InputError(
        *(
            f'{place}: "{written.text}" is {" or ".join(written.readings)}, but "{example}" is {usual}. '
            "Write all dates one way, best as YYYY-MM-DD."
            for place, written in dates
            if usual not in written.readings
        )
    )


def _readings(parts: dict[str, str]) -> dict[DateOrder, date]:
    year = parts["year"]
    candidates: dict[DateOrder, tuple[str, str, str]]
    if "month" in parts:
        candidates = dict.fromkeys(ORDERS, (year, parts["month"], parts["day"]))
    else:
        first, second = parts["first"], parts["second"]
        candidates = {"day-first": (year, second, first), "month-first": (year, first, second)}
        if len(year) == len(first) == 2 and parts.get("gap") not in ("/", "."):
            candidates["year-first"] = (first, second, year)
    return {order: day for order, numbers in candidates.items() if (day := _calendar_day(*numbers))}


def _calendar_day(year: str, month: str, day: str) -> date | None:
    full_year = int(year) if len(year) == 4 else YEARS.start + (int(year) - YEARS.start) % 100
    try:
        found = date(full_year, _MONTHS.get(month.lower()) or int(month), int(day))
    except ValueError:
        return None
    return found if found.year in YEARS else None

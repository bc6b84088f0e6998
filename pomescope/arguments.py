"""Turning what a script passes into one form, and its mistakes into messages."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from pydantic import ConfigDict, ValidationError, validate_call

from core.errors import InputError

Day = str | date | datetime
"""A date, or text that can be read as only one."""
Location = str | Path

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
_LENIENT = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True, defer_build=True)


def checked(method: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Holds the arguments to their annotations. A number is taken for an id that is spelled the same."""
    validated = validate_call(config=_LENIENT)(method)

    @wraps(method)
    def call(*arguments: Parameters.args, **options: Parameters.kwargs) -> Returned:
        with options_explained(method.__name__, only_of=method.__qualname__):
            return validated(*arguments, **options)

    return call


@contextmanager
def options_explained(what: str, *, only_of: str | None = None) -> Iterator[None]:
    """Turns pydantic's complaints, or only those of one validator, into an `InputError`."""
    try:
        yield
    except ValidationError as error:
        if only_of not in (None, error.title):
            raise
        by_option = {problem["loc"][0]: _described(what, problem) for problem in reversed(error.errors())}
        raise InputError(*reversed(by_option.values())) from None


def _described(what: str, problem: Any) -> str:
    name, kind = problem["loc"][0], problem["type"]
    if kind in ("unexpected_keyword_argument", "extra_forbidden"):
        return f"{what} has no option {name}."
    if kind.startswith("missing"):
        return f"{what} needs {name}."
    given = f"argument {name}" if isinstance(name, int) else name
    return f"{what}: {given} is {problem['input']!r}. {problem['msg']}."


def as_date(day: Day) -> date:
    if isinstance(day, date):
        return date(day.year, day.month, day.day)
    from core.formats.dates import parse_date

    written = parse_date(day.strip())
    readings = set(written.readings.values()) if written else set()
    if len(readings) != 1:
        raise InputError(f"{day!r} is not a date, or can be read in two ways. Write it as YYYY-MM-DD.")
    return readings.pop()


def as_path(location: Location) -> Path:
    # Unlike pathlib, this leaves a name such as "~old" alone.
    return Path(os.path.expanduser(location))  # noqa: PTH111

"""The one family of errors for mistakes that a user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.wording import counted_together


class InputError(Exception):
    """One or more problems, each a line naming the file or apple, what was found and what to do."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class NothingToShow(InputError):
    """A figure or table was asked for that the study has no results for yet."""


def require_path(path: Path) -> None:
    """Refuses a file or folder that is not there."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path, and that the drive is connected.")


MENDABLE = (InputError, OSError)
"""What every interface reports as a message rather than a traceback."""


def problems_of(error: InputError | OSError) -> tuple[str, ...]:
    """Words an error as lines for the user."""
    if isinstance(error, InputError):
        return error.problems
    place = f"{error.filename}: " if error.filename else ""
    return (f"{place}{error.strerror or error}. Check the path, its permissions and the free disk space.",)


@contextmanager
def counted_problems() -> Iterator[None]:
    """Shortens a refusal from within the block, which may have a line for each of hundreds of files."""
    try:
        yield
    except InputError as error:
        raise type(error)(*counted_together(error.problems)) from error

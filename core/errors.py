"""The one family of errors for mistakes that a user can put right."""

MOST_LISTED = 5
"""Files or problems named in one message; a half-copied folder can lack hundreds."""


class InputError(Exception):
    """One or more problems, each a line naming the file or apple, what was found and what to do."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class NothingToShow(InputError):
    """A figure or table was asked for that the study has no results for yet."""


MENDABLE = (InputError, OSError)
"""What every interface reports as a message rather than a traceback."""


def problems_of(error: InputError | OSError) -> tuple[str, ...]:
    if isinstance(error, InputError):
        return error.problems
    place = f"{error.filename}: " if error.filename else ""
    return (f"{place}{error.strerror or error}. Check the path, its permissions and the free disk space.",)


def shortened(problems: list[str], *, lead: str = "... and", rest: str = "like these") -> list[str]:
    """The first few, and a last line that counts the others."""
    if len(problems) <= MOST_LISTED + 1:
        return problems
    return [*problems[:MOST_LISTED], f"{lead} {len(problems) - MOST_LISTED} more {rest}."]

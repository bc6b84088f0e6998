"""A score as people write it: `2`, `2,5`, `2 (moderate)`, `moderate` or `35%`."""

import re
import unicodedata
from collections.abc import Iterable

from core.formats.sheets.apple_values import CellError
from core.formats.sheets.header import loosely
from core.formats.sheets.reader import parse_number
from core.formats.sheets.rows import MISSING_IN_KNOWN_COLUMNS
from core.outcomes import BROWNING, Outcome, plain

_LONGEST_SCORE = 100


def is_blank(text: str, outcome: Outcome) -> bool:
    """Whether a cell says that there is no score. `none` does, unless it is one of the scale's words."""
    return text.casefold() in MISSING_IN_KNOWN_COLUMNS and loosely(text) not in map(loosely, outcome.words)


def parse_score(text: str, outcome: Outcome) -> float:
    """Raises `CellError` for what is not on the outcome's scale."""
    by_word = {loosely(word): outcome.low + steps for steps, word in enumerate(outcome.words)}
    text = unicodedata.normalize("NFKC", text[:_LONGEST_SCORE]).strip()
    if loosely(text) in by_word:
        return by_word[loosely(text)]
    explained = re.fullmatch(r"([\d.,]+) *[-–=:(] *([^\W\d]\D*)", text)
    written = explained[1] if explained else text.removesuffix("%").strip() if outcome.is_percentage else text
    number = parse_number(written)
    if number is None or not outcome.allows(number):
        raise CellError(off_the_scale(outcome))
    if explained and (meant := by_word.get(loosely(explained[2].rstrip(")")), number)) != number:
        raise CellError(f"contradicts the scale, which has {outcome.label(meant)}. Correct one of the two.")
    return plain(number)


def off_the_scale(outcome: Outcome) -> str:
    """Worded to follow the score."""
    what = "browning score" if outcome.name == BROWNING.name else f"score of {outcome.name}"
    kind = "a whole number" if outcome.is_stepped else "a number"
    return f"is not a {what}. Give {kind} from {outcome.scale}."


def how_to_declare(
    outcome: Outcome, refused: Iterable[str] = (), *, ends: tuple[int, int] | None = None
) -> str:
    """Advice whose example suits the `refused` cells, or the `ends` that a header states."""
    cells = list(refused)
    numbers = [number for cell in cells if (number := parse_number(cell)) is not None]
    low, high = ends or ((1, 9) if numbers and min(numbers) > outcome.high else (0, 3))
    options = f"--low {low} --high {high} --disordered-from {low + 1}"
    if any("%" in cell for cell in cells):
        options = "--low 0 --high 100 --disordered-from 10"
    elif cells and not numbers:
        options = "--words none,slight,severe --disordered-from slight"
    elif numbers and all(outcome.low < number < outcome.high for number in numbers):
        options = "--step 0.5"
    return (
        f"If your lab scores on another scale, declare that first, as in "
        f"`pomescope outcomes set {outcome.name} {options}`, on the Study page, or under "
        f"[outcomes.{outcome.name}] in study.toml."
    )

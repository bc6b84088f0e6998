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
        raise CellError(off_the_scale(text, outcome))
    if explained and (meant := by_word.get(loosely(explained[2].rstrip(")")), number)) != number:
        raise CellError(f"contradicts the scale, which has {outcome.label(meant)}. Correct one of the two.")
    return plain(number)


def off_the_scale(text: str, outcome: Outcome) -> str:
    """Worded to follow the score's `text`."""
    what = "browning score" if outcome.name == BROWNING.name else f"score of {outcome.name}"
    kind = "a whole number" if outcome.is_stepped else "a number"
    scale = outcome.scale if outcome.words else outcome.scale.replace(" to ", " (none) to ", 1)
    number = parse_number(text)
    if "%" in text and not outcome.is_percentage:
        options = scale_options(0, 100)
    elif number is None:
        options = "--words none,slight,severe --disordered-from slight"
    elif outcome.low < number < outcome.high:
        options = "--step 0.5"
    elif number <= outcome.low:
        options = scale_options(0, 3)
    else:
        options = scale_options(1, 9) if number <= 9 else scale_options(0, 100)
    return f"is not a {what}. Give {kind} from {scale}, or {how_to_declare(outcome, options)}."


def scale_options(low: int, high: int) -> str:
    return f"--low {low} --high {high} --disordered-from {low + 1}"


def how_to_declare(outcome: Outcome, options: str) -> str:
    return (
        f"declare your own scale, as in `pomescope outcomes set {outcome.name} {options}` "
        f"([outcomes.{outcome.name}] in study.toml)"
    )


def doubt_about_fractions(texts: Iterable[str], outcome: Outcome) -> str | None:
    """A spreadsheet holds 35% as 0.35, and some files keep only that. Worded to follow a column's header."""
    cells = list(texts)
    highest = max((parse_number(text) or 0 for text in cells), default=0)
    if not outcome.is_percentage or not 0 < highest <= 1 or any("%" in text for text in cells):
        return None
    return (
        f"goes no higher than {highest:g}, so it may hold fractions. If that means {100 * highest:g}%, "
        f"multiply the column by 100; if it means {highest:g}%, write it with the % sign."
    )

"""Which columns of an apple sheet hold scores: of which outcome, and by which rater."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from core.formats.sheets.apple_columns import NO_RATER, RATER, SCORE, SCORE_HEADER
from core.formats.sheets.header import IGNORE, KEEP, Column, split_brackets, words
from core.outcomes import Outcome
from core.trial import Rating

Outcomes = Mapping[str, Outcome]
"""By name, with `browning_score` among them."""

RATER_PREFIX = "score_"
_SCORE_WORD = "(?:scores?|grade|rating|class|severity)"
_PERCENT = "(?:percent|percentage|pct)"
_UNITS = re.compile(r"y n|yes no|n|k?g|[mc]m[23]?|ml|count|number|diameter|size|length|width|weight")
_RANGE = r"(?<![\d-])([01]) ?(?:-|–|to|\.\.) ?(\d+) ?%?"
_PUNCTUATION = " _-–:.,/()[]"
_LONGEST_HEADER = 200


@dataclass(frozen=True)
class ScoreColumn(Column):
    """Its `name` is the header that the `apples` table gives these scores."""

    rating: Rating = field(kw_only=True)

    @property
    def surely_names_a_rater(self) -> bool:
        """True of `Rater Ben` and `Score 2`. `Score Ben` is too like `Score russet`."""
        named = re.search(rf"\b({RATER}\d*|by|browning score)\b", words(self.header))
        return bool(self.mapped_to or named or re.fullmatch(r"\d", self.rating.rater))

    def by(self, rater: str) -> "ScoreColumn":
        rating = Rating(self.rating.outcome, rater)
        return replace(self, name=rater_header(rating), rating=rating)


def rater_header(rating: Rating) -> str:
    """The header of one rater's scores in the `apples` table: `score_Anna` or `cavities_by_Anna`."""
    return (RATER_PREFIX if rating.outcome == SCORE else f"{rating.outcome}_by_") + rating.rater


def stated_scale(header: str) -> tuple[int, int] | None:
    """Reads the range in a header such as `Score (1-4)`."""
    scale = re.search(rf"{_RANGE}\s*(?:[)\]]|$)", header)
    return (int(scale[1]), int(scale[2])) if scale else None


def names_another_outcome(text: str, outcomes: Outcomes) -> bool:
    return (rating := _declared_rating(text, outcomes)) is not None and rating.outcome != SCORE


def with_ratings(columns: Sequence[Column], outcomes: Outcomes) -> tuple[Column, ...]:
    """Makes a `ScoreColumn` of each that holds scores. Those that look like browning come named `SCORE`."""
    declared = {
        column: _declared_rating(column.mapped_to or column.header, outcomes)
        for column in columns
        if column.name in (None, *outcomes) and column.mapped_to not in (KEEP, IGNORE, "")
    }
    browning = [column for column in columns if column.name == SCORE and not declared[column]]

    def rating_of(column: Column) -> Rating | None:
        rating = declared.get(column)
        shared = sum(other.mapped_to == column.mapped_to for other in columns) > 1
        if rating and not rating.rater and column.mapped_to and shared:
            rater = _rater_in(column.header, outcomes[rating.outcome])
            return Rating(rating.outcome, column.header if rater is None else rater)
        if column not in browning:
            return rating
        if column.mapped_to is None and _is_other_measure(column.header, alone=len(browning) == 1):
            return None
        several_mapped = column.mapped_to == SCORE and shared
        return Rating(
            SCORE, _browning_rater(column.header if several_mapped else column.mapped_to or column.header)
        )

    def rated(column: Column) -> Column:
        rating = rating_of(column)
        if rating is None:
            return replace(column, name=None) if column.name in outcomes else column
        is_raters = rating.rater or (column.mapped_to or column.header) == rater_header(rating)
        name = rater_header(rating) if is_raters else rating.outcome
        return ScoreColumn(column.header, name, column.mapped_to, rating=rating)

    return tuple(map(rated, columns))


def _declared_rating(header: str, outcomes: Outcomes) -> Rating | None:
    """The paper's browning score has rules of its own, unless it has become a percentage."""
    if header == SCORE or len(header) > _LONGEST_HEADER:
        return None
    for name in outcomes.keys() - {SCORE}:
        if header == name or header.startswith(prefix := rater_header(Rating(name))):
            return Rating(name, "" if header == name else header.removeprefix(prefix))
    fitting = [
        Rating(name, rater)
        for name, outcome in outcomes.items()
        if (name != SCORE or outcome.is_percentage) and (rater := _rater_in(header, outcome)) is not None
    ]
    # `Scald soft` is the outcome scald_soft, where there is one, and not a rater of scald.
    return min(fitting, key=lambda rating: (len(rating.rater), -len(rating.outcome)), default=None)


def _rater_in(header: str, outcome: Outcome) -> str | None:
    """Names the rater in a header such as `Cavities (0-3) Anna`; None if it is not about that outcome."""
    text = re.sub(rf"[(\[]?{_RANGE}(?!\d)[)\]]?|\([^)]*=[^)]*\)", " ", unicodedata.normalize("NFC", header))
    if "%" in header:
        text = text.replace("%", " ") + " percent"
    name = " ".join(re.findall(r"[^\W_]+", outcome.name))
    if re.search(rf" {_PERCENT}$", name) and not re.search(_PERCENT, words(text)):
        return None
    stem = re.sub(rf" ({_SCORE_WORD}|{_PERCENT})$", "", name).replace(" ", r"[\W_]*")
    found = re.fullmatch(rf"(.*?)(?<![^\W_]){stem}(?![^\W\d_])(.*)", text, re.IGNORECASE)
    if not found:
        return None
    filler = f"{_SCORE_WORD}|of|for|by|in" + (f"|{_PERCENT}" if outcome.is_percentage else "")
    before, after = (
        re.sub(rf"(?<![^\W_])({filler})(?![^\W\d_])", "", part, flags=re.IGNORECASE).strip(_PUNCTUATION)
        for part in found.groups()
    )
    if before and (after or not re.match(RATER, words(before))):
        return None
    rater = " ".join((before or after).split())
    return None if re.search(rf"\b({NO_RATER})\b", words(rater)) or _UNITS.fullmatch(words(rater)) else rater


def _is_other_measure(header: str, *, alone: bool) -> bool:
    """`Browning (%)` is no score, nor is plain `Browning` beside a column that says it is one."""
    outside, inside = split_brackets(header)
    if "%" in header or words(inside) in ("y n", "yes no", "mm", "mm2", "cm2", "ml"):
        return True
    return not alone and not inside and words(outside) in ("browning", "internal browning")


def _browning_rater(header: str) -> str:
    if header.startswith(RATER_PREFIX) and not re.fullmatch(r"score_[01][-_]\d+", header):
        return header.removeprefix(RATER_PREFIX)
    outside, inside = split_brackets(header)
    outside = re.sub(r"(?<!\d)[01] ?(-|–|_|to) ?\d+$", "", outside)
    score = SCORE_HEADER.replace(" ", r"[\W_]*")
    name = re.sub(rf"^[\W_]*{score}([\W_]+by\b)?|{score}$", "", outside, flags=re.IGNORECASE)
    return name.strip(" _-–:.,/") or ("" if stated_scale(header) or "=" in inside else inside)

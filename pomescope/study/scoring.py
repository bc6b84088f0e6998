"""The lab's outcomes, their scales, and single scores. Each change of a score can be undone."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict

from pydantic import StrictFloat, StrictInt, StrictStr

from core.errors import InputError
from core.outcomes import BROWNING, Outcome, plain
from core.trial import Apple, Rating
from core.wording import listed
from db.apples import read_apples, save_apples
from db.scores import own_headers
from db.settings import save_settings
from pomescope.arguments import checked
from pomescope.lookup import find_apple, find_outcome
from pomescope.study.handle import Handle

Score = StrictInt | StrictFloat | StrictStr


class Scoring(Handle):
    def list_outcomes(self) -> list[Outcome]:
        """Returns what can be scored, each with `.name`, `.low`, `.high` and `.disordered_from`.

        The first is the one that is meant where none is named.
        """
        snapshot = self._snapshot
        return sorted(snapshot.outcomes.values(), key=lambda outcome: outcome != snapshot.outcome)

    @checked
    def set_outcome(
        self,
        name: str,
        *,
        low: int | None = None,
        high: int | None = None,
        disordered_from: Score | None = None,
        step: float | None = None,
        words: Sequence[str] | str | None = None,
    ) -> Outcome:
        """Declares the outcome of that `name`, or changes its scale, and returns it.

        Scores run from `low`, the best, to `high`, and fruit count as disordered from `disordered_from`.
        A `step` of 0.5 allows half steps, and one of 0 restores the default. `words` name the whole numbers
        in their order, and settle the ends. While those stay, so does whatever is left out.
        """
        self._store.require_writable()
        before = self._current_plan().snapshot
        held = before.outcomes.get(name)
        if isinstance(words, str):
            words = words.split(",") if words.strip() else []
        outcome = _changed(name, held, low, high, disordered_from, step, words)
        with self._store.reading() as db:
            used = {
                score for apple in read_apples(db).values() for score in apple.scores_by_rater(name).values()
            }
        if held:
            _keep_meanings(held, outcome, used)
        scale = {key: value for key, value in asdict(outcome).items() if key != "name"}
        save_settings(self._store.settings_file, f"outcomes.{name}", scale | {"words": outcome.words or None})
        after = self._current_plan().snapshot
        taken = own_headers(before.apples) - own_headers(after.apples)
        self._tell(*(f'Your column "{header}" now counts as its scores.' for header in sorted(taken)))
        if held and used and (held.low, held.high) != (outcome.low, outcome.high):
            self._tell(f"The scores that were given from {held.scale} keep their numbers. None is converted.")
        self._tell(*after.score_flags)
        return outcome

    @checked
    def remove_outcome(self, name: str) -> None:
        """Takes back the declaration of that `name`. `browning_score` returns to the paper's scale."""
        self._store.require_writable()
        snapshot = self._current_plan().snapshot
        find_outcome(snapshot, name)
        with self._store.reading() as db:
            raters = _raters(read_apples(db).values(), name)
        if raters and name != BROWNING.name:
            raise InputError(
                f"The study has scores of {name}, by {_quoted(raters)}. Remove those first, with "
                f"`pomescope raters remove NAME --outcome {name}`."
            )
        save_settings(self._store.settings_file, "outcomes", {name: None})
        self._tell(*self._current_plan().snapshot.score_flags)

    @checked
    def set_score(
        self, apple: str, score: Score | None, *, rater: str | None = None, outcome: str | None = None
    ) -> float | None:
        """Gives `apple` a `score` for an `outcome`, by a `rater`, and returns it as a number.

        None removes it. Without a `rater` it is that of the apple's only rater, or else of the unnamed one,
        who is "". Without an `outcome` it is the first of `list_outcomes`.
        """
        scale = find_outcome(self._current_plan().snapshot, outcome)
        number = None if score is None else _on_the_scale(score, scale, apple)
        with self._changing("remove a score" if score is None else "score", scores=True) as db:
            held = find_apple(read_apples(db), apple)
            rating = Rating(
                scale.name, _usual_rater(held, scale) if rater is None else " ".join(rater.split())
            )
            changed = (
                _without(held, [rating])
                if number is None
                else held.with_ratings(held.ratings | {rating: number})
            )
            save_apples(db, [changed], source=self._interface)
        return number

    @checked
    def remove_score(self, apple: str, *, rater: str | None = None, outcome: str | None = None) -> float:
        """Removes the score that `rater` gave `apple` for an `outcome`, and returns it.

        Its only score needs no `rater`.
        """
        scale = find_outcome(self._current_plan().snapshot, outcome)
        with self._changing("remove a score", scores=True) as db:
            held = find_apple(read_apples(db), apple)
            given = held.scores_by_rater(scale.name)
            names = [name for name in given if rater is None or name == " ".join(rater.split())]
            if not given:
                raise InputError(f"Apple {apple} has no score of {scale.name}.")
            if len(names) != 1:
                raise _which_rater(held, scale)
            save_apples(db, [_without(held, [Rating(scale.name, names[0])])], source=self._interface)
        return given[names[0]]

    @checked
    def remove_rater(self, rater: str, *, outcome: str | None = None) -> int:
        """Removes every score by `rater`, or just those for one `outcome`, and returns how many.

        The unnamed rater is "".
        """
        name = " ".join(rater.split())
        if outcome is not None:
            outcome = find_outcome(self._current_plan().snapshot, outcome).name
        with self._changing("remove a rater", scores=True) as db:
            apples = read_apples(db).values()
            theirs = [
                rating
                for apple in apples
                for rating in apple.ratings
                if rating.rater == name and outcome in (None, rating.outcome)
            ]
            if not theirs:
                raters, of = _quoted(_raters(apples, outcome)), f" of {outcome}" if outcome else ""
                raise InputError(f'The study has no scores{of} by "{name}". Its raters: {raters or "none"}.')
            leaving = set(theirs)
            save_apples(db, [_without(apple, leaving) for apple in apples], source=self._interface)
        return len(theirs)


def _changed(
    name: str,
    held: Outcome | None,
    low: int | None,
    high: int | None,
    cut_off: Score | None,
    step: float | None,
    words: Sequence[str] | None,
) -> Outcome:
    """With the same ends, the rest of the `held` scale stays unless it is given."""
    if words:
        if low is None:
            low = held.low if held and len(words) == held.span + 1 and high is None else 0
        high = low + len(words) - 1 if high is None else high
    elif held:
        low, high = held.low if low is None else low, held.high if high is None else high
    if held and (low, high) == (held.low, held.high):
        cut_off = held.disordered_from if cut_off is None else cut_off
        step, words = held.step if step is None else step, held.words if words is None else words
    if low is None or high is None or cut_off is None:
        raise InputError(
            f"Give the scale of {name} with its cut-off, as in --low 0 --high 3 --disordered-from 1, or "
            "--words none,slight,severe --disordered-from slight."
        )
    named = tuple(" ".join(word.split()) for word in words or ())
    return Outcome(name, low, high, plain(_cut_off(cut_off, low, named)), step or None, named)


def _cut_off(given: Score, low: int, words: Sequence[str]) -> float:
    from core.formats.sheets.reader import parse_number

    text = str(given).strip().casefold()
    by_word = {word.casefold(): low + steps for steps, word in enumerate(words)}
    number = by_word.get(text, parse_number(text.removesuffix("%").strip()))
    if number is None:
        raise InputError(f'"{given}" is no score to be disordered from. Give a number, or one of the words.')
    return number


def _keep_meanings(held: Outcome, new: Outcome, used: Container[float]) -> None:
    """Words are stored as their numbers, so a word that moved would turn scores into others."""
    numbers = {word.casefold(): new.low + steps for steps, word in enumerate(new.words)}
    for score, word in enumerate(held.words, held.low):
        if score in used and numbers.get(word.casefold(), score) != score:
            raise InputError(
                f'Apples that were scored "{word}" are stored as {score}, and the new scale would make it '
                f"{numbers[word.casefold()]}. Remove those scores with `pomescope raters remove`, change the "
                "scale, and import them again."
            )


def _on_the_scale(score: Score, outcome: Outcome, apple_id: str) -> float:
    from core.formats.sheets.apple_values import CellError
    from core.formats.sheets.score_cells import parse_score

    try:
        return parse_score(str(score), outcome)
    except CellError as error:
        raise InputError(f"Apple {apple_id}: {score} {error}") from None


def _raters(apples: Iterable[Apple], outcome: str | None) -> list[str]:
    ratings = {rating for apple in apples for rating in apple.ratings}
    return sorted({rating.rater for rating in ratings if outcome in (None, rating.outcome)})


def _usual_rater(apple: Apple, outcome: Outcome) -> str:
    given = apple.scores_by_rater(outcome.name)
    if "" in given or not given:
        return ""
    if len(given) > 1:
        raise _which_rater(apple, outcome)
    return next(iter(given))


def _which_rater(apple: Apple, outcome: Outcome) -> InputError:
    raters = _quoted(apple.scores_by_rater(outcome.name))
    return InputError(f"Apple {apple.apple_id} was scored by {raters}. Name one with --rater.")


def _without(apple: Apple, leaving: Container[Rating]) -> Apple:
    return apple.with_ratings(
        {rating: score for rating, score in apple.ratings.items() if rating not in leaving}
    )


def _quoted(raters: Iterable[str]) -> str:
    return listed([f'"{rater}"' for rater in raters], most=10)

"""Which models are asked about a fruit. A network does not carry over from one stage to another."""

from collections.abc import Mapping
from dataclasses import dataclass

from core.learning.ensemble import EnsembleCard
from core.learning.model import Span
from core.learning.tasks import SLACK_DAYS
from core.trial import STORAGE_STAGES, StorageStage, Timing

STORAGE_SLACK_DAYS = 14
SORTING_STAGES: tuple[StorageStage, ...] = ("shelf life", "at removal")
"""Fruit are sorted once they have left storage, so a scan of unknown stage may be from either."""
GIVE_STAGE = "Say when the fruit was scanned with --stage."


@dataclass(frozen=True)
class Route:
    asked: tuple[str, ...]
    """The first gives the score. A verdict needs all of them to agree."""
    consulted: tuple[str, ...] = ()
    """These must agree too, if they have a threshold."""
    doubt: str | None = None
    """Why the score should not be relied on."""
    unknown: str | None = None
    """What was not known about the scan, as a clause."""
    advice: str = ""
    """How to make that known."""


def route(models: Mapping[str, EnsembleCard], timing: Timing | None, *, chosen: bool) -> Route:
    """Finds the way for one scan. A model that a person has `chosen` is the only one in `models`."""
    first = next(iter(models))
    if not any(card.whole.stages for card in models.values()):  # The study has no dates of storage.
        return Route((first,))
    if timing is None or timing.stage is None:
        return _without_stage(models, chosen=chosen)
    fitting = _fitting(models, timing)
    if not fitting:
        nearest = min(models, key=lambda name: _stages_apart(models[name], timing))
        others = "" if chosen else " No other model learned from that stage."
        doubt = (
            f"The scan is from another stage ({described(timing)}) than {nearest} learned from "
            f"({_learned_from(models[nearest])}).{others}"
        )
        return Route((nearest,), doubt=doubt)
    others_of_stage = tuple(name for name in fitting[1:] if models[name].moment != "pooled")
    if timing.stage in ("in storage", "shelf life") and _day(timing) is None and others_of_stage:
        return Route((fitting[0],), others_of_stage, unknown="the scan's day", advice="Give it with --day.")
    return Route((fitting[0],))


def described(timing: Timing) -> str:
    """Words a timing whose stage is known, such as "shelf life, day 7"."""
    day = _day(timing)
    return f"{timing.stage}" if day is None else f"{timing.stage}, day {day}"


def _without_stage(models: Mapping[str, EnsembleCard], *, chosen: bool) -> Route:
    first = next(iter(models))
    if chosen:
        advice = f"The score holds only for scans like those of training ({_learned_from(models[first])})."
        return Route((first,), unknown="the scan's stage", advice=f"{advice} {GIVE_STAGE}")
    best = {stage: _fitting(models, Timing(stage, None, None, False))[:1] for stage in SORTING_STAGES}
    asked = tuple(dict.fromkeys(name for names in best.values() for name in names)) or (first,)
    if lacking := [stage for stage, names in best.items() if not names]:
        doubt = f"The scan's stage is not known, and no model learned from the stage “{lacking[0]}”."
        return Route(asked, doubt=f"{doubt} {GIVE_STAGE}")
    advice = f"It was taken to be from removal or later. {GIVE_STAGE}"
    return Route(asked, unknown="the scan's stage", advice=advice)


def _fitting(models: Mapping[str, EnsembleCard], timing: Timing) -> list[str]:
    """The best first: a stage's own model, which answers the right question, and nearest to the day."""

    def rank(name: str) -> tuple[bool, bool, float]:
        card, day = models[name], _day(timing)
        span = _days_learned(card, timing.stage)
        # A fruit that is not cut yet may still brown, which a model of fruit at cutting does not foresee.
        is_cut = timing.at_cutting or (timing.stage == "shelf life" and day is None)
        other_question = (card.moment == "at cutting") != is_cut and (is_cut or timing.stage != "shelf life")
        usual = span.median if span else 0
        return card.moment == "pooled", other_question, -usual if day is None else abs(day - usual)

    return sorted((name for name, card in models.items() if _fits(card, timing)), key=rank)


def _fits(card: EnsembleCard, timing: Timing) -> bool:
    if timing.stage not in (card.whole.stages if timing.at_cutting else _stages_served(card)):
        return False
    day, span = _day(timing), _days_learned(card, timing.stage)
    slack = STORAGE_SLACK_DAYS if timing.stage == "in storage" else SLACK_DAYS
    return day is None or span is None or span.low - slack <= day <= span.high + slack


def _stages_served(card: EnsembleCard) -> tuple[StorageStage, ...]:
    """A few fruit that were cut early do not make a model of fruit at cutting one for their stage."""
    whole = card.whole
    if card.moment != "at cutting":
        return whole.stages
    mostly_at_removal = whole.shelf_days is not None and whole.shelf_days.median <= SLACK_DAYS
    return tuple(
        s for s in whole.stages if s == whole.stages[-1] or (s == "at removal" and mostly_at_removal)
    )


def _day(timing: Timing) -> int | None:
    return {"in storage": timing.storage_days, "shelf life": timing.shelf_days}.get(timing.stage or "")


def _days_learned(card: EnsembleCard, stage: StorageStage | None) -> Span | None:
    return {"in storage": card.whole.storage_days, "shelf life": card.whole.shelf_days}.get(stage or "")


def _stages_apart(card: EnsembleCard, timing: Timing) -> int:
    places = (STORAGE_STAGES.index(stage) for stage in _stages_served(card))
    wanted = STORAGE_STAGES.index(timing.stage or "shelf life")
    return min((abs(place - wanted) for place in places), default=len(STORAGE_STAGES))


def _learned_from(card: EnsembleCard) -> str:
    def with_days(stage: StorageStage) -> str:
        if (span := _days_learned(card, stage)) is None:
            return stage
        days = f"day {span.low:.0f}" if span.low == span.high else f"days {span.low:.0f} to {span.high:.0f}"
        return f"{stage}, {days}"

    return "; ".join(map(with_days, _stages_served(card))) or "no known stage"

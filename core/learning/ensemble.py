"""A task's networks, one from each fold, as one model. Nothing here needs torch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median

from pydantic import ConfigDict, with_config

from core.learning.grading.cost_ratio import CostRatio
from core.learning.model import Model, ModelCard, Span
from core.learning.tasks import PAPER_TASKS, Moment
from core.trial import STORAGE_STAGES


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class HeldOut:
    """Each tested fruit's score, and what the network that had not seen it gave."""

    scores: tuple[float, ...]
    outputs: tuple[float, ...]
    """The median over a scan's images."""
    lone_outputs: tuple[float, ...]
    """Of one image each, which is all that a lone radiograph gives."""

    def __post_init__(self) -> None:
        if not len(self.scores) == len(self.outputs) == len(self.lone_outputs):
            raise ValueError("each fruit needs a score and both outputs")


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class EnsembleCard:
    folds: tuple[ModelCard, ...]
    moment: Moment | None
    """Its task's, where that is known."""
    held_out: HeldOut | None = None
    """None until it has been benchmarked."""
    cost_ratio: CostRatio | None = None
    """The one that was stated when it was exported."""

    def __post_init__(self) -> None:
        if len({(card.framing, card.outcome) for card in self.folds}) != 1:
            raise ValueError("the folds must take the same images, and score on one scale")

    @classmethod
    def of_one(cls, card: ModelCard) -> "EnsembleCard":
        """For a network's own file, which names its task and not the task's moment."""
        return cls((card,), {task.name: task.moment for task in PAPER_TASKS}.get(card.task))

    @property
    def whole(self) -> ModelCard:
        return joint_card(self.folds)


@dataclass(frozen=True, eq=False)
class Ensemble:
    card: EnsembleCard
    members: tuple[Model, ...]


def joint_card(cards: Sequence[ModelCard]) -> ModelCard:
    """Widens the first card's account of the training scans to all that any of the networks learned from."""
    return replace(
        cards[0],
        sources=tuple(sorted({source for card in cards for source in card.sources})),
        stages=tuple(stage for stage in STORAGE_STAGES if any(stage in card.stages for card in cards)),
        storage_days=_known_span(card.storage_days for card in cards),
        shelf_days=_known_span(card.shelf_days for card in cards),
        width_mm=_joint_span([card.width_mm for card in cards]),
        level=_joint_span([card.level for card in cards]),
    )


def _joint_span(spans: Sequence[Span]) -> Span:
    lows, medians, highs = zip(*((span.low, span.median, span.high) for span in spans), strict=True)
    return Span(min(lows), median(medians), max(highs))


def _known_span(spans: Iterable[Span | None]) -> Span | None:
    known = [span for span in spans if span]
    return _joint_span(known) if known else None

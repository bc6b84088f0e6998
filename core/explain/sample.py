"""Which apples get heatmaps without being asked for. The network's outputs play no part in the choice."""

from collections.abc import Mapping

from core.name_order import natural_order
from core.outcomes import Outcome


def worst_first(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda apple: (-scores[apple], natural_order(apple)))


def sample_of(scores: Mapping[str, float], outcome: Outcome, *, most: int | None) -> list[str]:
    """Takes as many disordered apples as sound ones, as far as there are any, from the worst score down."""
    ranked = worst_first(scores)
    if most is None or len(ranked) <= most:
        return ranked
    disordered = [apple for apple in ranked if outcome.is_disordered(scores[apple])]
    sound = ranked[len(disordered) :]
    sound_count = min(len(sound), max(most // 2, most - len(disordered)))
    return _spread(disordered, most - sound_count) + _spread(sound, sound_count)


def _spread(ranked: list[str], count: int) -> list[str]:
    return [ranked[number * len(ranked) // count] for number in range(count)]

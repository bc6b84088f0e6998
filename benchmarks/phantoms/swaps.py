"""Studies of fruit that look alike, in which some second scans are filed under the wrong apple."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.phantoms import studies
from benchmarks.phantoms.conditions import Conditions, Generator, Pair

SWAPPED_SHARES = (0.0, 0.2, 0.5)


@dataclass(frozen=True)
class Label:
    """An apple's second scan, and what registration made of it."""

    apple_id: str
    true_apple: str
    likely_apple: str
    flag: str

    @property
    def swapped(self) -> bool:
        return self.true_apple != self.apple_id


def graded_lot(generator: Generator, first_seed: int, fruit: int) -> dict[str, Pair]:
    """Fruit of one size with mixed tilts and lesions, half of them under faint rings."""
    rng, lot = np.random.default_rng(first_seed), {}
    for seed in range(first_seed, first_seed + fruit):
        conditions = Conditions(
            alike=True,
            tilt_deg=float(rng.choice([0, 10, 25, 45, 90, 180])),
            lesion_share=float(rng.choice([0, 0, 0.01, 0.05, 0.2, 0.5])),
            rings=float(rng.choice([0, 0.035])),
        )
        lot[f"S{seed}"] = generator.pair(seed, conditions)
    return lot


def exchange(apple_ids: list[str], share: float) -> dict[str, str]:
    """Whose second scan each apple gets, when about that `share` of them trade with one other."""
    trades = min(round(share * len(apple_ids) / 2), len(apple_ids) // 2)
    some, others = apple_ids[:trades], apple_ids[trades : 2 * trades]
    return dict(zip(apple_ids, others + some + apple_ids[2 * trades :], strict=True))


def register(folder: Path, lot: dict[str, Pair], share: float) -> list[Label]:
    true_apples = exchange(list(lot), share)
    pairs = ((apple_id, (lot[apple_id][0], lot[true][1])) for apple_id, true in true_apples.items())
    registered = studies.rows(studies.run(folder, pairs, "register"), "registrations", lot)
    return [
        Label(apple_id, true_apples[apple_id], second.get("likely_apple", ""), second.get("flag", ""))
        for apple_id, (_, second) in registered.items()
    ]


def summary(labels: list[Label]) -> str:
    swapped, sound = [one for one in labels if one.swapped], [one for one in labels if not one.swapped]
    named = [one for one in labels if one.likely_apple]
    counts = {
        "swaps flagged": [bool(one.flag) for one in swapped],
        "sound pairs flagged": [bool(one.flag) for one in sound],
        "swaps with the right likely_apple": [one.likely_apple == one.true_apple for one in swapped],
        "names given that are wrong": [one.likely_apple != one.true_apple for one in named],
    }
    return "; ".join(
        f"{what} {sum(hits)} of {len(hits)} ({np.mean(hits):.0%})" for what, hits in counts.items() if hits
    )

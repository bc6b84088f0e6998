"""How many swapped scans, and how many sound ones, a study flags among fruit of like size and shape.

python -m benchmarks.swaps [--apples 40] [--swapped 0.5] [CASE ...]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from benchmarks.phantoms import generator
from benchmarks.phantoms.conditions import Conditions
from core.ct.registration.labels import CheckedLabel, Claim, PossibleApple, checked_labels
from core.ct.registration.series import register_series
from core.ct.volume import Volume

FIRST_SEED = 1000
"""The method's settings were chosen on seeds below this."""
USUAL = Conditions(alike=True, lesion_ml=2, tilt_deg=5)
CASES = {
    "usual": USUAL,
    "brown": replace(USUAL, lesion_ml=0, lesion_share=0.8, cavity_mm=6),
    "tilted": replace(USUAL, tilt_deg=130, cupping=0.12, gain=0.9),
    "rings": replace(USUAL, rings=0.06, cupping=0.12),
    "v-blocks": replace(USUAL, holder="v-block", first_holder="v-block"),
    "cut-off": replace(USUAL, cut_off_mm=12, first_holder="o-ring"),
    "coarse": replace(USUAL, voxel_mm=2.0),
    "noisy": replace(USUAL, noise=0.06),
    "very-noisy": replace(USUAL, noise=0.12),
}

Scans = tuple[Volume, Volume]


def scans_of(seed: int, conditions: Conditions) -> Scans:
    first, later = (Volume(one.density, one.voxel_mm, "density") for one in generator.pair(seed, conditions))
    return first, later


def checked(fruit: Sequence[Scans], shown: Sequence[int]) -> list[CheckedLabel]:
    """Checks a study whose apple `n` has the first scan of fruit `n`, and the later one of `shown[n]`."""
    apples, claims = {}, []
    for number, other in enumerate(shown):
        first, later = fruit[number][0], fruit[other][1]
        series = register_series([first, later])
        evidence = series.registrations[1].evidence
        assert series.signature and evidence
        apples[str(number)] = PossibleApple(series.signature, partial(replace, first))
        claims.append(Claim(str(number), evidence, partial(replace, later)))
    return checked_labels(apples, claims)


def shifted(count: int, swapped: int) -> list[int]:
    """The first `swapped` of the fruit have each moved up one place on their tray."""
    return [(number + 1) % swapped if number < swapped else number for number in range(count)]


def outcome(labels: Sequence[CheckedLabel], shown: Sequence[int]) -> str:
    swaps = [(labels[number], str(other)) for number, other in enumerate(shown) if other != number]
    sound = [labels[number].verdict for number, other in enumerate(shown) if other == number]
    misnamed = sum(label.likely_apple not in (None, other) for label, other in swaps)
    return (
        f"{sum(bool(label.verdict.problem) for label, _ in swaps)} of {len(swaps)} swaps flagged, "
        f"{sum(label.likely_apple == other for label, other in swaps)} named rightly and {misnamed} wrongly; "
        f"{sum(bool(verdict.problem) for verdict in sound)} of {len(sound)} sound pairs flagged, "
        f"{sum(verdict.recognised_by == 'nothing' for verdict in sound)} not recognised"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--apples", type=int, default=40)
    parser.add_argument("--swapped", type=float, default=0.5, help="the share of the apples")
    arguments = parser.parse_args()
    shown = shifted(arguments.apples, round(arguments.swapped * arguments.apples))
    for name in arguments.cases or CASES:
        fruit = [scans_of(FIRST_SEED + number, CASES[name]) for number in range(arguments.apples)]
        print(f"{name}: {outcome(checked(fruit, shown), shown)}", flush=True)


if __name__ == "__main__":
    main()

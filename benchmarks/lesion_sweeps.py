"""Sweeps lesions and nuisances through the library, to find where a number is wrong without a flag.

python -m benchmarks.lesion_sweeps [SWEEP]... [--generator MODULE] [--seed N] [--fruit N]
    [--out FILE.csv] [--keep FOLDER]

A point is right with its lesion within 15% or 0.3 mL, nothing else changed by over 0.3 mL, its cavity within
25% or 0.1 mL, and the fruit of both scans within 1.5%. It exits with 1 if any point is silently wrong.
"""

import argparse
import importlib
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import cast

import pandas as pd

from benchmarks.phantoms import curves, studies, swaps
from benchmarks.phantoms.conditions import Generator, Pair
from benchmarks.phantoms.curves import Point
from benchmarks.phantoms.studies import Row
from benchmarks.phantoms.verdicts import VERDICTS, Outcome, Truth, Verdict, judge, lesion_tolerance_ml

SWEEPS = [*curves.SWEEPS, "swaps"]
FRUIT_A_SEED = 1000
"""So that two values of `--seed` share no fruit."""


@dataclass(frozen=True)
class Result:
    point: Point
    first: Outcome
    second: Outcome
    where: str
    """The study's folder and the apple's id."""

    @property
    def name(self) -> str:
        return f"{self.point.curve} {self.point.setting}".strip()

    @property
    def verdict(self) -> Verdict:
        return max(self.first.verdict, self.second.verdict, key=VERDICTS.index)

    def row(self) -> Row:
        return {
            "sweep": self.point.sweep,
            "point": self.name,
            "true_ml": self.second.truth.darkened_ml,
            "darkened_ml": self.second.darkened_ml,
            "first_fruit_error_%": self.first.fruit_error_percent,
            "fruit_error_%": self.second.fruit_error_percent,
            "whole_fruit_change": self.second.whole_fruit_change,
            "detectable_change": self.second.detectable_change,
            "verdict": self.verdict,
            "faults": "; ".join([*(f"first {fault}" for fault in self.first.faults), *self.second.faults]),
            "flag": self.second.flag or self.first.flag,
            "seed": self.point.seed,
            "where": self.where,
        }


def measure(folder: Path, generator: Generator, points: list[Point]) -> list[Result]:
    """In one study."""
    apples, truths = {f"P{point.seed}": point for point in points}, {}

    def pairs() -> Iterator[tuple[str, Pair]]:
        for apple_id, point in apples.items():
            scans = generator.pair(point.seed, point.conditions)
            truths[apple_id] = [Truth.of(scan, point.conditions) for scan in scans]
            yield apple_id, scans

    study = studies.run(folder, pairs(), "measure")
    measured, registered = (studies.rows(study, table, apples) for table in ("measurements", "registrations"))
    results = []
    for apple_id, point in apples.items():
        first, second = map(judge, truths[apple_id], measured[apple_id], registered[apple_id])
        results.append(Result(point, first, second, f"{folder.name}/{apple_id}"))
    return results


def sweep(folder: Path, generator: Generator, points: list[Point]) -> list[Result]:
    dealt, results = curves.deal(points), []
    for number, some in enumerate(dealt, 1):
        print(f"study {number} of {len(dealt)}: {len(some)} apples", file=sys.stderr)
        results += measure(folder / f"points-{number}", generator, some)
    return sorted(results, key=lambda result: points.index(result.point))


def report(name: str, results: list[Result]) -> None:
    print(f"\n{name:<30}  true mL  darkened  fruit, first and second  whole fruit  verdict")
    for result in results:
        first, second, row = result.first, result.second, result.row()
        line = (
            f"  {result.name:<28}{second.truth.darkened_ml:9.2f}{second.darkened_ml:10.2f}"
            f"{first.fruit_error_percent:+15.1f}%{second.fruit_error_percent:+8.1f}%"
            f"{second.whole_fruit_change:+13.3f}  {result.verdict}  {row['faults']}"
        )
        print(line.replace("+nan%", "    -").replace("+nan", "   -").replace(" nan", "   -").rstrip())
        if row["flag"]:
            print(f"      {row['flag']}")
    verdicts = [result.verdict for result in results]
    print(f"{name}: " + ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS))
    _report_worst([result for result in results if result.second.has_usable_numbers])
    if name not in curves.UNORDERED:
        _report_curves(results)


def _report_worst(usable: list[Result]) -> None:
    """A lesion's error is ranked against its tolerance, or the largest lesion would always be the worst."""
    if not usable:
        return
    lesion = max(usable, key=lambda one: abs(one.second.darkened_error_ml) / _tolerance_ml(one))
    fruit = max(usable, key=lambda one: abs(one.second.fruit_error_percent))
    print(f"  worst unflagged darkened_ml: {lesion.second.darkened_error_ml:+.2f} mL, at {lesion.name}")
    print(f"  worst unflagged fruit_ml: {fruit.second.fruit_error_percent:+.1f}%, at {fruit.name}")


def _report_curves(results: list[Result]) -> None:
    jumps = []
    for curve, grouped in groupby(results, key=lambda result: result.point.curve):
        along = list(grouped)
        flagged = [result.point.setting for result in along if result.verdict == "flagged"]
        print(f"  {curve}: " + (f"first flagged at {flagged[0]}" if flagged else "never flagged"))
        for one, other in pairwise(along):
            if one.second.has_usable_numbers and other.second.has_usable_numbers:
                jump_ml = other.second.darkened_error_ml - one.second.darkened_error_ml
                words = f"{jump_ml:+.2f} mL, from {one.name} to {other.point.setting}"
                jumps.append((abs(jump_ml) / _tolerance_ml(other), words))
    if jumps:
        print(f"  largest jump in error: {max(jumps)[1]}")


def _tolerance_ml(result: Result) -> float:
    return lesion_tolerance_ml(result.second.truth.darkened_ml)


def sweep_swaps(folder: Path, generator: Generator, first_seed: int, fruit: int) -> list[Row]:
    lot, rows = swaps.graded_lot(generator, first_seed, fruit), []
    print(f"\nswaps, among {fruit} fruit that look alike")
    for share in swaps.SWAPPED_SHARES:
        name = f"swaps-{100 * share:.0f}"
        labels = swaps.register(folder / name, lot, share)
        print(f"  {share:.0%} exchanged: {swaps.summary(labels)}")
        rows += [{"sweep": "swaps", "point": name, **asdict(label)} for label in labels]
    return rows


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sweeps", nargs="*", metavar="SWEEP", help=f"{', '.join(SWEEPS)}; by default all")
    parser.add_argument("--generator", default="benchmarks.phantoms.generator", help="a module with `pair`")
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other fruit")
    parser.add_argument("--fruit", type=int, default=40, help="in each study of `swaps`")
    parser.add_argument("--out", type=Path, help="a CSV file for every point")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the scans and studies")
    arguments = parser.parse_args()
    if unknown := set(arguments.sweeps) - set(SWEEPS):
        parser.error(f"there is no sweep {min(unknown)}: choose from {', '.join(SWEEPS)}")
    if arguments.seed < 0 or arguments.fruit < 2:
        parser.error("--seed must be at least 0, and --fruit at least 2")
    if arguments.keep and any(arguments.keep.glob("*")):
        parser.error(f"{arguments.keep} is not empty: give --keep a new folder")
    if arguments.out and not arguments.out.parent.is_dir():
        parser.error(f"there is no folder {arguments.out.parent} for --out")
    return arguments


def main() -> int:
    arguments = _arguments()
    generator = cast(Generator, importlib.import_module(arguments.generator))
    wanted, first_seed = arguments.sweeps or SWEEPS, arguments.seed * FRUIT_A_SEED
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        results = sweep(
            folder, generator, [point for point in curves.points(first_seed) if point.sweep in wanted]
        )
        for name, grouped in groupby(results, key=lambda result: result.point.sweep):
            report(name, list(grouped))
        rows = [result.row() for result in results]
        if "swaps" in wanted:
            rows += sweep_swaps(folder, generator, first_seed, arguments.fruit)
    if arguments.out:
        pd.DataFrame(rows).to_csv(arguments.out, index=False)
    return int(any(result.verdict == "SILENTLY WRONG" for result in results))


if __name__ == "__main__":
    sys.exit(main())

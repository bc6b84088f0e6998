"""From outputs on held-out apples to the benchmark's tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields

import numpy as np
import pandas as pd

from core.learning.evaluation.simple_predictors import SIMPLE_PREDICTORS, ScanFacts, simple_outputs
from core.learning.evaluation.verdicts import Contest, Lead, Sign, judge
from core.learning.recipe import Modality
from core.outcomes import BROWNING, Outcome
from core.statistics.classification import confusion_matrix
from core.statistics.intervals import proportion
from core.statistics.score_errors import bounded_mean

CELL = ["modality", "trained_on", "tested_on"]
METRICS = ["n_apples", "mae", "mae_low", "mae_high", "accuracy", "accuracy_low", "accuracy_high"]
COLUMNS = {
    "benchmark": [*CELL, "predictor", "level", *METRICS, "outcome"],
    "predictions": [
        "apple_id",
        *CELL,
        "fold",
        BROWNING.name,
        "predicted_score",
        "output",
        "spread",
        "outcome",
    ],
    "shares": [*CELL, "level", "predicted_score", "share", "outcome"],
    "confusion": [*CELL, BROWNING.name, "predicted_score", "n_apples", "outcome"],
    "verdicts": [*CELL, *(field.name for field in fields(Lead)), "outcome"],
    "signs": [*CELL, *(field.name for field in fields(Sign)), "outcome"],
}
"""A given score stands in the column named after its outcome, which is added where it is not listed."""


@dataclass(frozen=True, eq=False)
class Examination:
    """One fold's network on one task's scans of that fold's test apples."""

    modality: Modality
    trained_on: str
    tested_on: str
    fold: str
    training: Sequence[ScanFacts]
    """The scans that the network learned from. The simple predictors are fitted on these."""
    tested: Sequence[ScanFacts]
    outputs: Sequence[np.ndarray]
    """For each tested scan, the output on each image."""
    outcome: Outcome = BROWNING


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Tables with `COLUMNS`. Within each cell, `predictions` has the worst apple first."""

    benchmark: pd.DataFrame
    predictions: pd.DataFrame
    shares: pd.DataFrame
    confusion: pd.DataFrame
    verdicts: pd.DataFrame
    signs: pd.DataFrame


def evaluate(examinations: Iterable[Examination]) -> Benchmark:
    """Builds the tables, with folds pooled. An apple's score is the rounded median of its images' outputs."""
    cells = defaultdict(list)
    for exam in examinations:
        if exam.tested:
            cells[exam.modality, exam.trained_on, exam.tested_on].append(exam)
    contests = [_contest(exams) for exams in cells.values()]
    rows: dict[str, list[dict[str, object]]] = defaultdict(list)
    for (cell, exams), contest, (verdicts, signs) in zip(
        cells.items(), contests, judge(contests), strict=True
    ):
        about: dict[str, object] = dict(zip(CELL, cell, strict=True)) | {"outcome": contest.outcome.name}
        rows["verdicts"] += [about | asdict(verdict) for verdict in verdicts]
        rows["signs"] += [about | asdict(sign) for sign in signs]
        for table, row in _cell_rows(exams, contest):
            rows[table].append(about | row)
    return Benchmark(**{table: _table(rows[table], names) for table, names in COLUMNS.items()})


def _table(rows: list[dict[str, object]], names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(dict.fromkeys([*names, *(name for row in rows for name in row)])))


def _contest(exams: Sequence[Examination]) -> Contest:
    _check_held_out(exams)
    outcome, tested = exams[0].outcome, [scan for exam in exams for scan in exam.tested]
    simple = [simple_outputs(exam.training, exam.tested) for exam in exams]
    outputs = {"network": np.array([np.median(own) for exam in exams for own in exam.outputs], float)}
    uncompared = sum(scan.darkened_share is None for scan in tested)
    for name in SIMPLE_PREDICTORS:
        if all(name in fold for fold in simple) and (name != "darkened" or uncompared < len(tested)):
            outputs[name] = np.concatenate([fold[name] for fold in simple])
    return Contest(
        exams[0].modality,
        exams[0].trained_on,
        outcome,
        np.array([scan.score for scan in tested]),
        {name: outcome.as_score(values) for name, values in outputs.items()},
        on_own_task=exams[0].trained_on == exams[0].tested_on,
        without_earlier_scan=uncompared,
    )


def _cell_rows(exams: Sequence[Examination], contest: Contest) -> Iterator[tuple[str, dict[str, object]]]:
    outcome, scores, network = contest.outcome, contest.scores, contest.given["network"]
    tested = [(exam.fold, *pair) for exam in exams for pair in zip(exam.tested, exam.outputs, strict=True)]
    medians = np.array([np.median(outputs) for _, _, outputs in tested], float)
    per_image = [outcome.as_score(outputs) for _, _, outputs in tested]
    for predictor, per_apple in contest.given.items():
        levels = {"image": per_image if predictor == "network" else list(per_apple[:, None])}
        for level, own in (levels | {"apple": list(per_apple[:, None])}).items():
            yield "benchmark", {"predictor": predictor, "level": level} | _metrics(outcome, scores, own)
            for band in outcome.bands if predictor == "network" else ():
                share = np.mean([np.mean(outcome.band_of(images) == band) for images in own])
                yield "shares", {"level": level, "predicted_score": band, "share": share}
    for index in np.lexsort([-np.abs(medians - scores), -contest.errors("network")]):
        fold, scan, outputs = tested[index]
        yield (
            "predictions",
            {
                "apple_id": scan.apple_id,
                "fold": fold,
                outcome.name: scan.score,
                "predicted_score": network[index],
                "output": medians[index],
                "spread": float(np.std(outputs, ddof=len(outputs) > 1)),
            },
        )
    bands = outcome.bands
    actual, predicted = (np.searchsorted(bands, outcome.band_of(own)) for own in (scores, network))
    counts = confusion_matrix(actual, predicted, range(len(bands)))
    for (row, column), count in np.ndenumerate(counts):
        yield "confusion", {outcome.name: bands[row], "predicted_score": bands[column], "n_apples": count}


def _check_held_out(exams: Sequence[Examination]) -> None:
    apples = [scan.apple_id for exam in exams for scan in exam.tested]
    if len(set(apples)) < len(apples):
        raise ValueError(f"an apple is tested twice on {exams[0].tested_on}")
    for exam in exams:
        if seen := {scan.apple_id for scan in exam.training} & {scan.apple_id for scan in exam.tested}:
            raise ValueError(f"fold {exam.fold} tests apples that it trained on: {sorted(seen)}")


def _metrics(outcome: Outcome, scores: np.ndarray, given: Sequence[np.ndarray]) -> dict[str, object]:
    """`given` holds the scores of each apple's images."""
    apples = np.repeat(np.arange(len(scores)), [len(own) for own in given])
    actual, predicted = scores[apples], np.concatenate(given)
    errors = np.bincount(apples, np.abs(predicted - actual)) / np.bincount(apples)
    mae = bounded_mean(errors, most=outcome.span)
    accuracy = proportion(outcome.is_disordered(predicted) == outcome.is_disordered(actual), apples)
    return dict(zip(METRICS, (len(scores), *astuple(mae), *astuple(accuracy)), strict=True))

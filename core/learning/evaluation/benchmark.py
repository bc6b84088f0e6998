"""From outputs on held-out apples to the benchmark's tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd

from core.learning.evaluation.simple_predictors import SIMPLE_PREDICTORS, ScanFacts, simple_outputs
from core.learning.recipe import Modality
from core.learning.scores import as_score
from core.statistics.classification import confusion_matrix
from core.statistics.intervals import proportion
from core.statistics.score_errors import bounded_mean, sign_flip_p
from core.trial import HEALTHY, SCORES, WORST

CLEARLY = 0.05
"""A network clearly beats a predictor when luck would give such a lead less often than this."""

CELL = ["modality", "trained_on", "tested_on"]
COLUMNS = {
    "benchmark": [
        *(*CELL, "predictor", "level", "n_apples"),
        *("mae", "mae_low", "mae_high", "accuracy", "accuracy_low", "accuracy_high"),
    ],
    "predictions": ["apple_id", *CELL, "fold", "browning_score", "predicted_score", "output", "spread"],
    "shares": [*CELL, "level", "predicted_score", "share"],
    "confusion": [*CELL, "browning_score", "predicted_score", "n_apples"],
    "verdicts": [*CELL, "predictor", "mae_gain", "p_value", "clearly_beats", "verdict"],
}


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


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Tables with `COLUMNS`. Within each cell, `predictions` has the worst apple first."""

    benchmark: pd.DataFrame
    predictions: pd.DataFrame
    shares: pd.DataFrame
    confusion: pd.DataFrame
    verdicts: pd.DataFrame


def evaluate(examinations: Iterable[Examination]) -> Benchmark:
    """Builds the tables, with folds pooled. An apple's score is the rounded median of its images' outputs."""
    cells = defaultdict(list)
    for exam in examinations:
        if exam.tested:
            cells[exam.modality, exam.trained_on, exam.tested_on].append(exam)
    rows = defaultdict(list)
    for cell, exams in cells.items():
        for table, row in _cell_rows(exams):
            rows[table].append(dict(zip(CELL, cell, strict=True)) | row)
    return Benchmark(**{table: pd.DataFrame(rows[table], columns=names) for table, names in COLUMNS.items()})


def _cell_rows(exams: Sequence[Examination]) -> Iterator[tuple[str, dict[str, object]]]:
    _check_held_out(exams)
    tested = [(exam.fold, *pair) for exam in exams for pair in zip(exam.tested, exam.outputs, strict=True)]
    scores = np.array([scan.score for _, scan, _ in tested])
    medians = np.array([np.median(outputs) for _, _, outputs in tested], float)
    per_image = [as_score(outputs) for _, _, outputs in tested]
    simple = [simple_outputs(exam.training, exam.tested) for exam in exams]
    given = {"network": as_score(medians)}
    given |= {name: as_score(np.concatenate([fold[name] for fold in simple])) for name in SIMPLE_PREDICTORS}
    for predictor, per_apple in given.items():
        levels = {"image": per_image if predictor == "network" else list(per_apple[:, None])}
        for level, own in (levels | {"apple": list(per_apple[:, None])}).items():
            yield "benchmark", {"predictor": predictor, "level": level} | _metrics(scores, own)
            for score in SCORES if predictor == "network" else ():
                share = np.mean([np.mean(images == score) for images in own])
                yield "shares", {"level": level, "predicted_score": score, "share": share}
    for index in np.lexsort([-np.abs(medians - scores), -np.abs(given["network"] - scores)]):
        fold, scan, outputs = tested[index]
        yield (
            "predictions",
            {
                "apple_id": scan.apple_id,
                "fold": fold,
                "browning_score": scan.score,
                "predicted_score": given["network"][index],
                "output": medians[index],
                "spread": float(np.std(outputs, ddof=len(outputs) > 1)),
            },
        )
    for (row, column), count in np.ndenumerate(confusion_matrix(scores, given["network"], SCORES)):
        yield (
            "confusion",
            {"browning_score": SCORES[row], "predicted_score": SCORES[column], "n_apples": count},
        )
    for predictor in SIMPLE_PREDICTORS:
        yield (
            "verdicts",
            _verdict(predictor, np.abs(given["network"] - scores), np.abs(given[predictor] - scores)),
        )


def _check_held_out(exams: Sequence[Examination]) -> None:
    apples = [scan.apple_id for exam in exams for scan in exam.tested]
    if len(set(apples)) < len(apples):
        raise ValueError(f"an apple is tested twice on {exams[0].tested_on}")
    for exam in exams:
        if seen := {scan.apple_id for scan in exam.training} & {scan.apple_id for scan in exam.tested}:
            raise ValueError(f"fold {exam.fold} tests apples that it trained on: {sorted(seen)}")


def _metrics(scores: np.ndarray, given: Sequence[np.ndarray]) -> dict[str, object]:
    """`given` holds the scores of each apple's images."""
    apples = np.repeat(np.arange(len(scores)), [len(own) for own in given])
    actual, predicted = scores[apples], np.concatenate(given)
    errors = np.bincount(apples, np.abs(predicted - actual)) / np.bincount(apples)
    mae = bounded_mean(errors, most=WORST - HEALTHY)
    accuracy = proportion((predicted > HEALTHY) == (actual > HEALTHY), apples)
    return dict(zip(COLUMNS["benchmark"][5:], (len(scores), *astuple(mae), *astuple(accuracy)), strict=True))


def _verdict(predictor: str, network_errors: np.ndarray, errors: np.ndarray) -> dict[str, object]:
    gains, name = errors - network_errors, SIMPLE_PREDICTORS[predictor]
    p_value = sign_flip_p(gains)
    figures = f"MAE {network_errors.mean():.2f} against {errors.mean():.2f} on {len(errors)} apples"
    if p_value < CLEARLY:
        verdict = f"The network clearly beats {name}: {figures}."
    elif gains.sum() > 0:
        verdict = (
            f"The network does not clearly beat {name}: {figures}, a lead that luck could give "
            f"(p = {p_value:.2g})."
        )
    else:
        verdict = f"The network does not beat {name}: {figures}."
    row = {"predictor": predictor, "mae_gain": gains.mean(), "p_value": p_value}
    return row | {"clearly_beats": p_value < CLEARLY, "verdict": verdict}

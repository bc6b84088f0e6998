"""From images' features and grades to graders for new fruit, and how well those can be expected to do."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from core.parallel import in_threads
from core.progress import Progress, no_progress
from core.thermal.capture_order import capture_order_flags
from core.thermal.cross_validation import Fitted, fitted, outer_folds
from core.thermal.fitting import TrainingSet
from core.thermal.grader import ThermalGrader
from core.thermal.grades import GRADE_NAMES
from core.thermal.inputs import Features, has_temperatures, shows_fruit
from core.thermal.scoring import TEST, TRAIN, Scores, score
from core.thermal.settings import ModelSettings
from core.wording import listed

UNGRADED, LEFT_OUT = "ungraded", "left out"
PREDICTION_COLUMNS = [
    "key",
    "model",
    "split",
    "fold",
    "grade",
    "predicted_grade",
    "quality_percent",
    "warning",
]
FEW_FRUIT = 20


@dataclass(frozen=True)
class Sample:
    """One image. `key` is the caller's id for it, and `file` its name in messages."""

    key: int | str
    file: str
    features: Features
    grade: int | None = None
    apple_id: str | None = None
    captured: datetime | None = None
    simulated: bool = False
    contents: str | None = None
    """The same for identical files."""
    shot: str | None = None
    """The same for files that show one moment, such as a camera's own and its export."""
    withheld: str | None = None
    """Why the models must not see it, if they must not."""

    @property
    def fruit(self) -> str:
        return f"apple {self.apple_id}" if self.apple_id else f"shot {self.shot or self.file}"


@dataclass(frozen=True, eq=False)
class ThermalEvaluation:
    """`graders` are trained on all fruit, and `fold_graders` without that fold's.

    `predictions` has a graded image twice for each model: as "test" from its fold's grader, and then as
    "train". If no model could be trained, graders and tables are empty, and `flags` say what is missing.
    """

    graders: dict[str, ThermalGrader]
    fold_graders: dict[int, dict[str, ThermalGrader]]
    predictions: pd.DataFrame
    scores: Scores
    flags: tuple[str, ...]


def evaluate(
    samples: Sequence[Sample],
    settings: ModelSettings,
    *,
    grade_names: Mapping[int, str] = GRADE_NAMES,
    progress: Progress = no_progress,
) -> ThermalEvaluation:
    """Cross-validates every model by fruit, and then trains it on all. The order of `samples` has no say.

    Quality spans the `grade_names`.
    """
    samples = sorted(samples, key=lambda sample: (sample.fruit, sample.contents or "", str(sample.key)))
    of_one_kind, flags = _of_one_kind([sample for sample in samples if not sample.withheld])
    twins = _twins(of_one_kind)
    usable = [sample for sample in of_one_kind if sample.key not in twins]
    graded = [sample for sample in usable if sample.grade is not None]
    if twins:
        flags.append(
            "Identical files would count twice, or under two grades, so the models leave out "
            f"{_listed([sample for sample in samples if sample.key in twins])}. Remove the wrong ones with "
            "`pomescope thermal remove`."
        )
    if len({sample.grade for sample in graded}) < 2:
        nothing = pd.DataFrame(columns=PREDICTION_COLUMNS)
        return ThermalEvaluation({}, {}, nothing, score(nothing), (_too_few_grades(graded, samples), *flags))

    data = training_set(graded, settings, grade_names)
    folds = outer_folds(data)
    tested = {number: list(compress(graded, held)) for number, held in folds.items()}
    rounds = [(data, usable), *((data.without(held), tested[number]) for number, held in folds.items())]

    def trained(turn: int) -> Fitted:
        progress(turn / len(rounds), f"Training and testing, round {turn + 1} of {len(rounds)}")
        training, asked = rounds[turn]
        return fitted(training, [sample.features for sample in asked])

    # The matrices are small: BLAS threads would only wait for each other.
    with threadpool_limits(1, "blas"):
        final, *others = in_threads(trained, range(len(rounds)))
    by_fold = dict(zip(folds, others, strict=True))
    fold_graders = {number: found.graders for number, found in by_fold.items()}
    tables = [
        found.answers.join(_known(tested[number])).assign(split=TEST, fold=number)
        for number, found in by_fold.items()
    ]
    answers = final.answers.join(_known(usable))
    tables.append(answers.assign(split=np.where(answers["grade"].isna(), UNGRADED, TRAIN)))
    table = pd.concat(tables, ignore_index=True)
    scores = score(table[table["split"] != UNGRADED])

    kept = {sample.key for sample in usable}
    left_out = [
        {"key": sample.key, "model": model, "split": LEFT_OUT, "grade": sample.grade}
        | {
            "warning": sample.withheld
            or twins.get(sample.key)
            or final.graders["anfis"].refusal(sample.features)
        }
        for model in answers["model"].unique()
        for sample in samples
        if sample.key not in kept
    ]
    table = pd.concat([table, pd.DataFrame(left_out)], ignore_index=True) if left_out else table
    whole_numbers = dict.fromkeys(["fold", "grade", "predicted_grade"], "Int64")
    predictions = table.reindex(columns=PREDICTION_COLUMNS).astype(whole_numbers)
    flags += _data_flags(graded, data, folds)
    flags += capture_order_flags(
        [each.file for each in graded], [each.captured for each in graded], data.grades, data.fruit
    )
    return ThermalEvaluation(final.graders, fold_graders, predictions, scores, tuple(flags))


def training_set(
    graded: Sequence[Sample], settings: ModelSettings, grade_names: Mapping[int, str] = GRADE_NAMES
) -> TrainingSet:
    return TrainingSet(
        [sample.features for sample in graded],
        np.array([sample.grade for sample in graded], int),
        np.array([sample.fruit for sample in graded]),
        grade_names,
        any(sample.simulated for sample in graded),
        settings,
    )


def _known(samples: list[Sample]) -> pd.DataFrame:
    return pd.DataFrame(
        [(each.key, each.fruit, each.grade) for each in samples], columns=["key", "fruit", "grade"]
    )


def _twins(samples: list[Sample]) -> dict[int | str, str]:
    """Why each is left out: all of identical files whose grades differ, and else all but the first."""
    alike = defaultdict(list)
    for sample in samples:
        if sample.contents and sample.grade is not None:
            alike[sample.contents].append(sample)
    reasons: dict[int | str, str] = {}
    for first, *others in alike.values():
        if any(other.grade != first.grade for other in others):
            reasons |= {
                each.key: "not graded: an identical file has another grade" for each in (first, *others)
            }
        else:
            reasons |= {each.key: f"not graded: it is identical to {first.file}" for each in others}
    return reasons


def _of_one_kind(samples: list[Sample]) -> tuple[list[Sample], list[str]]:
    """Images that show a fruit: those with temperatures, unless only the pictures can train a model."""
    empty = [sample for sample in samples if not shows_fruit(sample.features)]
    radiometric = [sample for sample in samples if has_temperatures(sample.features)]
    pictures = [
        each for each in samples if shows_fruit(each.features) and not has_temperatures(each.features)
    ]
    flags = [f"No fruit was found in {_listed(empty)}, which the models leave out."] if empty else []

    def graded(kind: list[Sample]) -> int:
        return sum(sample.grade is not None for sample in kind)

    # A visible photo is often saved beside each radiometric image, so pictures need a clear majority.
    use_pictures = graded(pictures) > 2 * graded(radiometric) or not radiometric
    if radiometric and pictures:
        kind, left_out = ("radiometric", radiometric) if use_pictures else ("false-colour", pictures)
        flags.append(
            "False-colour pictures have no temperatures, and are never mixed with radiometric images: the "
            f"models leave out the {kind} ones, {_listed(left_out)}."
        )
    if pictures and use_pictures:
        flags.append(
            "The models use false-colour pictures, which have no temperatures. If the camera rescales its "
            "colours for each image, equal colours are not equal temperatures."
        )
    return pictures if use_pictures else radiometric, flags


def _too_few_grades(graded: list[Sample], samples: list[Sample]) -> str:
    if len({sample.grade for sample in (*graded, *(each for each in samples if each.withheld))} - {None}) > 1:
        return (
            "No model was trained: without the images that are left out or have a doubtful mask, fewer than "
            "two grades remain. Go through them with `pomescope thermal masks`."
        )
    found = (
        f"all graded images have grade {graded[0].grade} ({_listed(graded)})"
        if graded
        else "no image of a fruit has a grade"
    )
    return (
        f"No model was trained: {found}, and two grades are needed. "
        "Give grades in class folders or a label sheet."
    )


def _data_flags(graded: list[Sample], data: TrainingSet, folds: dict[int, np.ndarray]) -> Iterator[str]:
    if nameless := sum(not sample.apple_id for sample in graded):
        yield (
            f"Fruit ids are missing for {nameless} of {len(graded)} graded images, so each counts as a "
            "fruit of its own. If a fruit was imaged more than once it may be both trained on and tested, "
            "which flatters the models. Give apple_id in a label sheet."
        )
    stills = [sample for sample in graded if "phase_mean_rad" not in sample.features]
    if 0 < len(stills) < len(graded):
        yield f"Pulsed-phase features are not used, because some images are no sequences: {_listed(stills)}."
    for number, held in folds.items():
        for grade in np.setdiff1d(data.grades, data.grades[~held]).tolist():
            members = [sample for sample in graded if sample.grade == grade]
            yield (
                f"Grade {grade} ({data.grade_names[grade]}) has only {len({each.fruit for each in members})} "
                f"fruit, in fold {number} ({_listed(members)}). The models that test it have never seen the "
                "grade, and get it wrong. Add fruit of this grade."
            )
    count, tested = len(set(data.fruit)), sum(len(set(data.fruit[held])) for held in folds.values())
    if tested < count:
        yield (
            f"{count - tested} of {count} fruit could not be tested, because the other folds have fewer than "
            "two grades. Add fruit."
        )
    if 0 < tested < FEW_FRUIT:
        yield f"Only {tested} fruit are tested, so the intervals are wide and models cannot be ranked."


def _listed(samples: list[Sample]) -> str:
    return listed([sample.file for sample in samples])

"""From images' features and grades to trained models, and how well they grade held-out fruit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from core.progress import Progress, no_progress
from core.thermal.capture_order import capture_order_flags
from core.thermal.fitting import TrainingSet, fit_apre, fit_default, fit_five_input
from core.thermal.grader import ThermalGrader, standardised
from core.thermal.grades import GRADE_NAMES
from core.thermal.inputs import Features, has_temperatures, shows_fruit
from core.thermal.scoring import TEST, TRAIN, Scores, score
from core.thermal.settings import ModelSettings
from core.thermal.splits import held_out
from core.wording import listed

UNGRADED, LEFT_OUT = "ungraded", "left out"
PREDICTION_COLUMNS = ["key", "model", "split", "grade", "predicted_grade", "quality_percent", "warning"]
FITS = {"anfis": fit_default, "anfis_five_input": fit_five_input, "apre": fit_apre}
TREES = 200
FEW_TEST_FRUIT = 20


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


@dataclass(frozen=True, eq=False)
class ThermalEvaluation:
    """`predictions` has a row for each image and model. If no model could be trained, `graders` and all
    tables are empty, and `flags` say what is missing.
    """

    graders: dict[str, ThermalGrader]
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
    """Trains every model on one split. The outcome does not depend on the order of `samples`."""
    samples = sorted(samples, key=lambda sample: (sample.file, str(sample.key)))
    usable, flags = _of_one_kind(samples)
    is_graded = np.array([sample.grade is not None for sample in usable], bool)
    graded = [sample for sample in usable if sample.grade is not None]
    grades = np.array([sample.grade for sample in graded], int)
    fruit = np.unique([_fruit_of(sample) for sample in graded], return_inverse=True)[1]
    if len(set(grades)) < 2:
        nothing = score({}, grades, fruit, np.zeros(len(grades), bool))
        return ThermalEvaluation(
            {}, pd.DataFrame(columns=PREDICTION_COLUMNS), nothing, (_too_few_grades(graded), *flags)
        )

    held = held_out(grades, fruit, share=settings.test_share, seed=settings.seed)
    training = TrainingSet(
        [sample.features for sample, is_held in zip(graded, held, strict=True) if not is_held],
        grades[~held],
        fruit[~held],
        {grade: grade_names.get(grade, GRADE_NAMES[grade]) for grade in np.unique(grades).tolist()},
        any(sample.simulated for sample in graded),
        settings,
    )
    graders, answers = _trained(training, [sample.features for sample in usable], progress)
    splits = np.full(len(usable), UNGRADED, object)
    splits[is_graded] = np.where(held, TEST, TRAIN)
    predicted = {
        model: np.array(table["predicted_grade"], int)[is_graded] for model, table in answers.items()
    }
    flags += _data_flags(graded, grades, fruit, held)
    flags += capture_order_flags(
        [each.file for each in graded], [each.captured for each in graded], grades, fruit
    )
    predictions = _predictions(samples, usable, splits, answers, graders["anfis"])
    return ThermalEvaluation(graders, predictions, score(predicted, grades, fruit, held), tuple(flags))


def _trained(
    training: TrainingSet, images: list[Features], progress: Progress
) -> tuple[dict[str, ThermalGrader], dict[str, pd.DataFrame]]:
    """The graders, and every model's answers for `images`."""
    from sklearn.ensemble import RandomForestClassifier

    graders, answers = {}, {}
    # The matrices are small: BLAS threads would only wait for each other.
    with threadpool_limits(1, "blas"):
        for done, (model, fit) in enumerate(FITS.items()):
            progress(done / (len(FITS) + 1), f"Training {model}")
            graders[model] = fit(training)
            verdicts = pd.DataFrame(map(vars, graders[model].verdicts(images)))
            answers[model] = verdicts.rename(columns={"grade": "predicted_grade"})
    progress(len(FITS) / (len(FITS) + 1), "Training random_forest")
    forest = RandomForestClassifier(TREES, random_state=training.settings.seed).fit(
        training.x, training.grades
    )
    others = {
        "random_forest": forest.predict(standardised(images, training.scales)),
        "majority": np.full(len(images), np.bincount(training.grades).argmax()),
    }
    for model, grades in others.items():
        answers[model] = pd.DataFrame({"predicted_grade": grades, "warning": ""})
    return graders, answers


def _predictions(
    samples: list[Sample],
    usable: list[Sample],
    splits: np.ndarray,
    answers: dict[str, pd.DataFrame],
    grader: ThermalGrader,
) -> pd.DataFrame:
    known = {
        "key": [sample.key for sample in usable],
        "grade": [sample.grade for sample in usable],
        "split": splits,
    }
    tables = [table.assign(model=model, **known) for model, table in answers.items()]
    left_out = [
        {"key": sample.key, "model": model, "split": LEFT_OUT, "grade": sample.grade, "warning": refusal}
        for sample in samples
        if (refusal := grader.refusal(sample.features))
        for model in answers
    ]
    table = pd.concat([*tables, pd.DataFrame(left_out)] if left_out else tables, ignore_index=True)
    return table[PREDICTION_COLUMNS].astype({"grade": "Int64", "predicted_grade": "Int64"})


def _fruit_of(sample: Sample) -> str:
    """Without an id, a camera's file and its export of the same name are still one fruit."""
    return (
        f"apple {sample.apple_id}"
        if sample.apple_id
        else f"file {PurePosixPath(sample.file).with_suffix('')}"
    )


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


def _too_few_grades(graded: list[Sample]) -> str:
    found = (
        f"all graded images have grade {graded[0].grade} ({_listed(graded)})"
        if graded
        else "no image of a fruit has a grade"
    )
    return (
        f"No model was trained: {found}, and two grades are needed. "
        "Give grades in class folders or a label sheet."
    )


def _data_flags(
    graded: list[Sample], grades: np.ndarray, fruit: np.ndarray, held: np.ndarray
) -> Iterator[str]:
    if nameless := sum(not sample.apple_id for sample in graded):
        yield (
            f"Fruit ids are missing for {nameless} of {len(graded)} graded images, so each counts as a "
            "fruit of its own. If a fruit was imaged more than once it may be on both sides of the split, "
            "which flatters the models. Give apple_id in a label sheet."
        )
    stills = [sample for sample in graded if "phase_mean_rad" not in sample.features]
    if 0 < len(stills) < len(graded):
        yield f"Pulsed-phase features are not used, because some images are no sequences: {_listed(stills)}."
    for grade in np.setdiff1d(grades, grades[held]):
        members = [sample for sample in graded if sample.grade == grade]
        cause = (
            "has only one example"
            if len(set(fruit[grades == grade])) == 1
            else "has too few fruit to hold one out"
        )
        yield (
            f"Grade {grade} {cause} ({_listed(members)}), so it is trained on but not tested. "
            "Add fruit of this grade."
        )
    if not held.any():
        yield "No fruit could be held out, so there are only training results. A grade needs two fruit."
    elif (count := len(set(fruit[held]))) < FEW_TEST_FRUIT:
        yield f"Only {count} fruit are held out, so the intervals are wide and models cannot be ranked."


def _listed(samples: list[Sample]) -> str:
    return listed([sample.file for sample in samples])

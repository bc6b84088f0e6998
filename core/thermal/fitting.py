"""Training the three kinds of ANFIS. Every choice is made on the training fruit alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from core.thermal.anfis import Anfis, clustered, grid_partition, train
from core.thermal.grader import Scale, ThermalGrader, scales_of, standardised
from core.thermal.grades import QualityBands
from core.thermal.inputs import APRE_INPUT, FAMILIES, INPUTS, Features, usable_inputs
from core.thermal.settings import ModelSettings
from core.thermal.splits import folds_of

INNER_FOLDS = 4
RULE_COUNTS = (2, 3, 5)
RIDGES = (0.3, 3.0, 30.0)
FRUIT_PER_RULE = 5
FRUIT_PER_INPUT = 4
WORTHWHILE_GAIN = 0.005
FIRST_STEP_SD = 0.03
TUNING_EPOCHS = 10
SLACK_BANDS = 0.2
SLACK_ROUNDS = 6
SLACK_EPOCHS = 3

Start = Callable[[np.ndarray, np.ndarray], Anfis]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    images: Sequence[Features]
    grades: np.ndarray
    fruit: np.ndarray
    """The name of each image's."""
    grade_names: Mapping[int, str]
    """Of all the classes that quality spans, with or without images."""
    simulated: bool
    settings: ModelSettings

    def without(self, held: np.ndarray) -> "TrainingSet":
        """Returns the set less the images marked in `held`."""
        images = list(compress(self.images, ~held))
        return replace(self, images=images, grades=self.grades[~held], fruit=self.fruit[~held])

    @property
    def bands(self) -> QualityBands:
        return QualityBands(min(self.grade_names), max(self.grade_names))

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return scales_of(self.images, usable_inputs(self.images))

    @cached_property
    def candidates(self) -> list[str]:
        """The inputs to choose from. On temperatures, APRE's feature only repeats their mean."""
        return [name for name in self.scales if name != APRE_INPUT or "mean_c" not in self.scales]

    @cached_property
    def x(self) -> np.ndarray:
        return standardised(self.images, self.scales)

    @cached_property
    def quality_percent(self) -> np.ndarray:
        return np.array(list(map(self.bands.middle_percent, self.grades)))

    @cached_property
    def folds(self) -> list[np.ndarray]:
        """Those within this set, by which inputs, rules and ridge are chosen. A lone fruit gives none."""
        numbers = folds_of(self.fruit, count=INNER_FOLDS, draw=f"choice {self.settings.seed}")
        return [held for number in np.unique(numbers) if not (held := numbers == number).all()]

    def columns(self, names: Sequence[str]) -> np.ndarray:
        """Returns the standardised values of the named inputs, [image, input]."""
        return self.x[:, [list(self.scales).index(name) for name in names]]


def fit_default(data: TrainingSet) -> ThermalGrader:
    """Trains the default ANFIS, with inputs by forward selection and rules by fuzzy c-means."""
    settings, fruit_count = data.settings, len(set(data.fruit))
    inputs: list[str] = []
    least = np.inf
    while len(inputs) < min(
        settings.most_inputs, len(data.candidates), max(fruit_count // FRUIT_PER_INPUT, 1)
    ):
        error, name = min(
            (_additive_error(data, [*inputs, name]), name) for name in data.candidates if name not in inputs
        )
        if error > least * (1 - WORTHWHILE_GAIN):
            break
        inputs, least = [*inputs, name], error
    counts = [count for count in RULE_COUNTS if count <= max(fruit_count // FRUIT_PER_RULE, 2)]

    def start(count: int) -> Start:
        return lambda x, y: clustered(x, y, count=count, membership=settings.membership, seed=settings.seed)

    return _tuned(data, inputs, [start(count) for count in ([settings.rules] if settings.rules else counts)])


def fit_five_input(data: TrainingSet) -> ThermalGrader:
    """Trains the paper's form: each family's most telling feature, low or high, in all 32 combinations."""
    members = ([name for name in data.candidates if INPUTS[name].family == family] for family in FAMILIES)
    inputs = [min(names, key=lambda name: _additive_error(data, [name])) for names in members]
    return _tuned(data, inputs, [_grid(data, 2)])


def fit_apre(data: TrainingSet) -> ThermalGrader:
    """Trains an ANFIS of three rules on APRE's one feature, red minus green."""
    return _tuned(data, [APRE_INPUT], [_grid(data, 3)])


def _grid(data: TrainingSet, count: int) -> Start:
    def start(x: np.ndarray, _: np.ndarray) -> Anfis:
        lows, highs = np.quantile(x, [0.1, 0.9], axis=0)
        return grid_partition(
            lows, np.maximum(highs, lows + 1), count=count, membership=data.settings.membership
        )

    return start


def _additive_error(data: TrainingSet, names: list[str]) -> float:
    """The cross-validated error of a quick stand-in for ANFIS: a sum of lines, each with two bends."""
    x = data.columns(names)
    design = np.column_stack([np.ones(len(x)), x, np.maximum(x - 0.5, 0), np.maximum(-x - 0.5, 0)])
    y = data.quality_percent - data.quality_percent.mean()
    gram, moments = design.T @ design + np.eye(design.shape[1]), design.T @ y
    error = 0.0
    for held in data.folds:
        part = design[held]
        weights = np.linalg.solve(gram - part.T @ part, moments - part.T @ y[held])
        error += float(np.sum((part @ weights - y[held]) ** 2))
    return error


def _tuned(data: TrainingSet, inputs: list[str], starts: list[Start]) -> ThermalGrader:
    """Trains from the start, and with the ridge, that cross-validate best."""
    x, y, epochs = data.columns(inputs), data.quality_percent, data.settings.epochs
    errors = np.zeros((len(starts), len(RIDGES)))
    for held in data.folds:
        for row, start in zip(errors, starts, strict=True):
            untrained = start(x[~held], y[~held])
            for column, ridge in enumerate(RIDGES):
                model = train(
                    untrained,
                    x[~held],
                    y[~held],
                    epochs=min(epochs, TUNING_EPOCHS),
                    ridge=ridge,
                    step=FIRST_STEP_SD,
                )
                row[column] += np.sum((model.predict(x[held]) - y[held]) ** 2)
    chosen, column = divmod(int(errors.argmin()), len(RIDGES))
    model = train(starts[chosen](x, y), x, y, epochs=epochs, ridge=RIDGES[column], step=FIRST_STEP_SD)
    # A grade is a band, not a point, so small misses are forgiven, as is overshooting the ends of the scale.
    slack = SLACK_BANDS * data.bands.width_percent
    lows, highs = np.where(y == y.min(), -np.inf, y - slack), np.where(y == y.max(), np.inf, y + slack)
    for _ in range(SLACK_ROUNDS):
        targets = np.clip(model.predict(x), lows, highs)
        model = train(
            model, x, targets, epochs=min(epochs, SLACK_EPOCHS), ridge=RIDGES[column], step=FIRST_STEP_SD
        )
    seen = {grade: data.grade_names[grade] for grade in np.unique(data.grades).tolist()}
    return ThermalGrader(
        _best_rule_first(model), tuple(inputs), data.scales, seen, data.simulated, bands=data.bands
    )


def _best_rule_first(model: Anfis) -> Anfis:
    order = np.argsort(-np.diag(model.conclusions(model.shapes[0, model.rules])))
    return replace(model, rules=model.rules[order], consequents=model.consequents[order])

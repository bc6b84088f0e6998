"""A trained ANFIS with all that it needs to grade new images, kept as one JSON file."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from core.errors import InputError
from core.thermal.anfis import Anfis
from core.thermal.grades import QualityBands
from core.thermal.inputs import INPUTS, Features, feature_matrix, has_temperatures, shows_fruit, with_unit
from core.thermal.settings import ImageSettings

FILE_VERSION = 2
"""Version 1 has no `bands`, and means the paper's."""
UNLIKE_BEYOND = 0.25
"""How far outside the training range a feature may lie without a warning, as a share of that range."""


@dataclass(frozen=True)
class Scale:
    """One feature among the training images."""

    mean: float
    sd: float
    low: float
    high: float


@dataclass(frozen=True)
class Verdict:
    """Grade and quality are None where the image cannot be graded, and the warning then says why."""

    grade: int | None
    quality_percent: float | None
    warning: str


@dataclass(frozen=True, eq=False)
class ThermalGrader:
    """`anfis` turns the standardised `inputs` into a quality in percent.

    `scales` covers more features than the inputs, to tell when an image is unlike the training images.
    """

    anfis: Anfis
    inputs: tuple[str, ...]
    scales: dict[str, Scale]
    grade_names: dict[int, str]
    simulated: bool
    image_settings: ImageSettings = field(default_factory=ImageSettings)
    """Those that its training features were measured with."""
    bands: QualityBands = field(default_factory=QualityBands)
    order_assumed: bool = False
    """Nobody has said which of its classes is the best."""

    def verdicts(self, images: Sequence[Features]) -> list[Verdict]:
        """Grades each image from its features."""
        qualities = self.bounded(self.anfis.predict(self.standardised(images)))
        return [
            Verdict(None, None, refusal)
            if (refusal := self.refusal(features))
            else Verdict(self.grade_at(quality), float(quality), self._warning(features))
            for features, quality in zip(images, qualities, strict=True)
        ]

    def refusal(self, features: Features) -> str | None:
        """Says why an image cannot be graded, or returns None if it can."""
        if not shows_fruit(features):
            return "not graded: no fruit was found"
        trained_on_temperatures = "mean_c" in self.scales
        if has_temperatures(features) != trained_on_temperatures:
            trained, given = "temperatures", "false-colour pictures"
            if not trained_on_temperatures:
                trained, given = given, trained
            return f"not graded: the model was trained on {trained}, and cannot grade {given}"
        return None

    def standardised(self, images: Sequence[Features]) -> np.ndarray:
        """Returns the model's inputs for these images, [image, input]."""
        return standardised(images, {name: self.scales[name] for name in self.inputs})

    def bounded(self, quality_percent: np.ndarray) -> np.ndarray:
        """Limits qualities to the bands of the grades that the model has seen."""
        best, worst = min(self.grade_names), max(self.grade_names)
        # A band's upper end belongs to the next better grade.
        top = self.bands.middle_percent(best - 0.5) - (0.1 if best > self.bands.best else 0)
        return np.clip(quality_percent, max(self.bands.middle_percent(worst + 0.5), 0), top)

    def grade_at(self, quality_percent: float) -> int:
        """Returns the grade whose band holds the quality, or the nearest one that the model has seen."""
        middle = self.bands.middle_percent
        return min(sorted(self.grade_names), key=lambda grade: abs(middle(grade) - quality_percent))

    def save(self, path: Path) -> None:
        """Writes the grader as JSON."""
        text = json.dumps(
            {"version": FILE_VERSION} | asdict(self), default=np.ndarray.tolist, allow_nan=False
        )
        path.write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "ThermalGrader":
        """Reads a grader that `save` wrote. Raises InputError for a file that holds none."""
        try:
            saved = json.loads(path.read_bytes())
            if saved["version"] not in (1, FILE_VERSION):
                raise ValueError(f"version {saved['version']}")
            arrays = {name: np.array(value) for name, value in saved["anfis"].items() if name != "membership"}
            return cls(
                Anfis(saved["anfis"]["membership"], **arrays),
                tuple(saved["inputs"]),
                {name: Scale(**scale) for name, scale in saved["scales"].items()},
                {int(grade): name for grade, name in saved["grade_names"].items()},
                saved["simulated"],
                ImageSettings(**saved["image_settings"]),
                QualityBands(**saved.get("bands", {})),
                saved.get("order_assumed", False),
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path}: cannot be read as a thermal grader ({error}). Train it again."
            ) from error

    def _warning(self, features: Features) -> str:
        values = dict(zip(self.scales, feature_matrix([features], list(self.scales))[0], strict=True))
        missing = [INPUTS[name].label for name in self.inputs if np.isnan(values[name])]
        unlike = [
            f"{INPUTS[name].label} is {with_unit(name, values[name])} "
            f"against {scale.low:.3g} to {scale.high:.3g}"
            for name, scale in self.scales.items()
            if (name in self.inputs or name in ("mean_c", "mean_grey", "diameter_share", "aspect_ratio"))
            and max(scale.low - values[name], values[name] - scale.high)
            > UNLIKE_BEYOND * (scale.high - scale.low)
        ]
        warnings = [f"unlike the training images: {', '.join(unlike[:3])}"] if unlike else []
        if missing:
            warnings.append(f"graded without {', '.join(missing)}, which the model was trained with")
        if self.order_assumed:
            warnings.append("nobody has confirmed the order of the model's classes")
        return "; ".join(warnings)


def scales_of(images: Sequence[Features], names: Sequence[str]) -> dict[str, Scale]:
    """Finds each feature's mean, deviation and range among the images.

    Far outliers are left out, so that one file in the wrong unit cannot flatten the rest.
    """
    scales = {}
    for name, values in zip(names, feature_matrix(images, names).T, strict=True):
        low, high = np.quantile(values, [0.05, 0.95])
        kept = values[(values >= low - 2 * (high - low)) & (values <= high + 2 * (high - low))]
        kept = kept if np.ptp(kept) else values
        scales[name] = Scale(
            float(kept.mean()), float(kept.std()) or 1.0, float(kept.min()), float(kept.max())
        )
    return scales


def standardised(images: Sequence[Features], scales: dict[str, Scale]) -> np.ndarray:
    """Converts features to deviations from their training means, [image, input].

    Values are held to the training range, and gaps get the mean.
    """
    mean, sd, low, high = np.array([(each.mean, each.sd, each.low, each.high) for each in scales.values()]).T
    return np.nan_to_num((np.clip(feature_matrix(images, list(scales)), low, high) - mean) / sd)

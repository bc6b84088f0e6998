"""Tables as people read them, on pages and in the report."""

import pandas as pd

from core.figures.benchmark import PREDICTOR_NAMES
from core.figures.thermal_grades import GRADER_NAMES
from core.thermal.scoring import RATES

MEASUREMENTS_EXPLAINED = {
    "flag": "What to look at before using this row.",
    "reliable": "False when the flag says that the numbers may be wrong. Means and tests then leave them "
    "out.",
    "corrected": "What a person has corrected in this scan.",
    "fruit_ml": "All inside the skin, with the core's air and any cavities.",
    "tissue_ml": "The same without that air.",
    "core_ml, inner_ml, outer_ml": "The core, the flesh within 12 mm of the skin (outer), and the rest.",
    "darkened_ml, brightened_ml": "Flesh that has lost or gained density since the scan of `compared_with`. "
    "Empty when there is no such scan, or too much noise to judge.",
    "cavity_ml": "Air in the flesh, without the core's.",
    "whole_fruit_change": "The share by which the whole fruit has changed alike, as from a drifting scanner "
    "or water loss. It is never counted as darkened or brightened.",
    "detectable_change, detectable_ml": "The faintest change, as a share of the flesh's level, and the "
    "smallest patch, that could have been seen.",
    "mean_density, porosity": "Relative to juice, and 1 minus that. They need a calibration.",
    "fruit_mean and the like": "Means in the scan's `units`, air included.",
}
MODALITY_NAMES = {"ct": "CT slices", "radiograph": "radiographs"}
GRADERS_EXPLAINED = (
    "The ANFIS is a set of if-then rules learned from the graded images; the other models are there to "
    "compare it with. APRE goes by colour alone. Kappa is 1 for full agreement and 0 for chance. Mean "
    'one-against-rest accuracy is the thermal paper\'s "accuracy". Even guessing scores well on it.'
)
CLASSES_EXPLAINED = (
    "Counts of images: rightly given the grade (TP), rightly not given it (TN), wrongly given it (FP), and "
    "wrongly not given it (FN)."
)
PREDICTORS_EXPLAINED = (
    "A network is worth having only if it beats the simple predictors: one score for all fruit, a score from "
    "the time in storage, a score from density measurements, and one from the volume that has darkened "
    "since the fruit's first scan."
)
BASELINES_EXPLAINED = (
    "A heatmap explains the step from a baseline's score to the fruit's. The longitudinal baseline is the "
    "same fruit's earlier scan. A good baseline gets the best score, as sound fruit does. Black and zero "
    "images are no fruit, and can be given any number."
)


def with_interval(table: pd.DataFrame, column: str, style: str) -> list[str]:
    ends = zip(table[column], table[f"{column}_low"], table[f"{column}_high"], strict=True)
    return [f"{value:{style}} ({low:{style}} to {high:{style}})" for value, low, high in ends]


def worded_benchmark(rows: pd.DataFrame, *, by: dict[str, str]) -> pd.DataFrame:
    """`by` holds the columns that tell the rows apart, with their headings."""
    named = rows.replace({"predictor": PREDICTOR_NAMES, "modality": MODALITY_NAMES})
    return (
        named[list(by)]
        .rename(columns=by)
        .assign(
            **{
                "Apples": rows.n_apples,
                "Mean error (MAE)": with_interval(rows, "mae", ".2f"),
                "Sound or disordered right": with_interval(rows, "accuracy", ".0%"),
            }
        )
    )


def worded_baselines(rows: pd.DataFrame) -> pd.DataFrame:
    outputs = [
        f"{mean:.2f}" + (f" ± {sd:.2f}" if sd >= 0.005 else "")
        for mean, sd in zip(rows["mean"], rows.sd, strict=True)
    ]
    return pd.DataFrame(
        {
            "Images": rows.modality.map(MODALITY_NAMES),
            "Network": rows.task,
            "Baseline": rows.baseline,
            "Fruit": rows.group,
            "Score given to the baseline": outputs,
            "Apples": rows.n_apples,
            "Note": rows.note,
        }
    )


def worded_graders(pooled: pd.DataFrame) -> pd.DataFrame:
    rates = {"sensitivity": "Sensitivity", "specificity": "Specificity", "precision": "Precision", "f1": "F1"}
    return pd.DataFrame(
        {
            "Model": pooled.model.map(GRADER_NAMES),
            "Images": pooled.n_images,
            "Fruit": pooled.n_fruit,
            "Accuracy (95% interval)": with_interval(pooled, "accuracy", ".1%"),
            "Quadratic kappa": pooled.kappa.round(3),
            "Mean one-against-rest accuracy": pooled.mean_class_accuracy.map("{:.1%}".format),
            **{heading: pooled[column].map("{:.1%}".format) for column, heading in rates.items()},
        }
    )


def worded_classes(classes: pd.DataFrame, names: dict[int, str]) -> pd.DataFrame:
    counts = {column.upper(): classes[column] for column in ("tp", "tn", "fp", "fn")}
    rates = {
        column.replace("_", " ").capitalize(): classes[column].map("{:.1%}".format, na_action="ignore")
        for column in RATES
    }
    return pd.DataFrame({"Grade": [f"{grade} {names[grade]}" for grade in classes.grade], **counts, **rates})

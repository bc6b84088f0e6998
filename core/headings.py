"""Our columns' names as people read them: on pages, in the report and in the list of changes."""

import re
from collections.abc import Iterable

MEASURES = {
    "darkened_ml": "Darkened volume (mL)",
    "brightened_ml": "Brightened volume (mL)",
    "cavity_ml": "Cavity volume (mL)",
    "fruit_ml": "Fruit volume (mL)",
    "tissue_ml": "Tissue volume (mL)",
    "whole_fruit_change": "Change of the whole fruit alike",
    "core_ml": "Core volume (mL)",
    "inner_ml": "Volume of the inner flesh (mL)",
    "outer_ml": "Volume of the outer flesh (mL)",
    "porosity": "Porosity of the fruit",
    "core_porosity": "Porosity of the core",
    "inner_porosity": "Porosity of the inner flesh",
    "outer_porosity": "Porosity of the outer flesh",
    "mean_density": "Density of the fruit",
    "core_density": "Density of the core",
    "inner_density": "Density of the inner flesh",
    "outer_density": "Density of the outer flesh",
    "fruit_mean": "Mean of the fruit",
    "core_mean": "Mean of the core",
    "inner_mean": "Mean of the inner flesh",
    "outer_mean": "Mean of the outer flesh",
}
"""Those that can be followed and compared. The unit of a `_mean` is the scan's."""
TRIAL = {
    "storage_weeks": "Weeks of storage",
    "shelf_days": "Days of shelf life",
    "storage_start": "Start of storage",
    "storage_end": "Day of removal",
    "harvest_date": "Day of harvest",
    "cut_date": "Day of cutting",
    "temperature_c": "Temperature (°C)",
    "o2_kpa": "O₂ (kPa)",
    "co2_kpa": "CO₂ (kPa)",
    "browning_score": "Browning score",
}
HEADINGS = {
    **MEASURES,
    **TRIAL,
    "apple_id": "Apple",
    "p": "p",
    "scan_id": "Scan number",
    "image_id": "Image number",
    "job_id": "Job",
    "change_id": "Change",
    "changed_at": "When",
    "field": "What",
    "voxel_mm": "Voxel size (mm)",
    "native_voxel_mm": "Native voxel size (mm)",
    "split": "Used for",
    "grade_name": "Class",
    "output": "Score before rounding",
}
WORDS = {"mae": "mean error", "sd": "standard deviation", "std": "standard deviation"}
UNITS = {
    "ml": "mL",
    "mm": "mm",
    "c": "°C",
    "k": "K",
    "deg": "°",
    "kpa": "kPa",
    "percent": "%",
    "px": "pixels",
}
_IN_SENTENCES = re.compile(rf"(?<![\w-])(?:{'|'.join(name for name in MEASURES | TRIAL if '_' in name)})\b")


def heading(column: str) -> str:
    """Such as "Skin gap (mm)" for skin_gap_mm. What is not spelt like our columns stays as it was typed."""
    if column in HEADINGS or not re.fullmatch(r"[a-z][a-z0-9]*([_ ][a-z0-9]+)*", column):
        return HEADINGS.get(column, column)
    words = column.split("_")
    unit = f" ({UNITS[words.pop()]})" if words[1:] and words[-1] in UNITS else ""
    text = re.sub(r"^n ", "number of ", " ".join(WORDS.get(word, word) for word in words))
    return text[0].upper() + text[1:] + unit


def headings(columns: Iterable[str]) -> dict[str, str]:
    """Columns that would share a heading keep their own names."""
    worded = {column: heading(column) for column in columns}
    texts = list(worded.values())
    return {column: text if texts.count(text) == 1 else column for column, text in worded.items()}


def in_words(text: str) -> str:
    """Spells out our own columns in a result. Advice keeps their names, which a command needs."""
    return _IN_SENTENCES.sub(lambda column: within_a_sentence(column[0]), text)


def within_a_sentence(column: str) -> str:
    """The heading in lower case, but for a formula. A sentence gives a volume's unit with its number."""
    text = heading(column).removesuffix(" (mL)")
    return text[0].lower() + text[1:] if text[1].islower() else text

"""What a model makes of one of the study's images, and why."""

import pandas as pd
import streamlit as st

from dashboard.widgets.fired_rules import show_fired_rules
from dashboard.widgets.messages import as_text
from pomescope import Study
from pomescope.topics.thermal_graders import DEFAULT_GRADER, Split

ORIGINS = {
    "test": "It was trained without this fruit, so it can differ from the model for new fruit.",
    "train": "It was trained on this image.",
}


def show_verdict(study: Study, row: pd.Series) -> None:
    """`row` is the image's in the thermal_images table, or in a cell of one model's confusion matrix."""
    graders = study.thermal_graders
    model = row.model if pd.notna(row.get("model")) else DEFAULT_GRADER
    grade = f"grade {row.predicted_grade} ({study.thermal_images.grade_names[row.predicted_grade]})"
    quality = f": quality {row.quality_percent:.0f}%" if pd.notna(row.quality_percent) else ""
    st.write(as_text(f"{graders.compared[model]} gives {grade}{quality}. {ORIGINS.get(row.split, '')}"))
    if model in graders.with_rules:
        split: Split = "train" if row.split == "train" else "test"
        show_fired_rules(graders.fired_rules(int(row.image_id), model=model, split=split))

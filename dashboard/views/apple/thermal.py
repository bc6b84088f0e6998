"""An apple's thermal grades through time."""

from typing import Any

import pandas as pd

from core.trial import Apple
from dashboard.widgets.exhibits import show_figure, show_table
from jobs.planning.plan import Plan
from pomescope.tables import thermal


def show(plan: Plan, apple: Apple) -> None:
    from core.figures.thermal_grades import grade_timeline_figure

    images = images_of(plan, apple)
    if images.date.notna().any():
        show_figure(plan, grade_timeline_figure(images.dropna(subset="date")), name="thermal-grades")
    show_table(
        plan, images[list(thermal.IMAGE_COLUMNS)].drop(columns="apple_id").round(1), name="apple-thermal"
    )


def images_of(plan: Plan, apple: Apple) -> pd.DataFrame:
    images = thermal.images(plan)
    return images[images.apple_id == apple.apple_id]


def grade_in_words(image: Any) -> str:
    grades = {"given grade": image.grade, "predicted grade": image.predicted_grade}
    return ", ".join(f"{name} {grade}" for name, grade in grades.items() if pd.notna(grade)) or "not graded"

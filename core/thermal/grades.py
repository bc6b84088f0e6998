"""The thermal paper's five grades, and their bands of quality (its Table 3)."""

GRADE_NAMES = {1: "Very Good", 2: "Good", 3: "Average", 4: "Poor", 5: "Very Poor"}
BAND_PERCENT = 20


def middle_percent(grade: float) -> float:
    """Returns the quality in the middle of a grade's band: 90 for grade 1, down to 10 for grade 5."""
    return 100 - BAND_PERCENT * (grade - 0.5)

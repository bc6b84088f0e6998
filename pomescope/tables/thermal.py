"""Tables of the thermal images and their graders."""

import pandas as pd

from core.thermal import scoring
from jobs.planning.plan import Plan
from jobs.planning.scopes import images_alone, thermal_trial
from jobs.stages import thermal, thermal_graders
from jobs.stages.thermal_masks import mask_standings, measured_images
from pomescope.tables.building import typed_table

IMAGE_COLUMNS = {
    "file": "str",
    "apple_id": "str",
    "date": "object",
    "grade": "Int64",
    "predicted_grade": "Int64",
    "quality_percent": "float64",
    "split": "str",
    "flag": "str",
    "image_id": "int64",
    "grade_name": "str",
    "fold": "Int64",
    "mask": "str",
}
VERDICT_COLUMNS = ("predicted_grade", "quality_percent", "split", "fold", "warning")
COLUMNS = {
    "confusion": scoring.CONFUSION_COLUMNS,
    "metrics": scoring.METRICS_COLUMNS,
    "per_class": scoring.CLASS_COLUMNS,
    "pooled": scoring.POOLED_COLUMNS,
}


def images(plan: Plan) -> pd.DataFrame:
    """Every image, with its features and the default ANFIS's grade as far as those are current."""
    return plan.within(thermal_trial).once(_images)


def _ungraded_images(plan: Plan) -> pd.DataFrame:
    masks = mask_standings(plan)
    rows = (
        vars(image) | {"date": image.day, "mask": masks[image.image_id].state}
        for image in plan.snapshot.thermal_images
    )
    table = typed_table(rows, IMAGE_COLUMNS).set_index("image_id", drop=False)
    measured = measured_images(plan)
    return table if measured is None else table.assign(flag=measured.pop("flag")).join(measured)


def _images(plan: Plan) -> pd.DataFrame:
    table = plan.within(images_alone).once(_ungraded_images)
    table = table.assign(grade_name=table.grade.map(plan.snapshot.grade_names).astype("str"))
    graded = report("predictions", plan)
    if len(graded):
        # An image's first row is from the grader that has not seen it.
        graded = (
            graded[graded.model == thermal_graders.DEFAULT_GRADER].drop_duplicates("key").set_index("key")
        )
        table = table.assign(**{name: graded[name] for name in VERDICT_COLUMNS})
    return table.reset_index(drop=True)


def report(name: str, plan: Plan) -> pd.DataFrame:
    if result := plan.result(thermal.STAGE, thermal_graders.GRADERS):
        return pd.read_parquet(plan.folder(result, "touched") / f"{name}.parquet")
    return pd.DataFrame(columns=COLUMNS.get(name, []))

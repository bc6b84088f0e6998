"""Takes phantoms through the public library, as a scientist would."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pomescope
from benchmarks.phantoms import files
from benchmarks.phantoms.conditions import Pair

Row = dict[str, Any]
"""Of one of a study's tables, without its empty cells."""


def run(folder: Path, pairs: Iterable[tuple[str, Pair]], stage: str) -> pomescope.Study:
    sheet, tree = files.write(folder, pairs)
    study = pomescope.create(folder / "study", quiet=True)
    study.import_sheet(sheet)
    study.import_scans(tree, units="density")
    try:
        study.run(stage)
    except pomescope.JobsFailed as failure:
        print(failure)  # The other jobs are done, and their results still count.
    return study


def rows(study: pomescope.Study, table: str, apple_ids: Iterable[str]) -> dict[str, list[Row]]:
    """Each apple's rows for its first and second scan. A scan that the table lacks has an empty one."""
    found = {}
    with contextlib.suppress(pomescope.InputError):
        for _, row in study.table(table).iterrows():
            found[row.apple_id, str(row.scan_date)] = row.dropna().to_dict()
    return {apple_id: [found.get((apple_id, date), {}) for date in files.DATES] for apple_id in apple_ids}

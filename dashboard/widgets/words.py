"""The stages and states that scripts and commands name, as a page words them."""

from core.wording import listed
from pomescope.status import Note

STAGES = {
    "reconstruct": "Reconstruction",
    "register": "Registration",
    "measure": "Measuring",
    "train": "Training",
    "benchmark": "Testing the networks",
    "explain": "Heatmaps",
    "thermal": "Thermal grading",
    "import scans": "Importing scans",
    "import trays": "Importing trays",
    "import thermal": "Importing thermal images",
    "calibrate": "Calibration",
    "grade": "Grading new fruit",
    "check": "Checking the study",
    "estimate": "Timing the training",
    "demo": "Simulating the demo",
}
"""And the actions, which are queued like them."""
STATES = {"current": "done", "stale": "out of date", "skipped": "left out"}
NOTES = {
    "failed": "failed for",
    "cancelled": "was cancelled for",
    "flagged": "raised a flag for",
    "skipped": "left out",
}


def stage_name(stage: str) -> str:
    return STAGES.get(stage, stage)


def state_name(state: str) -> str:
    return STATES.get(state, state)


def note_in_words(note: Note) -> str:
    titles = listed(note.titles, separator="; ")
    return f"{stage_name(note.stage)} {NOTES[note.kind]} {titles}: {note.reason}"

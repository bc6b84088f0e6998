"""When the frames of a sequence were taken."""

from datetime import datetime

import numpy as np


def elapsed_s(times: list[datetime | None]) -> np.ndarray | None:
    """Counts seconds since the first frame, if every frame has a time of its own."""
    known = [time for time in times if time]
    if len(known) < max(len(times), 2):
        return None
    seconds = np.array([(time - known[0]).total_seconds() for time in known])
    return seconds if (np.diff(seconds) > 0).all() else None

"""The price of each sorting threshold: brown fruit passed against sound fruit discarded."""

import numpy as np
import pandas as pd

from core.learning.scores import THRESHOLDS, sorting_mistakes
from core.trial import HEALTHY


def threshold_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Counts the mistakes in one cell's `predictions`, when fruit at or over each threshold is discarded.

    A share is NaN when there is no fruit of its kind.
    """
    scores = predictions["browning_score"].to_numpy()
    passed, discarded = sorting_mistakes(scores, predictions["output"].to_numpy())
    brown, sound = np.count_nonzero(scores > HEALTHY), np.count_nonzero(scores == HEALTHY)
    return pd.DataFrame(
        {
            "threshold": THRESHOLDS,
            "brown_passed": passed,
            "n_brown": brown,
            "brown_passed_share": passed / (brown or np.nan),
            "sound_discarded": discarded,
            "n_sound": sound,
            "sound_discarded_share": discarded / (sound or np.nan),
        }
    )

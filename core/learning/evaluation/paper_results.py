"""The CT paper's own figures, on its real Braeburn apples, to show beside a study's.

It is "Longitudinal CT Scanning for Explainable Early Detection of Postharvest Disorders: The 'Braeburn'
Browning Case".
"""

import pandas as pd

PAPER_LABEL = "published (real Braeburn apples)"

_TEST_APPLES = {"detection": 15, "prediction": 10}
_TABLE_3 = {
    ("ct", "detection"): {"image": (0.33, 0.967), "apple": (0.20, 1.0)},
    ("ct", "prediction"): {"image": (0.19, 0.906), "apple": (0.00, 1.0)},
    ("radiograph", "detection"): {"image": (0.43, 0.857), "apple": (0.40, 0.867)},
    ("radiograph", "prediction"): {"image": (0.63, 0.786), "apple": (0.60, 0.8)},
}
_TABLE_4 = {
    ("ct", "detection", "prediction"): (1.04, 0.854, 0.0),
    ("ct", "prediction", "detection"): (1.56, 0.014, 0.878),
    ("radiograph", "detection", "prediction"): (1.09, 0.676, 0.0),
    ("radiograph", "prediction", "detection"): (1.21, 0.04, 0.604),
}


def paper_benchmark() -> pd.DataFrame:
    """Returns the paper's Tables 3 and 4. What it does not report is NaN."""
    own = [
        (modality, task, task, level, _TEST_APPLES[task], mae, accuracy, None, None)
        for (modality, task), levels in _TABLE_3.items()
        for level, (mae, accuracy) in levels.items()
    ]
    across = [
        (*cell, "image", _TEST_APPLES[cell[2]], mae, None, *shares)
        for cell, (mae, *shares) in _TABLE_4.items()
    ]
    columns = ["modality", "trained_on", "tested_on", "level", "n_apples", "mae", "accuracy"]
    return pd.DataFrame(own + across, columns=[*columns, "share_1", "share_4"]).assign(source=PAPER_LABEL)

"""A mask that was drawn in another program and saved as a picture."""

from pathlib import Path

import numpy as np

from core.errors import InputError
from core.formats.thermal.reader import read_thermal


def read_mask_picture(path: Path) -> np.ndarray:
    """The fruit is the value that fills less of the border, since programs differ on which is white."""
    picture = read_thermal(path)
    values = picture.still
    low, high = np.nanmin(values), np.nanmax(values)
    share = (values - low) / ((high - low) or 1)
    # Soft brushes and JPEG leave a few values in between.
    if picture.is_sequence or np.mean(abs(share - 0.5) < 0.45) > 0.05 or low == high:
        raise InputError(f"{path} is no mask. Save one picture with the fruit in white on black.")
    mask = share > 0.5
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return np.asarray(~mask if border.mean() > 0.5 else mask)

"""Known transforms to plant in tests."""

import numpy as np
from scipy.spatial.transform import Rotation

from core.ct.transform import Similarity


def similarity_about(centre_mm=(0, 0, 0), *, turn_deg=(0, 0, 0), scale=1.0, shift_mm=(0, 0, 0)):
    """Turns and scales about the centre, then shifts. `turn_deg` is the axis times the angle."""
    matrix = scale * Rotation.from_rotvec(turn_deg, degrees=True).as_matrix()
    return Similarity(matrix, np.add(centre_mm, shift_mm) - matrix @ centre_mm)

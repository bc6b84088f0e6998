"""Where a simulated fruit lies in the scanner."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from core.ct.transform import Similarity


@dataclass(frozen=True)
class Pose:
    """Shrunk by `scale`, turned about its stem, tilted, and then shifted. Angles are anticlockwise."""

    turn_deg: float = 0.0
    tilt_deg: tuple[float, float] = (0.0, 0.0)
    """A rotation vector's x and y."""
    shift_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Where the core's centre ends up, as (x, y, z)."""
    scale: float = 1.0

    @property
    def matrix(self) -> np.ndarray:
        """4 x 4, from tissue coordinates to a Volume's (x, y, z) in mm.

        `later.matrix @ inv(first.matrix)` takes a point of the first scan to the same tissue in the later.
        """
        turn = Rotation.from_rotvec([0, 0, self.turn_deg], degrees=True)
        tilt = Rotation.from_rotvec([*self.tilt_deg, 0], degrees=True)
        matrix = np.eye(4)
        matrix[:3, :3] = self.scale * (tilt * turn).as_matrix()
        matrix[:3, 3] = self.shift_mm
        return matrix

    @property
    def similarity(self) -> Similarity:
        """The same as `matrix`."""
        return Similarity(self.matrix[:3, :3], np.array(self.shift_mm, float))


UPRIGHT = Pose()


def random_pose(
    rng: np.random.Generator, *, max_tilt_deg: float = 10.0, max_shift_mm: float = 3.0, scale: float = 1.0
) -> Pose:
    """Draws a pose as a hand puts a fruit down: stem roughly up, at any turn."""
    tilt, towards = rng.uniform(0, max_tilt_deg), rng.uniform(0, 2 * np.pi)
    x, y, z = rng.uniform(-max_shift_mm, max_shift_mm, 3).tolist()
    tilt_deg = float(tilt * np.cos(towards)), float(tilt * np.sin(towards))
    return Pose(rng.uniform(0, 360), tilt_deg, (x, y, z), scale)

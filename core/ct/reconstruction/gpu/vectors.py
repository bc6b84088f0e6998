"""A scan's geometry in the words of tomosipo and ASTRA: four vectors a view."""

import numpy as np

from core.ct.geometry import ConeGeometry, rays_of


def detector_matrices(geometry: ConeGeometry) -> np.ndarray:
    """Returns the geometry's `upright_matrices`, with columns counted on the rolled detector itself."""
    shifts = geometry.row_shifts()
    per_row = np.tan(np.radians(geometry.roll_deg))
    return np.array([[1, -per_row, -shifts[0]], [0, 1, 0], [0, 0, 1]]) @ geometry.upright_matrices()


def cone_vectors(matrices: np.ndarray, shape: tuple[int, int]) -> dict[str, np.ndarray]:
    """Computes `tomosipo.cone_vec`'s vectors, each `[view, (z, y, x)]` in mm, for (rows, columns) pixels."""
    sources, to_rays = rays_of(matrices)
    centre = np.array([(shape[1] - 1) / 2, (shape[0] - 1) / 2, 1])
    vectors = {
        "src_pos": sources,
        "det_pos": sources + to_rays @ centre,
        "det_u": to_rays[:, :, 0],
        "det_v": to_rays[:, :, 1],
    }
    return {name: vector[:, ::-1].copy() for name, vector in vectors.items()}

"""Robust Gauss-Newton steps that carry landmarks of the reference onto the moving scan.

The moving scan's values are modelled as the reference's times a gain that may slope across the fruit and
differ in its middle, plus an offset and a difference in sharpness. Landmarks that this cannot explain
(lesions, a cup) lose weight.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from scipy.spatial.transform import Rotation

from core.ct.registration.spline import holds, sample, spline_at
from core.ct.volume import Volume

POSE_TERMS = 7
"""Three of rotation, three of shift and one of scale."""
LEAST_TOLERANCE = 0.02
"""Of the flesh's level. Even without noise, interpolation leaves differences of this size at edges."""
TOLERANCE_MEDIANS = 4.0
"""The misfit, in median misfits, at which a landmark keeps a quarter of its weight."""


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Points of the reference in mm from its fruit's centre, with what one image shows at them."""

    offsets_mm: np.ndarray
    gradients: np.ndarray
    shading: np.ndarray
    """Columns whose weighted sum models the moving scan's values. The first is the reference's own."""

    def __getitem__(self, chosen: np.ndarray) -> "Landmarks":
        return Landmarks(self.offsets_mm[chosen], self.gradients[chosen], self.shading[chosen])

    def shaded_by(self, gains: np.ndarray) -> "Landmarks":
        """Lets the moving scan's gain also follow this pattern, which has a value for each landmark."""
        return replace(self, shading=np.column_stack([self.shading, self.shading[:, 0] * gains]))


@dataclass(frozen=True, eq=False)
class Poses:
    """Candidates along the first axis. Each takes a landmark's offset to `matrix @ offset + centre_mm`."""

    matrices: np.ndarray
    centres_mm: np.ndarray

    def __getitem__(self, chosen: np.ndarray | list[int]) -> "Poses":
        return Poses(self.matrices[chosen], self.centres_mm[chosen])


def landmarks_in(image: Volume, points_mm: np.ndarray, centre_mm: np.ndarray, *, shaded: bool) -> Landmarks:
    """Reads the image at the points, dropping those outside it.

    Unless `shaded`, the model is only a gain and an offset, which is safer far from the answer.
    """
    values, gradients = sample(image, points_mm)
    offsets_mm = points_mm - centre_mm
    columns = [values, np.ones_like(values)]
    if shaded:
        step_mm = image.voxel_mm * gradients / (np.linalg.norm(gradients, axis=1, keepdims=True) + 1e-12)
        curvature = sample(image, points_mm + step_mm)[0] + sample(image, points_mm - step_mm)[0] - 2 * values
        across = offsets_mm.T / np.abs(offsets_mm).max()
        # A browned core has less contrast. One gain for it and the skin would shift the skin, and the scale.
        inner = np.clip((0.75 - np.linalg.norm(across, axis=0)) / 0.15, 0, 1)
        columns += [curvature, values * inner, *(values * across)]
    shading = np.column_stack(columns)
    return Landmarks(offsets_mm, gradients, shading)[np.isfinite(shading.sum(axis=1))]


def refined(
    poses: Poses, landmarks: Landmarks, image: Volume, *, steps: int, settled_mm: float, near: bool
) -> tuple[Poses, np.ndarray]:
    """Improves the poses. Also returns misfits [pose, landmark] before the last step, NaN outside.

    `near` says that the poses are already within a voxel or so.
    """
    matrices, centres_mm = poses.matrices.copy(), poses.centres_mm.copy()
    count, terms = len(matrices), POSE_TERMS + landmarks.shading.shape[1]
    shades = np.eye(1, terms - POSE_TERMS).repeat(count, axis=0)
    misfits = np.full((count, len(landmarks.offsets_mm)), np.nan)
    tolerances = np.full(count, 0.1 if near else 0.3)
    radius_mm = float(np.abs(landmarks.offsets_mm).max())
    moving = np.ones(count, bool)
    for _ in range(steps):
        normals, slopes = np.zeros((count, terms, terms)), np.zeros((count, terms))
        for pose in np.flatnonzero(moving):
            tolerances[pose] = _accumulate(
                image.stored,
                matrices[pose] / image.voxel_mm,
                (centres_mm[pose] - image.origin_mm) / image.voxel_mm,
                (landmarks.offsets_mm, landmarks.gradients, landmarks.shading),
                shades[pose],
                (tolerances[pose], radius_mm / image.voxel_mm, 0.2 if near else 0.0),
                (normals[pose], slopes[pose], misfits[pose]),
            )
        normals += np.eye(terms) * (1e-7 * np.abs(normals).max(axis=(1, 2), keepdims=True) + 1e-12)
        step = np.linalg.solve(normals, -slopes[..., None])[..., 0]
        voxels = np.linalg.norm(step[:, :POSE_TERMS], axis=1)
        step /= np.maximum(voxels / 1.5, 1)[:, None]  # a gradient says little beyond a voxel or two
        step_mm = step[:, :POSE_TERMS] * image.voxel_mm
        turns = Rotation.from_rotvec(step_mm[:, :3] / radius_mm).as_matrix()
        matrices = np.exp(step_mm[:, 6] / radius_mm)[:, None, None] * turns @ matrices
        centres_mm += step_mm[:, 3:6]
        shades += step[:, POSE_TERMS:]
        shades[:, 0] = shades[:, 0].clip(0.5, 2)  # or a gain of zero would explain empty air perfectly
        moving &= voxels * image.voxel_mm > settled_mm
        if not moving.any():
            break
    return Poses(matrices, centres_mm), misfits


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc", "arcp", "nsz"})
def _accumulate(
    voxels: np.ndarray,
    matrix: np.ndarray,
    centre: np.ndarray,
    landmarks: tuple[np.ndarray, np.ndarray, np.ndarray],
    shade: np.ndarray,
    settings: tuple[float, float, float],
    sums: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> float:
    """Fills in one pose's normal equations and misfits, in moving voxels. Returns the next tolerance.

    The slope is the mean of both scans' gradients. Noise in it looks like stiffness and would slow the turn
    about the stem to a crawl, so a share of the two gradients' disagreement is taken off again.
    """
    offsets, gradients, shading = landmarks
    tolerance, radius, discount = settings
    normal, slope, misfits = sums
    to_moving = matrix * (shade[0] * 3 / (matrix * matrix).sum())
    rows = np.zeros((len(slope) + 1, len(offsets)), np.float32)
    noise = np.zeros((POSE_TERMS, len(offsets)), np.float32)
    for n in range(len(offsets)):
        arm = _turned(matrix, offsets, n)
        x, y, z = arm[0] + centre[0], arm[1] + centre[1], arm[2] + centre[2]
        if not holds(voxels, x, y, z):
            misfits[n] = np.nan
            continue
        misfit, gx, gy, gz = spline_at(voxels, x, y, z)
        for term in range(len(shade)):
            misfit -= shade[term] * shading[n, term]
        misfits[n] = abs(misfit)
        root = 1 / (1 + (misfit / tolerance) ** 2)  # of the Geman-McClure weight
        hx, hy, hz = _turned(to_moving, gradients, n)
        _set_motion(rows, n, arm, (gx + hx, gy + hy, gz + hz), root / 2, radius)
        _set_motion(noise, n, arm, (gx - hx, gy - hy, gz - hz), root, radius)
        for term in range(len(shade)):
            rows[POSE_TERMS + term, n] = -root * shading[n, term]
        rows[-1, n] = root * misfit
    for a in range(len(slope)):
        slope[a] = _dot(rows[a], rows[-1])
        for b in range(a + 1):
            normal[a, b] = _dot(rows[a], rows[b])
            if discount and a < POSE_TERMS:
                normal[a, b] -= discount * _dot(noise[a], noise[b])
            normal[b, a] = normal[a, b]
    return max(LEAST_TOLERANCE, TOLERANCE_MEDIANS * np.nanmedian(misfits[:: 1 + len(misfits) // 400]))


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _turned(matrix: np.ndarray, vectors: np.ndarray, row: int) -> tuple[float, float, float]:
    x, y, z = vectors[row, 0], vectors[row, 1], vectors[row, 2]
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z,
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z,
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z,
    )


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _set_motion(
    rows: np.ndarray,
    n: int,
    arm: tuple[float, float, float],
    gradient: tuple[float, float, float],
    weight: float,
    radius: float,
) -> None:
    """How a value changes when each term of the pose moves the skin by one voxel."""
    x, y, z = arm[0] / radius, arm[1] / radius, arm[2] / radius
    gx, gy, gz = weight * gradient[0], weight * gradient[1], weight * gradient[2]
    rows[0, n], rows[1, n], rows[2, n] = y * gz - z * gy, z * gx - x * gz, x * gy - y * gx
    rows[3, n], rows[4, n], rows[5, n] = gx, gy, gz
    rows[6, n] = x * gx + y * gy + z * gz


@njit(cache=True, nogil=True, fastmath=True)
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """Not BLAS, whose threads would make the last digits depend on the machine's cores."""
    total = np.float32(0)
    for n in range(len(first)):
        total += first[n] * second[n]
    return float(total)

"""The default method: try every rotation roughly, then refine fewer and fewer poses on finer images."""

import numpy as np
from scipy.spatial.transform import Rotation

from core.ct.registration.harmonics import DEGREES, likely_rotations
from core.ct.registration.preparation import PreparedScan, points_of
from core.ct.registration.refinement import LEAST_TOLERANCE, Landmarks, Poses, landmarks_in, refined
from core.ct.registration.sharpness import equally_sharp
from core.ct.registration.spline import sample
from core.ct.transform import Similarity
from core.ct.volume import Volume

COARSE_POINTS, SMOOTH_POINTS, FINE_POINTS = 600, 3000, 24_000
UPRIGHT_STARTS = 10
LIKELY_STARTS, FINALISTS = 24, 6
THOROUGHNESS = 4
"""How many times as many starts and finalists a thorough search has."""
SAME_POSE_DEG = 8.0
PATCH_RADII = 0.2
OVERTURNED_PENALTY = 1.05
"""A fruit that is the same both ways up was most likely scanned the same way up."""


def aligned(reference: PreparedScan, moving: PreparedScan, *, thorough: bool = False) -> Similarity:
    """Finds the transform from the reference to the moving scan. `thorough` tries more starts."""
    effort = THOROUGHNESS if thorough else 1
    points_mm = _edge_points(reference, 2 * FINE_POINTS)
    centre_mm, radius_mm = reference.centre_mm, reference.radius_mm

    poses = _starts(reference, moving, LIKELY_STARTS * effort)
    marks = landmarks_in(reference.coarse, points_mm[:COARSE_POINTS], centre_mm, shaded=False)
    poses, misfits = refined(poses, marks, moving.coarse, steps=8, settled_mm=radius_mm / 300, near=False)
    poses = _best_distinct(poses, misfits, FINALISTS * effort)

    marks = landmarks_in(reference.smooth, points_mm[:SMOOTH_POINTS], centre_mm, shaded=True)
    poses, misfits = refined(poses, marks, moving.smooth, steps=8, settled_mm=radius_mm / 1000, near=False)
    poses = _best_distinct(poses, misfits, 1)

    reference_image, image = equally_sharp(reference, moving)
    marks, voxel_mm = _fine_landmarks(reference_image, points_mm, centre_mm), image.voxel_mm
    poses, misfits = refined(poses, marks, image, steps=6, settled_mm=voxel_mm / 50, near=True)
    marks = marks[_unchanged(marks.offsets_mm / radius_mm, misfits[0])]
    poses, _ = refined(poses, marks, image, steps=8, settled_mm=voxel_mm / 300, near=True)
    return Similarity(poses.matrices[0], poses.centres_mm[0] - poses.matrices[0] @ centre_mm)


def _edge_points(scan: PreparedScan, count: int) -> np.ndarray:
    """Seeded points where the image is steep. The even rows are near the skin and the odd rows inside."""
    steepness = np.sqrt(sum(slope**2 for slope in np.gradient(scan.smooth.stored)))
    near_skin = ~scan.inside & (scan.smooth.stored > 0.03)
    rng = np.random.default_rng(0)
    points_mm = np.empty((count, 3))
    for first, region in enumerate([near_skin, scan.inside if scan.inside.any() else near_skin]):
        weights = steepness[region].astype(float)
        if first:
            # Noise is steep everywhere, and the core would outweigh all fainter detail.
            weights = np.sqrt((weights - 1.5 * np.median(weights)).clip(0)) + 0.01
        totals = np.cumsum(weights)
        drawn = np.searchsorted(totals, np.linspace(0, totals[-1], count // 2, endpoint=False))
        points_mm[first::2] = points_of(scan.smooth, region)[rng.permutation(drawn)]
    return points_mm + scan.smooth.voxel_mm * rng.uniform(-0.5, 0.5, points_mm.shape)


def _starts(reference: PreparedScan, moving: PreparedScan, count: int) -> Poses:
    likely = likely_rotations(_balanced(reference), _balanced(moving), count=count, apart_deg=20)
    upright = Rotation.from_rotvec(np.outer(np.arange(UPRIGHT_STARTS), [0, 0, 2 * np.pi / UPRIGHT_STARTS]))
    matrices = np.concatenate([upright.as_matrix(), likely]) * moving.radius_mm / reference.radius_mm
    return Poses(matrices, np.tile(moving.centre_mm, (len(matrices), 1)))


def _balanced(scan: PreparedScan) -> np.ndarray:
    """Harmonics in which no shell outweighs the others however brown it is, and the skin counts most."""
    harmonics = scan.harmonics * np.sqrt(DEGREES)[:, None]
    harmonics /= np.linalg.norm(harmonics, axis=(1, 2), keepdims=True) + 0.03
    harmonics[0] *= 2
    return harmonics


def _best_distinct(poses: Poses, misfits: np.ndarray, count: int) -> Poses:
    unseen = np.isnan(misfits)
    misfits = np.where(unseen, 1.0, misfits)
    tolerance = max(2 * float(np.median(misfits, axis=1).min()), 0.01)
    costs = np.log1p(np.minimum(misfits / tolerance, 10) ** 2)
    # A cropped scan hides some landmarks from every pose, so hiding one costs only a mediocre fit.
    costs = np.where(unseen, 1.0, costs).mean(axis=1) + 1e-3
    rotations = poses.matrices / np.cbrt(np.linalg.det(poses.matrices))[:, None, None]
    costs[rotations[:, 2, 2] < 0.5] *= OVERTURNED_PENALTY
    cosines = (np.einsum("aij,bij->ab", rotations, rotations) - 1) / 2
    chosen: list[int] = []
    for pose in np.argsort(costs):
        if (cosines[pose, chosen] < np.cos(np.radians(SAME_POSE_DEG))).all():
            chosen.append(pose)
    return poses[chosen[:count]]


def _fine_landmarks(image: Volume, points_mm: np.ndarray, centre_mm: np.ndarray) -> Landmarks:
    """The steeper half of the points: edges are narrower here than in the image that they were drawn on."""
    steepness = np.nan_to_num((sample(image, points_mm)[1] ** 2).sum(axis=1)).reshape(-1, 2)
    points_mm = points_mm[(steepness >= np.median(steepness, axis=0)).ravel()]
    return landmarks_in(image, points_mm[np.argsort(points_mm[:, 2])], centre_mm, shaded=True)


def _unchanged(offsets_radii: np.ndarray, misfits: np.ndarray) -> np.ndarray:
    """Landmarks in patches that fit. Near a lesion or the cup, even those that seem to fit pull a little."""
    cells = ((offsets_radii - offsets_radii.min(axis=0)) / PATCH_RADII).astype(int)
    patches = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
    means = (np.bincount(patches, np.nan_to_num(misfits)) / np.bincount(patches).clip(1))[patches]
    return means <= 1.5 * np.median(means) + LEAST_TOLERANCE / 4

"""The default method: try every rotation roughly, then refine fewer and fewer poses on finer images."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from core.ct.registration.harmonics import DEGREES, likely_rotations
from core.ct.registration.preparation import PreparedScan
from core.ct.registration.refinement import LEAST_TOLERANCE, Landmarks, Poses, landmarks_in, refined
from core.ct.registration.sharpness import equally_sharp
from core.ct.registration.spline import points_of, sample
from core.ct.registration.texture import chance_match, texture_match
from core.ct.registration.verdict import LEAST_LEAD
from core.ct.transform import Similarity
from core.ct.volume import Volume

COARSE_POINTS, SMOOTH_POINTS, FINE_POINTS = 600, 3000, 24_000
UPRIGHT_STARTS = 10
LIKELY_STARTS, FINALISTS = 24, 6
TEXTURE_STARTS_RARER = 8
"""Texture that shows at all points to one rotation, so few of its starts are needed."""
THOROUGHNESS = 4
"""How many times as many starts and finalists a thorough search has."""
SAME_POSE_DEG = 8.0
PATCH_RADII = 0.2
UNDER_SKIN_RADII = 0.1
OVERTURNED_PENALTY = 1.05
"""A fruit that is the same both ways up was most likely scanned the same way up."""
COARSE_TEXTURE_POINTS = 1000


class Search(NamedTuple):
    transform: Similarity
    finalists: list[Similarity]
    """All poses at which the fruit's edges fit well, such as the other turns of a five-fold core."""


def aligned(reference: PreparedScan, moving: PreparedScan, *, thorough: bool = False) -> Search:
    """Finds the transform from the reference to the moving scan. `thorough` tries more starts."""
    effort = THOROUGHNESS if thorough else 1
    points_mm, with_core_mm = _edge_points(reference)
    # If a first search has failed, a cavity may have taken the core.
    search_mm = points_mm if thorough else with_core_mm
    centre_mm, radius_mm = reference.centre_mm, reference.radius_mm

    poses = _starts(reference, moving, LIKELY_STARTS * effort)
    marks = landmarks_in(reference.coarse, search_mm[:COARSE_POINTS], centre_mm, shaded=False)
    poses, misfits = refined(poses, marks, moving.coarse, steps=8, settled_mm=radius_mm / 300, near=False)
    poses = _best_distinct(poses, misfits, len(misfits))
    some = reference.texture.thinned(COARSE_TEXTURE_POINTS)
    by_texture = np.argmax(
        [texture_match(some, moving.texture, pose) for pose in _transforms(poses, centre_mm)]
    )
    poses = poses[sorted({int(by_texture), *range(min(FINALISTS * effort, len(poses.matrices)))})]

    marks = landmarks_in(reference.smooth, search_mm[:SMOOTH_POINTS], centre_mm, shaded=True)
    poses, misfits = refined(poses, marks, moving.smooth, steps=8, settled_mm=radius_mm / 1000, near=False)
    poses = _best_distinct(poses, misfits, FINALISTS * effort)
    finalists = _transforms(poses, centre_mm)
    poses = poses[[_winner(reference, moving, finalists)]]

    reference_image, image = equally_sharp(reference, moving)
    marks, voxel_mm = _fine_landmarks(reference_image, points_mm, centre_mm), image.voxel_mm
    marks = marks.shaded_by(
        _change_under_skin(reference, moving, marks.offsets_mm, _transforms(poses, centre_mm)[0])
    )
    poses, misfits = refined(poses, marks, image, steps=6, settled_mm=voxel_mm / 50, near=True)
    marks = marks[_unchanged(marks.offsets_mm / radius_mm, misfits[0])]
    poses, _ = refined(poses, marks, image, steps=8, settled_mm=voxel_mm / 300, near=True)
    return Search(_transforms(poses, centre_mm)[0], finalists)


def _transforms(poses: Poses, centre_mm: np.ndarray) -> list[Similarity]:
    return [
        Similarity(matrix, moved_mm - matrix @ centre_mm)
        for matrix, moved_mm in zip(poses.matrices, poses.centres_mm, strict=True)
    ]


def _winner(reference: PreparedScan, moving: PreparedScan, finalists: list[Similarity]) -> int:
    """The first finalist, whose edges fit best, unless the texture speaks clearly for another."""
    textures = reference.texture, moving.texture
    matches = np.array([texture_match(*textures, pose) for pose in finalists])
    lead = (matches.max() - max(matches[0], 0)) / chance_match(*textures, finalists[0])
    return int(matches.argmax()) if lead > LEAST_LEAD else 0


def _edge_points(scan: PreparedScan) -> tuple[np.ndarray, np.ndarray]:
    """Seeded points where the image is steep, for the last steps and for the search.

    The former lie in turn near the skin and inside. Of the latter every third lies in the core, which
    neither rings nor a holder can outweigh then.
    """
    steepness = np.sqrt(sum(slope**2 for slope in np.gradient(scan.smooth.stored)))
    rng = np.random.default_rng(0)

    def drawn(region: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
        totals = np.cumsum(weights, dtype=float)
        rows = np.searchsorted(totals, np.linspace(0, totals[-1], count, endpoint=False))
        jitter_mm = scan.smooth.voxel_mm * rng.uniform(-0.5, 0.5, (count, 3))
        return points_of(scan.smooth, region)[rng.permutation(rows)] + jitter_mm

    near_skin = scan.zones.skin & (scan.smooth.stored > 0.03)
    inside = scan.zones.inside if scan.zones.inside.any() else near_skin
    core = scan.zones.core if scan.zones.core.any() else inside
    # Noise is steep everywhere, and the core would outweigh all fainter detail.
    faint = np.sqrt((steepness[inside] - 1.5 * np.median(steepness[inside])).clip(0)) + 0.01
    skin_mm = drawn(near_skin, steepness[near_skin], FINE_POINTS)
    inside_mm = drawn(inside, faint, FINE_POINTS)
    third = SMOOTH_POINTS // 3
    search_mm = [skin_mm[:third], inside_mm[:third], drawn(core, steepness[core] + 1e-6, third)]
    return np.stack([skin_mm, inside_mm], axis=1).reshape(-1, 3), np.stack(search_mm, axis=1).reshape(-1, 3)


def _starts(reference: PreparedScan, moving: PreparedScan, count: int) -> Poses:
    """Upright turns, the likeliest by shape, and the likeliest by texture, which no holder misleads."""
    upright = Rotation.from_rotvec(np.outer(np.arange(UPRIGHT_STARTS), [0, 0, 2 * np.pi / UPRIGHT_STARTS]))
    by_shape = likely_rotations(_balanced(reference), _balanced(moving), count=count, apart_deg=20)
    by_texture = likely_rotations(
        reference.texture.harmonics,
        moving.texture.harmonics,
        count=count // TEXTURE_STARTS_RARER,
        apart_deg=20,
    )
    matrices = np.concatenate([upright.as_matrix(), by_shape, by_texture])
    return Poses(
        matrices * moving.radius_mm / reference.radius_mm, np.tile(moving.centre_mm, (len(matrices), 1))
    )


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


def _change_under_skin(
    reference: PreparedScan, moving: PreparedScan, offsets_mm: np.ndarray, transform: Similarity
) -> np.ndarray:
    """How much the flesh under each landmark of the skin has brightened; 0 for the other landmarks.

    Where a lesion reaches the skin, the edge is lower. Taken for an edge further in, it would pull the scale.
    """
    smooth, changes = reference.smooth, np.zeros(len(offsets_mm))
    x, y, z = np.rint((reference.centre_mm + offsets_mm - smooth.origin_mm) / smooth.voxel_mm).astype(int).T
    on_skin = ~reference.zones.inside[z, y, x]
    under_mm = reference.centre_mm + (1 - UNDER_SKIN_RADII) * offsets_mm[on_skin]
    change = sample(moving.smooth, transform.apply(under_mm))[0] - sample(smooth, under_mm)[0]
    changes[on_skin] = np.nan_to_num(change).clip(-0.5, 0.5)
    return changes


def _unchanged(offsets_radii: np.ndarray, misfits: np.ndarray) -> np.ndarray:
    """Landmarks in patches that fit. Near a lesion or the cup, even those that seem to fit pull a little."""
    cells = ((offsets_radii - offsets_radii.min(axis=0)) / PATCH_RADII).astype(int)
    patches = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
    means = (np.bincount(patches, np.nan_to_num(misfits)) / np.bincount(patches).clip(1))[patches]
    return means <= 1.5 * np.median(means) + LEAST_TOLERANCE / 4

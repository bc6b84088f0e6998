"""How alike two aligned scans are, in the ways that tell one fruit from another.

Any two apples correlate well as bright balls. A fruit's own marks are the shape of its skin, and the detail
and texture of its flesh.
"""

from dataclasses import replace

import numpy as np

from core.ct.morphology import eroded
from core.ct.pair_evidence import SURE_LEAD, Evidence
from core.ct.registration.fast import Search
from core.ct.registration.harmonics import DIRECTIONS, SOLID_ANGLE_SHARES
from core.ct.registration.preparation import SMOOTHING_RADII, PreparedScan, skin_distances
from core.ct.registration.spline import points_of, sample
from core.ct.registration.texture import chance_match, texture_match
from core.ct.registration.zones import CORE_RADII
from core.ct.transform import Similarity
from core.ct.volume import Volume

FAINTEST_DETAIL = 0.012
"""Of the flesh's level, over one width of the blur."""
LEAST_DETAIL_SHARE, FEWEST_DETAIL_POINTS = 0.004, 50
"""Of the interior. Noise alone marks a smaller share as detail."""
WRONG_TURN_DEG = 25.0
"""Turned by so much, a fruit's texture no longer overlaps itself."""
HOLDER_GAP_RADII = 0.12
"""Where two outlines part by more, one of them has run into a holder, or is cut off."""
CORE_EDGE_SHARE = 0.15
"""The steepest part of the fruit's middle, which is the walls of its locules and seeds."""


def evidence_of(reference: PreparedScan, moving: PreparedScan, search: Search) -> Evidence:
    transform, textures = search.transform, (reference.texture, moving.texture)
    back = transform.inverse()
    wrong_turns = [pose for pose in search.finalists if (back @ pose).rotation_deg > WRONG_TURN_DEG]
    evidence = Evidence(
        scale=transform.scale,
        radius_mm=reference.radius_mm,
        voxel_mm=max(reference.fine.voxel_mm, moving.fine.voxel_mm),
        noise=max(reference.clarity.noise, moving.clarity.noise),
        skin_gap_mm=skin_gap_mm(reference, moving, transform),
        core_angle_deg=core_angle_deg(reference, moving, transform),
        texture_match=texture_match(*textures, transform),
        wrong_turn_match=max((texture_match(*textures, pose) for pose in wrong_turns), default=0.0),
        chance_match=chance_match(*textures, transform),
        texture_share=min(reference.clarity.texture_share, moving.clarity.texture_share),
    )
    if evidence.texture_lead >= SURE_LEAD:
        return evidence
    # Either scan may be the browner of the two.
    found = max(detail_found(reference, moving, transform), detail_found(moving, reference, back))
    return replace(evidence, detail_found=found)


def correlation(reference: PreparedScan, moving: PreparedScan, transform: Similarity) -> float:
    """Pearson's, of the smooth images over the reference fruit's box."""
    lattice = np.zeros(reference.smooth.shape, bool)
    lattice[::3, ::3, ::3] = True
    values = _in_both(reference.smooth, moving.smooth, transform, points_of(reference.smooth, lattice))
    values = values[:, np.isfinite(values).all(axis=0)]
    return float(np.corrcoef(values)[0, 1]) if values.size and values.std(axis=1).all() else 0.0


def skin_gap_mm(reference: PreparedScan, moving: PreparedScan, transform: Similarity) -> float:
    """The distance within which three quarters of the two skins lie, leaving room for a dent or the cup."""
    directions = DIRECTIONS @ transform.matrix.T / transform.scale
    skin_mm = skin_distances(moving.share, transform.apply(reference.centre_mm), directions)
    gaps_mm = np.abs(skin_mm / transform.scale - reference.skin_mm)
    # Part of a fruit can be mistaken for its stand. Where a wide gap is real, only one scan has flesh in it.
    voxel_mm = max(reference.fine.voxel_mm, moving.fine.voxel_mm)
    probes_mm = np.maximum(skin_mm / transform.scale, reference.skin_mm) - voxel_mm
    values = _in_both(
        reference.fine, moving.fine, transform, reference.centre_mm + probes_mm[:, None] * DIRECTIONS
    )
    gaps_mm[(gaps_mm > 2 * voxel_mm) & (np.ptp(values, axis=0) < 0.25)] = 0
    seen = gaps_mm < HOLDER_GAP_RADII * reference.radius_mm
    if SOLID_ANGLE_SHARES[seen].sum() < 0.2:
        return reference.radius_mm
    return float(np.quantile(gaps_mm[seen], 0.75, weights=SOLID_ANGLE_SHARES[seen], method="inverted_cdf"))


def core_angle_deg(reference: PreparedScan, moving: PreparedScan, transform: Similarity) -> float:
    """The median angle between the two scans' edges in the core: 0 if they coincide, 90 if unrelated.

    An angle does not change with gain, and hardly with blur or browning.
    """
    points_mm = points_of(reference.smooth, reference.zones.core, most=6000)
    slopes = sample(reference.smooth, points_mm)[1]
    other_slopes = sample(moving.smooth, transform.apply(points_mm))[1] @ transform.matrix
    # An edge that only one scan shows is a new cavity's, or lies buried in one.
    steepness = np.nan_to_num(np.linalg.norm([slopes, other_slopes], axis=2).min(axis=0))
    edges = np.argsort(-steepness)[: int(CORE_EDGE_SHARE * np.count_nonzero(steepness))]
    if not len(edges):
        return 90.0
    slopes, other_slopes = slopes[edges], other_slopes[edges]
    across = np.linalg.norm(np.cross(slopes, other_slopes), axis=1)
    return float(np.degrees(np.median(np.arctan2(across, (slopes * other_slopes).sum(axis=1)))))


def detail_found(first: PreparedScan, second: PreparedScan, transform: Similarity) -> float:
    """The share of the first scan's inner edges that the second shows too, in the core or the flesh if less.

    Browning adds edges and buries some, which do not count. It leaves no plain flesh where there was an edge.
    With no edge to look for, the share is 1.
    """
    shares = _shares_found(first, first.smooth, second.smooth, transform, first.zones.inside)
    if np.isnan(shares).any():  # broad, faint detail rises out of the noise with more blur
        sigma_voxels = SMOOTHING_RADII * first.radius_mm / first.smooth.voxel_mm
        deep = eroded(first.zones.inside, 1.5 * max(sigma_voxels, 1))
        broad = _shares_found(first, first.coarse, second.coarse, transform, deep)
        shares = np.where(np.isnan(shares), broad, shares)
    return float(np.nan_to_num(shares, nan=1).min())


def _shares_found(
    scan: PreparedScan, image: Volume, other: Volume, transform: Similarity, region: np.ndarray
) -> np.ndarray:
    """For the flesh and the core; NaN for one with too little detail."""
    points_mm = points_of(scan.smooth, region, most=16_000)
    values, slopes = sample(image, points_mm)
    other_values, other_slopes = sample(other, transform.apply(points_mm))
    seen = np.isfinite(values + other_values)
    if seen.sum() < FEWEST_DETAIL_POINTS:
        return np.full(2, np.nan)
    sigma_mm = SMOOTHING_RADII * scan.radius_mm * image.voxel_mm / scan.smooth.voxel_mm
    slopes, other_slopes = sigma_mm * slopes[seen], sigma_mm * other_slopes[seen] @ transform.matrix
    steepness, other_steepness, disagreement = np.linalg.norm(
        [slopes, other_slopes, slopes - other_slopes], axis=2
    )
    # Rings are level around the scanner's axis, so an edge must slope that way to be taken for the fruit's.
    bearings = np.arctan2(*(points_mm[seen, :2] - scan.axis_mm).T[::-1])
    around = np.abs(slopes[:, 1] * np.cos(bearings) - slopes[:, 0] * np.sin(bearings))
    faintest = max(FAINTEST_DETAIL, 2.5 * np.median(steepness), 2 * np.median(disagreement))
    detail = (steepness > faintest) & (around > faintest / 2)
    change = (other_values - values)[seen]
    buried = (np.abs(change - np.median(change)) > 3 * steepness) | (other_steepness > 2 * steepness)
    found = np.einsum("ij,ij->i", slopes, other_slopes) > 0.35 * steepness**2
    flesh = _in_flesh(scan, points_mm[seen])
    fewest = max(LEAST_DETAIL_SHARE * len(flesh), FEWEST_DETAIL_POINTS)
    zones = [zone & detail & (found | ~buried) for zone in (flesh, ~flesh)]
    return np.array([found[zone].mean() if zone.sum() > fewest else np.nan for zone in zones])


def _in_both(image: Volume, other: Volume, transform: Similarity, points_mm: np.ndarray) -> np.ndarray:
    return np.array([sample(image, points_mm)[0], sample(other, transform.apply(points_mm))[0]])


def _in_flesh(scan: PreparedScan, points_mm: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points_mm - scan.centre_mm, axis=1) > CORE_RADII * scan.radius_mm

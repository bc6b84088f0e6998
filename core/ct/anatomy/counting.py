"""How many fruit a scan holds, and where. A fruit is a thick body that is round, which a holder is not."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from core.ct.anatomy.rays import enclosed_ml, ends_within, exits_mm, points_mm, rays_through, to_centroid_mm
from core.ct.anatomy.smooth_skin import rough_skin
from core.ct.morphology import distance_to, eroded, nearly_enclosed
from core.ct.reduction import reduced
from core.ct.volume import Volume

COARSE_MM = 2.4
FEWEST_COARSE_VOXELS = 24
OPEN_CORE_MM = 12.0
"""A hollow behind a narrower mouth than this is part of its body."""
THINNEST = 0.45
"""Of the thickest body's thickness: a tenth of its volume, if it is as round."""
ROUND = 0.55
"""The share of a body's surface that must lie on an ellipsoid."""
ALIKE = 0.8
"""Where nothing is that round, as among peppers, a fruit has this much of the roundest body's share."""
FOCUS_VOXELS = 2.0
"""A fruit is no ball, so its normals miss each other by about this."""
MOST_BODIES = 40
CENTRING_ROUNDS = 6
CLAIMED = 1.15
"""In radii of its ellipsoid: how far a body's lobes and shoulders may reach."""


@dataclass(frozen=True, eq=False)
class Body:
    centre_mm: np.ndarray
    volume_ml: float
    roundness: float


def fruit_in(scan: Volume, solid: np.ndarray) -> list[Body]:
    """Lists the fruit among the solid voxels, the largest first."""
    factor = min(round(COARSE_MM / scan.voxel_mm), min(scan.shape) // FEWEST_COARSE_VOXELS)
    coarse = reduced(replace(scan, stored=solid.astype(np.float32)), factor)
    left = coarse.stored > 0.5
    left |= nearly_enclosed(left, OPEN_CORE_MM / 2 / coarse.voxel_mm)
    shape = replace(coarse, stored=np.where(left, np.maximum(coarse.stored, 0.75), coarse.stored))
    focus = _focus(shape.stored)
    bodies: list[Body] = []
    thickest = 0.0
    while len(bodies) < MOST_BODIES and left.any():
        depth = distance_to(np.pad(~left, 1, constant_values=True), min(left.shape) / 2)[1:-1, 1:-1, 1:-1]
        thickest = max(thickest, depth.max())
        if depth.max() < THINNEST * thickest:
            break
        start = np.unravel_index(np.argmax(np.where(depth >= THINNEST * thickest, focus, -1)), depth.shape)
        start_mm, depth_mm = (
            np.array(start[::-1]) * shape.voxel_mm + shape.origin_mm,
            depth[start] * shape.voxel_mm,
        )
        body, skin_mm = _body_around(shape, start_mm, depth_mm)
        bodies.append(body)
        places_mm = points_mm(shape, left)
        offsets_mm = places_mm - body.centre_mm
        claimed = np.linalg.norm(offsets_mm, axis=1) < CLAIMED * skin_mm[rays_through(offsets_mm)]
        left[left] = ~claimed & (np.linalg.norm(places_mm - start_mm, axis=1) > depth_mm)
    roundest = max((body.roundness for body in bodies), default=0)
    least = ROUND if roundest > ROUND else ALIKE * roundest
    fruit: list[Body] = []
    for body in sorted(bodies, key=lambda body: -body.volume_ml):
        if body.roundness >= least and not any(_holds(other, body.centre_mm) for other in fruit):
            fruit.append(body)
    return fruit


def _focus(solid: np.ndarray) -> np.ndarray:
    """Counts the normals of the surface that pass through each place. Those of a round body meet."""
    surface = (solid > 0.5) & ~eroded(solid > 0.5, 1)
    inwards = np.column_stack([slope[surface] for slope in np.gradient(ndimage.gaussian_filter(solid, 1))])
    inwards /= np.maximum(np.linalg.norm(inwards, axis=1, keepdims=True), 1e-6)
    places = np.argwhere(surface) + np.arange(min(solid.shape))[:, None, None] * inwards
    counts = np.histogramdd(places.reshape(-1, 3), solid.shape, [(-0.5, side - 0.5) for side in solid.shape])[
        0
    ]
    return ndimage.gaussian_filter(counts, FOCUS_VOXELS)


def _body_around(shape: Volume, centre_mm: np.ndarray, depth_mm: float) -> tuple[Body, np.ndarray]:
    """The body and its rough skin, from a point this deep in it."""
    exits = exits_mm(shape, centre_mm)
    for _ in range(CENTRING_ROUNDS):
        skin_mm, roundness = rough_skin(exits, ends_within(shape, centre_mm, exits))
        shift_mm = to_centroid_mm(skin_mm)
        exits = exits_mm(shape, centre_mm + shift_mm)
        if np.percentile(exits, 10) < depth_mm / 2:  # the centre of half a fruit lies on its cut
            break
        centre_mm = centre_mm + shift_mm
        if np.linalg.norm(shift_mm) < shape.voxel_mm:
            break
    return Body(centre_mm, enclosed_ml(skin_mm), roundness), skin_mm


def _holds(body: Body, point_mm: np.ndarray) -> bool:
    return bool(4 / 3 * np.pi * np.linalg.norm(point_mm - body.centre_mm) ** 3 / 1000 < body.volume_ml)

"""The regions that the edges of a thermal image enclose."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from core.thermal.edges import Edges
from core.thermal.outlines import (
    ROUND_ELONGATION,
    along,
    depth_of,
    disc,
    elongation,
    mask_within,
    on_frame,
    outline_of,
    roundness,
)

GAP = 3
"""Half the widest gap in an edge that is closed, in pixels."""
ROUND = 0.9
"""The `roundness` of an apple is above this, and that of a square or of two apples below."""
AS_SHARP = 0.85
"""Of another edge's sharpness. Heat blurs the edge of a bruise below this, but not that of an object."""
FAINTEST_CONTENT = 1 / 16
"""Of a region's own steepness. Fainter edges within it are its texture."""
MOST_CELLS = 4
SMALLEST_AREA = 12
"""In pixels. A smaller region is a speck."""


@dataclass(frozen=True, eq=False)
class Region:
    """Everything within an outline, so that bruises and labels belong to it."""

    outline: np.ndarray
    edges: Edges

    @cached_property
    def mask(self) -> np.ndarray:
        return mask_within(self.outline, self.edges.steepness.shape)

    @cached_property
    def area(self) -> float:
        return float(np.count_nonzero(self.mask))

    @cached_property
    def steepness(self) -> np.ndarray:
        """Along the outline, except where the frame cuts it, from the faintest point to the steepest."""
        inside = ~on_frame(self.outline, self.edges.steepness.shape)
        return np.sort(along(self.outline, self.edges.steepness)[inside]) if inside.any() else np.zeros(1)

    def edge(self, share: float = 0.5) -> float:
        """Returns the steepness that this share of the outline stays below."""
        return float(self.steepness[int(share * len(self.steepness))])

    @cached_property
    def evidence(self) -> float:
        return float(self.edges.evidence[self.mask.view(bool)].sum())

    @cached_property
    def depth(self) -> float:
        """The radius of the largest disc within it."""
        return float(depth_of(self.mask).max())

    @cached_property
    def sharpness(self) -> float:
        return float(np.median(along(self.outline, self.edges.sharpness)))

    @cached_property
    def roundness(self) -> float:
        return roundness(self.outline)

    @property
    def is_round(self) -> bool:
        return self.roundness > ROUND and elongation(self.outline) < ROUND_ELONGATION


def enclosed_regions(edges: Edges, level: float, *, within: np.ndarray | None = None) -> list[Region]:
    """Finds what edges of this steepness wall off from the ground, with the best evidence first.

    With a mask `within`, edges outside it are disregarded.
    """
    lines = edges.lines(level) if within is None else edges.lines(level) * within
    if not lines.any():
        return []
    walled = cv2.erode(_off_the_ground(cv2.dilate(lines, disc(GAP))), disc(GAP))
    # An edge that encloses nothing, such as that of a table, is still a thin line.
    solid = cv2.morphologyEx(walled, cv2.MORPH_OPEN, disc(1))
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    regions = [Region(outline, edges) for outline in outlines if cv2.contourArea(outline) >= SMALLEST_AREA]
    return sorted(regions, key=lambda region: -region.evidence)


def cells_of(region: Region, level: float) -> list[Region]:
    """Divides a region along its edges of this steepness, and returns the largest parts."""
    walls = cv2.dilate(region.edges.lines(level), disc(GAP - 1))
    floors = (cv2.erode(region.mask, disc(GAP - 1)) > walls).view(np.uint8)
    outlines, _ = cv2.findContours(floors, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = sorted(outlines, key=cv2.contourArea, reverse=True)[:MOST_CELLS]
    cells = (cv2.dilate(mask_within(outline, floors.shape), disc(GAP)) & region.mask for outline in largest)
    return [Region(outline_of(cell), region.edges) for cell in cells]


def _off_the_ground(walls: np.ndarray) -> np.ndarray:
    """Ground is what reaches a corner, or runs far along the frame. A fruit that the frame cuts does not."""
    count, faces = cv2.connectedComponents((walls == 0).view(np.uint8), connectivity=4)
    frame = np.concatenate([faces[0], faces[-1], faces[:, 0], faces[:, -1]])
    is_ground = np.bincount(frame, minlength=count) > 0.75 * min(walls.shape)
    is_ground[faces[[0, 0, -1, -1], [0, -1, 0, -1]]] = True
    is_ground[0] = False
    return np.asarray((~is_ground).view(np.uint8).take(faces))

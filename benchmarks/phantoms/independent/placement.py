"""Settling a fruit on its holder, and a neighbour beside it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize
from scipy.spatial import KDTree

from benchmarks.phantoms.independent.apple import Apple
from benchmarks.phantoms.independent.geometry import column, cylindrical, transformed, turn_about_z
from benchmarks.phantoms.independent.holders import Support
from benchmarks.phantoms.independent.pose import Pose

PRESSED_MM = 0.15
"""The fruit's weight turns each point of contact into a small patch."""
SLIDE_LIMIT_MM = 6.0
FRICTION = 0.02
"""The fruit slides only where it sinks by more than this for each mm."""
FIRST_SLIDES_MM = np.array([[0.0, 0.0], [1.5, 0.0], [0.0, 1.5]])
APPROACH_STEPS = 8
GAP_SEARCH_FACTOR = 1.3
WIDE_GAP_MM = 3.0
"""Beyond this, the distance between points of the skins is truer than the skin's estimate of depth."""


@dataclass(frozen=True, eq=False)
class Placed:
    apple: Apple
    pose: Pose
    support: Support
    support_at_mm: np.ndarray
    support_heading_rad: float

    def skin_points_mm(self) -> np.ndarray:
        return self.pose.to_scanner(self.apple.skin.points_mm)

    def moved(self, shift_mm: np.ndarray) -> "Placed":
        return replace(self, pose=self.pose.moved(shift_mm), support_at_mm=self.support_at_mm + shift_mm)


def settle(apple: Apple, pose: Pose, support: Support, heading_rad: float) -> Placed:
    """Lowers the fruit, without turning it, to its lowest seat, and slides the holder to fit under it."""
    to_scanner = turn_about_z(heading_rad)
    points_mm = transformed(to_scanner.T, pose.to_scanner(apple.skin.points_mm))
    x, y, z = points_mm[:, points_mm[2] < 0]

    def lift_mm(slide_mm: np.ndarray) -> float:
        return float((support.seat_mm(x + float(slide_mm[0]), y + float(slide_mm[1])) - z).max())

    slide_mm = optimize.minimize(
        lambda slide_mm: lift_mm(slide_mm) + FRICTION * np.hypot(*slide_mm),
        np.zeros(2),
        method="Nelder-Mead",
        bounds=[(-SLIDE_LIMIT_MM, SLIDE_LIMIT_MM)] * 2,
        options={"initial_simplex": FIRST_SLIDES_MM, "xatol": 0.05, "fatol": 0.02},
    ).x
    lifted = pose.moved(np.array([0.0, 0.0, lift_mm(slide_mm) - PRESSED_MM]))
    return Placed(apple, lifted, support, -to_scanner @ np.append(slide_mm, 0.0), heading_rad)


def beside(subject: Placed, neighbour: Placed, gap_mm: float, heading_rad: float) -> Placed:
    """Slides the neighbour and its holder over the bed until this gap is left between the skins."""
    direction = cylindrical(1.0, heading_rad, 0.0)
    start_mm = (subject.pose.centre_mm - neighbour.pose.centre_mm) * np.array([1.0, 1.0, 0.0])
    points_mm = neighbour.skin_points_mm() + column(start_mm)
    points_mm = points_mm[
        :, (column(direction) * (points_mm - column(subject.pose.centre_mm))).sum(axis=0) < 0
    ]
    distance_mm = subject.apple.reach_mm + neighbour.apple.reach_mm + gap_mm
    for _ in range(APPROACH_STEPS):
        in_subject_mm = subject.pose.to_tissue(points_mm + column(distance_mm * direction))
        distance_mm += gap_mm + float(subject.apple.skin.depth_mm(in_subject_mm).max())
    if gap_mm > WIDE_GAP_MM:
        search_mm = GAP_SEARCH_FACTOR * gap_mm
        facing_mm = (points_mm + column(distance_mm * direction)).T
        apart_mm, _ = KDTree(subject.skin_points_mm().T).query(facing_mm, distance_upper_bound=search_mm)
        distance_mm += gap_mm - min(float(apart_mm.min()), search_mm)
    return neighbour.moved(start_mm + distance_mm * direction)

"""A simulated thermal camera, looking at bruised apples that cool after a pulse of hot air.

The set-up is the thermal paper's. Bruise sizes, contrasts and their link to the grade are assumed.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from core.thermal.thermogram import Thermogram

HEIGHT, WIDTH = 120, 160
FIELD_OF_VIEW_DEG = 35.7
DISTANCE_M = 0.25
PIXEL_MM = 2000 * DISTANCE_M * math.tan(math.radians(FIELD_OF_VIEW_DEG) / 2) / WIDTH
NOISE_C = 0.08
PULSE_S = 30.0
DIFFUSIVITY_MM2_S = 0.137
GRADE_OVERLAP = 0.25
"""The standard deviation of a fruit's severity around its grade, so that neighbouring grades overlap."""


@dataclass(frozen=True)
class ThermalApple:
    """`severity` is on the scale of grades. A bruise is juicier than sound flesh, and warms less."""

    severity: float
    diameter_mm: float
    flattening: float
    lumpiness: float
    bruise_effusivity: float
    bruise_depth_mm: float

    @property
    def bruised_share(self) -> float:
        return 0.07 * max(self.severity - 0.7, 0)


@dataclass(frozen=True, eq=False)
class View:
    """What the camera recorded, and the truth behind it as masks."""

    thermogram: Thermogram
    fruit: np.ndarray
    bruises: np.ndarray


def draw_apple(grade: int, rng: np.random.Generator) -> ThermalApple:
    """Draws an apple of a grade.

    Worse fruit is a little smaller and less round, as in the paper's Table 3.
    """
    severity = rng.normal(grade, GRADE_OVERLAP)
    return ThermalApple(
        severity=severity,
        diameter_mm=float(np.clip(rng.normal(81 - 2 * severity, 4), 60, 90)),
        flattening=rng.normal(0.96 - 0.012 * severity, 0.025),
        lumpiness=abs(rng.normal(0.004 * severity, 0.004)),
        bruise_effusivity=rng.uniform(1.2, 1.35),
        bruise_depth_mm=rng.uniform(1.5, 2.5) + 0.4 * severity,
    )


def warming(times_s: np.ndarray, *, effusivity: float = 1.0, depth_mm: float = 1.0) -> np.ndarray:
    """Computes the surface's rise at times after the pulse, as a share of sound flesh's when the pulse ends.

    Heat flows straight in, through a layer with `effusivity` times that of the flesh below it. The layer's
    lower face reflects some of the heat, which gives a series of mirror sources.
    """
    mirrors = np.arange(1, 8)[:, None]
    reflection = (effusivity - 1) / (effusivity + 1)

    def under_steady_heat(elapsed_s: np.ndarray) -> np.ndarray:
        reach = mirrors * depth_mm / np.sqrt(DIFFUSIVITY_MM2_S * np.maximum(elapsed_s, 1e-9))
        echoes = np.exp(-(reach**2)) - math.sqrt(math.pi) * reach * np.vectorize(math.erfc)(reach)
        return np.sqrt(elapsed_s / PULSE_S) * (1 + 2 * (reflection**mirrors * echoes).sum(0)) / effusivity

    return under_steady_heat(times_s + PULSE_S) - under_steady_heat(times_s)


def photograph(apple: ThermalApple, rng: np.random.Generator, *, times_s: np.ndarray | None = None) -> View:
    """Images one side of the apple just after the pulse or, with `times_s`, a sequence of its cooling."""
    moments_s = rng.uniform(1, 3, 1) if times_s is None else times_s
    x, y = _fruit_coordinates(apple, rng)
    fruit = x * x + y * y < 1
    facing = np.sqrt(np.maximum(1 - x * x - y * y, 0))
    bruises = _bruises(x, y, fruit, apple.bruised_share * rng.lognormal(0, 0.08), rng)
    bruised = cv2.GaussianBlur(bruises.astype(np.float32), (0, 0), 1.3)

    # The air strikes from the camera's side, never quite squarely.
    rise_c = rng.normal(12, 0.8) * (
        0.88 + 0.12 * facing + rng.normal(0, 0.025) * x + rng.normal(0, 0.025) * y
    )
    rise_c += 0.12 * _mottling(rng)
    start_c, room_c = rng.uniform(26, 29), rng.uniform(30, 32)
    ground_c = room_c + rng.normal(0, 0.15) * x + rng.normal(0, 0.15) * y
    sound = warming(moments_s)
    damaged = warming(moments_s, effusivity=apple.bruise_effusivity, depth_mm=apple.bruise_depth_mm)
    frames = np.empty((len(moments_s), HEIGHT, WIDTH), np.float32)
    for frame, sound_share, damaged_share in zip(frames, sound, damaged, strict=True):
        skin_c = start_c + rise_c * (sound_share + bruised * (damaged_share - sound_share))
        frame[:] = cv2.GaussianBlur(np.where(fruit, skin_c, ground_c).astype(np.float32), (0, 0), 0.6)
        frame += NOISE_C * rng.standard_normal(frame.shape, np.float32)
    recorded = Thermogram(
        frames, times_s=times_s, distance_m=DISTANCE_M, field_of_view_deg=FIELD_OF_VIEW_DEG, simulated=True
    )
    return View(recorded, fruit, bruises)


def cooling_sequence(*, seed: int, grade: int = 4, frames: int = 60, frame_rate_hz: float = 2.0) -> View:
    """Films a seeded apple of this grade as it cools."""
    rng = np.random.default_rng(seed)
    return photograph(draw_apple(grade, rng), rng, times_s=np.arange(frames) / frame_rate_hz)


def _fruit_coordinates(apple: ThermalApple, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place in a frame where the fruit's outline is the unit circle."""
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    radius_px = apple.diameter_mm / 2 / PIXEL_MM
    x = ((columns - WIDTH / 2 - rng.uniform(-12, 12)) / radius_px).astype(np.float32)
    y = ((rows - HEIGHT / 2 - rng.uniform(-6, 6)) / (radius_px * apple.flattening)).astype(np.float32)
    angle = np.arctan2(y, x)
    lumps = sum(np.cos(lobes * angle + rng.uniform(0, 2 * np.pi)) for lobes in (3, 5))
    stem_hollow = 0.07 * np.exp(-(((angle + np.pi / 2) / 0.2) ** 2))
    outline = 1 + apple.lumpiness * lumps - stem_hollow
    return x / outline, y / outline


def _bruises(
    x: np.ndarray, y: np.ndarray, fruit: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """A few round patches of different sizes that together cover `share` of the fruit."""
    nearness = np.full(fruit.shape, np.inf, np.float32)
    for _ in range(1 + rng.poisson(12 * share)):
        distance, angle = 0.85 * math.sqrt(rng.random()), rng.uniform(0, 2 * math.pi)
        squares = (x - distance * math.cos(angle)) ** 2 + (y - distance * math.sin(angle)) ** 2
        nearness = np.minimum(nearness, squares * rng.uniform(0.5, 2))
    return fruit & (nearness < np.quantile(nearness[fruit], share))


def _mottling(rng: np.random.Generator) -> np.ndarray:
    coarse = rng.standard_normal((HEIGHT // 8, WIDTH // 8), np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)

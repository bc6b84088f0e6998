"""Simulated scenes around a fruit, each with its true mask. All temperatures and sizes are assumed."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np

from core.thermal.thermogram import Thermogram

ROWS, COLUMNS = np.mgrid[:120, :160].astype(np.float32)


@dataclass
class Scene:
    """Painted from the ground up. `fruit` holds the visible part of each fruit."""

    rng: np.random.Generator
    temperature_c: np.ndarray = field(init=False)
    fruit: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.room_c = self.rng.uniform(17, 26)
        self.x, self.y = self.rng.uniform(68, 92), self.rng.uniform(54, 66)
        self.radius = self.rng.uniform(18, 32)
        self.temperature_c = self.room_c + self.blotches(50) * self.rng.uniform(0, 0.3)

    def either(self, low: float, high: float) -> float:
        """A difference of this size, up or down."""
        return float(self.rng.uniform(low, high) * self.rng.choice([-1, 1]))

    def blotches(self, size: int) -> np.ndarray:
        coarse = self.rng.standard_normal((120 // size + 2, 160 // size + 2), np.float32)
        return cv2.resize(coarse, (160, 120), interpolation=cv2.INTER_CUBIC)

    def turned(self, x: float, y: float, angle: float) -> tuple[np.ndarray, np.ndarray]:
        across, down = COLUMNS - x, ROWS - y
        return across * np.cos(angle) + down * np.sin(angle), down * np.cos(angle) - across * np.sin(angle)

    def paint(self, where: np.ndarray, temperature_c: np.ndarray | float) -> None:
        self.temperature_c = np.where(where, temperature_c, self.temperature_c)
        self.fruit = [fruit & ~where for fruit in self.fruit]

    def glow(self, where: np.ndarray, contrast_c: float) -> None:
        spread = cv2.GaussianBlur(where.astype(np.float32), (0, 0), self.rng.uniform(3, 10))
        self.temperature_c = self.temperature_c + self.rng.uniform(0.1, 0.6) * contrast_c * spread

    def apple(self, contrast_c: float, *, dx: float = 0, dy: float = 0, glows: bool = False) -> np.ndarray:
        """Lumpy, nearer to the room's temperature at its rim, and with up to three bruises."""
        rng = self.rng
        u, v = self.turned(self.x + dx, self.y + dy, rng.uniform(0, 7))
        angle = np.arctan2(v, u)
        lumps = 1 + 0.015 * np.cos(5 * angle) - 0.07 * np.exp(-((angle / 0.2) ** 2))
        out = np.hypot(u, v / rng.uniform(0.87, 1)) / (self.radius * lumps)
        skin_c = contrast_c * (1 - rng.uniform(0, 0.25) * np.minimum(out, 1) ** 4) + 0.08 * self.blotches(8)
        for _ in range(rng.integers(4)):
            middle, size = rng.uniform(-0.7, 0.7, 2) * self.radius, rng.uniform(0.15, 0.4) * self.radius
            bruise = (np.hypot(u - middle[0], v - middle[1]) < size).astype(np.float32)
            skin_c -= rng.uniform(0.5, 2) * cv2.GaussianBlur(bruise, (0, 0), 1.5)
        if glows:
            self.glow(out < 1, contrast_c)
        return self.add_fruit(out < 1, self.room_c + skin_c)

    def add_fruit(self, where: np.ndarray, temperature_c: np.ndarray | float) -> np.ndarray:
        self.paint(where, temperature_c)
        self.fruit.append(where)
        return where

    def photographed(self, palette: int | None = None) -> Thermogram:
        """Through a lens and a noisy sensor, and with a `palette` as a JPEG in false colours."""
        values: np.ndarray = cv2.GaussianBlur(
            self.temperature_c.astype(np.float32), (0, 0), self.rng.uniform(0.5, 1.1)
        )
        noise_c = self.rng.uniform(0.02, 0.1)
        values += self.rng.normal(0, noise_c, values.shape) + self.rng.normal(0, noise_c / 4, 160)
        if palette is None:
            return Thermogram(values[None])
        levels = cv2.resize((values - values.min()) * (255 / np.ptp(values)), (320, 240))
        levels[20:220, 304:314] = np.linspace(255, 0, 200)[:, None]
        picture = cv2.applyColorMap(levels.astype(np.uint8), palette)
        cv2.putText(picture, "23.4 C", (4, 16), cv2.FONT_HERSHEY_PLAIN, 1, (255, 255, 255))
        cv2.drawMarker(picture, (160, 120), (255, 255, 255), markerSize=24)
        colours = cv2.imdecode(cv2.imencode(".jpg", picture)[1], cv2.IMREAD_COLOR_RGB)
        assert colours is not None
        return Thermogram(colours.mean(2, dtype=np.float32)[None], has_temperatures=False, colours=colours)


def warm_fruit(scene: Scene) -> None:
    scene.apple(scene.rng.uniform(3, 14))


def cold_fruit(scene: Scene) -> None:
    scene.apple(-scene.rng.uniform(3, 20), glows=True)


def faint_fruit(scene: Scene) -> None:
    scene.apple(scene.either(0.6, 2))


def dish(scene: Scene) -> None:
    out = np.hypot(*scene.turned(scene.x + scene.either(0, 5), 60, 0)) / scene.rng.uniform(43, 56)
    scene.paint(out < 1, scene.room_c + scene.either(0.5, 5))
    scene.apple(scene.either(6, 18), glows=scene.rng.random() < 0.5)


def tray(scene: Scene) -> None:
    u, v = scene.turned(80, 60, scene.either(0, 0.2))
    scene.paint(
        (abs(u) < scene.rng.uniform(52, 75)) & (abs(v) < scene.rng.uniform(42, 55)),
        scene.room_c + scene.either(1, 10),
    )
    scene.apple(scene.either(5, 18))


def table(scene: Scene) -> None:
    scene.paint(
        scene.y + 0.6 * scene.radius < ROWS, scene.room_c + scene.either(1, 3) + 0.1 * scene.blotches(6)
    )
    scene.apple(scene.either(6, 18))


def touching_fruit(scene: Scene) -> None:
    contrast_c, apart = scene.either(5, 18), scene.radius * scene.rng.uniform(0.8, 1)
    for side in (-1, 1):
        scene.apple(contrast_c + scene.either(0, 1), dx=side * apart, dy=scene.either(0, 6))


def rimmed_plate(scene: Scene) -> None:
    out = np.hypot(*scene.turned(80, 60, 0)) / scene.rng.uniform(46, 58)
    plate_c = scene.either(1, 4)
    scene.paint(out < 1, scene.room_c + plate_c * np.where(out > 0.85, 0.4, 1))
    scene.apple(scene.either(7, 18), glows=True)


def saucer_from_the_side(scene: Scene) -> None:
    u, v = scene.turned(scene.x, scene.y + 0.75 * scene.radius, 0)
    saucer = np.hypot(u / scene.rng.uniform(1.4, 1.9), v / 0.5) < scene.radius
    scene.paint(saucer, scene.room_c + scene.either(1, 6))
    scene.apple(scene.either(6, 18))


def cold_fruit_on_a_cold_dish(scene: Scene) -> None:
    contrast_c = -scene.rng.uniform(10, 20)
    dish = np.hypot(*scene.turned(80, 60, 0)) < scene.rng.uniform(45, 56)
    scene.paint(dish, scene.room_c + scene.rng.uniform(0.3, 0.8) * contrast_c)
    scene.apple(contrast_c)


def ribbed_tray(scene: Scene) -> None:
    u, v = scene.turned(80, 60, scene.either(0, 0.4))
    ribs_c = scene.rng.uniform(0.2, 1) * (u % scene.rng.uniform(10, 20) < 4)
    scene.paint(
        (abs(u) < scene.rng.uniform(55, 95)) & (abs(v) < 48), scene.room_c + scene.either(1, 4) + ribs_c
    )
    scene.apple(scene.either(7, 18))


def mirrored_in_steel(scene: Scene) -> None:
    contrast_c = scene.either(6, 18)
    mirror_image = np.hypot(*scene.turned(scene.x, scene.y + 1.8 * scene.radius, 0)) < scene.radius
    scene.paint(mirror_image, scene.room_c + scene.rng.uniform(0.1, 0.5) * contrast_c)
    scene.apple(contrast_c)


def wet_cloth(scene: Scene) -> None:
    damp = np.clip(3 * scene.blotches(18) - 1, 0, 1)
    scene.paint(damp > 0, scene.temperature_c - scene.rng.uniform(0.5, 2.5) * damp)
    scene.apple(scene.either(6, 18))


def held_in_fingers(scene: Scene) -> None:
    scene.apple(-scene.rng.uniform(6, 18))
    u, v = scene.turned(scene.x, scene.y, scene.rng.uniform(0, 7))
    scene.paint((u > 0.6 * scene.radius) & (abs(abs(v) - 9) < 5), 33.0)


def cluster(scene: Scene) -> None:
    contrast_c, scene.radius = scene.either(5, 18), scene.rng.uniform(11, 22)
    for angle in scene.rng.uniform(0, 7) + np.arange(scene.rng.integers(1, 4)) * 1.1:
        dx, dy = scene.radius * scene.rng.uniform(1.4, 2) * np.array([np.cos(angle), np.sin(angle)])
        scene.apple(contrast_c + scene.either(0, 2), dx=dx, dy=dy)
    scene.apple(contrast_c)


def pod_on_a_dish(scene: Scene) -> None:
    scene.paint(np.hypot(*scene.turned(80, 60, 0)) < 55, scene.room_c + scene.either(0.5, 3))
    u, v = scene.turned(80, 60, scene.rng.uniform(0, 7))
    pod = (
        np.hypot(
            u / scene.rng.uniform(30, 42), (v - scene.either(0, 0.008) * u * u) / scene.rng.uniform(5, 9)
        )
        < 1
    )
    scene.add_fruit(pod, scene.room_c + scene.either(4, 12) * (1 + u / 120))


def pulp_tray(scene: Scene) -> None:
    """Moulded, with an empty cup on every side."""
    pitch = 2.4 * scene.radius
    u, v = (
        (axis + pitch / 2) % pitch - pitch / 2
        for axis in scene.turned(scene.x, scene.y, scene.either(0, 0.5))
    )
    scene.paint(np.hypot(u, v) < 1.1 * scene.radius, scene.room_c + scene.either(0.3, 2))
    scene.apple(scene.either(6, 18), glows=True)


def dish_on_a_tray(scene: Scene) -> None:
    scene.paint((abs(COLUMNS - 80) < 70) & (abs(ROWS - 60) < 55), scene.room_c + scene.either(1, 4))
    dish = np.hypot(*scene.turned(scene.x, 60, 0)) < scene.radius + scene.rng.uniform(11, 18)
    scene.paint(dish, scene.room_c + scene.either(1, 4))
    scene.apple(scene.either(8, 18))


def cold_pear(scene: Scene) -> None:
    u, v = scene.turned(scene.x, scene.y, scene.rng.uniform(0, 7))
    along = u / (1.35 * scene.radius)
    pear = np.hypot(along, v / (0.9 * scene.radius * np.maximum(1 - 0.35 * along, 0.1))) < 1
    contrast_c = -scene.rng.uniform(5, 18)
    scene.glow(pear, contrast_c)
    scene.add_fruit(pear, scene.room_c + contrast_c * (1 - 0.2 * along))


def dewy_fruit_on_a_stand(scene: Scene) -> None:
    scene.paint(
        (abs(COLUMNS - scene.x) < 0.4 * scene.radius) & (scene.y < ROWS), scene.room_c + scene.either(1, 6)
    )
    fruit = scene.apple(-scene.rng.uniform(8, 18))
    scene.temperature_c += fruit * (scene.blotches(3) > 1.2) * scene.rng.uniform(0.5, 1.5)


def neighbour_at_the_frame(scene: Scene) -> None:
    contrast_c = scene.either(5, 18)
    scene.apple(
        contrast_c + scene.either(0, 2), dx=scene.either(1.8, 2.6) * scene.radius, dy=scene.either(0, 20)
    )
    scene.apple(contrast_c)


KINDS: dict[str, list[Callable[[Scene], None]]] = {
    "developed on": [warm_fruit, cold_fruit, faint_fruit, dish, tray, table, touching_fruit],
    "held out, then mended on": [
        rimmed_plate,
        saucer_from_the_side,
        cold_fruit_on_a_cold_dish,
        ribbed_tray,
        mirrored_in_steel,
        wet_cloth,
        held_in_fingers,
        cluster,
        pod_on_a_dish,
    ],
    "held out": [pulp_tray, dish_on_a_tray, cold_pear, dewy_fruit_on_a_stand, neighbour_at_the_frame],
}
"""The method has never been changed to suit the last group. Whoever does so must move its kinds."""

"""What a fruit rests on. A holder fills each vertical line between one floor and one top."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.phantoms.conditions import Holder

Heights = tuple[np.ndarray, np.ndarray]
"""Floor and top in mm. The top is minus infinity where there is no holder."""


@dataclass(frozen=True)
class _Kind:
    heights: Callable[[np.ndarray, np.ndarray], Heights]
    density: float
    gives_mm: float
    """How far the fruit presses in, so that the two touch over a patch."""
    centres_fruit: bool


def _only(where: np.ndarray, floor_mm: np.ndarray | float, top_mm: np.ndarray | float) -> Heights:
    return np.where(where, floor_mm, 0.0), np.where(where, top_mm, -np.inf)


def _foam(x: np.ndarray, y: np.ndarray) -> Heights:
    return _only(np.hypot(x, y) < 42, -25, 0)


def _plate(x: np.ndarray, y: np.ndarray) -> Heights:
    return _only(np.hypot(x, y) < 42, -4, 0)


def _cup(x: np.ndarray, y: np.ndarray) -> Heights:
    out_mm = np.hypot(x, y)
    return _only(out_mm < 27.5, -23, np.where(out_mm > 25, 0, -20.5))


def _o_ring(x: np.ndarray, y: np.ndarray) -> Heights:
    half_mm = np.sqrt(np.maximum(6**2 - (np.hypot(x, y) - 24) ** 2, 0))
    return _only(half_mm > 0, -half_mm, half_mm)


def _v_block(x: np.ndarray, y: np.ndarray) -> Heights:
    return _only((abs(x) < 38) & (abs(y) < 25), -4, 0.9 * abs(x))


_KINDS: dict[Holder, _Kind] = {
    "foam": _Kind(_foam, 0.05, gives_mm=10, centres_fruit=False),
    "plate": _Kind(_plate, 1.15, gives_mm=0.4, centres_fruit=False),
    "cup": _Kind(_cup, 1.0, gives_mm=0.5, centres_fruit=True),
    "o-ring": _Kind(_o_ring, 0.92, gives_mm=3.5, centres_fruit=True),
    "v-block": _Kind(_v_block, 0.95, gives_mm=0.8, centres_fruit=True),
}


def under(holder: Holder, skin_mm: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The density `[z, y, x]` of a holder on which that skin has settled. The places are evenly spaced."""
    kind = _KINDS[holder]
    at_x, at_y, at_z = _settle(kind, skin_mm)
    floor_mm, top_mm = (height.astype("f4") for height in kind.heights(x - at_x, y[:, None] - at_y))
    step_mm, z = float(z[1] - z[0]), (z - at_z).astype("f4")[:, None, None]
    filled_mm = np.minimum(top_mm, z + step_mm / 2) - np.maximum(floor_mm, z - step_mm / 2)
    return np.maximum(filled_mm, 0) * (kind.density / step_mm)


def _settle(kind: _Kind, skin_mm: np.ndarray) -> tuple[float, float, float]:
    """Where the holder stands: the fruit slides until it can sink no further."""
    middle = skin_mm.mean(axis=0)
    x, y, z = skin_mm[skin_mm[:, 2] < middle[2]][::3].T

    def touching_mm(at: tuple[float, float]) -> float:
        return float((z - kind.heights(x - at[0], y - at[1])[1]).min())

    at = (middle[0], middle[1])
    if kind.centres_fruit:
        for step_mm in (2, 1, 0.5, 0.25):
            steps_mm = step_mm * np.array([0, -1, 1])
            at = max(product(at[0] + steps_mm, at[1] + steps_mm), key=touching_mm)
    return *at, touching_mm(at) + kind.gives_mm

"""What air reads in a scan's views, which shows whether its flat fits them."""

import numpy as np

BLOCKS_A_SIDE = 16
SAMPLES_A_BLOCK_SIDE = 8
EVEN = 0.0075
"""Air reads the same to within this share, wherever it is."""
LEAST_AIR = 0.15
"""The share of a view that must be evenly bright to count as air, and not as a thin part of the object."""
TOLERANCE = 0.03
"""A sound FleX-ray scan is 2% off. Up to here attenuation moves by under 1%, and the flat stands."""


def block_transmissions(signal: np.ndarray, beam: np.ndarray) -> np.ndarray:
    """Takes medians over the lit blocks of a view less its dark, so that noise and faulty pixels drop out."""
    stride = max(min(beam.shape) // (BLOCKS_A_SIDE * SAMPLES_A_BLOCK_SIDE), 1)
    signal, beam = np.nan_to_num(signal[::stride, ::stride]), beam[::stride, ::stride]
    side = max(min(beam.shape) // BLOCKS_A_SIDE, 1)
    rows, columns = (length // side for length in beam.shape)

    def medians(image: np.ndarray) -> np.ndarray:
        blocks = image[: rows * side, : columns * side].reshape(rows, side, columns, side)
        return np.sort(blocks.swapaxes(1, 2).reshape(rows * columns, -1))[:, side**2 // 2]

    lit = beam > 0.1 * max(np.median(beam), 0)
    return medians(np.divide(signal, beam, out=np.zeros_like(beam), where=lit))[medians(lit)]


def air_level(views: list[np.ndarray]) -> float:
    """Estimates air's transmission from several views' blocks: 1 if the flat fits, or if most show no air."""
    levels = [level for blocks in views if (level := even_brightest(blocks))]
    if len(levels) <= len(views) / 2:
        return 1.0
    level = float(np.median(levels))
    return level if abs(level - 1) > TOLERANCE else 1.0


def even_brightest(blocks: np.ndarray) -> float | None:
    """Returns the level of a view's brightest blocks, if they are as even as air is."""
    if not blocks.size:
        return None
    brightest = np.quantile(blocks, 1 - LEAST_AIR / 2)
    even = np.abs(blocks - brightest) < EVEN * brightest
    return float(np.median(blocks[even])) if even.mean() >= LEAST_AIR else None

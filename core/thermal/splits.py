"""The folds of a cross-validation, with all images of a fruit in one of them."""

import hashlib
from collections.abc import Iterable

import numpy as np


def folds_of(fruit: Iterable[str], *, count: int, draw: str) -> np.ndarray:
    """Numbers each fruit's fold from 1. Another `draw` gives unrelated folds.

    A fruit's fold follows from its name alone, so it stays put whatever happens to grades or to other fruit.
    The price is that folds differ in size, and may be empty.
    """
    digests = (hashlib.sha256(f"{draw}\n{name}".encode()).digest() for name in fruit)
    return np.array([int.from_bytes(digest) % count + 1 for digest in digests], int)

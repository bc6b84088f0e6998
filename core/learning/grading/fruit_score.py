"""What one model gives for one fruit. Light to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FruitScore:
    output: float
    """The mean of `by_fold`, on the outcome's scale and before rounding. A threshold applies to this."""
    by_fold: tuple[float, ...]
    """Each network's median over the images."""
    spread: float
    """The outputs' standard deviation between images; for one radiograph, between it and its mirror image."""
    doubts: tuple[str, ...] = ()
    """Why it should not be relied on."""
    flags: tuple[str, ...] = ()
    """What else to know about it."""

"""What one scan, with no earlier one to compare with, shows of a disorder to come.

Every sign is a ratio within the scan, so that it means the same on any scale on which air and flesh differ.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Signs:
    darkest_spot: float = field(metadata={"title": "its darkest spot"})
    """How far the darkest 0.3% of the inner flesh lies below flesh as far from the core, as a share."""
    dark_patches: float = field(metadata={"title": "its dark patches"})
    """The same for the darkest 3%."""
    bright_patches: float = field(metadata={"title": "its bright patches"})
    """How far the brightest 3% lies above it. Flesh around a lesion takes up its juice."""
    inner_to_outer: float = field(metadata={"title": "the level of its inner flesh"})
    """The level of the inner flesh over that of the outer."""
    cavity_width: float = field(metadata={"title": "its cavities"})
    """The cube root of the cavities' share of the fruit."""
    log_volume: float = field(metadata={"title": "its size"})

"""Where a fruit's flesh has darkened or brightened since its own before-storage scan."""

from core.ct.anatomy.changes.comparison import Changes, changes

__all__ = ["Changes", "changes"]

"""Long lists in messages, cut short in one way everywhere."""

from collections.abc import Sequence

MOST_LISTED = 5
"""Files or problems named in one message; a half-copied folder can lack hundreds."""


def shortened(items: Sequence[str], *, most: int = MOST_LISTED, rest: str = "") -> list[str]:
    """The first `most` items and a last one that counts the others, such as "and 12 more like these."."""
    if len(items) <= most + 1:
        return list(items)
    return [*items[:most], f"and {len(items) - most} more {rest}".rstrip()]


def listed(items: Sequence[str], *, most: int = MOST_LISTED, separator: str = ", ") -> str:
    """The first `most` items on one line, such as "a, b, c and 12 more"."""
    return separator.join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")

"""The sizes of thermal files that can be read."""

from core.formats.thermal.unreadable import UnreadableError

NARROWEST_SENSOR = 8
MOST_PIXELS = 25_000_000
"""In one frame. The largest thermal sensors have about 3 million, and their visible photos 13 million."""
MOST_SEQUENCE_PIXELS = 250_000_000
MOST_IMAGE_BYTES = 100_000_000
MOST_SEQUENCE_BYTES = 1_000_000_000


def check_size(frames: int, height: int, width: int) -> None:
    """Refuses the size that a header claims, if it is no image or too large. Call it before unpacking."""
    if min(frames, height - 1, width - 1) < 1:
        raise UnreadableError(
            f"holds {frames} frames of {width} x {height} pixels, which is no image. Export it again."
        )
    if height * width > MOST_PIXELS:
        raise UnreadableError(
            f"is {width} x {height} pixels, and at most {MOST_PIXELS:,} pixels can be read. "
            "Export it at the camera's own size."
        )
    if frames * height * width > MOST_SEQUENCE_PIXELS:
        raise UnreadableError(
            f"has {frames} frames of {width} x {height}, and at most {MOST_SEQUENCE_PIXELS:,} pixels can be "
            "read. Export fewer frames."
        )


def check_bytes(size: int, limit: int, verb: str) -> None:
    """Refuses more than `limit` bytes. `verb` starts the message, as in "unpacks to"."""
    if size > limit:
        raise UnreadableError(
            f"{verb} {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB. "
            "Check that it is the camera's own file, or export fewer frames."
        )

"""The error by which every thermal reader refuses a file."""


class UnreadableError(Exception):
    """The cause and the remedy, worded to follow the file's name."""


def damaged(detail: object) -> UnreadableError:
    """Makes the error for a file that is cut short or damaged."""
    return UnreadableError(f"is truncated or damaged ({detail}). Copy it from the camera again.")

"""The one place where people's text files are decoded."""

from pathlib import Path

import chardet

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
"""What Excel, Notepad and instrument software save in Western Europe and the Americas."""


def read_text(path: Path) -> str:
    """Decodes the file's text, without a byte-order mark and with its line ends as they are.

    Bytes that are no text come out as U+FFFD, which leaves the refusal to the reader that knows the format.
    """
    raw = path.read_bytes()
    found = chardet.detect(raw, include_encodings=ENCODINGS, max_bytes=len(raw) + 1)
    return raw.decode(found["encoding"] or "utf-8", errors="replace")

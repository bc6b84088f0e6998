"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def written_whole(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yields a draft file or folder of the same name, which replaces `path` if the block succeeds.

    Unless `durable`, it does not wait for the disk, and the file may be lost in a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    drafts = Path(tempfile.mkdtemp(prefix=".draft-", dir=path.parent))
    try:
        yield drafts / path.name
        for file in drafts.rglob("*") if durable else ():
            if file.is_file():
                flush_to_disk(file)
        (drafts / path.name).replace(path)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut can keep a rename and lose the contents."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())

"""A study folder, and the only way into its database."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
from filelock import FileLock

from core.errors import InputError
from core.files import written_whole
from db import migrations
from db.locations import move_home, read_home
from db.records import Connection
from db.settings import write_default_settings

DUCKDB_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "threads": 1,
}

# DuckDB shares one instance between a process's connections to a file, so threads take turns too.
_THREAD_LOCK = threading.Lock()


@dataclass(frozen=True)
class StudyStore:
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / "study.duckdb"

    @property
    def settings_file(self) -> Path:
        return self.folder / "study.toml"

    @property
    def results(self) -> Path:
        return self.folder / "results"

    @property
    def attempts(self) -> Path:
        return self.folder / "attempts"

    @property
    def photos(self) -> Path:
        return self.folder / "photos"

    @property
    def masks(self) -> Path:
        return self.folder / "masks"

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction(read_only=True)

    def writing(self) -> AbstractContextManager[Connection]:
        """One transaction. Every other process waits for it, so nothing slow belongs inside."""
        return self._transaction(read_only=False)

    def revision(self) -> tuple[tuple[int, int], ...]:
        """Changes whenever the study does, and costs no connection."""
        journal = self.database.with_suffix(".duckdb.wal")
        return tuple(_stamp(path) for path in (self.database, journal, self.settings_file, self.results))

    def copy_database(self, copy: Path) -> None:
        with self._turn(), written_whole(copy) as draft:
            # Closing a writer folds a crashed one's journal into the file.
            duckdb.connect(self.database, config=DUCKDB_SETTINGS).close()
            shutil.copyfile(self.database, draft)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with _THREAD_LOCK, FileLock(self.folder / "study.lock").acquire(poll_interval=0.005):
            yield

    @contextmanager
    def _transaction(self, *, read_only: bool) -> Iterator[Connection]:
        # A writer locks out all other processes, so nobody keeps the file open between transactions.
        with self._turn():
            try:
                with duckdb.connect(self.database, read_only=read_only, config=DUCKDB_SETTINGS) as db:
                    db.begin()
                    yield db
                    db.commit()
            except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
                raise InputError(
                    f"{self.database} cannot be used: {str(error).splitlines()[0]}",
                    "Check that the disk is not full and no other program has it open, or use a backup.",
                ) from error


def is_study(folder: Path) -> bool:
    return StudyStore(folder).database.is_file()


def create_study(folder: Path) -> StudyStore:
    study = StudyStore(folder.expanduser().resolve())
    if is_study(study.folder):
        raise InputError(f"{study.folder} already holds a study. Open it, or choose another folder.")
    study.results.mkdir(parents=True, exist_ok=True)
    if not study.settings_file.exists():
        write_default_settings(study.settings_file)
    with written_whole(study.database) as draft, StudyStore(draft.parent).writing() as db:
        migrations.migrate(db)
        move_home(db, study.folder)
    return study


def open_study(folder: Path) -> StudyStore:
    """Brings an older study up to this release's format, keeping a copy of its database as it was."""
    study = StudyStore(folder.expanduser().resolve())
    if not is_study(study.folder):
        raise InputError(
            f"{study.folder} holds no study. Name one with --study, or make one with `pomescope init DIR`."
        )
    with study.reading() as db:
        version = migrations.stored_version(db)
        settled = version == migrations.latest_version() and read_home(db) == study.folder
    if version > migrations.latest_version():
        raise InputError(
            f"{study.folder} has format {version}, and this Pomescope reads up to "
            f"{migrations.latest_version()}. Update Pomescope to open it."
        )
    if version < migrations.latest_version():
        study.copy_database(study.folder / f"study.format-{version}.duckdb")
    if not settled:
        with study.writing() as db:
            migrations.migrate(db)
            move_home(db, study.folder)
    study.results.mkdir(exist_ok=True)
    return study


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_mtime_ns, status.st_size

"""A copy of what cannot be computed again. It is itself a study, so restoring it is opening it."""

import shutil
from pathlib import Path

from core.errors import InputError
from core.files import written_whole
from db import queue
from db.study import StudyStore

OTHER_FORMATS = (".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar", ".duckdb", ".db", ".csv", ".xlsx")


def back_up(study: StudyStore, out: Path) -> None:
    """As a folder or, if `out` ends in .zip, an archive of one. Jobs may go on meanwhile."""
    out = out.expanduser().absolute()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is there already, and a backup replaces nothing. Give a new name.")
    if out.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"{out}: a backup is a folder or a .zip. Leave the ending out, or end it in .zip.")
    with written_whole(out) as draft:
        if out.suffix.lower() == ".zip":
            _copy_precious(study, StudyStore(draft.with_name("study")))
            Path(shutil.make_archive(str(draft.with_name("packed")), "zip", draft.with_name("study"))).rename(
                draft
            )
        else:
            _copy_precious(study, StudyStore(draft))


def _copy_precious(study: StudyStore, copy: StudyStore) -> None:
    copy.folder.mkdir()
    # The database comes first, because files are stored before the rows that name them.
    study.copy_database(copy.database)
    shutil.copyfile(study.settings_file, copy.settings_file)
    for folder in (study.photos, study.masks):
        # Contents alone, so that the backup of a read-only study can be used.
        for file in folder.glob("[!.]*"):
            (copy.folder / folder.name).mkdir(exist_ok=True)
            shutil.copyfile(file, copy.folder / folder.name / file.name)
    with copy.writing() as db:
        queue.forget_active_work(db)

import shutil
import subprocess
import sys

import duckdb
import pytest

from core.errors import InputError
from core.trial import Apple
from db import migrations
from db.apples import read_apples, save_apples
from db.study import create_study, open_study


@pytest.fixture
def study(tmp_path):
    study = create_study(tmp_path / "study")
    with study.writing() as db:
        save_apples(db, [Apple("007", scores={"": 2})], source="test")
    return study


@pytest.fixture
def next_format(study, tmp_path, monkeypatch):
    """The script of a format that follows the latest."""
    schema = shutil.copytree(migrations.SCHEMA_FOLDER, tmp_path / "schema")
    folder = schema / f"{migrations.latest_version() + 1:04}"
    folder.mkdir()
    monkeypatch.setattr(migrations, "SCHEMA_FOLDER", schema)
    return folder / "step.sql"


def test_a_failed_transaction_leaves_nothing(study):
    with pytest.raises(ZeroDivisionError), study.writing() as db:
        save_apples(db, [Apple("008")], source="test")
        raise ZeroDivisionError
    with study.reading() as db:
        assert list(read_apples(db)) == ["007"]


def test_a_migration_keeps_the_data_and_a_copy_of_the_old_database(study, next_format):
    next_format.write_text("ALTER TABLE apples ADD COLUMN weight_g DOUBLE DEFAULT 150")
    with open_study(study.folder).reading() as db:
        assert migrations.stored_version(db) == migrations.latest_version()
        assert db.execute("SELECT apple_id, weight_g FROM apples").fetchall() == [("007", 150)]
    (copy,) = study.folder.glob("study.format-*.duckdb")
    with duckdb.connect(copy, read_only=True) as db:
        assert migrations.stored_version(db) == migrations.latest_version() - 1
        assert read_apples(db)["007"].browning_score == 2


def test_a_migration_that_fails_halfway_changes_nothing(study, next_format):
    next_format.write_text("DELETE FROM apples; SELECT * FROM no_such_table")
    with pytest.raises(InputError, match="no_such_table"):
        open_study(study.folder)
    with study.reading() as db:
        assert migrations.stored_version(db) == migrations.latest_version() - 1
        assert list(read_apples(db)) == ["007"]


def test_a_newer_study_is_refused_untouched(study):
    with study.writing() as db:
        db.execute("INSERT INTO format_versions VALUES (99, current_date)")
    before = study.database.read_bytes()
    with pytest.raises(InputError, match="format 99"):
        open_study(study.folder)
    assert study.database.read_bytes() == before


def test_making_a_study_never_replaces_one(study):
    with pytest.raises(InputError, match="already holds a study"):
        create_study(study.folder)


def test_six_processes_write_at_once_and_lose_nothing(study):
    script = """
import sys
import pomescope
study = pomescope.open(sys.argv[1])
for turn in range(8):
    study.set_score("007", 3, rater=f"rater {sys.argv[2]}-{turn}")
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, study.folder, str(n)]) for n in range(6)]
    assert [writer.wait() for writer in writers] == [0] * 6
    with study.reading() as db:
        assert len(read_apples(db)["007"].scores) == 1 + 6 * 8


def test_the_revision_changes_with_writes_alone(study):
    before = study.revision()
    with study.writing() as db:
        read_apples(db)
    assert study.revision() == before
    with study.writing() as db:
        save_apples(db, [Apple("008")], source="test")
    assert study.revision() != before

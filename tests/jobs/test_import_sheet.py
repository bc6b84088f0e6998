import openpyxl
import pandas as pd
import pytest

from tests.raw_scans import small_scan

SHEET = """Trial of 2022;;;;;

Apple ID;O2 (kPa);Storage start;Score Ann;Score Bo;Block
007;1,5;02/11/2022;1;2;=1+1
8;1,5;23/11/2022;4;4;Süd
"""


def test_a_sheet_as_people_keep_it(cli):
    assert cli.sheet(SHEET).code == 0
    first, second = cli.table("apples")
    assert (first["apple_id"], first["o2_kpa"], first["storage_start"]) == ("007", "1.5", "2022-11-02")
    assert (first["browning_score"], first["Block"], second["Block"]) == ("1", "'=1+1", "Süd")
    assert [row["n_apples"] for row in cli.table("raters")] == ["2"]


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
def test_the_exported_apples_import_again_unchanged(cli, tmp_path, ending):
    cli.sheet(SHEET)
    cli.typing.set_score("8", 3, rater="")
    cli.typing.exclude("8", "-rot, at the stem")
    cli("export", "table", "apples", tmp_path / f"out{ending}")
    assert "0 added, 0 updated, 2 unchanged" in cli("import", "sheet", tmp_path / f"out{ending}").out


def test_text_stays_text_in_every_format(cli, tmp_path):
    cli.sheet(SHEET)
    for ending in (".xlsx", ".parquet"):
        cli("export", "table", "apples", tmp_path / f"out{ending}")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert [cell.data_type for cell in cells if cell.value in ("=1+1", "007")] == ["s", "s"]
    assert list(pd.read_parquet(tmp_path / "out.parquet").Block) == ["=1+1", "Süd"]


def test_problems_with_what_the_study_holds_are_listed_and_nothing_is_written(cli, tmp_path):
    cli.sheet("apple_id,storage_start\na,2022-11-02\nb,2022-11-02\n")
    cli("import", "scans", small_scan(tmp_path / "scan"), "--apple", "b")
    before = cli.table("apples")
    said = cli.sheet("apple_id,storage_end,cut_date,score\na,2022-10-01,,\nb,,2023-01-10,\nc,,,7\n")
    assert said.code == 1
    assert "row 2" in said.err and "2022-10-01" in said.err
    assert "row 3" in said.err and "after it was cut" in said.err
    assert "row 4" in said.err and '"7"' in said.err
    assert cli.table("apples") == before


def test_an_old_sheet_does_not_undo_a_correction_but_a_new_value_counts(cli):
    cli.sheet("apple_id,browning_score\na,1\n")
    cli.typing.set_score("a", 3)
    assert "that stands" in cli.sheet("apple_id,browning_score\na,1\n").err
    assert cli.table("apples")[0]["browning_score"] == "3"
    cli.sheet("apple_id,browning_score\na,4\n")
    history = [
        (row["old_value"], row["new_value"]) for row in cli.table("changes") if row["field"] == "score"
    ]
    assert history == [("", "1"), ("1", "3"), ("3", "4")]


def test_an_unknown_header_can_be_mapped(cli):
    assert cli.sheet("Pomme nr.,Tree block\nx,east\n", "--map", "Tree block=orchard").code == 0
    assert cli.table("apples")[0]["orchard"] == "east"

import pandas as pd
import pytest

from core.errors import InputError
from core.trial import Apple
from db.apples import read_apples, remove_apple, rename_apple, save_apples
from db.history import recorded
from db.migrations import SCHEMA_FOLDER
from pomescope.tables.groups import group_sizes, grouped_apples
from tests.raw_scans import small_scan

FIRST = "Apple ID,Score,Exclude\n001,1,x\n002,4,\n044,3,\n"
CORRECTED = "Apple ID,Score Anna,Exclude\n001,4,\n002,,\n004,3,\n"


@pytest.fixture
def load(cli, tmp_path):
    def load(name, text, **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return cli.library.import_sheet(tmp_path / name, **options)

    return load


def apples(cli):
    with cli.study.reading() as db:
        return read_apples(db)


def scores(cli):
    return {apple_id: apple.scores for apple_id, apple in apples(cli).items()}


def test_a_corrected_sheet_lists_what_it_lost_and_drops_it_when_asked(cli, load):
    load("first.csv", FIRST)
    missing = [
        'the column "score", for apple 002 (4)',
        "excluded of apple 001 (cleared)",
        "apple 044 (deleted row), with score 3",
    ]
    assert load("corrected.csv", CORRECTED).missing == missing
    assert load("corrected.csv", CORRECTED, drop_missing=True, dry_run=True).dropped == missing
    assert scores(cli) == {"001": {"Anna": 4}, "002": {"": 4}, "004": {"Anna": 3}, "044": {"": 3}}
    assert load("corrected.csv", CORRECTED, drop_missing=True).dropped == missing
    assert scores(cli) == {"001": {"Anna": 4}, "002": {}, "004": {"Anna": 3}}
    assert not apples(cli)["001"].excluded
    load("first.csv", FIRST, drop_missing=True)
    assert scores(cli) == {"001": {"": 1}, "002": {"": 4}, "044": {"": 3}}


def test_a_score_that_is_filled_in_later_replaces_that_under_the_old_header(cli, load):
    load("first.csv", FIRST)
    load("corrected.csv", CORRECTED)
    load("third.csv", CORRECTED.replace("002,,", "002,2,"))
    assert scores(cli)["002"] == {"Anna": 2}


@pytest.mark.parametrize("rescored", ["id,Score\n1,2\n", "id,Score\n1,2\n2,2\n"])
def test_a_sheet_of_rescored_apples_keeps_no_ghost_alive(cli, load, rescored):
    load("first.csv", FIRST)
    load("rescored.csv", rescored)
    load("corrected.csv", CORRECTED)
    assert scores(cli)["001"] == {"Anna": 4}


def test_an_import_that_was_undone_is_no_earlier_version(cli, load):
    load("first.csv", FIRST)
    load("corrected.csv", CORRECTED, drop_missing=True)
    cli.library.undo()
    assert cli.library.imported_sheets() == ["first.csv"]
    load("corrected.csv", CORRECTED, replaces="none")
    assert scores(cli)["001"] == {"": 1, "Anna": 4}


def test_sheets_that_stand_side_by_side_lose_nothing_to_each_other(cli, load):
    storage = "id,Cultivar,Orchard,O2\na,Kanzi,N,1\nb,Kanzi,N,2\n"
    for name, text in {
        "north/apples.csv": storage,
        "south/apples.csv": "id,Cultivar,Orchard,O2\nc,Kanzi,S,1\n",
        "scores.csv": "id,Cultivar,Orchard,Score Anna\na,Kanzi,N,1\nb,Kanzi,N,2\nc,Kanzi,S,3\n",
        "ben.csv": "id,Score Ben\na,2\nb,2\n",
        "cy.csv": "id,Score Cy\na,3\nb,3\n",
    }.items():
        assert load(name, text, drop_missing=True).dropped == []
    assert scores(cli)["a"] == {"Anna": 1, "Ben": 2, "Cy": 3}
    report = load("north-2.csv", "id,Cultivar,Orchard,O2\na,,N,\n", drop_missing=True)
    assert report.dropped == [
        "o2_kpa 1.0 of apple a (cleared)",
        "o2_kpa 2.0 of apple b (deleted row; the apple itself stays)",
    ]
    assert [(apple.cultivar, apple.o2_kpa) for apple in apples(cli).values()] == [
        ("Kanzi", None),
        ("Kanzi", None),
        ("Kanzi", 1),
    ]


def test_what_was_typed_or_scanned_outlasts_its_row(cli, load, tmp_path):
    load("a.csv", "id,Score,Weight\na,1,180\nb,1,190\nc,1,200\n")
    cli.typing.set_score("a", 3)
    cli.typing.exclude("b", "rot")
    cli("import", "scans", small_scan(tmp_path / "scan"), "--apple", "c")
    load("a.csv", "id,Score,Weight\na,,180\n", drop_missing=True)
    assert scores(cli) == {"a": {"": 3}, "b": {}, "c": {}}
    assert apples(cli)["b"].excluded
    assert load("a.csv", "id,Score,Weight\na,,180\n").missing == []


def test_a_correction_outlasts_the_renaming_of_its_column(cli, load):
    load("a.csv", "id,Score\na,1\nb,1\n")
    cli.typing.set_score("a", 3)
    load("a.csv", "id,Score Anna\na,1\nb,2\n")
    assert scores(cli) == {"a": {"": 3}, "b": {"Anna": 2}}


@pytest.mark.parametrize(("answer", "expected"), [("ana.csv", {"Anna": 4}), ("none", {"Ana": 4, "Anna": 4})])
def test_a_column_that_may_be_renamed_or_a_second_raters_is_asked_about(cli, load, answer, expected):
    load("ana.csv", "id,Tree,Score Ana\na,1,4\n")
    with pytest.raises(InputError, match=r'--replaces "ana.csv".*--replaces none'):
        load("anna.csv", "id,Tree,Score Anna\na,1,4\n")
    load("anna.csv", "id,Tree,Score Anna\na,1,4\n", replaces=answer)
    assert load("anna.csv", "id,Tree,Score Anna\na,1,4\n").unchanged == 1
    assert scores(cli) == {"a": expected}


def test_the_case_of_a_header_makes_no_second_rater_or_column(cli, load):
    load("a.csv", "id,Tree,Score Anna,Weight\na,1,1,180\n")
    load("b.csv", "id,Score ANNA,WEIGHT\na,4,190\n")
    assert apples(cli)["a"] == Apple("a", scores={"Anna": 4}, extra={"Tree": "1", "Weight": "190"})


def test_a_renamed_column_of_ones_own_is_known_by_its_values(load):
    load("first.csv", "id,Weight\na,180\nb,190\n")
    report = load("second.csv", "id,Mass\na,180\nb,190\n")
    assert report.missing == ['the column "Weight", for apples a (180), b (190)']


def test_sheets_from_before_they_were_remembered_are_found_in_the_record(cli, load):
    load("first.csv", FIRST)
    with cli.study.writing() as db:
        db.execute("DROP TABLE sheets")
        db.execute((SCHEMA_FOLDER / "0002" / "sheets.sql").read_text())
    assert len(load("corrected.csv", CORRECTED).missing) == 3
    assert scores(cli)["001"] == {"Anna": 4}


@pytest.mark.parametrize(
    ("held", "written", "expected"),
    [
        ("001 002 044", "1 2", "001 002 044"),
        ("1 2", "001 002", "001 002"),
        ("A-01-1", "A-1-1", "A-01-1"),
        ("1.2 1.10", "1.2 1.1", "1.2 1.10"),
        ("1.10 1.11", "1.1 1.2 1.3 1.4", "1.1 1.2 1.3 1.4 1.10 1.11"),
        ("1.01", "1.1", "1.01 1.1"),
        ("007", "007 7", "007 7"),
    ],
)
def test_zeros_make_no_twins(cli, load, held, written, expected):
    load("first.csv", "id,score\n" + "".join(f"{each},1\n" for each in held.split()))
    load("second.csv", "id,score\n" + "".join(f"{each},2\n" for each in written.split()))
    assert set(scores(cli)) == set(expected.split())
    assert list(scores(cli).values()).count({"": 2}) == len(written.split())


def test_an_id_that_could_be_two_apples_is_refused(load):
    load("first.csv", "id\n07\n007\n")
    with pytest.raises(InputError, match="007 or 07"):
        load("second.csv", "id\n7\n")


def test_the_old_sheet_follows_apples_that_were_renamed_or_removed(cli, load):
    load("first.csv", FIRST)
    with cli.study.writing() as db, recorded(db, "correct", "dashboard"):
        rename_apple(db, "044", "004", source="dashboard")
        remove_apple(db, "002", source="dashboard")
    report = load("first.csv", FIRST.replace("044,3", "44,2"), drop_missing=True)
    assert scores(cli) == {"001": {"": 1}, "004": {"": 2}}
    assert "44 is 004" in report.notes[-2] and report.notes[-1].endswith("002.")


def test_numbers_that_restart_get_one_message_whose_advice_works(cli):
    rows = [f"{o},{t},{n},{t + n}.5,{1 + (t + n) % 4}" for o in "AB" for t in range(9) for n in range(10)]
    text = "Orchard,Tree,Apple_number,Weight,Score\n" + "\n".join(rows)
    (message,) = cli.sheet(text).err.splitlines()
    assert '--id-from "Orchard" --id-from "Tree" --id-from "Apple_number"' in message
    cli.sheet(text, "--id-from", "Orchard", "--id-from", "tree", "--id-from", "Apple_number")
    apple = apples(cli)["B-8-3"]
    assert (len(apples(cli)), apple.orchard, apple.extra["Tree"], apple.browning_score) == (180, "B", "8", 4)


def test_a_refusal_counts_like_problems_together(load):
    rows = [f'a{n},{n + 5},"soon\nor {n}",{n + 200},maybe,1,1,extra' for n in range(300)]
    with pytest.raises(InputError) as refusal:
        load("bad.csv", "id,Score,Cut date,O2,Exclude,CO2,Temp\n" + "\n".join(rows))
    lines = str(refusal.value).splitlines()
    assert len(lines) == 5
    assert all("And 299 more like this" in line for line in lines)


@pytest.mark.parametrize("ending", [".csv", ".parquet", ".xlsx"])
def test_numbers_of_ones_own_stay_numbers_and_ids_stay_text(cli, load, tmp_path, ending):
    load("a.csv", "id,Weight,Count,Box,Place,no\x02te\n007,182.50,3,007,1.10,a\n1.10,90.25,,12,1.1,b\n")
    out = tmp_path / f"out{ending}"
    cli.library.export_table("apples", out)
    if ending == ".csv":
        assert ",182.5,007,1.10,a,3," in out.read_text()
    else:
        table = (
            pd.read_parquet(out)
            if ending == ".parquet"
            else pd.read_excel(out, dtype=object, engine="openpyxl")
        )
        row = table.set_index("apple_id").loc["007"]
        assert list(row[["Weight", "Count", "Box", "Place"]]) == [182.5, 3, "007", "1.10"]
    if ending != ".parquet":
        assert cli.library.import_sheet(out).unchanged == 2


def test_a_control_character_in_a_stored_header_reaches_no_workbook(cli, tmp_path):
    with cli.study.writing() as db:
        save_apples(db, [Apple("a", extra={"no\x02te": "x\uffff"})], source="old.csv")
    cli.library.export_table("apples", tmp_path / "out.xlsx")
    assert list(pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")["no te"]) == ["x "]


def test_groups_of_numbers_are_in_the_order_of_their_size(cli, load):
    load("a.csv", "id,Dose\na,0.5\nb,0.25\nc,-1\nd,10\ne,2\nf,2.0\ng,\nh,-2\n")
    sizes = group_sizes(grouped_apples(cli.plan(), "Dose"))
    assert list(sizes) == ["-2", "-1", "0.25", "0.5", "2", "10", "not given"]
    assert sizes["2"] == 2


def test_a_score_without_a_rater_corrects_the_only_rater_and_asks_among_several(cli, load):
    load("a.csv", "id,Score Anna,Score Ben\na,1,\nb,1,2\n")
    cli("scores", "set", "a", 3)
    assert "--rater" in cli.refusal("scores", "set", "b", 3)
    assert scores(cli) == {"a": {"Anna": 3}, "b": {"Anna": 1, "Ben": 2}}


@pytest.mark.parametrize("names", [("anna/scores.csv", "ben/scores.csv"), ("anna.csv", "ben.csv")])
def test_raters_who_fill_in_one_template_both_count_unless_told_otherwise(cli, load, names):
    texts = [f"id,Score {rater},Date scored\na,{n},2023-01-30\n" for rater, n in (("Anna", 1), ("Ben", 3))]
    for name, text in [*zip(names, texts, strict=True)] * 2:
        assert load(name, text, drop_missing=True).dropped == []
    assert scores(cli) == {"a": {"Anna": 1, "Ben": 3}}
    load(names[1], texts[1], replaces=names[0].split("/")[-1])
    assert scores(cli) == {"a": {"Ben": 3}}


def test_a_column_is_renamed_only_once(cli, load):
    load("a.csv", "id,Score\na,1\nb,2\n")
    load("a.csv", "id,Score Anna\na,1\nb,2\n")
    cli.typing.set_score("a", 3, rater="")
    load("second.csv", "id,Score\nb,4\n", replaces="none")
    assert load("a.csv", "id,Score Anna\na,1\nb,2\n").unchanged == 2
    assert scores(cli) == {"a": {"Anna": 1, "": 3}, "b": {"Anna": 2, "": 4}}


@pytest.mark.parametrize(
    ("anna", "ben", "score"), [("Anna B", "Ben K", 1), ("Anna B", "Ben K", 4), ("Z", "Y", 1)]
)
def test_columns_that_are_renamed_together_leave_each_rater_one_vote(cli, load, anna, ben, score):
    load("a.csv", f"id,Score Anna,Score Ben\na,{score},4\n")
    cli.typing.set_score("a", 3, rater="Ben")
    for _ in range(2):
        load("a.csv", f"id,Score {anna},Score {ben}\na,{score},4\n")
        assert scores(cli) == {"a": {anna: score, "Ben": 3}}
    load("a.csv", f"id,Score {anna},Score {ben}\na,{score},2\n")
    assert scores(cli) == {"a": {anna: score, ben: 2}}


def test_forgetting_the_columns_of_the_id_adds_no_twins(cli, load):
    text = "Orchard,Tree,Apple,Score\nA,1,1,1\nA,1,2,2\n"
    load("a.csv", text, id_from=["Orchard", "Tree", "Apple"])
    with pytest.raises(InputError, match='with --id-from "Orchard" --id-from "Tree" --id-from "Apple"'):
        load("a.csv", text)
    assert load("a.csv", text, id_from=["orchard", "tree", "apple"]).unchanged == 2
    assert list(scores(cli)) == ["A-1-1", "A-1-2"]


def test_an_unchanged_row_does_not_follow_its_id_to_another_fruit(cli, load):
    text = "id,Score\nA1,1\nA2,4\n"
    load("a.csv", text)
    for old, new in (("A1", "X"), ("A2", "A1"), ("X", "A2")):
        cli.library.rename_apple(old, new)
    with pytest.raises(InputError, match="A2 was renamed to A1"):
        load("a.csv", text)
    assert load("a.csv", "id,Score\nA2,1\nA1,4\n", dry_run=True).unchanged == 2
    assert scores(cli) == {"A1": {"": 4}, "A2": {"": 1}}
    load("a.csv", text, replaces="none")
    assert load("a.csv", text).unchanged == 2
    assert scores(cli) == {"A1": {"": 1}, "A2": {"": 4}}


def test_the_row_of_a_removed_apple_does_not_go_to_the_one_that_took_its_id(cli, load):
    load("a.csv", "id,Score\nA1,1\nA2,4\n")
    cli.library.remove_apple("A2")
    cli.library.rename_apple("A1", "A2")
    with pytest.raises(InputError, match="A1 was renamed to A2"):
        load("a.csv", "id,Score\nA1,1\nA2,4\n")
    load("a.csv", "id,Score\nA1,1\n")
    assert scores(cli) == {"A2": {"": 1}}


def test_a_cell_counts_again_once_it_has_agreed_with_the_correction(cli, load):
    load("a.csv", "id,Score\na,2\nb,2\n")
    cli.typing.set_score("a", 3)
    cli.typing.set_score("b", 3)
    load("a.csv", "id,Score\na,3\nb,3\n")
    cli.typing.set_score("b", 4)
    load("a.csv", "id,Score\na,2\nb,3\n")
    assert scores(cli) == {"a": {"": 2}, "b": {"": 4}}

"""Observations, from sheets as people keep them."""

from datetime import date

import pytest
from openpyxl import Workbook

from core.formats.sheets.observation_columns import name_and_unit
from core.formats.sheets.observation_sheet import read_observation_sheet
from pomescope import InputError

FIRST, SECOND = date(2023, 1, 13), date(2023, 2, 3)
WEIGHTS = {("001", FIRST): 180.5, ("001", SECOND): 178.0, ("002", FIRST): 1200.25}
LONG = "apple_id,date,Weight (g)\n001,2023-01-13,180.5\n001,2023-02-03,178\n002,2023-01-13,1200.25\n"
LAYOUTS = {
    "long": LONG,
    "continental": "Appel;Datum;Tray;Weight [g];Opmerking\n001;13-1-2023;4;180,5;ok\n001;3-2-2023;4;178;\n"
    "002;13-1-2023;5;1.200,25;groot\n002;3-2-2023;5;n.d.;rot\n",
    "units below": "Fruit,Date,Weight\n,,g\n001,13/01/2023,180.5\n001,03/02/2023,178 g\n"
    "002,13/01/2023,1200.25\n",
    "a row each": "id,date,variable,value,unit,rep\n001,2023-01-13,Weight,180.5,g,1\n"
    "001,2023-02-03,Weight,178,g,1\n002,2023-01-13,Weight,1200.25,g,1\n",
    "wide": "id,Tree,Weight (g) 13.01.2023,Weight on 03.02.2023 (g)\n"
    "001,1,180.5,178\n002,1,1200.25,\nMean,,690,178\n",
    "wide by variable": "id,parameter,X2023.01.13,X2023.02.03\n001,Weight (g),180.5,178\n"
    "002,Weight (g),1200.25,NA\n",
    "name above dates": "id,Weight (g),\n,2023-01-13,2023-02-03\n001,180.5,178\n002,1200.25,-\n",
}


def written(tmp_path, text, name="weights.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def values(cli):
    return {(each.apple_id, each.date): each.value for each in cli.plan().snapshot.observations}


@pytest.fixture
def weighed(cli, tmp_path):
    cli.sheet("apple_id,cut_date\n001,2023-02-03\n002,2023-02-10\n003,\n")
    cli("import", "observations", written(tmp_path, LONG))
    return cli


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_readings(layout, tmp_path):
    sheet = read_observation_sheet(written(tmp_path, LAYOUTS[layout]))
    assert not sheet.problems
    assert {(each.apple_id, each.day): each.value for each in sheet.readings} == WEIGHTS
    assert {(each.name, each.unit) for each in sheet.readings} == {("Weight", "g")}


def test_different_things_in_one_column_are_never_taken_for_replicates(tmp_path):
    rows = ",value\n001,2023-01-13,weight,180\n001,2023-01-13,firmness,70\n"

    def names(header, **options):
        sheet = read_observation_sheet(written(tmp_path, f"id,date,{header}{rows}"), **options)
        return {each.name for each in sheet.readings}

    assert names("Measurement") == names("What", mapping={"What": "variable"}) == {"weight", "firmness"}
    assert len(names("Side")) == len(names("What", mapping={"What": "ignore"})) == 1
    with pytest.raises(InputError, match="What=variable"):
        names("What")


def test_bare_dates_are_called_after_their_worksheet_unless_named(tmp_path):
    book = Workbook()
    book.active.title = "Firmness (N)"
    for row in (["Apple", FIRST, SECOND], [1, 80.5, 72]):
        book.active.append(row)
    book.save(tmp_path / "lab.xlsx")
    for name, meant in ((None, ("Firmness", "N")), ("SSC %", ("SSC", "%"))):
        first, second = read_observation_sheet(tmp_path / "lab.xlsx", name=name).readings
        assert (first.name, first.unit, first.day, second.value) == (*meant, FIRST, 72)


def test_units_are_told_from_names():
    headers = {
        "Ethylene (µL/(kg h))": ("Ethylene", "µL/(kg h)"),
        "Firmness (blush) (N)": ("Firmness (blush)", "N"),
        "TSS, °Brix": ("TSS", "°Brix"),
        "weight_g": ("weight_g", "g"),
        "Starch index": ("Starch index", ""),
    }
    assert {header: name_and_unit(header) for header in headers} == headers


def test_mistakes_are_named_and_change_nothing(weighed, tmp_path):
    for rows, said in (
        ("Weight (g)\n1,2023-01-20,179\n2,2023-01-20,rotten", '"rotten" is not a plain number'),
        ("Weight (g)\n1,2023-01-20,0.179 kg", "is not a plain number"),
        ('Weight (g)\n1,2023-01-20,"1,200"', "thousands or decimals"),
        ("Weight (g)\n004,2023-01-20,179", 'no apple "004"'),
        ("Weight (g)\n1,2023-02-04,179", "after it was cut on 2023-02-03"),
        ("Weight (g)\n1,,179", "has no date"),
        ("Weight (kg)\n1,2023-01-20,0.179", 'in "kg" here, and in "g" in the study'),
        ("Mass (kg),mass (g)\n1,2023-01-20,0.179,179", "Convert them to one unit"),
        ("porosity\n1,2023-01-20,0.2", "means something else"),
    ):
        file = written(tmp_path, f"apple_id,date,{rows}\n", "more.csv")
        assert said in weighed.refusal("import", "observations", file)
    assert values(weighed) == WEIGHTS


def test_replicates_count_once_and_the_table_imports_again(weighed, tmp_path):
    file = written(tmp_path, "id,Blush,Shade\n3,80,70\n3,78,\n9,1,1\n", "firm.csv")
    meanings = {"Blush": "Firmness (N)", "Shade": "firmness"}
    weighed.library.import_observations(file, map=meanings, date=FIRST, skip_bad=True)
    row = weighed.library.table("observations").iloc[-1]
    assert (row.apple_id, row["name"], row.value, row.unit, row.readings) == ("003", "Firmness", 76, "N", 3)
    weighed("export", "table", "observations", tmp_path / "out.xlsx")
    assert "0 added, 0 updated, 4 unchanged" in weighed("import", "observations", tmp_path / "out.xlsx").out
    assert "never overwritten" in weighed.refusal("export", "table", "apples", file)


def test_a_corrected_sheet_updates_and_lists_what_it_lost(weighed, tmp_path):
    file = written(tmp_path, LONG.replace("178", "177").replace("1200.25", ""), "corrected.csv")
    report = weighed.library.import_observations(file)
    assert report.updated == ["apple 001, 2023-02-03, Weight 178 g to 177 g"]
    assert report.missing == ["apple 002, 2023-01-13, Weight 1200.25 g"]
    weighed.library.import_observations(file, drop_missing=True)
    assert values(weighed) == {("001", FIRST): 180.5, ("001", SECOND): 177}


def test_corrections_last_through_a_repeated_import(weighed, tmp_path):
    study = weighed.library
    study.remove_observations("weight (g)", apple="001", date=SECOND)
    study.rename_apple("001", "A")
    assert study.merge_apple("002", "A")[-1].endswith("180.5. Apple 002 had 1200.25.")
    study.import_observations(tmp_path / "weights.csv")
    assert values(weighed) == {("A", FIRST): 180.5}
    assert study.figure("timeline", apple="A").data[-1].hovertext == ("Weight 180.5 g",)
    study.remove_apple("A")
    study.import_observations(tmp_path / "weights.csv")
    assert values(weighed) == {}


def test_no_other_change_puts_an_observation_after_the_cut_or_in_a_second_unit(weighed, tmp_path):
    assert "after it was cut" in weighed.sheet("apple_id,cut_date\n001,2023-01-20\n").err
    study = weighed.library
    study.remove_observations("Weight")
    study.import_observations(written(tmp_path, "id,Weight (kg)\n3,0.2\n", "kg.csv"), date=FIRST)
    with pytest.raises(InputError, match="two units"):
        study.undo(3)

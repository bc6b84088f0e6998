import zipfile
from datetime import date

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from core.errors import InputError
from core.formats.sheets import limits
from core.formats.sheets.apple_sheet import date_order_problems, preview_apple_sheet, read_apple_sheet
from core.formats.sheets.reader import read_sheet

CLEAN = (
    "apple_id,storage_start,o2_kpa,browning_score,Weight\n007,2022-11-02,1.5,1,182.5\n7,2022-11-28,2,,190\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "apples.csv").write_bytes(text.encode(encoding))
        return read_apple_sheet(tmp_path / "apples.csv", **options)

    return read


def browning(row):
    return {rater: score for (outcome, rater), score in row.ratings.items() if outcome == "browning_score"}


def contents(sheet):
    return [(row.apple_id, row.fields, browning(row), row.extra) for row in sheet.rows]


def workbook(path, edit=lambda sheet: None, **worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in worksheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(sheet)
    book.save(path / "apples.xlsx")
    return path / "apples.xlsx"


def test_a_clean_sheet(read):
    assert contents(read(CLEAN)) == [
        ("007", {"storage_start": date(2022, 11, 2), "o2_kpa": 1.5}, {"": 1}, {"Weight": "182.5"}),
        ("7", {"storage_start": date(2022, 11, 28), "o2_kpa": 2.0}, {}, {"Weight": "190"}),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "sep=;\r\nApples;;\r\nCultivar:;Élise\r\n;;\r\n"
        ";Apple ID ;Start of storage;O2 (kPa);Score (1-4);Weight;\r\n"
        "; 007;2-11-2022;1,5;1;182,5;\r\n;;;\r\n;7;28-11-2022;2;n.v.t.;190;\r\n"
        ";Mean;;1,75;1;186\r\n;Scored in the lab\r\n",
        "Apple #\tDate in\tO2 (k Pa)\tBrowning\tWeight\r"
        '="007"\t11/2/22\t1.5 kPa\t1.0\t182.5\r7\t11/28/22\t2%\tNA\t190',
        "ID,Storage start,O2,Score,Weight\n,,ppm,,\n'007,44867,15000,1 (none),182.5\n"
        "ID,Storage start,O2,Score,Weight\n7,28 Nov 2022,20000,-,190\n"
        "# checked, twice\nScored by the lab, twice\n",
    ],
    ids=["dutch", "american", "units row"],
)
def test_a_sheet_as_people_keep_it_equals_the_clean_one(read, text, encoding):
    assert contents(read(text, encoding)) == contents(read(CLEAN))


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    def edit(sheet):
        sheet["A4"].number_format = "000"
        sheet["C4"].number_format = "0.0%"
        sheet.merge_cells("B4:B5")
        sheet.merge_cells("D2:E2")
        sheet["A1048576"].number_format = "0.0"

    rows = [["Trial"], ["Apple", "Variety", "O2", "Score", None, "Cut"], [None, None, None, "Anna", "Ben"]]
    rows += [[7, "Kanzi", 0.015, 1, 2, date(2023, 1, 2)], [8.0, None, 2, 3, None, "23/01/2023"]]
    sheet = read_apple_sheet(workbook(tmp_path, edit, Notes=[["Read me"]], Data=rows))
    assert contents(sheet) == [
        (
            "007",
            {"cultivar": "Kanzi", "o2_kpa": 1.5, "cut_date": date(2023, 1, 2)},
            {"Anna": 1, "Ben": 2},
            {},
        ),
        ("8", {"cultivar": "Kanzi", "o2_kpa": 2, "cut_date": date(2023, 1, 23)}, {"Anna": 3}, {}),
    ]
    assert [row.row for row in sheet.rows] == [4, 5]


def test_opendocument_is_read_with_its_percentages(tmp_path):
    def spreadsheet(oxygen_cell):
        text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
        rows = [text("id") + text("O2"), text("007") + f"<table:table-cell {oxygen_cell}/>"]
        table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr("content.xml", f'<table:table table:name="A">{table}</table:table>')
        return tmp_path / "a.ods"

    sheet = read_apple_sheet(spreadsheet('office:value-type="float" office:value="1.5"'))
    assert contents(sheet) == [("007", {"o2_kpa": 1.5}, {}, {})]
    sheet = read_apple_sheet(spreadsheet('office:value-type="percentage" office:value="0.015"'))
    assert sheet.rows[0].fields == {"o2_kpa": 1.5}


def test_rival_worksheets_need_a_choice(tmp_path):
    path = workbook(tmp_path, A=[["id", "score"], [1, 2]], B=[["id", "score"], [2, 3]])
    with pytest.raises(InputError, match="--worksheet"):
        read_apple_sheet(path)
    assert preview_apple_sheet(path).worksheets == ("A", "B")
    assert browning(read_apple_sheet(path, worksheet="b").rows[0]) == {"": 3}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["id", "cut"], [1, date(2023, 9, 1)], [2, "23/01/2023"]], "swapped day and month"),
        ([["id", "score"], [1, "=1+1"]], "FORMULA NOT CALCULATED"),
        ([["id", "score"], [date(2023, 3, 1), 1]], "turned the id into the date"),
    ],
)
def test_what_excel_did_to_a_sheet_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_apple_sheet(workbook(tmp_path, Data=rows))


def test_all_problems_come_at_once_with_row_and_value(read):
    with pytest.raises(InputError) as refusal:
        read(
            "Trial\n\nid,storage start,storage end,cut date,score,temperature\n"
            "1,,,,7,\n2,,,,1,\n2,,,,2,\n3,2023-01-09,2022-11-02,,,\n4,,2023-01-09,2023-01-02,,\n"
            "5,,,01/02/2023,,\n6,,,soon,,33\n,,,,2,\n"
        )
    expected = [
        ("row 4", '"7"', "1 (none) to 4"),
        ("rows 5 and 6", '"1" against "2"'),
        ("row 7", "storage_end 2022-11-02", "storage_start 2023-01-09"),
        ("row 8", "cut_date 2023-01-02"),
        ("row 9", '"01/02/2023"', "--date-order"),
        ("row 10", '"soon"'),
        ("row 10", '"33"', "unit"),
        ("row 11", "no apple id"),
    ]
    problems = refusal.value.problems
    assert len(problems) == len(expected)
    for parts in expected:
        assert any(all(part in problem for part in parts) for problem in problems), parts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no table"),
        ("id,score\n", "no apples"),
        ("id,o2,co2\n1,1,5,5\n", 'row 2: "5" lies beyond'),
        ('id,note\n1,"soft\n2,firm\n', "row 2: a quote"),
        ('id,cultivar,score\n1,Kanzi,1\n2,",2\n3,",3\n', "row 3: a quote"),
        ("id,Score (0-3)\n1,2\n", "another scale"),
        ("id,O2 (mmHg)\n1,11\n", "mmHg"),
        ("id,cultivar,Cultivar\n1,a,b\n", "each look like cultivar"),
        ("id,score\n1,2.5\n", "whole number"),
        ("id,excluded\n1,maybe\n", "neither yes nor no"),
        ("apple_id,browning_score,score_A,score_B\n1,4,1,2\n", "lower median"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Temperature (°F)", "33.8"),
        ("temp_f", "33.8"),
        ("TempF", "33.8"),
        ("T [K]", "274.15"),
        ("Temp", "33.8 °F"),
        ("Storage temp. (ºC)", "1"),
    ],
)
def test_temperatures_are_converted(read, header, cell):
    assert read(f"id,{header}\n1,{cell}\n").rows[0].fields == {"temperature_c": 1.0}


def test_raters_as_columns_or_as_rows(read):
    wide = read("id,Score (Anna),Browning score Ben,Score notes,Browning (%)\n1,2,3,dry,40\n2,,4,,\n")
    long = read("id,Rater,Score,Score notes\n1,Anna,2,dry\n1,Ben,3,patchy\n2,Ben,4,\n")
    for sheet in (wide, long):
        assert [browning(row) for row in sheet.rows] == [{"Anna": 2, "Ben": 3}, {"Ben": 4}]
    assert wide.rows[0].extra == {"Score notes": "dry", "Browning (%)": "40"}
    assert long.rows[0].extra == {"Score notes": "dry; patchy"}


def test_the_exported_table_imports_again(read):
    sheet = read(
        "apple_id,temperature_c,browning_score,excluded,exclusion_reason,simulated,score_,score_A (2),note\n"
        "'=1+1,-0.5,2,True,'-rot,True,3,2,'@home\n007,,,False,,True,,,none\n"
    )
    assert sheet.simulated
    assert contents(sheet) == [
        (
            "=1+1",
            {"temperature_c": -0.5, "excluded": True, "exclusion_reason": "-rot"},
            {"": 3, "A (2)": 2},
            {"note": "@home"},
        ),
        ("007", {"excluded": False}, {}, {"note": "none"}),
    ]


def test_unknown_headers_are_previewed_and_mapped(read, tmp_path):
    text = "Proef 2022\nVrucht;Bruin;Tank;Nr;Junk\nB1;2;0,5;1;x\nB2;3;1;2;y\n"
    with pytest.raises(InputError, match=r'"Bruin".*--map'):
        read(text.replace("Nr", "Volg"))
    preview = preview_apple_sheet(tmp_path / "apples.csv")
    assert [column.header for column in preview.columns] == ["Vrucht", "Bruin", "Tank", "Volg", "Junk"]
    assert preview.rows[0].by_header["Vrucht"] == "B1"
    mapping = {"vrucht": "apple_id", "Bruin": "score_Els", "Tank": "temperature_c", "Junk": "ignore"}
    assert contents(read(text, mapping=mapping))[0] == ("B1", {"temperature_c": 0.5}, {"Els": 2}, {"Nr": "1"})
    with pytest.raises(InputError, match=r"(?s)no column \"absent\".*mapped to \"colour\""):
        read(text, mapping={"absent": "cultivar", "Bruin": "colour"})


def test_ids_are_not_taken_for_footers(read):
    ids = ["N12", "Tree 3 apple 4", "#5", "1.10", "1.1", "SD1", "Tree 3 apple 5"]
    assert [row.apple_id for row in read("id,score\n" + ",1\n".join(ids) + ",\n").rows] == ids


def test_one_wrong_date_makes_one_message():
    days = {
        "harvest_date": date(2022, 10, 1),
        "storage_start": date(2022, 11, 2),
        "cut_date": date(2023, 2, 1),
    }
    assert date_order_problems("7", days) == []
    assert len(date_order_problems("7", days | {"storage_end": date(2022, 1, 9)})) == 1


def test_the_reader_serves_other_tables(tmp_path):
    (tmp_path / "labels.txt").write_text("Class\tFile name\n2\tmean.jpg\n")
    sheet = read_sheet(tmp_path / "labels.txt", {"file": ["file name"], "grade": ["class"]})
    assert [row.cells for row in sheet.rows] == [{"file": "mean.jpg", "grade": "2"}]


def test_damaged_and_oversized_files_are_refused(read, tmp_path, monkeypatch):
    path = workbook(tmp_path, lambda sheet: sheet.cell(200_000, 16_000, "stray"), Data=[["id"], [1]])
    with pytest.raises(InputError, match="stray cells"):
        read_apple_sheet(path)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/picture.bmp", bytes(200_000))
    with pytest.raises(InputError, match="unpacks to"):
        read_apple_sheet(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_apple_sheet(path)
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="limits are"):
        read(CLEAN)


@pytest.mark.parametrize("other", ["Score bitter pit", "Browning depth", "Score week 0", "Score confidence"])
def test_a_score_of_something_else_is_no_rater(read, other):
    (row,) = read(f"id,Browning score,{other}\n1,4,1\n").rows
    assert (browning(row), row.extra) == ({"": 4}, {other: "1"})


def test_a_header_that_may_be_no_rater_must_be_mapped(read):
    text = "id,Browning score,Score russet\n1,4,1\n"
    with pytest.raises(InputError, match="Score russet=extra"):
        read(text)
    assert browning(read(text, mapping={"Score russet": "extra"}).rows[0]) == {"": 4}
    assert browning(read(text, mapping={"Score russet": "score_russet"}).rows[0]) == {"": 4, "russet": 1}
    assert browning(read("id,Score,Score 2\n1,4,1\n").rows[0]) == {"": 4, "2": 1}


def test_ids_are_read_as_shown_and_measurements_in_full(tmp_path):
    def edit(sheet):
        codes = {"A3": "0.00", "A4": '"B"000', "A5": r"00\-000", "B2": "0.00", "B3": "0.00", "C2": "000"}
        for place, code in codes.items():
            sheet[place].number_format = code

    rows = [["id", "Weight", "Box"], [1.1, 182.5, 7], [1.1, 90.125, 112], [7], [1012]]
    sheet = read_apple_sheet(workbook(tmp_path, edit, Data=rows))
    assert [row.apple_id for row in sheet.rows] == ["1.1", "1.10", "B007", "01-012"]
    assert [row.extra for row in sheet.rows[:2]] == [
        {"Weight": "182.5", "Box": "007"},
        {"Weight": "90.125", "Box": "112"},
    ]


def rewritten(path, member, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in members[member]
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text.replace(old, new) if name == member else text)
    return path


@pytest.mark.parametrize("spelling", ["1", "true"])
def test_a_workbook_that_counts_days_from_1904(tmp_path, spelling):
    def edit(sheet):
        sheet.parent.epoch = CALENDAR_MAC_1904

    day = date(2023, 1, 30)
    path = workbook(tmp_path, edit, Data=[["id", "cut"], [1, day], [2, (day - date(1904, 1, 1)).days]])
    sheet = read_apple_sheet(rewritten(path, "xl/workbook.xml", 'date1904="1"', f'date1904="{spelling}"'))
    assert [row.fields["cut_date"] for row in sheet.rows] == [day, day]


def opendocument(path, *tables):
    content = "".join(f'<table:table table:name="{n}">{rows}</table:table>' for n, rows in enumerate(tables))
    with zipfile.ZipFile(path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{content}</office:spreadsheet>")
    return path / "a.ods"


def repeated(text, *, value=None, rows=1, columns=1):
    kind = f'office:value-type="float" office:value="{value}"' if value else 'office:value-type="string"'
    inner = f" {kind}><text:p>{text}</text:p>" if text else ">"
    cell = f'<table:table-cell table:number-columns-repeated="{columns}"{inner}</table:table-cell>'
    return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'


def test_opendocument_ids_are_read_as_shown_above_any_padding(tmp_path):
    rows = [
        repeated("id"),
        repeated("007", value=7),
        repeated("1,10", value=1.1),
        repeated("1,000", value=1000),
    ]
    path = opendocument(tmp_path, "".join(rows) + repeated("", rows=1_000_000, columns=1024))
    assert [row.apple_id for row in read_apple_sheet(path).rows] == ["007", "1.10", "1000"]


@pytest.mark.parametrize(
    "tables",
    [
        [repeated("1", value=1, rows=9000, columns=9000)],
        [repeated("1", value=1, rows=4000, columns=1000)] * 2,
        [repeated("x" * 1000, rows=4000, columns=1000)],
        [repeated('x<text:s text:c="2000000000"/>')],
    ],
    ids=["cells", "worksheets", "text", "spaces"],
)
def test_repeats_are_counted_before_they_are_laid_out(tmp_path, monkeypatch, tables):
    monkeypatch.setattr("core.formats.sheets.cells.CalamineWorkbook", None)
    with pytest.raises(InputError, match="limit"):
        read_apple_sheet(opendocument(tmp_path, *tables))


@pytest.mark.parametrize(
    "row",
    ['<row r="9000"><c r="MHD9000" t="str"><v></v></c></row>', f"<row>{'<c/>' * 20_000}</row>"],
    ids=["empty text far away", "endless row"],
)
def test_a_worksheet_is_measured_before_it_is_laid_out(tmp_path, monkeypatch, row):
    monkeypatch.setattr("core.formats.sheets.cells.CalamineWorkbook", None)
    path = workbook(tmp_path, Data=[["id"], [1]])
    with pytest.raises(InputError, match="limits are"):
        read_apple_sheet(rewritten(path, "xl/worksheets/sheet1.xml", "</sheetData>", f"{row}</sheetData>"))


@pytest.mark.parametrize(
    ("oxygen", "cell", "expected"),
    [
        ("1.5", "1,200", "1200"),
        ("1,5", "1.200", "1200"),
        ("1,5", "1 200", "1200"),
        ("1,5", "1,200", "1.200"),
        ("1,5", "0.850", "0.850"),
        ("2", "1,200.5", "1200.5"),
        ("2", "1,200", "1,200"),
    ],
)
def test_separators_of_thousands_are_told_by_the_decimal_mark(read, oxygen, cell, expected):
    assert read(f"id;O2;Count\n1.1;{oxygen};{cell}\n").rows[0].extra == {"Count": expected}

"""Scores on a lab's own scales, as sheets hold them."""

import pytest
from openpyxl import Workbook

from core.errors import InputError
from core.formats.sheets.apple_sheet import read_apple_sheet
from core.outcomes import Outcome

PEARS = Outcome("browning_score", 0, 3, 1)
CAVITIES = Outcome("cavities", 0, 2, 1, words=("none", "slight", "very severe"))
SCALD = Outcome("scald", 0, 100, 10)


@pytest.fixture
def read(tmp_path):
    def reading(text, *outcomes, **options):
        (tmp_path / "pears.csv").write_text(text, encoding="utf-8")
        declared = {outcome.name: outcome for outcome in (PEARS, CAVITIES, SCALD, *outcomes)}
        return read_apple_sheet(tmp_path / "pears.csv", outcomes=declared, **options)

    return reading


@pytest.mark.parametrize(
    ("header", "rating"),
    [
        ("Score (0-3)", ("browning_score", "")),
        ("Browning score 0-3", ("browning_score", "")),
        ("Score (0-3) Anna", ("browning_score", "Anna")),
        ("CAVITIES", ("cavities", "")),
        ("Score cavities", ("cavities", "")),
        ("Cavities score (0–2)", ("cavities", "")),
        ("Cavities (Anna)", ("cavities", "Anna")),
        ("Rater 2 cavities", ("cavities", "Rater 2")),
        ("cavities_by_A (2)", ("cavities", "A (2)")),
        ("Scald (%)", ("scald", "")),
        ("% scald Ben", ("scald", "Ben")),
        ("Cavities (mm)", None),
        ("Cavities (%)", None),
        ("Cavities notes", None),
        ("Scalding", None),
        ("Browning (%)", None),
    ],
)
def test_a_header_names_its_outcome_and_rater(read, header, rating):
    (row,) = read(f"id,{header}\nP1,0\n").rows
    assert (row.ratings, row.extra) == (({rating: 0}, {}) if rating else ({}, {header: "0"}))


def test_scores_are_numbers_words_or_percentages(read):
    sheet = read(
        "id;Score;Cavities;Scald\na;0;None;35%\nb;2,5;Very  severe;12,5\nc;none;1 (slight);0 %\nd;3;n.d.;\n",
        Outcome("browning_score", 0, 3, 1, step=0.5),
    )
    assert [list(row.ratings.values()) for row in sheet.rows] == [[0, 0, 35], [2.5, 2, 12.5], [1, 0], [3]]
    assert 'says "none"' in sheet.notes[0]


def test_browning_can_be_a_percentage_as_excel_holds_it(tmp_path):
    book = Workbook()
    for row in (["id", "Browning (%)"], ["a", 0.35], ["b", 0.005]):
        book.active.append(row)
    book.active["B2"].number_format, book.active["B3"].number_format = "0%", "0.0%"
    book.save(tmp_path / "a.xlsx")
    outcomes = {"browning_score": Outcome("browning_score", 0, 100, 5)}
    rows = read_apple_sheet(tmp_path / "a.xlsx", outcomes=outcomes).rows
    assert [row.ratings for row in rows] == [{("browning_score", ""): 35}, {("browning_score", ""): 0.5}]


def test_raters_of_several_outcomes_as_rows_or_mapped_columns(read):
    long = read("id,Rater,Score,Cavities\na,Anna,0,1\na,Ben,1,\n")
    mapping = {"A": "score_Anna", "B": "score_Ben", "Holes": "cavities_by_Anna", "Cavities": "ignore"}
    wide = read("id,A,B,Holes,Cavities\na,0,1,1,9\n", mapping=mapping)
    expected = {("browning_score", "Anna"): 0, ("browning_score", "Ben"): 1, ("cavities", "Anna"): 1}
    assert long.rows[0].ratings == wide.rows[0].ratings == expected


@pytest.mark.parametrize(
    ("column", "advice"),
    [
        ("Score\na,7", "outcomes set browning_score --low 1 --high 9"),
        ("Score\na,1.5", "--step 0.5"),
        ("Score\na,slight", "--words"),
        ("Score\na,35%", "--high 100"),
        ("Score (1-5)\na,2", "--low 1 --high 5"),
        ("Cavities\na,1 (none)", "contradicts the scale"),
        ("Scald\na,101", "to 100%"),
        ("Scald\na,0.35\nb,0", "fractions"),
        ("Cavities,Cavities russet\na,1,2", "Cavities russet=extra"),
    ],
)
def test_what_is_off_the_scale_is_refused_with_the_remedy(read, column, advice):
    with pytest.raises(InputError) as refusal:
        read(f"id,{column}\n")
    assert advice in str(refusal.value)

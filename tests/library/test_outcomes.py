"""A lab's own outcomes, from their declaration to tables and the report."""

import pytest

from core.errors import InputError
from pomescope.tables.groups import group_sizes, grouped_apples, grouping_columns
from tests.studies import new_study

PEARS = (
    "id,Score (0-3),Cavities Anna,Cavities Ben,Scald\nP1,0,none,none,0\nP2,1,slight,severe,12.5\nP3,3,,,60%\n"
)


def scores(study, outcome):
    return [apple.score(outcome) for apple in study.apples.by_id.values()]


@pytest.fixture
def pears(cli):
    study = cli.library
    study.set_outcome("browning_score", low=0, high=3, disordered_from=1)
    study.set_outcome("cavities", words="none, slight, severe", disordered_from="slight")
    study.set_outcome("scald", low=0, high=100, disordered_from="10%")
    assert cli.sheet(PEARS).code == 0
    return cli


def test_a_score_of_zero_is_a_score_everywhere(pears, tmp_path):
    study, plan = pears.library.frozen(), pears.plan()
    assert study.status().holdings["scored"] == 3
    assert study.apples.scores_in_words("P1") == ["browning score 0", "cavities 0 (none)", "scald 0%"]
    assert [group_sizes(grouped_apples(plan, by)) for by in grouping_columns(plan, scores=True)[:6]] == [
        {"brown": 2, "healthy": 1},
        {"score 0": 1, "score 1": 1, "score 3": 1},
        {"disordered": 1, "not scored": 1, "sound": 1},
        {"not scored": 1, "score 0 (none)": 1, "score 1 (slight)": 1},
        {"disordered": 2, "sound": 1},
        {"score 0 to under 10%": 1, "score 10 to under 25%": 1, "score 50 to under 75%": 1},
    ]
    assert study.table("raters")[["outcome", "exact"]].to_numpy().tolist() == [["cavities", 0.5]]
    study.report(tmp_path / "report.html")
    assert "from 0 to 3, brown from 1: 1 scored 0," in (tmp_path / "report.html").read_text(encoding="utf-8")

    study.export_table("apples", tmp_path / "apples.xlsx")
    other = new_study(tmp_path / "other").library
    other.replace_settings(study.settings_text())
    other.import_sheet(tmp_path / "apples.xlsx")
    assert other.apples.by_id == study.apples.by_id


def test_each_outcomes_scores_are_corrected_undone_and_merged_apart(pears):
    study = pears.library
    before = study.apples.by_id
    study.set_score("P3", "severe", rater="Anna", outcome="cavities")
    first = study.list_changes()[-1].change_id
    assert "1 counts" in pears("scores", "set", "P3", 1, "--rater", "Ben", "--outcome", "cavities").out
    study.undo(first)
    assert study.apples.by_id["P3"].other_scores["cavities"] == {"Ben": 1}
    study.undo()
    assert study.apples.by_id == before

    assert study.remove_rater("", outcome="scald") == 3
    study.merge_apple("P2", "P3")
    assert [scores(study, name) for name in ("browning_score", "cavities", "scald")] == [
        [0, 3],
        [0, 1],
        [None, None],
    ]


def test_a_corrected_sheet_renames_a_rater_within_its_outcome_alone(pears):
    said = pears.sheet(
        "id,Score (0-3),Cavities Anna,Cavities Benedict\nP1,0,,none\nP2,1,slight,severe\nP3,3,,\n"
    )
    assert "score of cavities by Anna 0 of apple P1 (cleared)" in said.out
    assert 'the column "score of scald"' in said.out
    assert pears.library.apples.by_id["P2"].other_scores == {
        "cavities": {"Anna": 1, "Benedict": 2},
        "scald": {"": 12.5},
    }


def test_a_column_that_came_before_its_outcome_counts_and_can_be_corrected(cli):
    sheet = "id,Cavities,Tree\nP1,none,1\nP2,slight,1\nP3,severe,2\n"
    cli.sheet(sheet)
    study = cli.library
    study.set_outcome("cavities", words="none,slight", disordered_from=1)
    assert scores(study, "cavities") == [None] * 3
    assert '"severe" for apple P3' in str(study.status())

    study.configure("outcomes.cavities", high=2, words=["none", "slight", "severe"])
    assert (scores(study, "cavities"), study.apples.by_id["P1"].extra) == ([0, 1, 2], {"Tree": "1"})
    study.set_score("P1", 2)
    said = cli.sheet(sheet.replace("slight", ""))
    assert "that stands" in said.err and "score of cavities 1 of apple P2 (cleared)" in said.out
    assert scores(study, "cavities") == [2, 1, 2]


def test_a_column_that_is_said_to_be_ones_own_never_becomes_scores(cli):
    cli.library.set_outcome("cavities", low=0, high=3, disordered_from=1)
    assert "Rename it" in cli.sheet("id,Cavities\nP1,2\n", "--map", "Cavities=extra").err


def test_scores_that_a_new_scale_leaves_out_are_flagged_and_kept(pears):
    study = pears.library
    said = pears("outcomes", "set", "browning_score", "--low", 1, "--high", 9, "--disordered-from", 3)
    assert "do not count: apple P1 (0)" in said.err
    assert scores(study, "browning_score") == [None, 1, 3] and study.shortfall("apples")
    study.set_outcome("browning_score", low=0, high=3, disordered_from=1)
    assert scores(study, "browning_score") == [0, 1, 3] and not study.status().score_flags
    with pytest.raises(InputError, match='"severe" are stored as 2'):
        study.set_outcome("cavities", words="none,slight,moderate,severe", disordered_from=1)
    with pytest.raises(InputError, match="Remove those first"):
        study.remove_outcome("cavities")


@pytest.mark.parametrize(
    ("name", "scale", "message"),
    [
        ("cavities", {"low": 0, "high": 3}, "with its cut-off"),
        ("cavities", {"low": 0, "high": 3, "disordered_from": 0}, "above low"),
        ("cavities", {"low": 0, "high": 3, "disordered_from": 1, "step": 0.7}, "do not lead"),
        ("cavities", {"words": "none,None", "disordered_from": 1}, "different words"),
        ("core.rot", {"low": 0, "high": 3, "disordered_from": 1}, "cannot name"),
        ("orchard", {"low": 0, "high": 3, "disordered_from": 1}, "something else"),
    ],
)
def test_a_scale_that_makes_no_sense_is_refused(cli, name, scale, message):
    with pytest.raises(InputError, match=message):
        cli.library.set_outcome(name, **scale)

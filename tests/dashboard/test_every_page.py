"""Every page and tab, and the report, on awkward studies. No browser is needed."""

import ast
import re
import shutil
from pathlib import Path

import pyarrow
import pytest

from core.formats.thermal.arrays import write_tiff
from core.simulation.thermal import cooling_sequence
from core.simulation.thermal_trial import write_thermal_trial
from dashboard.navigation import PAGES
from dashboard.widgets.advice import for_a_page
from jobs.stages import reconstruct
from pomescope.report.document import report_html
from pomescope.report.methods import methods
from pomescope.tables.catalogue import TABLES
from tests.raw_scans import small_scan

ROOT = Path(__file__).parents[2]
TABS = {
    "import": ("Trays", "Sheet", "Observations", "Calibration", "Thermal images", "Photographs"),
    "apple": (
        "Through time",
        "3D",
        "Radiographs",
        "Score and photograph",
        "Scans",
        "Thermal",
        "Observations",
    ),
    "trends": ("Incidence", "Radial profiles", "Earliest difference", "Where it starts", "Best-before"),
    "compare": ("Saved", "Risk before storage", "Next season"),
    "benchmarks": ("How early can I tell?", "Threshold", "Networks", "Set-up"),
    "explanations": ("Baselines",),
    "thermal": ("Images", "Rules", "Against browning", "Masks", "Classes"),
    "study": ("Outcomes", "Changes", "Check and tidy", "Backup", "Moved raw data", "Another study"),
}
"""Besides each page's first."""
FIRST_VIEWS = [(title.lower(), "") for title, _ in PAGES.values()]
VIEWS = [
    *FIRST_VIEWS,
    *((page, f"tab={tab}") for page, tabs in TABS.items() for tab in tabs),
    ("thermal", "tab=Images&image=1"),
]
ODD_VIEWS = [
    *(("", f"table={name}") for name in TABLES),
    ("apple", "apple=gone&scan=never&z=nan&x=1e9"),
    ("compare", "outcome=x&groups=x&adjust=x&within=x"),
    ("outlines", "sheet=99"),
    ("grade", "grade-job=1-x&grade-day=-1&grade-path=%00"),
    ("benchmarks", "images=x&level=x&trained=x&tab=x"),
    ("explanations", "network=x&slice=9&baseline=x&opacity=7"),
    ("thermal", "tab=Images&image=" + "9" * 5000),
]
INTERNAL = re.compile(r"\bstale\b|\d current\b|(?<![\w/])\w+_(ml|mm|score|porosity|weeks|days)\b")


def load_all(dashboard, cli, views=VIEWS):
    """None may fail, or show the library's words."""
    internal = {}
    for page, query in views:
        elements = dashboard.drawn(page, dashboard.query_for(cli.folder, query)).elements
        for text in (text for element in elements for text in texts_of(element)):
            if INTERNAL.search(text.replace("\\", "")):
                internal[text] = page, query
    assert not internal, "\n".join(f"{view}: {text}" for text, view in internal.items())


def texts_of(element):
    content = getattr(element, kind := element.WhichOneof("type"))
    if kind in ("dataframe", "table"):
        return pyarrow.ipc.open_stream(content.arrow_data.data).schema.names
    return [getattr(content, "body", ""), getattr(content, "label", ""), *getattr(content, "options", [])]


def test_a_study_that_grows_from_nothing_to_one_undated_scan(dashboard, cli, tmp_path):
    load_all(dashboard, cli, VIEWS + ODD_VIEWS)
    assert "Nothing has been computed yet." in report_html(cli.plan())
    cli("import", "scans", small_scan(tmp_path / "scan"), "--apple", "<b>a</b>")
    load_all(dashboard, cli)
    cli("run")
    load_all(dashboard, cli)
    assert "1 were not calibrated" in report_html(cli.plan())

    shutil.rmtree(tmp_path / "scan")
    (step,) = cli.plan().steps(reconstruct.STAGE).values()
    (cli.study.results / step.key / "volume.npy").unlink()
    load_all(dashboard, cli)

    study = cli.study
    study.settings_file.write_text("[split")
    load_all(dashboard, cli, FIRST_VIEWS)
    study.settings_file.unlink()
    load_all(dashboard, cli, FIRST_VIEWS)


def test_thermal_images_alone_with_no_dates_and_one_fruit_a_grade(dashboard, cli, tmp_path):
    folder = tmp_path / "images"
    write_thermal_trial(folder, seed=1, images=10).unlink()
    for grade in folder.iterdir():
        for extra in sorted(grade.iterdir())[1:]:
            extra.unlink()
    write_tiff(folder / "sequence.tif", cooling_sequence(seed=1).thermogram)
    cli("import", "thermal", folder)
    opened = [
        ("thermal", f"tab=Images&image={image.image_id}") for image in cli.plan().snapshot.thermal_images
    ]
    views = FIRST_VIEWS + [view for view in VIEWS + ODD_VIEWS if view[0] == "thermal"] + opened
    load_all(dashboard, cli, views)
    cli("run")
    load_all(dashboard, cli, views)
    assert "get it wrong. Add fruit" in report_html(cli.plan())
    shutil.rmtree(folder)
    load_all(dashboard, cli, views)


def test_a_finished_study_as_it_gains_a_rater_goes_stale_and_loses_every_apple(dashboard, finished):
    study, apples = finished.study, finished.plan().snapshot.apples
    for apple in list(apples.values())[:4]:
        finished.typing.set_score(apple.apple_id, apple.browning_score, rater="second")
    tested = sum(row["side"] == "test" for row in finished.table("splits"))
    assert f"{tested} for testing" in " ".join(methods(finished.plan()))
    load_all(dashboard, finished, VIEWS + ODD_VIEWS)
    study.settings_file.write_text('[split]\nkind = "k-fold"\n[learning.tasks.all]\nmoment = "pooled"\n')
    load_all(dashboard, finished)
    assert "Benchmark on held-out apples" not in report_html(finished.plan(), without_stale=True)
    for apple_id in apples:
        finished.typing.exclude(apple_id, "rot")
    load_all(dashboard, finished)
    assert "CT scans of" not in report_html(finished.plan(), without_stale=True)


def messages_with_advice():
    """Those outside the command line that name a flag or a command, with x for what is filled in."""
    files = (file for part in ("core", "db", "jobs", "pomescope") for file in (ROOT / part).rglob("*.py"))
    for file in files:
        if {"cli", "executors", "machine.py", "serving.py"}.isdisjoint(file.relative_to(ROOT).parts):
            nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
            joined = [node for node in nodes if isinstance(node, ast.JoinedStr)]
            parts = {part for node in joined for part in node.values}
            parts |= {node.value for node in nodes if isinstance(node, ast.Expr)}  # docstrings
            texts = [
                "".join(p.value if isinstance(p, ast.Constant) else "x" for p in n.values) for n in joined
            ]
            texts += [str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in parts]
            yield from (text for text in texts if " " in text and ADVICE.search(text))


ADVICE = re.compile(r"(^| )--[a-z]|`pomescope")


def test_no_message_sends_a_browser_user_to_the_terminal():
    messages = list(messages_with_advice())
    assert len(messages) > 30
    never_on_a_page = ("Give either", "Give the demo", "is the fastest", "No worker is", "carries the repair")
    never_on_a_page += ("chosen for this report", "Name the images whose", "Give one of these")
    # These are only parts of a command, which is reworded whole.
    messages = [text for text in messages if not text.startswith(("--", "x --", "pomescope "))]
    messages = [text for text in messages if not any(words in text for words in never_on_a_page)]
    assert [message for message in map(for_a_page, messages) if ADVICE.search(message)] == []


@pytest.mark.parametrize("name", ["scans/a--date", "scans/--apple", "--unit/a.tif"])
def test_a_path_that_looks_like_a_flag_is_left_alone(name):
    assert for_a_page(f"{name}: no date. Add --date YYYY-MM-DD.") == f"{name}: no date. Fill in “Scan date”."

"""A scientist who never opens a terminal."""

import re

from playwright.sync_api import expect

from core.simulation.trial import write_trial
from tests.dashboard.browsing import (
    choose,
    click_text_in_figure,
    fill,
    go_to,
    open_tab,
    pictures,
    press,
    settled,
)
from tests.studies import TINY_CT_NETWORKS, Cli

LONG_MS = 600_000

FIRST_TICK = {"x": 16, "y": 53}
"""In pixels from a table's corner, as its cells are drawn on a canvas."""


def test_from_an_empty_folder_to_the_report(page, serve, tmp_path):
    raw, cli = tmp_path / "raw", Cli(tmp_path / "trial")
    trial = write_trial(raw, apples=18, seed=4, voxel_mm=2)
    page.goto(serve(tmp_path))
    fill(page, "Study folder", cli.folder)
    press(page, "Create study")
    for name in ("Apple", "Trends", "Benchmarks", "Explanations", "Thermal", "Grade"):
        go_to(page, name)
        expect(page.get_by_role("link", name=re.compile("^Go to")).first).to_be_visible()

    go_to(page, "Study")
    fill(page, "study.toml", TINY_CT_NETWORKS)
    press(page, "Save settings")
    go_to(page, "Import")
    fill(page, "Scan or tree of scans", raw / "scans")
    press(page, "Import scans")
    expect(page.get_by_text(f"Scans: {len(trial.scans)} added")).to_be_visible()
    open_tab(page, "Sheet")
    page.locator("input[type=file]").set_input_files(raw / "apples.csv")
    press(page, "Import sheet")
    expect(page.get_by_text("18 updated")).to_be_visible()
    open_tab(page, "Calibration")
    fill(page, "Juice scan", raw / "juice")
    press(page, "Calibrate")
    expect(page.get_by_text("Cupping in the juice fell")).to_be_visible()

    go_to(page, "Overview")
    press(page, "Run")
    expect(page.get_by_text("everything is up to date")).to_be_visible(timeout=LONG_MS)
    press(page, "Make the report")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    report = download.value.path().read_text(encoding="utf-8")
    assert all(
        part in report
        for part in ("Benchmark on held-out apples", "Explanations", "20 steps of 4", "simulated data")
    )

    go_to(page, "Apple")
    open_tab(page, "Through time")
    pictures(page, 2 * len(cli.plan().snapshot.series["001"]) - 1)

    go_to(page, "Benchmarks")
    cell = next(
        row
        for row in cli.table("benchmark")
        if (row["trained_on"], row["tested_on"]) == ("prediction", "detection")
    )
    click_text_in_figure(page, "matrix", 2)
    expect(page).to_have_url(re.compile("trained=prediction"))
    expect(page.get_by_text(f"on {cell['n_apples']} apples").first).to_be_visible()
    worst_first = page.get_by_test_id("stDataFrame").last
    worst_first.hover(position=FIRST_TICK)
    worst_first.click(position=FIRST_TICK, delay=100)
    expect(page).to_have_url(re.compile(r"/apple\?apple="))

    go_to(page, "Explanations")
    expect(page.get_by_text("Heatmap, longitudinal baseline")).to_be_visible()
    choose(page, "Slice or view", re.compile("^0: slice"))
    press(page, "Make this heatmap")
    expect(page.get_by_text("Heatmap, black baseline")).to_be_visible()

    go_to(page, "Grade")
    fill(page, "File or folder to grade", trial.scans[-1].path(raw))
    press(page, "Grade")
    with page.expect_download() as download:
        page.get_by_role("button", name="Grades (CSV)").click()
    assert re.match(r"file,predicted_score,.*\n018,[1-4],", download.value.path().read_text())

    apple_id = next(row["apple_id"] for row in cli.table("splits") if row["side"] == "training")
    go_to(page, "Apple")
    choose(page, "Apple", apple_id)
    open_tab(page, "Score and photograph")
    page.get_by_test_id("stRadio").get_by_text(
        str(5 - cli.plan().snapshot.apples[apple_id].browning_score), exact=True
    ).click()
    press(page, "Save score")
    go_to(page, "Benchmarks")
    expect(page.get_by_text("The earlier results are stale")).to_be_visible()
    expect(page.locator(".js-plotly-plot .heatmaplayer")).to_have_count(0)
    go_to(page, "Overview")
    expect(page.get_by_text(f"measure {len(trial.scans)} current")).to_be_visible()
    press(page, "Make the report")
    expect(page.get_by_text("Some results are stale")).to_be_visible()


def test_a_cell_of_the_thermal_matrix_opens_its_images_and_a_grade_can_be_set(page, serve, finished):
    page.goto(serve(finished.folder) + "/thermal")
    click_text_in_figure(page, "thermal-confusion-test", 0)
    expect(page.get_by_text("Given Very Good, predicted Very Good")).to_be_visible()
    page.get_by_test_id("stButton").get_by_text(re.compile("^Open")).first.click()
    expect(page.get_by_text(re.compile(r"Rule \d+, weight")).first).to_be_visible()
    choose(page, "Given grade", "4 Poor")
    press(page, "Save grade")
    expect(page.get_by_text("The earlier results are stale")).to_be_visible()
    change = finished.table("changes")[-1]
    assert (change["old_value"], change["new_value"], change["source"]) == ("1", "4", "dashboard")

    sequence = next(row for row in finished.table("thermal_images") if "sequence" in row["file"])
    page.goto(page.url.partition("?")[0] + f"?image={sequence['image_id']}")
    expect(page.get_by_text("Mean temperature (°C)")).to_be_visible()
    settled(page)


def test_the_report_draws_by_itself_and_keeps_users_text_as_text(page, finished, tmp_path):
    hostile = "</script><img src=x onerror=alert(1)>"
    finished.sheet(f"apple_id,cultivar,excluded,exclusion_reason\n{hostile},{hostile},yes,{hostile}\n")
    finished("report", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("figure .main-svg").first).to_be_visible()
    assert page.locator("figure .plot-container").count() == page.locator("figure").count() > 10
    expect(page.get_by_role("cell", name=hostile)).to_have_count(3)
    expect(page.locator("img")).to_have_count(0)

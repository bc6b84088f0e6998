"""The report's order of sections, its account of the study's design, and its provenance."""

import hashlib
import platform
from collections import Counter
from datetime import date
from importlib.metadata import PackageNotFoundError, version

import pandas as pd

from jobs.planning.plan import Plan
from jobs.stages.catalogue import PLANNED
from pomescope.report import findings
from pomescope.report.markup import Markup
from pomescope.report.methods import methods
from pomescope.status import SIMULATED_NOTICE, holdings, refuse_stale, remarks
from pomescope.tables import ct, study

LIBRARIES = (
    "pomescope",
    "numpy",
    "scipy",
    "numba",
    "SimpleITK",
    "torch",
    "torchvision",
    "captum",
    "scikit-learn",
    "scikit-fuzzy",
)
CONDITIONS = ["cultivar", "temperature_c", "o2_kpa", "co2_kpa", "storage_start", "storage_end", "cut_date"]


def report_html(plan: Plan, *, without_stale: bool = False) -> str:
    if not without_stale:
        refuse_stale(plan)
    snapshot = plan.snapshot
    page = Markup(f"Pomescope report: {snapshot.study.folder.name}", simulated=snapshot.simulated)
    page.paragraph(f"Made on {date.today()}.")
    if snapshot.simulated:
        page.notice(SIMULATED_NOTICE)
    for stage in PLANNED.values():
        lacking = {
            state: count for state, count in plan.counts(stage).items() if state not in ("current", "skipped")
        }
        if lacking:
            counts = ", ".join(f"{count} {state}" for state, count in lacking.items())
            page.notice(f"Results of the {stage.name} stage that are not in this report: {counts}.")
    _design(page, plan)
    for section in (findings.trends, findings.benchmark, findings.heatmaps, findings.thermal):
        section(page, plan)
    page.heading("Methods")
    for paragraph in methods(plan):
        page.paragraph(paragraph)
    _provenance(page, plan)
    return page.html()


def _design(page: Markup, plan: Plan) -> None:
    page.heading("Design")
    page.paragraph(
        "The study holds " + ", ".join(f"{name}: {count}" for name, count in holdings(plan).items()) + "."
    )
    apples = study.apples(plan)
    if conditions := [column for column in CONDITIONS if apples[column].notna().any()]:
        page.table(apples.groupby(conditions, dropna=False).size().reset_index(name="apples"))
    if scores := Counter(apples.browning_score[~apples.excluded.astype(bool)].dropna()):
        page.paragraph(
            "Browning scores: "
            + ", ".join(f"{scores[score]} scored {score}" for score in sorted(scores))
            + "."
        )
    page.table(study.raters(plan))
    page.heading("Exclusions and flags", 3)
    excluded, noted = apples[apples.excluded.astype(bool)], remarks(plan, PLANNED.values())
    page.table(excluded[["apple_id", "exclusion_reason"]])
    rows = [(remark.kind, remark.stage, "; ".join(remark.titles), remark.reason) for remark in noted]
    page.table(pd.DataFrame(rows, columns=["what", "stage", "about", "why"]))
    accepted = ct.registrations(plan).query("accepted")
    if len(accepted):
        page.paragraph("These scans were flagged, and then accepted into the results:")
        page.table(accepted[["apple_id", "scan_date", "flag"]])
    if not (len(excluded) or noted or len(accepted)):
        page.paragraph("Nothing was excluded or flagged.")


def _provenance(page: Markup, plan: Plan) -> None:
    snapshot = plan.snapshot
    page.heading("Provenance")
    versions = ", ".join(f"{name} {_version(name)}" for name in LIBRARIES)
    page.paragraph(f"This report was made with Python {platform.python_version()}, {versions}.")
    settings = snapshot.settings
    seeds = {
        "split of apples": settings.split.seed,
        **{f"{modality} networks": recipe.seed for modality, recipe in settings.learning.recipes().items()},
        "thermal split and models": settings.thermal.seed,
    }
    page.paragraph("Seeds: " + ", ".join(f"{name} {seed}" for name, seed in seeds.items()) + ".")
    sheet = study.apples(plan).to_csv(index=False)
    inputs = [("the apples table", _digest(sheet))]
    if images := snapshot.thermal_images:
        inputs.append(
            (
                f"{len(images)} thermal images with their grades",
                _digest(repr([(i.fingerprint, i.grade) for i in images])),
            )
        )
    inputs += [(f"scan of {scan.title}", scan.fingerprint) for scan in snapshot.counted_scans]
    page.table(pd.DataFrame(inputs, columns=["input", "fingerprint"]))


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # The dashboard also runs from a checkout.
        return "(not installed)"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]

"""The report's order of sections, its account of the study's design, and its provenance."""

import hashlib
import platform
from collections import Counter
from datetime import date
from importlib.metadata import PackageNotFoundError, version

import pandas as pd

from core.errors import InputError
from core.headings import heading
from jobs.planning.plan import Plan
from jobs.stages.catalogue import STAGES, stages_for
from pomescope.citation import CITATION
from pomescope.findings.answering import findings_of
from pomescope.private_paths import PathRemover
from pomescope.report import sections
from pomescope.report.comparisons import comparisons
from pomescope.report.markup import Markup
from pomescope.report.methods import methods
from pomescope.report.scans import scans
from pomescope.status import SIMULATED_NOTICE, Status
from pomescope.tables import ct, study
from pomescope.topics.apples import Apples
from pomescope.version import __version__

LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "SimpleITK",
    "torch",
    "torchvision",
    "statsmodels",
    "scikit-image",
    "scikit-learn",
    "scikit-fuzzy",
)
CONDITIONS = ("cultivar", "temperature_c", "o2_kpa", "co2_kpa", "storage_start", "storage_end", "cut_date")


def report_html(plan: Plan, *, without_stale: bool = False) -> str:
    status = Status(plan, stages_for(()))
    if status.stale and not without_stale:
        stale = ", ".join(f"{count} of {name}" for name, count in status.stale.items())
        raise InputError(f"Some results are stale ({stale}). Run the study first, or add --without-stale.")
    snapshot = plan.snapshot
    page = Markup(f"Pomescope report: {snapshot.study.folder.name}", PathRemover(snapshot))
    page.paragraph(f"Made on {date.today()}.")
    if snapshot.simulated:
        page.notice(SIMULATED_NOTICE)
    for stage, states in status.counts.items():
        lacking = {state: count for state, count in states.items() if state not in ("current", "skipped")}
        if lacking:
            counts = ", ".join(f"{count} {state}" for state, count in lacking.items())
            page.notice(f"Results of the {stage} stage that are not in this report: {counts}.")
    page.findings(findings_of(plan))
    _design(page, plan, status)
    scans(page, plan)
    statistics = comparisons(page, plan)
    for section in (
        sections.trends,
        sections.best_before,
        sections.lesions,
        sections.benchmark,
        sections.thresholds,
        sections.heatmaps,
        sections.thermal,
    ):
        section(page, plan)
    page.heading("Methods")
    for paragraph in [*methods(plan), *statistics, CITATION]:
        page.paragraph(paragraph)
    _provenance(page, plan)
    return page.html()


def report_digest(plan: Plan) -> str:
    keys = [step.key for stage in STAGES.values() for step in plan.steps(stage).values() if step.result]
    held = plan.snapshot
    typed = held.apples, held.scans, held.thermal_images, held.classes, sorted(held.accepted_checks)
    return _digest(
        repr(
            (
                keys,
                typed,
                held.comparisons,
                held.observations,
                held.mask_reviews,
                held.settings.model_dump_json(),
            )
        )
    )


def _design(page: Markup, plan: Plan, status: Status) -> None:
    page.heading("Design")
    held = status.holdings
    page.paragraph(
        f"The study holds {held['apples']} fruit ({held['scored']} scored, {held['excluded']} excluded), "
        f"{held['scans']} CT scans and {held['thermal images']} thermal images."
    )
    apples = study.apples(plan)
    if conditions := [column for column in CONDITIONS if apples[column].notna().any()]:
        counts = apples.groupby(conditions, dropna=False).size().reset_index(name="Fruit")
        page.table(counts.rename(columns=heading))
    for outcome in plan.snapshot.scored_outcomes:
        given = (each.score(outcome.name) for each in plan.snapshot.apples.values() if not each.excluded)
        if scores := Counter(map(outcome.class_label, sorted(score for score in given if score is not None))):
            tally = ", ".join(f"{count} scored {label}" for label, count in scores.items())
            page.paragraph(f"{outcome.title.capitalize()}, from {outcome.description}: {tally}.")
    for flag in status.score_flags:
        page.notice(flag)
    page.listing(Apples(plan).agreement())
    page.heading("Exclusions and flags", 3)
    excluded, noted = apples[apples.excluded.astype(bool)], status.notes
    page.table(excluded[["apple_id", "exclusion_reason"]].rename(columns=heading))
    rows = [(note.kind, note.stage, "; ".join(note.titles), note.reason) for note in noted]
    page.table(pd.DataFrame(rows, columns=["What", "Stage", "About", "Why"]))
    accepted = ct.registrations(plan).query("accepted")
    if len(accepted):
        page.paragraph("These scans were flagged, and then accepted into the results:")
        page.table(accepted[["apple_id", "scan_date", "flag"]].rename(columns=heading))
    corrected = ct.measurements(plan).dropna(subset="corrected")
    if len(corrected):
        page.paragraph("These scans were corrected by hand:")
        page.table(corrected[["apple_id", "scan_date", "corrected"]].rename(columns=heading))
    if not (len(excluded) or noted or len(accepted) or len(corrected)):
        page.paragraph("Nothing was excluded or flagged.")


def _provenance(page: Markup, plan: Plan) -> None:
    snapshot = plan.snapshot
    page.heading("Provenance")
    versions = ", ".join(f"{name} {_version(name)}" for name in LIBRARIES)
    page.paragraph(
        f"This report was made with Pomescope {__version__}, Python {platform.python_version()}, {versions}."
    )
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
    page.table(pd.DataFrame(inputs, columns=["Input", "Fingerprint"]), folded_as="Fingerprints of the inputs")


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "(not installed)"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]

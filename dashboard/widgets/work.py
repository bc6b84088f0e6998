"""Asking for work from a page, and following it."""

from collections.abc import Callable, Sequence

import streamlit as st

from dashboard.session import current_plan
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from db.queue import ACTIVE, JobRecord
from db.results import Result
from db.study import StudyStore
from jobs.planning.plan import Plan, Stage
from jobs.planning.work import Work
from jobs.queue.attempt import current_report
from jobs.queue.control import queue_errand, request_stages
from jobs.stages.catalogue import stages_for
from pomescope.status import forecasts, remarks

REFRESH_SECONDS = 1.0
UNFINISHED = ("to do", "waiting", "cancelled", "failed")


def run_button(plan: Plan, names: Sequence[str], label: str) -> None:
    """Shows progress while those stages run, a button while they are out of date, and else nothing."""
    study, stages = plan.snapshot.study, stages_for(names)
    wanted = {stage.name for stage in stages}
    if any(job.state in ACTIVE and job.stage in wanted for job in plan.snapshot.jobs.values()):
        follow(study, lambda job: job.stage in wanted)
        return
    unfinished = any(step.state in UNFINISHED for stage in stages for step in plan.steps(stage).values())
    if unfinished and (notes := forecasts(plan, stages)):
        st.caption(as_text(" ".join(notes)))
    if unfinished and st.button(label, type="primary", key=f"run-{'-'.join(names)}"):
        request_stages(study, names)
        st.rerun()


def follow(study: StudyStore, is_mine: Callable[[JobRecord], bool]) -> None:
    """Live progress. The whole page is drawn again whenever a stage's last job ends."""
    _live_progress(study, is_mine, {job.stage for job in _active(study, is_mine)})


def _active(study: StudyStore, is_mine: Callable[[JobRecord], bool]) -> list[JobRecord]:
    return [job for job in current_plan(study).snapshot.jobs.values() if job.state in ACTIVE and is_mine(job)]


@st.fragment(run_every=REFRESH_SECONDS)
@mistakes_shown()
def _live_progress(
    study: StudyStore, is_mine: Callable[[JobRecord], bool], stages_at_first: set[str]
) -> None:
    active = _active(study, is_mine)
    if not active or stages_at_first - {job.stage for job in active}:
        st.rerun()
    running = [job for job in active if job.state == "running"]
    for job in running:
        show_progress(study, job)
    st.caption(
        f"{len(running)} running, {len(active) - len(running)} queued. You can leave this page meanwhile."
    )


def show_progress(study: StudyStore, job: JobRecord) -> None:
    report = current_report(study, job)
    st.progress(report.fraction, as_text(f"{job.stage}, {job.title}: {report.step}"))


def start_errand(plan: Plan, stage: Stage, title: str, work: Work) -> None:
    """`errand_result` then follows it, for as long as this tab is open."""
    st.session_state[f"errand-{stage.name}"] = queue_errand(plan.snapshot.study, stage, title, work)
    st.rerun()


def errand_result(plan: Plan, stage: Stage) -> Result | None:
    """Of this tab's last errand in that stage. Until there is one, shows its progress or its failure."""
    job_id = st.session_state.get(f"errand-{stage.name}")
    job = next((job for job in plan.snapshot.jobs.values() if job.job_id == job_id), None)
    if job is None or job.stage != stage.name:
        return None
    if job.state in ACTIVE:
        follow(plan.snapshot.study, lambda other: other.job_id == job_id)
    elif job.state != "done":
        st.error(as_list([job.error or "It was cancelled."]))
    return plan.snapshot.results.get(job.key)


def show_remarks(plan: Plan, stages: Sequence[Stage]) -> None:
    noted = remarks(plan, stages)
    for kinds, box in ((("failed", "cancelled"), st.error), (("flagged",), st.warning)):
        if lines := [remark for remark in noted if remark.kind in kinds]:
            box(as_list(lines))
    if skipped := [remark for remark in noted if remark.kind == "skipped"]:
        with st.expander("What was left out, and why"):
            st.markdown(as_list(skipped))

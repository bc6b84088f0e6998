"""The Jobs page: live progress, logs, cancel and retry."""

from collections import Counter

import pandas as pd
import streamlit as st

from dashboard.widgets.asking import confirmed
from dashboard.widgets.exhibits import show_rows
from dashboard.widgets.messages import as_list, mistakes_shown
from dashboard.widgets.saved import say
from dashboard.widgets.words import stage_name
from dashboard.widgets.work import REFRESH_SECONDS, show_progress
from pomescope import Study
from pomescope.study.queueing import JobStatus

ROWS_SHOWN = 500
STATE_ORDER = ("running", "failed", "cancelled", "queued", "done")


def show(study: Study) -> None:
    st.title("Jobs")
    _live(study)


@st.fragment(run_every=REFRESH_SECONDS)
@mistakes_shown()
def _live(study: Study) -> None:
    jobs = sorted(study.list_jobs(), key=lambda job: (STATE_ORDER.index(job.state), -job.job_id))
    counts = Counter(job.state for job in jobs)
    _controls(study, jobs)
    if not jobs:
        st.write("There are no jobs yet. Import data, then choose Run.")
        return
    st.write(", ".join(f"{count} {state}" for state, count in counts.items()))
    with st.container():  # One place, however many run, so that the buttons below are not drawn anew.
        for job in jobs[: counts["running"]]:
            show_progress(job)
    shown = jobs[:ROWS_SHOWN]
    table = pd.DataFrame(
        [
            (job.job_id, stage_name(job.stage), job.title, job.state, job.attempts, job.seconds, job.error)
            for job in shown
        ],
        columns=["Job", "Work", "On", "State", "Tries", "Seconds", "What went wrong"],
    )
    show_rows(table.astype({"Seconds": float}).round(2), height=min(38 + 35 * len(shown), 280))
    if len(jobs) > ROWS_SHOWN:
        st.caption(f"The {ROWS_SHOWN} most pressing. The Overview page exports them all.")
    _one_job(study, {job.job_id: job for job in shown})


def _controls(study: Study, jobs: list[JobStatus]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        stages = st.multiselect(
            "Work",
            study.status().stages,
            format_func=stage_name,
            placeholder="All that the data allows",
            width=360,
        )
        if st.button("Run", type="primary"):
            say(
                "The work has begun."
                if study.run(*stages, detach=True).under_way
                else "There is nothing to do."
            )
        lost = "Running jobs stop, and queued ones are dropped. What is finished stays."
        if confirmed(
            "Cancel all",
            lost,
            "Cancel all jobs",
            key="cancel-all",
            disabled=not any(job.active for job in jobs),
        ):
            say(f"Jobs cancelled: {study.cancel_jobs(all=True)}.")
        if st.button("Retry failed", disabled=not any(job.state == "failed" for job in jobs)):
            say(f"Jobs queued again: {study.retry_jobs()}.")


def _one_job(study: Study, jobs: dict[int, JobStatus]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        # Sorted by number and named without their state, so that the choice holds still while jobs move.
        st.session_state.setdefault("job", next(iter(jobs)))
        job_id = st.selectbox(
            "Job",
            sorted(jobs, reverse=True),
            format_func=lambda number: f"{number}: {stage_name(jobs[number].stage)}, {jobs[number].title}",
            key="job",
        )
        job = jobs[job_id]
        if st.button("Cancel", disabled=not job.active):
            study.cancel_jobs(job_id)
            say(f"Job {job_id} is cancelled.")
        if st.button("Retry", disabled=job.state not in ("failed", "cancelled")):
            study.retry_jobs(job_id)
            say(f"Job {job_id} is queued again.")
    if job.error:
        st.error(as_list([job.error]))
    st.code(study.job_log(job_id), language=None, height=260, wrap_lines=True)

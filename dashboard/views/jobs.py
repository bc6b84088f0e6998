"""The Jobs page: live progress, logs, cancel and retry."""

from collections import Counter

import streamlit as st

from dashboard.session import current_plan
from dashboard.widgets.messages import as_list, mistakes_shown
from dashboard.widgets.work import REFRESH_SECONDS, show_progress
from db.queue import ACTIVE, JobRecord
from db.study import StudyStore
from jobs.planning.plan import Plan
from jobs.queue.attempt import full_log
from jobs.queue.control import cancel_jobs, request_stages, retry_jobs
from jobs.stages.catalogue import PLANNED
from pomescope.tables.study import job_table

ROWS_SHOWN = 500
STATE_ORDER = ("running", "failed", "cancelled", "queued", "done")


def show(plan: Plan) -> None:
    st.title("Jobs")
    _live(plan.snapshot.study)


@st.fragment(run_every=REFRESH_SECONDS)
@mistakes_shown()
def _live(study: StudyStore) -> None:
    plan = current_plan(study)
    jobs = sorted(plan.snapshot.jobs.values(), key=lambda job: (STATE_ORDER.index(job.state), -job.job_id))
    counts = Counter(job.state for job in jobs)
    _controls(plan, jobs)
    if not jobs:
        st.write("There are no jobs yet. Import data, then choose Run.")
        return
    st.write(", ".join(f"{count} {state}" for state, count in counts.items()))
    for job in jobs[: counts["running"]]:
        show_progress(study, job)
    shown = jobs[:ROWS_SHOWN]
    st.dataframe(job_table(shown), hide_index=True, placeholder="", height=min(38 + 35 * len(shown), 280))
    if len(jobs) > ROWS_SHOWN:
        st.caption(f"The {ROWS_SHOWN} most pressing. The Overview page exports them all.")
    _one_job(study, {job.job_id: job for job in shown})


def _controls(plan: Plan, jobs: list[JobRecord]) -> None:
    study = plan.snapshot.study
    busy = any(job.state in ACTIVE for job in jobs)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect("Stages", list(PLANNED), placeholder="All that the data allows", width=360)
        if st.button("Run", type="primary") and not request_stages(study, names).under_way:
            st.toast("Everything is up to date.")
        if st.button("Cancel all", disabled=not busy):
            cancel_jobs(study, None)
        if st.button("Retry failed", disabled=not any(job.state == "failed" for job in jobs)):
            retry_jobs(study, None)


def _one_job(study: StudyStore, jobs: dict[int, JobRecord]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        # Sorted by number and named without their state, so that the choice holds still while jobs move.
        st.session_state.setdefault("job", next(iter(jobs)))
        job_id = st.selectbox(
            "Job",
            sorted(jobs, reverse=True),
            format_func=lambda number: f"{number}: {jobs[number].stage}, {jobs[number].title}",
            key="job",
        )
        job = jobs[job_id]
        if st.button("Cancel", disabled=job.state not in ACTIVE):
            cancel_jobs(study, [job_id])
        if st.button("Retry", disabled=job.state not in ("failed", "cancelled")):
            retry_jobs(study, [job_id])
    if job.error:
        st.error(as_list([job.error]))
    st.code(full_log(study, job), language=None, height=260, wrap_lines=True)

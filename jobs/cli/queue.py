"""`pomescope jobs`: looking at the queue, and stepping in."""

from typing import Annotated

import typer

from core.errors import InputError
from jobs.cli.context import NO_WORKER, aligned, command_group, message, result, study_of

app = command_group("List, read, cancel and retry jobs.")

JobIds = Annotated[list[int] | None, typer.Argument(metavar="[JOB]...", show_default=False)]


@app.command("list")
def list_jobs(context: typer.Context) -> None:
    """List the jobs.

    Example: pomescope jobs list
    """
    from db.queue import read_jobs
    from jobs.queue.attempt import current_report

    study = study_of(context)
    with study.reading() as db:
        jobs = read_jobs(db)
    rows: list[tuple[object, ...]] = [("job", "stage", "state", "attempts", "seconds", "about", "note")]
    for job in jobs:
        note = " ".join((job.error or "").splitlines())
        if job.state == "running":
            report = current_report(study, job)
            note = f"{report.fraction:.0%} {report.step}"
        seconds = None if job.seconds is None else f"{job.seconds:.1f}"
        rows.append((job.job_id, job.stage, job.state, job.attempts, seconds, job.title, note))
    result(*aligned(rows))


@app.command()
def log(context: typer.Context, job_id: Annotated[int, typer.Argument(metavar="JOB")]) -> None:
    """Print a job's log.

    Example: pomescope jobs log 12
    """
    from jobs.queue.attempt import full_log
    from jobs.queue.control import find_job

    study = study_of(context)
    with study.reading() as db:
        job = find_job(db, job_id)
    result(full_log(study, job))


@app.command()
def cancel(
    context: typer.Context,
    job_ids: JobIds = None,
    everything: Annotated[bool, typer.Option("--all", help="Cancel all queued and running jobs.")] = False,
) -> None:
    """Cancel jobs, stopping those that are running.

    Example: pomescope jobs cancel 12 13
    """
    from jobs.queue.control import cancel_jobs

    if bool(job_ids) == everything:
        raise InputError("Give either the numbers of the jobs to cancel, or --all.")
    result(f"Cancelled {len(cancel_jobs(study_of(context), job_ids or None))} jobs.")


@app.command()
def retry(context: typer.Context, job_ids: JobIds = None) -> None:
    """Queue failed or cancelled jobs again. With none named: all that failed.

    Example: pomescope jobs retry 12
    """
    from jobs.queue.control import retry_jobs
    from jobs.queue.service import has_dispatcher

    study = study_of(context)
    jobs = retry_jobs(study, job_ids or None)
    result(f"Queued {len(jobs)} jobs again.")
    if jobs and not has_dispatcher(study):
        message(NO_WORKER)

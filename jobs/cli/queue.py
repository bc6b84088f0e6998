"""`pomescope jobs`: looking at the queue, and stepping in."""

from typing import Annotated

import typer

from jobs.cli.context import command_group, study_of
from pomescope.terminal import aligned, result

app = command_group("List, read, cancel and retry jobs.")

JobIds = Annotated[list[int] | None, typer.Argument(metavar="[JOB]...", show_default=False)]


@app.command("list")
def list_jobs(context: typer.Context) -> None:
    """List the jobs.

    Example: pomescope jobs list
    """
    rows: list[tuple[object, ...]] = [("job", "stage", "state", "attempts", "seconds", "about", "note")]
    for job in study_of(context).list_jobs():
        note = f"{job.fraction:.0%} {job.step}" if job.state == "running" else (job.error or "")
        seconds = None if job.seconds is None else f"{job.seconds:.1f}"
        rows.append(
            (job.job_id, job.stage, job.state, job.attempts, seconds, job.title, " ".join(note.splitlines()))
        )
    result(*aligned(rows))


@app.command()
def log(context: typer.Context, job_id: Annotated[int, typer.Argument(metavar="JOB")]) -> None:
    """Print a job's log.

    Example: pomescope jobs log 12
    """
    result(study_of(context).job_log(job_id))


@app.command()
def cancel(
    context: typer.Context,
    job_ids: JobIds = None,
    everything: Annotated[bool, typer.Option("--all", help="Cancel all queued and running jobs.")] = False,
) -> None:
    """Cancel jobs, stopping those that are running.

    Example: pomescope jobs cancel 12 13
    """
    result(f"Cancelled {study_of(context).cancel_jobs(*job_ids or (), all=everything)} jobs.")


@app.command()
def retry(context: typer.Context, job_ids: JobIds = None) -> None:
    """Queue failed or cancelled jobs again. With none named: all that failed.

    Example: pomescope jobs retry 12
    """
    result(f"Queued {study_of(context).retry_jobs(*job_ids or ())} jobs again.")

"""The commands that compute: `run`, `worker` and `dashboard`."""

import os
import signal
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jobs.cli.context import (
    NO_WORKER,
    STUDY_VARIABLE,
    aligned,
    message,
    plan_of,
    result,
    study_folder,
    study_of,
)
from jobs.cli.options import DryRun

if TYPE_CHECKING:
    from db.study import StudyStore
    from jobs.planning.plan import Plan, Stage

APP_FILE = Path(__file__).resolve().parents[2] / "dashboard" / "app.py"
INTERRUPTED = 130
DEFAULT_PORT = 8501
Port = Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The port, on this machine only.")]


def run(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[STAGE]...", show_default=False)] = None,
    preset: Annotated[
        Literal["quick", "standard", "paper"] | None,
        typer.Option(help="How the networks are trained. It is saved in study.toml."),
    ] = None,
    detach: Annotated[
        bool, typer.Option("--detach", help="Queue the jobs for a worker, and return.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Bring stages, and what they need, up to date. With none named: all that the data allows.

    Example: pomescope run reconstruct
    """
    from db.settings import save_settings
    from jobs.queue.control import request_stages
    from jobs.queue.service import has_dispatcher
    from jobs.stages.catalogue import stages_for

    study, stages = study_of(context), stages_for(names or ())
    if dry_run:
        _list_work(_with_preset(plan_of(study), preset), stages)
        return
    if preset:
        save_settings(study.settings_file, "learning", {"preset": preset})
    requested = request_stages(study, names or ())
    if under_way := requested.under_way:
        _forecast(requested.plan, stages)
    if detach:
        result(f"{under_way} jobs are queued or running.")
        if under_way and not has_dispatcher(study):
            message(NO_WORKER)
        return
    if under_way:
        wait_for_stages(study, {stage.name for stage in stages})
    show_outcome(plan_of(study) if under_way else requested.plan, stages)


def show_outcome(plan: "Plan", stages: "list[Stage]") -> None:
    """Exits with 1 if any of their jobs failed or was cancelled."""
    from pomescope.status import remarks, stage_states

    result(*aligned(stage_states(plan, stages).items()) or ["Nothing to do: import data first."])
    noted = remarks(plan, stages)
    message(*map(str, noted))
    if any(remark.kind in ("failed", "cancelled") for remark in noted):
        raise typer.Exit(1)


def wait_for_stages(study: "StudyStore", stages: Collection[str]) -> None:
    """With progress, and dispatching them if nobody else does."""
    from jobs.cli.progress import watching
    from jobs.queue.service import see_through

    with _stopped_by_signals() as stop, watching(study, stages):
        see_through(study, stages, stop)
    if stop.is_set():
        message("Stopped. Finished jobs are kept, and the rest stay queued.")
        raise typer.Exit(INTERRUPTED)


def worker(
    context: typer.Context,
    wait: Annotated[bool, typer.Option("--wait", help="If there is no study yet, wait for one.")] = False,
) -> None:
    """Run queued jobs until stopped. If another process is doing so, stand by to take over.

    Example: pomescope worker
    """
    from db.study import is_study
    from jobs.queue.service import has_dispatcher, serve

    with _stopped_by_signals() as stop:
        while wait and not is_study(study_folder(context)):
            if stop.wait(1):
                return
        study = study_of(context)
        message(f"Running the jobs of {study.folder}. Ctrl-C stops.")
        if has_dispatcher(study):
            message("Another process is running them now, so this one stands by.")
        serve(study, stop)


def dashboard(context: typer.Context, port: Port = DEFAULT_PORT) -> None:
    """Serve the dashboard, and run its jobs. Without a study, it offers to open or create one.

    Example: pomescope dashboard --port 8600
    """
    from streamlit.web import cli

    from db.study import is_study
    from jobs.queue.service import serve_in_background
    from pomescope.offline import keep_streamlit_offline

    keep_streamlit_offline()
    if is_study(study_folder(context)):
        serve_in_background(study_of(context))
    os.environ[STUDY_VARIABLE] = str(study_folder(context).expanduser().resolve())
    cli.main(["run", str(APP_FILE), "--server.port", str(port)], prog_name="streamlit")


def _with_preset(plan: "Plan", preset: str | None) -> "Plan":
    """Without saving it."""
    from dataclasses import replace

    from jobs.planning.plan import Plan

    settings = plan.snapshot.settings
    learning = settings.learning.model_copy(update={"preset": preset or settings.learning.preset})
    return Plan(replace(plan.snapshot, settings=settings.model_copy(update={"learning": learning})))


def _forecast(plan: "Plan", stages: "list[Stage]") -> None:
    from jobs.actions.estimate import estimate_of
    from jobs.stages import train
    from pomescope.status import forecasts

    message(*forecasts(plan, stages))
    is_long = train.STAGE in stages and plan.snapshot.settings.learning.preset != "quick"
    if is_long and (estimate := estimate_of(plan)):
        message(f"{estimate.in_words()} `--preset quick` is the fastest.")


def _list_work(plan: "Plan", stages: "list[Stage]") -> None:
    from pomescope.status import remarks

    rows = [
        (stage.name, step.title, "after earlier jobs" if step.state == "waiting" else step.state)
        for stage in stages
        for step in plan.steps(stage).values()
        if step.state not in ("current", "skipped")
    ]
    result(*aligned(rows) or ["Nothing to do."])
    _forecast(plan, stages)
    message(*(str(remark) for remark in remarks(plan, stages) if remark.kind == "skipped"))


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    stop = threading.Event()

    def set_stop(*_: object) -> None:
        # From another thread, because the signal may arrive while this one holds the event's lock.
        threading.Thread(target=stop.set).start()

    earlier = {number: signal.signal(number, set_stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)

"""`pomescope demo`."""

from pathlib import Path
from typing import Annotated

import typer

from core.errors import InputError
from jobs.cli import running
from jobs.cli.context import message, plan_of, study_folder

MARK = "the demo"


def demo(
    context: typer.Context,
    apples: Annotated[int, typer.Option(min=4, max=2000, metavar="N", help="How many to simulate.")] = 60,
    seed: Annotated[int, typer.Option(min=0, max=2**31, metavar="N")] = 0,
    dashboard: Annotated[
        bool, typer.Option("--dashboard", help="Serve the dashboard while it fills.")
    ] = False,
    port: running.Port = running.DEFAULT_PORT,
) -> None:
    """Simulate a CT and thermal trial, import it and run every stage. Without a study, it makes ./demo.

    Example: pomescope --study demo demo --dashboard
    """
    from db.apples import mark_simulated
    from db.queue import ACTIVE
    from db.settings import save_settings
    from db.study import create_study, is_study, open_study
    from jobs.actions.demo import NEW_FRUIT, STAGE, Simulate
    from jobs.queue.control import queue_errand, request_stages
    from jobs.stages.catalogue import PLANNED

    folder = study_folder(context)
    if folder == Path() and not is_study(folder):
        folder = context.obj = Path("demo")
    study = open_study(folder) if is_study(folder) else create_study(folder)
    snapshot, raw = plan_of(study).snapshot, study.folder / "simulated"
    holds_data = snapshot.apples or snapshot.thermal_images
    if holds_data and not any(job.stage == STAGE.name for job in snapshot.jobs.values()):
        raise InputError(f"{study.folder} holds data of its own. Give the demo a new folder, with --study.")
    if not holds_data and not any(job.state in ACTIVE for job in snapshot.jobs.values()):
        save_settings(study.settings_file, "learning", {"preset": "quick"})
        with study.writing() as db:
            mark_simulated(db, MARK)
        queue_errand(
            study,
            STAGE,
            "a simulated trial",
            Simulate(folder=raw, apples=apples, seed=seed, stages=[*PLANNED]),
        )
    request_stages(study, ())
    message(f"The demo study is {study.folder}. Fruit to try grading on will be in {raw / NEW_FRUIT}.")
    if dashboard:
        running.dashboard(context, port)
    else:
        running.wait_for_stages(study, {STAGE.name, *PLANNED})
        plan = plan_of(study)
        if not plan.snapshot.apples:
            raise InputError(
                *(job.error or "The simulation was cancelled." for job in plan.snapshot.jobs.values())
            )
        running.show_outcome(plan, list(PLANNED.values()))

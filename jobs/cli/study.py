"""Making a study, and asking what it holds."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.context import aligned, plan_of, result, study_of


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a study.

    Example: pomescope init braeburn-2026
    """
    from db.study import create_study

    study = create_study(folder)
    result(f"Made a study in {study.folder}. Next: go there, and use `pomescope import`.")


def status(context: typer.Context) -> None:
    """Say what the study holds, and what to do next.

    Example: pomescope --study braeburn-2026 status
    """
    from jobs.stages.catalogue import PLANNED
    from pomescope.status import SIMULATED_NOTICE, holdings, next_step, remarks, stage_states

    plan = plan_of(study_of(context))
    result(f"Study {plan.snapshot.study.folder}")
    if plan.snapshot.simulated:
        result(SIMULATED_NOTICE)
    result(*aligned([*holdings(plan).items(), *stage_states(plan, PLANNED.values()).items()]))
    result(*map(str, remarks(plan, PLANNED.values())))
    step = next_step(plan)
    result(f"Next: {step.advice} (pomescope {step.command})")

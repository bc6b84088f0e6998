"""What must be said of a table whose stage is not done."""

from jobs.planning.plan import Plan, Stage


def results_lacking(plan: Plan, stage: Stage) -> str | None:
    lacking = len(plan.unfinished(stage))
    advice = f"Use `pomescope run {stage.name}` for them."
    return f"Left out: {lacking} results that are not up to date. {advice}" if lacking else None

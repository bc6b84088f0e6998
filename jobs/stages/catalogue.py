"""The list of stages, each after those that it needs."""

from collections.abc import Collection

from core.errors import InputError
from jobs.actions import calibrate, check, demo, estimate, grade, import_scans, import_thermal
from jobs.planning.plan import Stage
from jobs.planning.work import Work
from jobs.stages import benchmark, explain, measure, reconstruct, register, report, thermal, train

STAGES: dict[str, Stage] = {
    stage.name: stage
    for stage in (
        import_scans.STAGE,
        import_thermal.STAGE,
        calibrate.STAGE,
        estimate.STAGE,
        grade.STAGE,
        report.STAGE,
        demo.STAGE,
        check.STAGE,
        reconstruct.STAGE,
        register.STAGE,
        measure.STAGE,
        train.STAGE,
        benchmark.STAGE,
        explain.STAGE,
        thermal.STAGE,
    )
}

PLANNED: dict[str, Stage] = {name: stage for name, stage in STAGES.items() if stage.wishes}


def stages_for(names: Collection[str]) -> list[Stage]:
    """The named stages and all that they need, in order. No names means all."""
    if unknown := [name for name in names if name not in PLANNED]:
        raise InputError(f"There is no stage called {unknown[0]!r}. The stages are {', '.join(PLANNED)}.")
    wanted = {needed for name in names or PLANNED for needed in PLANNED[name].with_needs}
    return [stage for name, stage in PLANNED.items() if name in wanted]


def load_work(stage: str, kind: str, specification: str) -> Work:
    """Only kinds that a stage lists can be loaded, so a study from elsewhere cannot name code to run."""
    kinds = {work.__name__: work for work in STAGES[stage].works}
    return kinds[kind].model_validate_json(specification)

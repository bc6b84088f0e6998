"""The list of stages, each after those that it needs."""

from collections.abc import Collection

from core.errors import InputError
from jobs.planning.plan import Stage
from jobs.stages import benchmark, explain, measure, reconstruct, register, thermal, train

STAGES: dict[str, Stage] = {
    module.STAGE.name: module.STAGE
    for module in (reconstruct, register, measure, train, benchmark, explain, thermal)
}


def stages_for(names: Collection[str]) -> list[Stage]:
    """The named stages and all that they need, in order. No names means all."""
    if unknown := [name for name in names if name not in STAGES]:
        raise InputError(f"There is no stage called {unknown[0]!r}. The stages are {', '.join(STAGES)}.")
    wanted = {needed for name in names or STAGES for needed in STAGES[name].with_needs}
    return [stage for name, stage in STAGES.items() if name in wanted]

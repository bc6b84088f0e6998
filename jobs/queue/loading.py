"""Turning a queued job's specification back into its work."""

from typing import Any

from jobs.actions.catalogue import ACTIONS
from jobs.planning.work import Work
from jobs.queue.attempt import Specification
from jobs.stages.catalogue import STAGES


def load_work(specification: Specification) -> Work[Any]:
    """Only kinds that a catalogue lists can be loaded, so a study from elsewhere cannot name code to run."""
    name = specification.stage
    works = STAGES[name].works if name in STAGES else (ACTIONS[name],)
    return {work.__name__: work for work in works}[specification.kind].model_validate_json(specification.work)

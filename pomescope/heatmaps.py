"""Asking for one heatmap."""

from core.errors import InputError
from db.heatmaps import HeatmapRequest, add_heatmap_request
from jobs.planning.plan import Plan
from jobs.planning.work import Skipped
from jobs.queue.control import request_stages
from jobs.stages import explain, train
from jobs.stages.experiment import network_named


def obstacle_to(plan: Plan, request: HeatmapRequest) -> str | None:
    """Why that heatmap cannot be made now. No other baseline or network is ever taken instead."""
    network = network_named(plan, request.network)
    if request.apple_id not in plan.snapshot.apples:
        return f"The study has no apple {request.apple_id}."
    trained = plan.steps(train.STAGE)[network.name]
    if trained.result is None:
        return (
            trained.reason or f"The network {network.name} is stale or not trained yet. Run the train stage."
        )
    wish = explain.wishes_for(plan, network, request)[-1]
    return wish.reason if isinstance(wish, Skipped) else None


def request_heatmap(plan: Plan, request: HeatmapRequest) -> None:
    """Queues it, with any other heatmaps that are missing."""
    if obstacle := obstacle_to(plan, request):
        raise InputError(obstacle)
    with plan.snapshot.study.writing() as db:
        add_heatmap_request(db, request)
    request_stages(plan.snapshot.study, [explain.STAGE.name])

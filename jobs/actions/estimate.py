"""How long the networks that are still to be trained will take, timed on this machine."""

from collections import Counter
from dataclasses import replace

from core.learning.recipe import Modality, Recipe
from db.results import Summary
from jobs.planning.plan import Plan, Stage
from jobs.planning.work import Demand, Work, Workspace
from jobs.stages import train
from jobs.stages.experiment import experiment_of

MOST_TIMED_PIXELS = 1 << 20
"""On a CPU a larger batch is timed in part, as the whole might not fit in memory."""


class Estimate(Work):
    networks: list[tuple[Modality, Recipe, int, int]]
    """With the number of validation scans, and of such networks."""
    on_gpu: bool

    def demand(self) -> Demand:
        return Demand(memory_gb=6, all_cores=True, gpu=True)

    def run(self, workspace: Workspace) -> Summary:
        return {"estimate": self.in_words()}

    def in_words(self) -> str:
        from core.learning.training.duration import estimate_training_seconds

        seconds = 0.0
        for modality, recipe, scans, count in self.networks:
            batch = (
                recipe.batch
                if self.on_gpu
                else min(recipe.batch, max(MOST_TIMED_PIXELS // recipe.image_size**2, 2))
            )
            share = batch / recipe.batch
            part = replace(
                recipe,
                batch=batch,
                steps=round(recipe.steps / share),
                validate_every=round(recipe.validate_every / share),
            )
            seconds += count * estimate_training_seconds(part, modality, validation_scans=scans)
        count = sum(count for *_, count in self.networks)
        return f"Training will take about {_duration(seconds)} on this machine, for {count} of the networks."


STAGE = Stage("estimate", (Estimate,))


def estimate_of(plan: Plan) -> Estimate | None:
    """None when there is nothing to train here."""
    settings = plan.snapshot.settings
    pending = [
        network
        for network in experiment_of(plan).networks
        if not network.obstacle and plan.steps(train.STAGE)[network.name].pending
    ]
    if not pending or settings.slurm.enabled:
        return None
    scans = round(sum(len(network.scan_ids("validation")) for network in pending) / len(pending))
    kinds = Counter((network.modality, network.recipe) for network in pending)
    networks = [(modality, recipe, scans, count) for (modality, recipe), count in kinds.items()]
    return Estimate(networks=networks, on_gpu=settings.learning.sized_for_gpu_gb > 0)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return "a minute or two"

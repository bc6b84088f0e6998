"""Training the study's networks, after preparing the images that they learn from and are tested on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from core.ct.resolution import lost_detail
from core.learning.recipe import Framing, Modality, Recipe
from core.outcomes import Outcome
from core.trial import Timing
from db.records import Connection
from db.results import ResultKey
from db.settings import Settings, read_settings, save_settings
from db.splits import remember_folds
from db.study import StudyStore
from jobs.planning.fingerprint import fingerprint
from jobs.planning.plan import Plan, Stage, Step, held_up
from jobs.planning.scopes import ct_trial, scans_alone
from jobs.planning.sizing import size_to_hardware
from jobs.planning.work import Demand, Job, PlannedJob, Skipped, Summary, Waiting, Work, Workspace
from jobs.stages import measure, reconstruct
from jobs.stages.experiment import Network, experiment_of
from jobs.stages.prepare import Prepare, cache_in, has_clear_views, preparations

TRAINING_GB_PER_PIXEL = 4e-6
"""Of a batch on the CPU, for the largest backbone in float32."""


class ScoredScan(BaseModel):
    model_config = ConfigDict(frozen=True)

    apple_id: str
    score: float
    images: ResultKey
    """Its `Prepare` result."""
    timing: Timing


class Learned(Summary):
    validation_mae: float
    best_step: int
    sources: tuple[str, ...]
    """The kinds of image that it learned from."""


class Train(Work[Learned]):
    version: ClassVar[int] = 2

    recipe: Recipe
    weights_fingerprint: str | None
    task: str
    outcome: Outcome
    training: list[ScoredScan]
    validation: list[ScoredScan]
    at_cutting: list[ScoredScan]
    simulated: bool
    provenance: dict[str, str]
    on_gpu: bool
    checkpoint_seconds: float

    not_in_key: ClassVar[dict[str, Any]] = dict.fromkeys(
        ("provenance", "on_gpu", "simulated", "checkpoint_seconds"), True
    )

    def demand(self) -> Demand:
        return network_demand(self.recipe, 0 if self.on_gpu else self.recipe.batch)

    def run(self, workspace: Workspace) -> Learned:
        from core.formats.model_file import write_model
        from core.learning.inputs.examples import Example, TrainingScans
        from core.learning.training.curve import write_curve
        from core.learning.training.loop import train

        training, validation, at_cutting = (
            tuple(
                Example(scan.apple_id, scan.score, cache_in(workspace.results / scan.images), scan.timing)
                for scan in side
            )
            for side in (self.training, self.validation, self.at_cutting)
        )
        file = _weights_file(self.recipe, workspace.study_folder)
        trained = train(
            TrainingScans(training, validation, at_cutting),
            replace(self.recipe, weights=str(file)) if file else self.recipe,
            task=self.task,
            outcome=self.outcome,
            resume_folder=workspace.resume,
            simulated=self.simulated,
            provenance=self.provenance,
            checkpoint_seconds=self.checkpoint_seconds,
            progress=workspace.progress,
        )
        write_model(trained.model, model_in(workspace.output))
        write_curve(trained.curve, workspace.output)
        card = trained.model.card
        mixed = (
            f"It learned from images of several kinds ({', '.join(card.sources)}), and may tell those apart "
            "instead of the disorder."
        )
        return Learned(
            validation_mae=card.validation_mae,
            best_step=card.best_step,
            sources=card.sources,
            flags=(mixed,) if len(card.sources) > 1 else (),
        )


def network_demand(recipe: Recipe, batch: int) -> Demand:
    """Small networks side by side use the cores better than one at a time."""
    memory_gb = 1.5 + batch * recipe.image_size**2 * TRAINING_GB_PER_PIXEL
    return Demand(memory_gb, all_cores=not recipe.is_small, gpu=True)


def expects_gpu(settings: Settings) -> bool:
    """Whether training's batches will lie on a GPU, and not in the computer's own memory."""
    return settings.learning.sized_for_gpu_gb > 0 and settings.compute.device != "cpu"


def planned_jobs(plan: Plan) -> Iterator[PlannedJob | Step]:
    experiment = experiment_of(plan)
    if not experiment.settled:
        yield from (Waiting(network.name, network.name) for network in experiment.networks)
        return
    shown = {
        (network.recipe.framing(network.modality), selection.task.name)
        for network in experiment.networks
        if not network.obstacle
        for selection in (network.selection, *experiment.tested_on(network), *experiment.warm_up_for(network))
    }
    needed: dict[Framing, set[int]] = defaultdict(set)
    for framing, task in shown:
        needed[framing].update(*experiment.selection_for(task).scans.values())
    prepared: dict[Modality, dict[int, Step]] = defaultdict(dict)
    for framing in sorted(needed, key=lambda framing: framing.modality):
        jobs = preparations(plan, sorted(needed[framing]), framing)
        prepared[framing.modality] |= {scan_id: plan.step_for(job) for scan_id, job in jobs.items()}
    for steps in prepared.values():
        yield from steps.values()
    scored = cache(lambda modality, outcome: _scored_scans(plan, prepared[modality], outcome))
    for network in experiment.networks:
        modality, outcome = network.modality, network.selection.outcome.name
        yield _job_for(plan, network, prepared[modality], scored(modality, outcome))


def _job_for(
    plan: Plan, network: Network, prepared: dict[int, Step], scored: dict[int, ScoredScan]
) -> PlannedJob:
    name, settings = network.name, plan.snapshot.settings
    if network.obstacle:
        return Skipped(name, name, network.obstacle)
    sides = [network.scan_ids(side) for side in ("training", "validation")]
    sides.append(experiment_of(plan).warm_up_scan_ids(network))
    if hold := held_up(name, [prepared[scan] for side in sides for scan in side]):
        return hold
    training, validation, at_cutting = ([scored[scan] for scan in side] for side in sides)
    about = {
        "study": plan.snapshot.study.folder.name,
        "preset": settings.learning.preset,
        "fold": network.fold.name,
    }
    work = Train(
        recipe=network.recipe,
        weights_fingerprint=settings.learning.weights_fingerprint,
        task=network.task,
        outcome=network.selection.outcome,
        training=training,
        validation=validation,
        at_cutting=at_cutting,
        simulated=plan.snapshot.simulated,
        provenance=about | {"split": settings.split.kind, "split seed": str(settings.split.seed)},
        on_gpu=expects_gpu(settings),
        checkpoint_seconds=settings.learning.checkpoint_seconds,
    )
    return Job(name, name, work)


def _scored_scans(plan: Plan, prepared: dict[int, Step], outcome: str) -> dict[int, ScoredScan]:
    """Of the scans that are prepared, and whose apple has a score."""
    snapshot, scored = plan.within(scans_alone).snapshot, {}
    for scan_id, step in prepared.items():
        scan = snapshot.scans_by_id[scan_id]
        if step.result and (score := plan.snapshot.apples[scan.apple_id].score(outcome)) is not None:
            scored[scan_id] = ScoredScan(
                apple_id=scan.apple_id, score=score, images=step.key, timing=snapshot.timing(scan)
            )
    return scored


def _weights_file(recipe: Recipe, study_folder: Path) -> Path | None:
    is_named = recipe.weights in ("imagenet", "torchvision", "none")
    return None if is_named else study_folder / Path(recipe.weights).expanduser()


def _settle(study: StudyStore) -> None:
    size_to_hardware(study)
    learning = read_settings(study.settings_file).learning
    file = _weights_file(next(iter(learning.recipes().values())), study.folder)
    if file and not file.is_file():
        return  # Its networks stay current on a machine that lacks it.
    if (found := file and fingerprint([file])) != learning.weights_fingerprint:
        save_settings(study.settings_file, "learning", {"weights_fingerprint": found})


def _lost_detail_of(plan: Plan, network: Network) -> str | None:
    """A flag if the network is to learn from volumes that were stored more coarsely than it sees them."""
    if not isinstance(plan.snapshot.settings.reconstruct.voxel_mm, float):
        return None
    scans = (plan.snapshot.scans_by_id[scan_id] for scan_id in network.scan_ids("training"))
    sizes_mm = (
        reconstruct.voxel_mm_of(plan, scan)
        for scan in scans
        if network.modality == "ct" or not has_clear_views(plan, scan)  # Those are read as they are.
    )
    return lost_detail(next(filter(None, sizes_mm), None), network.recipe.framing(network.modality).pixel_mm)


def _flags(plan: Plan, step: Step) -> list[str]:
    lost = plan.once(lost_details).get(step.subject)
    return [*step.flags, lost] if lost else step.flags


def lost_details(plan: Plan) -> dict[str, str]:
    """By network. It is known before any is trained."""
    networks = (network for network in experiment_of(plan).networks if not network.obstacle)
    return {network.name: flag for network in networks if (flag := _lost_detail_of(plan, network))}


def _remember_split(plan: Plan, db: Connection) -> None:
    experiment = experiment_of(plan)
    if experiment.settled and any(not network.obstacle for network in experiment.networks):
        remember_folds(db, plan.snapshot.settings.split.splitting(), experiment.folds)


STAGE = Stage(
    "train",
    (Prepare, Train),
    planned_jobs,
    scope=ct_trial,
    needs=(measure.STAGE,),
    flags=_flags,
    on_request=_settle,
    on_queueing=_remember_split,
)


def model_in(folder: Path) -> Path:
    return folder / "model.safetensors"

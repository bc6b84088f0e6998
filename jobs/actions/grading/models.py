"""The models that can grade: the study's current ones by name, or a file from anywhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal

from core.errors import InputError
from core.learning.tasks import DETECTION
from jobs.planning.plan import Plan
from jobs.stages import thermal, thermal_graders, train
from jobs.stages.experiment import experiment_of

ModelKind = Literal["ct", "radiograph", "thermal"]


@dataclass(frozen=True)
class ChosenModel:
    name: str
    kind: ModelKind
    file: Path
    task: str | None = None


def current_models(plan: Plan) -> dict[str, ChosenModel]:
    models = [
        ChosenModel(network.name, network.modality, train.model_in(plan.folder(result)), network.task)
        for network in experiment_of(plan).networks
        if (result := plan.result(train.STAGE, network.name))
    ]
    if result := plan.result(thermal.STAGE, thermal_graders.GRADERS):
        folder = plan.folder(result)
        models += [
            ChosenModel(name, "thermal", thermal_graders.grader_in(folder, name))
            for name in thermal_graders.TrainGraders.summary_of(result).graders
        ]
    return {model.name: model for model in models}


def model_named(plan: Plan, name: str) -> ChosenModel:
    """One of the study's, or the path of a model file."""
    models, file = current_models(plan), Path(name).expanduser()
    if name in models:
        return models[name]
    if any(network.name == name for network in experiment_of(plan).networks):
        raise InputError(f"The network {name} is stale or not trained. Use `pomescope run train` first.")
    if not file.is_file():
        choices = f"The study's are {', '.join(models)}." if models else "The study has no up-to-date models."
        raise InputError(f"There is no model or model file called {name}. {choices}")
    if file.suffix.lower() == ".json":
        return ChosenModel(file.name, "thermal", file.resolve())
    from core.formats.model_file import read_model_card

    card = read_model_card(file)
    return ChosenModel(file.name, card.modality, file.resolve(), card.task)


def stale_network(plan: Plan, name: str) -> Path | None:
    """The file of the last network that was trained under that name, unless it has an up-to-date one."""
    snapshot = plan.snapshot
    kept = [
        each for each in snapshot.results.values() if (each.stage, each.subject) == (train.STAGE.name, name)
    ]
    files = [file for each in kept if (file := train.model_in(plan.folder(each))).is_file()]
    if plan.result(train.STAGE, name) or not files:
        return None
    return max(files, key=lambda file: file.stat().st_mtime_ns)


def default_model(models: Iterable[ChosenModel], kinds: Sequence[ModelKind]) -> ChosenModel:
    """The detection network or the ANFIS, of the first of those kinds that has one."""
    for kind, model in product(kinds, models):
        if model.kind == kind and (
            model.task == DETECTION.name or model.name == thermal_graders.DEFAULT_GRADER
        ):
            return model
    wanted, stage = (
        ("ANFIS", "thermal") if kinds[0] == "thermal" else (f"{kinds[0]} detection network", "train")
    )
    raise InputError(
        f"The study has no up-to-date {wanted}. Use `pomescope run {stage}`, or choose a --model."
    )

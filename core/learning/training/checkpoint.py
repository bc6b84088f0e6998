"""What a killed training run needs to go on as if nothing had happened."""

from dataclasses import astuple, dataclass, field
from pathlib import Path

import torch

from core.files import written_whole
from core.learning.training.curve import CurvePoint
from core.learning.training.stepping import Stepper

CHECKPOINT_FILE = "checkpoint.pt"


@dataclass
class Run:
    identity: str
    """Of the recipe and the examples. Another run's checkpoint is not resumed."""
    step: int = 0
    seconds: float = 0.0
    errors: list[torch.Tensor] = field(default_factory=list)
    """Of the steps since the last validation."""
    curve: list[CurvePoint] = field(default_factory=list)
    best_mae: float = float("inf")
    best_step: int = 0
    best_state: dict[str, torch.Tensor] = field(default_factory=dict)


def save_checkpoint(run: Run, stepper: Stepper, folder: Path) -> None:
    """Saves the run, the network and the optimiser, in place of the folder's last checkpoint."""
    saved = {
        "run": vars(run) | {"curve": [astuple(point) for point in run.curve]},
        "network": stepper.network.state_dict(),
        "optimiser": stepper.optimiser.state_dict(),
    }
    with written_whole(folder / CHECKPOINT_FILE) as draft, draft.open("wb") as file:
        torch.save(saved, file)


def resumed_run(identity: str, stepper: Stepper, folder: Path) -> Run | None:
    """Puts the stepper back as it was, if the folder holds a sound checkpoint of this run."""
    try:
        saved = torch.load(folder / CHECKPOINT_FILE, stepper.network.mean.device, weights_only=True)
    except Exception:  # Missing or damaged in any way: starting again gives the same result.
        return None
    if saved["run"]["identity"] != identity:
        return None
    stepper.network.load_state_dict(saved["network"])
    stepper.optimiser.load_state_dict(saved["optimiser"])
    return Run(**saved["run"] | {"curve": [CurvePoint(*point) for point in saved["run"]["curve"]]})

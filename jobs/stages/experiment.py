"""Which networks a study allows, and which apples and scans each learns from and is tested on."""

from dataclasses import dataclass
from itertools import product

from core.errors import InputError
from core.learning.recipe import Modality, Recipe
from core.learning.splits import Fold, make_folds, why_untrainable
from core.learning.tasks import Selection, select
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.stages import measure


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    """Such as `ct-detection`, and with several folds `ct-detection-fold-2`."""
    modality: Modality
    recipe: Recipe
    selection: Selection
    fold: Fold
    """With the apples of every task."""
    obstacle: str | None
    """Why it cannot be trained."""

    @property
    def task(self) -> str:
        return self.selection.task.name

    def scan_ids(self, side: str, selection: Selection | None = None) -> list[int]:
        """Of one side of its fold, in its own task or in another."""
        scans = (selection or self.selection).scans
        return [scan_id for apple in getattr(self.fold, side) for scan_id in scans.get(apple, ())]


@dataclass(frozen=True, eq=False)
class Experiment:
    selections: list[Selection]
    folds: list[Fold]
    networks: list[Network]
    scans: dict[int, Scan]
    settled: bool
    """False while a scan that it would use awaits measuring, since that scan may yet be flagged."""

    @property
    def tested_on(self) -> list[Selection]:
        return [selection for selection in self.selections if not selection.task.is_pooled]

    @property
    def tasks_in_order(self) -> list[str]:
        """From the earliest scan to the latest."""
        return [each.task.name for each in sorted(self.tested_on, key=lambda each: each.task.order)]


def experiment_of(plan: Plan) -> Experiment:
    return plan.once(_experiment)


def network_named(plan: Plan, name: str) -> Network:
    networks = {network.name: network for network in experiment_of(plan).networks}
    if name not in networks:
        choices = f"It has {', '.join(networks)}." if networks else "Networks need scans and scores."
        raise InputError(f"The study has no network called {name}. {choices}")
    return networks[name]


def _experiment(plan: Plan) -> Experiment:
    snapshot, learning = plan.snapshot, plan.snapshot.settings.learning
    apples = list(snapshot.apples.values())
    if not (snapshot.scans and any(apple.scores for apple in apples)):
        return Experiment([], [], [], {}, settled=True)
    steps = {scan.scan_id: measure.step_of(plan, scan) for scan in snapshot.counted_scans}
    scans = {scan_id: step for scan_id, step in steps.items() if step.pending or step.result}
    timings = {
        apple_id: {scan.scan_id: snapshot.timing(scan) for scan in series if scan.scan_id in scans}
        for apple_id, series in snapshot.series.items()
    }
    selections = [select(task, apples, timings) for task in learning.all_tasks()]
    used = {scan_id for selection in selections for own in selection.scans.values() for scan_id in own}
    with_baseline = [
        apple
        for apple, own in timings.items()
        if any(timing.stage == "before storage" for timing in own.values())
    ]
    refusal = None
    try:
        splitting = snapshot.settings.split.splitting()
        folds = make_folds(apples, selections, splitting, preferred=with_baseline, kept=snapshot.folds)
    except InputError as error:
        folds, refusal = [], str(error)
    networks = [
        Network(
            f"{modality}-{selection.task.name}" + (f"-fold-{fold.name}" if len(folds) > 1 else ""),
            modality,
            recipe,
            selection,
            fold,
            refusal or why_untrainable(selection, fold),
        )
        for (modality, recipe), selection, fold in product(
            learning.recipes().items(), selections, folds or [Fold("1", (), (), ())]
        )
    ]
    return Experiment(
        selections,
        folds,
        networks,
        snapshot.scans_by_id,
        settled=not any(scans[scan].pending for scan in used),
    )

"""How well the networks score held-out apples. A cell is one network's task against one task's apples."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from core.errors import NothingToShow
from core.figures.benchmark import Metric, matrix_figure, shares_figure, stage_figure, threshold_figure
from core.figures.confusion import confusion_figure
from core.learning.evaluation.paper_results import PAPER_LABEL, paper_benchmark
from core.learning.evaluation.thresholds import threshold_table
from core.learning.recipe import Modality
from jobs.stages import benchmark, train
from jobs.stages.experiment import experiment_of, network_named
from pomescope.arguments import checked
from pomescope.tables.networks import comparison
from pomescope.tables.wording import MODALITY_NAMES, PREDICTORS_EXPLAINED, worded_benchmark
from pomescope.topics.topic import Exhibit, Listing, Topic

Level = Literal["apple", "image"]
METRIC_NAMES: dict[Metric, str] = {"mae": "Mean absolute error", "accuracy": "Brown or healthy right"}
ERRORS_EXPLAINED = (
    "Errors are in steps of the score, on held-out apples. Brackets hold 95% intervals. 'Clearly' is a "
    "one-sided paired test at 5%, not corrected for the number of cells."
)
PREDICTION_HEADINGS = {
    "apple_id": "Apple",
    "browning_score": "Given",
    "predicted_score": "Predicted",
    "output": "Before rounding",
    "spread": "Spread",
}


@dataclass(frozen=True)
class BenchmarkCell:
    modality: Modality
    trained_on: str
    tested_on: str


class Benchmarks(Topic):
    @property
    def done(self) -> bool:
        """Whether there is an up-to-date benchmark."""
        return self._plan.result(benchmark.STAGE, benchmark.COMPARISON) is not None

    @property
    def modalities(self) -> dict[Modality, str]:
        """The kinds of image that have results, each with its name."""
        return {modality: MODALITY_NAMES[modality] for modality in self._scores.modality.unique()}

    def cells(self, modality: Modality) -> list[BenchmarkCell]:
        """Returns the cells that have results for a `modality`."""
        tasks = self._rows(self._scores, modality=modality)[["trained_on", "tested_on"]].drop_duplicates()
        return [BenchmarkCell(modality, *pair) for pair in tasks.itertuples(index=False)]

    def image_sources(self, modality: Modality) -> str:
        """Returns what the networks of a `modality` saw, such as projected radiographs."""
        return " and ".join(self._rows(self._scores, modality=modality).images.unique())

    @property
    def tasks_explained(self) -> str:
        """The tasks and the simple predictors in words."""
        tasks = (f"{each.task.name}: scans {each.task.when}" for each in experiment_of(self._plan).selections)
        return f"The tasks are {'; '.join(tasks)}. {PREDICTORS_EXPLAINED}"

    @checked
    def matrix(self, *, modality: Modality = "ct", level: Level = "apple", metric: Metric = "mae") -> Exhibit:
        """Returns a `metric` for every cell of a `modality`, counting apples or images as `level` says."""
        self._rows(self._scores, modality=modality)
        figure = matrix_figure(self._scores, modality=modality, level=level, metric=metric)
        caption = f"{METRIC_NAMES[metric]} per {level}, on {MODALITY_NAMES[modality]}."
        return self._exhibit(figure, self._scores, caption)

    @checked
    def by_stage(
        self,
        *,
        modality: Modality = "ct",
        level: Level = "apple",
        metric: Metric = "mae",
        paper: bool = False,
    ) -> Exhibit:
        """Returns a `metric` against when the fruit was scanned, for a `modality` and `level`.

        `paper` adds the CT paper's.
        """
        rows, tasks = self._rows(self._scores, modality=modality), experiment_of(self._plan).tasks_in_order
        theirs = paper_benchmark() if paper else None
        figure = stage_figure(
            self._scores, tasks, modality=modality, level=level, metric=metric, paper=theirs
        )
        caption = (
            f"{METRIC_NAMES[metric]} against the stage of the scan, on {MODALITY_NAMES[modality]}. Each "
            "stage has a network of its own. Bars are 95% intervals over fruit."
        )
        return self._exhibit(figure, rows[rows.trained_on == rows.tested_on], caption)

    @checked
    def shares(self, *, modality: Modality = "ct", level: Level = "apple") -> Exhibit:
        """Returns the share of apples or images, as `level` says, that networks of a `modality` gave each
        score.
        """
        shares = comparison("shares", self._plan)
        self._rows(shares, modality=modality)
        return self._exhibit(shares_figure(shares, modality=modality, level=level), shares)

    @checked
    def confusion(
        self, *, modality: Modality = "ct", trained_on: str = "detection", tested_on: str | None = None
    ) -> Exhibit:
        """Returns given against predicted scores, for the `modality` network `trained_on` a task.

        It is `tested_on` that task, or on another.
        """
        counts = self._in_cell("confusion", BenchmarkCell(modality, trained_on, tested_on or trained_on))
        cells = counts.rename(columns={"browning_score": "score"})
        return self._exhibit(confusion_figure(cells, names={}, quantity="score", count="n_apples"), counts)

    def scores(
        self, modality: Modality, *, level: Level = "apple", cell: BenchmarkCell | None = None
    ) -> Listing:
        """Returns every predictor's errors per `level` for a `modality`, in all cells or in one `cell`."""
        rows = self._rows(self._scores, level=level, **asdict(cell) if cell else {"modality": modality})
        by = {} if cell else {"trained_on": "Trained on", "tested_on": "Tested on"}
        return self._listing(
            rows, worded_benchmark(rows, by=by | {"predictor": "Predictor"}), ERRORS_EXPLAINED
        )

    def verdicts(self, cell: BenchmarkCell) -> dict[str, bool]:
        """Returns a sentence for each simple predictor, with whether the network of a `cell` clearly beats
        it.
        """
        rows = self._in_cell("verdicts", cell)
        return dict(zip(rows.verdict, rows.clearly_beats, strict=True))

    def predictions(self, cell: BenchmarkCell) -> Listing:
        """Returns the apples of a `cell`, worst first."""
        rows = self._in_cell("predictions", cell)
        worded = rows[list(PREDICTION_HEADINGS)].rename(columns=PREDICTION_HEADINGS).round(2)
        return self._listing(
            rows, worded, "Spread is the standard deviation over an apple's slices or views."
        )

    def paper(self, modality: Modality) -> Listing:
        """Returns the CT paper's own figures for a `modality`."""
        rows = paper_benchmark().query("modality == @modality")
        return Listing(
            rows, rows.drop(columns=["modality", "source"]), f"The CT paper's own figures, {PAPER_LABEL}."
        )

    def suggested_threshold(self, network: str) -> float | None:
        """Returns the line that the validation apples suggest for a `network`, if it has been benchmarked."""
        trained = self._plan.result(train.STAGE, network)
        if trained is None or self._held_out(network).empty:
            return None
        return train.Train.summary_of(trained).threshold

    @checked
    def thresholds(self, *, network: str = "ct-detection", threshold: float | None = None) -> Exhibit:
        """Returns the brown fruit passed and sound fruit discarded by a `network`, against where the line
        lies.

        The caption gives them at one `threshold`, or at the suggested one.
        """
        network_named(self._plan, network)
        suggested = self.suggested_threshold(network)
        if suggested is None:
            raise NothingToShow(f"The network {network} has not been benchmarked. Run the benchmark stage.")
        table = threshold_table(self._held_out(network))
        at = table.iloc[(table.threshold - (suggested if threshold is None else threshold)).abs().argmin()]
        caption = (
            f"Of the held-out apples, that passes {at.brown_passed:.0f} of {at.n_brown:.0f} brown fruit and "
            f"discards {at.sound_discarded:.0f} of {at.n_sound:.0f} sound ones. The suggestion comes from "
            "other apples. A line fitted to these will do less well on new fruit."
        )
        return self._exhibit(threshold_figure(table, suggested=suggested), table, caption)

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return comparison("benchmark", self._plan)

    def _held_out(self, name: str) -> pd.DataFrame:
        network = network_named(self._plan, name)
        own = asdict(BenchmarkCell(network.modality, network.task, network.task))
        return _matching(comparison("predictions", self._plan), own | {"fold": network.fold.name})

    def _in_cell(self, table: str, cell: BenchmarkCell) -> pd.DataFrame:
        return self._rows(comparison(table, self._plan), **asdict(cell))

    @staticmethod
    def _rows(table: pd.DataFrame, **values: str) -> pd.DataFrame:
        rows = _matching(table, values)
        if rows.empty:
            wanted = ", ".join(f"{name} {value}" for name, value in values.items())
            raise NothingToShow(f"There is no up-to-date benchmark for {wanted}.")
        return rows


def _matching(table: pd.DataFrame, values: dict[str, str]) -> pd.DataFrame:
    return table[(table[list(values)] == pd.Series(values)).all(axis="columns")]

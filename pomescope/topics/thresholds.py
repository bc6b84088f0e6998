"""Where each model draws the line between pass and discard, and what that costs."""

from core.errors import NothingToShow
from core.figures.style import marked_simulated
from core.figures.thresholds import threshold_figure
from core.learning.grading.cost_ratio import CostRatio
from core.learning.grading.verdicts import SortingRule
from jobs.actions.grading.grades import Grades
from jobs.actions.grading.models import model_named
from jobs.stages.experiment import default_network
from pomescope.arguments import checked
from pomescope.tables.grades import sorting_rules
from pomescope.tables.thresholds import benchmarked, curve_table, rule_of
from pomescope.topics.topic import Exhibit, Topic

BANDS_EXPLAINED = (
    "Bands are 95% intervals for new fruit like the trial's. They allow for the line being chosen on these "
    "same fruit."
)


class Thresholds(Topic):
    @property
    def cost_ratio(self) -> float:
        """The study's own, which applies where no other is given."""
        return self._snapshot.settings.grading.cost_ratio

    @property
    def models(self) -> list[str]:
        """The ensembles that have been benchmarked, whether or not they earned a threshold."""
        default = default_network(self._plan)
        return sorted((model.name for model in benchmarked(self._plan)), key=lambda name: name != default)

    @checked
    def curve(self, *, network: str | None = None, cost_ratio: CostRatio | None = None) -> Exhibit:
        """Returns the disordered fruit passed and sound fruit lost by a `network`, at each line.

        It marks the threshold for a `cost_ratio`, or for the study's.
        """
        model = model_named(self._plan, network or default_network(self._plan))
        if model.kind == "thermal":
            raise NothingToShow(f"{network} is a thermal grader, and has no threshold.")
        return _exhibit(model.name, rule_of(self._plan, model, cost_ratio), self._snapshot.simulated)

    def of_grades(self, grades: Grades, *, cost_ratio: float | None = None) -> dict[str, Exhibit]:
        """Returns the curve of each model behind `grades` that has a threshold, at any `cost_ratio`."""
        rules = sorting_rules(grades, cost_ratio)
        return {
            name: _exhibit(name, rule, grades.simulated) for name, rule in rules.items() if rule.threshold
        }


def _exhibit(name: str, rule: SortingRule, simulated: bool) -> Exhibit:
    if rule.threshold is None or rule.curve is None:
        raise NothingToShow(rule.obstacle)
    figure = threshold_figure(rule.curve, rule.outcome)
    table = curve_table(name, rule.curve).assign(simulated=simulated)
    caption = f"{name}. {rule.in_words} {BANDS_EXPLAINED}"
    return Exhibit(marked_simulated(figure) if simulated else figure, table, caption, ())

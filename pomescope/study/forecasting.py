"""Best-before days for fruit that has been graded."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from core.errors import InputError
from core.trial import LONGEST_STORAGE_WEEKS
from jobs.actions.grading.grades import Grades
from pomescope.arguments import Location, as_path
from pomescope.study.topics import Topics

if TYPE_CHECKING:
    from pomescope.topics.forecast import Forecast

USUAL_RISK = 0.2
"""A trial of some tens of fruit can seldom vouch for a much smaller chance."""

Weeks = Annotated[float, Field(ge=0, le=LONGEST_STORAGE_WEEKS)]


class Forecasting(Topics):
    def forecast(
        self,
        grades: Grades,
        *,
        weeks: float | None = None,
        risk: float | None = None,
        lots: Location | None = None,
    ) -> "Forecast":
        """Returns best-before for the `grades` that `start("grade")` gave of scans at removal.

        `weeks`, `risk` and `lots` are those of `grade`.
        """
        from pomescope.topics.forecast import forecast

        self._check_forecast(grades.outcome, risk, lots)
        return forecast(
            self.best_before.shelf_life(grades.outcome),
            grades,
            weeks=weeks,
            risk=risk or USUAL_RISK,
            lots=as_path(lots) if lots else None,
            simulated=self._snapshot.simulated,
        )

    def _check_forecast(self, outcome: str | None, risk: float | None, lots: Location | None) -> None:
        """Refuses what can be known to fail before any fruit is read."""
        from core.formats.sheets.lot_sheet import read_lot_sheet

        if risk is not None and not 0 < risk < 1:
            raise InputError(f"A risk of {risk:g} is no chance. Give a fraction, such as 0.1 for 10%.")
        if lots:
            read_lot_sheet(as_path(lots))
        self.best_before.shelf_life(outcome)

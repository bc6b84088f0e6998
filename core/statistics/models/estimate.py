"""What every model gives: an estimate with its error, or the news that there is none."""

from dataclasses import dataclass

from core.errors import InputError
from core.statistics.intervals import TAIL, Interval

NO_CONVERGENCE = (
    "The model did not converge, so it has no result. Look for wild values, or use fewer terms or groups."
)


class NotFitted(InputError):
    """The data do not settle the model, so it has no result to show."""


@dataclass(frozen=True)
class Contrast:
    value: float
    error: float
    df: float
    """Degrees of freedom of its t distribution; infinite for a normal one."""

    @property
    def interval(self) -> Interval:
        from scipy.special import stdtrit

        reach = self.error * float(stdtrit(self.df, 1 - TAIL))
        return Interval(self.value, self.value - reach, self.value + reach)

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of 0."""
        from scipy.special import stdtr

        return 2 * float(stdtr(self.df, -abs(self.value) / self.error))

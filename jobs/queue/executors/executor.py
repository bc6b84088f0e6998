"""What the dispatcher asks of a place where attempts run."""

from dataclasses import dataclass
from typing import Protocol

from jobs.planning.machine import Order
from jobs.queue.attempt import Attempt


@dataclass(frozen=True)
class Ended:
    attempt: Attempt
    crash: str | None = None
    """Why it died by its own fault. An attempt with neither this nor an outcome was interrupted."""


class Executor(Protocol):
    def has_room(self, order: Order) -> bool: ...

    def start(self, attempt: Attempt, order: Order) -> None: ...

    def adopt(self, attempt: Attempt) -> bool:
        """Takes over an attempt that may have outlived the dispatcher that started it."""

    def ended(self, wait_seconds: float) -> list[Ended]:
        """Waits, but returns as soon as an attempt ends."""

    def cancel(self, attempt: Attempt) -> None: ...

    def close(self) -> list[Attempt]:
        """Returns the attempts that this stopped. The others run on."""

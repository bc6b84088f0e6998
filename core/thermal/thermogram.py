"""A thermal image or sequence, with what its file says about it."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

import numpy as np

from core.errors import NothingToShow

Unit = Literal["C", "F", "K"]


@dataclass(frozen=True, eq=False)
class Thermogram:
    """One image or sequence: `frames[frame, row, column]`, float32, with row 0 at the top.

    Values are °C, and NaN where the file has none. Without `has_temperatures` they are grey levels from 0 to
    255, and `colours[row, column, rgb]` is the false-colour picture if there was one. `captured` is the
    camera's local time, and the field of view spans the image's longer side. `notes` tell of anything that
    the reader had to assume.
    """

    frames: np.ndarray
    has_temperatures: bool = True
    colours: np.ndarray | None = None
    times_s: np.ndarray | None = None
    captured: datetime | None = None
    distance_m: float | None = None
    field_of_view_deg: float | None = None
    simulated: bool = False
    notes: tuple[str, ...] = ()
    unread_maker: str | None = None
    """Of a picture whose file does hold temperatures, in a form that only this maker's software reads."""
    options_used: tuple[str, ...] = ()
    """Which of `unit`, `scale` and `offset` had a say, or would have had one."""

    @property
    def is_sequence(self) -> bool:
        return len(self.frames) > 1

    @cached_property
    def still_frame(self) -> int:
        """The number, from 0, of the frame that has the most contrast."""
        return int(np.argmax([np.nanstd(frame) for frame in self.frames])) if self.is_sequence else 0

    @property
    def still(self) -> np.ndarray:
        """The image, or that frame of a sequence."""
        return np.asarray(self.frames[self.still_frame])

    def frame(self, number: int | None) -> np.ndarray:
        """Returns the frame with this number from 0, or without one the `still`."""
        if number is not None and number not in range(len(self.frames)):
            raise NothingToShow(f"It has no frame {number}. Choose from 0 to {len(self.frames) - 1}.")
        return self.still if number is None else np.asarray(self.frames[number])

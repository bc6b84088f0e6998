"""What a user can choose about thermal grading."""

from dataclasses import dataclass
from typing import Literal, get_args

from core.errors import InputError

Membership = Literal["gaussian", "bell"]


@dataclass(frozen=True, kw_only=True)
class ImageSettings:
    """What masks and features depend on. Distance, field of view and frame rate go before a file's own."""

    level_c: float = 0.1
    """The fixed width of a level in histograms, texture and gradients."""
    palette_low_c: float = 0.0
    palette_high_c: float = 60.0
    """The ends of the green to red palette of APRE's feature."""
    distance_m: float | None = None
    field_of_view_deg: float | None = None
    frame_rate_hz: float | None = None

    def __post_init__(self) -> None:
        _check_ranges(
            self,
            level_c=(0.01, 5),
            palette_low_c=(-50, 150),
            palette_high_c=(self.palette_low_c + 1, 200),
            distance_m=(0.01, 100),
            field_of_view_deg=(1, 150),
            frame_rate_hz=(0.001, 10_000),
        )


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """What the folds and the models depend on."""

    membership: Membership = "gaussian"
    rules: int | None = None
    """Of the default ANFIS. None chooses the number by cross-validation on the training fruit."""
    most_inputs: int = 6
    epochs: int = 40
    test_share: float = 0.2
    """Of the fruit, in each fold of the cross-validation."""
    seed: int = 0

    @property
    def folds(self) -> int:
        return round(1 / self.test_share)

    def __post_init__(self) -> None:
        if self.membership not in get_args(Membership):
            raise InputError(
                f'membership is "{self.membership}". Choose {" or ".join(get_args(Membership))}.'
            )
        _check_ranges(
            self,
            rules=(2, 32),
            most_inputs=(1, 20),
            epochs=(0, 5000),
            test_share=(0.05, 0.5),
            seed=(0, 2**32 - 1),
        )


def _check_ranges(settings: object, **ranges: tuple[float, float]) -> None:
    if problems := [
        f"{name} is {value}. Give a value from {low:g} to {high:g}."
        for name, (low, high) in ranges.items()
        if (value := getattr(settings, name)) is not None and not low <= value <= high
    ]:
        raise InputError(*problems)

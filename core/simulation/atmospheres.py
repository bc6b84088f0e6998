"""The simulated trial's two atmospheres, and the containers that hold them. All effects are assumed."""

from dataclasses import dataclass

import numpy as np

CONTAINERS_EACH = 4
CONTAINER_SPREAD_DAYS, CONTAINER_SPREAD_WATER_LOSS = 5.0, 0.05
"""How containers of one atmosphere differ: in the onset of browning, and as a share of the water loss."""


@dataclass(frozen=True)
class Atmosphere:
    name: str
    o2_kpa: float
    co2_kpa: float
    delay_days: float
    """By how much its fruit brown later."""
    water_loss: float
    """As a multiple of the usual."""


ATMOSPHERES = (
    Atmosphere("control", o2_kpa=2.5, co2_kpa=0.7, delay_days=20.0, water_loss=1.15),
    Atmosphere("high CO2", o2_kpa=1.5, co2_kpa=5.0, delay_days=-22.0, water_loss=0.85),
)
"""The second is the CT paper's, which was chosen to cause browning."""


@dataclass(frozen=True)
class Container:
    """Its effects include those of its atmosphere."""

    name: str
    atmosphere: Atmosphere
    delay_days: float
    water_loss: float


def draw_containers(rng: np.random.Generator) -> list[Container]:
    """Draws every container. The atmospheres take turns, so that fruit dealt out in order are balanced."""
    return [
        Container(
            f"C{number}",
            atmosphere,
            rng.normal(atmosphere.delay_days, CONTAINER_SPREAD_DAYS),
            atmosphere.water_loss * rng.lognormal(0, CONTAINER_SPREAD_WATER_LOSS),
        )
        for number, atmosphere in enumerate(ATMOSPHERES * CONTAINERS_EACH, 1)
    ]

"""How many sound fruit lost are as bad as one brown fruit passed. Light to import."""

from typing import Annotated

from pydantic import Field

USUAL_COST_RATIO = 2.0
"""Assumed: a brown fruit that reaches a buyer costs more than a sound one that goes for juice."""
COST_RATIOS = (0.01, 1000.0)
"""Beyond these, no trial has enough fruit for the line to move."""
CostRatio = Annotated[float, Field(ge=COST_RATIOS[0], le=COST_RATIOS[1])]

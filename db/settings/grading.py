"""Settings of grading new fruit."""

from typing import Annotated

from pydantic import Field

from db.settings.section import Section

COST_RATIOS = (0.01, 1000.0)
CostRatio = Annotated[float, Field(ge=COST_RATIOS[0], le=COST_RATIOS[1])]


class GradingSettings(Section):
    cost_ratio: CostRatio = Field(
        default=2.0, description="sound fruit lost that are as bad as one brown fruit passed"
    )

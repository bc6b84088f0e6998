"""Settings of grading new fruit."""

from pydantic import Field

from core.learning.grading.cost_ratio import USUAL_COST_RATIO, CostRatio
from db.settings.section import Section


class GradingSettings(Section):
    cost_ratio: CostRatio = Field(
        default=USUAL_COST_RATIO,
        description="sound fruit lost that are as bad as one disordered fruit passed",
    )

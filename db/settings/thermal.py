"""Settings of thermal grading. Their ranges and meanings are those of `core.thermal.settings`."""

from dataclasses import fields
from typing import Any, Self

from pydantic import Field, model_validator

from core.thermal.settings import ImageSettings, Membership, ModelSettings
from db.settings.section import Section


class ThermalSettings(Section):
    membership: Membership = Field(default=ModelSettings.membership, description='"gaussian" or "bell"')
    rules: int | None = None
    most_inputs: int = ModelSettings.most_inputs
    epochs: int = ModelSettings.epochs
    test_share: float = Field(default=ModelSettings.test_share, description="in each fold: 0.2 gives five")
    seed: int = ModelSettings.seed
    level_c: float = Field(default=ImageSettings.level_c, description="the width of a grey level in features")
    palette_low_c: float = ImageSettings.palette_low_c
    palette_high_c: float = ImageSettings.palette_high_c
    distance_m: float | None = None
    field_of_view_deg: float | None = None
    frame_rate_hz: float | None = None

    @model_validator(mode="after")
    def _lie_in_range(self) -> Self:
        self.for_images()
        self.for_models()
        return self

    def for_images(self) -> ImageSettings:
        return ImageSettings(**self._values_of(ImageSettings))

    def for_models(self) -> ModelSettings:
        return ModelSettings(**self._values_of(ModelSettings))

    def _values_of(self, kind: Any) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(kind)}

"""The scale of one of the lab's outcomes."""

from db.settings.section import Section


class OutcomeSettings(Section):
    low: int
    high: int
    disordered_from: float
    step: float | None = None
    words: tuple[str, ...] = ()

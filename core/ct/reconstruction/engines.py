"""Where projection and backprojection run. Naming an engine loads nothing heavy."""

from typing import Literal, get_args

from core.errors import InputError

Engine = Literal["auto", "cpu", "gpu", "tomosipo"]
ENGINES: tuple[Engine, ...] = get_args(Engine)


def uses_gpu(engine: Engine) -> bool:
    """Tells whether an engine runs on a GPU. `auto` does not, while those are unproven on a real card."""
    if engine not in ENGINES:
        raise InputError(f"There is no engine called '{engine}'. Choose one of {', '.join(ENGINES)}.")
    return engine in ("gpu", "tomosipo")

"""Noticing a user's own file that Python would import in place of one of our packages."""

import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("core", "db", "jobs")
HOME = Path(__file__).resolve().parents[1]
"""The folder that holds our packages."""


def refuse_shadowed_packages() -> None:
    for name in PACKAGES:
        found = _place_of(name)
        if found and found.is_dir() and not (found / "__init__.py").exists() and str(HOME) not in sys.path:
            # A plain folder hides only an editable install, which Python looks at after its whole path.
            sys.path.append(str(HOME))
            found = _place_of(name)
        if found and found.resolve() != (HOME / name).resolve():
            raise ImportError(
                f"{found} hides Pomescope's own package '{name}'. Rename it, or run from another folder."
            )


def _place_of(name: str) -> Path | None:
    spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
    places = [*(spec.submodule_search_locations or ()), spec.origin] if spec else []
    return next((Path(place) for place in places if place), None)

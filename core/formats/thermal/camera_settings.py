"""Usual values in place of a camera's implausible settings."""


def usable(name: str, stored: float, limits: tuple[float, float], default: float, notes: list[str]) -> float:
    """Returns a camera's setting or, if it is implausible, adds a note and returns its usual value."""
    if limits[0] <= stored <= limits[1]:
        return stored
    notes.append(f"the stored {name} of {stored:.4g} is implausible, so {default:g} was used")
    return default


def usable_emissivity(stored: float, notes: list[str]) -> float:
    return usable("emissivity", stored, (0.01, 1.001), 0.95, notes)


def usable_transmission(stored: float, notes: list[str]) -> float:
    return usable("window transmission", stored, (0.01, 1.001), 1.0, notes)


def usable_surroundings_c(name: str, stored_c: float, notes: list[str]) -> float:
    return usable(f"{name} temperature (°C)", stored_c, (-100, 150), 20.0, notes)

"""Finding, among many apples, the one that a mislabelled scan shows."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from core.ct.registration.fast import aligned
from core.ct.registration.preparation import PreparedScan, prepare
from core.ct.registration.verdict import judged
from core.ct.transform import Vector
from core.ct.volume import Volume
from core.errors import InputError

SHORTLIST = 12
SIZE_CHANGE = 0.02
SKIN_CHANGE, SHELL_CHANGE = 0.002, 0.008
"""How much the log radius, and a harmonic's strength in the skin or a shell, vary between scans."""


def signature(volume: Volume) -> np.ndarray:
    """Describes a fruit by about a hundred numbers that do not depend on the fruit's pose.

    A preview of the scan will do.

    Raises InputError when the scan holds no fruit.
    """
    return _signature(prepare(volume))


def likely_apple(scan: Volume, signatures: Mapping[str, Vector], load: Callable[[str], Volume]) -> str | None:
    """Finds the apple whose reference scan `scan` fits soundly, if any; the closest fit if there are several.

    `signatures` holds each candidate's reference scan's. `load` gives that scan or a preview of it, and is
    called for at most `SHORTLIST` apples.
    """
    gaps_mm = {}
    with suppress(InputError):  # a scan without a fruit is of no apple
        moving = prepare(scan)
        for apple in shortlist(_signature(moving), signatures):
            reference = prepare(load(apple))
            fit = judged(reference, moving, aligned(reference, moving))
            if not fit.fits_badly:
                gaps_mm[apple] = fit.skin_gap_mm / fit.detail_found
    return min(gaps_mm, key=gaps_mm.__getitem__, default=None)


def shortlist(wanted: np.ndarray, signatures: Mapping[str, Vector]) -> list[str]:
    """Lists the apples with the nearest signatures, nearest first.

    Browned shells differ wildly, so a large difference counts for little more.
    """
    apples = list(signatures)
    differences = np.array([signatures[apple] for apple in apples]).reshape(len(apples), len(wanted)) - wanted
    return [
        apples[row] for row in np.argsort(np.log1p(differences**2).sum(axis=1), kind="stable")[:SHORTLIST]
    ]


def _signature(scan: PreparedScan) -> np.ndarray:
    """In units of the change that is expected between scans."""
    skin, *shells = np.linalg.norm(scan.harmonics[:, 1:], axis=2)
    return np.concatenate(
        [[np.log(scan.radius_mm) / SIZE_CHANGE], skin / SKIN_CHANGE, np.ravel(shells) / SHELL_CHANGE]
    )

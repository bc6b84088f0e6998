"""Maps of a fruit on concentric spheres, as spherical harmonics.

In this form every rotation can be tried at once, by one Fourier transform for each tilt (Kostelec and
Rockmore, "FFTs on the Rotation Group"), and the strength of each degree does not depend on the pose.
"""

from functools import cache

import numpy as np
from scipy import fft
from scipy.spatial.transform import Rotation
from scipy.special import sph_harm_y

TOP_DEGREE = 12
LATITUDES, LONGITUDES = 24, 48
"""Of the directions that are mapped, and of the rotations that are tried: both are 7.5 degrees apart."""
DEGREES = np.arange(TOP_DEGREE + 1)
ORDERS = np.arange(-TOP_DEGREE, TOP_DEGREE + 1)

_HEIGHTS, _RING_WEIGHTS = np.polynomial.legendre.leggauss(LATITUDES)
_BEARINGS = 2 * np.pi * np.arange(LONGITUDES) / LONGITUDES
_TILTS = np.pi * np.arange(LATITUDES + 1) / LATITUDES
_POLAR, _AZIMUTH = (grid.ravel() for grid in np.meshgrid(np.arccos(_HEIGHTS), _BEARINGS, indexing="ij"))

DIRECTIONS = np.column_stack(
    [np.sin(_POLAR) * np.cos(_AZIMUTH), np.sin(_POLAR) * np.sin(_AZIMUTH), np.cos(_POLAR)]
)
SOLID_ANGLE_SHARES = np.repeat(_RING_WEIGHTS, LONGITUDES) / (2 * LONGITUDES)


def harmonics_of(maps: np.ndarray) -> np.ndarray:
    """Expands values [map, direction] into harmonics [map, degree, order].

    Their squares sum to a map's mean square.
    """
    rings = fft.fft(maps.reshape(-1, LATITUDES, LONGITUDES))[..., ORDERS]
    return np.einsum("crm,lmr->clm", rings, _analysis())


def likely_rotations(
    reference: np.ndarray, moving: np.ndarray, *, count: int, apart_deg: float
) -> np.ndarray:
    """Finds matrices that turn the reference's maps onto the moving ones, best correlated first.

    A round fruit correlates well along a whole ridge of turns about its stem, so the rotations are spread out
    rather than confined to peaks.
    """
    products = np.einsum("clm,cln->lmn", moving.conj(), reference)
    spectrum = np.zeros((len(_TILTS), LONGITUDES, LONGITUDES), np.complex64)
    spectrum[:, ORDERS[:, None], ORDERS] = np.einsum("blmn,lmn->bmn", _tilt_matrices(), products)
    correlation = fft.fft2(spectrum).real.ravel()
    best = np.argpartition(-correlation, 250 * count)[: 250 * count]
    quaternions = _tried_quaternions()[best[np.argsort(-correlation[best])]]
    chosen: list[np.ndarray] = []
    while len(chosen) < count and len(quaternions):
        chosen.append(quaternions[0])
        quaternions = quaternions[np.abs(quaternions @ chosen[-1]) < np.cos(np.radians(apart_deg) / 2)]
    return Rotation.from_quat(chosen).as_matrix()


@cache
def _analysis() -> np.ndarray:
    legendre = sph_harm_y(DEGREES[:, None, None], ORDERS[:, None], np.arccos(_HEIGHTS), 0).real
    return legendre * SOLID_ANGLE_SHARES[::LONGITUDES] * np.sqrt(4 * np.pi)


@cache
def _tilt_matrices() -> np.ndarray:
    """Wigner's d [tilt, degree, order, order], as the exponential of the angular momentum about y."""
    matrices = np.zeros((len(_TILTS), len(DEGREES), len(ORDERS), len(ORDERS)))
    for degree in DEGREES:
        orders = np.arange(-degree, degree)
        raising = np.diag(np.sqrt(degree * (degree + 1) - orders * (orders + 1)), -1)
        momenta, states = np.linalg.eigh((raising - raising.T) / 2j)
        block = slice(TOP_DEGREE - degree, TOP_DEGREE + degree + 1)
        phases = np.exp(-1j * _TILTS[:, None, None] * momenta)
        matrices[:, degree, block, block] = (states * phases @ states.conj().T).real
    return matrices


@cache
def _tried_quaternions() -> np.ndarray:
    """Rows of (x, y, z, w) for a turn about z, a tilt about y and a last turn about z."""
    tilt, last, first = (
        grid.ravel() / 2 for grid in np.meshgrid(_TILTS, _BEARINGS, _BEARINGS, indexing="ij")
    )
    return np.column_stack(
        [
            np.sin(tilt) * np.sin(first - last),
            np.sin(tilt) * np.cos(first - last),
            np.cos(tilt) * np.sin(first + last),
            np.cos(tilt) * np.cos(first + last),
        ]
    )

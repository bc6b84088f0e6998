"""Which of many apples a scan may show, from numbers that do not depend on the fruit's pose."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from core.ct.registration.preparation import PreparedScan

SHORTLIST = 12
SIZE_CHANGE = 0.02
SKIN_CHANGE, SHELL_CHANGE = 0.002, 0.008
"""How much the log radius, and a harmonic's strength in the skin or a shell, vary between scans."""
LOWEST_TEXTURE_DEGREE = 3
"""Mottling has no broader patterns."""


class Signature(NamedTuple):
    shape: np.ndarray
    """The size, and the strength of each harmonic degree, in units of their change between scans."""
    texture: np.ndarray
    """For each degree, how the mottling of every shell goes with that of every other."""


def signature_of(scan: PreparedScan) -> Signature:
    skin, *shells = np.linalg.norm(scan.harmonics[:, 1:], axis=2)
    size = np.log(scan.radius_mm) / SIZE_CHANGE
    mottling = scan.texture.harmonics[:, LOWEST_TEXTURE_DEGREE:]
    products = np.einsum("alm,blm->abl", mottling, mottling.conj()).real[np.triu_indices(len(mottling))]
    return Signature(
        shape=np.concatenate([[size], skin / SKIN_CHANGE, np.ravel(shells) / SHELL_CHANGE]),
        texture=products.ravel() / (np.linalg.norm(products) + 1e-12),
    )


class Signatures:
    """Those of a study's reference scans, by apple."""

    def __init__(self, by_apple: Mapping[str, Signature]) -> None:
        self._apples = np.array(list(by_apple))
        self._shapes = np.array([signature.shape for signature in by_apple.values()])
        textures = np.array([signature.texture for signature in by_apple.values()])
        self._usual, self._spread = textures.mean(axis=0), textures.std(axis=0) + 1e-12
        self._textures = self._peculiar(textures)

    def shortlist(self, wanted: Signature, *, suspects: Collection[str], without: str) -> list[str]:
        """Lists the likeliest apples: in turn the nearest in texture, and the nearest in shape.

        Labels are exchanged rather than lost, so half of the places go to `suspects`: apples in doubt.
        """
        # Browned shells differ wildly, so a large difference counts for little more.
        by_shape = np.argsort(np.log1p((self._shapes - wanted.shape) ** 2).sum(axis=1), kind="stable")
        by_texture = np.argsort(-(self._textures * self._peculiar(wanted.texture)).sum(axis=1), kind="stable")
        ranked = self._apples[np.column_stack([by_texture, by_shape]).ravel()].tolist()
        others = [apple for apple in dict.fromkeys(ranked) if apple != without]
        favoured = [apple for apple in others if apple in suspects][: SHORTLIST // 2]
        return list(dict.fromkeys(favoured + others))[:SHORTLIST]

    def _peculiar(self, textures: np.ndarray) -> np.ndarray:
        """How they depart from the study's usual one, as unit vectors."""
        departures = (textures - self._usual) / self._spread
        return departures / (np.linalg.norm(departures, axis=-1, keepdims=True) + 1e-12)

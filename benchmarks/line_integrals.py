"""A scan's corrected views as one array, to compare with a truth."""

from collections.abc import Sequence

import numpy as np

from core.ct.projection_scan import ProjectionScan
from core.ct.reconstruction.preprocessing import gathered, view_reader


def read_line_integrals(
    scan: ProjectionScan,
    views: Sequence[int] | np.ndarray | None = None,
    *,
    beam_hardening: tuple[float, ...] | None = None,
) -> np.ndarray:
    """Float32 `[view, row, column]` of the chosen views, or all: finite, and with rows rising with z.

    `beam_hardening` holds the coefficients of a polynomial in the line integral, lowest order first.
    """
    chosen = np.arange(scan.geometry.views) if views is None else np.asarray(views)
    return gathered(view_reader(scan, beam_hardening=beam_hardening), chosen, slice(None))

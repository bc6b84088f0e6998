"""A network's radiograph input: line integrals, centred on the fruit and cut at the top and bottom.

They are not corrected for beam hardening, as in the CT paper: a sorting line has no such calibration.
"""

from collections.abc import Callable

import numpy as np
from PIL import Image

from core.ct.anatomy.regions import Anatomy
from core.ct.geometry import ConeGeometry, even_angles
from core.ct.projection_scan import ProjectionScan
from core.ct.reconstruction.engines import Engine
from core.ct.reconstruction.preprocessing import view_reader
from core.ct.reconstruction.projector import project
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.learning.inputs.prepared import STORED, Detector, Origin, Prepared, ViewFrame, as_stored, evenly
from core.learning.inputs.silhouette import Silhouette, find_silhouette
from core.learning.inputs.slices import JUICE_PER_MM, render_fruit
from core.learning.recipe import Framing
from core.parallel import in_threads

SOURCE_TO_FRUIT_MM = 1000.0
"""For projected radiographs: about the FleX-ray's distance for a fruit."""
MOST_PROJECTED_PIXELS = 384


def prepare_measured(scan: ProjectionScan, geometry: ConeGeometry, framing: Framing) -> Prepared:
    """Crops evenly spaced views to the fruit. `geometry` is the one that the scan was reconstructed with."""
    read = view_reader(scan)
    dark, beam = scan.images.dark_and_beam()
    detector = Detector(dark.shape, geometry.voxel_mm, float(np.median(dark)), float(np.median(dark + beam)))
    return _prepared(lambda view: read(np.array([view]), slice(None))[0], geometry, framing, detector)


def prepare_projected(
    volume: Volume, anatomy: Anatomy, framing: Framing, *, engine: Engine = "auto"
) -> Prepared:
    """Computes radiographs of the fruit alone, free of noise and holder, for a scan that has no views."""
    low, high = anatomy.extent_mm
    width_mm = float((high - low).max())
    pixel_mm = max(framing.pixel_mm, width_mm / MOST_PROJECTED_PIXELS)
    side = int(1.15 * width_mm / pixel_mm) + 4
    angles_deg = even_angles(framing.images_per_scan | 1)[: framing.images_per_scan]  # none mirrors another
    geometry = ConeGeometry(side, side, 2 * pixel_mm, SOURCE_TO_FRUIT_MM, 2 * SOURCE_TO_FRUIT_MM, angles_deg)
    views = project_fruit(volume, anatomy, geometry, centre_mm=(low + high) / 2, engine=engine)
    return _prepared(lambda view: views[view], geometry, framing, None)


def project_fruit(
    volume: Volume,
    anatomy: Anatomy,
    geometry: ConeGeometry,
    *,
    centre_mm: np.ndarray,
    transform: Similarity | None = None,
    engine: Engine = "auto",
) -> np.ndarray:
    """Projects the fruit to `[view, row, column]` in a "projected" origin's geometry, or some of its views.

    `centre_mm` is the middle of `extent_mm` in the scan that the geometry was made for. To see another scan
    of the fruit in the same way, give its volume and anatomy, and the `transform` from those mm to its own.
    """
    side, voxel_mm = geometry.columns, geometry.voxel_mm
    corner_mm = -(side - 1) / 2 * voxel_mm
    grid = Grid((side, side, side), voxel_mm, tuple((centre_mm + corner_mm).tolist()))
    density = render_fruit(volume, anatomy, grid, transform=transform)
    return project(
        Volume(density, voxel_mm, "attenuation", (corner_mm,) * 3, JUICE_PER_MM), geometry, engine=engine
    )


def render_view(line_integrals: np.ndarray, frame: ViewFrame, framing: Framing) -> np.ndarray:
    """Cuts one image, float32, from a whole view `[row, column]`. Beyond the detector is air."""
    rows, columns = framing.shape
    half = frame.step * np.array([columns, rows]) / 2
    centre = np.array([frame.column, frame.row + frame.step * framing.rise_pixels]) + 0.5
    first, stop = np.floor(centre - half - frame.step - 1), np.ceil(centre + half + frame.step + 1)
    around = Image.fromarray(line_integrals.astype(np.float32, copy=False)).crop((*first, *stop))
    box = (*(centre - half - first), *(centre + half - first))
    return as_stored(np.asarray(around.resize((columns, rows), Image.Resampling.BILINEAR, box)))


def _prepared(
    read: Callable[[int], np.ndarray], geometry: ConeGeometry, framing: Framing, detector: Detector | None
) -> Prepared:
    views = evenly(geometry.views, most=framing.images_per_scan).tolist()
    images = np.empty((len(views), *framing.shape), STORED)

    def crop(index: int) -> tuple[ViewFrame, Silhouette]:
        line_integrals = read(views[index])
        found = find_silhouette(line_integrals)
        frame = ViewFrame(views[index], found.row, found.column, framing.pixel_mm / geometry.voxel_mm)
        images[index] = render_view(line_integrals, frame, framing)
        return frame, found

    frames, found = zip(*in_threads(crop, range(len(views))), strict=True)
    width_mm = geometry.voxel_mm * float(np.median([silhouette.width for silhouette in found]))
    origin = Origin(
        framing,
        "measured" if detector else "projected",
        width_mm,
        level=float(np.median([silhouette.rim for silhouette in found])) / width_mm,
        views=frames,
        geometry=geometry,
        detector=detector,
    )
    return Prepared(images, origin)

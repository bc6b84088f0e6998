"""A picture of a simulated fruit after it is cut."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from core.ct.transform import Grid
from core.simulation.rendering import FIELD_OF_VIEW_MM, Scene

PIXEL_MM = 0.5
CUTS_MM = (-10.0, 0.0, 10.0)
TABLE, FLESH, BROWN, SKIN, HOLLOW = np.array(
    [(44, 52, 66), (248, 236, 190), (140, 88, 40), (170, 45, 40), (70, 48, 28)]
)


def write_photograph(path: Path, scene: Scene) -> None:
    """Draws three slices, 10 mm apart, side by side and marked as simulated."""
    upright = replace(scene, pose=replace(scene.pose, tilt_deg=(0, 0), shift_mm=(0, 0, 0)), holder=None)
    picture = Image.fromarray(np.hstack([_cut_face(upright, z_mm) for z_mm in CUTS_MM]))
    ImageDraw.Draw(picture).text((4, 2), "Simulated", fill="white")
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)


def _cut_face(scene: Scene, z_mm: float) -> np.ndarray:
    side, corner = round(FIELD_OF_VIEW_MM / PIXEL_MM), -FIELD_OF_VIEW_MM / 2
    plane = Grid((1, side, side), PIXEL_MM, (corner, corner, z_mm))
    density, fruit = scene.density(plane)[0], scene.fruit_mask(plane)[0]
    stain = ndimage.gaussian_filter(scene.lesion_mask(plane)[0].astype(float), 2)
    colours = FLESH + (BROWN - FLESH) * stain[..., None] * min(5 * scene.browning.density_loss, 1)
    colours *= 0.8 + 0.2 * density[..., None]
    colours[density < 0.3] = HOLLOW
    colours[~ndimage.binary_erosion(fruit, iterations=2)] = SKIN
    colours[~fruit] = TABLE
    return colours[::-1].clip(0, 255).astype(np.uint8)

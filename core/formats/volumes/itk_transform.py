"""ITK's text transform files (`.tfm`), which SimpleITK, 3D Slicer and ANTs read."""

from pathlib import Path

import numpy as np

from core.ct.transform import Similarity
from core.errors import InputError

KIND = "AffineTransform_double_3_3"
"""Every ITK program reads this kind, and its matrix stays exact at a half turn, where a versor does not."""


def write_itk_transform(transform: Similarity, path: Path) -> None:
    """Writes a transform as an affine one about the origin, with no loss of digits."""
    parameters = " ".join(repr(float(number)) for number in (*transform.matrix.flat, *transform.shift_mm))
    path.write_text(
        f"#Insight Transform File V1.0\n#Transform 0\nTransform: {KIND}\n"
        f"Parameters: {parameters}\nFixedParameters: 0 0 0\n",
        encoding="ascii",
    )


def read_itk_transform(path: Path) -> Similarity:
    """Reads what `write_itk_transform` wrote, without the cost of importing SimpleITK."""
    try:
        lines = path.read_text(encoding="ascii").splitlines()
        fields = {name: text.split() for name, _, text in (line.partition(":") for line in lines)}
        numbers = np.array(fields["Parameters"] + fields["FixedParameters"], float).reshape(5, 3)
        if fields["Transform"] != [KIND] or not np.isfinite(numbers).all():
            raise ValueError
    except (OSError, KeyError, ValueError):
        raise InputError(
            f"{path}: found no readable {KIND} transform. Restore the file, or register the scan again."
        ) from None
    matrix, shift_mm, centre_mm = numbers[:3], numbers[3], numbers[4]
    return Similarity(matrix, shift_mm + centre_mm - matrix @ centre_mm)

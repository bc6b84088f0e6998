"""Phantoms as the files that a scientist would have."""

from collections.abc import Iterable
from pathlib import Path

import nibabel
import numpy as np

from benchmarks.phantoms.conditions import Pair, PhantomScan

DATES = ("2024-01-01", "2024-03-01")


def write(folder: Path, pairs: Iterable[tuple[str, Pair]]) -> tuple[Path, Path]:
    """Takes each apple's id and scans. Returns the sheet, and the tree to import with `units="density"`."""
    sheet, tree = folder / "apples.csv", folder / "scans"
    rows = ["apple_id,storage_start,storage_end"]
    for apple_id, scans in pairs:
        rows.append(",".join([apple_id, *DATES]))
        (tree / apple_id).mkdir(parents=True)
        for date, scan in zip(DATES, scans, strict=True):
            _write_nifti(scan, tree / apple_id / f"{date}.nii")
    sheet.write_text("\n".join(rows) + "\n", encoding="utf-8")
    return sheet, tree


def _write_nifti(scan: PhantomScan, path: Path) -> None:
    # NIfTI's x and y point the other way from those of DICOM and ITK.
    affine = np.diag([-scan.voxel_mm, -scan.voxel_mm, scan.voxel_mm, 1])
    image = nibabel.Nifti1Image(scan.density.T, affine)
    image.header.set_xyzt_units("mm")
    image.to_filename(path)

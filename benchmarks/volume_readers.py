"""Whether the volume readers agree with SimpleITK or pydicom on every volume file under some folders.

python -m benchmarks.volume_readers [--verbose] FOLDER...

A volume agrees if each voxel has the peer's value at the peer's place. A single DICOM slice is no volume, so
three copies of it are stacked, which tries its codec and scaling. Refusals are counted by their cause.
"""

import argparse
import gzip
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk

from core.errors import InputError
from core.formats.volumes.dicom_header import read_slices
from core.formats.volumes.file_formats import format_by_name
from core.formats.volumes.folder import folder_contents, is_dicom
from core.formats.volumes.reader import volume_source
from core.formats.volumes.source import MIN_SLICES, VolumeSource
from core.progress import no_progress

PLACE_TOLERANCE = 0.05
"""In voxels."""


def itk_image(path: Path) -> sitk.Image:
    if path.is_dir():
        return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)), sitk.sitkFloat64)
    return sitk.ReadImage(path)


def pydicom_values(path: Path) -> np.ndarray:
    """Of one file, in its stored order."""
    dataset = pydicom.dcmread(path, force=True)
    return pydicom.pixels.apply_rescale(dataset.pixel_array, dataset) * float(
        dataset.get("DoseGridScaling", 1)
    )


def same_values(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Where there are numbers: ITK turns a NIfTI file's NaN into 0."""
    known = np.isfinite(ours)
    return ours.shape == theirs.shape and np.allclose(ours[known], theirs[known], rtol=1e-5, atol=1e-6)


def itk_difference(source: VolumeSource, values: np.ndarray, image: sitk.Image) -> str | None:
    """Compares in the world, so that slices may be held in the opposite order."""
    if image.GetSize() != source.shape[::-1]:
        return "size"
    sides = [side or theirs for side, theirs in zip(source.spacing_mm, image.GetSpacing(), strict=True)]
    corners = np.vstack([np.zeros(3), np.diag(np.array(source.shape[::-1]) - 1)])
    points = source.origin_mm + corners * sides @ source.direction.T
    found = np.array([image.TransformPhysicalPointToContinuousIndex(point.tolist()) for point in points])
    theirs = sitk.GetArrayViewFromImage(image)
    if found[0, 2] > found[3, 2]:
        found[:, 2], theirs = len(theirs) - 1 - found[:, 2], theirs[::-1]
    if not same_values(values, theirs):
        return "values"
    return "place" if np.abs(found - corners).max() > PLACE_TOLERANCE else None


def outcome(path: Path, original: Path) -> str:
    """`original` is the single slice that the folder `path` repeats, or else `path`."""
    try:
        source = volume_source(path)
        values = source.load(no_progress) * np.float64(source.scale) + source.offset
    except InputError as error:
        return "refused: " + re.sub(
            r"\b\d[\d.,]*(?<![.,])", "N", error.problems[0].split(": ", 1)[1].split(". ")[0]
        )
    verdicts = {}
    try:
        image = itk_image(original)
        if original == path:
            verdicts["SimpleITK"] = itk_difference(source, values, image)
        else:
            verdicts["SimpleITK"] = (
                None if same_values(values[:1], sitk.GetArrayViewFromImage(image)) else "values"
            )
    except RuntimeError:
        pass
    if original.is_file() and is_dicom(original):
        try:
            same = same_values(values if original == path else values[0], pydicom_values(original))
            verdicts["pydicom"] = None if same else "values"
        except (RuntimeError, ValueError, AttributeError):
            pass
    if "SimpleITK" in verdicts and not verdicts["SimpleITK"]:
        return "agrees with SimpleITK"
    said = [
        f"differs from {peer} in {what}" if what else f"agrees with {peer}" for peer, what in verdicts.items()
    ]
    return ", ".join(reversed(said)) or "read, but by neither peer"


def repeated(path: Path, folder: Path) -> Path:
    """A series of copies of a single grey slice. Any other file is left as it is."""
    try:
        if len(read_slices(path)) != 1:
            return path
    except InputError:
        return path
    dataset = pydicom.dcmread(path, force=True)
    for number in range(MIN_SLICES):
        dataset.add_new("InstanceNumber", "IS", number + 1)
        dataset.save_as(folder / f"{number}.dcm")
    return folder


def outcomes(root: Path) -> Iterator[tuple[Path, str, str]]:
    """Each file or series, its kind and what became of it."""
    for path in sorted([root, *root.rglob("*")]):
        with tempfile.TemporaryDirectory() as scratch:
            if path.is_dir():
                if folder_contents(path).dicom and not any(path.glob("*.dcm")):
                    yield path, "DICOM series", outcome(path, path)
                continue
            file = path
            if path.name.endswith(".dcm.gz"):
                file = Path(scratch) / path.stem
                file.write_bytes(gzip.decompress(path.read_bytes()))
            known = format_by_name(file)
            if known and known.name == "DICOM":
                (series := Path(scratch) / "series").mkdir()
                scan = repeated(file, series)
                yield path, "DICOM file" if scan == file else "DICOM slice", outcome(scan, file)
            elif known and "TIFF" not in known.name:
                yield path, known.name, outcome(file, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument(
        "--verbose", action="store_true", help="also list the files that agree or are refused"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    counts: Counter[tuple[str, str]] = Counter()
    for folder in options.folders:
        for path, kind, result in outcomes(folder):
            counts[kind, result] += 1
            if options.verbose or not (result.startswith("refused") or result == "agrees with SimpleITK"):
                print(f"{path.relative_to(folder)}: {result}")
    for (kind, result), count in sorted(counts.items()):
        print(f"{count:4} {kind}: {result}")


if __name__ == "__main__":
    main()

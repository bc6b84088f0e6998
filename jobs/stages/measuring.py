"""Measuring one scan, with what the fruit's other scans and people's corrections add to its outline."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from core.ct.anatomy.regions import Anatomy, write_anatomy
from core.ct.label_map import (
    BRIGHTENED,
    CAVITY,
    DARKENED,
    LABEL_NAMES,
    label_bytes,
    label_ml,
    labels_on,
    read_labels,
)
from core.ct.transform import Grid
from core.ct.volume import Units, Volume
from core.errors import InputError
from db.results import ResultKey
from db.study import StudyStore
from jobs.planning.work import Demand, Summary, Work, Workspace
from jobs.stages.outline import ANATOMY, OtherScan, anatomy_in
from jobs.stages.reconstruct import scan_demand, volume_in

if TYPE_CHECKING:
    from core.ct.anatomy.changes import Changes

MOST_PATCHES = 50
MASK_AT_EDGE = "The mask reaches the edge of the volume. If part of the fruit is missing, it reads too small."
UNRELIABLE_BASELINE = "It is compared with a scan whose outline is flagged, so its changes may be wrong too."


@dataclass(frozen=True)
class ListedPatch:
    """Its place is from the scan's middle voxel."""

    kind: str
    volume_ml: float
    x_mm: float
    y_mm: float
    z_mm: float


class Measured(Summary):
    """The fields of the science's `Measurements`, and of `Changes` where there is a baseline."""

    units: Units
    fruit_ml: float
    tissue_ml: float
    core_ml: float
    inner_ml: float
    outer_ml: float
    cavity_ml: float
    fruit_mean: float
    core_mean: float | None
    inner_mean: float | None
    outer_mean: float | None
    radial_profile: tuple[float | None, ...]
    levels: tuple[float, float]
    """Air and flesh."""
    patches: tuple[ListedPatch, ...]
    """The largest first, up to `MOST_PATCHES`."""
    reliable: bool
    """False when a flag says that the numbers should not be used."""
    darkened_ml: float | None = None
    brightened_ml: float | None = None
    whole_fruit_change: float | None = None
    detectable_change: float | None = None
    detectable_ml: float | None = None


class Measure(Work[Measured]):
    version: ClassVar[int] = 2

    volume: ResultKey
    voxels: int
    outline: ResultKey
    guide: OtherScan | None
    """The scan whose own outline corrects this one's."""
    borrows_outline: bool
    """A person has rejected its own, so the guide wins wherever the two differ."""
    first: OtherScan | None
    """The fruit's first measured scan."""
    has_baseline: bool
    """Whether `first` was taken before storage, so that changes are counted from it."""
    mask: str | None
    rejected_patches: tuple[str, ...]
    """These and the mask are files in the study's masks folder."""

    not_in_key: ClassVar[dict[str, Any]] = {"guide": {"registration"}, "first": {"registration"}}

    def demand(self) -> Demand:
        return scan_demand(self.voxels, 8 if self.mask else 5)

    def run(self, workspace: Workspace) -> Measured:
        from core.ct.anatomy.labelling import finish_anatomy
        from core.ct.anatomy.measurements import measure
        from core.ct.lesions.correcting import anatomy_of, found_labels, without_patches
        from core.ct.lesions.location import darkened_by_place

        results, masks = workspace.results, StudyStore(workspace.study_folder).masks
        workspace.progress(0, "Checking the outline against the fruit's other scans")
        volume = volume_in(results / self.volume)
        first = self.first.placed_anatomy(results) if self.first else None
        guide = self.guide.placed_anatomy(results) if self.guide else None
        own = anatomy_in(results / self.outline)
        anatomy = finish_anatomy(volume, own, outline_from=guide, first=first, rejected=self.borrows_outline)
        mask = stored_mask(masks / self.mask) if self.mask else None
        if mask:
            anatomy = _vouched_for(anatomy_of(mask, Grid.of(volume), anatomy), mask, volume)
        workspace.progress(0.4, "Comparing with the earlier scan")
        found = self._changes(results, volume, anatomy)
        labels = mask or found_labels(anatomy, found.direction if found else None)
        if self.rejected_patches:
            rejected = [stored_mask(masks / file) for file in self.rejected_patches]
            labels = without_patches(labels, rejected, anatomy)
            anatomy = replace(anatomy, cavities=labels_on(labels, Grid.of(anatomy.labels)).stored == CAVITY)
        workspace.progress(0.8, "Measuring")
        write_anatomy(anatomy, workspace.output / ANATOMY)
        (workspace.output / "labels.npz").write_bytes(label_bytes(labels))
        np.save(workspace.output / "darkened.npy", darkened_by_place(labels, anatomy).astype(np.float32))
        measured = Measured(
            **asdict(measure(volume, anatomy)),
            levels=(anatomy.air, anatomy.flesh),
            patches=_listed_patches(labels, Grid.of(volume)),
            flags=anatomy.quality.flags,
            reliable=anatomy.quality.reliable,
        )
        return self._with_changes(measured, label_ml(labels), found, first[0] if first else None)

    def _changes(self, results: Path, volume: Volume, anatomy: Anatomy) -> "Changes | None":
        from core.ct.anatomy.changes import changes

        if not (self.first and self.has_baseline):
            return None
        before_anatomy, transform = self.first.placed_anatomy(results)
        return changes(volume_in(results / self.first.volume), before_anatomy, volume, anatomy, transform)

    def _with_changes(
        self, measured: Measured, ml: np.ndarray, found: "Changes | None", first: Anatomy | None
    ) -> Measured:
        """Volumes are counted in the map of labels, so that they are what a person sees there."""
        values: dict[str, Any] = {"cavity_ml": float(ml[CAVITY])}
        judged = found is not None and found.darkened_ml is not None
        drawn = self.mask is not None and (judged or ml[DARKENED] + ml[BRIGHTENED] > 0)
        if judged or drawn:
            values |= {"darkened_ml": float(ml[DARKENED]), "brightened_ml": float(ml[BRIGHTENED])}
        if found and first:
            values["whole_fruit_change"] = found.whole_fruit_change
        if found and first and not drawn:
            doubted = judged and not first.quality.reliable and measured.reliable
            values |= {
                "detectable_change": found.detectable_change,
                "detectable_ml": found.detectable_ml,
                "flags": (*measured.flags, *found.flags, *((UNRELIABLE_BASELINE,) if doubted else ())),
                # Where no change could be judged there is no number to distrust, and the others stand.
                "reliable": measured.reliable and not doubted and (found.reliable or not judged),
            }
        return measured.model_copy(update=values)


def _listed_patches(labels: Volume, scan: Grid) -> tuple[ListedPatch, ...]:
    from core.ct.lesions.patches import find_patches

    middle_mm = scan.index_to_mm.apply(np.array(scan.shape[::-1]) // 2)
    return tuple(
        ListedPatch(LABEL_NAMES[patch.label], patch.volume_ml, *(patch.place_mm - middle_mm).tolist())
        for patch in find_patches(labels)[:MOST_PATCHES]
    )


def _vouched_for(anatomy: Anatomy, mask: Volume, volume: Volume) -> Anatomy:
    """A person has drawn the outline, which settles every doubt but that of a fruit beyond the scan."""
    low, high = (Grid.of(volume).index_to_mm.inverse() @ Grid.of(mask).index_to_mm).apply(
        np.array([(1, 1, 1), mask.shape[::-1]]) - 1
    )
    is_whole = bool(low.min() > 0.5 and (high < np.array(volume.shape[::-1]) - 1.5).all())
    quality = replace(
        anatomy.quality,
        fruit_ml=anatomy.fruit_ml,
        flags=() if is_whole else (MASK_AT_EDGE,),
        reliable=is_whole,
    )
    return replace(anatomy, quality=quality)


def stored_mask(file: Path) -> Volume:
    if not file.is_file():
        raise InputError(f"{file} is missing. Restore it from a backup, or undo that scan's correction.")
    return read_labels(file)


def labels_in(folder: Path) -> Volume:
    """Reads a measured scan's map of labels, cut to the fruit."""
    return read_labels(folder / "labels.npz")


def darkened_by_place_in(folder: Path) -> np.ndarray:
    return np.asarray(np.load(folder / "darkened.npy"))

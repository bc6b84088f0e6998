"""From a scan's raw files to a stored volume. A ready volume is only converted."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import TypeAdapter

from core.ct.density import VialReading
from core.ct.geometry import ConeGeometry
from core.ct.transform import Grid
from core.ct.trays.place import TrayPlace
from core.ct.volume import Units, Volume
from core.formats.volumes.stored import read_stored_volume, write_stored_volume
from core.progress import progress_between
from db.queue import RequestedStep
from db.results import Result, ResultKey
from db.scans import Scan
from db.study import StudyStore
from jobs.planning.plan import Plan, Stage, Step, held_up
from jobs.planning.raw_scan import RawScan
from jobs.planning.scopes import setup_alone, volumes_alone
from jobs.planning.sizing import size_to_hardware
from jobs.planning.work import Demand, Job, PlannedJob, Summary, Work, Workspace
from jobs.stages.volume_recipe import MadeVolume, VolumeRecipe, volume_setup

PREVIEW_SIDE = 128
LARGE_VOXELS = 200**3
"""Below this, scans side by side use the cores better than threads within one."""
BYTES_PER_VOXEL = 7
"""The float32 volume, its uint16 copy, and the views in hand."""
NATIVE_GRID = "native-grid.json"
FILED_TWICE = "Its files are also filed as another scan. Remove one, or they count twice."


class Reconstructed(Summary):
    voxel_mm: float
    voxels: int
    units: Units
    calibration: str | None
    """The name of the one that was applied."""
    window: tuple[float, float]
    """The values to show as black and as white."""
    vial: VialReading | None = None


class Reconstruct(Work[Reconstructed], VolumeRecipe):
    not_in_key: ClassVar[dict[str, Any]] = {"raw": {"path"}, "projector": {"engine"}}

    def demand(self) -> Demand:
        # Views are binned as they are read, while a ready volume is read whole.
        in_memory = BYTES_PER_VOXEL / (self.binning**3 if self.raw.kind == "projections" else 1)
        return replace(
            scan_demand(self.raw.voxels, in_memory),
            disk_gb=2 * self.stored_voxels / 1e9,
            gpu=self.projector.on_gpu,
        )

    def run(self, workspace: Workspace) -> Reconstructed:
        return _stored(self.made_volume(progress_between(workspace.progress, 0, 0.9)), workspace)


class ReconstructTray(Reconstruct):
    """A scan of several fruit as a whole, which is made once for all of them."""

    is_preparation: ClassVar[bool] = True


class CutOut(Work[Reconstructed]):
    """One fruit of a reconstructed tray. What was found of the tray holds for it too."""

    tray: ResultKey
    whole: Reconstructed
    place: TrayPlace

    def demand(self) -> Demand:
        voxels = self.place.spot.voxels_of(self.whole.voxel_mm)
        return Demand(memory_gb=1 + voxels * BYTES_PER_VOXEL / 1e9, disk_gb=2 * voxels / 1e9)

    def run(self, workspace: Workspace) -> Reconstructed:
        folder, whole = workspace.results / self.tray, self.whole
        tray = MadeVolume(
            volume_in(folder), native_grid_in(folder), None, whole.flags, whole.calibration, whole.vial
        )
        return _stored(tray.fruit_at(self.place), workspace)


def _stored(made: MadeVolume, workspace: Workspace) -> Reconstructed:
    from core.ct.reduction import reduced

    volume = made.volume
    workspace.progress(0.9, "Storing the volume")
    write_stored_volume(volume, workspace.output / "volume.npy")
    preview = reduced(volume, -(-max(volume.shape) // PREVIEW_SIDE))
    if preview.shape != volume.shape:
        write_stored_volume(preview, workspace.output / "preview.npy")
    if made.geometry:
        (workspace.output / "geometry.json").write_text(json.dumps(asdict(made.geometry)))
    if made.native_grid.voxel_mm != volume.voxel_mm:
        (workspace.output / NATIVE_GRID).write_text(json.dumps(asdict(made.native_grid)))
    return Reconstructed(
        voxel_mm=volume.voxel_mm,
        voxels=volume.stored.size,
        units=volume.units,
        calibration=made.calibration,
        window=np.percentile(preview.stored[::2, ::2, ::2], (1, 99.9)).tolist(),
        vial=made.vial,
        flags=made.flags,
    )


def voxel_mm_of(plan: Plan, scan: Scan) -> float | None:
    """The size at which the study stores a scan. None means the scan's own."""
    voxels = scan.place.fewest_voxels(scan.voxel_mm) if scan.place else scan.voxels
    return plan.once(volume_setup).working_voxel_mm(scan.voxel_mm, voxels)


def work_for(plan: Plan, scan: Scan, *, native: bool = False) -> Reconstruct:
    """The work that makes a scan's volume straight from its raw files."""
    voxel_mm = None if native else voxel_mm_of(plan, scan)
    return Reconstruct.of(
        RawScan.model_validate(scan), plan.once(volume_setup), voxel_mm=voxel_mm, place=scan.place
    )


def scan_demand(voxels: int, bytes_per_voxel: float) -> Demand:
    return Demand(memory_gb=0.5 + voxels * bytes_per_voxel / 1e9, all_cores=voxels > LARGE_VOXELS)


def planned_jobs(plan: Plan) -> Iterator[PlannedJob]:
    trays: dict[str, Step] = {}
    lone = {scan.scan_id: scan for scan in plan.snapshot.scans if scan.place is None}
    jobs = plan.within(setup_alone).once_each(_lone_job, lone)
    for scan in plan.snapshot.scans:
        if scan.place is None:
            yield jobs[scan.scan_id]
            continue
        if scan.files_fingerprint not in trays:
            yield (whole := _tray_job(plan, scan, scan.place))
            trays[scan.files_fingerprint] = plan.step_for(whole)
        yield _cutting_job(scan, scan.place, trays[scan.files_fingerprint])
    if asked := plan.snapshot.requested_steps:
        scans = (scan for scan in plan.snapshot.scans if RequestedStep(STAGE.name, _native(scan)) in asked)
        yield from (native_job(plan, scan) for scan in scans)


def _lone_job(plan: Plan, scan: Scan) -> Job:
    return Job(str(scan.scan_id), scan.title, work_for(plan, scan))


def _tray_job(plan: Plan, scan: Scan, place: TrayPlace) -> Job:
    raw, setup = RawScan.model_validate(scan), plan.once(volume_setup)
    work = ReconstructTray.of(raw, setup, voxel_mm=voxel_mm_of(plan, scan), is_tray=True)
    return Job(f"tray {raw.fingerprint}", f"{place.tray}, {scan.scan_date}", work)


def _cutting_job(scan: Scan, place: TrayPlace, tray: Step) -> PlannedJob:
    if waiting := held_up(str(scan.scan_id), [tray], scan.title):
        return waiting
    assert tray.result
    work = CutOut(tray=tray.key, whole=ReconstructTray.summary_of(tray.result), place=place)
    return Job(str(scan.scan_id), scan.title, work)


def native_job(plan: Plan, scan: Scan) -> Job:
    """It is part of the plan only while somebody waits for it."""
    return Job(_native(scan), f"{scan.title}, at full resolution", work_for(plan, scan, native=True))


def _native(scan: Scan) -> str:
    return f"native {scan.scan_id}"


def _flags(plan: Plan, step: Step) -> list[str]:
    if step.job and step.job.work.is_preparation:  # A tray's flags are said of each of its fruit.
        return []
    return [*step.flags, FILED_TWICE] if step.subject in plan.once(_filed_twice) else step.flags


def _filed_twice(plan: Plan) -> set[str]:
    counts = Counter(scan.fingerprint for scan in plan.snapshot.counted_scans)
    return {str(scan.scan_id) for scan in plan.snapshot.counted_scans if counts[scan.fingerprint] > 1}


def _note_gpu(study: StudyStore) -> None:
    """Networks on a GPU look at finer voxels, so learning of it only at training would start all over."""
    size_to_hardware(study, only_with_gpu=True)


STAGE = Stage(
    "reconstruct",
    (Reconstruct, ReconstructTray, CutOut),
    planned_jobs,
    scope=volumes_alone,
    flags=_flags,
    on_request=_note_gpu,
)


def volume_in(folder: Path) -> Volume:
    return read_stored_volume(folder / "volume.npy")


def preview_in(folder: Path) -> Volume:
    """A small volume is its own preview."""
    preview = folder / "preview.npy"
    return read_stored_volume(preview) if preview.exists() else volume_in(folder)


def geometry_in(folder: Path) -> ConeGeometry:
    """Reads the geometry that was used. Only a scan that came as projections has one."""
    return ConeGeometry(**json.loads((folder / "geometry.json").read_text()))


def native_grid_in(folder: Path) -> Grid:
    """Reads the grid that the volume has at full resolution."""
    file = folder / NATIVE_GRID
    return TypeAdapter(Grid).validate_json(file.read_text()) if file.exists() else Grid.of(volume_in(folder))


def current_volume(plan: Plan, scan: Scan) -> Volume | None:
    result = plan.result(STAGE, scan.scan_id)
    return open_volume(plan, result) if result else None


def open_volume(plan: Plan, result: Result) -> Volume:
    folder = plan.folder(result)
    return _kept_open(folder, folder.stat().st_mtime_ns)


@lru_cache(maxsize=12)
def _kept_open(folder: Path, published_ns: int) -> Volume:
    """A slice across a freshly mapped file costs three times as much."""
    return volume_in(folder)


def reconstruction_of(plan: Plan, scan: Scan) -> Reconstructed | None:
    result = plan.result(STAGE, scan.scan_id)
    return Reconstruct.summary_of(result) if result else None


def key_of(plan: Plan, scan_id: int) -> ResultKey:
    """The key of a scan's reconstruction, which must be current."""
    return plan.steps(STAGE)[str(scan_id)].key

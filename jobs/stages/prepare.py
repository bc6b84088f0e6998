"""A scan's images at a network's size, cached so that training never holds more than a batch."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from core.learning.recipe import Framing
from db.results import Result, ResultKey
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.planning.projector import Projector, projector_of
from jobs.planning.raw_scan import RawScan
from jobs.planning.scopes import setup_alone, volumes_alone
from jobs.planning.work import Demand, Job, Summary, Work, Workspace
from jobs.stages import reconstruct
from jobs.stages.outline import anatomy_in, outlining_from
from jobs.stages.reconstruct import LARGE_VOXELS, geometry_in, volume_in


class Cached(Summary):
    source: str
    """What the images are, such as measured or projected radiographs."""
    images: int


class Prepare(Work[Cached]):
    framing: Framing
    raw: RawScan
    volume: ResultKey
    outline: ResultKey
    projector: Projector
    crowded: bool = Field(default=False, exclude_if=lambda crowded: not crowded)
    """Whether its measured radiographs show more than this fruit, and so cannot serve."""

    version: ClassVar[int] = 3
    not_in_key: ClassVar[dict[str, Any]] = {"raw": {"path"}, "projector": {"engine"}}

    def demand(self) -> Demand:
        size_gb = images_gb(self.framing)
        return Demand(
            1 + 3 * size_gb,
            all_cores=self.raw.voxels > LARGE_VOXELS,
            gpu=self.projector.on_gpu,
            disk_gb=size_gb,
        )

    def run(self, workspace: Workspace) -> Cached:
        from core.learning.inputs.prepared import write_prepared
        from core.learning.inputs.radiographs import prepare_measured, prepare_projected
        from core.learning.inputs.slices import prepare_slices

        workspace.progress(0, "Cutting the network's images")
        folder = workspace.results / self.volume
        if self.framing.modality == "radiograph" and self.raw.kind == "projections" and not self.crowded:
            prepared = prepare_measured(self.raw.projections(), geometry_in(folder), self.framing)
        else:
            prepare = (
                prepare_slices
                if self.framing.modality == "ct"
                else partial(prepare_projected, engine=self.projector.engine)
            )
            prepared = prepare(volume_in(folder), anatomy_in(workspace.results / self.outline), self.framing)
        write_prepared(prepared, cache_in(workspace.output))
        return Cached(
            source=prepared.origin.source, images=len(prepared.images), flags=tuple(prepared.origin.flags)
        )


def preparation(plan: Plan, scan: Scan, framing: Framing) -> Job:
    """The job that prepares a scan's images. The scan must have been measured."""
    return preparations(plan, [scan.scan_id], framing)[scan.scan_id]


def preparations(plan: Plan, scan_ids: Collection[int], framing: Framing) -> dict[int, Job]:
    made = plan.within(volumes_alone).once(_reconstructed)
    wanted = {scan_id: made[scan_id] for scan_id in scan_ids}
    return plan.within(setup_alone).once_each(_preparation, wanted, framing)


def _reconstructed(plan: Plan) -> dict[int, tuple[Scan, Result]]:
    volumes = ((scan, plan.result(reconstruct.STAGE, scan.scan_id)) for scan in plan.snapshot.scans)
    return {scan.scan_id: (scan, volume) for scan, volume in volumes if volume}


def _preparation(plan: Plan, reconstructed: tuple[Scan, Result], framing: Framing) -> Job:
    scan, volume = reconstructed
    is_projected = framing.modality == "radiograph" and not has_clear_views(plan, scan)
    work = Prepare(
        framing=framing,
        raw=RawScan.model_validate(scan),
        volume=volume.key,
        outline=outlining_from(scan, volume).key,
        projector=projector_of(plan, needed=is_projected),
        crowded=is_projected and scan.kind == "projections",
    )
    return Job(
        prepared_subject(framing.modality, scan.scan_id), f"{framing.modality} images of {scan.title}", work
    )


def has_clear_views(plan: Plan, scan: Scan) -> bool:
    """Whether it came with radiographs in which no other fruit and no vial passes before its fruit."""
    return scan.has_own_views and not plan.snapshot.references.vial


def images_gb(framing: Framing) -> float:
    """The size of one scan's images."""
    rows, columns = framing.shape
    return 2 * rows * columns * framing.images_per_scan / 1e9


def prepared_subject(modality: str, scan_id: int) -> str:
    return f"{modality} images {scan_id}"


def cache_in(folder: Path) -> Path:
    return folder / "images.npy"

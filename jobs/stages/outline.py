"""Each scan's anatomy from that scan alone, which is all that a network, or a graded fruit, has to go on."""

from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from core.ct.anatomy.regions import Anatomy, OutlineQuality, read_anatomy, write_anatomy
from core.ct.transform import Similarity
from db.results import Result, ResultKey
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.planning.work import Demand, Job, Summary, Work, Workspace
from jobs.stages import reconstruct
from jobs.stages.reconstruct import Reconstruct, scan_demand, volume_in
from jobs.stages.register import Fit, transform_in

ANATOMY = "anatomy.npz"


class Outlined(Summary):
    quality: OutlineQuality


class Outline(Work[Outlined]):
    version: ClassVar[int] = 2
    is_preparation: ClassVar[bool] = True

    volume: ResultKey
    voxels: int

    def demand(self) -> Demand:
        return scan_demand(self.voxels, 3)

    def run(self, workspace: Workspace) -> Outlined:
        from core.ct.anatomy.labelling import find_anatomy

        workspace.progress(0, "Finding the fruit and its core")
        anatomy = find_anatomy(volume_in(workspace.results / self.volume))
        write_anatomy(anatomy, workspace.output / ANATOMY)
        return Outlined(quality=anatomy.quality)


class OtherScan(BaseModel):
    """Another scan of the same fruit, and how it lies against this one."""

    model_config = ConfigDict(frozen=True)

    volume: ResultKey
    anatomy: ResultKey
    registration: ResultKey
    scan_ids: tuple[int, int]
    """The other scan, then this one."""
    digests: tuple[str, str]
    """Stand for `registration` in keys, so that registering a further scan leaves this one current."""

    def transform(self, results: Path) -> Similarity:
        """Takes a point of the other scan into this one."""
        to_other, to_own = (transform_in(results / self.registration, scan) for scan in self.scan_ids)
        return to_own @ to_other.inverse()

    def placed_anatomy(self, results: Path) -> tuple[Anatomy, Similarity]:
        return anatomy_in(results / self.anatomy), self.transform(results)


def other_scan(plan: Plan, own: Fit, other: Fit, anatomy: ResultKey) -> OtherScan:
    return OtherScan(
        volume=reconstruct.key_of(plan, other.scan.scan_id),
        anatomy=anatomy,
        registration=own.result.key,
        scan_ids=(other.scan.scan_id, own.scan.scan_id),
        digests=(other.digest, own.digest),
    )


def outlining(plan: Plan, scan: Scan) -> Job:
    """The job that outlines a scan, which must have been reconstructed."""
    volume = plan.result(reconstruct.STAGE, scan.scan_id)
    assert volume
    return outlining_from(scan, volume)


def outlining_from(scan: Scan, volume: Result) -> Job:
    work = Outline(volume=volume.key, voxels=Reconstruct.summary_of(volume).voxels)
    return Job(f"outline {scan.scan_id}", f"the outline of {scan.title}", work)


def anatomy_in(folder: Path) -> Anatomy:
    return read_anatomy(folder / ANATOMY)

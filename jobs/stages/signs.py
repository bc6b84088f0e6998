"""What a scan at removal shows of a disorder to come, read from that scan alone as a new fruit's is."""

from typing import ClassVar

from core.ct.anatomy.signs import Signs
from db.results import ResultKey
from db.scans import Scan
from db.snapshot import Snapshot
from jobs.planning.work import Demand, Job, Summary, Work, Workspace
from jobs.stages.outline import Outline, anatomy_in
from jobs.stages.reconstruct import scan_demand, volume_in


class SignsFound(Summary):
    signs: Signs | None
    """None where the scan does not hold one whole fruit with inner flesh."""


class ReadSigns(Work[SignsFound]):
    is_preparation: ClassVar[bool] = True

    volume: ResultKey
    outline: ResultKey
    voxels: int

    def demand(self) -> Demand:
        return scan_demand(self.voxels, 3)

    def run(self, workspace: Workspace) -> SignsFound:
        from core.ct.anatomy.sign_reading import read_signs

        results = workspace.results
        return SignsFound(
            signs=read_signs(volume_in(results / self.volume), anatomy_in(results / self.outline))
        )


def scan_at_removal(snapshot: Snapshot, apple_id: str) -> Scan | None:
    """The nearest to the day of removal, of those that count as taken then."""
    end, tolerance = snapshot.apples[apple_id].storage_end, snapshot.settings.trial.tolerance_days
    gaps = {scan: abs((scan.scan_date - end).days) for scan in snapshot.series.get(apple_id, ()) if end}
    return min((scan for scan in gaps if gaps[scan] <= tolerance), key=gaps.__getitem__, default=None)


def reading_signs(scan: Scan, outlining: Job) -> Job:
    """The job that follows the one that outlines the scan."""
    outline = outlining.work
    assert isinstance(outline, Outline)
    work = ReadSigns(volume=outline.volume, outline=outlining.key, voxels=outline.voxels)
    return Job(signs_subject(scan), f"the flesh of {scan.title}", work)


def signs_subject(scan: Scan) -> str:
    return f"signs {scan.scan_id}"

"""How long each everyday command takes on a finished study, at the command line and in a running Python.

python -m benchmarks.command_times STUDY RAW [COMMAND ...]

RAW holds the simulated trial's files, as the demo's folder `simulated` does. In a running Python, the study
has been looked at, but not asked this. Every change is taken back afterwards.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pomescope
from benchmarks import commands
from core.simulation.trial import OBSERVATIONS, SCANS, SHEET
from db.study import open_study


@dataclass(frozen=True)
class Task:
    name: str
    words: tuple[object, ...]
    call: Callable[[], object]
    """The same through the library."""


def tasks_on(study: pomescope.Study, raw: Path, out: Path) -> Iterator[Task]:
    def task(method: Callable[..., object], name: str, *given: object, **options: object) -> Task:
        flags = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
        verb, _, _ = name.partition(",")
        return Task(name, (*verb.split(), *given, *flags), lambda: method(*given, **options))

    scans, tested = study.table("measurements"), study.table("predictions").apple_id
    repeated = scans[scans.apple_id.isin(tested) & (scans.darkened_ml > 0)]
    apple, day = repeated[["apple_id", "scan_date"]].iloc[-1]
    image, new = study.table("thermal_images").iloc[0], max((raw / SCANS).glob(f"*/{apple}*"))
    treated = {"by": "treatment", "within": "container"}
    yield task(lambda: str(study.status()), "status")
    yield task(study.run, "run, with nothing to do")
    yield task(study.import_sheet, "import sheet, again", raw / SHEET)
    yield task(study.import_observations, "import observations, again", raw / OBSERVATIONS)
    yield task(study.import_scans, "import scans, again", raw / SCANS)
    yield task(study.set_score, "scores set", apple, 4, rater="second")
    yield task(study.exclude, "apples exclude", apple, "to time it")
    yield task(study.rename_apple, "apples rename", apple, "renamed")
    yield task(study.remove_apple, "apples remove", apple)
    yield task(study.reject_scan, "scans reject", apple, day)
    yield task(study.export_mask, "export mask", apple, day, out / "mask.nii")
    yield task(study.import_mask, "import mask", apple, day, out / "mask.nii")
    yield task(study.leave_out_images, "thermal leave-out", int(image.image_id))
    yield task(study.list_masks, "thermal masks")
    yield task(study.list_changes, "changes list")
    yield task(study.list_jobs, "jobs list")
    yield task(study.findings, "findings")
    for outcome in ("incidence", "browning_score", "weight", "darkened_ml"):
        yield task(study.compare, f"compare, {outcome}", outcome, **treated)
    yield task(study.risk, "risk")
    yield task(study.power, "power", "incidence", **treated, difference=0.2)
    yield task(study.grade, "grade, one scan", new)
    yield task(study.grade, "grade, one thermal image", raw / "thermal" / image.file)
    yield task(study.export_volume, "export volume", apple, day, out / "volume.nii")
    for ending in ("csv", "xlsx"):
        yield task(study.export_table, f"export table, {ending}", "measurements", out / f"table.{ending}")
    yield task(study.export_figure, "export figure", "trajectories", out / "figure.pdf")
    yield task(study.export_model, "export model", "ct-detection", out / "model.safetensors")
    yield task(study.report, "report", out / "report.html")
    yield task(study.export_study, "export study", out / "deposit")
    yield task(study.check, "check")
    yield task(study.backup, "backup", out / "backup")
    yield task(study.clean, "clean")


def time_commands(folder: Path, raw: Path, only: Collection[str] = ()) -> None:
    print("| command | at the command line | memory | in a running Python |")
    study, store = pomescope.open(folder, quiet=True), open_study(folder)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        pairs = zip(*(tasks_on(study, raw, Path(out)) for out in (one, other)), strict=True)
        for typed, called in (pair for pair in pairs if not only or pair[0].name.partition(",")[0] in only):
            with taken_back(study):
                took = commands.pomescope(store, *typed.words)
            with taken_back(study):
                study.status()
                began = time.perf_counter()
                called.call()
                seconds = time.perf_counter() - began
            print(
                f"| {typed.name} | {took.seconds:.2f} s | {took.peak_gb:.2f} GB | {seconds:.2f} s |",
                flush=True,
            )


@contextmanager
def taken_back(study: pomescope.Study) -> Iterator[None]:
    earlier = len(study.list_changes())
    try:
        yield
    finally:
        for change in reversed(study.list_changes()[earlier:]):
            study.undo(change.change_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", type=Path)
    parser.add_argument("raw", type=Path)
    parser.add_argument("commands", nargs="*")
    options = parser.parse_args()
    time_commands(options.study.resolve(), options.raw.resolve(), options.commands)


if __name__ == "__main__":
    main()

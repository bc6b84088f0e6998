"""Kills importers, dispatchers and workers at random while scores are typed, and checks that nothing is lost.

python -m benchmarks.kills [--kills 100] [--seed N]
"""

import argparse
import random
import secrets
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.commands import COMMAND, pomescope
from core.simulation.trial import SCANS, SHEET, write_trial
from db.result_folders import damage_to, discard
from db.snapshot import take_snapshot
from db.study import StudyStore, create_study
from jobs.planning.plan import Plan
from pomescope import open as open_study
from pomescope.tables.catalogue import exported_table

TABLES = ("scans", "registrations", "measurements")


@dataclass(frozen=True)
class Ordeal:
    kills: Counter[str]
    faults: list[str]


def ordeal(folder: Path, *, kills: int, seed: int) -> Ordeal:
    rng = random.Random(seed)
    trial = write_trial(folder / "raw", apples=3, seed=seed, voxel_mm=2.0)
    calm, study = (create_study(folder / name) for name in ("calm", "disturbed"))
    importing, running = ("import", "scans", str(folder / "raw" / SCANS)), ("run", "measure")
    for each in (calm, study):
        pomescope(each, "import", "sheet", folder / "raw" / SHEET)
    seconds = {words: pomescope(calm, *words).seconds for words in (importing, running)}
    done: Counter[str] = Counter()
    faults: list[str] = []
    typed: dict[str, int] = {}
    while done.total() < kills:
        victim = (
            "importer"
            if done["importer"] < kills // 5
            else min(("dispatcher", "worker"), key=done.__getitem__)
        )
        words = importing if victim == "importer" else running
        process = subprocess.Popen(
            [COMMAND, "--study", study.folder, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        kill_at = time.monotonic() + rng.uniform(0.1, 1.0) * seconds[words]
        rater = f"rater {len(typed)}"
        typed[rater] = rng.randint(1, 4)
        time.sleep(rng.uniform(0, kill_at - time.monotonic()))
        open_study(study.folder).set_score(trial.apples[0].apple_id, typed[rater], rater=rater)
        time.sleep(max(kill_at - time.monotonic(), 0))
        if _killed(process, victim, rng):
            done[victim] += 1
        process.kill()
        process.wait()
        faults += _faults_in(study, len(trial.scans))
        _make_more_work(study, finished=process.returncode == 0, importing=done["importer"] < kills // 5)
        if victim == "importer" and done["importer"] == kills // 5:
            pomescope(study, *importing)
    pomescope(study, *importing)
    pomescope(study, *running)
    expected, found = (Plan(take_snapshot(each)) for each in (calm, study))
    faults += [
        f"the {name} table differs"
        for name in TABLES
        if not exported_table(found, name).equals(exported_table(expected, name))
    ]
    scores = found.snapshot.apples[trial.apples[0].apple_id].scores
    faults += [
        f"the score by {rater} was lost" for rater, score in typed.items() if scores.get(rater) != score
    ]
    return Ordeal(done, faults)


def _killed(process: "subprocess.Popen[bytes]", victim: str, rng: random.Random) -> bool:
    """False if there was nothing left to kill."""
    if process.poll() is not None:
        return False
    if victim != "worker":
        process.kill()
        return True
    with suppress(psutil.NoSuchProcess, IndexError):
        rng.choice(psutil.Process(process.pid).children()).kill()
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.5)  # The dispatcher deals with it, and is then killed too.
        return True
    return False


def _faults_in(study: StudyStore, scans: int) -> list[str]:
    snapshot = take_snapshot(study)
    faults = [
        f"job {job.job_id} failed: {job.error}" for job in snapshot.jobs.values() if job.state == "failed"
    ]
    if len(snapshot.scans) not in (0, scans):
        faults.append(f"{len(snapshot.scans)} of {scans} scans were imported")
    return faults + [
        damage for folder in study.results.glob("[!.]*") if (damage := damage_to(folder, "everything"))
    ]


def _make_more_work(study: StudyStore, *, finished: bool, importing: bool) -> None:
    if importing:
        with study.writing() as db:
            db.execute("DELETE FROM scans")  # A scan that is removed properly would not be imported again.
    elif finished:
        for folder in list(study.results.iterdir()):
            discard(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        found = ordeal(Path(folder), kills=options.kills, seed=options.seed)
    print(f"Seed {options.seed}. Killed: {dict(found.kills)}. Faults: {found.faults or 'none'}.")


if __name__ == "__main__":
    main()

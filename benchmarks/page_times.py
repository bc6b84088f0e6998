"""How long each page and tab of a finished study takes on the server: after a change, and when loaded again.

python -m benchmarks.page_times STUDY [PAGE ...] [--changes score exclusion outline scan image]

An apple gets another score, or is excluded; a scan's outline is rejected, or the scan removed; or a thermal
image is left out. Each change is taken back afterwards. The page is timed after both the change and its
undoing, and the slower load counts.
"""

import argparse
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from statistics import median

import pomescope
from benchmarks.commands import Timed
from benchmarks.pages import dashboard_of
from dashboard.navigation import PAGES
from db.study import open_study

CHANGES = ("score", "exclusion", "outline", "scan", "image")
LATER_LOADS = 3


def time_pages(folder: Path, only: Collection[str] = (), kinds: Collection[str] = CHANGES) -> None:
    study = pomescope.open(folder, quiet=True)
    changes = {kind: change for kind, change in _changes_to(study).items() if kind in kinds}
    print("| page | again |", *(f"after {kind} |" for kind in changes))
    with dashboard_of(open_study(folder)) as dashboard:
        for title, _ in PAGES.values():
            if only and title.lower() not in only:
                continue
            page = "" if title == "Overview" else title.lower()
            for tab in dashboard.drawn(page).tabs or [""]:
                load = partial(dashboard.load, page, f"tab={tab}" if tab else "")
                load()  # Its libraries are imported once in the server's life.
                seconds = [_seconds_after(change, study, load) for change in changes.values()]
                seconds.insert(0, median(load().seconds for _ in range(LATER_LOADS)))
                name = ", ".join(filter(None, (title, tab)))
                print(f"| {name} |", *(f"{each:.2f} |" for each in seconds), flush=True)


def _changes_to(study: pomescope.Study) -> dict[str, Callable[[], object]]:
    scale = study.list_outcomes()[0]
    scanned = study.table("measurements").merge(study.table("apples"), on="apple_id")
    apple, day, score = scanned[["apple_id", "scan_date", "browning_score"]].dropna().iloc[-1]
    image = int(study.table("thermal_images").image_id.iloc[0])
    changes = (
        partial(study.set_score, apple, scale.low if score == scale.high else scale.high),
        partial(study.exclude, apple, "to time pages"),
        partial(study.reject_scan, apple, day),
        partial(study.remove_scan, apple, day),
        partial(study.leave_out_images, image),
    )
    return dict(zip(CHANGES, changes, strict=True))


def _seconds_after(change: Callable[[], object], study: pomescope.Study, load: Callable[[], Timed]) -> float:
    change()
    try:
        changed = load()
    finally:
        study.undo()
    return max(changed.seconds, load().seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", type=Path)
    parser.add_argument("pages", nargs="*")
    parser.add_argument("--changes", nargs="*", choices=CHANGES, default=CHANGES)
    options = parser.parse_args()
    time_pages(options.study.resolve(), options.pages, options.changes)


if __name__ == "__main__":
    main()

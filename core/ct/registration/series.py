"""Registering a pair of scans, or all scans of one apple."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from core.ct.registration.fast import aligned
from core.ct.registration.preparation import PreparedScan, prepare
from core.ct.registration.verdict import Registration, judged
from core.ct.volume import Volume
from core.errors import InputError
from core.parallel import in_threads
from core.progress import Progress, no_progress

Method = Literal["fast", "paper"]


class RegisteredSeries(NamedTuple):
    reference: int
    registrations: list[Registration]
    """One for each scan, from the reference to it. The reference's own is the identity."""


def register(reference: Volume, moving: Volume, *, method: Method = "fast") -> Registration:
    """Aligns two scans and judges the fit. Raises InputError when either scan holds no fruit."""
    first, second = in_threads(prepare, [reference, moving])
    return registered(first, second, method=method)


def registered(reference: PreparedScan, moving: PreparedScan, *, method: Method = "fast") -> Registration:
    """Aligns two prepared scans and judges the fit. A bad fast fit is tried again more thoroughly."""
    if method == "paper":
        from core.ct.registration.paper import aligned_as_in_paper  # SimpleITK is slow to import

        return judged(reference, moving, aligned_as_in_paper(reference.whole, moving.whole))
    if method != "fast":
        raise InputError(f"There is no registration method '{method}'. Choose fast or paper.")
    usual = judged(reference, moving, aligned(reference, moving))
    return judged(reference, moving, aligned(reference, moving, thorough=True)) if usual.fits_badly else usual


def register_series(
    volumes: Sequence[Volume], method: Method = "fast", *, progress: Progress = no_progress
) -> RegisteredSeries:
    """Registers an apple's scans, in date order, to the earliest of the largest group that fit together.

    That is the first scan unless it is outnumbered. A scan that holds no fruit fits badly.
    """
    progress(0.0, "Finding the fruit")
    scans = {index: scan for index, scan in enumerate(in_threads(_prepared_if_fruit, volumes)) if scan}
    progress(0.4, "Aligning the scans")
    reference, found = _to_largest_group(scans)
    if method != "fast":
        for done, index in enumerate(others := [index for index in scans if index != reference]):
            progress(0.5 + 0.5 * done / len(others), "Aligning the scans as the paper does")
            found[index] = registered(scans[reference], scans[index], method=method)
    empty = Registration(
        correlation=0, detail_found=0, texture_agreement=0, problem="no fruit was found in the scan"
    )
    return RegisteredSeries(reference, [found.get(index, empty) for index in range(len(volumes))])


def _prepared_if_fruit(volume: Volume) -> PreparedScan | None:
    try:
        return prepare(volume)
    except InputError:
        return None


def _to_largest_group(scans: dict[int, PreparedScan]) -> tuple[int, dict[int, Registration]]:
    best: tuple[int, dict[int, Registration]] = 0, {}
    ungrouped, largest = list(scans), 0
    while len(ungrouped) > largest:
        reference = ungrouped[0]
        found = _to_one(scans, reference)
        sound = [index for index in scans if not found[index].fits_badly]
        if len(sound) > largest:
            best, largest = (reference, found), len(sound)
        ungrouped = [index for index in ungrouped if index not in sound]
    return best


def _to_one(scans: dict[int, PreparedScan], reference: int) -> dict[int, Registration]:
    def to_reference(index: int) -> Registration:
        return Registration() if index == reference else registered(scans[reference], scans[index])

    return dict(zip(scans, in_threads(to_reference, scans), strict=True))

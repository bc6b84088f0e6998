"""Registering a pair of scans, or all scans of one apple."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from core.ct.pair_evidence import Evidence
from core.ct.registration.fast import Search, aligned
from core.ct.registration.identity import Signature, signature_of
from core.ct.registration.likeness import correlation, evidence_of
from core.ct.registration.preparation import PreparedScan, prepare
from core.ct.registration.verdict import KEPT_PROMISE, LEAST_LEAD, PairVerdict, clearly_closer, verdict_on
from core.ct.transform import Similarity
from core.ct.volume import Volume
from core.errors import InputError
from core.parallel import in_threads
from core.progress import Progress, no_progress

Method = Literal["fast", "paper"]

DOUBTFUL_CORE_DEG = 5.0
"""Beyond this `core_angle_deg`, a fruit whose texture is not recognised may be at a wrong turn."""


@dataclass(frozen=True, eq=False)
class Registration:
    """The defaults describe a scan registered to itself."""

    transform: Similarity = field(default_factory=Similarity.identity)
    correlation: float = 1.0
    evidence: Evidence | None = None
    """None if there were no two fruit to compare."""
    verdict: PairVerdict = field(default_factory=PairVerdict)

    @property
    def problem(self) -> str:
        return self.verdict.problem

    @property
    def fits_badly(self) -> bool:
        return bool(self.problem)


class RegisteredSeries(NamedTuple):
    reference: int
    registrations: list[Registration]
    """One for each scan, from the reference to it. The reference's own is the identity."""
    signature: Signature | None
    """The reference's, unless no scan holds a fruit."""


def register(reference: Volume, moving: Volume, *, method: Method = "fast") -> Registration:
    """Aligns two scans and judges the fit. Raises InputError when either scan holds no fruit."""
    first, second = in_threads(prepare, [reference, moving])
    return registered(first, second, method=method)


def registered(reference: PreparedScan, moving: PreparedScan, *, method: Method = "fast") -> Registration:
    """Aligns two prepared scans and judges the fit. A doubtful fast fit is tried again more thoroughly."""
    if method not in ("fast", "paper"):
        raise InputError(f"There is no registration method '{method}'. Choose fast or paper.")
    search = aligned(reference, moving)
    if method == "paper":
        from core.ct.registration.paper import aligned_as_in_paper  # SimpleITK is slow to import

        search = Search(aligned_as_in_paper(reference.whole, moving.whole), search.finalists)
    evidence = evidence_of(reference, moving, search)
    if method == "fast" and _worth_retrying(evidence):
        retried = aligned(reference, moving, thorough=True)
        second = evidence_of(reference, moving, retried)
        if _merit(second) > _merit(evidence):
            search, evidence = retried, second
    alike = correlation(reference, moving, search.transform)
    return Registration(search.transform, alike, evidence, verdict_on(evidence))


def _worth_retrying(evidence: Evidence) -> bool:
    verdict = verdict_on(evidence)
    may_be_turned = verdict.recognised_by == "nothing" and evidence.core_angle_deg > DOUBTFUL_CORE_DEG
    may_be_askew = evidence.texture_match < KEPT_PROMISE * evidence.texture_share
    return bool(verdict.problem) or may_be_turned or (may_be_askew and verdict.recognised_by == "texture")


def _merit(evidence: Evidence) -> tuple[float, float]:
    """Orders the fits of one pair: by texture where that is recognised, and otherwise by shape."""
    return max(evidence.texture_lead, LEAST_LEAD), -evidence.shape_misfit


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
    empty = Registration(correlation=0, verdict=PairVerdict("no fruit was found in the scan"))
    registrations = [found.get(index, empty) for index in range(len(volumes))]
    return RegisteredSeries(reference, registrations, signature_of(scans[reference]) if scans else None)


def _prepared_if_fruit(volume: Volume) -> PreparedScan | None:
    try:
        return prepare(volume)
    except InputError:
        return None


def _to_largest_group(scans: dict[int, PreparedScan]) -> tuple[int, dict[int, Registration]]:
    @cache
    def pair(reference: int, index: int) -> Registration:
        return Registration() if index == reference else registered(scans[reference], scans[index])

    def all_to(reference: int) -> dict[int, Registration]:
        return dict(zip(scans, in_threads(lambda index: pair(reference, index), scans), strict=True))

    if not scans:
        return 0, {}
    # A stranger may pass every fixed limit, and show only in that the other scans fit each other far better.
    first = all_to(min(scans))
    misfits = {
        index: fit.evidence.shape_misfit
        for index, fit in first.items()
        if fit.evidence and fit.verdict.recognised_by == "nothing"
    }
    yardsticks = list(first.values())
    if len(misfits) > 1:
        yardsticks.append(pair(*sorted(sorted(misfits, key=misfits.__getitem__)[-2:])))

    best, largest, ungrouped = (min(scans), first), 0, list(scans)
    while len(ungrouped) > largest:
        found = all_to(ungrouped[0])
        group = [index for index in scans if _belongs(found[index], yardsticks)]
        if len(group) > largest:
            best, largest = (ungrouped[0], found), len(group)
        ungrouped = [index for index in ungrouped if index not in group]
    return best


def _belongs(fit: Registration, yardsticks: list[Registration]) -> bool:
    if fit.fits_badly or fit.evidence is None or fit.verdict.recognised_by == "texture":
        return not fit.fits_badly
    return not any(other.evidence and clearly_closer(other.evidence, fit.evidence) for other in yardsticks)

"""The parts of a study from which stages are planned, so that a change elsewhere costs no new plan.

A scope leaves things out of the snapshot. A stage thus cannot depend on them, and whatever is added to the
snapshot later counts until it is left out here.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from core.trial import Apple
from db.apples import KEPT_APPLES
from db.snapshot import Snapshot

Narrowing = Callable[[Snapshot], Snapshot]


@dataclass(frozen=True, eq=False)
class Scope:
    outer: "Scope | None"
    narrowed: Narrowing
    """Takes the outer scope's snapshot."""


def inside(outer: Scope | None) -> Callable[[Narrowing], Scope]:
    return partial(Scope, outer)


@inside(None)
def whole_study(snapshot: Snapshot) -> Snapshot:
    """Nothing is left out. It serves to keep a plan through a write that changed nothing."""
    return snapshot


@inside(whole_study)
def ct_trial(snapshot: Snapshot) -> Snapshot:
    """All that networks rest on."""
    return replace(
        _with_stages(snapshot, "reconstruct", "register", "measure", "train", "benchmark", "explain"),
        observations=[],
        comparisons={},
        photos=[],
        sources=[],
        thermal_images=[],
        mask_reviews={},
        classes=(),
        requests=set(),
        requested_steps={each for each in snapshot.requested_steps if each.stage == "reconstruct"},
        # Simulated thermal images mark the networks too.
        simulated_sheet=snapshot.simulated,
    )


@inside(ct_trial)
def scans_alone(snapshot: Snapshot) -> Snapshot:
    """All that measurements rest on, which no score is part of."""
    return replace(
        _with_stages(snapshot, "reconstruct", "register", "measure"),
        apples={name: _unscored(apple) for name, apple in snapshot.apples.items()},
        score_flags=[],
        folds=[],
        heatmap_requests=[],
    )


@inside(scans_alone)
def volumes_alone(snapshot: Snapshot) -> Snapshot:
    """All that reconstructions and registrations rest on. Of an apple, that is only its id."""
    return replace(
        _with_stages(snapshot, "reconstruct", "register"),
        apples={name: _bare(name) for name in snapshot.apples},
        corrections={},
    )


@inside(volumes_alone)
def setup_alone(snapshot: Snapshot) -> Snapshot:
    """All that the job of one scan rests on, beside that scan and its own results."""
    return replace(
        _with_stages(snapshot),
        apples={},
        first_ids={},
        former_ids={},
        scans=[],
        accepted_checks=set(),
        requested_steps=set(),
    )


@inside(whole_study)
def thermal_trial(snapshot: Snapshot) -> Snapshot:
    """All that thermal graders rest on. Of an apple, that is whether it is excluded."""
    return replace(
        _with_stages(snapshot, "thermal"),
        apples={name: _bare(name, excluded=apple.excluded) for name, apple in snapshot.apples.items()},
        score_flags=[],
        scans=[],
        corrections={},
        accepted_checks=set(),
        observations=[],
        comparisons={},
        photos=[],
        sources=[],
        folds=[],
        heatmap_requests=[],
        requests=set(),
        requested_steps=set(),
    )


@inside(thermal_trial)
def images_alone(snapshot: Snapshot) -> Snapshot:
    """All that the masks and features of thermal images rest on."""
    return replace(snapshot, apples={}, first_ids={}, former_ids={}, classes=())


@inside(images_alone)
def unreviewed_images(snapshot: Snapshot) -> Snapshot:
    """All that the jobs which find masks rest on."""
    return replace(_with_stages(snapshot), mask_reviews={})


def _with_stages(snapshot: Snapshot, *stages: str) -> Snapshot:
    jobs, results = snapshot.jobs.of_stages(*stages), snapshot.results.of_stages(*stages)
    return replace(snapshot, jobs=jobs, results=results)


@lru_cache(maxsize=KEPT_APPLES)
def _unscored(apple: Apple) -> Apple:
    return replace(apple, scores={}, other_scores={})


@lru_cache(maxsize=KEPT_APPLES)
def _bare(apple_id: str, *, excluded: bool = False) -> Apple:
    return Apple(apple_id, excluded=excluded)

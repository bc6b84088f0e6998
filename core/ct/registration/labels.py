"""Finding the scans of a study that are filed under the wrong apple, and the apples that they show."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from core.ct.pair_evidence import SURE_LEAD, Evidence
from core.ct.registration.comparison import FEWEST_WRONG, Comparison
from core.ct.registration.fast import aligned
from core.ct.registration.identity import SHORTLIST, Signature, Signatures, signature_of
from core.ct.registration.likeness import evidence_of
from core.ct.registration.preparation import PreparedScan, prepare
from core.ct.registration.verdict import PairVerdict, clearly_closer
from core.ct.volume import Volume
from core.errors import InputError
from core.progress import Progress, no_progress

FEWEST_SAMPLED, MOST_SAMPLED = 4, 20
"""Apples from which wrong pairs are made, about two for each. The more are in doubt, the more are taken."""
FRUITLESS_SEARCHES = 4
"""After so many in a row, scans that are in doubt but not flagged are no longer sought among other apples."""
DUPLICATE_MATCH = 0.5
"""Two apples that match by this part of what their scans promise are one fruit under two ids."""


@dataclass(frozen=True)
class PossibleApple:
    signature: Signature
    load: Callable[[], Volume]
    """Gives its reference scan, or a preview of it."""


@dataclass(frozen=True)
class Claim:
    """A scan that is filed under an apple, and how it fits that apple's reference scan."""

    apple_id: str
    evidence: Evidence
    load: Callable[[], Volume]


@dataclass(frozen=True)
class CheckedLabel:
    verdict: PairVerdict
    likely_apple: str | None = None
    """The apple that a flagged scan shows, if one was found."""


def checked_labels(
    apples: Mapping[str, PossibleApple], claims: Sequence[Claim], *, progress: Progress = no_progress
) -> list[CheckedLabel]:
    """Judges each claim. The time grows with the number of flagged scans, and hardly with that of apples."""
    if not claims:
        return []
    progress(0, "Comparing different apples")
    study = _Study(apples, claims)
    own, wrong = [claim.evidence for claim in claims], study.wrong_pairs()
    matches: dict[int, tuple[str, Evidence] | None] = {}
    for _ in range(2):  # Matches are sound pairs too, and the only ones when every label is wrong.
        comparison = Comparison(own + [match[1] for match in matches.values() if match], wrong)
        verdicts = [comparison.verdict_on(pair) for pair in own]
        doubted = [row for row, verdict in enumerate(verdicts) if verdict.recognised_by == "nothing"]
        suspects, fruitless = {claims[row].apple_id for row in doubted}, 0
        for done, row in enumerate(sorted(doubted, key=lambda row: -own[row].shape_misfit)):
            flagged = bool(verdicts[row].problem)
            if row not in matches and (flagged or fruitless < FRUITLESS_SEARCHES):
                progress(done / len(doubted), "Comparing doubtful scans with other apples")
                matches[row] = study.better_match(claims[row], suspects, comparison, len(wrong))
            if not flagged:
                fruitless = 0 if matches.get(row) else fruitless + 1
    return [_checked(verdict, matches.get(row)) for row, verdict in enumerate(verdicts)]


def _checked(verdict: PairVerdict, match: tuple[str, Evidence] | None) -> CheckedLabel:
    if match is None or verdict.recognised_by != "nothing":
        return CheckedLabel(verdict)
    return CheckedLabel(
        replace(verdict, problem=verdict.problem or "another apple fits it far better"), match[0]
    )


class _Study:
    def __init__(self, apples: Mapping[str, PossibleApple], claims: Sequence[Claim]) -> None:
        self._apples, self._claims = apples, claims
        self._signatures = Signatures({apple_id: apple.signature for apple_id, apple in apples.items()})
        self._reference = lru_cache(SHORTLIST)(lambda apple_id: prepare(apples[apple_id].load()))

    def wrong_pairs(self) -> list[Evidence]:
        """Fits reference scans of different apples. Later scans would fit if the labels were shifted."""
        sampled, pairs = self._sampled(), []
        for first, second in combinations(range(len(sampled)), 2):
            if second - first <= 2:
                with suppress(InputError):  # A preview may be too coarse to show the fruit.
                    pairs.append(_fitted(self._reference(sampled[first]), self._reference(sampled[second])))
        return [pair for pair in pairs if not _is_duplicate(pair)]

    def better_match(
        self, claim: Claim, suspects: set[str], comparison: Comparison, wrong_pairs: int
    ) -> tuple[str, Evidence] | None:
        """Finds another apple that the scan fits soundly, and clearly better than its own."""
        matches = []
        with suppress(InputError):
            scan = prepare(claim.load())
            wanted = signature_of(scan)
            for apple_id in self._signatures.shortlist(wanted, suspects=suspects, without=claim.apple_id):
                pair = _fitted(self._reference(apple_id), scan)
                verdict = comparison.verdict_on(pair)
                if verdict.problem or not clearly_closer(pair, claim.evidence):
                    continue
                if verdict.recognised_by == "texture":
                    return apple_id, pair
                # A study too small for wrong pairs is also too small to hold a lookalike.
                if verdict.recognised_by == "shape" or wrong_pairs < FEWEST_WRONG:
                    matches.append((apple_id, pair))
        return min(matches, key=lambda match: match[1].shape_misfit, default=None)

    def _sampled(self) -> list[str]:
        """Apples in doubt, spread over all qualities of scan and in that order, and then others."""
        claims = sorted(
            self._claims, key=lambda claim: (round(claim.evidence.voxel_mm, 1), claim.evidence.noise)
        )
        doubted = list(dict.fromkeys(one.apple_id for one in claims if one.evidence.texture_lead < SURE_LEAD))
        count = min(FEWEST_SAMPLED + 2 * len(doubted), MOST_SAMPLED)
        sampled = _spread_over(doubted, count)
        others = [apple_id for apple_id in self._apples if apple_id not in sampled]
        return sampled + _spread_over(others, count - len(sampled))


def _spread_over(apple_ids: list[str], count: int) -> list[str]:
    rows = np.linspace(0, len(apple_ids) - 1, min(count, len(apple_ids)))
    return [apple_ids[round(row)] for row in rows]


def _fitted(reference: PreparedScan, moving: PreparedScan) -> Evidence:
    return evidence_of(reference, moving, aligned(reference, moving))


def _is_duplicate(pair: Evidence) -> bool:
    return pair.texture_lead >= SURE_LEAD and pair.texture_match > DUPLICATE_MATCH * pair.texture_share

"""Whether two scans show one fruit, as far as that pair alone can tell.

A study knows more, and `comparison` may overrule this verdict.
"""

from dataclasses import dataclass

from core.ct.pair_evidence import Evidence, Recognition

LARGEST_SCALE = 1.15
"""Or its inverse. A fruit that has lost a tenth of its volume has a scale of 0.965."""
WIDEST_GAP_RADII, WIDEST_GAP_RADII_IF_RECOGNISED = 0.014, 0.04
LEAST_DETAIL_FOUND = 0.6
LEAST_LEAD = 5.0
"""In deviations of chance. The search for the best pose lets a wrong pair gain two or three."""
KEPT_PROMISE = 0.4
"""The least part of the promised match that a fruit keeps when it browns."""
CLEARLY_CLOSER = 1.6
"""A ratio of two misfits in shape that is beyond the scatter between sound pairs."""


@dataclass(frozen=True)
class PairVerdict:
    problem: str = ""
    """Why the scan fits badly, as a clause for the user; empty when it is sound."""
    recognised_by: Recognition = "nothing"
    """What shows that it is the same fruit. A pair with no problem may still have nothing to show it."""


def verdict_on(pair: Evidence, *, least_lead: float = LEAST_LEAD) -> PairVerdict:
    if pair.texture_lead >= least_lead:
        return recognised(pair, "texture")
    problems = _misalignments(pair, WIDEST_GAP_RADII)
    should_show = pair.texture_share > 2 * LEAST_LEAD * pair.chance_match
    if should_show and pair.texture_match < KEPT_PROMISE * pair.texture_share:
        problems.append(
            f"the texture of its flesh matches the reference scan's by only {pair.texture_match:.2f}, where "
            f"scans as clear as these should reach about {pair.texture_share:.1f}"
        )
    elif pair.detail_found is not None and pair.detail_found < LEAST_DETAIL_FOUND:
        problems.append(f"only {pair.detail_found:.0%} of the detail inside the fruit matches")
    return PairVerdict(" and ".join(problems))


def recognised(pair: Evidence, by: Recognition) -> PairVerdict:
    """The verdict on a pair that shows one fruit. It may have shrivelled, but must still be aligned."""
    return PairVerdict(" and ".join(_misalignments(pair, WIDEST_GAP_RADII_IF_RECOGNISED)), by)


def clearly_closer(pair: Evidence, other: Evidence) -> bool:
    """Tells whether `pair` fits so much better than `other` that it is the likelier to show one fruit."""
    if max(pair.texture_lead, other.texture_lead) >= LEAST_LEAD:
        return pair.texture_lead > 2 * other.texture_lead
    return CLEARLY_CLOSER * pair.shape_misfit < other.shape_misfit


def _misalignments(pair: Evidence, widest_gap_radii: float) -> list[str]:
    problems = []
    if not 1 / LARGEST_SCALE < pair.scale < LARGEST_SCALE:
        problems.append(f"the fruit is {pair.scale:.2f} times as wide as in the reference scan")
    if pair.skin_gap_mm > max(widest_gap_radii * pair.radius_mm, pair.voxel_mm / 4):
        problems.append(
            f"a quarter of the skin lies {pair.skin_gap_mm:.1f} mm or more from the reference scan's"
        )
    return problems

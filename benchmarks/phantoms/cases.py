"""Named conditions, each of which stands for a kind of fault that a measurement can have."""

from dataclasses import replace

from benchmarks.phantoms.conditions import Conditions

_PLAIN = Conditions(lesion_ml=1.4)

CASES: dict[str, Conditions] = {
    "plain": _PLAIN,
    "half-brown": Conditions(lesion_share=0.5),
    "brown-but-for-4-mm": Conditions(lesion_share=0.55, spared_mm=4),
    "all-brown-but-for-4-mm": Conditions(lesion_share=1, spared_mm=4),
    "dimmer-by-5-percent": replace(_PLAIN, gain=0.95),
    "faint-rings": replace(_PLAIN, rings=0.035),
    "strong-rings": replace(_PLAIN, rings=0.06),
    "cupping-tilted": replace(_PLAIN, cupping=0.12, tilt_deg=40),
    "cupping-on-its-side": replace(_PLAIN, cupping=0.12, tilt_deg=90),
    "o-ring": replace(_PLAIN, holder="o-ring"),
    "v-block": replace(_PLAIN, holder="v-block"),
    "v-block-first": replace(_PLAIN, first_holder="v-block"),
    "top-cut-off": replace(_PLAIN, cut_off_mm=9),
    "two-apart": replace(_PLAIN, neighbour_gap_mm=7),
    "two-touching": replace(_PLAIN, neighbour_gap_mm=0),
    "cavity-by-the-core": Conditions(cavity_mm=4, cavity_from_axis_mm=11),
}

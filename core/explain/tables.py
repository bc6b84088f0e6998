"""The rows of the `heatmaps` and `baselines` tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean, stdev

from core.ct.anatomy.regions import BACKGROUND, REGIONS
from core.explain.result import BASELINES, Explanation
from core.explain.shares import share_within
from core.outcomes import BROWNING, Outcome

HEATMAP_COLUMNS = {
    **dict.fromkeys(("apple_id", "modality", "task", "baseline"), "str"),
    **dict.fromkeys(("input_score", "baseline_score", "attribution_sum"), "float"),
    **dict.fromkeys(("share_core", "share_inner", "share_outer", "share_background"), "float"),
    "converged": "bool",
    **dict.fromkeys(("completeness_error", "map_error", "share_blind"), "float"),
    **dict.fromkeys(("deletion_fall", "deletion_fall_difference", "deletion_fall_random"), "float"),
    "steps": "int",
    **dict.fromkeys(("scan_date", "baseline_date", "image"), "str"),
    **dict.fromkeys(("averaged", "held_out"), "bool"),
}
BASELINE_COLUMNS = {
    **dict.fromkeys(("modality", "task", "baseline", "group"), "str"),
    **dict.fromkeys(("mean", "sd"), "float"),
    **dict.fromkeys(("n_apples", "n_outside"), "int"),
    "note": "str",
}
FAR_OUTSIDE = 1 / 6
"""Of a scale's span: half a step of the paper's, beyond which an output no longer rounds to a score."""
SHOWN_DECIMALS = 2
"""An output that reads 1.00 is not called out."""


@dataclass(frozen=True)
class HeatmapRow:
    """One map of an explanation. Its fields are `HEATMAP_COLUMNS`."""

    apple_id: str
    modality: str
    task: str
    baseline: str
    input_score: float
    baseline_score: float
    attribution_sum: float
    share_core: float | None
    share_inner: float | None
    share_outer: float | None
    share_background: float | None
    converged: bool
    completeness_error: float
    map_error: float
    share_blind: float | None
    deletion_fall: float
    deletion_fall_difference: float
    deletion_fall_random: float
    steps: int
    scan_date: str
    baseline_date: str | None
    image: str
    averaged: bool
    held_out: bool


def heatmap_rows(explanation: Explanation) -> list[HeatmapRow]:
    """Builds one row for each baseline, with the keys of `HEATMAP_COLUMNS`."""
    deletion, regions = explanation.deletion, REGIONS | {"background": BACKGROUND}
    return [
        HeatmapRow(
            apple_id=explanation.apple_id,
            modality=explanation.modality,
            task=explanation.task,
            baseline=name,
            input_score=heatmap.input_score,
            baseline_score=heatmap.baseline_score,
            attribution_sum=heatmap.attribution_sum,
            **{
                f"share_{region}": share_within(heatmap.values, explanation.regions == label)
                for region, label in regions.items()
            },
            converged=heatmap.converged,
            completeness_error=heatmap.completeness_error,
            map_error=heatmap.map_error,
            share_blind=explanation.blind_shares[name],
            deletion_fall=deletion.fall(name),
            deletion_fall_difference=deletion.fall("difference"),
            deletion_fall_random=deletion.fall("random"),
            steps=heatmap.steps,
            scan_date=str(explanation.scan_day),
            baseline_date=str(explanation.baseline_day) if name == "longitudinal" else None,
            image=explanation.image_label,
            averaged=explanation.averaged,
            held_out=explanation.held_out,
        )
        for name, heatmap in explanation.heatmaps.items()
    ]


def baseline_rows(
    heatmaps: Iterable[HeatmapRow], scores: Mapping[str, float | None], outcome: Outcome = BROWNING
) -> list[dict[str, object]]:
    """Builds the CT paper's Table 5 for networks of one outcome, with the keys of `BASELINE_COLUMNS`.

    An apple counts once, by its mean.
    """
    outputs: dict[tuple[str, str, str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in heatmaps:
        group = _group(scores.get(row.apple_id), outcome) if row.baseline == "longitudinal" else "all"
        outputs[row.modality, row.task, row.baseline, group][row.apple_id].append(row.baseline_score)
    groups = (outcome.sound_word, outcome.disordered_word, "unscored", "all")
    keys = sorted(outputs, key=lambda key: (*key[:2], BASELINES.index(key[2]), groups.index(key[3])))
    return [
        dict(zip(BASELINE_COLUMNS, key, strict=False))
        | _summary(list(map(fmean, outputs[key].values())), outcome, should_be_sound=key[2] == "longitudinal")
        for key in keys
    ]


def scale_note(output: float, outcome: Outcome) -> str:
    """Calls out a baseline's output that is off the outcome's scale. Empty for one that is on it."""
    beyond = round(max(outcome.low - output, output - outcome.high), SHOWN_DECIMALS)
    if beyond <= 0:
        return ""
    return f"{'just' if beyond < FAR_OUTSIDE * outcome.span else 'far'} outside {outcome.low}-{outcome.high}"


def _group(score: float | None, outcome: Outcome) -> str:
    return "unscored" if score is None else outcome.side_of(score)


def _summary(outputs: list[float], outcome: Outcome, *, should_be_sound: bool) -> dict[str, object]:
    count, mean = len(outputs), fmean(outputs)
    outside = sum(bool(scale_note(output, outcome)) for output in outputs)
    some_outside = f"{outside} of {count} outside {outcome.low}-{outcome.high}" if outside else ""
    is_disordered = should_be_sound and mean >= outcome.disordered_output
    notes = [
        scale_note(mean, outcome) or some_outside,
        f"already scores as {outcome.disordered_word}" if is_disordered else "",
    ]
    return {
        "mean": mean,
        "sd": stdev(outputs) if count > 1 else None,
        "n_apples": count,
        "n_outside": outside,
        "note": "; ".join(filter(None, notes)),
    }

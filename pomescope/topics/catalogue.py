"""The list of figures that can be asked for by name."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any

from core.errors import InputError
from jobs.planning.plan import Plan
from pomescope.topics.apples import Apples
from pomescope.topics.benchmarks import Benchmarks
from pomescope.topics.heatmaps import Heatmaps
from pomescope.topics.lesions import Lesions
from pomescope.topics.networks import Networks
from pomescope.topics.scans import Scans
from pomescope.topics.slices import Slices
from pomescope.topics.thermal_graders import ThermalGraders
from pomescope.topics.thermal_images import ThermalImages
from pomescope.topics.topic import Exhibit, Topic
from pomescope.topics.trends import Trends

FIGURES: dict[str, tuple[type[Topic], Callable[..., Exhibit]]] = {
    "trajectories": (Trends, Trends.trajectories),
    "incidence": (Trends, Trends.incidence),
    "radial_profiles": (Trends, Trends.radial_profiles),
    "scans": (Scans, Scans.grid),
    "timeline": (Apples, Apples.timeline),
    "slice": (Slices, Slices.slice),
    "through_time": (Slices, Slices.through_time),
    "radiograph": (Slices, Slices.radiograph),
    "radiographs_through_time": (Slices, Slices.radiographs_through_time),
    "lesions_3d": (Lesions, Lesions.surfaces),
    "contact_sheet": (Lesions, Lesions.contact_sheet),
    "onset": (Lesions, Lesions.onset),
    "learning_curve": (Networks, Networks.learning_curve),
    "benchmark": (Benchmarks, Benchmarks.matrix),
    "how_early": (Benchmarks, Benchmarks.by_stage),
    "score_shares": (Benchmarks, Benchmarks.shares),
    "confusion": (Benchmarks, Benchmarks.confusion),
    "thresholds": (Benchmarks, Benchmarks.thresholds),
    "heatmaps": (Heatmaps, Heatmaps.maps),
    "deletion_curves": (Heatmaps, Heatmaps.deletion_curves),
    "chain": (Heatmaps, Heatmaps.chain),
    "chain_heatmaps": (Heatmaps, Heatmaps.chain_maps),
    "thermogram": (ThermalImages, ThermalImages.thermogram),
    "cooling": (ThermalImages, ThermalImages.cooling),
    "pulsed_phase": (ThermalImages, ThermalImages.pulsed_phase),
    "thermal_timeline": (ThermalImages, ThermalImages.timeline),
    "grade_against_browning": (ThermalImages, ThermalImages.against_browning),
    "thermal_models": (ThermalGraders, ThermalGraders.rates),
    "thermal_confusion": (ThermalGraders, ThermalGraders.confusion),
    "memberships": (ThermalGraders, ThermalGraders.memberships),
}


def draw(plan: Plan, name: str, options: Mapping[str, Any]) -> Exhibit:
    if name not in FIGURES:
        raise InputError(f"There is no figure called {name!r}. The figures are {', '.join(FIGURES)}.")
    topic, method = FIGURES[name]
    if topic is not Heatmaps:
        return method(topic(plan), **options)
    heatmaps = Heatmaps(plan)
    naming = {key: value for key, value in options.items() if key in signature(heatmaps.request).parameters}
    return method(
        heatmaps, heatmaps.request(**naming), **{key: options[key] for key in options.keys() - naming}
    )

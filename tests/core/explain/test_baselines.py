from dataclasses import replace

import numpy as np
import pytest

from benchmarks.attribution_trial import calibrated_scanner, rms
from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.regions import BACKGROUND, CORE, INNER, OUTER
from core.ct.density import PRESETS
from core.errors import InputError
from core.explain.baselines import longitudinal_baseline
from core.explain.footprints import footprint, region_image
from core.simulation.trial import SimulatedScan
from tests.core.explain.planted import START, earlier_scan, later_scan, scene

VIEW = 2


@pytest.fixture(scope="module", params=["calibrated", "uncalibrated"])
def scanner(request, tmp_path_factory):
    scanner = calibrated_scanner(tmp_path_factory.mktemp("scanner"), 1.5)
    return scanner if request.param == "calibrated" else replace(scanner, calibration=None)


@pytest.mark.parametrize(("score", "most_noises"), [(1, 1), (3, 1.5)])
def test_a_measured_view_goes_back_to_what_the_healthy_fruit_would_show(scanner, score, most_noises):
    later = scanner.scanned(SimulatedScan("1", START, "", scene(score, 14)), seed=1)["radiograph"]
    earlier = scanner.registered(SimulatedScan("1", START, "", scene(1, 0)), later, seed=3)
    truth, again = (scanner.radiograph(scene(1, 14), later, VIEW, seed=seed) for seed in (1, 2))
    noise = rms(truth - again) / 2**0.5
    baseline = longitudinal_baseline(later, earlier, VIEW, calibration=scanner.calibration)
    assert rms(baseline - truth) < most_noises * noise
    assert score == 1 or rms(later.prepared.images[VIEW] - truth) > 10 * noise
    with pytest.raises(InputError, match="not reconstructed with this calibration"):
        longitudinal_baseline(
            later, earlier, VIEW, calibration=None if scanner.calibration else PRESETS["paper"]
        )


@pytest.mark.parametrize("modality", ["ct", "radiograph"])
def test_a_scan_is_its_own_baseline(modality):
    later, itself = later_scan(modality), earlier_scan(4, 14)
    baseline = longitudinal_baseline(later, itself, VIEW, calibration=None)
    np.testing.assert_allclose(baseline, later.prepared.images[VIEW], atol=2e-3)


@pytest.mark.parametrize("modality", ["ct", "radiograph"])
@pytest.mark.parametrize("units", ["density", "grey"])
def test_a_volume_differs_from_its_baseline_in_the_lesion_alone(modality, units):
    later, earlier = later_scan(modality, score=2), earlier_scan()
    if units == "grey":
        volume = replace(earlier.volume, units="grey", scale=900, offset=-1000)
        earlier = replace(earlier, volume=volume, anatomy=find_anatomy(volume))
    change = later.prepared.images[VIEW] - longitudinal_baseline(later, earlier, VIEW, calibration=None)
    lesion = footprint(later, VIEW, scene(2, 14).lesion_mask(later.anatomy.labels))
    assert -change[lesion].mean() > 5 * np.abs(change[~lesion]).mean()


@pytest.mark.parametrize("modality", ["ct", "radiograph"])
def test_regions_lie_where_the_image_shows_them(modality):
    later = later_scan(modality, score=1)
    regions, image = region_image(later, VIEW), later.prepared.images[VIEW]
    assert np.mean((regions != BACKGROUND) == (image > (0.4 if modality == "ct" else 0.05))) > 0.93
    outwards = np.hypot(*(np.indices(image.shape) - np.divide(image.shape, 2)[:, None, None]))
    radii = [outwards[regions == region].mean() for region in (CORE, INNER, OUTER, BACKGROUND)]
    assert radii == sorted(radii)

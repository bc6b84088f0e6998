from collections import Counter

import numpy as np
import pytest

from core.formats.thermal.collection import find_thermal_images
from core.formats.thermal.reader import read_thermal
from core.simulation.thermal import warming
from core.simulation.thermal_trial import thermal_trial, write_thermal_trial
from core.thermal.grades import GRADE_NAMES


def test_a_written_trial_reads_back_in_the_papers_proportions(tmp_path):
    options = {"seed": 3, "images": 113, "apple_ids": [f"{number:03}" for number in range(12)]}
    found = find_thermal_images(tmp_path, labels=write_thermal_trial(tmp_path, **options))
    sizes = Counter(file.name.partition("/")[0] for file in found.files)
    assert [sizes[name] for name in GRADE_NAMES.values()] == [32, 21, 25, 17, 18]
    assert {file.apple_id for file in found.files} == set(options["apple_ids"])
    assert not found.notes
    planted = next(thermal_trial(**options))
    image = read_thermal(tmp_path / planted.name)
    np.testing.assert_array_equal(image.frames, planted.view.thermogram.frames)
    assert (image.simulated, image.distance_m, image.captured.date()) == (True, 0.25, planted.day)


def test_a_layer_warms_like_itself_when_thick_and_like_the_flesh_when_thin():
    times_s = np.array([0.0, 5, 30])
    sound = np.sqrt(1 + times_s / 30) - np.sqrt(times_s / 30)
    assert warming(times_s) == pytest.approx(sound)
    assert warming(times_s, effusivity=1.3, depth_mm=50) == pytest.approx(sound / 1.3)
    assert warming(times_s, effusivity=1.3, depth_mm=1e-4) == pytest.approx(sound, abs=1e-3)

import numpy as np
import pytest

from core.simulation.thermal import cooling_sequence, warming
from core.thermal.analysis import analyse
from core.thermal.pulsed import cooling_curves, pulsed_phase
from core.thermal.settings import ImageSettings
from core.thermal.thermogram import Thermogram

SETTINGS = ImageSettings()


@pytest.mark.parametrize("dropped", [[], [7, 20, 21, 50]])
def test_a_planted_wave_comes_back_after_the_heating_is_cut_off(dropped):
    times = np.delete(np.arange(-5, 80) / 4, dropped)
    phases = np.array([[0.6, 0.0], [0.3, 0.9]])
    frames = 30 + 2 * np.cos(2 * np.pi * 0.05 * times[:, None, None] + phases)
    frames[times < 0] = 20
    frames[times == 0] += 0.25
    images = pulsed_phase(Thermogram(frames.astype(np.float32), times_s=times), SETTINGS)
    assert images.frequencies_hz == pytest.approx([0.05, 0.1, 0.15])
    np.testing.assert_allclose(images.amplitude[0], 2, atol=0.02)
    np.testing.assert_allclose(images.phase_rad[0], phases, atol=0.01)


def test_simulated_bruises_stand_out_and_sound_flesh_has_its_known_phase():
    view = cooling_sequence(seed=1)
    images = pulsed_phase(view.thermogram, SETTINGS)
    amplitude, phase, sound = images.amplitude[0], images.phase_rad[0], view.fruit & ~view.bruises
    assert np.median(amplitude[view.bruises]) < 0.9 * np.median(amplitude[sound])
    expected = np.angle(np.fft.rfft(warming(view.thermogram.times_s))[1])
    assert np.median(phase[sound]) == pytest.approx(expected, abs=0.003)
    result = analyse(view.thermogram, SETTINGS)
    healthy = analyse(cooling_sequence(seed=1, grade=1).thermogram, SETTINGS)
    assert result.features["amplitude_sd_c"] > 1.5 * healthy.features["amplitude_sd_c"]
    curves = cooling_curves(view.thermogram, result.mask, SETTINGS).curves
    assert (np.diff(curves["fruit"]) < 0).all()
    assert np.ptp(curves["ground"]) < 0.2

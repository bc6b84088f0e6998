import cv2
import numpy as np
import pytest
from scipy import stats
from skimage.feature import graycomatrix, graycoprops

from benchmarks import thermal_scenes as scenes
from benchmarks.thermal_masks import verdict
from benchmarks.thermal_scenes import KINDS
from core.errors import InputError
from core.thermal.analysis import analyse
from core.thermal.features import gradient_features, histogram_features, texture_features
from core.thermal.settings import ImageSettings, ModelSettings
from core.thermal.thermogram import Thermogram

ROWS, COLUMNS = np.mgrid[:120, :160]


def disc(column, row, radius):
    return np.hypot(COLUMNS - column, ROWS - row) < radius


FRUIT = disc(85, 58, 38)
POD = np.hypot((COLUMNS - 85) / 55, (ROWS - 58) / 8) < 1


def analysed(values, *, noise=0.05, settings=None, **known):
    noisy = values + np.random.default_rng(0).normal(0, noise, values.shape)
    return analyse(Thermogram(noisy[None].astype(np.float32), **known), settings or ImageSettings())


def overlap(mask, truth=FRUIT):
    return (mask & truth).sum() / (mask | truth).sum()


GROUNDS = {
    "even": np.full(FRUIT.shape, 22.0),
    "sloping": 21 + COLUMNS / 80,
    "wall and table": np.where(ROWS > 80, 24.0, 20.0),
    "hot nozzle": np.where((COLUMNS < 30) & (abs(ROWS - 60) < 12), 90.0, 22.0),
    "dish": np.where(disc(85, 58, 55), 23.0, 22.0),
    "warm plate": np.where(disc(85, 58, 55), 26.0, 22.0),
    "cold tray": np.where((abs(COLUMNS - 80) < 66) & (abs(ROWS - 60) < 54), 14.0, 22.0),
    "gaps": np.where(disc(0, 0, 30), np.nan, 22.0),
}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("fruit_c", [4, 34])
def test_fruit_is_found_warmer_or_colder_than_any_ground(ground, fruit_c):
    result = analysed(np.where(FRUIT, fruit_c, GROUNDS[ground]))
    assert overlap(result.mask) > 0.97
    assert result.features["mean_c"] == pytest.approx(fruit_c, abs=0.02)
    assert result.flags == ()


@pytest.mark.parametrize(
    "bruise", [disc(85, 58, 20), disc(115, 58, 16), disc(108, 70, 22)], ids=["middle", "rim", "large"]
)
@pytest.mark.parametrize("bruise_c", [29, 30, 31])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_bruises_as_cold_as_the_ground_stay_in_the_mask(bruise, bruise_c, noise):
    result = analysed(np.where(FRUIT, np.where(bruise, bruise_c, 33.0), 30.0), noise=noise)
    assert overlap(result.mask) > 0.95
    assert result.mask[bruise & FRUIT].mean() > 0.9
    assert result.features["cold_share"] == pytest.approx(bruise[FRUIT].mean(), abs=0.05)


@pytest.mark.parametrize("contrast_c", [10, -16])
def test_the_glow_around_a_fruit_is_ground(contrast_c):
    glow = np.exp(-(((np.hypot(COLUMNS - 85, ROWS - 58) - 38) / 14) ** 2)) / 2
    assert overlap(analysed(22 + contrast_c * np.where(FRUIT, 1, glow)).mask) > 0.9


def test_a_long_straight_fruit_with_a_bruise_is_no_tray():
    fruit = (abs(COLUMNS - 80) < 55) & (abs(ROWS - 60) < 15)
    assert overlap(analysed(np.where(fruit, 34.0 - 2 * disc(80, 60, 9), 22.0)).mask, fruit) > 0.95


@pytest.mark.parametrize("kind", [kind for kinds in KINDS.values() for kind in kinds])
def test_the_mask_of_a_scene_is_right_or_flagged(kind):
    assert "wrong" not in [verdict(kind, seed, in_colours=False) for seed in range(4)]


@pytest.mark.parametrize("kind", [scenes.rimmed_plate, scenes.saucer_from_the_side, scenes.ribbed_tray])
@pytest.mark.parametrize("in_colours", [False, True])
def test_a_dish_or_tray_is_not_taken_for_the_fruit(kind, in_colours):
    assert all(verdict(kind, seed, in_colours=in_colours).startswith("right") for seed in range(4))


def test_a_pod_is_whole_where_it_passes_from_colder_than_its_ground_to_warmer():
    result = analysed(22 + POD * (COLUMNS - 95) / 20, noise=0.02)
    assert overlap(result.mask, POD) > 0.85


def test_a_round_bruise_does_not_make_a_heated_fruit_doubtful():
    bruise = cv2.GaussianBlur(disc(85, 58, 18).astype(float), (0, 0), 1.5)
    assert analysed(np.where(FRUIT, 35 - 2 * bruise, 31)).flags == ()


@pytest.mark.parametrize("width", [32, 64, 160])
@pytest.mark.parametrize(
    ("fruit_c", "bruise_c", "radius"), [(34, 32, 8), (34, 32, 20), (34, 30, 15), (4, 2, 14)]
)
def test_a_crisp_bruise_is_neither_the_fruit_nor_a_doubt(width, fruit_c, bruise_c, radius):
    scene = np.where(disc(90, 55, radius), bruise_c, np.where(FRUIT, fruit_c, 22.0))
    size = width, width * 3 // 4
    result = analysed(cv2.resize(scene, size, interpolation=cv2.INTER_NEAREST), noise=0)
    assert result.mask.mean() == pytest.approx(FRUIT.mean(), rel=0.1)
    assert result.flags == ()


def test_a_bruise_in_grey_levels_is_not_taken_for_the_fruit():
    result = analysed(np.where(FRUIT, 200.0 - 40 * disc(90, 55, 18), 30), noise=1, has_temperatures=False)
    assert overlap(result.mask) > 0.95
    assert result.flags == ("false colour: no temperatures",)


@pytest.mark.parametrize("seed", [2001, 2008])
def test_a_dish_nearly_as_cold_as_its_fruit_is_flagged(seed):
    assert verdict(scenes.cold_fruit_on_a_cold_dish, seed, in_colours=False) != "wrong"


def test_a_warm_stand_is_cut_off():
    stand = (abs(COLUMNS - 85) < 8) & (ROWS > 58)
    assert overlap(analysed(np.where(FRUIT | stand, 34.0, 22.0)).mask) > 0.96


@pytest.mark.parametrize("palette", [cv2.COLORMAP_JET, cv2.COLORMAP_INFERNO])
@pytest.mark.parametrize(("fruit", "ground"), [(225, 30), (30, 200)])
def test_colour_bars_logos_and_crosshairs_are_ignored(palette, fruit, ground):
    levels = np.where(FRUIT, fruit, ground) + np.random.default_rng(0).normal(0, 3, FRUIT.shape)
    levels[8:112, 146:156] = np.linspace(255, 0, 104)[:, None]
    colours = cv2.applyColorMap(levels.astype(np.uint8), palette)[..., ::-1].copy()
    colours[104:116, 3:40] = colours[58, 30:140] = colours[8:110, 85] = 255
    grey = colours.mean(2, dtype=np.float32)
    result = analyse(Thermogram(grey[None], has_temperatures=False, colours=colours), ImageSettings())
    assert overlap(result.mask) > 0.95
    assert result.flags == ("false colour: no temperatures",)
    assert "mean_c" not in result.features


@pytest.mark.parametrize("ground", ["even", "sloping", "wall and table"])
@pytest.mark.parametrize("noise", [0, 0.02, 0.3])
def test_an_empty_scene_is_flagged(ground, noise):
    result = analysed(GROUNDS[ground], noise=noise)
    assert (result.flags, result.features, result.mask.any()) == (("no fruit found",), {}, False)


@pytest.mark.parametrize(
    ("scene", "flag"),
    [
        (np.where(FRUIT, 95.0, 72.0), "unlikely temperature"),
        (np.where(disc(80, 25, 38), 34.0, 22.0), "touches the frame"),
        (np.where(disc(48, 60, 25) | disc(112, 60, 25), 34.0, 22.0), "another object"),
        (np.where(disc(55, 60, 27) | disc(105, 60, 27), 34.0, 22.0), "two fruit may be touching"),
        (np.where(disc(85, 58, 25), 34.0, np.where(disc(85, 58, 50), 32.0, 22.0)), "may be a dish"),
        (np.where(POD & (abs(COLUMNS - 112) > 10), 20.0, 22.0), "part of the fruit may be missing"),
    ],
)
def test_doubtful_images_are_flagged(scene, flag):
    (found,) = analysed(scene).flags
    assert flag in found


@pytest.mark.parametrize("width", [80, 160, 640])
def test_shape_is_measured_in_millimetres_at_any_resolution(width):
    rows, columns = np.mgrid[: width * 3 // 4, :width] * 200 / width
    ellipse = np.hypot((columns - 110) / 50, (rows - 70) / 30) < 1
    settings = ImageSettings(distance_m=0.1)
    features = analysed(
        np.where(ellipse, 34.0, 22.0), settings=settings, distance_m=1, field_of_view_deg=90
    ).features
    expected = {
        "area_mm2": np.pi * 50 * 30,
        "perimeter_mm": 255.3,
        "diameter_mm": 100,
        "aspect_ratio": 5 / 3,
        "eccentricity": 0.8,
        "solidity": 1,
        "circularity": 0.909,
        "centroid_x_px": 0.55 * width,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=0.03)


def test_histogram_and_texture_agree_with_the_libraries():
    levels = np.random.default_rng(0).gamma(3, 3, FRUIT.shape).astype(np.uint8) + 1
    pairs = graycomatrix(levels * FRUIT, [1], np.arange(4) * np.pi / 4, symmetric=True)[1:, 1:].sum(
        3, keepdims=True
    )
    expected = {
        f"glcm_{name}": graycoprops(pairs, name).item() for name in ("contrast", "homogeneity", "correlation")
    }
    assert texture_features(levels.astype(np.float32), FRUIT) == pytest.approx(expected, abs=1e-5)
    values = levels[FRUIT] / 10
    features = histogram_features(values, level=0.1, unit="c")
    assert (features["skewness"], features["kurtosis"]) == pytest.approx(
        (stats.skew(values), stats.kurtosis(values))
    )
    assert features["entropy"] == pytest.approx(stats.entropy(np.bincount(levels[FRUIT]), base=2))


def test_a_ramp_has_one_gradient():
    features = gradient_features(3 * ROWS.astype(np.float32), FRUIT)
    assert (features["hog_4"], features["hog_strength"], features["hog_entropy"]) == (1, 3, 0)


def test_features_do_not_depend_on_the_ground():
    fruit = 33 + np.sin(COLUMNS / 5)
    first, second = (analysed(np.where(FRUIT, fruit, ground)).features for ground in (15, 25))
    # Near a circle, a single pixel moves the eccentricity by 0.04.
    assert first.pop("eccentricity") == pytest.approx(second.pop("eccentricity"), abs=0.05)
    assert first == pytest.approx(second, rel=0.02, abs=0.005)


def test_settings_list_every_wrong_value():
    with pytest.raises(InputError, match=r"rules is 1.*\n.*test_share is 2"):
        ModelSettings(rules=1, test_share=2)

import io

import numpy as np
import pandas as pd
from PIL import Image

from core.figures.confusion import confusion_figure
from core.figures.thermal_grades import grade_against_browning_figure, models_figure
from core.figures.thermal_images import OUTLINE_RGB, thermogram_figure, thumbnail_png
from core.simulation.thermal import cooling_sequence
from core.thermal.scoring import score

ANSWERS = {"fruit": range(4), "grade": [1, 1, 1, 4], "predicted_grade": [1, 4, 4, 4]}
SCORES = score(pd.DataFrame(ANSWERS).assign(model="anfis", split="test"))


def test_a_confusion_cell_tells_its_grades_and_names_stay_text():
    figure = confusion_figure(SCORES.confusion, names={1: "<b>sound"})
    cells = figure.data[1]
    assert dict(zip(map(tuple, cells.customdata), cells.text, strict=True)) == {
        (1, 1): "1",
        (1, 4): "2",
        (4, 1): "0",
        (4, 4): "1",
    }
    assert figure.layout.xaxis.ticktext == ("1 &lt;b&gt;sound", "4")


def test_models_are_compared_with_the_count_of_fruit():
    figure = models_figure(SCORES.pooled)
    assert figure.data[0].y[0] == 0.5
    assert "4 fruit" in figure.layout.yaxis.title.text


def test_an_apple_is_one_point_against_its_browning():
    images = pd.DataFrame(
        {"apple_id": list("aab"), "predicted_grade": [1, 2, 5], "browning_score": [3, 3, None]}
    )
    figure = grade_against_browning_figure(images, {1: "sound", 2: "bruised"})
    assert list(figure.data[0].y) == [1.5] and figure.layout.yaxis.ticktext == ("1 sound", "2 bruised")


def test_images_show_temperatures_and_the_outline():
    view = cooling_sequence(seed=0, frames=4)
    np.testing.assert_array_equal(
        thermogram_figure(view.thermogram, view.fruit, frame=2).data[0].z, view.thermogram.frames[2]
    )
    thumbnail = np.asarray(Image.open(io.BytesIO(thumbnail_png(view.thermogram, view.fruit))), int)
    assert (np.abs(thumbnail - OUTLINE_RGB).sum(2) < 60).sum() > 100

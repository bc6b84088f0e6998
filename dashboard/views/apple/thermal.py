"""An apple's thermal grades through time."""

from contextlib import suppress

from core.trial import Apple
from dashboard.widgets.exhibits import show_figure, show_table
from pomescope import NothingToShow, Study


def show(study: Study, apple: Apple) -> None:
    with suppress(NothingToShow):
        show_figure(study.thermal_images.timeline(apple=apple.apple_id), name="thermal-grades")
    show_table(study.thermal_images.of(apple.apple_id), name="apple-thermal")

"""What is recorded of each apple."""

from collections import defaultdict
from dataclasses import replace
from datetime import date

import pandas as pd

from core.errors import NothingToShow
from core.figures.timeline import timeline_figure
from core.outcomes import Outcome
from core.trial import Apple
from db.photos import Photo
from pomescope.arguments import checked
from pomescope.lookup import find_apple, find_outcome
from pomescope.tables import study, thermal
from pomescope.tables.observations import observations, with_unit
from pomescope.topics.topic import Exhibit, Listing, Topic

PHOTO_PIXELS = 1200


class Apples(Topic):
    @property
    def by_id(self) -> dict[str, Apple]:
        """Every apple, in the order in which people count."""
        return {
            apple_id: replace(
                apple,
                scores=dict(apple.scores),
                extra=dict(apple.extra),
                other_scores={name: dict(given) for name, given in apple.other_scores.items()},
            )
            for apple_id, apple in self._snapshot.apples.items()
        }

    @property
    def have_observations(self) -> bool:
        """Whether any apple has been weighed, or observed in some other way."""
        return bool(self._snapshot.observations)

    @property
    def raters(self) -> list[str]:
        """Everybody who has given a score. The unnamed rater is ""."""
        return sorted({rater for apple in self._snapshot.apples.values() for _, rater in apple.ratings})

    @checked
    def outcome(self, name: str | None = None) -> Outcome:
        """Returns the outcome of that `name`, or the one that is meant where none is named."""
        return find_outcome(self._snapshot, name)

    @checked
    def scores_in_words(self, apple: str) -> list[str]:
        """Returns the scores that count for `apple`, such as "browning score 2" and "cavities 35%"."""
        held = find_apple(self._snapshot.apples, apple)
        scores = {outcome: held.score(name) for name, outcome in self._snapshot.outcomes.items()}
        return [f"{each.title} {each.label(score)}" for each, score in scores.items() if score is not None]

    def agreement(self) -> Listing:
        """Returns how well each pair of raters agrees."""
        table = study.raters(self._plan)
        caption = "Quadratically weighted kappa with its 95% interval: 1 is full agreement, and 0 is chance."
        return self._listing(table, table.round(3), caption)

    @checked
    def changes(self, apple: str) -> pd.DataFrame:
        """Returns the changes to what is recorded of `apple`, in plain words, the latest first."""
        return study.worded_changes(self._plan, apple).iloc[::-1].drop(columns="apple_id")

    @checked
    def photos(self, apple: str) -> list[Photo]:
        """Returns the photographs of `apple`."""
        return [photo for photo in self._snapshot.photos if photo.apple_id == apple]

    @checked
    def observations(self, apple: str) -> Listing:
        """Returns the observations of `apple`."""
        table = observations(self._plan, apple)
        headed = table.assign(name=list(map(with_unit, table.name, table.unit)), Date=table.date.astype(str))
        worded = headed.pivot_table("value", "Date", "name").rename_axis(columns=None).reset_index()
        caption = "Replicates of one day are shown as their mean." if (table.readings > 1).any() else ""
        return self._listing(table, worded, caption)

    def jpeg(self, photo: Photo) -> bytes:
        """Returns a `photo` at a size for the screen."""
        from core.formats.pictures.photo import photo_jpeg

        return photo_jpeg(self._snapshot.study.photos / photo.file, side=PHOTO_PIXELS)

    @checked
    def timeline(self, *, apple: str) -> Exhibit:
        """Returns the storage, scans, thermal images and observations of `apple` on one line of time."""
        snapshot = self._snapshot
        record, series = find_apple(snapshot.apples, apple), snapshot.series.get(apple, [])
        images = thermal.images(self._plan).query("apple_id == @apple").dropna(subset="date")
        observed = defaultdict(list)
        for each in snapshot.observations:
            if each.apple_id == apple:
                observed[each.date].append(f"{each.name} {each.value:g} {each.unit}".strip())
        if not (len(series) > 1 or len(images) or observed or record.storage_start or record.cut_date):
            raise NothingToShow(f"Apple {apple} has no history to draw yet.")
        events: dict[str, list[tuple[date, str]]] = {
            "CT scan": [(scan.scan_date, snapshot.timing(scan).stage or scan.label) for scan in series],
            "thermal image": [
                (row.date, _grades_in_words(row.grade, row.predicted_grade)) for row in images.itertuples()
            ],
            "observation": [(day, ", ".join(values)) for day, values in observed.items()],
        }
        figure = timeline_figure(record, events, self.scores_in_words(apple))
        return self._exhibit(figure, None, f"The history of apple {apple}.")


def _grades_in_words(given: object, predicted: object) -> str:
    grades = {"given grade": given, "predicted grade": predicted}
    return ", ".join(f"{name} {grade}" for name, grade in grades.items() if pd.notna(grade)) or "not graded"

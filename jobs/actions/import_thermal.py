"""Importing thermal images. Every file is read first, with no database, and then all are written at once."""

from collections import Counter
from typing import TYPE_CHECKING, ClassVar

from core.errors import MENDABLE, InputError, problems_of
from core.formats.dates import DateOrder
from core.parallel import in_threads
from core.progress import Progress
from core.thermal.thermogram import Unit
from core.wording import listed
from db.records import Connection
from db.sources import remember_sources
from db.study import StudyStore
from jobs.actions.action import Action, GivenPath
from jobs.actions.importing.report import ImportReport
from jobs.actions.importing.sources import source_at
from jobs.actions.importing.thermal import SurveyedImage, ThermalSurvey, add_images
from jobs.planning.fingerprint import fingerprint

if TYPE_CHECKING:
    from core.formats.thermal.collection import ThermalFile

_UNUSED = {
    "unit": "state their own",
    "scale": "hold temperatures already",
    "offset": "hold temperatures already",
}


class ImportThermal(Action[ThermalSurvey, ImportReport]):
    name: ClassVar[str] = "import thermal"

    path: GivenPath
    labels: GivenPath | None = None
    unit: Unit | None = None
    scale: float | None = None
    offset: float | None = None
    date_order: DateOrder | None = None
    skip_bad: bool = False
    dry_run: bool = False

    @property
    def title(self) -> str:
        return self.path.name

    def perform(self, study: StudyStore, progress: Progress) -> ThermalSurvey:
        from core.formats.thermal.collection import find_thermal_images
        from core.formats.thermal.conversion import Conversion

        given = vars(Conversion(self.unit, self.scale, self.offset))
        found = find_thermal_images(self.path, labels=self.labels, date_order=self.date_order)

        def surveyed(number: int) -> SurveyedImage | tuple[str, ...]:
            progress(number / len(found.files), f"Reading image {number + 1} of {len(found.files)}")
            try:
                return self._surveyed(found.files[number])
            except MENDABLE as error:
                return problems_of(error)

        outcomes = in_threads(surveyed, range(len(found.files)))
        images = [outcome for outcome in outcomes if isinstance(outcome, SurveyedImage)]
        problems = [problem for outcome in outcomes if isinstance(outcome, tuple) for problem in outcome]
        if problems and not (self.skip_bad and images):
            if images:
                problems.append("Nothing was imported. To import only the readable images, add --skip-bad.")
            raise InputError(*problems)
        skipped = [*problems, *(f"{name}: {reason}" for name, reason in found.skipped.items())]
        unread = [
            f"{count} radiometric {maker} file(s) do hold temperatures, but only their colours can be read. "
            f"Export the temperatures as text with {maker}'s software, and import that instead."
            for maker, count in Counter(image.unread_maker for image in images).items()
            if maker
        ]
        unused = [
            f"The {option} does not apply to {len(files)} file(s), which {_UNUSED[option]}: {listed(files)}."
            for option, value in given.items()
            if value is not None
            and (
                files := [
                    each.file for each in images if each.has_temperatures and option not in each.options_used
                ]
            )
        ]
        notes = [*found.notes, *unread, *unused, *(f"skipped: {line}" for line in skipped)]
        return ThermalSurvey(images=images, root=found.root, notes=notes)

    def record(self, db: Connection, found: ThermalSurvey) -> ImportReport:
        report = add_images(db, found, dry_run=self.dry_run, source=str(self.labels or self.path))
        if self.labels and not self.dry_run:
            remember_sources(db, [source_at(self.labels)])
        return report

    def _surveyed(self, file: "ThermalFile") -> SurveyedImage:
        from core.formats.thermal.reader import read_thermal, source_files

        read = read_thermal(file.path, unit=self.unit, scale=self.scale, offset=self.offset)
        return SurveyedImage(
            file=file.name,
            path=str(file.path.resolve()),
            fingerprint=fingerprint(source_files(file.path)),
            unit=self.unit,
            scale=self.scale,
            offset=self.offset,
            apple_id=file.apple_id,
            day=file.date,
            captured=read.captured and read.captured.replace(tzinfo=None),
            written_class=file.written_class,
            pixels=read.frames.size,
            simulated=read.simulated,
            has_temperatures=read.has_temperatures,
            has_colours=read.colours is not None,
            unread_maker=read.unread_maker,
            options_used=read.options_used,
        )

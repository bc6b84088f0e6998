"""Writing a study's results to files of the user's choosing."""

from pathlib import Path

from core.ct.volume import Volume
from core.errors import InputError
from core.files import written_whole
from jobs.actions.grading.models import model_named
from jobs.planning.raw_image import RawImage
from pomescope.arguments import Day, Location, as_path, checked
from pomescope.lookup import ImageName, find_image, find_scan
from pomescope.study.reading import Reading


class Exporting(Reading):
    @checked
    def export_table(self, name: str, out: Location) -> int:
        """Writes the table of that `name` to `out` (.csv, .parquet or .xlsx), and counts its rows."""
        from core.formats.sheets.export import encoder_for

        table = self.table(name)
        self._write(out, encoder_for(as_path(out))(table))
        return len(table)

    @checked
    def export_volume(self, apple: str, date: Day, out: Location, *, registered: bool = False) -> Volume:
        """Writes the scan of `apple` on `date` to `out` (.nii, .nii.gz, .mha or .tif), and returns it.

        If `registered`, it lies on the grid of the apple's reference scan.
        """
        from core.formats.volumes.export import write_volume_file

        scan, file = find_scan(self._snapshot, apple, date), self._destination(out)
        volume = self._stored_volume(scan, registered=registered)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_volume_file(volume, file, simulated=scan.simulated)
        return volume

    @checked
    def export_thermal(self, name: ImageName, out: Location) -> None:
        """Writes a thermal image to `out` as a bare comma-separated matrix of °C.

        `name` is its `image_id`, or as much of the end of its path as is unique.
        """
        from core.formats.sheets.export import matrix_bytes

        image = find_image(self._snapshot, name)
        thermogram = RawImage.model_validate(image).read()
        if not thermogram.has_temperatures:
            raise InputError(
                f"{image.file} has no temperatures: it is a picture, or whole numbers that need --unit."
            )
        self._write(out, matrix_bytes(thermogram.still))

    @checked
    def export_model(self, name: str, out: Location) -> None:
        """Writes the network (.safetensors) or thermal grader (.json) of that `name` to `out`."""
        file = model_named(self._plan, name).file
        if as_path(out).suffix.lower() != file.suffix:
            raise InputError(f"{out}: end the name of this model's file in {file.suffix}.")
        self._write(out, file.read_bytes())

    @checked
    def report(self, out: Location, *, without_stale: bool = False) -> None:
        """Writes the study to `out` as one self-contained HTML file.

        It refuses while any result is stale, unless told to go on `without_stale` ones.
        """
        from pomescope.report.document import report_html

        if as_path(out).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{out}: end the report's name in .html.")
        self._write(out, report_html(self._plan, without_stale=without_stale).encode())

    def report_digest(self) -> str:
        """Returns a text that changes whenever the report would, to tell whether a kept one is outdated."""
        from pomescope.report.document import report_digest

        return report_digest(self._plan)

    def _write(self, out: Location, contents: bytes) -> None:
        with written_whole(self._destination(out)) as draft:
            draft.write_bytes(contents)

    def _destination(self, out: Location) -> Path:
        file = as_path(out)
        if file.is_dir():
            raise InputError(f"{file} is a folder. Give the name of a file.")
        if self._snapshot.protects(file):
            raise InputError(
                f"{file} is among the study's raw data or results, which stay as they are. Write it "
                "elsewhere."
            )
        return file

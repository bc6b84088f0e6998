"""Writing a study's tables and volumes to files of the user's choosing."""

from pathlib import Path

from core.ct.volume import Volume
from core.errors import InputError
from core.files import written_whole
from db.scans import Scan
from jobs.actions.grading.models import model_named
from jobs.planning.plan import Plan
from jobs.planning.raw_image import RawImage
from jobs.stages import reconstruct, register
from pomescope.editing import find_image


def export_table(plan: Plan, name: str, out: Path) -> int:
    """Returns the number of rows."""
    from core.formats.sheets.export import encoder_for
    from pomescope.tables.catalogue import exported_table

    table = exported_table(plan, name)
    write_export(plan, out, encoder_for(out)(table))
    return len(table)


def export_volume(plan: Plan, scan: Scan, out: Path, *, registered: bool) -> Volume:
    from core.formats.volumes.export import write_volume_file

    check_destination(plan, out)
    if stored := plan.result(reconstruct.STAGE, scan.scan_id):
        plan.folder(stored, "touched")
    volume = _registered_volume(plan, scan) if registered else reconstruct.current_volume(plan, scan)
    if volume is None:
        stage = "register" if registered else "reconstruct"
        raise InputError(f"The scan of {scan.title} is not up to date. Use `pomescope run {stage}` first.")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_volume_file(volume, out, simulated=scan.simulated)
    return volume


def export_thermal(plan: Plan, name: str, out: Path) -> None:
    """As a bare comma-separated matrix of °C, with empty cells where the file has no value."""
    from core.formats.sheets.export import matrix_bytes

    image = find_image(plan.snapshot, name)
    thermogram = RawImage.model_validate(image).read()
    if not thermogram.has_temperatures:
        raise InputError(
            f"{image.file} has no temperatures: it is a picture, or whole numbers that need --unit."
        )
    write_export(plan, out, matrix_bytes(thermogram.still))


def export_model(plan: Plan, name: str, out: Path) -> None:
    model = model_named(plan, name)
    if out.suffix.lower() != model.file.suffix:
        raise InputError(f"{out}: end the name of this model's file in {model.file.suffix}.")
    write_export(plan, out, model.file.read_bytes())


def write_export(plan: Plan, out: Path, contents: bytes) -> None:
    check_destination(plan, out)
    with written_whole(out) as draft:
        draft.write_bytes(contents)


def check_destination(plan: Plan, out: Path) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give the name of a file.")
    if plan.snapshot.protects(out):
        raise InputError(
            f"{out} is among the study's raw data or results, which stay as they are. Write it elsewhere."
        )


def _registered_volume(plan: Plan, scan: Scan) -> Volume | None:
    from jobs.stages.aligned import aligned

    fit = register.fits_of(plan, scan.apple_id).get(scan.scan_id)
    if fit and not fit.usable:
        raise InputError(
            f"Apple {scan.apple_id}: {register.flag_of(plan, fit)}",
            "Accept it with `pomescope scans accept`, or export it without --registered.",
        )
    return aligned(plan, fit).volume() if fit else None

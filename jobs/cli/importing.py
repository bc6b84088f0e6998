"""`pomescope import`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import InputError
from jobs.cli.context import command_group, message, result, study_of
from jobs.cli.options import DateOrder, DryRun, Profile, Unit, Units, VoxelMm, typed_date

if TYPE_CHECKING:
    from jobs.actions.importing.report import ImportReport

app = command_group("Bring files into the study. An import is all or nothing, and can safely be repeated.")

PathArgument = Annotated[Path, typer.Argument(metavar="PATH")]
Apple = Annotated[
    str | None, typer.Option("--apple", metavar="ID", help="The apple, where no name gives it.")
]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Import what is sound, and list the rest.")]


@app.command()
def sheet(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    mappings: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="HEADER=COLUMN", help="Say what a header means. May be repeated."),
    ] = None,
    date_order: DateOrder = None,
    worksheet: Annotated[str | None, typer.Option(metavar="NAME", help="Which one of a workbook.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Import apples, storage and scores from CSV or Excel.

    Example: pomescope import sheet apples.xlsx --map "Tree block=orchard"
    """
    from core.formats.sheets.apple_sheet import read_apple_sheet
    from jobs.actions.importing.sheet import import_sheet

    study = study_of(context)
    mapping = dict(map(_header_and_column, mappings or ()))
    read = partial(read_apple_sheet, file, mapping=mapping, date_order=date_order, worksheet=worksheet)
    _print(import_sheet(study, read, dry_run=dry_run))


@app.command()
def scans(
    context: typer.Context,
    path: PathArgument,
    apple: Apple = None,
    day: Annotated[
        str | None, typer.Option("--date", metavar="DATE", help="Overrides names and files.")
    ] = None,
    voxel_mm: VoxelMm = None,
    units: Units = None,
    profile: Profile = None,
    date_order: DateOrder = None,
    skip_bad: SkipBad = False,
    dry_run: DryRun = False,
) -> None:
    """Import one scan or a tree of them: projection folders, slice folders or volume files.

    Example: pomescope import scans /data/pepper --apple pepper
    """
    from jobs.actions.importing.scan_options import ScanImport
    from jobs.actions.importing.scan_survey import survey_scans
    from jobs.actions.importing.scans import add_scans
    from jobs.cli.progress import progress_bar

    study = study_of(context)
    options = ScanImport(
        path=path.expanduser().absolute(),
        apple_id=apple,
        scan_date=None if day is None else typed_date(day),
        voxel_mm=voxel_mm,
        units=units,
        profile=profile,
        date_order=date_order,
        skip_bad=skip_bad,
        dry_run=dry_run,
    )
    with progress_bar() as progress:
        survey = survey_scans(options, progress)
    with study.writing() as db:
        report = add_scans(db, survey, options)
    _print(report)


@app.command()
def thermal(
    context: typer.Context,
    path: PathArgument,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A sheet with file and grade, and perhaps apple_id and date."),
    ] = None,
    unit: Unit = None,
    date_order: DateOrder = None,
    skip_bad: SkipBad = False,
    dry_run: DryRun = False,
) -> None:
    """Import thermal images, with grades from their class folders or from a sheet.

    Example: pomescope import thermal /data/thermal --labels grades.xlsx
    """
    from jobs.actions.import_thermal import ImportThermal
    from jobs.actions.importing.report import ImportReport
    from jobs.cli.progress import progress_bar

    study = study_of(context)
    work = ImportThermal(
        path=path, labels=labels, unit=unit, date_order=date_order, skip_bad=skip_bad, dry_run=dry_run
    )
    with progress_bar() as progress:
        survey = work.survey(progress)
    with study.writing() as db:
        report = work.record(db, survey.model_dump())
    _print(ImportReport.model_validate(report))


@app.command()
def photos(context: typer.Context, path: PathArgument, apple: Apple = None, dry_run: DryRun = False) -> None:
    """Import photographs of the cut fruit, named after their apples. The study keeps copies.

    Example: pomescope import photos /data/cut-fruit
    """
    from jobs.actions.importing.photos import import_photos

    _print(import_photos(study_of(context), path, apple_id=apple, dry_run=dry_run, source=str(path)))


def _header_and_column(text: str) -> tuple[str, str]:
    header, equals, column = text.rpartition("=")
    if not equals:
        raise InputError(f'--map {text}: write it as HEADER=COLUMN, such as --map "Tree block=orchard".')
    return header.strip(), column.strip()


def _print(report: "ImportReport") -> None:
    message(*report.notes)
    result(*report.details(), report.headline())

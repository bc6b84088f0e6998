"""The words in the names of folders and files that are no part of an apple's id."""

import re
from collections.abc import Collection

from core.formats.dates import WrittenDate, find_date

GAPS = " _-.,"

_CONTENT = (
    "recon(s|struct(ed|ions?))?|rec|slices?|stacks?|volumes?|vol|proj(ections?)?|raw|scans?|images?|img|"
    "dicoms?|dcm|nifti|nii|nrrd|mha|tiff?s?|png|bmp|ct|xct|mri|output|crop(ped)?|registered|bh|corr|final"
)
_WRAPPER = (
    "data(set)?|trial|season|batch|run|experiment|exp|study|series|export(ed)?|apples|all|tmp|copy|backup|"
    "downloads|desktop|documents"
)
_TIME = "days?|weeks?|wks?|months?|storage|shelf|life|harvest|removal|before|after|baseline|start|end"
_REPEAT = "rescan|repeat|redo|retake|again"
_GENERIC = re.compile(rf"(({_CONTENT}|{_WRAPPER})[-_ .\d]*)+|(pa|st|se)\d{{4,}}|apple|fruit", re.I)
_LABEL = re.compile(rf"\d+[-_ ]?(days?|weeks?|wks?|months?)|(({_TIME}|{_REPEAT})[-_ .\d]*)+", re.I)
_NUMBERED = re.compile(r"(?!\D+20\d\d$)([^\W\d_]+[-_ ]?)?\d+([-_.]\d+)*[a-z]?", re.I)
_CONTENT_ENDING = re.compile(rf"([-_ .]+({_CONTENT}))+$", re.I)
_LABEL_ENDING = re.compile(rf"[-_ ]+(({_TIME}|{_REPEAT}|scan|cut)(?![a-z]).*|\(\d\))$", re.I)
_TIME_OF_DAY = re.compile(r"^[T_ -]\d\d([-h:]\d\d([-m:]\d\ds?)?|\.\d\d\.\d\d)|^T\d{4,6}")


def is_generic(name: str) -> bool:
    """Tells whether a name gives no apple or date, as with `recon`, `DICOM` or `trial 2022`."""
    return bool(_GENERIC.fullmatch(name.strip(GAPS))) and not has_full_date(name)


def is_label(name: str) -> bool:
    """Tells whether a name only says when a scan was taken, as with `day 1` or `13 weeks`."""
    return bool(_LABEL.fullmatch(name))


def is_numbered(name: str) -> bool:
    """Tells whether a name is a number with at most one word before it, as `B-012` is. A year is none."""
    return bool(_NUMBERED.fullmatch(name))


def is_counter(name: str) -> bool:
    """Tells whether a name may only count an apple's scans, as with `02` or `T1`."""
    return bool(re.fullmatch(r"[tdw]\d\d?|0?\d", name, re.I))


def has_full_date(name: str) -> bool:
    found = find_date(name)
    return found is not None and any(str(day.year) in found[0].text for day in found[0].readings.values())


def split_at_date(name: str) -> tuple[str, WrittenDate, str] | None:
    """Returns the text before a name's date, the date, and the text after it and any time of day."""
    if not (found := find_date(name)):
        return None
    written, before, after = found
    return before.strip(GAPS + "(["), written, _TIME_OF_DAY.sub("", after).strip(GAPS + ")]")


def split_id(name: str, known_ids: Collection[str]) -> tuple[str, str]:
    """Returns a name's id and the label after it: `12_recon` is 12, and `12_rescan` is 12 again."""
    bare = name if name in known_ids else _CONTENT_ENDING.sub("", name.strip(GAPS))
    if bare not in known_ids and (ending := _LABEL_ENDING.search(bare)) and not is_label(bare):
        head = bare[: ending.start()]
        if head in known_ids or is_numbered(head) or re.match(rf"{_REPEAT}|\(", ending[1], re.I):
            return head, ending[1]
    return bare, ""

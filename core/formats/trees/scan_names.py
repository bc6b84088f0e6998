"""What the names of a tree's folders and files say: which is the apple, which the date, and what a label."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.formats.dates import WrittenDate, find_date

_PLAIN = 3
"""The likeness of a name such as `12` or `B-012`."""

_GAPS = " _-.,"
_CONTENT = (
    "recon(s|struct(ed|ions?))?|rec|slices?|stacks?|volumes?|vol|proj(ections?)?|raw|scans?|images?|img|"
    "dicoms?|dcm|nifti|nii|nrrd|mha|tiff?s?|png|bmp|ct|xct|mri|output|crop(ped)?|registered|bh|corr|final"
)
_WRAPPER = (
    "data(set)?|trial|season|batch|run|experiment|exp|study|series|export(ed)?|apples|all|tmp|"
    "downloads|desktop|documents"
)
_GENERIC = re.compile(rf"(({_CONTENT}|{_WRAPPER})[-_ .\d]*)+|(pa|st|se)\d{{4,}}|apple|fruit", re.IGNORECASE)
_CONTENT_ENDING = re.compile(rf"([-_ .]+({_CONTENT}))+$", re.IGNORECASE)
_REPEAT_ENDING = re.compile(r"[-_ ]+((rescan|repeat|redo|retake|again|scan)[-_ ]?\d*|\(\d\))$", re.IGNORECASE)
_TIME_WORD = re.compile(
    r"(?<![a-z])(days?|weeks?|wks?|months?|storage|shelf|harvest|removal|before|after|baseline|start|end|cut)(?![a-z])",
    re.IGNORECASE,
)
_PLAIN_ID = re.compile(r"([^\W\d_]+[-_ ]?)?\d+([-_.]\d+)*[a-z]?", re.IGNORECASE)


@dataclass(frozen=True)
class ScanName:
    """`from_outside` is true when the imported folder itself, or its parent, names the apple."""

    apple_id: str | None
    written_date: WrittenDate | None
    label: str
    from_outside: bool = False


@dataclass(frozen=True)
class _Dated:
    """A path cut at its date. `above` is the nearest telling name before it, and `below` those after it."""

    folder: tuple[str, ...]
    above: str
    above_is_outside: bool
    before: str
    written: WrittenDate
    after: str
    below: tuple[str, ...]


def is_generic(name: str) -> bool:
    """Tells whether a name gives no apple or date, as with `recon`, `DICOM` or `trial 2022`."""
    return bool(_GENERIC.fullmatch(name.strip(_GAPS))) and not _has_full_date(name)


def name_scans(paths: Sequence[tuple[str, ...]], *, outside: int) -> list[ScanName]:
    """Finds the apple, date and label in a tree's paths, whose first `outside` parts lead to its folder."""
    cuts = [_cut_at_date(parts, outside, full_year=True) for parts in paths]
    # Six digits are as likely an id as a date, unless every scan has them.
    short = [
        cut or _cut_at_date(parts, outside, full_year=False) for cut, parts in zip(cuts, paths, strict=True)
    ]
    cuts = (
        short
        if all(short)
        else [
            cut if cut and not cut.written.text.isdigit() else full
            for cut, full in zip(short, cuts, strict=True)
        ]
    )
    siblings, owners = defaultdict(set), defaultdict(set)
    for cut in filter(None, cuts):
        siblings[cut.folder].add(tuple(_split_id(name)[0] for name in cut.below))
        owners[cut.below].add(cut.above)
    by_apple = _is_filed_by_apple([cut for cut in cuts if cut])
    names = [
        _undated_name(parts, outside)
        if not cut
        else _named_from_above(cut)
        if by_apple
        else _dated_name(
            cut, has_siblings=len(siblings[cut.folder]) > 1, is_shared=len(owners[cut.below]) > 1
        )
        for cut, parts in zip(cuts, paths, strict=True)
    ]
    if any(name.apple_id and not name.from_outside for name in names):
        # The folder holds other apples, so its own name is that of the trial.
        return [replace(name, apple_id=None) if name.from_outside else name for name in names]
    return names


def _has_full_date(name: str) -> bool:
    found = find_date(name)
    return found is not None and any(str(day.year) in found[0].text for day in found[0].readings.values())


def _cut_at_date(parts: tuple[str, ...], outside: int, *, full_year: bool) -> _Dated | None:
    for at in reversed(range(len(parts))):
        if (found := find_date(parts[at])) and (_has_full_date(parts[at]) or not full_year):
            written, before, after = found
            telling = [index for index in range(at) if not is_generic(parts[index])]
            return _Dated(
                folder=parts[: at + 1],
                above=parts[telling[-1]] if telling else "",
                above_is_outside=bool(telling) and telling[-1] < outside,
                before=before.strip(_GAPS + "(["),
                written=written,
                after=re.sub(r"^[T_ -]\d\d[-h:]\d\d([-m:]\d\ds?)?|^T\d{4,6}", "", after).strip(_GAPS + ")]"),
                below=tuple(name for name in parts[at + 1 :] if not is_generic(name)),
            )
    return None


def _is_filed_by_apple(cuts: list[_Dated]) -> bool:
    """Folders named like ids, each with one scan a day, whose other names are counters as in `B1/02_<date>`.

    A room or a batch would hold several apples on a day, or the same one throughout.
    """
    folders = [_id_above(cut) for cut in cuts]
    if len(set(folders)) < 2 or any(
        cut.above_is_outside or _likeness(folder) < _PLAIN for cut, folder in zip(cuts, folders, strict=True)
    ):
        return False
    others = [(cut.before, *cut.below) for cut in cuts]
    visits = {(folder, cut.written.text) for cut, folder in zip(cuts, folders, strict=True)}
    return len(visits) == len(cuts) and len(set(zip(folders, others, strict=True))) > len(set(folders))


def _id_above(cut: _Dated) -> str:
    """Empty for `<date>/<apple>_<date>.nii`, which repeats the date."""
    return "" if _has_full_date(cut.above) else _split_id(cut.above)[0]


def _named_from_above(cut: _Dated) -> ScanName:
    above, label = _id_above(cut), _joined(cut.before, cut.after, _split_id(cut.above)[1], *cut.below)
    return ScanName(above if _likeness(above) else None, cut.written, label, cut.above_is_outside)


def _dated_name(cut: _Dated, *, has_siblings: bool, is_shared: bool) -> ScanName:
    """The apple is named below the date, beside it or above it: whichever looks most like an id."""
    label = _joined(cut.before, cut.after)
    above = _id_above(cut)
    below = max(cut.below, key=lambda name: _likeness(_split_id(name)[0]), default="")
    below_id, below_label = _split_id(below)
    is_file_name = is_shared and not has_siblings and _likeness(above) >= _likeness(below_id)
    outranked = _likeness(above) > _likeness(below_id) and not has_siblings
    if _likeness(below_id) and not is_file_name and not outranked:
        others = (name for name in cut.below if name != below)
        return ScanName(below_id, cut.written, _joined(label, *others, below_label))
    before, before_label = _split_id(cut.before)
    is_time_point = bool(re.fullmatch(r"[tdw]\d+", before, re.IGNORECASE)) and _likeness(above) == _PLAIN
    rival = 0 if cut.above_is_outside and _likeness(above) < _PLAIN else _likeness(above)
    if _likeness(before) >= max(rival, 1) and not is_time_point:
        return ScanName(before, cut.written, _joined(before_label, cut.after, *cut.below))
    after, after_label = _split_id(cut.after)
    if _likeness(after) == _PLAIN > _likeness(above):
        return ScanName(after, cut.written, _joined(cut.before, after_label, *cut.below))
    return _named_from_above(cut)


def _undated_name(parts: tuple[str, ...], outside: int) -> ScanName:
    def likeness(at: int) -> int:
        return _likeness(_split_id(parts[at])[0])

    inside = [at for at in range(min(outside, len(parts) - 1), len(parts)) if likeness(at)]
    at = max(reversed(inside or range(max(outside - 1, 0), len(parts))), key=likeness)
    if not likeness(at):
        at = max(reversed(range(len(parts))), key=likeness)
    apple_id, label = _split_id(parts[at])
    others = (
        name for index, name in enumerate(parts) if index >= outside and index != at and not is_generic(name)
    )
    return ScanName(apple_id if likeness(at) else None, None, _joined(*others, label), at < outside)


def _likeness(name: str) -> int:
    """How much a name looks like an apple's id, from 0 (not at all) to `_PLAIN`."""
    if not name or is_generic(name) or _TIME_WORD.search(name):
        return 0
    return _PLAIN if _PLAIN_ID.fullmatch(name) else 2 if re.search(r"\d", name) else 1


def _split_id(name: str) -> tuple[str, str]:
    """The id in a name, and the label that follows it: `12_recon` is 12, and `12_rescan` is 12 again."""
    name = _CONTENT_ENDING.sub("", name.strip(_GAPS))
    ending = _REPEAT_ENDING.search(name) or _TIME_WORD.search(name)
    head = name[: ending.start()].strip(_GAPS) if ending else ""
    # In `12 weeks` the number belongs to the word, and in `12 week 3` it does not.
    counted = ending is not None and ending.re is _TIME_WORD and not re.search(r"\d", name[ending.end() :])
    if (
        ending
        and _PLAIN_ID.fullmatch(head)
        and not (counted and re.match("day|w|month", ending[0], re.IGNORECASE))
    ):
        return head, name[ending.start() :].strip(_GAPS)
    return name, ""


def _joined(*labels: str) -> str:
    return " ".join(label for label in labels if label)

"""The order of DICOM slices and the distance between them, from every field that tells of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.errors import InputError
from core.formats.volumes.dicom_header import DicomSlice
from core.formats.volumes.source import AGREEMENT
from core.wording import listed

UNEVENNESS = 0.1
"""The share of the slice distance by which one gap may differ from the others, apart from rounding."""
MOST_DRIFT = 0.5
"""How far a slice may lie from its place on an even grid, in voxels."""

_EXACT_MM = 1e-6
_AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Stack:
    """`slices` follow the third column of `direction`, and lie `pitch_mm` apart."""

    slices: list[DicomSlice]
    direction: np.ndarray
    pitch_mm: float | None
    notes: tuple[str, ...]


def stack_of(scan: Path, slices: Sequence[DicomSlice]) -> Stack:
    """Orders parallel slices by position, else by SliceLocation, else by number, and refuses any gap."""
    along_row, down_column = np.reshape(slices[0].orientation or _AXIAL, (2, 3))
    direction = np.column_stack([along_row, down_column, np.cross(along_row, down_column)])
    if len({one.position_mm for one in slices if one.position_mm}) > 1:
        return _by_position(scan, slices, direction)
    _refuse_time_points(scan, slices)
    locations = [one.location_mm for one in slices]
    if None in locations or len(set(locations)) == 1:
        return _by_number(scan, slices, direction)
    places = np.array(locations)
    ordered, pitch_mm, notes = _evenly_spaced(scan, slices, places, _rounding_mm(places))
    note = "The slices state no usable positions, so they are stacked by their SliceLocation."
    return Stack(ordered, direction, pitch_mm, (note, *notes))


def _by_position(scan: Path, slices: Sequence[DicomSlice], direction: np.ndarray) -> Stack:
    if lacking := [one.name for one in slices if not one.position_mm]:
        raise InputError(
            f"{scan}: {len(lacking)} of {len(slices)} slices state no position: {listed(lacking)}. "
            "Export the series again."
        )
    positions, normal = np.array([one.position_mm for one in slices]), direction[:, 2]
    if not slices[0].orientation and np.ptp(positions, axis=0).argmax() != 2:
        raise InputError(
            f"{scan}: the slices' positions do not run along z, and no ImageOrientationPatient says how "
            "they lie. Export the series again."
        )
    rounding_mm = np.array([_rounding_mm(axis) for axis in positions.T])
    ordered, pitch_mm, notes = _evenly_spaced(scan, slices, positions @ normal, rounding_mm @ np.abs(normal))
    if not slices[0].orientation:
        notes.append("The slices state no usable orientation. Their positions run along z, as axial ones do.")
    _refuse_shear(scan, ordered, direction, pitch_mm, min(float(np.linalg.norm(rounding_mm)), pitch_mm))
    return Stack(ordered, direction, pitch_mm, tuple(notes))


def _by_number(scan: Path, slices: Sequence[DicomSlice], direction: np.ndarray) -> Stack:
    ordered = sorted(slices, key=lambda one: one.number or 0)
    steps = np.diff([one.number or 0 for one in ordered])
    if odd := np.flatnonzero(steps != 1).tolist():
        pair = f"{ordered[odd[0]].name} and {ordered[odd[0] + 1].name}"
        raise InputError(
            f"{scan}: by their numbers, slices are missing between {pair}. Copy the whole series again."
            if steps[odd[0]]
            else f"{scan}: {pair} differ in neither position nor number, so their order is unknown. Remove "
            "any copies, or export the series again."
        )
    first = ordered[0]
    notes = ["The slices state no usable positions, so they are stacked by number, which may mirror them."]
    field, pitch_mm = next(iter(_stated_pitches(first).items()), ("", None))
    if pitch_mm:
        notes.append(f"The distance between slices is their {field}, {pitch_mm:g} mm.")
    # The standard gives the sign a meaning only for the frames of one file.
    if first.frame is not None and (first.spacing_mm or 0) < 0:
        direction = direction * (1, 1, -1)
    return Stack(ordered, direction, pitch_mm, tuple(notes))


def _stated_pitches(one: DicomSlice) -> dict[str, float]:
    stated = {"SpacingBetweenSlices": one.spacing_mm, "SliceThickness": one.thickness_mm}
    return {field: abs(length) for field, length in stated.items() if length}


def _rounding_mm(coordinates: np.ndarray) -> float:
    """The last decimal place that coordinates use, or 0 if they are constant or not rounded."""
    for decimals in range(5):
        if np.ptp(coordinates) and np.abs(coordinates - coordinates.round(decimals)).max() < _EXACT_MM:
            return 10.0**-decimals
    return 0.0


def _evenly_spaced(
    scan: Path, slices: Sequence[DicomSlice], places: np.ndarray, rounding_mm: float
) -> tuple[list[DicomSlice], float, list[str]]:
    """The slices in order, their distance, and notes."""
    numbers = np.array([one.number or 0 for one in slices])
    rising = places[numbers.argmax()] >= places[numbers.argmin()]
    order = np.lexsort((numbers if rising else -numbers, places))
    ordered, places, steps = [slices[k] for k in order], places[order], np.diff(numbers[order])
    stated, notes = _stated_pitches(ordered[0]), []
    if steps.min() < 0 < steps.max():
        notes.append("The slices are numbered or stored out of order, and were put in order of position.")
    consecutive = bool((np.abs(steps) == 1).all())
    for field, length in stated.items():
        if pitch_mm := _pitch_before_rounding(places, length, rounding_mm, consecutive=consecutive):
            if rounding_mm > AGREEMENT * pitch_mm:
                notes.append(f"The slices' positions are rounded, and fit their {field} of {length:g} mm.")
            return ordered, pitch_mm, notes
    pitch_mm = _measured_pitch(scan, ordered, places, rounding_mm)
    for field, length in list(stated.items())[:1]:
        # Slices often overlap, so only a thickness below their distance is worth a word.
        excess = pitch_mm / length - 1
        if (excess if field == "SliceThickness" else abs(excess)) > AGREEMENT:
            notes.append(
                f"The slices' positions are {pitch_mm:.4g} mm apart. That is used, not their {field} of "
                f"{length:g} mm."
            )
    return ordered, pitch_mm, notes


def _pitch_before_rounding(
    places: np.ndarray, stated_mm: float, rounding_mm: float, *, consecutive: bool
) -> float | None:
    """None unless the places are uneven just as rounding makes them of the stated pitch."""
    if not rounding_mm or np.ptp(np.diff(places)) < _EXACT_MM:
        return None
    # Rounding leaves a multiple of itself even. Where it exceeds the pitch, it could hide a lost slice.
    multiple = abs(stated_mm - rounding_mm * round(stated_mm / rounding_mm)) < _EXACT_MM
    if multiple or (rounding_mm > stated_mm and not consecutive):
        return None
    counts = np.arange(len(places))
    if np.ptp(places - stated_mm * counts) <= rounding_mm + _EXACT_MM:
        return stated_mm
    # The stated pitch may be rounded too, which adds up over many slices.
    fitted_mm = float(np.polyfit(counts, places, 1)[0])
    even = np.ptp(places - fitted_mm * counts) <= rounding_mm + UNEVENNESS * fitted_mm
    return fitted_mm if even and abs(fitted_mm / stated_mm - 1) < AGREEMENT else None


def _measured_pitch(scan: Path, slices: list[DicomSlice], places: np.ndarray, rounding_mm: float) -> float:
    gaps, counts = np.diff(places), np.arange(len(places))
    usual = float(np.quantile(gaps, 0.5, method="lower"))
    if same := np.flatnonzero(gaps <= max(UNEVENNESS * usual, 100 * _EXACT_MM)).tolist():
        _refuse_time_points(scan, slices)
        others = f", as do {len(same) - 1} more pairs" if len(same) > 1 else ""
        raise InputError(
            f"{scan}: {slices[same[0]].name} and {slices[same[0] + 1].name} lie at the same place{others}. "
            "Remove copies, and export each echo or time point on its own."
        )
    # Rounding of half the pitch or more cannot be told from a lost slice.
    allowed = max(UNEVENNESS * usual, rounding_mm if 2 * rounding_mm < gaps.mean() else 0) + _EXACT_MM
    if uneven := np.flatnonzero(np.abs(gaps - usual) > allowed).tolist():
        at = max(uneven, key=lambda k: abs(gaps[k] - usual))
        others = f", with {len(uneven) - 1} more such gaps" if len(uneven) > 1 else ""
        raise InputError(
            f"{scan}: slices are missing or uneven: {slices[at].name} and {slices[at + 1].name} have a gap "
            f"of {gaps[at]:.4g} mm, and most have {usual:.4g} mm{others}. Copy or export the scan again."
        )
    line = np.polyfit(counts, places, 1)
    if np.abs(places - np.polyval(line, counts)).max() > MOST_DRIFT * usual:
        raise InputError(
            f"{scan}: the distance between slices drifts, from {gaps.min():.4g} to {gaps.max():.4g} mm. "
            "Export evenly spaced slices."
        )
    return float(line[0])


def _refuse_time_points(scan: Path, slices: Sequence[DicomSlice]) -> None:
    if (count := len({one.time_point for one in slices} - {None})) > 1:
        raise InputError(f"{scan}: holds {count} time points. Export each as a volume of its own.")


def _refuse_shear(
    scan: Path, slices: list[DicomSlice], direction: np.ndarray, pitch_mm: float, rounding_mm: float
) -> None:
    """Refuses slices that do not lie squarely above each other."""
    sideways = np.array([one.position_mm for one in slices]) @ direction[:, :2]
    line = np.linspace(sideways[0], sideways[-1], len(slices))
    allowed = MOST_DRIFT * abs(min(slices[0].pixel_mm, default=pitch_mm)) + rounding_mm
    if np.linalg.norm(sideways - line, axis=1).max() > allowed:
        off = np.linalg.norm(sideways - np.median(sideways, axis=0), axis=1)
        raise InputError(
            f"{scan}: {slices[off.argmax()].name} lies {off.max():.3g} mm to the side of the other slices. "
            "Export one series with one field of view."
        )
    shift, length = float(np.linalg.norm(line[-1] - line[0])), pitch_mm * (len(slices) - 1)
    if shift > max(AGREEMENT * length, rounding_mm):
        raise InputError(
            f"{scan}: its slices are stacked {np.degrees(np.arctan2(shift, length)):.1f}° off a right angle "
            "(gantry tilt?). Resample it to a square grid."
        )

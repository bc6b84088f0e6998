"""A volume's voxel size, settled from the fields that state it and from what the user gives."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.errors import InputError
from core.formats.volumes.axes import is_cubic
from core.formats.volumes.source import AGREEMENT, VolumeSource

VOXEL_RANGE_MM = (0.0005, 20.0)
WIDEST_FIELD_MM = 320
"""At 1 mm a voxel, which software writes when it knows no size, nobody scans fruit in a wider field."""


def with_stated_sides(source: VolumeSource, **fields: np.ndarray) -> VolumeSource:
    """Gives `source` the sides that header fields state, named and in the order of their authority.

    A field that is unusable, or holds the ones that software fills in, yields to the others.
    """
    usable = {name: sides for name, sides in fields.items() if np.isfinite(sides).all() and sides.all()}
    # Where another field has a side of 1 as well, the ones may be meant.
    ones = {name: np.isclose(np.abs(sides), 1) for name, sides in usable.items()}
    if any(not is_one.any() for is_one in ones.values()):
        usable = {name: sides for name, sides in usable.items() if not ones[name].all()}
    name, sides = next(iter((usable or fields).items()), ("", np.zeros(3)))
    others = [
        other for other in fields if not np.allclose(np.abs(fields[other]), np.abs(sides), rtol=AGREEMENT)
    ]
    i, j, k = (side if side and np.isfinite(side) else None for side in sides.tolist())
    source = replace(source, spacing_mm=(i, j, k))
    if not usable or not others:
        return source
    if any(other in usable for other in others):
        return replace(source, disputed_mm={name: np.abs(sides) for name, sides in usable.items()})
    note = (
        f"The voxel size is from the {name}, as the {' and '.join(others)} holds none, or the default of 1."
    )
    return replace(source, notes=(*source.notes, note))


def with_positive_sides(source: VolumeSource) -> VolumeSource:
    """Turns a negative side into an axis that runs backwards, as ITK does."""
    signs = [-1 if (side or 0) < 0 else 1 for side in source.spacing_mm]
    if min(signs) > 0:
        return source
    i, j, k = (side and abs(side) for side in source.spacing_mm)
    note = "A negative spacing is read as an axis that runs backwards."
    return replace(
        source, spacing_mm=(i, j, k), direction=source.direction * signs, notes=(*source.notes, note)
    )


def in_millimetres(source: VolumeSource, mm_per_unit: Sequence[float]) -> VolumeSource:
    """Converts lengths that are still in the file's units, of which each axis has one."""
    i, j, k = (side and side * factor for side, factor in zip(source.spacing_mm, mm_per_unit, strict=True))
    return replace(
        source,
        spacing_mm=(i, j, k),
        disputed_mm={name: sides * mm_per_unit for name, sides in source.disputed_mm.items()},
        origin_mm=tuple(np.multiply(source.origin_mm, mm_per_unit)),
    )


def settled_spacing(
    path: Path, source: VolumeSource, given_mm: float | None, overrule: bool
) -> tuple[np.ndarray, list[str]]:
    """Returns the sides along i, j and k, and what the user should know of how they were settled."""
    low, high = VOXEL_RANGE_MM
    if given_mm is not None and not low <= given_mm <= high:
        raise InputError(
            f"--voxel-mm {given_mm:g} is outside {low:g} to {high:g}. Give millimetres: 130 µm is 0.13."
        )
    if source.disputed_mm and not (overrule and given_mm and _are_proportional(source.disputed_mm)):
        return _chosen(path, source.disputed_mm, given_mm)
    stated = _tidied(source.spacing_mm)
    placeholder = np.allclose(stated[:2], 1) and (stated[2] == 1 or np.isnan(stated[2]))
    credible = (low <= stated) & (stated <= high)
    if placeholder and (given_mm is not None or max(source.shape) > WIDEST_FIELD_MM):
        credible[:] = False
    contradicted = given_mm is not None and bool(credible[0]) and abs(given_mm / stated[0] - 1) > AGREEMENT
    if credible.all():
        if given_mm is not None and overrule:
            notes = (
                [f"--voxel-mm {given_mm:g} replaces the file's {sides_in_words(stated)}."]
                if contradicted
                else []
            )
            return stated / stated[0] * given_mm, notes
        if contradicted:
            return stated, [
                f"The file's own voxel size, {sides_in_words(stated)}, is used, not --voxel-mm {given_mm:g}."
            ]
        return stated, [
            "The file gives 1 mm voxels, as software does by default. Check that."
        ] if placeholder else []
    if given_mm is not None and (overrule or not contradicted):
        replaced = f"The file's 1 mm is taken for a default, and --voxel-mm {given_mm:g} is used."
        return np.full(3, given_mm), [replaced] if placeholder and given_mm != 1 else []
    if credible[:2].all():
        raise InputError(
            f"{path}: gives a voxel size of {stated[0]:g} mm within a slice, "
            "but no distance between slices. If "
            f"the voxels are cubes, give --voxel-mm {stated[0]:g}; if not, "
            "set the voxel depth and save it again."
        )
    found = (
        "no voxel size"
        if np.isnan(stated).any()
        else f"a voxel size of {sides_in_words(stated)}, which cannot be right"
    )
    raise InputError(
        f"{path}: gives {found}. {''.join(f'{note} ' for note in source.notes)}Give --voxel-mm, or put the "
        "SkyScan reconstruction log or Nikon .xtekct with the slices."
    )


def sides_in_words(spacing_mm: np.ndarray) -> str:
    """Words one side of a cubic voxel, and else all three."""
    return " × ".join(f"{side:.6g}" for side in spacing_mm[: 1 if is_cubic(spacing_mm) else 3]) + " mm"


def _tidied(sides: Iterable[float | None]) -> np.ndarray:
    """Seven digits undo the float32 in which NIfTI holds 0.13."""
    return np.array([float(f"{side:.7g}") if side else np.nan for side in sides])


def _are_proportional(disputed_mm: dict[str, np.ndarray]) -> bool:
    shapes = np.array([sides / sides[0] for sides in disputed_mm.values()])
    return np.allclose(shapes, shapes[0], rtol=AGREEMENT)


def _chosen(
    path: Path, disputed_mm: dict[str, np.ndarray], given_mm: float | None
) -> tuple[np.ndarray, list[str]]:
    """`given_mm` chooses between the fields, by the side in which they differ most."""
    side = int(np.ptp(np.log(list(disputed_mm.values())), axis=0).round(3).argmax())
    both = " and ".join(f"{sides_in_words(sides)} in its {name}" for name, sides in disputed_mm.items())
    name, sides = min(disputed_mm.items(), key=lambda field: abs(field[1][side] - (given_mm or 0)))
    if given_mm is not None and abs(given_mm / sides[side] - 1) <= AGREEMENT:
        return _tidied(sides), [
            f"The file gives voxels of {both}. --voxel-mm {given_mm:g} confirms the {name}."
        ]
    choices = " or ".join(f"{sides[side]:.6g} for the {name}" for name, sides in disputed_mm.items())
    raise InputError(f"{path}: gives voxels of {both}. Give --voxel-mm, to say which is right: {choices}.")

"""The FleX-ray scanner's calibrations, which turn its motor positions into a geometry."""

from dataclasses import dataclass, replace
from datetime import date

from core.ct.geometry import ConeGeometry
from core.errors import InputError
from core.formats.projections.flexray_settings import FlexraySettings

UNBINNED_PIXEL_MM = 0.0748
CENTRE_COLUMN, CENTRE_ROW = 971, 767
CALIBRATED_SCANNER = "CWI"
SIMULATED_SCANNER = "Pomescope simulator"
FROM_SETTINGS = "from-settings"
"""The profile that takes the control program's own calibration: HC, VC and COR."""
OTHER_SCANNER_MM = 2.0
"""The profiles differ from each other by about 1 mm at most, so a larger misfit is another machine's."""


@dataclass(frozen=True)
class Profile:
    """What to add to the motors' positions, from a date on."""

    since: date
    detector_x_mm: float
    source_z_mm: float
    axis_x_mm: float
    roll_deg: float = 0.0

    @property
    def name(self) -> str:
        return f"cwi-flexray-{self.since}"


# The FleX-ray laboratory's measurements, as published in its ts_flexray and flexDATA packages.
_DATED = (
    Profile(date(2019, 4, 24), 24.0, -7.0, -0.5),
    Profile(date(2020, 3, 26), 24.300, -6.086, -0.524, -0.175),
    Profile(date(2022, 5, 31), 24.4203, -6.2281, -0.5010, -0.262),
    Profile(date(2022, 10, 28), 24.0485, -5.7730, -0.5010),
    Profile(date(2023, 8, 21), 24.1215, -6.2917, -0.5405),
    Profile(date(2024, 7, 25), 24.0042, -6.2879, -0.5143),
)
PROFILES = {profile.name: profile for profile in _DATED} | {
    f"{profile.name}-norotation": replace(profile, roll_deg=0.0) for profile in _DATED if profile.roll_deg
}
PROFILE_NAMES = (*sorted(PROFILES), FROM_SETTINGS)


@dataclass(frozen=True)
class Placement:
    geometry: ConeGeometry
    profile: str | None
    notes: tuple[str, ...] = ()


def profile_on(day: date) -> Profile:
    """Chooses the last profile that was measured by that day, or the first of all."""
    return next((profile for profile in reversed(_DATED) if profile.since <= day), _DATED[0])


def roi_shift_mm(roi: tuple[int, ...]) -> tuple[float, float]:
    """Computes the shift from the detector's middle to that of the region read out, in columns and rows."""
    left, top, right, bottom = roi
    columns, rows = (left + right) // 2 - CENTRE_COLUMN, (top + bottom) // 2 - CENTRE_ROW
    return columns * UNBINNED_PIXEL_MM, rows * UNBINNED_PIXEL_MM


def placed(centred: ConeGeometry, settings: FlexraySettings, profile: str | None) -> Placement:
    """Gives `centred` its offsets and roll, by the named profile or else by the one that suits the scan."""
    own = _by_centres(centred, settings)
    if profile == FROM_SETTINGS or (profile is None and settings.scanner == SIMULATED_SCANNER):
        if own is None:
            raise InputError(f"{settings.path}: lacks HC, VC or COR. Choose a dated profile with --profile.")
        return Placement(own, FROM_SETTINGS)
    if settings.motors is None or settings.roi is None:
        reason = "lacks the motor positions or the ROI that a profile needs"
        if profile is not None:
            raise InputError(f"{settings.path}: {reason}. Leave out --profile.")
        if own is None:
            return Placement(
                centred, None, (f"{settings.path.name} {reason}; the beam is taken as centred.",)
            )
        return _own_instead(own, f"{settings.path.name} {reason}")
    if profile is not None:
        return _by_motors(centred, settings.motors, settings.roi, profile, own)
    if settings.scan_date is None:
        if own is None:
            raise InputError(f"{settings.path}: has no date to choose a profile by. Name one with --profile.")
        return _own_instead(own, f"{settings.path.name} has no date to choose a profile by")
    dated = _by_motors(centred, settings.motors, settings.roi, profile_on(settings.scan_date).name, own)
    if own and settings.scanner not in (None, CALIBRATED_SCANNER):
        offsets = ("axis_offset_mm", "detector_x_mm", "detector_z_mm")
        if any(
            abs(getattr(own, name) - getattr(dated.geometry, name)) > OTHER_SCANNER_MM for name in offsets
        ):
            return _own_instead(own, f"The profiles do not fit the scanner '{settings.scanner}'")
    return dated


def _own_instead(own: ConeGeometry, reason: str) -> Placement:
    return Placement(own, FROM_SETTINGS, (f"{reason}; the settings' HC, VC and COR were used.",))


def _by_motors(
    centred: ConeGeometry,
    motors: tuple[float, ...],
    roi: tuple[int, ...],
    name: str,
    own: ConeGeometry | None,
) -> Placement:
    tra_tube, tra_obj, tra_det, ver_tube, ver_det = motors
    profile = PROFILES[name]
    shift_x, shift_z = roi_shift_mm(roi)
    above_source = ver_det - (ver_tube + profile.source_z_mm)
    notes: tuple[str, ...] = ()
    # The laboratory's software raises the detector as the ROI's rows grow, though rows run downwards.
    if own and abs(above_source - shift_z - own.detector_z_mm) < abs(shift_z) / 2:
        shift_z = -shift_z
        notes = ("The ROI is off centre vertically; it was placed on the side that VC shows.",)
    geometry = replace(
        centred,
        axis_offset_mm=tra_obj + profile.axis_x_mm - tra_tube,
        detector_x_mm=tra_det + shift_x + profile.detector_x_mm - tra_tube,
        detector_z_mm=above_source + shift_z,
        roll_deg=profile.roll_deg,
    )
    return Placement(geometry, name, notes)


def later_binning(settings: FlexraySettings) -> float:
    """Divides the pixel by the one that `Voxel size` implies: over 1 if the images were reduced later."""
    voxel_mm = settings.pixel_mm * settings.source_to_axis_mm / settings.source_to_detector_mm
    return voxel_mm / (settings.voxel_mm or voxel_mm)


def _by_centres(centred: ConeGeometry, settings: FlexraySettings) -> ConeGeometry | None:
    if settings.centres is None or not any(settings.centres):
        return None
    # Whoever reduces a scan and leaves `Voxel size` as it was leaves these too.
    pixel_mm = centred.pixel_mm / max(round(later_binning(settings)), 1)
    from_left, from_top, axis_from_left = (pixels * pixel_mm for pixels in settings.centres)
    return replace(
        centred,
        axis_offset_mm=(axis_from_left - from_left)
        * settings.source_to_axis_mm
        / settings.source_to_detector_mm,
        detector_x_mm=centred.columns / 2 * centred.pixel_mm - from_left,
        detector_z_mm=from_top - centred.rows / 2 * centred.pixel_mm,
        roll_deg=settings.roll_deg or 0.0,
    )

"""FLIR's FFF records, alone (.fff), one after another (.seq, .csq) or inside a radiometric JPEG.

Offsets are those of ExifTool's FLIR tag tables.
"""

import math
import struct
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import imagecodecs
import numpy as np

from core.formats.thermal.camera_settings import (
    usable,
    usable_emissivity,
    usable_surroundings_c,
    usable_transmission,
)
from core.formats.thermal.frame_times import elapsed_s
from core.formats.thermal.limits import check_size
from core.formats.thermal.units import ZERO_C_IN_K
from core.formats.thermal.unreadable import UnreadableError, damaged
from core.thermal.thermogram import Thermogram

FFF = b"FFF\0"
RAW_DATA, CAMERA_INFO = 0x01, 0x20
COLDEST_C = -100.0
"""Clear sky can give less signal than any temperature would; such pixels get this value."""

_ORIENTATION = 0x42E
"""After compass, pitch and roll. ExifTool does not list it; it was found in a FLIR C2 held on its side."""
_APP1, _START_OF_SCAN = 0xE1, 0xDA
_END_OF_JPEG, _MOST_PADDING = b"\xff\xd9", 8


@dataclass(frozen=True)
class _Planck:
    r1: float
    b: float
    f: float
    offset: int
    r2: float

    def radiance(self, temperature_c: float) -> float:
        """In counts, plus the offset."""
        return self.r1 / (self.r2 * (math.exp(self.b / (temperature_c + ZERO_C_IN_K)) - self.f))

    def temperature_c(self, radiance: np.ndarray) -> np.ndarray:
        ratio = self.r1 / self.r2 / np.maximum(radiance, self.radiance(COLDEST_C)) + self.f
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.b / np.log(ratio) - ZERO_C_IN_K


def records_in_jpeg(data: bytes) -> bytes:
    """Joins the FFF block that is spread over APP1 segments. It is empty for an ordinary picture."""
    parts, expected, position = {}, 0, 2
    while (marker := data[position : position + 2]) != bytes([0xFF, _START_OF_SCAN]):
        if len(marker) < 2 or marker[0] != 0xFF:
            raise damaged("the JPEG breaks off before its picture")
        if marker[1] == 0xFF:
            position += 1
            continue
        end = position + 2 + int.from_bytes(data[position + 2 : position + 4])
        if marker[1] == _APP1 and data[position + 4 : position + 9] == b"FLIR\0" and end <= len(data):
            index, last = struct.unpack_from("BB", data, position + 10)
            parts[index], expected = data[position + 12 : end], last + 1
        position = end
    if len(parts) < expected:
        raise damaged(f"{len(parts)} of its {expected} FLIR segments are there")
    if parts and data.find(_END_OF_JPEG, position) < 0:
        raise damaged("the JPEG has no end")
    return b"".join(parts[index] for index in sorted(parts))


def read_fff(data: bytes) -> Thermogram:
    """Reads one FFF block as an image, or several as a sequence, in °C."""
    frames: list[Thermogram] = []
    start = 0
    while start >= 0:
        records, end = _records(data, start)
        if RAW_DATA not in records or CAMERA_INFO not in records:
            raise UnreadableError(
                "is a FLIR file without temperatures or their calibration. Save it as a radiometric image."
            )
        frames.append(_frame(records[RAW_DATA], records[CAMERA_INFO]))
        check_size(len(frames), *frames[-1].still.shape)
        if frames[-1].still.shape != frames[0].still.shape:
            raise damaged(f"frame {len(frames)} differs in size from the first")
        start = data.find(FFF, end)
    return replace(
        frames[0],
        frames=np.concatenate([frame.frames for frame in frames]),
        times_s=elapsed_s([frame.captured for frame in frames]),
    )


def _records(data: bytes, start: int) -> tuple[dict[int, bytes], int]:
    """One frame's records by type, and where the last of them ends."""
    versions = {order: struct.unpack_from(f"{order}I", data, start + 0x14)[0] for order in "<>"}
    order = next((order for order, version in versions.items() if 100 <= version < 200), None)
    if order is None or not data.startswith(FFF, start):
        raise UnreadableError("has a FLIR layout that is not known. Export it as CSV from FLIR's software.")
    directory, count = struct.unpack_from(f"{order}II", data, start + 0x18)
    records: dict[int, bytes] = {}
    end = start + directory + 32 * count
    if end > len(data):
        raise damaged("its list of records is cut off")
    for entry in range(start + directory, end, 32):
        kind, offset, length = struct.unpack_from(f"{order}H10xII", data, entry)
        if kind:
            end = max(end, start + offset + length)
        if kind in (RAW_DATA, CAMERA_INFO) and kind not in records:
            records[kind] = data[start + offset : start + offset + length]
    # The padding after a sequence's last JPEG-LS frame may be absent.
    if end > len(data) + (_MOST_PADDING if data.endswith(_END_OF_JPEG) else 0):
        raise damaged(f"{end - len(data):,} bytes are missing")
    return records, end


def _byte_order(record: bytes) -> str:
    """Each record starts with a small number, in its own byte order."""
    return "<" if struct.unpack_from("<H", record)[0] < 0x100 else ">"


def _counts(record: bytes) -> np.ndarray:
    order = _byte_order(record)
    width, height = struct.unpack_from(f"{order}HH", record, 2)
    check_size(1, height, width)
    pixels = record[32:]
    if pixels.startswith(b"\x89PNG"):
        counts = imagecodecs.png_decode(pixels, out=np.empty((height, width), np.uint16))
        # Most cameras swap the bytes and some do not, and no field says which. The wrong order is noise.
        return min(counts, counts.byteswap(), key=_roughness)
    if pixels.startswith(b"\xff\xd8"):
        return imagecodecs.jpegls_decode(pixels, out=np.empty((height, width), np.uint16))
    if len(pixels) < 2 * width * height:
        raise damaged(f"it has {len(pixels):,} bytes for {width} x {height} pixels")
    return np.frombuffer(pixels, f"{order}u2", width * height).reshape(height, width)


def _roughness(counts: np.ndarray) -> int:
    return int(np.abs(np.diff(counts[::4].astype(np.int32))).sum())


def _frame(raw: bytes, info: bytes) -> Thermogram:
    order = _byte_order(info)
    notes: list[str] = []
    planck = _Planck(
        *struct.unpack_from(f"{order}3f", info, 0x58), *struct.unpack_from(f"{order}if", info, 0x308)
    )
    if not (planck.r1 > 0 and planck.r2 > 0 and 500 < planck.b < 10_000 and abs(planck.f) < 100):
        raise UnreadableError("has no usable Planck calibration. Export it as CSV from FLIR's software.")
    emissivity, distance_m, *kelvins, window, humidity = struct.unpack_from(f"{order}6f4xf", info, 0x20)
    emissivity, window = usable_emissivity(emissivity, notes), usable_transmission(window, notes)
    reflected_c = usable_surroundings_c("reflected", kelvins[0] - ZERO_C_IN_K, notes)
    air_c = usable_surroundings_c("air", kelvins[1] - ZERO_C_IN_K, notes)
    window_c = usable_surroundings_c("window", kelvins[2] - ZERO_C_IN_K, notes) if window < 1 else air_c
    distance_m = usable("distance (m)", distance_m, (0, 10_000), 0.0, notes)
    humidity = usable("humidity", humidity / 100 if humidity > 2 else humidity, (0, 1), 0.5, notes)
    air = _air_transmission(distance_m, humidity, air_c, struct.unpack_from(f"{order}5f", info, 0x70))
    air = usable("air transmission", air, (0.01, 1.001), 1.0, notes)

    stray = (1 - window) * planck.radiance(window_c) + window * (
        (1 - air) * planck.radiance(air_c) + air * (1 - emissivity) * planck.radiance(reflected_c)
    )
    radiance = (_counts(raw).astype(np.float32) + (planck.offset - stray)) / (emissivity * air * window)
    (field_of_view_deg,) = struct.unpack_from(f"{order}f", info, 0x1B4)
    return Thermogram(
        np.rot90(planck.temperature_c(radiance), _quarter_turns(info, order))[None],
        captured=_captured(info, order),
        distance_m=distance_m or None,
        field_of_view_deg=field_of_view_deg if 1 < field_of_view_deg < 150 else None,
        notes=tuple(notes),
    )


def _air_transmission(
    distance_m: float, humidity: float, air_c: float, constants: tuple[float, ...]
) -> float:
    """Over the whole path at once, as FLIR Tools has it."""
    alpha1, alpha2, beta1, beta2, x = constants
    water = humidity * math.exp(1.5587 + 0.06939 * air_c - 0.00027816 * air_c**2 + 6.8455e-7 * air_c**3)
    first, second = (
        math.exp(-math.sqrt(distance_m) * (alpha + beta * math.sqrt(water)))
        for alpha, beta in ((alpha1, beta1), (alpha2, beta2))
    )
    return x * first + (1 - x) * second


def _quarter_turns(info: bytes, order: str) -> int:
    """The sensor's rows are stored unturned. FLIR Tools turns them half round if the camera was turned."""
    degrees = struct.unpack_from(f"{order}h", info, _ORIENTATION)[0] if len(info) > _ORIENTATION + 1 else 0
    return 2 if degrees in (-270, -180, -90, 90, 180, 270) else 0


def _captured(info: bytes, order: str) -> datetime | None:
    if len(info) < 0x38E:
        return None
    seconds, milliseconds, minutes_west = struct.unpack_from(f"{order}IIh", info, 0x384)
    since_epoch = timedelta(seconds=seconds, milliseconds=milliseconds & 0xFFFF, minutes=-minutes_west)
    return datetime(1970, 1, 1) + since_epoch if seconds else None

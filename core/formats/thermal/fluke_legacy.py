"""Fluke's older .is2: a big-endian list of (type, size), and then those blocks one after another."""

import struct
from datetime import datetime, timedelta

import numpy as np

from core.formats.thermal.fluke_calibration import Band, temperatures_c, unknown_layout
from core.formats.thermal.limits import check_size
from core.formats.thermal.unreadable import damaged
from core.thermal.thermogram import Thermogram

LEGACY = b"\x00\x01\x00\x01"
PIXELS, SETTINGS, CALIBRATION = 0x17, 0x42, 0x44
BAND_STEPS_PER_C = 32


def read_legacy_is2(data: bytes) -> Thermogram:
    """Reads the temperatures in an .is2 file of the older kind."""
    blocks = _blocks(data)
    if not {PIXELS, SETTINGS, CALIBRATION} <= blocks.keys():
        raise unknown_layout("the older kind, without plain 16-bit pixels")
    height, width, bits = struct.unpack_from(">3H", blocks[PIXELS], 2)
    if bits != 16 or len(blocks[PIXELS]) != 12 + 2 * height * width:
        raise unknown_layout("its pixels do not fit its size")
    check_size(1, height, width)
    if struct.unpack_from(">HH", blocks[SETTINGS], 10) != (width, height):
        raise unknown_layout("its settings are arranged differently")
    background_c, emissivity = struct.unpack_from(">ff", blocks[SETTINGS], 18)
    values, notes = temperatures_c(
        np.frombuffer(blocks[PIXELS], ">i2", offset=12).reshape(1, height, width),
        _bands(blocks[CALIBRATION]),
        emissivity=emissivity,
        background_c=background_c,
        transmission=1.0,
    )
    return Thermogram(values, captured=_captured(blocks[SETTINGS]), notes=notes)


def _blocks(data: bytes) -> dict[int, bytes]:
    (count,) = struct.unpack_from(">H", data, 8)
    position = 10 + 6 * count
    blocks = {}
    for kind, size in struct.iter_unpack(">HI", data[10:position]):
        blocks[kind] = data[position : position + size]
        position += size
    if position > len(data):
        raise damaged(f"{position - len(data):,} bytes are missing")
    return blocks


def _bands(block: bytes) -> list[Band]:
    (count,) = struct.unpack_from(">H", block, 40)
    if len(block) != 42 + 16 * count:
        raise unknown_layout("its calibration is arranged differently")
    return [
        Band(start / BAND_STEPS_PER_C, a, b, c) for start, a, b, c in struct.iter_unpack(">h2x3f", block[42:])
    ]


def _captured(settings: bytes) -> datetime | None:
    try:
        year, month, day, milliseconds = struct.unpack_from(">HBBI", settings, 58)
        return datetime(year, month, day) + timedelta(milliseconds=milliseconds)
    except (ValueError, struct.error):
        return None

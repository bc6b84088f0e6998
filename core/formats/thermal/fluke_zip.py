"""Fluke's ZIP kind of .is2, whose settings and calibration are protobuf messages."""

import io
import json
import zipfile
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message, message_factory

from core.formats.thermal.fluke_calibration import Band, temperatures_c, unknown_layout
from core.formats.thermal.limits import MOST_IMAGE_BYTES, check_bytes, check_size
from core.formats.thermal.unreadable import damaged
from core.thermal.thermogram import Thermogram

IMAGE_INFO = "Images/Main/IRImageInfo.gpbenc"
COUNTS = "Images/Main/IR.data"
CALIBRATION = "CalibrationData.gpbenc"
TENTHS = "CalTempDataRex.gpbenc"
PROPERTIES = "ImageProperties.json"

# Fluke publishes no schema. These are the fields that we need, by number; the names are ours.
_SCHEMA = {
    "Info": {
        1: "int32 key_a",
        2: "int32 key_b",
        4: "int32 double_width",
        5: "int32 double_height",
        10: "float emissivity",
        11: "float background_c",
        12: "float transmission",
    },
    "Calibration": {3: "repeated Table tables"},
    "Table": {1: "int32 key_a", 2: "int32 key_b", 9: "repeated Band bands"},
    "Band": {1: "float from_c", 3: "float c", 4: "float b", 5: "float a"},
    "Tenths": {4: "Pixels pixels"},
    "Pixels": {11: "repeated int32 tenths_c"},
}


def read_zip_is2(data: bytes) -> Thermogram:
    """Reads the temperatures in an .is2 file of the ZIP kind."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), MOST_IMAGE_BYTES, "unpacks to")
        names = set(archive.namelist())
        if {IMAGE_INFO, COUNTS, CALIBRATION} <= names:
            values, notes = _from_counts(archive)
        elif {IMAGE_INFO, TENTHS} <= names:
            values = _from_tenths(archive)
            notes = ("this kind of .is2 has not been checked against Fluke's own export",)
        else:
            raise unknown_layout("an archive without the usual pixels and calibration")
        return Thermogram(values, captured=_captured(archive), notes=notes)


def _from_counts(archive: zipfile.ZipFile) -> tuple[np.ndarray, tuple[str, ...]]:
    info = _parsed(archive, IMAGE_INFO, "Info")
    # The first row is a header.
    width, height = info.double_width // 2, info.double_height // 2 - 1
    size = archive.getinfo(COUNTS).file_size
    if size != 2 * width * (height + 1) or not info.HasField("emissivity"):
        raise unknown_layout(f"{size:,} bytes of pixels and their description do not fit, or are truncated")
    check_size(1, height, width)
    tables = _parsed(archive, CALIBRATION, "Calibration").tables
    if len(tables) > 1:
        tables = [table for table in tables if (table.key_a, table.key_b) == (info.key_a, info.key_b)]
    if len(tables) != 1:
        raise unknown_layout(f"{len(tables)} calibration tables fit the image")
    return temperatures_c(
        np.frombuffer(_member(archive, COUNTS), "<u2", offset=2 * width).reshape(1, height, width),
        [Band(band.from_c, band.a, band.b, band.c) for band in tables[0].bands],
        emissivity=info.emissivity,
        background_c=info.background_c,
        transmission=info.transmission if info.HasField("transmission") else 1.0,
    )


def _from_tenths(archive: zipfile.ZipFile) -> np.ndarray:
    info = _parsed(archive, IMAGE_INFO, "Info")
    width, height = info.double_width // 2, info.double_height // 2
    tenths = _parsed(archive, TENTHS, "Tenths").pixels.tenths_c
    if not tenths or len(tenths) != width * height:
        raise unknown_layout(f"{len(tenths):,} temperatures for {width} x {height} pixels")
    check_size(1, height, width)
    return np.array(tenths, np.float32).reshape(1, height, width) / 10


def _captured(archive: zipfile.ZipFile) -> datetime | None:
    """SmartView notes the time when it saves a file. Otherwise the archive's own time is the camera's."""
    try:
        if PROPERTIES not in archive.namelist():
            return datetime(*archive.getinfo(IMAGE_INFO).date_time)
        properties = json.loads(_member(archive, PROPERTIES))
        return datetime.fromisoformat(properties["IRPROP_THERMAL_IMAGE_CAPTURE_DATE_TIME"]).replace(
            tzinfo=None
        )
    except (KeyError, TypeError, ValueError):
        return None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than the size that the archive declares, which has been checked."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _parsed(archive: zipfile.ZipFile, name: str, kind: str) -> Any:
    try:
        return _message_classes()[kind].FromString(_member(archive, name))
    except message.DecodeError as error:
        raise damaged(f"{name} cannot be decoded") from error


@cache
def _message_classes() -> dict[str, Any]:
    field_kinds = descriptor_pb2.FieldDescriptorProto
    scalars = {"int32": field_kinds.TYPE_INT32, "float": field_kinds.TYPE_FLOAT}
    file = descriptor_pb2.FileDescriptorProto(name="is2.proto")
    for message_name, fields in _SCHEMA.items():
        described = file.message_type.add(name=message_name)
        for number, declaration in fields.items():
            *repeated, kind, name = declaration.split()
            described.field.add(
                name=name,
                number=number,
                label=field_kinds.LABEL_REPEATED if repeated else field_kinds.LABEL_OPTIONAL,
                type=scalars.get(kind, field_kinds.TYPE_MESSAGE),
                type_name=None if kind in scalars else f".{kind}",
            )
    return message_factory.GetMessages([file])

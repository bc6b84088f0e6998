import io
import struct

import pytest
from PIL import ExifTags, Image

import pomescope
from core.errors import InputError
from core.formats.thermal.reader import read_thermal, reason_to_skip

PICTURE = Image.radial_gradient("L").resize((160, 120)).convert("RGB")


def jpeg(make, marker=0xE3, segment=b""):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Make] = make
    PICTURE.save(
        file, "JPEG", exif=exif, extra=bytes([0xFF, marker]) + (len(segment) + 2).to_bytes(2) + segment
    )
    return file.getvalue()


def bitmap(added):
    PICTURE.save(file := io.BytesIO(), "BMP")
    return file.getvalue() + bytes(added)


@pytest.mark.parametrize(
    ("data", "maker"),
    [
        (jpeg("DJI", 0xE3, bytes(38_400)), "DJI"),
        (jpeg("DJI", 0xE4, bytes(38_400)), "DJI"),
        (jpeg("DJI"), None),
        (jpeg("Canon", 0xE3, bytes(38_400)), None),
        (jpeg("", 0xE2, b"\0\2\2\0IJPEG\0"), "InfiRay"),
        (jpeg("") + struct.pack("<4s8xII24x", b"HDRI", 16, 12) + bytes(384), "HIKMICRO"),
        (jpeg("") + b"HDRI" + bytes(400), None),
        (bitmap(160 * 120 + 538), "UNI-T"),
        (bitmap(0), None),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else value,
)
def test_radiometric_files_are_told_from_pictures(tmp_path, data, maker):
    (tmp_path / "a.jpg").write_bytes(data)
    assert read_thermal(tmp_path / "a.jpg").unread_maker == maker


def test_a_file_of_another_maker_is_called_radiometric(tmp_path):
    (file := tmp_path / "a.BMT").write_bytes(bitmap(0))
    assert "radiometric Testo" in reason_to_skip(file)
    with pytest.raises(InputError, match="radiometric Testo"):
        pomescope.create(tmp_path / "study").import_thermal(file)


def test_an_import_says_how_to_get_their_temperatures(tmp_path):
    (tmp_path / "camera").mkdir()
    for number in range(2):
        (tmp_path / "camera" / f"{number}.jpg").write_bytes(jpeg("DJI", 0xE3, bytes([number]) * 38_400))
    study = pomescope.create(tmp_path / "study")
    notes = " ".join(study.import_thermal(tmp_path / "camera").notes)
    assert "2 radiometric DJI file(s) do hold temperatures" in notes
    assert "no temperatures" not in notes
    with pytest.raises(InputError, match="Export them as text"):
        study.export_thermal("0.jpg", tmp_path / "out.csv")

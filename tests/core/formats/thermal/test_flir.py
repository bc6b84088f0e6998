import struct
from datetime import datetime

import numpy as np
import pytest

from benchmarks.thermal_files import flir_frame, flir_jpeg
from benchmarks.thermal_readers import worst_error_c
from core.errors import InputError
from core.formats.thermal.reader import read_thermal

TRUTH = np.add.outer(np.linspace(5, 20, 180), np.linspace(0, 25, 240))


def read(tmp_path, data, name="image.jpg"):
    (tmp_path / name).write_bytes(data)
    return read_thermal(tmp_path / name)


@pytest.mark.parametrize("storage", ["raw", "png", "swapped png", "jpeg-ls"])
@pytest.mark.parametrize("order", "<>")
def test_every_storage_and_byte_order_gives_the_planted_temperatures(tmp_path, storage, order):
    image = read(
        tmp_path, flir_jpeg(flir_frame(TRUTH, storage=storage, order=order, emissivity=0.8, window=0.9))
    )
    assert np.abs(image.still - TRUTH).max() < 0.01
    assert (image.captured, image.field_of_view_deg, image.notes) == (datetime(2024, 1, 8, 9), 25, ())


def test_humidity_may_be_a_percentage(tmp_path):
    dry, damp, percent = (
        read(tmp_path, flir_jpeg(flir_frame(TRUTH, distance_m=20, humidity=h))).still for h in (0.1, 0.8, 80)
    )
    assert np.abs(damp - percent).max() < 1e-3 < 0.1 < np.abs(damp - dry).max()


def test_a_nonsense_setting_is_replaced_and_noted(tmp_path):
    frame = bytearray(flir_frame(TRUTH, reflected_c=20))
    struct.pack_into("<f", frame, 128 + 0x28, 298 + 273.15)
    image = read(tmp_path, flir_jpeg(bytes(frame)))
    assert np.abs(image.still - TRUTH).max() < 0.01
    assert "reflected temperature (°C) of 298" in image.notes[0]


def test_a_seq_file_gives_frames_and_their_times(tmp_path):
    frames = [flir_frame(TRUTH - s, storage="raw", captured=datetime(2024, 1, 8, 9, 0, s)) for s in (0, 1, 3)]
    sequence = read(tmp_path, b"".join(frames), "cooling.seq")
    assert sequence.times_s.tolist() == [0, 1, 3]
    assert np.abs(sequence.frames[2] - (TRUTH - 3)).max() < 0.01
    with pytest.raises(InputError, match=r"cooling\.seq: is truncated"):
        read(tmp_path, b"".join(frames)[:-100], "cooling.seq")


@pytest.mark.parametrize("kept", [0, 9, 1000, 70_000, -3])
def test_a_truncated_jpeg_is_refused(tmp_path, kept):
    with pytest.raises(InputError, match=r"image\.jpg: is truncated"):
        read(tmp_path, flir_jpeg(flir_frame(TRUTH, storage="raw"))[:kept])


def test_real_files_match_flir_tools(real_data):
    errors = [worst_error_c(path) for path in (real_data / "thermal/flir").glob("*.jpg")]
    assert errors.count(None) == 1
    assert max(filter(None, errors)) < 0.02


def test_a_turned_camera_gives_an_image_that_lies_like_its_enlarged_export(real_data):
    file = real_data / "thermal/flir/AFCIs_Infrared.jpg"
    export = read_thermal(file.with_suffix(".csv")).still.reshape(60, 4, 80, 4).mean(axis=(1, 3))
    assert np.corrcoef(read_thermal(file).still.ravel(), export.ravel())[0, 1] > 0.98


def test_a_csq_file_may_lack_its_last_padding(tmp_path):
    frame = bytearray(flir_frame(TRUTH, storage="jpeg-ls", order="<"))
    entry = next(at for at in (64, 96) if 1 in frame[at : at + 2])
    struct.pack_into(">I", frame, entry + 16, struct.unpack_from(">I", frame, entry + 16)[0] + 4)
    sequence = read(tmp_path, bytes(frame) + bytes(4) + bytes(frame), "cooling.csq")
    assert np.abs(sequence.frames - [TRUTH, TRUTH]).max() < 0.01

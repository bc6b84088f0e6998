"""Camera files made from known temperatures, for timing and testing the readers."""

import io
import struct
from datetime import datetime

import imagecodecs
import numpy as np
from PIL import Image

R1, B, F, OFFSET, R2 = 15_000.0, 1400.0, 1.0, -5000, 0.011
SEGMENT_BYTES = 60_000


def flir_frame(
    temperature_c: np.ndarray,
    *,
    storage: str = "swapped png",
    order: str = "<",
    emissivity: float = 0.95,
    reflected_c: float = 22.0,
    window: float = 1.0,
    humidity: float = 0.5,
    distance_m: float = 0.0,
    orientation_deg: int = 0,
    captured: datetime = datetime(2024, 1, 8, 9),
) -> bytes:
    """An FFF block. `storage` is raw, png, swapped png or jpeg-ls. The counts leave the air out."""

    def radiance(celsius: np.ndarray | float) -> np.ndarray:
        return R1 / (R2 * (np.exp(B / (np.asarray(celsius, float) + 273.15)) - F))

    seen = emissivity * radiance(temperature_c) + (1 - emissivity) * radiance(reflected_c)
    counts = np.rint(window * seen + (1 - window) * radiance(20) - OFFSET).astype(np.uint16)
    if storage == "raw":
        pixels = counts.astype(f"{order}u2").tobytes()
    elif storage == "jpeg-ls":
        pixels = bytes(imagecodecs.jpegls_encode(counts))
    else:
        pixels = bytes(
            imagecodecs.png_encode(counts.byteswap() if storage == "swapped png" else counts, level=1)
        )
    raw = struct.pack(f"{order}3H26x", 2, *counts.shape[::-1]) + pixels
    info = bytearray(2476)
    for offset, layout, values in (
        (0, "H", [2]),
        (0x20, "6f4xf", [emissivity, distance_m, reflected_c + 273.15, 293.15, 293.15, window, humidity]),
        (0x58, "3f", [R1, B, F]),
        (0x70, "5f", [0.006569, 0.01262, -0.002276, -0.00667, 1.9]),
        (0x1B4, "f", [25]),
        (0x308, "if", [OFFSET, R2]),
        (0x42E, "h", [orientation_deg]),
        (0x384, "IIh", [int((captured - datetime(1970, 1, 1)).total_seconds()) - 3600, 0, -60]),
    ):
        struct.pack_into(order + layout, info, offset, *values)
    header = b"FFF\0" + struct.pack(">16x3I32x", 100, 64, 2)
    directory = struct.pack(">" + "H10xII12x" * 2, 0x20, 128, len(info), 1, 128 + len(info), len(raw))
    return header + directory + info + raw


def flir_jpeg(frame: bytes) -> bytes:
    picture = io.BytesIO()
    Image.new("RGB", (32, 24)).save(picture, "jpeg")
    parts = [frame[start : start + SEGMENT_BYTES] for start in range(0, len(frame), SEGMENT_BYTES)]
    segments = b"".join(
        struct.pack(">HH5s3B", 0xFFE1, len(part) + 10, b"FLIR", 1, index, len(parts) - 1) + part
        for index, part in enumerate(parts)
    )
    return picture.getvalue()[:2] + segments + picture.getvalue()[2:]


def smartview_text(temperature_c: np.ndarray) -> bytes:
    """As SmartView saves it in a locale with decimal commas: UTF-16, °F, and numbered rows and columns."""
    width = temperature_c.shape[1]
    lines = [
        "All temperatures in °F.",
        "",
        "C:\\trial\\image.is2",
        "",
        "\t".join(["", *map(str, range(1, width + 1)), ""]),
    ]
    layout = "%d\t" + "%.1f\t" * width
    rows = enumerate((temperature_c * 1.8 + 32).tolist(), start=1)
    lines += [(layout % (number, *row)).replace(".", ",") for number, row in rows]
    return "\r\n".join([*lines, ""]).encode("utf-16")

"""The numbers that a DICOM file stores, unscaled. This module is pydicom's plugin for the JPEG family."""

from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import get_decoder, pixel_array
from pydicom.pixels.decoders.base import DecodeRunner

from core.formats.volumes.source import reading

_CODECS: dict[str, Callable[..., np.ndarray]] = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, imagecodecs.jpeg_decode),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, imagecodecs.jpegls_decode),
    **dict.fromkeys(
        (uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
        imagecodecs.jpeg2k_decode,
    ),
}
_PLUGIN = "imagecodecs"


def open_pixels(path: Path) -> pydicom.Dataset:
    """Reads a whole file, and leaves its pixels packed."""
    with reading(path):
        dataset = pydicom.dcmread(path, force=True)
    if not dataset.file_meta.get("TransferSyntaxUID"):
        little = dataset.original_encoding[1]
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        )
    return dataset


def frame_pixels(path: Path, dataset: pydicom.Dataset, frame: int) -> np.ndarray:
    """Unpacks one frame of the `dataset` that `open_pixels` made of `path`."""
    plugin = _PLUGIN if dataset.file_meta.TransferSyntaxUID in _CODECS else ""
    with reading(path):
        return pixel_array(dataset, index=frame, decoding_plugin=plugin)


def is_available(syntax: str) -> bool:
    """Tells pydicom which transfer syntaxes `decode` takes."""
    return syntax in _CODECS


def decode(packed: bytes, runner: DecodeRunner) -> bytes:
    """Unpacks a frame for pydicom, into a buffer that a stream which claims more cannot outgrow."""
    shape, size = (runner.rows, runner.columns), runner.bits_allocated // 8
    room = np.empty(runner.rows * runner.columns * size, np.uint8)
    pixels = _CODECS[runner.transfer_syntax](packed, out=room.data)
    if pixels.shape != shape:
        raise ValueError(f"a compressed frame has the shape {pixels.shape}, and its header says {shape}")
    return pixels.astype(f"<u{size}").tobytes()


for _syntax in _CODECS:
    get_decoder(_syntax).add_plugin(_PLUGIN, (__name__, "decode"))

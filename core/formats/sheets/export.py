"""Tables for other software: CSV, Parquet and Excel, in which users' text stays text."""

import io
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from core.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
CONTROL_CHARACTERS = "[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\ufffe\uffff]"
COLUMN_WIDTH = 16
"""Excel shows a date that does not fit as ####."""


def encoder_for(path: Path) -> Callable[[pd.DataFrame], bytes]:
    """Chooses the encoder of the format that `path` ends in."""
    if encode := ENCODERS.get(path.suffix.lower()):
        return encode
    raise InputError(f"{path}: not a kind of table file. End the name in .csv, .parquet or .xlsx.")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Encodes a table as CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    guarded = table.rename(columns=_guarded)
    for column in guarded.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = guarded[column].astype(object).map(_guarded)
    text = guarded.to_csv(index=False, lineterminator="\n")
    # Excel reads UTF-8 only after a byte-order mark, which scripts would rather not meet without need.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def matrix_bytes(values: np.ndarray) -> bytes:
    """Encodes a matrix as comma-separated numbers without a header, with empty cells for NaN."""
    return bytes(pd.DataFrame(values).to_csv(header=False, index=False, float_format="%.4f").encode())


def _parquet_bytes(table: pd.DataFrame) -> bytes:
    return bytes(table.to_parquet(index=False))


def _excel_bytes(table: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    # The format cannot hold control characters.
    legal = table.replace(CONTROL_CHARACTERS, " ", regex=True)
    legal = legal.rename(columns=lambda header: re.sub(CONTROL_CHARACTERS, " ", str(header)))
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        legal.to_excel(book, sheet_name="table", index=False, freeze_panes=(1, 0))
        for column in book.sheets["table"].columns:
            book.sheets["table"].column_dimensions[column[0].column_letter].width = COLUMN_WIDTH
            for cell in column:
                if cell.data_type in ("f", "e"):
                    cell.data_type = "s"
    return file.getvalue()


def _guarded(value: object) -> object:
    if isinstance(value, str) and value.startswith(FORMULA_STARTS) and not NUMBER.fullmatch(value):
        return f"'{value}"
    return value


ENCODERS = {".csv": csv_bytes, ".parquet": _parquet_bytes, ".xlsx": _excel_bytes}

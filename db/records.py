"""Rows in and out of tables whose columns are a dataclass's fields."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from duckdb import DuckDBPyConnection as Connection

Record = TypeVar("Record")
Gathered = TypeVar("Gathered")

__all__ = ["Connection", "insert", "next_id", "select", "unless_unchanged", "upsert"]

_last_read: dict[object, tuple[object, list[Any], Any]] = {}


def select(db: Connection, record: type[Record], source: str, values: Sequence[Any] = ()) -> list[Record]:
    """`source` is the SQL that follows FROM. It is ours; users' text goes in `values`."""
    columns = ", ".join(f'"{name}"' for name in _columns(record))
    return [record(*row) for row in db.execute(f"SELECT {columns} FROM {source}", values).fetchall()]


def unless_unchanged(
    db: Connection,
    read: Callable[[Connection], list[Record]],
    gather: Callable[[list[Record]], Gathered],
    *tables: str,
) -> Gathered:
    """Gathers what `read` gives from those tables. A checksum of their rows costs a tenth as much.

    A record that is as it was stays the same object, so it compares at once and keeps what it has parsed.
    While all are, so does what was gathered, and nobody may change it.
    """
    queries = (f"SELECT count(*), sum(hash(hash(*COLUMNS(*)))) FROM {table}" for table in tables)
    checksums = [db.execute(query).fetchall() for query in queries]
    last = _last_read.get(read)
    if last is None or last[0] != checksums:
        earlier = {record: record for record in last[1]} if last else {}
        records = [earlier.get(record, record) for record in read(db)] if earlier else read(db)
        last = _last_read[read] = checksums, records, gather(records)
    gathered: Gathered = last[2]
    return gathered


def insert(db: Connection, table: str, records: Iterable[Any]) -> None:
    _write(db, f"INSERT INTO {table}", records)


def upsert(db: Connection, table: str, records: Iterable[Any]) -> None:
    _write(db, f"INSERT OR REPLACE INTO {table}", records)


def next_id(db: Connection, table: str, column: str) -> int:
    return int(db.execute(f"SELECT coalesce(max({column}), 0) + 1 FROM {table}").fetchall()[0][0])


def _columns(record: Any) -> list[str]:
    return [column.name for column in fields(record)]


def _write(db: Connection, statement: str, records: Iterable[Any]) -> None:
    # One JSON parameter, because DuckDB's executemany costs about a millisecond a row.
    records = list(records)
    if not records:
        return
    columns = _columns(records[0])
    rows = [{name: getattr(record, name) for name in columns} for record in records]
    db.execute(
        f"{statement} BY NAME SELECT unnest(from_json(?, ?), max_depth := 2)",
        [json.dumps(rows, default=str), json.dumps([dict.fromkeys(columns, "VARCHAR")])],
    )

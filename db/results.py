"""The index of result folders. A folder is named by its key and never changes once it is there."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import CoreSchema, core_schema

from db.records import Connection, upsert

Model = TypeVar("Model", bound=BaseModel)


class ResultKey(str):
    """Names a result's folder. A job's field of this type declares that result as an input."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())


@dataclass(frozen=True)
class Result:
    key: ResultKey
    stage: str
    subject: str
    summary_json: str

    def summary_as(self, kind: type[Model]) -> Model:
        if kind not in self._parsed:
            self._parsed[kind] = kind.model_validate_json(self.summary_json)
        summary: Model = self._parsed[kind]
        return summary

    @cached_property
    def _parsed(self) -> dict[type, Any]:
        return {}


def read_results(db: Connection) -> list[Result]:
    rows = db.execute("SELECT key, stage, subject, summary_json FROM results").fetchall()
    return [Result(ResultKey(key), *rest) for key, *rest in rows]


def save_results(db: Connection, results: Iterable[Result]) -> None:
    upsert(db, "results", results)


def delete_results(db: Connection, keys: list[str]) -> None:
    db.execute("DELETE FROM results WHERE key IN (SELECT unnest(?::VARCHAR[]))", [keys])

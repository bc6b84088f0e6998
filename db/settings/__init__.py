"""`study.toml`: read and validated, and changed without losing the user's comments."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import tomlkit
from filelock import FileLock
from pydantic import Field, ValidationError, model_validator
from tomlkit.exceptions import TOMLKitError

from core.errors import InputError
from core.files import when_free, written_whole
from core.formats.text import read_text
from core.outcomes import BROWNING, Outcome
from db.settings.compute import ComputeSettings
from db.settings.ct import ReconstructSettings, RegisterSettings, TrialSettings
from db.settings.executor import LocalSettings, SlurmSettings
from db.settings.grading import GradingSettings
from db.settings.learning import ExplainSettings, LearningSettings, SplitSettings
from db.settings.outcomes import OutcomeSettings
from db.settings.section import Section
from db.settings.thermal import ThermalSettings


class Settings(Section):
    trial: TrialSettings = Field(default_factory=TrialSettings)
    outcomes: dict[str, OutcomeSettings] = Field(default_factory=dict)
    reconstruct: ReconstructSettings = Field(default_factory=ReconstructSettings)
    registration: RegisterSettings = Field(default_factory=RegisterSettings)
    learning: LearningSettings = Field(default_factory=LearningSettings)
    split: SplitSettings = Field(default_factory=SplitSettings)
    explain: ExplainSettings = Field(default_factory=ExplainSettings)
    grading: GradingSettings = Field(default_factory=GradingSettings)
    thermal: ThermalSettings = Field(default_factory=ThermalSettings)
    compute: ComputeSettings = Field(default_factory=ComputeSettings)
    local: LocalSettings = Field(default_factory=LocalSettings)
    slurm: SlurmSettings = Field(default_factory=SlurmSettings)

    @model_validator(mode="after")
    def _make_sense(self) -> Self:
        outcomes = self.all_outcomes()
        for task in self.learning.all_tasks():
            if task.outcome is not None and task.outcome not in outcomes:
                raise InputError(
                    f"learning.tasks.{task.name}.outcome is {task.outcome!r}. Choose from "
                    f"{', '.join(outcomes)}, or declare it under [outcomes]."
                )
        if self.compute.device == "cpu" and self.reconstruct.engine in ("gpu", "tomosipo"):
            raise InputError(
                f'compute.device is "cpu", and reconstruct.engine "{self.reconstruct.engine}" needs the GPU. '
                'Set one of them to "auto".'
            )
        return self

    def all_outcomes(self) -> dict[str, Outcome]:
        """The declared ones by name, after `browning_score`, which every study has."""
        declared = {name: Outcome(name, **scale.model_dump()) for name, scale in self.outcomes.items()}
        return {BROWNING.name: BROWNING} | declared


def read_settings(path: Path) -> Settings:
    return _validated(_parsed_for_reading(settings_text(path), path), path)


def save_settings(path: Path, section: str, values: Mapping[str, Any]) -> None:
    """Sets values in one table, such as `learning.tasks`. None removes one, so that its default applies."""
    with FileLock(path.with_suffix(".toml.lock")):
        document = _parsed(settings_text(path), path)
        table: Any = document
        for part in section.split("."):
            table = table.setdefault(part, tomlkit.table())
            if not isinstance(table, Mapping):
                raise InputError(f"{section} is a setting, and no section. Name the section that holds it.")
        for name, value in values.items():
            if value is None:
                table.pop(name, None)
            else:
                table[name] = value
        _validated(document, path)
        _write(document, path)


def write_default_settings(path: Path) -> None:
    document = tomlkit.document()
    document.add(tomlkit.comment("Changing a setting makes the results that depend on it stale."))
    for name, section in Settings():
        if not isinstance(section, Section):
            continue
        table = document.setdefault(name, tomlkit.table())
        for key, value in section.model_dump(mode="json").items():
            if value not in (None, [], {}):
                table[key] = value
                if description := type(section).model_fields[key].description:
                    table.item(key).comment(description)
    _write(document, path)


def settings_text(path: Path) -> str:
    try:
        return when_free(path, lambda: read_text(path))
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing. Restore it, or make an empty one for the defaults.") from error


def replace_settings(path: Path, text: str) -> None:
    document = _parsed(text, path)
    _validated(document, path)
    _write(document, path)


def _parsed(text: str, path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from error


_parsed_for_reading = lru_cache(maxsize=1)(_parsed)


def _validated(document: tomlkit.TOMLDocument, path: Path) -> Settings:
    try:
        return Settings.model_validate(document.unwrap())
    except ValidationError as error:
        raise InputError(*(_describe(problem, path) for problem in error.errors())) from error
    except InputError as error:
        raise InputError(*(f"{path}: {problem}" for problem in error.problems)) from error


def _describe(problem: Mapping[str, Any], path: Path) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{path}: there is no setting called {name}. Correct its spelling, or remove it."
    return f"{path}: {name} is {problem['input']!r}. {problem['msg']}."


def _write(document: tomlkit.TOMLDocument, path: Path) -> None:
    with written_whole(path) as draft:
        # As bytes, since Windows would double the carriage returns that the file came with.
        draft.write_bytes(tomlkit.dumps(document).encode())

"""Reading and changing `study.toml`."""

from typing import Any

from pydantic_core import to_jsonable_python

from db.settings import Settings, read_settings, replace_settings, save_settings, settings_text
from pomescope.arguments import plain
from pomescope.study.handle import Handle


class Configuring(Handle):
    @property
    def settings(self) -> Settings:
        """The settings in use, such as `study.settings.learning.preset`."""
        frozen = self._frozen_plan
        return (
            frozen.snapshot.settings.model_copy(deep=True)
            if frozen
            else read_settings(self._store.settings_file)
        )

    def configure(self, section: str, /, **values: Any) -> None:
        """Saves `values` in one `section` of the settings, as in `configure("split", kind="k-fold")`.

        None restores a default. Results that depend on a changed setting become stale.
        """
        save_settings(self._store.settings_file, section, to_jsonable_python(values, fallback=plain))

    def settings_text(self) -> str:
        """Returns `study.toml` as it is, even if it is not valid."""
        file = self._store.settings_file
        return settings_text(file) if file.exists() else ""

    def replace_settings(self, text: str) -> None:
        """Saves `text` as `study.toml`, unless it is not valid."""
        replace_settings(self._store.settings_file, text)

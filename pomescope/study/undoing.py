"""Listing the changes made to a study, and taking one back."""

from pydantic import StrictInt

from db.listed_changes import ListedChange, list_changes
from db.undo import undo
from pomescope.arguments import checked
from pomescope.study.handle import Handle


class Undoing(Handle):
    @checked
    def list_changes(self, *, apple: str | None = None) -> list[ListedChange]:
        """Returns the study's changes, or those to `apple`, oldest first: one for each command or import."""
        with self._store.reading() as db:
            return [each for each in list_changes(db).values() if apple is None or apple in each.apples]

    @checked
    def undo(self, change: StrictInt | None = None) -> ListedChange:
        """Takes back the `change` of that number, or else the latest that still stands, and returns it.

        The undo is a change too, and undoing that makes the first again. If a later change rests on this
        one, nothing is undone, and the error names it.
        """
        with self._store.writing() as db:
            return undo(db, change, source=self._interface)

"""The removals and new ids that an import has to respect, and the notes that say so."""

from collections import defaultdict

from core.formats.trees.apple_ids import KnownIds, match_apple_id
from core.wording import listed, shortened
from db.apples import current_ids, read_apples, read_former_apples
from db.records import Connection
from db.removals import ANY_APPLE, read_removals


class EarlierCorrections:
    def __init__(self, db: Connection) -> None:
        self.apples, self._former = read_apples(db), read_former_apples(db)
        self.ids, self._removals = KnownIds.with_former(self.apples, current_ids(db)), read_removals(db)
        self._followed: dict[str, str] = {}
        self._left_out: dict[int | None, list[str]] = defaultdict(list)

    def id_written_as(self, name: str) -> str:
        """The present or former id that a file's name means, or the name itself for a new apple."""
        return match_apple_id(name, self.ids)

    def follow(self, written: str) -> str:
        """The present id, which the notes will give if it differs."""
        if (apple_id := self.present_id(written)) != written:
            self._followed[written] = apple_id
        return apple_id

    def present_id(self, apple_id: str) -> str:
        return self.ids.present_id(apple_id)

    def is_removed(self, apple_id: str | None) -> bool:
        return apple_id in self._former

    def leaves_out(self, path: object, contents: str, apple_id: str | None) -> bool:
        """Whether a person removed this file, or its apple. If so, the notes will say it."""
        causes = [
            removal.change_id
            for removal in self._removals.get(contents, []) + self._removals.get(str(path), [])
            if removal.only_as == ANY_APPLE or apple_id in (None, self.present_id(removal.only_as))
        ]
        if apple_id in self._former:
            causes.append(self._former[apple_id].change_id)
        if causes:
            self._left_out[causes[0]].append(str(path))
        return bool(causes)

    def notes(self) -> list[str]:
        notes = [
            f"Left out, as removed from the study earlier: {listed(paths, most=3)}. To get "
            f"{'them' if len(paths) > 1 else 'it'} back, use `pomescope undo {change_id}`."
            for change_id, paths in self._left_out.items()
        ]
        notes = shortened(notes, rest="removals stand. `pomescope changes list` shows them.")
        if followed := [f"{old} is {new}" for old, new in self._followed.items()]:
            notes.append(f"Apples that were renamed or merged keep their new ids: {listed(followed)}.")
        return notes

"""The study's thermal classes: their names, number and order. Each edit can be undone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import InputError
from core.thermal.classes import PAPER_CLASSES, ThermalClass, check_names, in_order, spelling_of
from db.changes import record_changes
from db.classes import read_classes, save_classes
from db.records import Connection
from db.thermal import changes_of_image, read_images, regraded, save_images
from pomescope.arguments import checked
from pomescope.study.handle import Handle


@dataclass(frozen=True)
class ListedClass:
    grade: int
    name: str
    n_images: int
    order_assumed: bool
    """Its place is the alphabet's, until somebody confirms or changes the order."""


class Classifying(Handle):
    def list_classes(self) -> list[ListedClass]:
        """Returns the thermal classes, the best first. They are the paper's until the study has its own."""
        snapshot = self._snapshot
        counts = Counter(image.grade for image in snapshot.thermal_images)
        return [
            ListedClass(each.grade, each.name, counts[each.grade], each.order_assumed)
            for each in snapshot.classes
        ]

    @checked
    def set_classes(self, *names: str) -> None:
        """Makes `names` the thermal classes, the best first. Images stay with their class.

        A class is named as now, or by its present grade. Other names add classes, and an empty class that is
        left out is dropped. If every name is new, they rename the classes in their order.
        """
        from core.formats.thermal.class_names import is_number

        given = [_tidied(name) for name in names]
        check_names(given)
        with self._changing("set the thermal classes") as db:
            classes = read_classes(db)
            kept = [_called(name, classes) for name in given]
            # A number beside the name of the class that has that grade is a new class.
            kept = [
                each if each and (kept.count(each) == 1 or _is_named(each, name)) else None
                for each, name in zip(kept, given, strict=True)
            ]
            images = read_images(db)
            counts = Counter(image.grade for image in images)
            # Where files gave only numbers, `good bad` names grades 1 and 2, whatever the paper calls them.
            names_numbers = (
                classes == PAPER_CLASSES
                and all(is_number(image.filed_class or "") for image in images if image.grade)
                and any(counts[each.grade] for each in classes if each not in kept)
                and not set(given) <= {each.name for each in classes}
            )
            if names_numbers or not any(kept):
                kept = [classes[place] if place < len(classes) else None for place in range(len(given))]
            if dropped := [each for each in classes if each not in kept and counts[each.grade]]:
                raise InputError(
                    *(
                        f'The class "{each.name}" has {counts[each.grade]} images. Keep it, rename '
                        "it first, or join it to another with `pomescope classes merge`."
                        for each in dropped
                    )
                )
            named = [(each.class_id if each else None, name) for each, name in zip(kept, given, strict=True)]
            save_classes(db, named, source=self._interface)

    @checked
    def rename_class(self, name: str, new: str) -> None:
        """Gives the thermal class `name` a `new` one. Folders and sheets may go on using the old."""
        with self._changing("rename a thermal class") as db:
            classes = read_classes(db)
            renamed = _found(name, classes)
            self._save(db, [(each, _tidied(new) if each == renamed else each.name) for each in classes])

    @checked
    def merge_class(self, name: str, into: str) -> None:
        """Puts the images of the thermal class `name` `into` another, and drops it."""
        with self._changing("merge thermal classes") as db:
            classes = read_classes(db)
            gone, kept = _found(name, classes), _found(into, classes)
            if gone == kept:
                raise InputError(f'"{gone.name}" cannot be merged into itself. Name another class.')
            grades = {each.grade: each.grade for each in classes} | {gone.grade: kept.grade}
            pairs = [(image, regraded(image, grades)) for image in read_images(db)]
            save_images(db, [new for old, new in pairs if new != old])
            record_changes(
                db, [each for old, new in pairs for each in changes_of_image(old, new, self._interface)]
            )
            self._save(db, [(each, each.name) for each in classes if each != gone])

    def _save(self, db: Connection, named: list[tuple[ThermalClass, str]]) -> None:
        check_names([name for _, name in named])
        classes = [(each.class_id, name) for each, name in named]
        save_classes(db, classes, order_assumed=named[0][0].order_assumed, source=self._interface)


def _tidied(name: str) -> str:
    return " ".join(name.split())


def _is_named(each: ThermalClass, name: str) -> bool:
    return spelling_of(each.name) == spelling_of(name)


def _called(name: str, classes: Sequence[ThermalClass]) -> ThermalClass | None:
    by_grade = next((each for each in classes if str(each.grade) == name), None)
    return next((each for each in classes if _is_named(each, name)), by_grade)


def _found(name: str, classes: Sequence[ThermalClass]) -> ThermalClass:
    if found := _called(name, classes):
        return found
    raise InputError(
        f'There is no class "{name}". The classes are {in_order(each.name for each in classes)}.'
    )

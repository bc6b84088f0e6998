"""Which of a study's classes each image of an import belongs to, from its folders and its row of a sheet."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath

from core.errors import InputError
from core.formats.thermal.class_folders import (
    MOSTLY_THE_PAPERS,
    folders_above,
    numbered_folders,
    own_class_folders,
    strange_folders,
)
from core.formats.thermal.class_names import (
    as_original,
    best_first,
    is_number,
    number_in,
    paper_grade,
    without_number,
)
from core.name_order import natural_order
from core.thermal.classes import HOW_TO_SET, assumed_order_flag, check_names, in_order, spelling_of
from core.thermal.grades import GRADE_NAMES
from core.wording import listed

PAPER_NAMES = tuple(GRADE_NAMES.values())
NEARLY_ALL = 0.75
"""Of a folder's images. A sheet that gives so many one number means the folder; the rest are corrections."""
FEWEST_CONTRADICTED = 3


@dataclass(frozen=True)
class FoundImage:
    file: str
    """Its path below the imported folder."""
    written: str | None = None
    """Its class in the sheet. A number is in digits alone."""
    held_class: str | None = None
    """Where an earlier import filed it."""


@dataclass(frozen=True)
class KnownClasses:
    names: tuple[str, ...] = PAPER_NAMES
    """The best first."""
    order_assumed: bool = False
    earlier_words: Mapping[str, str] = field(default_factory=dict)
    """The class that each folder's name, or cell, has meant in earlier imports."""
    in_use: frozenset[str] = frozenset()
    """Those that have images."""

    def named(self, word: str) -> str | None:
        """The class that is, or was, called so. Bare numbers are left to `numberings`."""
        if name := self._by_spelling.get(spelling_of(word)):
            return name
        number, rest = number_in(word), without_number(word)
        if is_number(word) or number is None:
            return None
        if rest == word:
            return self._by_own_number.get(number)
        name = self._by_own_number.get(number, "")
        return name if is_number(name) else self._by_spelling.get(spelling_of(rest))

    @cached_property
    def numberings(self) -> list[dict[int, str]]:
        """What numbers may mean: the classes' places, or what they meant before or mean in the names."""
        if len(self._by_own_number) == len(self.names):
            return [self._by_own_number]
        places = dict(enumerate(self.names, start=1))
        earlier = {number_in(word) or 0: name for word, name in self.earlier_words.items() if is_number(word)}
        return [places, places | self._by_own_number | earlier]

    @cached_property
    def _by_own_number(self) -> dict[int, str]:
        return {number: name for name in self.names if (number := number_in(name)) is not None}

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        shortened = Counter(spelling_of(without_number(name)) for name in self.names)
        words = {word: name for word, name in self.earlier_words.items() if not is_number(word)}
        words |= {
            rest: name for name in self.names if shortened[spelling_of(rest := without_number(name))] == 1
        }
        return {
            spelling_of(word): name
            for word, name in [*words.items(), *zip(self.names, self.names, strict=True)]
        }


@dataclass(frozen=True)
class Filing:
    """`classes` are the study's after the import. `class_of` and `word_of`, which said so, are by file."""

    classes: KnownClasses
    class_of: dict[str, str]
    word_of: dict[str, str]
    notes: tuple[str, ...]


def file_by_class(images: Sequence[FoundImage], known: KnownClasses, *, root: str) -> Filing:
    """Files the images of the folder `root`. A study without classes of its own takes them from these images.

    The sheet goes before the folders. Raises for a class that the study lacks, or a number that is unclear.
    """
    classes = _own_or_known(images, known)
    folders = _class_folders([image.file for image in images], classes, as_original(root))
    word_of = folders | {image.file: image.written for image in images if image.written}
    by_folder = {file: name for file, folder in folders.items() if (name := classes.named(folder))}
    numbers = {
        file: number_in(word) or 0
        for file, word in word_of.items()
        if is_number(word) and not classes.named(word)
    }
    numbering = _numbering(
        numbers, {each.file: by_folder.get(each.file, each.held_class) for each in images}, classes
    )
    before = classes
    if classes.names != PAPER_NAMES:
        classes, numbering = _as_the_sheet_orders(classes, numbering, numbers, by_folder)

    def meant(word: str) -> str | None:
        return classes.named(word) or (numbering.get(number_in(word) or 0) if is_number(word) else None)

    meanings = {word: meant(word) for word in {*word_of.values(), *folders.values()}}
    class_of = {file: name for file, word in word_of.items() if (name := meanings[word])}
    _require_known({file: word for file, word in word_of.items() if file not in class_of}, classes)
    notes = list(_notes_on_unfiled([image.file for image in images], folders, word_of, classes, root))
    if differing := [file for file, folder in folders.items() if meanings[folder] != class_of[file]]:
        notes.append(
            f"Sheet and folder disagree on {len(differing)} grades, as for {differing[0]}; the sheet's "
            "were used."
        )
    if classes.order_assumed:
        notes.append(assumed_order_flag(classes.names))
    elif classes.names != known.names or (class_of and classes.names == PAPER_NAMES and not known.in_use):
        origin = (
            "The study's classes are" if classes == before else "The sheet puts the classes in another order"
        )
        notes.append(f"{origin}, from the best: {in_order(classes.names)}. Change that with {HOW_TO_SET}.")
    if moved := {
        n: numbering[n] for n in sorted(set(numbers.values())) if classes.names[n - 1 : n] != (numbering[n],)
    }:
        notes.append(f"Numbers were read as: {', '.join(f'{n} for {name}' for n, name in moved.items())}.")
    return Filing(classes, class_of, word_of, tuple(notes))


def _own_or_known(images: Sequence[FoundImage], known: KnownClasses) -> KnownClasses:
    """A lone `good` is the paper's only until it turns out to be one of `good` and `bad`."""
    if known.names != PAPER_NAMES or any(map(is_number, known.earlier_words)):
        return known
    own = _first_classes(images)
    has_all = set(map(spelling_of, known.in_use)) <= set(map(spelling_of, own.names))
    return own if has_all and own.names != PAPER_NAMES else known


def _first_classes(images: Sequence[FoundImage]) -> KnownClasses:
    """Those that the folders or the sheet name, and else the paper's."""
    folder_of = own_class_folders([image.file for image in images])
    folders = sorted(set(folder_of.values()), key=natural_order)
    numbers = {
        each.file: number_in(each.written) or 0 for each in images if each.written and is_number(each.written)
    }
    words = list({spelling_of(each.written): each.written for each in images if each.written}.values())
    ordered = best_first(folders)
    of_folders = KnownClasses(_with_gaps_filled(ordered or folders), order_assumed=not ordered)
    usual = _usual_numbers(numbers, folder_of)
    if folders and all(is_number(word) or of_folders.named(word) for word in words):
        if len(set(usual.values())) == len(folders) and all(number_in(name) is None for name in folders):
            return _checked(KnownClasses(_at_their_numbers(usual)))
        if all(number in of_folders.numberings[0] for number in numbers.values()) and (
            len(numbers) < len(images) or all(usual.get(name) == number_in(name) for name in folders)
        ):
            return _checked(of_folders)
    if all(is_number(word) or paper_grade(word) for word in words) or not (ordered := best_first(words)):
        return KnownClasses()
    return _checked(KnownClasses(_with_gaps_filled(ordered)))


def _checked(classes: KnownClasses) -> KnownClasses:
    if len(classes.names) < 2:
        return KnownClasses()
    check_names(classes.names)
    return classes


def _with_gaps_filled(names: Sequence[str]) -> tuple[str, ...]:
    """`1 green` and `4 black` stay grades 1 and 4."""
    numbers = {name: number for name in names if (number := number_in(name)) is not None}
    return _at_their_numbers(numbers) if names and len(set(numbers.values())) == len(names) else tuple(names)


def _at_their_numbers(numbers: Mapping[str, int]) -> tuple[str, ...]:
    names = {number: name for name, number in numbers.items()}
    return tuple(names.get(number, str(number)) for number in range(min(1, *names), max(names) + 1))


def _class_folders(files: Sequence[str], classes: KnownClasses, root: str) -> dict[str, str]:
    """The innermost folder of each file that names a class, or else that gives one's number."""
    known = {number for numbering in classes.numberings for number in numbering}
    folders = numbered_folders(files, known)
    parents = {file: folders_above(file) for file in files}
    named = {
        parent: folder
        for parent in set(parents.values())
        for folder in parent
        if not is_number(folder) and classes.named(folder)
    }
    by_name = {file: folder for file in files if (folder := named.get(parents[file]))}
    if by_name:
        # Numbers beside named classes are classes too, but above or below them they are trays or fruit.
        depths = {parent.index(folder) for parent, folder in named.items()}
        folders = {file: name for file, name in folders.items() if parents[file].index(name) in depths}
    elif classes.named(root) or (
        not folders and is_number(root) and not root.isdigit() and number_in(root) in known
    ):
        return dict.fromkeys(files, root)
    return folders | by_name


def _numbering(
    numbers: Mapping[str, int], expected: Mapping[str, str | None], classes: KnownClasses
) -> dict[int, str]:
    """Where a number could mean two classes, the images whose class is `expected` decide."""
    first, other = classes.numberings[0], classes.numberings[-1]
    unclear = {file: number for file, number in numbers.items() if first.get(number) != other.get(number)}
    lead = sum(
        (expected[file] == first.get(number)) - (expected[file] == other.get(number))
        for file, number in unclear.items()
        if expected[file]
    )
    if lead > 0 or not unclear:
        return first
    if lead < 0 or not (twice := [number for number in unclear.values() if number in first]):
        return other
    raise InputError(
        f'The grade {twice[0]} could mean "{first[twice[0]]}", which has that place now, or '
        f'"{other[twice[0]]}", which went by that number. Write the names of the classes instead of numbers.'
    )


def _usual_numbers(numbers: Mapping[str, int], class_of: Mapping[str, str]) -> dict[str, int]:
    """The number that nearly all images of a class have."""
    given: dict[str, Counter[int | None]] = defaultdict(Counter)
    for file, name in class_of.items():
        given[name][numbers.get(file)] += 1
    return {
        name: number
        for name, counts in given.items()
        for number, count in counts.most_common(1)
        if number is not None and count >= NEARLY_ALL * counts.total()
    }


def _as_the_sheet_orders(
    classes: KnownClasses, numbering: dict[int, str], numbers: Mapping[str, int], by_folder: Mapping[str, str]
) -> tuple[KnownClasses, dict[int, str]]:
    """A sheet that numbers whole class folders otherwise gives a new order, and the names go with it."""
    usual = _usual_numbers(numbers, by_folder)
    places = {name: grade for grade, name in enumerate(classes.names, start=1)} | usual
    is_order = sorted(places.values()) == list(range(1, len(places) + 1))
    moved = {name: number for name, number in usual.items() if numbering.get(number) != name}
    if is_order and (moved or (classes.order_assumed and len(usual) == len(places))):
        names = tuple(sorted(places, key=places.__getitem__))
        return replace(classes, names=names, order_assumed=False), dict(enumerate(names, start=1))
    sizes = Counter(by_folder.values())
    for name, number in moved.items():
        if number in numbering and sizes[name] >= FEWEST_CONTRADICTED:
            raise InputError(
                f'The sheet gives grade {number} to the images of "{name}", but that grade is '
                f'"{numbering[number]}". If they are "{numbering[number]}", write that name in the sheet. '
                f"Otherwise change the classes first, with {HOW_TO_SET}."
            )
    return classes, numbering


def _require_known(unknown: Mapping[str, str], classes: KnownClasses) -> None:
    if examples := {word: file for file, word in unknown.items()}:
        given = listed([f'"{word}" (for {file})' for word, file in sorted(examples.items())])
        raise InputError(
            f"The sheet gives {given}, but the study's classes are {in_order(classes.names)}. Correct the "
            f"sheet, or first list all the classes, from the best, with {HOW_TO_SET}."
        )


def _notes_on_unfiled(
    files: Sequence[str], folders: Mapping[str, str], filed: Collection[str], classes: KnownClasses, root: str
) -> Iterator[str]:
    """Raises instead where a folder seems to be a class that the study lacks."""
    unfiled = [file for file in files if file not in filed]
    around = {folder for file in unfiled for folder in folders_above(file)}
    strange = [folder for folder in strange_folders(files, folders) if folder in around]
    is_papers = classes.names == PAPER_NAMES and len(set(folders.values())) >= MOSTLY_THE_PAPERS
    if strange and not is_papers:
        raise InputError(
            f'The class folder "{strange[0]}" is none of the study\'s classes ({in_order(classes.names)}). '
            f"Rename it, give its grades with --labels, or first list all the classes with {HOW_TO_SET}."
        )
    if unfiled:
        places = sorted({str(PurePosixPath(root, file).parent) for file in unfiled}, key=natural_order)
        yield (
            f"No folder or sheet gives a class to {len(unfiled)} images, in {listed(places, most=3)}. "
            f"If your classes have other names, list them with {HOW_TO_SET} and import again."
        )

"""Random seasons of imports, corrections, moved files and undos, against a model of what was meant."""

import random
import re

import pytest

import pomescope
from db.apples import read_apples
from db.scans import read_scans
from db.study import StudyStore
from db.thermal import read_images
from jobs.planning.fingerprint import fingerprint
from tests.library.meant import Meant
from tests.raw_scans import tiny_thermal_image, tiny_volume

WRITTEN = ("A1", "B2", "C3", "D4")
DAYS = ("2023-01-02", "2023-02-20")
STEPS = 45


class Season:
    """Each step does one thing to the study and to the model. One that does not apply does nothing."""

    def __init__(self, folder, seed):
        self.folder, self.random, self.meant = folder, random.Random(seed), Meant()
        self.study = pomescope.create(folder / "study", quiet=True)
        self.sheet = {apple: self.random.randint(1, 4) for apple in WRITTEN[:3]}
        self.scans, self.images, self.files, self.numbers = {}, {}, {}, {}
        self.made, self.standing, self.undos = {}, [], []
        for _ in range(4):
            self.scan_a_fruit()
            self.take_an_image()

    def play(self, steps):
        often = [self.import_sheet, self.import_scans, self.import_images, self.undo]
        changing = [
            self.score,
            self.exclude,
            self.move,
            self.swap,
            self.grade,
            self.remove_scan,
            self.remove_image,
        ]
        changing += [self.rename, self.merge, self.remove_apple, self.undo_any, self.undo_any, self.redo]
        on_disk = [self.edit_sheet, self.scan_a_fruit, self.move_scan_on_disk, self.move_image_on_disk]
        for step in [
            *often[:3],
            *self.random.choices(3 * often + changing + 2 * on_disk, k=steps),
            *often[:3],
        ]:
            before = dict(self.meant.facts)
            step()
            if step not in on_disk:
                print(step.__name__)
                held, number = self.held()
                assert held == self.meant.visible()
                if number not in self.made:
                    self.made[number] = before, dict(self.meant.facts)
                    if "undo" not in step.__name__ and step != self.redo:
                        self.standing.append(number)

    def held(self):
        with StudyStore(self.study.folder).reading() as db:
            apples, scans, images = read_apples(db).values(), read_scans(db), read_images(db)
            (last_change,) = db.execute("SELECT max(change_id) FROM history").fetchone()
        facts = {("apple", apple.apple_id): True for apple in apples}
        facts |= {("score", apple.apple_id): apple.scores[""] for apple in apples if apple.scores}
        facts |= {("excluded", apple.apple_id): True for apple in apples if apple.excluded}
        for scan in scans:
            file = self.files[scan.fingerprint]
            facts |= {("scan", file): scan.apple_id, ("day", file): str(scan.scan_date)}
            self.numbers[file] = scan.scan_id
        for image in images:
            file = self.files[image.fingerprint]
            facts |= {("image", file): image.apple_id, ("grade", file): image.grade}
            self.numbers[file] = image.image_id
        assert len({each.fingerprint for each in scans + images}) == len(scans + images)
        return facts, last_change

    def pick(self, kind, count=1):
        held = sorted(self.meant.all(kind))
        return self.random.sample(held, count) if len(held) >= count else None

    # On disk

    def scan_path(self, place):
        return self.folder / "scans" / place[1] / f"{place[0]}.nii"

    def scan_a_fruit(self):
        if free := [
            (apple, day) for apple in WRITTEN for day in DAYS if (apple, day) not in self.scans.values()
        ]:
            file, place = f"scan {len(self.files)}", self.random.choice(free)
            self.files[fingerprint([tiny_volume(self.scan_path(place), len(self.files))])] = file
            self.scans[file] = place

    def move_scan_on_disk(self, file=None, place=None):
        """Where another scan lies there, the two change places."""
        file = file or self.random.choice(sorted(self.scans))
        old, new = self.scans[file], place or (self.random.choice(WRITTEN), self.random.choice(DAYS))
        aside = self.scan_path(old).rename(self.folder / "aside")
        for other in [other for other, held in self.scans.items() if held == new and other != file]:
            self.scan_path(new).rename(self.scan_path(old))
            self.scans[other] = old
        self.scan_path(new).parent.mkdir(exist_ok=True)
        aside.rename(self.scan_path(new))
        self.scans[file] = new

    def image_path(self, file):
        _, grade, name = self.images[file]
        return self.folder / "thermal" / str(grade) / f"{name}.tif"

    def take_an_image(self):
        file = f"image {len(self.files)}"
        self.images[file] = self.random.choice(WRITTEN), len(self.images) % 3 + 1, file
        self.files[fingerprint([tiny_thermal_image(self.image_path(file), len(self.files))])] = file

    def move_image_on_disk(self):
        file = self.random.choice(sorted(self.images))
        old, (apple, _, name) = self.image_path(file), self.images[file]
        self.images[file] = self.random.choice([apple, *WRITTEN[:2]]), self.random.randint(1, 3), f"{name}x"
        old.rename(self.image_path(file))

    def edit_sheet(self):
        self.sheet[self.random.choice(WRITTEN)] = self.random.randint(1, 4)

    # Imports

    def import_sheet(self):
        rows = "".join(f"{apple},{score}\n" for apple, score in self.sheet.items())
        (self.folder / "apples.csv").write_text(f"apple_id,browning_score\n{rows}")
        self.study.import_sheet(self.folder / "apples.csv")
        self.meant.import_sheet(self.sheet)

    def import_scans(self):
        self.study.import_scans(self.folder / "scans")
        self.meant.import_scans(self.scans)

    def import_images(self):
        rows = "".join(f"{name}.tif,{apple},{grade}\n" for apple, grade, name in self.images.values())
        (self.folder / "labels.csv").write_text(f"file,apple_id,grade\n{rows}")
        self.study.import_thermal(self.folder / "thermal", labels=self.folder / "labels.csv")
        self.meant.import_images({file: place[:2] for file, place in self.images.items()})

    # Corrections

    def score(self):
        if not (apples := self.pick("apple")):
            return
        score = self.random.choice([None, 1, 2, 3, 4])
        self.study.set_score(*apples, score)
        self.meant.score(*apples, score)

    def exclude(self):
        if not (apples := self.pick("apple")):
            return
        self.study.exclude(*apples, "rot")
        self.meant.facts["excluded", *apples] = True

    def filed(self, file):
        return self.meant.facts["scan", file], self.meant.facts["day", file]

    def move(self):
        files, apples = self.pick("scan"), self.pick("apple")
        if not files or apples[0] == self.filed(*files)[0]:
            return
        self.study.move_scan(*self.filed(*files), to=apples[0], scan_id=self.numbers[files[0]])
        self.meant.facts["scan", *files] = apples[0]

    def swap(self):
        """Half of the time, the person also puts the folders right."""
        places = {file: self.filed(file) for file in sorted(self.meant.all("scan"))}
        alone = [file for file, place in places.items() if [*places.values()].count(place) == 1]
        pairs = [(a, b) for a in alone for b in alone if a < b and places[a][1] == places[b][1]]
        if not pairs:
            return
        one, other = self.random.choice(pairs)
        self.study.move_scan(*places[one], to=places[other][0], swap=True)
        self.meant.facts |= {("scan", one): places[other][0], ("scan", other): places[one][0]}
        if self.random.random() < 0.5:
            self.move_scan_on_disk(one, self.scans[other])

    def grade(self):
        if not (files := self.pick("image")):
            return
        self.meant.facts["grade", *files] = grade = self.random.randint(1, 5)
        self.study.set_grade(self.numbers[files[0]], grade)

    def remove_scan(self):
        if not (files := self.pick("scan")):
            return
        self.study.remove_scan(*self.filed(*files), scan_id=self.numbers[files[0]])
        self.meant.remove_file(*files)

    def remove_image(self):
        if not (files := self.pick("image")):
            return
        self.study.remove_image(self.numbers[files[0]])
        self.meant.remove_file(*files)

    def rename(self):
        if not (apples := self.pick("apple")):
            return
        new = f"N{100 + len(self.made)}"
        self.study.rename_apple(*apples, new)
        self.meant.merge(*apples, new)

    def merge(self):
        if not (apples := self.pick("apple", 3)):
            return
        self.study.merge_apple(*apples[:2])
        self.meant.merge(*apples[:2])

    def remove_apple(self):
        if not (apples := self.pick("apple", 3)):
            return
        self.study.remove_apple(apples[0])
        self.meant.remove_apple(apples[0])

    # Undoing

    def undo(self):
        """The latest change can always be taken back."""
        if not self.standing:
            return
        assert self.study.undo().change_id == self.standing[-1]
        self.note_undo(self.standing[-1])

    def undo_any(self):
        """An earlier one is either taken back alone, or refused for a later one, and then nothing changes."""
        if not self.standing:
            return
        number = self.random.choice(self.standing[-5:])
        try:
            self.study.undo(number)
        except pomescope.InputError as refusal:
            in_the_way = [int(each) for each in re.findall(r"^change (\d+)", str(refusal), re.M)]
            assert in_the_way and min(in_the_way) > number, refusal
        else:
            before, after = self.made[number]
            changed = [name for name in self.meant.visible() if before.get(name) != after.get(name)]
            assert all(self.meant.facts[name] == after.get(name) for name in changed), (
                "a later change was lost"
            )
            self.note_undo(number)

    def redo(self):
        if not self.undos or self.undos[-1][0] != max(self.made):
            return
        undo, number = self.undos.pop()
        self.study.undo(undo)
        self.meant.undo(*self.made[undo])
        self.standing.append(number)

    def note_undo(self, number):
        self.meant.undo(*self.made[number])
        self.standing.remove(number)
        self.undos.append((max(self.made) + 1, number))


@pytest.mark.parametrize("seed", range(5))
def test_the_study_is_always_what_the_person_meant(seed, tmp_path):
    Season(tmp_path, seed).play(STEPS)

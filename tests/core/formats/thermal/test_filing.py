import pytest

from core.errors import InputError
from core.formats.thermal.filing import FoundImage, KnownClasses, file_by_class

OKRA = KnownClasses(("young", "Average", "Developed"))


def filed(folders, known=None, root="images", count=1):
    """`folders` may give what a sheet says of each one's images."""
    written = folders if isinstance(folders, dict) else dict.fromkeys(folders)
    images = [FoundImage(f"{folder}/{n}.tif", word) for folder, word in written.items() for n in range(count)]
    return file_by_class(images, known or KnownClasses(), root=root)


def grades(filing, folders):
    places = {name: grade for grade, name in enumerate(filing.classes.names, start=1)}
    return {folder: places.get(filing.class_of.get(f"{folder}/0.tif")) for folder in folders}


@pytest.mark.parametrize(
    "meant",
    [
        {"Very Good": 1, "very_poor": 5, "AVERAGE": 3},
        {"class 2": 2, "Class_4": 4, "unsorted": None},
        {"1": 1, "3 - Average": 3},
        {"train/good": 2, "test/good": 2, "test/poor": 4},
        {"Average": 2, "Developed": 3, "young": 1},
        {"bruised": 2, "healthy": 1, "healthy - Copy": 1, "bruised (2)": 2},
        {"monday/good": 1, "monday/bad": 2, "tuesday/Good": 1},
        {"north/good": 1, "north/bad": 2, "south/good": 1},
        {"1/good": 1, "1/bad": 2, "2/good": 1},
        {"good/1": 1, "good/2": 1, "bad/1": 2},
        {"good": 1, "average": 2, "poor": 3, "rotten": 4},
        {"good": 2, "average": 3, "poor": 4, "scratched": None},
        {"Class I": 2, "Class II": 3, "Extra": 1},
        {"Klasse 1": 2, "Klasse 2": 3, "Extra": 1, "reject": 4},
        {"1 green": 1, "4 black": 4},
        {"0": 1, "1": 2, "2": 3},
        dict.fromkeys("1234567"),
        dict.fromkeys(["2024-01-08", "2024-01-09"]),
        dict.fromkeys(["day 1", "day 2"]),
        dict.fromkeys(["1 week", "2 weeks"]),
        dict.fromkeys(["001", "002"]),
        dict.fromkeys(["train", "test"]),
    ],
    ids=" ".join,
)
def test_the_first_folders_give_the_classes(meant):
    filing = filed(list(meant))
    assert grades(filing, meant) == meant and not filing.classes.order_assumed
    assert grades(filed(list(meant), filing.classes), meant) == meant


@pytest.mark.parametrize("folders", [["pear", "fig"], ["high", "low", "medium"], ["A", "A+", "B"]])
def test_an_order_from_the_alphabet_is_flagged(folders):
    filing = filed(folders)
    assert filing.classes.order_assumed and "only in alphabetical order" in filing.notes[0]
    assert sorted(filing.class_of.values()) == sorted(folders)


@pytest.mark.parametrize(
    ("sheet", "names"),
    [
        ({"x1": "bruised", "x2": "Sound"}, ("Sound", "bruised")),
        ({"x1": "II", "x2": "Extra", "x3": "I"}, ("Extra", "I", "II")),
        ({"fig": "2", "pear": "1"}, ("pear", "fig")),
        ({"young": "3", "Average": "2", "Developed": "1"}, ("Developed", "Average", "young")),
    ],
)
def test_the_first_sheet_gives_the_classes(sheet, names):
    assert filed(sheet).classes == KnownClasses(names)


def test_a_sheet_that_corrects_a_few_images_changes_no_order():
    images = [FoundImage(f"{name}/{n}.tif") for name in OKRA.names for n in range(3)]
    images += [FoundImage("young/x.tif", "3"), FoundImage("Developed/x.tif", "1")]
    filing = file_by_class(images, OKRA, root="okra")
    assert filing.classes == OKRA and filing.class_of["young/x.tif"] == "Developed"
    assert "disagree on 2 grades" in filing.notes[0]


@pytest.mark.parametrize(
    ("folders", "known", "cause"),
    [
        (["young", "woody"], OKRA, '"woody" is none of'),
        (["good", "bad"], OKRA, '"bad" is none of'),
        ({"x1": "4"}, OKRA, 'gives "4"'),
        ({"x1": "Good", "x2": "Godo", "x3": "Poor"}, None, 'gives "Godo"'),
        ({"x1": "pear", "x2": "fig"}, None, "list all the classes"),
        ({"Developed": "1"}, OKRA, 'that grade is "young"'),
        ({"x1": "1"}, KnownClasses(("Extra", "Class I", "Class II")), "could mean"),
        ({"x1": "1"}, KnownClasses(OKRA.names, earlier_words={"1": "Developed"}), "could mean"),
    ],
)
def test_what_the_study_cannot_settle_is_asked(folders, known, cause):
    with pytest.raises(InputError, match=cause):
        filed(folders, known, count=3)

import re
from datetime import date

import numpy as np
import pytest
import tifffile
from PIL import Image

from core.errors import InputError
from core.formats.trees.apple_ids import match_apple_id
from core.formats.trees.scan_tree import find_scans

NOV, JAN = "2022-11-02", "2023-01-30"


def plant(root, *leaves):
    """A leaf that ends in `/` holds slices, one that ends in `!` projections, and any other is a file."""
    for leaf in leaves:
        path = root / leaf.rstrip("/!")
        (path if leaf[-1] in "/!" else path.parent).mkdir(parents=True, exist_ok=True)
        if leaf[-1] in "/!":
            for k in range(3):
                tifffile.imwrite(
                    path / f"{'scan_' if leaf[-1] == '!' else 'output'}{k:05d}.tif", np.zeros((5, 5), "u2")
                )
            if leaf[-1] == "!":
                (path / "scan settings.txt").touch()
        elif leaf.endswith(".tif"):
            tifffile.imwrite(path, np.zeros((5, 5, 5), "u2"))
        else:
            path.touch()
    return root


def found(path, **options):
    return sorted((str(scan.apple_id), str(scan.scan_date)) for scan in find_scans(path, **options).scans)


@pytest.mark.parametrize(
    "layout",
    [
        "{day} CA storage 10 weeks/{apple}!",
        "{day} day1/{apple}_recon/",
        "{apple}/{day} CA storage 13 weeks out day 1/",
        "{apple}/week 3 {day}/recon/",
        "{apple}/{day}.nii.gz",
        "{apple}/{day}/image_0001.nrrd",
        "{apple}/{day}/{apple}.nii",
        "{day}/{apple}.tif",
        "{day}/{apple}/{apple}_Rec/",
        "{day}/{apple}_{day}.nii",
        "{apple}_{day}.nii.gz",
        "{apple}_{day}.tif",
        "{day}_{apple}.mha",
        "{day}_{apple}_day 3.mha",
        "Braeburn 2022/{day}/{apple}/",
        "copy of 2024-05-06/{apple}/{day}/",
        "batch1/{apple}_{day}_shelf.nii",
    ],
)
@pytest.mark.parametrize("apples", [["7"], ["007", "12", "13"], ["B-1", "B-2"]])
def test_layouts(tmp_path, layout, apples):
    root = plant(
        tmp_path / "my fruit", *(layout.format(apple=a, day=day) for a in apples for day in (NOV, JAN))
    )
    truth = sorted((apple, day) for apple in apples for day in (NOV, JAN))
    for known in ([], apples, [apples[0], "99"]):
        assert found(root, known_ids=known) == truth


@pytest.mark.parametrize(
    "layout", ["{day}/{apple}.nii", "{apple}/{day} day 1/", "{apple}_{day}.nii", "{apple}/{day}/scan.nii"]
)
@pytest.mark.parametrize(
    "apples", [["red", "green"], ["top-cut-off", "cut"], ["103634", "120301"], ["CA_tree3_a", "CA_tree3_b"]]
)
def test_ids_that_are_words_or_look_like_dates(tmp_path, layout, apples):
    root = plant(
        tmp_path / "my fruit", *(layout.format(apple=a, day=day) for a in apples for day in (NOV, JAN))
    )
    assert found(root) == sorted((apple, day) for apple in apples for day in (NOV, JAN))


def test_part_of_a_tree_alone(tmp_path):
    plant(tmp_path, f"a/{NOV} day 1/12!", f"a/{NOV} day 1/13!", f"b/12/{NOV} day 1/", f"b/12/{JAN}/recon/")
    assert found(tmp_path / f"a/{NOV} day 1") == [("12", NOV), ("13", NOV)]
    assert found(tmp_path / "b/12") == [("12", NOV), ("12", JAN)]
    assert found(tmp_path / f"a/{NOV} day 1/12") == found(tmp_path / f"b/12/{NOV} day 1") == [("12", NOV)]
    assert found(tmp_path / f"b/12/{JAN}/recon") == [("12", JAN)]


def test_names_without_dates(tmp_path):
    assert found(plant(tmp_path / "a", "12!", "13/day 1!", "10 weeks/14!")) == [
        (n, "None") for n in ("12", "13", "14")
    ]


def test_the_braeburn_layout(tmp_path):
    days = [f"{JAN} CA storage 10 weeks out 3 weeks", f"{JAN} CA storage 13 weeks out day 1"]
    plant(tmp_path, *(f"projections/{day}/5!" for day in days), "projections/2023-03-27 juice sample 5avg!")
    plant(tmp_path, f"recons_bh_corr_crop/{days[0]}/5_recon/", f"recons_bh_corr_crop/{days[0]}/6_recon/")
    plant(
        tmp_path, f"projections_flat_crop/{days[0]}/5_ff/", f"recons_bh_corr_registered_crop_dm/5/{days[0]}/"
    )
    tree = find_scans(tmp_path)
    assert [(scan.apple_id, scan.kind, scan.label) for scan in tree.scans] == [
        ("5", "projections", days[0][11:]),
        ("5", "projections", days[1][11:]),
        ("6", "volume", days[0][11:]),
    ]
    assert {scan.scan_date for scan in tree.scans} == {date(2023, 1, 30)}
    assert {entry.path.name[-3:] for entry in tree.skipped} == {"avg", "con", "_ff", "_dm"}


def test_what_is_not_taken_is_listed(tmp_path):
    plant(
        tmp_path,
        *(f"{NOV}/{name}" for name in ("1.mhd", "1.raw", "1_mask.nii", "2.zip", "._1.nii", "Thumbs.db")),
    )
    (tmp_path / NOV / "3").mkdir()
    (tmp_path / NOV / "loop").symlink_to(tmp_path)
    (tmp_path / "cut").mkdir()
    for apple in range(4):
        Image.new("RGB", (4, 4), "red").save(tmp_path / "cut" / f"{apple}.png")
    assert found(tmp_path) == [("1", NOV)]
    assert {entry.path.name for entry in find_scans(tmp_path).skipped} == {"1_mask.nii", "2.zip", "3", "cut"}


def test_a_rescan_is_a_second_scan_and_a_namesake_is_refused(tmp_path):
    assert found(plant(tmp_path, f"{NOV}/12!", f"{NOV}/12_rescan!")) == [("12", NOV)] * 2
    with pytest.raises(InputError, match="both apple 13"):
        find_scans(plant(tmp_path, f"{NOV}/13.nii", f"{NOV}/13.mha"))


def test_date_order_is_decided_once_per_tree(tmp_path):
    plant(tmp_path, "02-11-2022/1.nii", "09-01-2023/1.nii")
    with pytest.raises(InputError, match=r"02-11-2022.*ambiguous"):
        find_scans(tmp_path)
    assert found(tmp_path, date_order="month-first")[0] == ("1", "2022-02-11")
    assert found(tmp_path, read_dates=False) == [("1", "None")] * 2
    assert found(plant(tmp_path, "30-01-2023/1.nii"))[0] == ("1", NOV)
    with pytest.raises(InputError, match='"2023-02-30" is not a date'):
        find_scans(plant(tmp_path, "2023-02-30/1.nii"))


@pytest.mark.parametrize("days", [("221102", "230130"), ("20221102", "20230130"), ("2 Nov 2022", "30jan23")])
def test_other_date_spellings(tmp_path, days):
    assert found(plant(tmp_path, *(f"{day} x/1.nii" for day in days))) == [("1", NOV), ("1", JAN)]


def test_an_empty_or_absent_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no scans were found"):
        find_scans(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        find_scans(tmp_path / "absent")


@pytest.mark.parametrize(
    ("name", "known", "expected"),
    [
        ("12", ["B12", "B112", "B1"], "B12"),
        ("12", ["B012"], "B012"),
        ("apple_12", ["12"], "12"),
        ("b-12", ["B12", "A12"], "B12"),
        ("7", ["007", "7"], "7"),
        ("007", ["007", "7"], "007"),
        ("A12", ["B12", "12"], "A12"),
        ("12", ["1-2", "12b"], "12"),
    ],
)
def test_matching_ids(name, known, expected):
    assert match_apple_id(name, known) == expected


@pytest.mark.parametrize(("name", "known"), [("12", ["A12", "B12"]), ("07", ["007", "7"])])
def test_an_ambiguous_id_is_refused(name, known):
    with pytest.raises(InputError, match=" or ".join(known)):
        match_apple_id(name, known)


@pytest.mark.parametrize("layout", ["{apple}/0{visit}_{day}.nii", "{apple}/{day}/S{apple}0{visit}/"])
def test_counters_in_an_apples_folder_are_no_apples(tmp_path, layout):
    scans = [(apple, day) for apple in ("12", "13") for day in (NOV, JAN)]
    plant(tmp_path, *(layout.format(apple=a, day=day, visit=1 + (day == JAN)) for a, day in scans))
    for known in ([], ["1", "2"], ["1", "2", "12", "13"]):
        assert found(tmp_path, known_ids=known) == scans


def test_rooms_named_like_ids_are_no_apples(tmp_path):
    plant(tmp_path, *(f"CA{room}/{day}/{room}7.nii" for room in (1, 2) for day in (NOV, JAN)))
    assert found(tmp_path) == [(apple, day) for apple in ("17", "27") for day in (NOV, JAN)]


@pytest.mark.parametrize(
    ("layout", "apples"),
    [
        ("{day}/tray1/{apple}.nii", ["12", "13"]),
        ("{day}/left shelf/{apple}/volume.nii", ["12", "13"]),
        ("{apple}/{day}/anything.nii", ["12", "13"]),
        ("{apple}/T1_{day}.nii", ["7"]),
        ("{apple}/{day}_2.mha", ["7"]),
        ("room1/{apple}_{day}.nii", ["pepper"]),
    ],
)
def test_a_doubt_is_settled_by_known_ids_or_by_the_layout_that_it_offers(tmp_path, layout, apples):
    truth = sorted((apple, day) for apple in apples for day in (NOV, JAN))
    root = plant(tmp_path / "scans", *(layout.format(apple=apple, day=day) for apple, day in truth))
    scans = find_scans(root).scans
    assert {scan.apple_id for scan in scans} == {None}
    offered = re.search(rf'--layout "([^"]*)" for apple {apples[0]}\b', scans[0].doubt)[1]
    assert found(root, layout=offered) == found(root, known_ids=apples[:1]) == truth


def test_a_tray_with_an_apples_number_is_not_that_apple(tmp_path):
    plant(tmp_path, f"a/1/{NOV}/12.nii", f"a/1/{NOV}/13.nii", f"b/{NOV}/1/12.nii", f"b/{NOV}/1/13.nii")
    for tree in "ab":
        assert found(tmp_path / tree, known_ids=["1", "12"]) == [("12", NOV), ("13", NOV)]
    assert all(scan.doubt for scan in find_scans(tmp_path / "a", known_ids=["1"]).scans)


@pytest.mark.parametrize("apple", ["final", "day 1", "12_rescan", "phantom", "20230101", "B1_cut"])
def test_a_known_id_is_an_apple_whatever_it_looks_like(tmp_path, apple):
    plant(tmp_path, f"a/{apple}/{NOV}.nii", f"b/{NOV}/{apple}.nii")
    for tree in "ab":
        assert found(tmp_path / tree, known_ids=[apple]) == [(apple, NOV)]


@pytest.mark.parametrize(
    ("layout", "leaf"),
    [
        ("{date}/*/{apple}", f"{NOV} day 1/tray1/12_recon/"),
        ("{date}\\*\\{apple}.nii.gz", f"{NOV}/tray1/12.nii.gz"),
        ("{date}/*/{apple}", f"{NOV}/tray1/12/recon/"),
        ("*_{apple}_{date}", f"CA_3_12_{NOV}_x.nii"),
        ("{date}/fruit{apple}-*", f"{NOV}/Fruit12-7-a.nii"),
    ],
)
def test_a_layout_says_where_the_apple_is(tmp_path, layout, leaf):
    assert found(plant(tmp_path, leaf), layout=layout) == [("12", NOV)]


def test_a_layout_serves_part_of_its_tree_and_names_what_does_not_fit(tmp_path):
    plant(tmp_path, f"{NOV}/tray1/12.nii", f"{JAN}/13.nii")
    for part in (NOV, f"{NOV}/tray1", f"{NOV}/tray1/12.nii"):
        assert found(tmp_path / part, layout="{date}/*/{apple}") == [("12", NOV)]
    fitting, stray = find_scans(tmp_path, layout="{date}/*/{apple}").scans
    assert fitting.apple_id == "12" and stray.apple_id is None and "does not fit" in stray.doubt


def test_numbers_that_restart_in_each_tray_are_not_one_apple(tmp_path):
    with pytest.raises(InputError, match="both apple 1 "):
        find_scans(plant(tmp_path, f"{NOV}/a/1.nii", f"{NOV}/b/1.nii"), layout="{date}/*/{apple}")


@pytest.mark.parametrize(
    "layout", ["{day}/{apple}", "date/apple", "{apple}/{apple}", "{apple", "*a*a*a*{apple}"]
)
def test_a_wrong_layout_is_refused(tmp_path, layout):
    with pytest.raises(InputError, match="layout"):
        find_scans(plant(tmp_path, f"{NOV}/1.nii"), layout=layout)

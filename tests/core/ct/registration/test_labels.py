from dataclasses import replace

import pytest

from benchmarks.swaps import CASES, checked, scans_of, shifted
from core.ct.registration.identity import SHORTLIST, Signatures, signature_of
from core.ct.registration.labels import MOST_SAMPLED, Claim, PossibleApple, checked_labels
from core.ct.registration.preparation import prepare
from core.ct.registration.series import register_series


@pytest.fixture(scope="module")
def fruit():
    return [scans_of(seed, CASES["coarse"]) for seed in range(SHORTLIST + 4)]


def flags_and_names(labels):
    return [(bool(label.verdict.problem), label.likely_apple) for label in labels]


def test_a_tray_that_is_shifted_by_one_is_flagged_and_named_whole(fruit):
    assert flags_and_names(checked(fruit, shifted(3, 3))) == [(True, "1"), (True, "2"), (True, "0")]


def test_a_stranger_is_flagged_without_a_name(fruit):
    assert flags_and_names(checked(fruit, [9, 1, 2])) == [(True, None), (False, None), (False, None)]


def test_one_fruit_under_several_ids_is_sound_under_each(fruit):
    labels = checked([fruit[0]] * 3, range(3))
    assert [(label.verdict.problem, label.verdict.recognised_by) for label in labels] == [("", "texture")] * 3


def test_a_browned_and_overturned_scan_has_its_apple_first_on_the_shortlist(fruit):
    signatures = Signatures({str(seed): signature_of(prepare(scans[0])) for seed, scans in enumerate(fruit)})
    later = scans_of(7, replace(CASES["tilted"], lesion_ml=30))[1]
    shortlist = signatures.shortlist(signature_of(prepare(later)), suspects=(), without="0")
    assert (shortlist[0], len(shortlist)) == ("7", SHORTLIST)


def test_a_large_sound_study_is_only_sampled(fruit):
    series, loaded = register_series(fruit[0]), []

    def load():
        loaded.append(fruit[len(loaded) % len(fruit)][0])
        return loaded[-1]

    apples = {str(number): PossibleApple(series.signature, load) for number in range(1260)}
    labels = checked_labels(
        apples, [Claim(apple, series.registrations[1].evidence, load) for apple in apples]
    )
    assert not any(label.verdict.problem for label in labels)
    assert 0 < len(loaded) <= MOST_SAMPLED

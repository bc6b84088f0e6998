import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.ct.transforms import similarity_about

triples = st.tuples(*[st.floats(-100, 100)] * 3)
similarities = st.builds(
    similarity_about, triples, turn_deg=triples, scale=st.floats(0.5, 2), shift_mm=triples
)


@given(similarities, triples)
def test_the_inverse_brings_a_point_back(transform, point):
    assert transform.inverse().apply(transform.apply(point)) == pytest.approx(point, abs=1e-9)


@given(similarities, similarities, triples)
def test_a_product_applies_its_right_side_first(second, first, point):
    assert (second @ first).apply(point) == pytest.approx(second.apply(first.apply(point)), abs=1e-9)


@given(triples, st.floats(0.5, 2))
def test_angle_and_scale_are_recovered(turn_deg, scale):
    transform = similarity_about(turn_deg=turn_deg, scale=scale)
    assert transform.rotation_deg == pytest.approx(np.linalg.norm(turn_deg), abs=1e-9)
    assert transform.scale == pytest.approx(scale)


def test_the_centre_only_shifts():
    transform = similarity_about((5, 6, 7), turn_deg=(0, 0, 270), scale=0.9, shift_mm=(1, 0, 0))
    assert transform.apply((5, 6, 7)) == pytest.approx((6, 6, 7))
    assert transform.rotation_deg == pytest.approx(90)

"""What m5, fuzzy and rbf have in common."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaugewise.models.family import Fold
from gaugewise.models.fuzzy import Fuzzy
from gaugewise.models.m5 import M5
from gaugewise.models.rbf import RBF

pytestmark = pytest.mark.parametrize("family", [M5, Fuzzy, RBF])


def sample(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 3, (rows, 3))
    return x, np.exp(x[:, 0]) + np.abs(x[:, 1] - 1) + rng.normal(0, 0.1, rows)


def test_sharing_work_gives_every_candidate_its_own_fit(family):
    x, y = sample(360)
    candidates = [*family.candidates(300, 3, "standard"), {}]
    [attempt] = family.predict_candidates(candidates, [Fold(x[:300], y[:300], x[300:])])
    alone = [family(**settings).fit(x[:300], y[:300]).predict(x[300:]) for settings in candidates]
    np.testing.assert_allclose(attempt.estimates, alone, rtol=1e-6)


@given(seed=st.integers(0, 999), rows=st.integers(2, 60), exponent=st.integers(-12, 12))
def test_units_do_not_change_the_estimates(family, seed, rows, exponent):
    x, y = sample(rows + 10, seed)
    settings = family.candidates(rows, 3, "standard")[-1]
    plain = family(**settings).fit(x[:rows], y[:rows]).predict(x)
    factor = 10.0**exponent
    other = (x + 100) * [factor, 1, 1 / factor]
    converted = family(**settings).fit(other[:rows], y[:rows] * factor).predict(other)
    if rows > 2:  # two rows are each other's mirror image, so rounding picks between them
        np.testing.assert_allclose(converted / factor, plain, atol=1e-5 * y.max())
    assert np.isfinite(converted).all()


def test_a_constant_target_is_estimated_exactly(family):
    x, _ = sample(50)
    np.testing.assert_allclose(family().fit(x, np.full(50, 0.1)).predict(10 * x), 0.1)


def test_an_input_that_never_varied_has_no_say(family):
    x, y = sample(100)
    x[:, 2] = 0.1
    model = family(**family.candidates(100, 3, "standard")[-1]).fit(x, y)
    np.testing.assert_allclose(model.predict(x + np.array([0, 0, 500])), model.predict(x))


def test_memory_is_far_below_the_square_of_the_rows(family):
    x, y = sample(20_000)
    family().fit(x[:50], y[:50])  # compiles
    tracemalloc.start()
    family().fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # a matrix of all pairs would take 3,200e6

"""What every model family must do."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from gaugewise.models import families
from gaugewise.models.family import Fold

pytestmark = pytest.mark.parametrize("family", families().values(), ids=families())


def first_candidate(family, rows, inputs):
    model = family(**family.candidates(rows, inputs, "quick")[0])
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks(family):
    results = check_estimator(family(), on_fail=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_copes_with_15_rows_of_constant_collinear_and_badly_scaled_inputs(family):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 2, (2, 15))
    x = np.column_stack([a, 2 * a, np.full(15, 0.1), 1e9 * b, 1e-9 * rng.random(15)])
    y = 3 * a + b
    estimates = first_candidate(family, 15, 5).fit(x, y).predict(x)
    assert np.all(np.abs(estimates - y.mean()) < 10 * np.ptp(y))


def test_a_candidate_tunes_as_it_fits(family):
    rng = np.random.default_rng(1)
    x = rng.uniform(1, 2, (80, 2))
    y = x[:, 0] ** 2 + x[:, 1] + rng.normal(0, 0.05, 80)
    model = first_candidate(family, 60, 2)
    [attempt] = family.predict_candidates([model.get_params()], [Fold(x[:60], y[:60], x[60:])])
    alone = model.fit(x[:60], y[:60]).predict(x[60:])
    np.testing.assert_allclose(attempt.estimates[0], alone, atol=0.02 * y.std())

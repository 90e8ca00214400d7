import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from gaugewise.models.rbf import RBF


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (60, 2))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] + rng.normal(0, 0.05, 60)


def test_each_centre_is_the_one_that_lowers_the_error_most(rows):
    x, y = rows
    bumps = rbf_kernel(x, gamma=0.5 / 0.8**2)

    def fitted(centres):
        design = np.column_stack([np.ones(len(x)), bumps[:, centres]])
        return design @ np.linalg.lstsq(design, y)[0]

    centres = []
    for _ in range(6):
        centres.append(min(range(len(x)), key=lambda j: np.var(y - fitted([*centres, j]))))
    model = RBF(spread=0.8, centres=6, scaling="none").fit(x, y)
    np.testing.assert_array_equal(model.centres_, x[sorted(centres)])
    np.testing.assert_allclose(model.predict(x), fitted(centres), atol=1e-9)


def test_the_ridge_penalises_the_gaussians_and_not_the_line(rows):
    x, y = rows
    model = RBF(spread=1, centres=10, ridge=0.5, linear=True, scaling="none").fit(x, y)
    design = np.column_stack([np.ones(len(x)), x, rbf_kernel(x, model.centres_, gamma=0.5)])
    weights = np.linalg.solve(design.T @ design + np.diag([0] * 3 + [0.5] * 10), design.T @ y)
    np.testing.assert_allclose([model.intercept_, *model.weights_, *model.heights_], weights)


@pytest.mark.parametrize("copies", [2, 50])
def test_duplicate_rows_change_nothing(rows, copies):
    x, y = rows
    once = RBF(spread=1, centres=20).fit(x, y)
    repeated = RBF(spread=1, centres=20).fit(np.repeat(x, copies, axis=0), np.repeat(y, copies))
    np.testing.assert_allclose(repeated.predict(x + 0.1), once.predict(x + 0.1), atol=1e-6)


def test_more_centres_than_distinct_rows_gives_each_rows_mean():
    x = np.repeat([[0.0], [1.0], [3.0]], 10, axis=0)
    y = np.arange(30.0)
    estimates = RBF(spread=1, centres=30).fit(x, y).predict([[0], [1], [3]])
    np.testing.assert_allclose(estimates, [4.5, 14.5, 24.5])


def test_a_rare_flood_can_become_a_centre():
    x = np.random.default_rng(1).normal(size=(5000, 1))
    x[1234] = 30
    model = RBF(spread=1, centres=1).fit(x, 100.0 * (x[:, 0] == 30))
    assert model.centres_.tolist() == [[30]]

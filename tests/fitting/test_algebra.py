"""The packed and factored linear algebra, against dense NumPy."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from walshfit.fitting import heredity, posterior
from walshfit.fitting.design import Design
from walshfit.fitting.prior import heredity_prior, sparse_prior
from walshfit.fitting.sweep import Sweep

TERMS = [term for degree in range(4) for term in combinations(range(6), degree)]
GROUPS = np.array([0, 1, 1, 2, 3, 4])


def make(rows, groups=None, seed=0):
    rng = np.random.default_rng(seed)
    bits = rng.random((rows, 6)) < [0.5, 0.3, 0.2, 0.5, 0.8, 0.5]
    return Design(bits, rng.uniform(0.2, 5, rows), np.arange(6) if groups is None else groups), rng


def dense(design, terms):
    return np.array([np.where(design.bits[:, list(term)], 1.0, -1.0).prod(axis=1) for term in terms])


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 513, 40_000])
@pytest.mark.parametrize("cells_per_row", [0, 64], ids=["popcounts", "transform"])
def test_design_matches_dense_columns(rows, cells_per_row, monkeypatch):
    monkeypatch.setattr("walshfit.fitting.design._CELLS_PER_ROW", cells_per_row)
    design, rng = make(rows)
    columns, vector, coefficients = dense(design, TERMS), rng.normal(size=rows), rng.normal(size=len(TERMS))
    gram = columns * design.weights @ columns.T
    assert np.array_equal(design.columns(TERMS), columns)
    assert np.allclose(design.gram(TERMS), gram)
    assert np.allclose(design.gram(TERMS[:5], TERMS), gram[:5])
    assert np.allclose(design.dot(TERMS, vector), columns @ vector)
    assert np.allclose(design.values(TERMS, coefficients), coefficients @ columns)


def test_weights_are_rounded_by_little_and_counts_not_at_all():
    bits, weights = np.zeros((500, 1), bool), np.random.default_rng(0).lognormal(0, 2, 500)
    assert np.allclose(Design(bits, weights, np.arange(1)).weights, weights, rtol=0.045, atol=0)
    counts = np.arange(500) % 20 + 1.0
    assert np.array_equal(Design(bits, counts, np.arange(1)).weights, counts)


def test_sweep_matches_least_squares_after_adds_and_drops():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 6)), rng.normal(size=40)
    X[:, 5] = X[:, 0] - X[:, 2]
    sweep = Sweep(X.T @ X, X.T @ y, y @ y)
    for column in (0, 1, 2, 3, 5):
        sweep.add(column)
    sweep.toggle(1)
    solution, residual = np.linalg.lstsq(X[:, [0, 2, 3]], y)[:2]
    assert np.allclose(sweep.coefficients[[0, 2, 3]], solution)
    assert sweep.residual == pytest.approx(residual[0])
    assert sweep.free.tolist() == [False, True, False, False, True, False]
    assert sweep.changes()[4] == pytest.approx(residual[0] - np.linalg.lstsq(X[:, [0, 2, 3, 4]], y)[1][0])


@pytest.mark.parametrize("solver", [posterior._OverRows, posterior._OverFeatures])
def test_posterior_matches_the_textbook(solver):
    design, rng = make(70)
    prior, y = sparse_prior(design, TERMS[1:], rng.uniform(0.01, 1, len(TERMS) - 1)), rng.normal(size=70)
    columns, covariance = dense(design, TERMS), (prior.loading.T @ prior.loading).toarray()
    C = columns.T @ covariance @ columns + np.diag(0.3 / design.weights)
    gain = covariance @ columns @ np.linalg.inv(C)
    fit = solver(design, prior, 0.3)
    assert np.allclose(fit.coefficients(y), gain @ y)
    assert np.allclose(fit.variances(), np.diag(covariance - gain @ columns.T @ covariance))
    assert np.allclose(fit.gram(TERMS[:9]), columns[:9] @ np.linalg.solve(C, columns[:9].T))
    assert fit.loss(y) == pytest.approx(0.5 * (y @ np.linalg.solve(C, y) + np.linalg.slogdet(C)[1]))
    assert fit.effective_size() == pytest.approx(np.trace(gain @ columns.T))


def test_listed_features_reproduce_the_product_kernel():
    design, rng = make(200, GROUPS)
    rho, centre, linear = rng.uniform(0.1, 0.6, 6), rng.uniform(-0.5, 0.5, 6), rng.uniform(0, 1, 6)
    fitted = heredity.Heredity(0.7, rho, centre, linear, 0.0, 0.0, np.zeros(0))
    prior = heredity_prior(design, fitted, sparse_prior(design, [], 1.0, constant=2.0), size=99, highest=6)
    z = np.where(design.bits, 1.0, -1.0) - centre
    kernel = 0.7 * np.prod([1 + (z * rho * (g == GROUPS)) @ z.T for g in range(5)], axis=0)
    features = prior.loading @ design.columns(prior.terms)
    assert np.allclose(features.T @ features, kernel + z * linear @ z.T + 2)
    assert not any({1, 2} <= set(term) for term in prior.terms)


def test_heredity_gradient_matches_finite_differences():
    design, rng = make(60, GROUPS)
    layout = heredity._Layout(design, np.arange(5), heredity.Freedom(1.0, 0.5, 0.5))
    block = heredity._Block(design, rng.normal(size=60), layout, lambda rows: rows.columns([(), (0, 3)]))
    point = rng.normal(-0.5, 0.5, layout.size)
    values = layout.values(point)
    numeric = approx_fprime(point, lambda p: block.loss(layout.values(p))[0], 1e-6)
    assert np.allclose(layout.chain(point, values, block.loss(values)[1]), numeric, atol=1e-3)

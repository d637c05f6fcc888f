"""Each quantity against its definition, computed by brute force."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from walshfit import Polynomial, analysis, functions

N = 5
MASKS = np.arange(2**N)
SIZES = np.bitwise_count(MASKS).astype(int)
CHARACTERS = (-1.0) ** np.bitwise_count(~MASKS[:, None] & MASKS)
TABLE = np.random.default_rng(0).normal(size=2**N)
SQUARES = (TABLE @ CHARACTERS / 2**N) ** 2
TERMS = [tuple(i for i in range(N) if mask >> i & 1) for mask in MASKS]


@pytest.fixture(params=["table", "polynomial"])
def f(request):
    return TABLE if request.param == "table" else Polynomial.from_truth_table(TABLE)


def textbook_error(table, degree):
    low, ones = CHARACTERS[:, degree >= SIZES], np.ones((2**N, 1))
    cost = [0] * low.shape[1] + [1]
    return linprog(cost, np.block([[low, -ones], [-low, -ones]]), [*table, *-table], bounds=(None, None)).fun


def test_concentration(f):
    for degree in range(N):
        tail = SQUARES[degree < SIZES].sum()
        assert analysis.tail_weight(f, degree) == pytest.approx(tail)
        assert analysis.l2_degree(f, tail) == degree
        assert analysis.l2_degree(f, 0.999 * tail) == degree + 1
    assert analysis.weight_outside(f, [(), [2, 0], {0, 2}]) == pytest.approx(np.delete(SQUARES, [0, 5]).sum())
    family = analysis.concentration_family(f, 0.2)
    assert family == [TERMS[k] for k in np.argsort(-SQUARES)[: len(family)]]
    assert analysis.weight_outside(f, family) <= 0.2 < analysis.weight_outside(f, family[:-1])
    assert analysis.concentration_family(f, 100) == []


def test_influence_and_noise(f):
    expected = [np.mean((TABLE - TABLE[MASKS ^ 1 << i]) ** 2) / 4 for i in range(N)]
    assert analysis.influences(f) == pytest.approx(expected)
    assert analysis.total_influence(f) == pytest.approx(sum(expected))
    flips = SIZES[MASKS[:, None] ^ MASKS]
    for flip in (0, 1e-15, 0.1, 0.5, 1):
        chance = flip**flips * (1 - flip) ** (N - flips) / 2**N
        assert analysis.noise_stability(f, 1 - 2 * flip) == pytest.approx(TABLE @ chance @ TABLE)
        change = np.sum(chance * (TABLE[:, None] - TABLE) ** 2) / 4
        assert analysis.noise_sensitivity(f, flip) == pytest.approx(change, rel=1e-9, abs=0)


def test_spectral_sample(f):
    drawn = analysis.spectral_sample(f, 40_000, random_state=1)
    counts = Counter(drawn)
    assert [counts[term] / 40_000 for term in TERMS] == pytest.approx(SQUARES / SQUARES.sum(), abs=0.01)
    assert drawn == analysis.spectral_sample(f, 40_000, random_state=1)


@pytest.mark.parametrize("table", [TABLE, TABLE[SIZES], np.sign(TABLE)], ids=["real", "symmetric", "boolean"])
def test_uniform_error_is_that_of_the_textbook_program(table):
    errors = [textbook_error(table, degree) for degree in range(N + 1)]
    for degree, error in enumerate(errors):
        assert analysis.uniform_error(table, degree) == pytest.approx(error, abs=1e-7)
        assert analysis.uniform_error(1e-9 * (table + 1000), degree) == pytest.approx(1e-9 * error, abs=1e-15)
        assert analysis.uniform_degree(table, error) == np.argmax(np.array(errors) <= error + 1e-9)


def test_ratios(f):
    norm = np.sum(SQUARES ** (5 / 6)) ** (3 / 5)
    assert analysis.bohnenblust_hille_ratio(f) == pytest.approx(norm / np.abs(TABLE).max())
    for shape in [(1, 1), (1, 4), (3, 5), (5, 2)]:
        matrix = TABLE[: np.prod(shape)].reshape(shape)
        left, right = (np.array(list(product([-1, 1], repeat=side))) for side in shape)
        expected = np.sum(np.abs(matrix) ** (4 / 3)) ** 0.75 / (left @ matrix @ right.T).max()
        assert analysis.littlewood_ratio(matrix) == pytest.approx(expected)


def test_only_relevant_variables_count():
    placed = functions.address(10**6, 2, variables=[999_999, 5, 70])
    for f in (placed, placed.polynomial()):
        assert analysis.relevant_variables(f) == (5, 70, 999_999)
        assert analysis.influences(f)[[5, 6, 999_999]].tolist() == [0.5, 0, 0.5]
        assert analysis.weight_outside(f, [(5, 999_999), (6,)]) == 0.75
        assert set(analysis.concentration_family(f, 0)) == set(placed.polynomial().terms)
        assert analysis.uniform_error(f, 1) == pytest.approx(1)
    idle = functions.or_(14, variables=[3, 13]).truth_table()
    assert analysis.relevant_variables(idle) == (3, 13)
    assert analysis.uniform_error(idle, 1) == pytest.approx(0.5)
    assert analysis.bohnenblust_hille_ratio(Polynomial({(i,): -1 for i in range(500)})) == pytest.approx(1)


def test_true_is_plus_one():
    for table in ([0, 0, 0, 1], [False, False, False, True], [-1, -1, -1, 1]):
        assert analysis.total_influence(table) == 1
    assert analysis.total_influence(Polynomial.from_truth_table([0, 0, 0, 1])) == 0.25


def test_constants():
    for f in (Polynomial({}, 3), [2.0], [1, 1]):
        assert analysis.degree(f) == analysis.markov_degree(f, 0) == analysis.uniform_degree(f, 0) == 0
        assert analysis.noise_sensitivity(f, 0.3) == analysis.weight_outside(f, [()]) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analysis.degree([1, 0, 1]), r"2\^n"),
        (lambda: analysis.degree("0110"), "flat list"),
        (lambda: analysis.degree([1, np.nan]), "row 1"),
        (lambda: analysis.degree([1e200, 0]), "Rescale"),
        (lambda: analysis.l2_degree(TABLE, np.nan), "epsilon"),
        (lambda: analysis.tail_weight(TABLE, -1), "degree"),
        (lambda: analysis.noise_sensitivity(TABLE, 2), "flip"),
        (lambda: analysis.weight_outside(TABLE, [(9,)]), "n is 5"),
        (lambda: analysis.weight_outside(TABLE, [1]), "tuple"),
        (lambda: analysis.spectral_sample(Polynomial({}), 1), "zero everywhere"),
        (lambda: analysis.bohnenblust_hille_ratio(TABLE, 2), "of at least 5"),
        (lambda: analysis.uniform_error(functions.tribes(12, 3), 2), "12 relevant"),
        (lambda: analysis.maximum(functions.random_polynomial(1000, 2, 100)), "limit is 28"),
        (lambda: analysis.littlewood_ratio(np.ones((40, 40))), "limit"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()

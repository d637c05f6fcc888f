"""The best approximation in the worst case, by linear programming."""

from bisect import bisect_left

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from walshfit.analysis.spectra import Function, Spectrum, spectrum
from walshfit.analysis.weights import l2_degree, within
from walshfit.bounds import TooLargeError
from walshfit.core.arguments import whole
from walshfit.core.bits import Floats
from walshfit.core.transform import MAX_TABLE_VARIABLES

MAX_PROGRAM_VARIABLES = 11

# The solver's accuracy, as a share of the function's range.
_TOLERANCE = 1e-7


def uniform_error(f: Function, degree: int) -> float:
    """The least max|f − p| over polynomials p of this degree.

    >>> round(uniform_error([0, 1, 1, 1], 1), 6)
    0.5
    """
    found = spectrum(f)
    return 0.0 if whole("degree", degree, 0) >= found.degree else _error(*_values(found), degree)


def uniform_degree(f: Function, epsilon: float = 1 / 3) -> int:
    """The least degree of a polynomial that is within `epsilon` of f everywhere."""
    found = spectrum(f)
    # The mean squared error is at most the square of the worst, so no lower degree can do.
    lowest = l2_degree(found, min(within("epsilon", epsilon, 0), 1e150) ** 2)
    if lowest == found.degree:
        return lowest
    values, symmetric = _values(found)
    allowed = epsilon + _TOLERANCE * float(np.ptp(values))
    degrees = range(lowest, found.degree)
    return lowest + bisect_left(degrees, True, key=lambda d: _error(values, symmetric, d) <= allowed)


def _values(found: Spectrum) -> tuple[Floats, bool]:
    """The truth table or, for a symmetric function, its value at each count of inputs that are on."""
    n = len(found.relevant)
    if n <= MAX_TABLE_VARIABLES:
        table = found.table()
        by_count = table[(1 << np.arange(n + 1)) - 1]
        counts = np.bitwise_count(np.arange(len(table), dtype=np.uint32))
        if np.abs(table - by_count[counts]).max() <= 1e-12 * np.ptp(table):
            return by_count, True
        if n <= MAX_PROGRAM_VARIABLES:
            return table, False
    raise TooLargeError(
        f"The function has {n:,} relevant variables. The linear program takes {MAX_PROGRAM_VARIABLES}, or "
        f"{MAX_TABLE_VARIABLES} if only the count of inputs that are on matters. "
        "l2_degree(f, epsilon**2) gives a lower bound."
    )


def _error(values: Floats, symmetric: bool, degree: int) -> float:
    """An error e leaves f − e of low degree when every test gives e the value that it gives f.

    Maximising t, with tests·e = t·tests·f and |e| ≤ 1, makes the least error 1/t. That needs one sparse
    equation for each term of high degree, where the textbook program has two dense rows for each point.
    """
    tests = _symmetric_tests(len(values), degree) if symmetric else _subcube_tests(len(values), degree)
    targets = tests @ (values - values.mean())
    scale = np.abs(targets).max()
    if not scale:
        return 0.0
    result = linprog(
        np.append(np.zeros(len(values)), -1.0),
        A_eq=sparse.hstack([tests, -targets[:, None] / scale]),
        b_eq=np.zeros(len(targets)),
        bounds=[(-1, 1)] * len(values) + [(0, None)],
        method="highs-ipm",
    )
    if not result.success:
        raise ValueError(f"The linear program for degree {degree} was not solved: {result.message}")
    return float(scale / result.x[-1])


def _subcube_tests(size: int, degree: int) -> sparse.csr_array:
    """Alternating sums over subcubes of `degree` + 1 variables, one below each point with that many on.

    Each brings in a new point, so they are independent, and as many as the terms of high degree.
    """
    rest = np.flatnonzero(np.bitwise_count(np.arange(size)) > degree)
    corners, signs = rest[:, None], np.ones(1)
    for _ in range(degree + 1):
        bit = rest & -rest
        rest = rest ^ bit
        corners, signs = np.hstack([corners, corners ^ bit[:, None]]), np.append(signs, -signs)
    rows = np.repeat(np.arange(len(corners)), len(signs))
    return sparse.csr_array((np.tile(signs, len(corners)), (rows, corners.ravel())), (len(corners), size))


def _symmetric_tests(size: int, degree: int) -> sparse.csr_array:
    """Averaging over permutations keeps the error and the degree, and leaves a polynomial in the count."""
    low = np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, size), degree)
    return sparse.csr_array(np.linalg.qr(low, mode="complete").Q[:, degree + 1 :].T)

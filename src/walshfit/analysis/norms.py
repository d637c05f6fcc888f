"""How large the coefficients are beside the function's largest value."""

import numpy as np
from numpy.typing import ArrayLike

from walshfit.analysis.spectra import Function, spectrum
from walshfit.core.arguments import whole
from walshfit.core.transform import truth_table

# The search tries 2^(short side) signs against the long side: a few seconds at this many.
MAX_LITTLEWOOD_STEPS = 1 << 30


def maximum(f: Function) -> float:
    """The largest |f(x)|. Above degree 1 it needs the truth table of the relevant variables."""
    found = spectrum(f)
    if found.degree <= 1 or len(found.coefficients) == 1:
        return float(np.abs(found.coefficients).sum())
    table = found.table()
    return float(max(table.max(), -table.min()))


def bohnenblust_hille_ratio(f: Function, degree: int | None = None) -> float:
    """The coefficients' ℓ_p norm over max|f|, with p = 2d/(d + 1). By default d is f's degree, at least 1.

    >>> round(bohnenblust_hille_ratio([0, 0, 0, 1]) ** 2, 12)
    2.0
    """
    found = spectrum(f)
    least = max(1, found.degree)
    d = least if degree is None else whole("For this function, degree", degree, least)
    if not len(found.coefficients):
        raise ValueError("The function is zero everywhere, so the ratio is 0/0.")
    return float(np.linalg.norm(found.coefficients / maximum(found), 2 * d / (d + 1)))


def littlewood_ratio(matrix: ArrayLike) -> float:
    """The entries' ℓ_{4/3} norm over the largest xᵀAy for ±1 vectors x and y. It never exceeds √2."""
    entries = np.asarray(matrix, dtype=np.float64)
    if entries.ndim != 2 or not np.isfinite(entries).all() or not entries.any():
        raise ValueError("The matrix must have rows and columns of finite numbers, not all zero.")
    entries = entries[entries.any(axis=1)][:, entries.any(axis=0)] / np.abs(entries).max()
    entries = entries.T if entries.shape[0] < entries.shape[1] else entries
    long, short = entries.shape
    if long << short > MAX_LITTLEWOOD_STEPS:
        raise ValueError(
            f"A {short:,} × {long:,} matrix takes 2^{short} × {long:,} steps, and the limit is 2^30, "
            "as for 25 × 32. Use a smaller one."
        )
    # Given the signs of the short side, the other side matches each sum's sign. Negating all changes nothing.
    sums, linear = np.zeros((2, 1 << (short - 1)))
    for row in entries:
        linear[[0, *(1 << i for i in range(short - 1))]] = row
        sums += np.abs(truth_table(linear))
    return float(np.linalg.norm(entries.ravel(), 4 / 3) / sums.max())

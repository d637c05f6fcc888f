"""The outcome in the form that 8-bit tensor cores can weigh, with a known margin.

A row's weight is the product of two bytes: one rides on the stem and one on the column. That gives up to 14
bits for the price of 7. A *level* is a set of rows whose weights share a unit, and whose sum fits 32 bits.
Each level rounds what the ones before it left over, so the last leaves nothing.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from walshfit.search.packing import Indices
from walshfit.search.ranking import Integers
from walshfit.search.weights import score_spread

DEPTH = 128  # places that the kernel multiplies at a step; a level is padded to a multiple
_BYTE = 127
_LEVEL_SUM = 2**30  # rounding cannot double this


@dataclass(frozen=True)
class Levels:
    """A coarse score is the sum over the levels of unit × Σ stem byte × column byte × the term's ±1."""

    rows: Indices  # the row at each place
    stem_bytes: NDArray[np.int8]  # zero at a place that is padding
    column_bytes: NDArray[np.int8]
    bounds: Indices  # level k lies between bounds[k] and bounds[k + 1], counted in steps of DEPTH places
    units: Integers
    margin: int  # no coarse score is further than this from the exact one


def outcome_levels(outcome: Integers, *, exact: bool) -> Levels:
    """Levels that leave no margin if `exact`, and otherwise one that is small beside the spread of scores."""
    sizes = np.sort(np.abs(outcome[outcome != 0])).astype(np.float64)
    wanted = 0 if exact else int(0.2 * score_spread(sizes[::-1]))
    parts: list[Integers] = []
    left, units = outcome.copy(), []
    while not parts or np.abs(left).sum() > wanted:
        rows = _next_rows(left)
        unit, first, second = _rounded(left[rows])
        left[rows] -= unit * first * second
        used = first != 0
        padding = (0, -used.sum() % DEPTH if used.any() else DEPTH)
        parts.append(np.array([np.pad(part[used], padding) for part in (rows, first, second)]))
        units.append(unit)
    rows, first, second = np.concatenate(parts, axis=1)
    return Levels(
        rows=rows,
        stem_bytes=first.astype(np.int8),
        column_bytes=second.astype(np.int8),
        bounds=np.cumsum([0, *(part.shape[1] // DEPTH for part in parts)]),
        units=np.array(units, np.int64),
        margin=int(np.abs(left).sum()),
    )


def _next_rows(values: Integers) -> Indices:
    """One step's worth of outliers if there are any, so that they do not coarsen the rest. Else every row."""
    sizes = np.abs(values)
    order = np.argsort(-sizes)
    if len(order) > DEPTH and sizes[order[DEPTH]] < sizes[order[0]] // 16:
        return np.sort(order[:DEPTH])
    return np.arange(len(values))


def _rounded(values: Integers) -> tuple[int, Integers, Integers]:
    """A unit and two bytes a value, whose product is as near to it as can be."""
    sizes = np.abs(values)
    step = max(1, int(np.gcd.reduce(sizes)))  # so that an outcome of a few whole numbers is weighed exactly
    largest, total = int(sizes.max()) // step, int(sizes.sum()) // step
    unit = step * max(1, -(-largest // _BYTE**2), -(-total // _LEVEL_SUM))
    products, factors = _products()
    nearest = np.searchsorted((products[1:] + products[:-1]) / 2, sizes / unit)
    second = factors[nearest]
    return unit, np.sign(values) * (products[nearest] // second), second


@cache
def _products() -> tuple[Integers, Integers]:
    """Every product of two bytes that is not negative, in order, and a positive factor of each."""
    table = np.outer(np.arange(_BYTE + 1), np.arange(1, _BYTE + 1))
    products, places = np.unique(table, return_index=True)
    return products, places % _BYTE + 1

"""Coarse weights that let a real outcome be scanned at the price of a ±1 one.

Rows are sorted by size, and each run of 16 shares one 15-bit weight, so a run costs one popcount and one
multiply-add. Runs form segments, each with its own unit and a sum that fits 32 bits. The choices here
affect speed only: whatever they are, `margin` bounds the error of every coarse score.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from walshfit.core.bits import Floats
from walshfit.search.packing import PADDING, Indices
from walshfit.search.ranking import SUM_BITS, Integers

RUN = 16
_LARGEST_WEIGHT = 2**15 - 1
_SEGMENT_ROWS = 2**16  # times the largest weight, this stays under 2^31
_FLOAT_ERROR = 2.0 ** (SUM_BITS - 51)  # bounds the rounding in one float64 multiply-add on a score


@dataclass(frozen=True)
class Weights:
    """Rows laid out in runs. Rows whose outcome is zero add nothing to any score, and are left out."""

    rows: Indices  # the row at each place, or PADDING; a multiple of 64 places
    weights: NDArray[np.int16]  # one a run
    ends: Indices  # one a segment: the 32-bit word at which it ends
    units: Floats  # one a segment: what a weight of 1 stands for
    total: float  # the coarse sizes, summed
    margin: float  # no coarse score is further than this from the exact one


def coarse_weights(outcome: Integers) -> Weights:
    """Lay out a fixed-point outcome."""
    sizes = np.abs(outcome)
    order = np.argsort(-sizes, kind="stable")[: max(1, np.count_nonzero(sizes))]
    size = sizes[order].astype(np.float64)
    spread = score_spread(size)
    jumps = np.flatnonzero(size[:-1] - size[1:] > 0.01 * spread) + 1

    pieces: list[Indices] = []
    ends, heads, filled, start = [], [], 0, 0
    while start < len(size):
        stop = _segment_stop(size, start, spread)
        cuts = [start, *jumps[(jumps > start) & (jumps < stop)].tolist(), stop]
        for first, last in pairwise(cuts):
            filled += last - first
            padding = -filled % (2 * RUN if last == stop else RUN)
            filled += padding
            pieces += [order[first:last], np.full(padding, PADDING)]
        ends.append(filled // (2 * RUN))
        heads.append(max(size[start], 1.0))
        start = stop
    rows = np.concatenate([*pieces, np.full(-filled % 64, PADDING)])

    used = (rows[:filled] != PADDING).reshape(-1, RUN)
    placed = sizes[rows[:filled]].reshape(-1, RUN) * used
    counts = used.sum(axis=1)
    units = np.array(heads) / _LARGEST_WEIGHT
    run_units = np.repeat(units, 2 * np.diff(ends, prepend=0))
    medians = placed[np.arange(len(placed)), counts // 2]
    weights = np.rint(medians / run_units)
    coarse = weights * run_units
    error = np.abs(placed - coarse[:, None] * used).sum()
    return Weights(
        rows=rows,
        weights=weights.astype(np.int16),
        ends=np.array(ends, np.int64),
        units=units,
        total=float((coarse * counts).sum()),
        margin=float(error * (1 + 1e-9) + _FLOAT_ERROR * (len(ends) + 8)),
    )


def score_spread(sizes: Floats) -> float:
    """About how far apart the best scores lie, given the outcome's nonzero sizes, largest first."""
    # The best terms all agree on the few largest rows, so the other rows set the spread among them.
    return float(np.sqrt(np.square(sizes[min(32, len(sizes) // 4) :]).sum()))


def _segment_stop(size: Floats, start: int, spread: float) -> int:
    """Where the segment that begins at `start` ends: before its unit is too coarse for the rows."""
    unit = size[start] / _LARGEST_WEIGHT
    window = size[start : start + _SEGMENT_ROWS]
    repeats = max(128, len(size) // 16)
    # Only a segment's largest value is weighed exactly. A huge outlier needs that, and so does a value that
    # fills many rows, because an outcome of few values gives exact ties, which only a zero margin settles.
    if unit > 0.002 * spread or (len(window) >= repeats and window[repeats - 1] == size[start]):
        smallest = size[start]
    elif unit * len(window) > 0.05 * spread:
        smallest = size[start] / 16
    else:
        smallest = 0.0
    return start + int(np.count_nonzero(window >= smallest))


def coarse_outcome(outcome: Integers, layout: Weights) -> Integers:
    """At each place of the layout, the signed value that a coarse score adds up."""
    sizes = np.repeat(layout.weights * np.repeat(layout.units, 2 * np.diff(layout.ends, prepend=0)), RUN)
    sizes = np.pad(sizes, (0, len(layout.rows) - len(sizes))) * (layout.rows != PADDING)
    return np.sign(outcome[layout.rows]) * np.rint(sizes).astype(np.int64)

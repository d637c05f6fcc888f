"""The compiled scan of one tile.

A term is a *stem*, all its variables but the last, times one later column. Stems are built a batch at a
time and scored coarsely against panels of columns. Whatever comes within the margin of the worst term
kept is scored exactly, and offered to a heap of entries with that worst term at its root.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numba
import numpy as np

from walshfit.core.bits import Floats
from walshfit.search import ranking, simd
from walshfit.search.packing import HalfWords, Indices, Words, halves, interleave, pack_vector
from walshfit.search.ranking import DEGREE, HALF_TIE, RANK, SCORE, TIE_BITS, VARIABLES, Integers
from walshfit.search.simd import STEMS, masked_sum, score_block
from walshfit.search.weights import Weights

BATCH = 4 * STEMS  # stems that share one pass over the panels; at 4,096 rows they fit L1 beside a panel


class Packed(NamedTuple):
    """All that a tile reads. Rows are in the order of `weights.Weights`, 32 to a word."""

    columns: HalfWords  # (n, words); a set bit is −1
    panels: HalfWords  # the same, as (panels, words, lanes)
    after: Indices  # for each column, the first that may follow it in a term
    signs: HalfWords  # set where the outcome is negative
    sizes: Integers  # |outcome| at each place, in fixed point
    size: int  # their sum
    weights: HalfWords  # two runs' weights a word
    ends: Indices
    units: Floats
    total: float
    margin: float

    @classmethod
    def of(
        cls, columns: Words, placed: Integers, layout: Weights, *, groups: Indices, lanes: int
    ) -> "Packed":
        """From the columns and the outcome, both with their rows placed as in `layout`."""
        return cls(
            columns=halves(columns),
            panels=interleave(halves(columns), lanes),
            after=np.searchsorted(groups, groups, side="right"),
            signs=halves(pack_vector(placed < 0)),
            sizes=np.abs(placed),
            size=int(np.abs(placed).sum()),
            weights=layout.weights.view(np.uint32),
            ends=layout.ends,
            units=layout.units,
            total=layout.total,
            margin=layout.margin,
        )


class Workspace(NamedTuple):
    """All that a tile writes. Each thread has its own, and may run any number of tiles on it."""

    heap: Integers  # the best entries so far
    entry: Integers
    base: HalfWords  # the signs, times every variable of the stem but its first
    stems: HalfWords  # (BATCH, words)
    variables: Indices  # (BATCH, degree)
    firsts: Indices  # for each stem, the first column that may follow it
    limits: Floats  # for each stem, the coarse size that a term needs to be worth rescoring
    scores: Floats
    product: HalfWords  # the term rescored last

    @classmethod
    def empty(cls, packed: Packed, *, top: int, degree: int) -> "Workspace":
        _, words, lanes = packed.panels.shape
        return cls(
            heap=ranking.vacant_entries(top, degree),
            entry=ranking.vacant_entries(1, degree)[0],
            base=np.zeros(words, np.uint32),
            stems=np.zeros((BATCH, words), np.uint32),
            variables=np.zeros((BATCH, degree), np.int64),
            firsts=np.zeros(BATCH, np.int64),
            limits=np.zeros(BATCH),
            scores=np.zeros((STEMS, lanes)),
            product=np.zeros(words, np.uint32),
        )


# Nothing here allocates, and reference counts on shared arrays would make the threads contend.
inlined = numba.njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


@inlined
def _precedes(a: Integers, b: Integers) -> bool:
    for k in range(len(a)):
        if a[k] != b[k]:
            return a[k] < b[k]
    return False


@inlined
def offer(heap: Integers, entry: Integers) -> None:
    """Put `entry` in place of the worst one, if it is better."""
    if not _precedes(entry, heap[0]):
        return
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and _precedes(heap[child], heap[child + 1]):
            child += 1
        if not _precedes(entry, heap[child]):
            break
        for k in range(len(entry)):
            heap[place, k] = heap[child, k]
        place = child
    for k in range(len(entry)):
        heap[place, k] = entry[k]


@inlined
def _limit(worst: Integers, stem: Indices, length: int, column: int, margin: float) -> float:
    """The coarse size that the stem, with `column` or a later one, needs to displace the worst entry."""
    order = length + 1 - worst[DEGREE]
    k = 0
    while order == 0 and k < length:
        order = stem[k] - worst[VARIABLES + k]
        k += 1
    if order == 0:
        order = column - worst[VARIABLES + length]
    # A term that would lose a tie must do better than tie. This keeps a flood of ties out of rescoring.
    rounded = (order > 0) - worst[RANK]
    return (rounded << TIE_BITS) - HALF_TIE - margin


@inlined
def step_stem(stem: Indices) -> bool:
    """Go to the next stem in colexicographic order. Return whether more than its first variable moved."""
    k = 0
    while k + 1 < len(stem) and stem[k] + 1 == stem[k + 1]:
        stem[k] = k
        k += 1
    if len(stem):
        stem[k] += 1
    return k > 0


@inlined
def fill_batch(packed: Packed, work: Workspace, stem: Indices, count: int) -> int:
    """Build the next `count` stems, leaving `stem` at the one after. Return how many are allowed."""
    columns, after, base, length = packed.columns, packed.after, work.base, len(stem)
    filled, stale = 0, True
    for _ in range(count):
        allowed, first = True, 0
        for k in range(length):
            allowed &= stem[k] >= first
            first = after[stem[k]]
            work.variables[filled, k] = stem[k]
        if allowed:
            if stale:
                for w in range(len(base)):
                    base[w] = packed.signs[w]
                for k in range(1, length):
                    column = columns[stem[k]]
                    for w in range(len(base)):
                        base[w] ^= column[w]
                stale = False
            column, built = columns[stem[0] if length else 0], work.stems[filled]
            keep = np.uint32(0xFFFFFFFF if length else 0)
            for w in range(len(base)):
                built[w] = base[w] ^ (column[w] & keep)
            work.firsts[filled] = first
            work.limits[filled] = _limit(work.heap[0], stem, length, first, packed.margin)
            filled += 1
        stale |= step_stem(stem)
    for s in range(filled, BATCH):
        work.firsts[s] = len(columns)
    return filled


@inlined
def _rescore(packed: Packed, work: Workspace, s: int, length: int, last: int) -> None:
    """Score stem `s` times column `last` exactly, and offer it to the heap."""
    entry, product, stem, column = work.entry, work.product, work.stems[s], packed.columns[last]
    changed = np.uint32(entry[DEGREE] == 0)
    for w in range(len(product)):
        word = np.uint32(stem[w] ^ column[w])
        changed = np.uint32(changed | (word ^ product[w]))
        product[w] = word
    if changed:  # constant and repeated columns give long series of terms with one product
        entry[SCORE] = packed.size - 2 * masked_sum(product, packed.sizes)
        entry[RANK] = -((abs(entry[SCORE]) + HALF_TIE) >> TIE_BITS)
    entry[DEGREE] = length + 1
    for k in range(work.variables.shape[1]):
        entry[VARIABLES + k] = work.variables[s, k] if k < length else 0
    entry[VARIABLES + length] = last
    offer(work.heap, entry)


@cache
def tile_scanner(path: simd.Path) -> Callable[[Packed, Workspace, Indices, int], None]:
    """Compile `scan_tile(packed, work, stem, count)`, which scans `count` stems from `stem` on."""
    name, lanes = path.name, path.lanes

    def scan_tile(packed: Packed, work: Workspace, stem: Indices, count: int) -> None:
        n, length = len(packed.columns), len(stem)
        firsts, limits, scores = work.firsts, work.limits, work.scores
        while count > 0:
            filled = fill_batch(packed, work, stem, BATCH if count > BATCH else count)
            count -= BATCH
            # Stems come in order of their last variable, so the first one reaches furthest back.
            for panel in range(firsts[0] // lanes, len(packed.panels)):
                offset = panel * lanes
                for block in range(0, filled, STEMS):
                    arrays = (
                        packed.panels[panel], work.stems[block:], packed.weights, packed.ends, packed.units,
                        limits[block:], firsts[block:], scores,
                    )  # fmt: skip
                    hits = score_block(name, arrays, packed.total, offset, n)
                    s = block
                    while hits:
                        for lane in range(lanes if hits & 1 else 0):
                            last = offset + lane
                            if abs(scores[s - block, lane]) >= limits[s] and firsts[s] <= last < n:
                                _rescore(packed, work, s, length, last)
                                limits[s] = _limit(
                                    work.heap[0], work.variables[s], length, last + 1, packed.margin
                                )
                        hits >>= 1
                        s += 1

    return compile_scanner(scan_tile, path)


def compile_scanner(scan_tile: Callable[..., None], path: simd.Path) -> Callable[..., None]:
    # Numba names its cache files after the function, and watches only that one source file. A name of its own
    # for each path, CPU and version of the inlined code keeps them apart, also on a disk that machines share.
    sources = [inspect.getsource(module) for module in (simd, ranking, sys.modules[__name__])]
    identity = repr((simd.compile_target(), sources))
    scan_tile.__qualname__ = f"scan_tile_{path.name}_{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    return numba.njit(nogil=True, cache=True, _nrt=False, no_cfunc_wrapper=True)(scan_tile)

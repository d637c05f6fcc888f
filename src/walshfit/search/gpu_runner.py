"""Running a scan's tiles on a card: cut each into launches whose hits fit the buffer, and rescore those."""

from collections.abc import Callable
from threading import Lock
from time import monotonic
from typing import Any

import numpy as np
from numba import njit

from walshfit.search import gpu_card
from walshfit.search.centred_kernel import Centred
from walshfit.search.gpu_levels import outcome_levels
from walshfit.search.gpu_scores import CentredScore, PlainScore
from walshfit.search.job import Job
from walshfit.search.kernel import Packed, step_stem
from walshfit.search.packing import Indices, unpack_columns
from walshfit.search.ranking import Integers
from walshfit.search.tiles import Run

_FIRST_WORK = 5e13  # of a tile
_MOST_STEMS = 2**15  # in one launch
_SLOWEST_GROWTH, _FASTEST_GROWTH = 4, 128  # of the stems, from one launch to the next
_WASTE = 1e-4  # the share of terms rescored in vain that costs about as much as exact sums on the card

_turn = Lock()  # a fit scans its folds on several threads, and each scan plans for all of the free memory


def scan_on_card(
    job: Job, data: Packed | Centred, new_workspace: Callable[[], Any], run: Run, best: Integers
) -> Integers:
    """With its first three arguments, a `job.Runner`."""
    work, to_beat = new_workspace(), job.entry_to_beat(best)
    work.heap[:] = to_beat
    with _turn:
        score = CentredScore(data, work) if isinstance(data, Centred) else PlainScore(data, work)
        _CardScan(score, job.top).through(run)
    return np.concatenate([best, work.heap[(work.heap != to_beat).any(axis=1)]])


class _CardScan:
    def __init__(self, score: PlainScore | CentredScore, top: int) -> None:
        self.score, packed = score, score.packed
        negative = unpack_columns(packed.signs.view(np.uint64), len(packed.sizes))
        self.outcome = np.where(negative, -packed.sizes, packed.sizes)
        self.memory = gpu_card.free_bytes()
        # Until the heap is full every term is a hit, so the launches start small. One that is g times all
        # before it brings about g × top hits.
        self.stems = 1
        self.growth = min(max(_SLOWEST_GROWTH, gpu_card.CAPACITY // (32 * top)), _FASTEST_GROWTH)
        self.scanned = self.wasted = 0
        self._weigh(exact=False)

    def _weigh(self, *, exact: bool) -> None:
        columns, levels = self.score.packed.columns, outcome_levels(self.outcome, exact=exact)
        self.card = gpu_card.Card(columns, levels)
        # Columns may fill half of the free memory, and stems, of up to three parts each, a quarter.
        lines = self.memory // (len(levels.rows) + columns[0].nbytes)
        self.most_stems = min(max(1, lines // 12), _MOST_STEMS)
        self.most_columns = min(max(1, lines // 2), gpu_card.CAPACITY)  # so that one stem's hits always fit

    def through(self, run: Run) -> None:
        work, done = _FIRST_WORK, 0
        while tile := run.take(work):
            began = monotonic()
            self._scan(np.array(tile.stem, np.int64), tile.count, range(len(self.score.packed.columns)))
            work /= max(monotonic() - began, 0.25)  # towards a second a tile
            done += tile.terms
            run.report(done)

    def _scan(self, stem: Indices, left: int, block: range) -> None:
        """Scan `left` stems from `stem` on, with the columns of `block`."""
        while left:
            if len(block) > (width := self.most_columns):  # this shrinks if the sums turn exact
                for start in range(0, len(block), width):
                    self._scan(stem, left, block[start : start + width])
                return
            count, following = min(self.stems, self.most_stems, left), stem.copy()
            stems, firsts = _allowed_stems(following, count, self.score.packed.after)
            if len(stems):
                if firsts[0] >= block.stop:  # later stems reach no further back
                    return
                hits = self.score.sift(self.card, stems, firsts, block)
                if hits is None:  # nothing was offered, so fewer of the same stems can be tried again
                    self.stems, self.growth = max(1, count // _SLOWEST_GROWTH), _SLOWEST_GROWTH
                    continue
                self._rescore(stems, hits, len(stems) * len(block))
                if 8 * len(hits) < gpu_card.CAPACITY:
                    self.stems = min(self.growth * self.stems, self.most_stems)
            stem, left = following, left - count

    def _rescore(self, stems: Indices, hits: Integers, terms: int) -> None:
        self.wasted += self.score.rescore(stems, hits, self.card.levels.margin)
        self.scanned += terms
        # Only a zero margin tells a tie from a win, so a flood of ties needs exact sums.
        if self.card.levels.margin and self.wasted > gpu_card.CAPACITY + _WASTE * self.scanned:
            self._weigh(exact=True)


@njit(cache=True)
def _allowed_stems(stem: Indices, count: int, after: Indices) -> tuple[Indices, Indices]:
    """Step `stem` on by `count`. Return the stems passed that groups allow, and their first columns."""
    length, kept = len(stem), 0
    stems, firsts = np.empty((count, length), np.int64), np.empty(count, np.int64)
    for _ in range(count):
        allowed, first = True, 0
        for k in range(length):
            allowed &= stem[k] >= first
            first, stems[kept, k] = after[stem[k]], stem[k]
        firsts[kept] = first
        kept += allowed
        step_stem(stem)
    return stems[:kept], firsts[:kept]

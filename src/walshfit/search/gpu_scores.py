"""The host's half of each score: the limits that the card is given, and the exact rescoring of its hits."""

from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from walshfit.core.bits import Floats
from walshfit.search.centred_kernel import Z_STEPS, Centred, CentredWorkspace, table_size
from walshfit.search.kernel import Packed, Workspace, offer
from walshfit.search.packing import HalfWords, Indices
from walshfit.search.ranking import DEGREE, HALF_TIE, RANK, SCORE, TIE_BITS, VARIABLES, Integers
from walshfit.search.simd import masked_sum

if TYPE_CHECKING:
    from walshfit.search.gpu_card import Card

NO_VARIABLE = -1
_FLOAT32_ERROR = 2.0**-17  # of Σ|outcome|: bounds the rounding in a centred score, with room to spare
_WRONG_SUM = "The card gave a wrong sum. Use device='cpu', and report the card and the version of Triton."


class PlainScore:
    """The sum of the outcome times a term, as in `kernel.py`."""

    def __init__(self, packed: Packed, work: Workspace) -> None:
        self.packed, self.work = packed, work

    def sift(self, card: "Card", stems: Indices, firsts: Indices, block: range) -> Integers | None:
        worst, length = self.work.heap[0], stems.shape[1]
        order = np.full(len(stems), length + 1 - worst[DEGREE])
        for k in range(length):
            order = np.where(order == 0, stems[:, k] - worst[VARIABLES + k], order)
        # A stem that would lose a tie must do better. This keeps a flood of ties on the card.
        limits = (((order > 0) - worst[RANK]) << TIE_BITS) - HALF_TIE - card.levels.margin
        return card.sift_plain(stems if length else np.array([[NO_VARIABLE]]), firsts, block, limits)

    def rescore(self, stems: Indices, hits: Integers, margin: int) -> int:
        """Offer the hits to the heap. Return how many were summed exactly in vain."""
        return _rescore_plain(self.packed, self.work, stems, hits, margin)


class CentredScore:
    """The z-score of a pair or triple of centred columns, as in `centred_kernel.py`.

    A centred stem is a sum of *parts*, the products of its subsets, each times a factor. With a column c,

        z = |Σ factor × sum(part × c) + Π(−mean) × singles[c] − sum(centred stem) × means[c]| × the scales.

    A hit's score is the most that z can be, in ranks, rounded down.
    """

    def __init__(self, data: Centred, work: CentredWorkspace) -> None:
        self.data, self.packed, self.work = data, data.packed, work
        self._of_columns = np.column_stack([data.scales, data.singles, data.means]).astype(np.float32)

    def sift(self, card: "Card", stems: Indices, firsts: Indices, block: range) -> Integers | None:
        data, means = self.data, self.data.means[stems]
        parts, factors = stems, np.ones((len(stems), 1))
        centred = data.singles[stems[:, 0]] - means[:, 0] * data.constant
        if stems.shape[1] == 2:
            parts = np.where([[True, True], [True, False], [False, True]], stems[:, None], NO_VARIABLE)
            factors = np.column_stack([factors, -means[:, ::-1]])
            raw = _exact_sums(self.packed, self.work.plain.product, stems)
            centred = raw - means[:, 0] * data.singles[stems[:, 1]] - means[:, 1] * centred
        scales = data.scales[stems].prod(axis=1) / data.norm * Z_STEPS
        summands = np.column_stack([(-means).prod(axis=1), -centred, factors])
        return card.sift_centred(
            parts.reshape(-1, stems.shape[1]),
            firsts,
            block,
            of_stems=np.column_stack([scales, summands]).astype(np.float32),
            of_columns=self._of_columns,
            margin=self._slack(stems, card.levels.margin),
            limit=float(-self.work.heap[0, RANK]),
        )

    def rescore(self, stems: Indices, hits: Integers, margin: int) -> int:
        """As in `PlainScore`."""
        return _rescore_centred(self.data, self.work, stems, hits, self._slack(stems, margin))

    def _slack(self, stems: Indices, margin: int) -> float:
        return float((2 ** stems.shape[1] - 1) * (margin + _FLOAT32_ERROR * self.packed.size))


@njit(cache=True)
def _exact_sum(packed: Packed, product: HalfWords, term: Indices, subset: int) -> int:
    """The sum of the outcome times those variables of the term whose bits are set in `subset`."""
    for w in range(len(product)):
        product[w] = packed.signs[w]
    for k in range(len(term)):
        if subset == -1 or subset >> k & 1:
            column = packed.columns[term[k]]
            for w in range(len(product)):
                product[w] ^= column[w]
    return packed.size - 2 * masked_sum(product, packed.sizes)


@njit(cache=True, nogil=True)
def _exact_sums(packed: Packed, product: HalfWords, terms: Indices) -> Floats:
    sums = np.empty(len(terms))
    for k in range(len(terms)):
        sums[k] = _exact_sum(packed, product, terms[k], -1)
    return sums


@njit(cache=True, nogil=True)
def _rescore_plain(packed: Packed, work: Workspace, stems: Indices, hits: Integers, margin: int) -> int:
    heap, entry, length, wasted = work.heap, np.zeros_like(work.entry), stems.shape[1], 0
    term = entry[VARIABLES : VARIABLES + length + 1]
    entry[DEGREE] = length + 1
    for h in range(len(hits)):
        coarse = hits[h, 2]
        if abs(coarse) < (-heap[0, RANK] << TIE_BITS) - HALF_TIE - margin:
            continue
        for k in range(length):
            term[k] = stems[hits[h, 0], k]
        term[length] = hits[h, 1]
        entry[SCORE] = _exact_sum(packed, work.product, term, -1)
        if abs(entry[SCORE] - coarse) > margin:
            raise RuntimeError(_WRONG_SUM)
        entry[RANK] = -((abs(entry[SCORE]) + HALF_TIE) >> TIE_BITS)
        wasted += entry[RANK] >= heap[0, RANK]
        offer(heap, entry)
    return wasted


@njit(cache=True, nogil=True)
def _rescore_centred(
    data: Centred, work: CentredWorkspace, stems: Indices, hits: Integers, slack: float
) -> int:
    heap, entry, sums = work.heap, np.zeros_like(work.plain.entry), work.sums
    length, wasted = stems.shape[1], 0
    entry[DEGREE] = length + 1
    term = np.zeros(3, np.int64)  # in the order of the bits of `table_size`
    for h in range(len(hits)):
        if hits[h, 2] < -heap[0, RANK]:
            continue
        a, b, c = stems[hits[h, 0], 0], stems[hits[h, 0], length - 1], hits[h, 1]
        scale = data.scales[a] / data.norm * (data.scales[b] if length == 2 else 1.0) * data.scales[c]
        term[0], term[1], term[2] = a, c, b
        total = 0.0
        for subset in range(2 << length):
            sums[subset] = share = float(_exact_sum(data.packed, work.plain.product, term, subset))
            for k in range(length + 1):
                share *= 1.0 if subset >> k & 1 else -data.means[term[k]]
            total += share
        if not -1 <= hits[h, 2] - abs(total) * scale * Z_STEPS <= 2 * slack * scale * Z_STEPS:
            raise RuntimeError(_WRONG_SUM)
        if abs(total) * scale < -heap[0, RANK] / Z_STEPS:
            wasted += 1
            continue
        entry[RANK] = -int(min(abs(total) * scale, table_size(data, work, a, b, c, 2 << length)) * Z_STEPS)
        entry[VARIABLES], entry[VARIABLES + length - 1], entry[VARIABLES + length] = a, b, c
        offer(heap, entry)
    return wasted

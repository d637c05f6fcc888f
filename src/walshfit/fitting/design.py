"""Linear algebra on the ±1 columns of terms, which stay packed: a term's column is an XOR."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

from walshfit.core.bits import Bits, Floats, Term
from walshfit.core.evaluation import evaluate, flatten
from walshfit.core.transform import term_masks, walsh_coefficients
from walshfit.search.packing import Words, pack_columns
from walshfit.search.simd import popcount

_CLASSES_PER_OCTAVE = 16
_BLOCK_BYTES = 1 << 26
_CELLS_PER_ROW = 64  # of the cube, up to which its transform costs less than packing the rows
_MOST_CELLS = 1 << 22


class Design:
    """Weighted rows of bits. No term may hold two bits of one of the `groups`, numbered in order from 0.

    Weights within 4% of each other are replaced by their mean. That costs a fit no precision worth
    having, and turns a weighted Gram matrix into a few popcounts.

    Row k of `covariates` is the column of the made-up term (−1 − k,), so that every method takes covariates
    wherever it takes terms. `base` lists the constant and these, which all models hold.
    """

    def __init__(
        self, bits: Bits, weights: Floats, groups: NDArray[np.intp], covariates: Floats | None = None
    ) -> None:
        self.bits, self.groups = bits, groups
        self.rows, self.n = bits.shape
        self.covariates = np.zeros((0, self.rows)) if covariates is None else covariates
        self.base: list[Term] = [(), *((-1 - k,) for k in range(len(self.covariates)))]
        steps = np.rint(_CLASSES_PER_OCTAVE * np.log2(weights / weights.max()))
        _, self._classes, self._sizes = np.unique(steps, return_inverse=True, return_counts=True)
        self._class_weights = np.bincount(self._classes, weights) / self._sizes
        self.weights: Floats = self._class_weights[self._classes]

    def reweighted(self, weights: Floats) -> "Design":
        return Design(self.bits, weights, self.groups, self.covariates)

    def subset(self, rows: NDArray[np.intp]) -> "Design":
        return Design(self.bits[rows], self.weights[rows], self.groups, self.covariates[:, rows])

    @cached_property
    def means(self) -> Floats:
        """The mean of each ±1 variable over the rows, unweighted."""
        return 2 * np.count_nonzero(self.bits, axis=0) / self.rows - 1

    @cached_property
    def centres(self) -> Floats:
        """`means`, with 0 for variables that a fair coin could have set."""
        return np.where(self.means**2 * self.rows > 9, self.means, 0.0)

    def columns(self, terms: Sequence[Term], start: int = 0, stop: int | None = None) -> Floats:
        """The terms' values on rows `start` (a multiple of 64) to `stop`, of shape (terms, rows)."""
        stop = self.rows if stop is None else min(stop, self.rows)
        terms, places, covariates = self._split(terms)
        words = _xor_columns(self._off[:, start // 64 : -(-stop // 64)], terms)
        odd = np.unpackbits(words.view(np.uint8), axis=1, count=stop - start, bitorder="little")
        result = (1 - 2 * odd.view(np.int8)).astype(np.float64)
        result[places] = covariates[:, start:stop]
        return result

    def features(self, terms: Sequence[Term], loading: csr_array, dtype: type = np.float64) -> np.ndarray:
        """loading @ columns(terms), without the columns ever existing."""
        result: np.ndarray = np.empty((loading.shape[0], self.rows), dtype)
        starts, members = loading.indptr.astype(np.intp), loading.indices.astype(np.intp)
        terms, places, covariates = self._split(terms)
        _combine(_xor_columns(self._off, terms), starts, members, loading.data, result)
        if places:
            result += loading[:, places] @ (covariates - 1)
        return result

    def values(self, terms: Sequence[Term], coefficients: Floats) -> Floats:
        """The polynomial's value on each row."""
        _, places, covariates = self._split(terms)
        of_bits = dict(zip(terms, coefficients, strict=True))
        slopes = np.array([of_bits.pop(terms[k]) for k in places])
        flat = flatten(of_bits)
        return evaluate(flat, self.bits, flat.variables) + slopes @ covariates

    def dot(self, terms: Sequence[Term], vector: Floats) -> Floats:
        """Each term's column times `vector`, with no weights."""
        terms, places, covariates = self._split(terms)
        padded = np.zeros(64 * self._off.shape[1])
        padded[: self.rows] = vector
        sums = np.zeros(len(terms))
        for block in _blocks(self._off.shape[1], len(terms)):
            words = _xor_columns(self._off[:, block], terms)
            _add_where_set(words, padded[64 * block.start : 64 * block.stop], sums)
        sums = vector.sum() - 2 * sums
        sums[places] = covariates @ vector
        return sums

    def gram(self, left: Sequence[Term], right: Sequence[Term] | None = None) -> Floats:
        """The weighted inner products of the terms' columns. `right` defaults to `left`."""
        others = left if right is None else right
        (a, rows, of_rows), (b, columns, of_columns) = self._split(left), self._split(others)
        if 1 << self.n <= min(_CELLS_PER_ROW * self.rows, _MOST_CELLS):
            result = np.empty((len(a), len(b)))
            _look_up_products(self._term_sums, term_masks(a), term_masks(b), result)
        else:
            result = self._packed_gram(a, None if right is None else b)
        for k, covariate in zip(rows, of_rows, strict=True):
            result[k] = self.dot(others, self.weights * covariate)
        for k, covariate in zip(columns, of_columns, strict=True):
            result[:, k] = result[k] if right is None else self.dot(left, self.weights * covariate)
        return result

    def _split(self, terms: Sequence[Term]) -> tuple[Sequence[Term], list[int], Floats]:
        """The terms with the constant in place of each covariate, those places, and the covariates."""
        places = [k for k, term in enumerate(terms) if term and term[0] < 0] if len(self.covariates) else []
        if places:
            return (
                [() if term and term[0] < 0 else term for term in terms],
                places,
                self.covariates[[-1 - terms[k][0] for k in places]],
            )
        return terms, places, self.covariates[:0]

    def _packed_gram(self, left: Sequence[Term], right: Sequence[Term] | None) -> Floats:
        differing = np.zeros((len(left), len(left if right is None else right)))
        off, word_weights = self._by_class
        for block in _blocks(off.shape[1], sum(differing.shape)):
            a = _xor_columns(off[:, block], left)
            b = a if right is None else _xor_columns(off[:, block], right)
            _add_differences(a, b, word_weights[block], right is None, differing)
        if right is None:
            differing += differing.T
        differing *= -2
        differing += self._class_weights @ self._sizes
        return differing

    @cached_property
    def _term_sums(self) -> Floats:
        """The weighted sum of every term's column, by bit mask: one transform of the binned rows."""
        cells = np.einsum("ij,j->i", self.bits, 1 << np.arange(self.n))
        return walsh_coefficients(np.bincount(cells, self.weights, 1 << self.n)) * (1 << self.n)

    @cached_property
    def _off(self) -> Words:
        return pack_columns(~self.bits)

    @cached_property
    def _by_class(self) -> tuple[Words, Floats]:
        """The packed rows, regrouped so that each word has one weight, and those weights."""
        if len(self._sizes) == 1:
            return self._off, np.full(self._off.shape[1], self._class_weights[0])
        members = np.split(np.argsort(self._classes, kind="stable"), np.cumsum(self._sizes)[:-1])
        packed = np.hstack([pack_columns(~self.bits[rows]) for rows in members])
        return packed, np.repeat(self._class_weights, -(-self._sizes // 64))


def _blocks(words: int, terms: int) -> list[slice]:
    step = max(1, min(512, _BLOCK_BYTES // (8 * max(terms, 1))))
    return [slice(start, start + step) for start in range(0, words, step)]


@njit(cache=True, nogil=True)
def _look_up_products(sums: Floats, left: NDArray[np.intp], right: NDArray[np.intp], result: Floats) -> None:
    """The product of two terms is the term of the variables that only one of them holds."""
    for i in range(len(left)):
        for j in range(len(right)):
            result[i, j] = sums[left[i] ^ right[j]]


def _xor_columns(off: Words, terms: Sequence[Term]) -> Words:
    """A set bit for each row on which the term is −1."""
    members = np.fromiter(chain.from_iterable(terms), np.intp)
    words = np.zeros((len(terms), off.shape[1]), np.uint64)
    _xor_members(np.ascontiguousarray(off), members, np.fromiter(map(len, terms), np.intp), words)
    return words


@njit(cache=True, nogil=True)
def _xor_members(off: Words, members: NDArray[np.intp], degrees: NDArray[np.intp], words: Words) -> None:
    position = 0
    for term in range(len(degrees)):
        for _ in range(degrees[term]):
            for word in range(off.shape[1]):
                words[term, word] ^= off[members[position], word]
            position += 1


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _add_where_set(words: Words, vector: Floats, sums: Floats) -> None:
    for term in range(len(words)):
        total = 0.0
        for word in range(words.shape[1]):
            odd = np.int64(words[term, word])
            run = vector[64 * word : 64 * word + 64]
            for row in range(64):
                total += run[row] if odd & (1 << row) else 0.0
        sums[term] += total


@njit(cache=True, nogil=True)
def _combine(
    words: Words, starts: NDArray[np.intp], members: NDArray[np.intp], factors: Floats, result: np.ndarray
) -> None:
    sums = np.empty(64)
    for feature in range(len(result)):
        for word in range(words.shape[1]):
            for row in range(64):
                sums[row] = 0.0
            for k in range(starts[feature], starts[feature + 1]):
                odd, factor = np.int64(words[members[k], word]), factors[k]
                for row in range(64):
                    sums[row] += -factor if odd & (1 << row) else factor
            for row in range(min(64, result.shape[1] - 64 * word)):
                result[feature, 64 * word + row] = sums[row]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _add_differences(a: Words, b: Words, word_weights: Floats, lower_only: bool, totals: Floats) -> None:
    """Add the weight of the rows on which a[i] and b[j] differ to totals[i, j]."""
    for first in range(0, len(b), 64):  # 64 columns of b stay in cache while a streams past
        for i in range(first if lower_only else 0, len(a)):
            for j in range(first, min(first + 64, i if lower_only else len(b))):
                total = 0.0
                for word in range(len(word_weights)):
                    total += word_weights[word] * popcount(a[i, word] ^ b[j, word])
                totals[i, j] += total

"""Bit packing: the one place that knows bit order and padding.

Row j of a column is bit j % 64 of its word j // 64, and bits past the last row are zero.
"""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numpy.typing import NDArray

from walshfit.core.bits import Bits

Words = NDArray[np.uint64]
HalfWords = NDArray[np.uint32]
Bytes = NDArray[np.uint8]
Indices = NDArray[np.int64]

PADDING = -1  # in a list of rows: a place that holds no row, and packs as zero
_COMPILED_CELLS = 1 << 24  # a smaller array does not repay loading compiled code
_CHUNK_CELLS = 1 << 22  # an eighth of this stays in the L2 cache
_CACHE_LINE = 64


def pack_columns(
    bits: Bits, *, rows: Indices | None = None, base: Bits | None = None, threads: int = 1
) -> Words:
    """Pack a (rows, n) bool array of any memory order as (n, words) uint64.

    `rows` lists the rows to take, in order, and may hold `PADDING`. With `base`, a row of n bits, a bit is
    set where the cell differs from it.

    >>> pack_columns(np.array([[True, False], [True, True], [False, True]]))
    array([[3],
           [6]], dtype=uint64)
    """
    n = bits.shape[1]
    height = len(bits) if rows is None else len(rows)
    packed = np.zeros((n, -(-height // 64)), np.uint64)
    if packed.size == 0:
        return packed
    base = np.zeros(n, bool) if base is None else np.array(base, bool)
    gaps = None if rows is None else np.flatnonzero(rows == PADDING)
    compiled = bits.size >= _COMPILED_CELLS and bits.flags.c_contiguous and n >= 256
    width = 2560 if compiled else 64 * max(1, _CHUNK_CELLS // (64 * max(height, len(bits))))

    def pack(start: int) -> None:
        if compiled:
            cells, flips = bits.view(np.uint8), base[start : start + width].view(np.uint8)
            cells.flags.writeable = flips.flags.writeable = False  # or Numba would compile for each value
            order = np.arange(height) if rows is None else rows
            _pack_row_major(cells, order, flips, start, packed[start : start + width])
            return
        # Reordering and transposing move one byte at a time, so let each byte carry eight columns.
        octets = _octets(bits[:, start : start + width])
        octets = np.ascontiguousarray(octets) if rows is None else octets.take(rows, axis=1)
        octets ^= np.packbits(base[start : start + width], bitorder="little")[:, None]
        if rows is not None:
            octets[:, gaps] = 0
        out = packed[start : start + width].view(np.uint8)[:, : -(-height // 8)]
        for k in range(min(8, len(out))):
            out[k::8] = np.packbits(octets[: len(out[k::8])] & (1 << k), axis=1, bitorder="little")

    starts = range(0, n, width)
    if threads > 1 and len(starts) > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(pack, starts))
    else:
        for start in starts:
            pack(start)
    return packed


@numba.njit(nogil=True, cache=True)
def _pack_row_major(bits: Bytes, rows: Indices, base: Bytes, start: int, out: Words) -> None:
    """Merge 8 rows into a plane of bytes, and 8 planes into words. Then write a cache line a column."""
    width = len(out)
    planes = np.empty((8, width + _CACHE_LINE), np.uint8)
    words = np.empty((8, width + _CACHE_LINE // 8), np.uint64)

    def row(place: int) -> Bytes:
        return bits[rows[place], start:] if place < len(rows) and rows[place] != PADDING else base

    for first in range(0, out.shape[1], 8):
        count = min(8, out.shape[1] - first)
        for k in range(count):
            for byte in range(8):
                plane, p = planes[byte], 64 * (first + k) + 8 * byte
                # Eight streams at once keep the memory busy, where one would wait for each line.
                eight = (
                    row(p),
                    row(p + 1),
                    row(p + 2),
                    row(p + 3),
                    row(p + 4),
                    row(p + 5),
                    row(p + 6),
                    row(p + 7),
                )
                for j in range(width):
                    merged = np.uint8(255 if base[j] else 0)
                    for bit in range(8):
                        merged = np.uint8(merged ^ np.uint8(1 << bit if eight[bit][j] else 0))
                    plane[j] = merged
            for j in range(width):
                word = np.uint64(0)
                for byte in range(8):
                    word |= np.uint64(planes[byte, j]) << np.uint64(8 * byte)
                words[k, j] = word
        for j in range(width):
            for k in range(count):
                out[j, first + k] = words[k, j]


def _octets(bits: Bits) -> Bytes:
    """Bit k of result[i, row] is bits[row, 8 * i + k]. The input is read in its own memory order."""
    if abs(bits.strides[1]) <= abs(bits.strides[0]):
        return np.packbits(bits, axis=1, bitorder="little").T
    octets = np.zeros((-(-bits.shape[1] // 8), len(bits)), np.uint8)
    for k in range(min(8, bits.shape[1])):
        columns = bits.T[k::8]
        octets[: len(columns)] |= columns.astype(np.uint8) * np.uint8(1 << k)
    return octets


def pack_vector(bits: Bits) -> Words:
    """Pack one column, as `pack_columns` would."""
    packed = np.zeros(-(-len(bits) // 64), np.uint64)
    packed.view(np.uint8)[: -(-len(bits) // 8)] = np.packbits(bits, bitorder="little")
    return packed


def halves(words: Words) -> HalfWords:
    """The same memory as 32-bit words. Numba runs on little-endian machines only, so rows keep order."""
    return words.view(np.uint32)


def interleave(columns: HalfWords, lanes: int) -> HalfWords:
    """Lay (n, words) out as (panels, words, lanes): one load then gives a word of `lanes` columns."""
    if lanes == 1:
        return columns[:, :, None]
    n, words = columns.shape
    size = -(-n // lanes) * words * lanes
    memory = np.zeros(size + _CACHE_LINE, np.uint32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize  # so that no load straddles two lines
    panels = memory[start : start + size].reshape(-1, words, lanes)
    full = n // lanes
    panels[:full] = columns[: full * lanes].reshape(full, lanes, words).transpose(0, 2, 1)
    panels[full:, :, : n % lanes] = columns[full * lanes :].T
    return panels


def unpack_columns(columns: Words, rows: int) -> Bits:
    """Packed columns as an (n, rows) bool array."""
    return np.unpackbits(columns.view(np.uint8), axis=-1, count=rows, bitorder="little").view(bool)


def place_rows(columns: Words, rows: Indices) -> Words:
    """Packed columns with the rows that `rows` lists, as in `pack_columns`. Few are unpacked at a time."""
    height = 64 * columns.shape[1]
    placed = np.empty((len(columns), -(-len(rows) // 64)), np.uint64)
    step = max(8, _CHUNK_CELLS // height)
    for start in range(0, len(columns), step):
        chunk = unpack_columns(columns[start : start + step], height)
        placed[start : start + step] = pack_columns(chunk.T, rows=rows)
    return placed

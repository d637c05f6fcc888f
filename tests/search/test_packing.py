import numpy as np
import pytest

from walshfit.search import packing
from walshfit.search.packing import PADDING, halves, interleave, pack_columns, pack_vector

LAYOUTS = {
    "row-major": np.ascontiguousarray,
    "column-major": np.asfortranarray,
    "strided": lambda bits: np.repeat(np.repeat(bits, 2, axis=0), 3, axis=1)[1::2, 2::3],
    "reversed": lambda bits: bits[::-1, ::-1].copy()[::-1, ::-1],
}


def as_integers(words):
    return [sum(word << (64 * k) for k, word in enumerate(column)) for column in words.tolist()]


def expected_integers(bits):
    return [sum(1 << row for row in np.flatnonzero(column).tolist()) for column in bits.T]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n", [0, 1, 9, 131])
@pytest.mark.parametrize("rows", [0, 1, 63, 64, 65, 513])
def test_bit_order_and_zero_padding(rows, n, layout):
    bits = np.random.default_rng(rows).random((rows, n)) < 0.7
    words = pack_columns(LAYOUTS[layout](bits))
    assert words.dtype == np.uint64
    assert words.shape == (n, -(-rows // 64))
    assert as_integers(words) == expected_integers(bits)
    if n:
        assert pack_vector(bits[:, 0]).tolist() == words[0].tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("threads", [1, 3])
def test_chosen_rows_in_many_chunks(layout, threads, monkeypatch):
    monkeypatch.setattr(packing, "_CHUNK_CELLS", 1)
    rng = np.random.default_rng(0)
    bits, rows = rng.random((20, 203)) < 0.7, rng.integers(PADDING, 20, size=150)
    words = pack_columns(LAYOUTS[layout](bits), rows=rows, threads=threads)
    assert as_integers(words) == expected_integers(bits[rows] & (rows != PADDING)[:, None])


def test_interleave_puts_columns_in_lanes():
    columns = halves(np.arange(1, 31, dtype=np.uint64).reshape(10, 3))
    panels = interleave(columns, 4)
    assert panels.ctypes.data % 64 == 0
    assert (panels.transpose(0, 2, 1).reshape(12, 6) == np.pad(columns, ((0, 2), (0, 0)))).all()


@pytest.mark.parametrize("height", [1, 63, 513, 1100])
def test_the_compiled_route_for_large_arrays_packs_alike(monkeypatch, height):
    rng = np.random.default_rng(height)
    bits = rng.random((height, 2601)) < 0.5
    orders = [None, np.r_[rng.permutation(height), PADDING, 0]]
    expected = [pack_columns(bits, rows=rows) for rows in orders]
    monkeypatch.setattr("walshfit.search.packing._COMPILED_CELLS", 0)
    for rows, words in zip(orders, expected, strict=True):
        assert np.array_equal(pack_columns(bits, rows=rows, threads=2), words)


@pytest.mark.parametrize("compiled_cells", [0, 2**24])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_bits_relative_to_a_base_row_leave_padding_zero(layout, compiled_cells, monkeypatch):
    monkeypatch.setattr(packing, "_COMPILED_CELLS", compiled_cells)
    rng = np.random.default_rng(0)
    bits, rows = rng.random((20, 2603)) < 0.7, rng.integers(PADDING, 20, size=70)
    cells = LAYOUTS[layout](bits)
    words = pack_columns(cells, rows=rows, base=cells[3])
    assert as_integers(words) == expected_integers((bits[rows] ^ bits[3]) & (rows != PADDING)[:, None])
    assert np.array_equal(pack_columns(cells, base=cells[3]), pack_columns(bits ^ bits[3]))
    assert np.array_equal(cells, bits)

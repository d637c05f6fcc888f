"""The Triton kernels: expand packed bits to bytes, multiply on tensor cores, and keep what passes a limit.

A program holds the scores of a patch of HEIGHT stems by WIDTH columns in registers. A *hit* is three int64:
the stem's number, the column's number and the coarse score.
"""

# mypy: disable-error-code="no-untyped-def"
# Triton reads annotations as types of its own, so the arguments have none.

import triton
import triton.language as tl

from walshfit.search import gpu_levels

DEPTH = tl.constexpr(gpu_levels.DEPTH)
LINES = tl.constexpr(32)  # that one program expands
_NONE = tl.constexpr(2**30)  # beyond every column

# Three stages fit the 99 KB of the smallest cards' shared memory. A score of several products needs a second
# set of registers, so its patch is spread over twice the threads.
_ONE_PRODUCT = {"HEIGHT": 128, "WIDTH": 128, "num_warps": 4, "num_stages": 3}
_SEVERAL_PRODUCTS = _ONE_PRODUCT | {"num_warps": 8}


def launch_options(one_product: bool) -> dict[str, int]:
    return {"ONE_PRODUCT": one_product} | (_ONE_PRODUCT if one_product else _SEVERAL_PRODUCTS)


@triton.jit(do_not_specialize=["count", "length", "words"])
def expand(out, packed, variables, rows, weights, count, length, words, places):
    """out[i, k] = weights[k] × the product of the ±1 columns variables[i] in rows[k]. −1 is no variable."""
    steps = places // DEPTH
    line = (tl.program_id(0) // steps).to(tl.int64) * LINES + tl.arange(0, LINES)
    place = (tl.program_id(0) % steps) * DEPTH + tl.arange(0, DEPTH)
    row = tl.load(rows + place)
    product = tl.zeros((LINES, DEPTH), tl.int32)
    for k in range(length):
        variable = tl.load(variables + line * length + k, mask=line < count, other=-1)[:, None]
        product ^= tl.load(packed + variable * words + (row // 32)[None, :], mask=variable >= 0, other=0)
    sign = 1 - 2 * ((product >> (row % 32).to(tl.int32)[None, :]) & 1)
    value = sign * tl.load(weights + place).to(tl.int32)[None, :]
    tl.store(out + line[:, None] * places + place[None, :], value.to(tl.int8), mask=(line < count)[:, None])


@triton.jit
def _patch(firsts, height, width, HEIGHT: tl.constexpr, WIDTH: tl.constexpr):
    """This program's stems and columns, each stem's first column, and whether the patch holds a term."""
    # Axis 0 is a short band of stems, which stays in the L2 cache while axis 1 runs through the columns.
    top, left = (tl.program_id(2) * tl.num_programs(0) + tl.program_id(0)) * HEIGHT, tl.program_id(1) * WIDTH
    stem = top + tl.arange(0, HEIGHT)
    earliest = tl.load(firsts + top, mask=top < height, other=width)  # later stems reach no further back
    first = tl.load(firsts + stem, mask=stem < height, other=width)
    return stem, left + tl.arange(0, WIDTH), first, earliest < tl.minimum(left + WIDTH, width)


@triton.jit
def _level_sums(stems, columns, stem, column, places, bounds):
    """The int32 sums of one level. Both operands run along the places, as integer tensor cores need."""
    place = tl.arange(0, DEPTH)
    left = stems + stem.to(tl.int64)[:, None] * places + place[None, :]
    right = columns + column.to(tl.int64)[None, :] * places + place[:, None]
    sums = tl.zeros((stem.shape[0], column.shape[0]), tl.int32)
    for step in range(tl.load(bounds).to(tl.int32), tl.load(bounds + 1).to(tl.int32)):
        sums = tl.dot(tl.load(left + step * DEPTH), tl.load(right + step * DEPTH), sums, out_dtype=tl.int32)
    return sums


@triton.jit
def _next_hit(scores, limit, column, first):
    """For each stem, the earliest column from `first` on whose score reaches the limit."""
    passed = (tl.abs(scores) >= limit[:, None]) & (column[None, :] >= first[:, None])
    return tl.min(tl.where(passed, column[None, :], _NONE), axis=1)


@triton.jit
def _append(hits, found, capacity, scores, limit, stem, column, first, width):
    """List the terms whose size reaches their stem's limit. If they overflow, `found` ends above capacity."""
    # Most patches stop here. The rest list one hit a stem at a time, which needs no second set of registers.
    if tl.max((tl.max(tl.abs(scores), axis=1) >= limit).to(tl.int32)) > 0:
        at = _next_hit(scores, limit, column, first)
        while tl.min(at) < width:
            slot = tl.atomic_add(found + tl.zeros_like(at), 1, mask=at < width, sem="relaxed")
            fits = (at < width) & (slot < capacity)
            score = tl.sum(tl.where(column[None, :] == at[:, None], scores, 0), axis=1)
            tl.store(hits + 3 * slot, stem.to(tl.int64), mask=fits)
            tl.store(hits + 3 * slot + 1, at.to(tl.int64), mask=fits)
            tl.store(hits + 3 * slot + 2, score.to(tl.int64), mask=fits)
            at = _next_hit(scores, limit, column, tl.where(fits, at + 1, _NONE))


_SIZES = ["height", "width", "levels", "capacity"]  # Triton would compile again for 1 and for multiples of 16


@triton.jit(do_not_specialize=_SIZES)
def sift_plain(
    stems, columns, firsts, bounds, units, hits, found, height, width, places, levels, capacity,
    limits, ONE_PRODUCT: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """List the terms whose coarse size reaches their stem's limit. One level is compared in its own unit."""
    stem, column, first, wanted = _patch(firsts, height, width, HEIGHT, WIDTH)
    if wanted:
        # Past the edge, the last line is read again. That spares the inner loop a mask.
        s, c = tl.minimum(stem, height - 1), tl.minimum(column, width - 1)
        if ONE_PRODUCT:
            scores = _level_sums(stems, columns, s, c, places, bounds)
        else:
            scores = tl.zeros((HEIGHT, WIDTH), tl.int64)
            for level in range(levels):
                sums = _level_sums(stems, columns, s, c, places, bounds + level)
                scores += sums.to(tl.int64) * tl.load(units + level)
        _append(hits, found, capacity, scores, tl.load(limits + s), stem, column, first, width)


@triton.jit(do_not_specialize=[*_SIZES, "parts"])
def sift_centred(
    stems, columns, firsts, bounds, units, hits, found, height, width, places, levels, capacity,
    stem_numbers, column_numbers, parts, margin, limit,
    ONE_PRODUCT: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """List the terms whose centred size may reach the limit, each with the most that it can be.

    `gpu_scores.CentredScore` lays out the numbers.
    """
    stem, column, first, wanted = _patch(firsts, height, width, HEIGHT, WIDTH)
    if wanted:
        s, c = tl.minimum(stem, height - 1), tl.minimum(column, width - 1)
        of_stem, of_column = stem_numbers + s * (3 + parts), column_numbers + c * 3
        if ONE_PRODUCT:
            scores = _level_sums(stems, columns, s, c, places, bounds).to(tl.float32)
            scores *= tl.load(units).to(tl.float32)
        else:
            scores = tl.zeros((HEIGHT, WIDTH), tl.float32)
            for k in range(parts * levels):
                part, level = k // levels, k % levels
                sums = _level_sums(stems, columns, s * parts + part, c, places, bounds + level)
                factor = tl.load(of_stem + 3 + part) * tl.load(units + level).to(tl.float32)
                scores += sums.to(tl.float32) * factor[:, None]
        for k in tl.static_range(1, 3):
            scores += tl.load(of_stem + k)[:, None] * tl.load(of_column + k)[None, :]
        sizes = (tl.abs(scores) + margin) * tl.load(of_stem)[:, None] * tl.load(of_column)[None, :]
        limits = tl.zeros((HEIGHT,), tl.float32) + limit
        _append(hits, found, capacity, sizes, limits, stem, column, first, width)

"""The fast Walsh–Hadamard transform, between a truth table and its coefficients.

Bit i of a row number is variable i, and bit i of a coefficient's index says that its term holds variable i.
One variable's step takes the pair (off, on) to (off + s·on, on − s·off). With s = +1 that is twice the
(mean, slope) of the pair, and s = −1 undoes it, so the sign rule costs no pass of its own.

The steps are written as LLVM vector code, which is split to fit the host's registers. Numba does not
vectorise a loop over eight slices of one array, because it cannot prove that they are disjoint.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from walshfit.core.bits import Floats, Term

MAX_TABLE_VARIABLES = 28

_LANES = 8
_LEAF = 8 * _LANES
_VECTOR = ir.VectorType(ir.DoubleType(), _LANES)
_SHUFFLE = ir.VectorType(ir.IntType(32), _LANES)


def walsh_coefficients(values: ArrayLike) -> Floats:
    """The 2^n coefficients of a truth table of 2^n values, indexed by bit mask.

    >>> walsh_coefficients([0, 0, 0, 4]).tolist()  # 4·AND = 1 + x0 + x1 + x0·x1
    [1.0, 1.0, 1.0, 1.0]
    """
    table = _as_table(values)
    return _transform(table, sign=1.0, scale=1 / len(table))


def truth_table(coefficients: ArrayLike) -> Floats:
    """The inverse of `walsh_coefficients`.

    >>> truth_table([0, 1, 0, 0]).tolist()  # x0
    [-1.0, 1.0, -1.0, 1.0]
    """
    return _transform(_as_table(coefficients), sign=-1.0, scale=1.0)


def term_masks(terms: Iterable[Term]) -> NDArray[np.intp]:
    """Each term's index among the coefficients.

    >>> term_masks([(), (0, 2)]).tolist()
    [0, 5]
    """
    return np.array([sum(1 << i for i in term) for term in terms], np.intp)


def table_size(n: int) -> int:
    """The rows in a truth table of `n` variables. Call it before allocating: it refuses too many."""
    if n > MAX_TABLE_VARIABLES:
        memory = f"{2 ** (n - 27):,} GiB" if n < 60 else f"2^{n + 3} bytes"
        raise ValueError(
            f"A truth table of {n:,} variables has 2^{n} rows and takes {memory}. "
            f"The limit is {MAX_TABLE_VARIABLES} variables: evaluate only the rows that you need."
        )
    return 1 << n


def _as_table(values: ArrayLike) -> Floats:
    table = np.asarray(values, dtype=np.float64, order="C")
    if table.ndim != 1 or table.size.bit_count() != 1:
        raise ValueError(f"A truth table is a flat list of 2^n values, but this has shape {table.shape}.")
    return table


def _transform(table: Floats, *, sign: float, scale: float) -> Floats:
    # Zero padding leaves the first entries as they would be without it.
    source = np.pad(table, (0, _LEAF - len(table))) if len(table) < _LEAF else table.view()
    source.flags.writeable = False  # one compiled version then serves every input
    # Start on a cache line, so that no vector straddles two.
    spare = np.empty(len(source) + _LANES)
    out = spare[-spare.ctypes.data // 8 % _LANES :][: len(source)]
    variables = len(source).bit_length() - 1
    _depth_first(source, out, 1 << (variables % 3 or 3), sign, scale)
    return out[: len(table)]


def _splat(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _SHUFFLE(None))


def _addresses(builder: ir.IRBuilder, array: Any, start: ir.Value, stride: ir.Value, count: int) -> list[Any]:
    offsets = (builder.add(start, builder.mul(stride, stride.type(k))) for k in range(count))
    return [builder.bitcast(builder.gep(array.data, [offset]), _VECTOR.as_pointer()) for offset in offsets]


def _add_product(builder: ir.IRBuilder, a: ir.Value, sign: ir.Value, b: ir.Value) -> ir.Value:
    # The product with ±1 is exact, so hosts with and without fused multiply-add agree to the bit.
    return builder.fadd(a, builder.fmul(sign, b, flags=["contract"]), flags=["contract"])


def _steps_within(builder: ir.IRBuilder, vector: ir.Value, sign: ir.Value) -> ir.Value:
    for bit in (1, 2, 4):
        partner = builder.shuffle_vector(vector, vector, _SHUFFLE([lane ^ bit for lane in range(_LANES)]))
        signs = builder.fmul(sign, _VECTOR([-1.0 if lane & bit else 1.0 for lane in range(_LANES)]))
        vector = _add_product(builder, vector, signs, partner)
    return vector


def _steps_across(builder: ir.IRBuilder, vectors: list[ir.Value], sign: ir.Value) -> list[ir.Value]:
    opposite = builder.fneg(sign)
    for level in range(len(vectors).bit_length() - 1):
        bit = 1 << level
        vectors = [
            _add_product(builder, vector, opposite if k & bit else sign, vectors[k ^ bit])
            for k, vector in enumerate(vectors)
        ]
    return vectors


@intrinsic
def _leaf(typing_context: Any, source: Any, out: Any, start: Any, sign: Any, scale: Any) -> Any:
    """Copy 64 values, scale them and transform their six variables, all in registers."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        start, sign, scale = arguments[2], _splat(builder, arguments[3]), _splat(builder, arguments[4])
        reads, writes = (
            _addresses(
                builder, context.make_array(kind)(context, builder, array), start, start.type(_LANES), 8
            )
            for kind, array in zip(signature.args[:2], arguments[:2], strict=True)
        )
        vectors = [builder.fmul(builder.load(address, align=8), scale) for address in reads]
        vectors = [_steps_within(builder, vector, sign) for vector in vectors]
        for vector, address in zip(_steps_across(builder, vectors, sign), writes, strict=True):
            builder.store(vector, address, align=8)

    return types.void(source, out, types.intp, types.float64, types.float64), generate


def _butterfly(radix: int) -> Callable[..., None]:
    """An intrinsic that transforms, in place, `radix` vectors lying `stride` apart."""

    def define(typing_context: Any, out: Any, start: Any, stride: Any, sign: Any) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
            array = context.make_array(signature.args[0])(context, builder, arguments[0])
            addresses = _addresses(builder, array, arguments[1], arguments[2], radix)
            vectors = [builder.load(address, align=8) for address in addresses]
            vectors = _steps_across(builder, vectors, _splat(builder, arguments[3]))
            for vector, address in zip(vectors, addresses, strict=True):
                builder.store(vector, address, align=8)

        return types.void(out, types.intp, types.intp, types.float64), generate

    return intrinsic(define)


_radix2, _radix4, _radix8 = _butterfly(2), _butterfly(4), _butterfly(8)


@njit(cache=True, nogil=True)
def _depth_first(source: Floats, out: Floats, first_radix: int, sign: float, scale: float) -> None:
    """Merge blocks as soon as they are complete, while they are still in cache."""
    for end in range(_LEAF, len(out) + 1, _LEAF):
        _leaf(source, out, end - _LEAF, sign, scale)  # type: ignore[call-arg]
        stride, radix = _LEAF, first_radix
        while end & (stride * radix - 1) == 0:
            first = end - stride * radix
            for start in range(first, first + stride, _LANES):
                if radix == 8:
                    _radix8(out, start, stride, sign)
                elif radix == 4:
                    _radix4(out, start, stride, sign)
                else:
                    _radix2(out, start, stride, sign)
            stride, radix = stride * radix, 8

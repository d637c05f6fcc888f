"""The scan's two vector loops, written as LLVM IR because Numba's own vectoriser cannot find them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

STEMS = 8  # scored at once against a panel of columns: enough sums in flight to hide their latency

I1, I8, I16, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
F64 = ir.DoubleType()
Vector = ir.VectorType


@dataclass(frozen=True)
class Path:
    """One instruction set's way to weigh the bits of a vector."""

    name: str
    flags: frozenset[str]  # the CPU features that it needs
    lanes: int  # columns in a vector, 32 rows of each
    sums: int  # 32-bit sums that it keeps for them: one a lane, or one a run
    weigh: Callable[..., ir.Value]  # adds each run's popcount, times its weight, to the sums
    speed: float  # `cost.scan_work` that one core does in a second, roughly


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _popcount(builder: ir.IRBuilder, bits: ir.Value, element: ir.IntType) -> ir.Value:
    shape = Vector(element, bits.type.count * 32 // element.width)
    return _call(builder, f"llvm.ctpop.v{shape.count}i{element.width}", shape, builder.bitcast(bits, shape))


def _weigh_avx512(builder: ir.IRBuilder, sums: ir.Value, bits: ir.Value, weights: ir.Value) -> ir.Value:
    # As assembly, since LLVM splits the intrinsic in two, and changes its type between versions.
    binding.initialize_native_asmparser()
    arguments = [sums, _popcount(builder, bits, I16), weights]
    signature = ir.FunctionType(sums.type, [argument.type for argument in arguments])
    return builder.asm(signature, "vpdpwssd $3, $2, $0", "=v,0,v,v", arguments, side_effect=False)


def _weigh_avx2(builder: ir.IRBuilder, sums: ir.Value, bits: ir.Value, weights: ir.Value) -> ir.Value:
    counts = _popcount(builder, bits, I8)  # becomes two nibble look-ups with vpshufb
    counts = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", weights.type, counts, counts.type([1] * 32))
    return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, counts, weights))


def _weigh_portable(builder: ir.IRBuilder, sums: ir.Value, bits: ir.Value, weights: ir.Value) -> ir.Value:
    counts = builder.zext(_popcount(builder, bits, I16), sums.type)  # on Arm: cnt, uaddlp, umlal
    return builder.add(sums, builder.mul(counts, builder.zext(weights, sums.type)))


PATHS = (
    Path("avx512", frozenset({"+avx512bw", "+avx512bitalg", "+avx512vnni"}), 16, 16, _weigh_avx512, 1.3e12),
    Path("avx2", frozenset({"+avx2"}), 8, 8, _weigh_avx2, 2.5e11),
    Path("portable", frozenset(), 4, 8, _weigh_portable, 1e11),
)


def compile_target() -> tuple[str, str, str]:
    """The triple, CPU name and feature flags that Numba compiles for. NUMBA_CPU_FEATURES sets the last."""
    return cpu_target.target_context.codegen().magic_tuple()


@cache
def usable_paths() -> tuple[Path, ...]:
    """The paths that this CPU can run, fastest first."""
    flags = set(compile_target()[2].split(","))
    return tuple(path for path in PATHS if path.flags <= flags)


def _splat(builder: ir.IRBuilder, value: ir.Value, count: int) -> ir.Value:
    one = builder.insert_element(Vector(value.type, count)(ir.Undefined), value, I32(0))
    return _pick(builder, one, [0] * count)


def _pick(builder: ir.IRBuilder, vector: ir.Value, places: list[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, Vector(I32, len(places))(places))


def _vector_at(builder: ir.IRBuilder, data: ir.Value, index: ir.Value, shape: ir.VectorType) -> ir.Value:
    """A pointer to vector number `index` of an array. Use it with the alignment of an element."""
    return builder.gep(builder.bitcast(data, shape.as_pointer()), [index])


def _prefetch(builder: ir.IRBuilder, address: ir.Value) -> None:
    """Ask for a line in the L2 cache. The address may lie past the end of an array."""
    read, second_level, data = I32(0), I32(2), I32(1)
    address = builder.bitcast(address, I8.as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, second_level, data)


def define_block_scorer(module: ir.Module, path: Path) -> ir.Function:
    """Add the function behind `score_block` to an LLVM module."""
    lanes = path.lanes
    words_type, sums_type, scores_type = Vector(I32, lanes), Vector(I32, path.sums), Vector(F64, lanes)
    pointers = [element.as_pointer() for element in (I32, I32, I32, I64, F64, F64, I64, F64)]
    signature = ir.FunctionType(I64, [*pointers, F64, I64, I64, I64, I64])
    function = ir.Function(module, signature, module.get_unique_name("score_block"))
    function.attributes.add("noinline")  # inlined, it loses its registers to the caller's loops
    panel, stems, weights, ends, units, limits, firsts, scores, total, offset, n, stride, segments = (
        function.args
    )
    builder = ir.IRBuilder(function.append_basic_block())

    def item(array: ir.Value, index: ir.Value) -> ir.Value:
        return builder.load(builder.gep(array, [index]))

    sums = [cgutils.alloca_once(builder, sums_type) for _ in range(STEMS)]
    coarse = [cgutils.alloca_once_value(builder, _splat(builder, total, lanes)) for _ in range(STEMS)]
    start = cgutils.alloca_once_value(builder, I64(0))
    with cgutils.for_range(builder, segments) as segment:
        for sum_ in sums:
            builder.store(sums_type(None), sum_)
        end = item(ends, segment.index)
        with cgutils.for_range(builder, end, start=builder.load(start)) as word:
            columns = builder.load(_vector_at(builder, panel, word.index, words_type), align=4)
            # The same word of the next panel. Without it, a scan that outgrows the cache is a quarter slower.
            _prefetch(builder, _vector_at(builder, panel, builder.add(word.index, stride), words_type))
            pair = builder.bitcast(_splat(builder, item(weights, word.index), lanes), Vector(I16, 2 * lanes))
            for s, sum_ in enumerate(sums):
                stem = item(builder.gep(stems, [builder.mul(stride, I64(s))]), word.index)
                bits = builder.xor(columns, _splat(builder, stem, lanes))
                builder.store(path.weigh(builder, builder.load(sum_), bits, pair), sum_)
        builder.store(end, start)
        # A set bit turns a row's +size into −size.
        step = _splat(builder, builder.fmul(item(units, segment.index), F64(-2)), lanes)
        for sum_, score in zip(sums, coarse, strict=True):
            value = builder.load(sum_)
            if path.sums > lanes:
                value = builder.add(*(_pick(builder, value, list(range(k, path.sums, 2))) for k in (0, 1)))
            operands = builder.sitofp(value, scores_type), step, builder.load(score)
            builder.store(_call(builder, f"llvm.fmuladd.v{lanes}f64", scores_type, *operands), score)

    def in_lanes(index: ir.Value) -> ir.Value:
        return _splat(builder, builder.trunc(index, I32), lanes)

    column = builder.add(in_lanes(offset), words_type(list(range(lanes))))
    exists = builder.icmp_signed("<", column, in_lanes(n))
    hits = I64(0)
    for s, score in enumerate(coarse):
        builder.store(builder.load(score), _vector_at(builder, scores, I64(s), scores_type), align=8)
        size = _call(builder, f"llvm.fabs.v{lanes}f64", scores_type, builder.load(score))
        large = builder.fcmp_ordered(">=", size, _splat(builder, item(limits, I64(s)), lanes))
        allowed = builder.and_(exists, builder.icmp_signed(">=", column, in_lanes(item(firsts, I64(s)))))
        mask = builder.bitcast(builder.and_(large, allowed), ir.IntType(lanes))
        hit = builder.icmp_unsigned("!=", mask, mask.type(0))
        hits = builder.or_(hits, builder.select(hit, I64(1 << s), I64(0)))
    builder.ret(hits)
    return function


def _arrays(context: Any, builder: ir.IRBuilder, kinds: Any, values: Any) -> list[Any]:
    return [context.make_array(k)(context, builder, v) for k, v in zip(kinds, values, strict=True)]


@intrinsic(prefer_literal=True)
def score_block(typing: Any, name: Any, arrays: Any, total: Any, offset: Any, n: Any) -> Any:
    """Give STEMS stems times one panel of columns their coarse scores, on the path called `name`.

    `arrays` are (panel, stems, weights, ends, units, limits, firsts, scores), all contiguous. It fills
    `scores` (STEMS, lanes), and returns a mask of the stems s that have a score of size `limits[s]` or more
    in a column from `firsts[s]` to n − 1. The panel begins at column `offset`.
    """
    (path,) = (path for path in PATHS if path.name == name.literal_value)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        views = _arrays(context, builder, arrays, cgutils.unpack_tuple(builder, args[1]))
        function = define_block_scorer(builder.module, path)
        function.linkage = "internal"
        stride, segments = builder.extract_value(views[1].shape, 1), views[3].nitems
        return builder.call(function, [*(view.data for view in views), *args[2:], stride, segments])

    return types.int64(name, arrays, total, offset, n), emit


@intrinsic
def masked_sum(typing: Any, mask: Any, values: Any) -> Any:
    """Sum the int64 `values` whose bit is set in the uint32 words of `mask`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        words, numbers = _arrays(context, builder, signature.args, args)
        shape = Vector(I64, 32)
        sums = cgutils.alloca_once_value(builder, shape(None))
        with cgutils.for_range(builder, words.nitems) as word:
            bits = builder.bitcast(builder.load(builder.gep(words.data, [word.index])), Vector(I1, 32))
            chunk = builder.load(_vector_at(builder, numbers.data, word.index, shape), align=8)
            builder.store(builder.add(builder.load(sums), builder.select(bits, chunk, shape(None))), sums)
        return _call(builder, "llvm.vector.reduce.add.v32i64", I64, builder.load(sums))

    return types.int64(mask, values), emit


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The set bits of one 64-bit word. LLVM vectorises a loop over it."""
    return types.int64(word), lambda context, builder, signature, args: builder.ctpop(args[0])

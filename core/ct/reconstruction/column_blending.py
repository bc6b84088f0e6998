"""The innermost step of both projectors: blend two upright columns, stretch the blend, and add it to a third.

In a circular scan a column of voxels casts its shadow on a column of the detector, at nearly one row a voxel.
So a vector's worth of results needs no more than two vectors of neighbouring samples, which are loaded whole
and shuffled in registers. That is exact bilinear interpolation without a gather. Compilers do not find it,
hence the few lines of LLVM. Processors without AVX2 blend three overlapping vectors instead, which serves
while the stretch is within a seventh of 1. Other stretches take a plain loop.

Numba's cache does not see a change here from the kernels that inline it: delete `__pycache__` after one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from core.parallel import core_count, in_threads

_CHOSEN_FEATURES = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = (get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES).split(",")
SHUFFLES = "+avx2" in _FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8

BLOCK = 16
"""A target column's length is a multiple of this."""
BORDER = 2 * BLOCK
"""Zeros at each end of a source column."""
THREADED_FILL = 1 << 22

_FRACTION_BITS = 24
_ONE = 1 << _FRACTION_BITS
_FLATTEST = 0.0 if SHUFFLES else 1 - 1 / (LANES - 1)
_STEEPEST = (2 * LANES - 3) / (LANES - 1) if SHUFFLES else 1 + 1 / (LANES - 1)


def whole_blocks(length: int) -> int:
    """Rounds a length up to a multiple of `BLOCK`."""
    return -(-length // BLOCK) * BLOCK


def aligned_zeros(*shape: int) -> np.ndarray:
    """Makes float32 zeros that start on a cache line, so that no block straddles two."""
    size = int(np.prod(shape))
    spare = np.empty(size + BLOCK, np.float32)
    # Written now, since a page that is first read and then written faults twice.
    if size < THREADED_FILL:
        spare.fill(0)
    else:
        in_threads(lambda part: part.fill(0), np.array_split(spare, core_count()))
    first = -spare.ctypes.data // spare.itemsize % BLOCK
    return spare[first : first + size].reshape(shape)


@njit(inline="always")
def add_stretched(
    target: np.ndarray,
    first: int,
    count: int,
    source: np.ndarray,
    left: int,
    right: int,
    length: int,
    left_weight: float,
    right_weight: float,
    start: float,
    step: float,
) -> None:
    """Adds the blend at `start + k * step` to `target[first + k]`, for k below `count`.

    Both arrays are flat float32. The two source columns begin at `left` and `right` and are `length` long,
    borders included; `start` counts from the end of the lower border, and `step` is positive.
    """
    position, stride = int((start + BORDER) * _ONE), int(step * _ONE)
    on_left, on_right = np.float32(left_weight), np.float32(right_weight)
    if _FLATTEST <= step <= _STEEPEST:
        # Overlapping vectors must start early enough for a last lane that lags.
        lag = 0 if SHUFFLES else max(_ONE - stride, 0) * (LANES - 1)
        position -= lag
        for k in range(first, first + count, LANES):
            # Past either end (unsigned, they are the same) the window is held on the upper border's zeros.
            row = int(np.int64(min(np.uint64(position >> _FRACTION_BITS), np.uint64(length - 2 * LANES))))
            fraction = (position & (_ONE - 1)) + lag
            _add_vector(target, k, source, left + row, right + row, on_left, on_right, fraction, stride)
            position += stride * LANES
    else:
        for k in range(first, first + count):
            row = min(max(position >> _FRACTION_BITS, 0), length - 2)
            a, b = np.uint64(left + row), np.uint64(right + row)
            low = on_left * source[a] + on_right * source[b]
            high = on_left * source[a + np.uint64(1)] + on_right * source[b + np.uint64(1)]
            share = np.float32(position & (_ONE - 1)) * np.float32(1 / _ONE)
            target[np.uint64(k)] += low + share * (high - low)
            position += stride


class _Vectors:
    """Writes LLVM instructions on vectors of `LANES` numbers."""

    floats, integers = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder

    def repeated(self, scalar: ir.Value) -> ir.Value:
        if isinstance(scalar.type, ir.IntType):
            scalar = self.builder.trunc(scalar, ir.IntType(32))
        blank = ir.VectorType(scalar.type, LANES)(ir.Undefined)
        single = self.builder.insert_element(blank, scalar, ir.IntType(32)(0))
        return self.builder.shuffle_vector(single, blank, self.integers([0] * LANES))

    def address(self, data: ir.Value, index: ir.Value, further: int = 0) -> ir.Value:
        index = self.builder.add(index, index.type(further))
        return self.builder.bitcast(self.builder.gep(data, [index]), self.floats.as_pointer())

    def load(self, data: ir.Value, index: ir.Value, further: int = 0) -> ir.Value:
        return self.builder.load(self.address(data, index, further), align=4)

    def multiply_add(self, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        return self._call(f"llvm.fmuladd.v{LANES}f32", a, b, c)

    def pick(self, low: ir.Value, high: ir.Value, index: ir.Value) -> ir.Value:
        """For each lane, the element `index` of the two vectors laid end to end."""
        if LANES == 16:
            return self._call("llvm.x86.avx512.vpermi2var.ps.512", low, index, high)
        in_low = self.builder.icmp_signed("<", index, self.integers([LANES] * LANES))
        return self.builder.select(
            in_low, *(self._call("llvm.x86.avx2.permps", v, index) for v in (low, high))
        )

    def capped(self, values: ir.Value, most: float) -> ir.Value:
        cap = self.floats([most] * LANES)
        return self.builder.select(self.builder.fcmp_ordered("<", values, cap), values, cap)

    def _call(self, name: str, *arguments: ir.Value) -> ir.Value:
        kind = ir.FunctionType(self.floats, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)


def _write_add_vector(context: Any, builder: ir.IRBuilder, signature: Any, arguments: tuple) -> None:
    target, first, source, left, right, on_left, on_right, fraction, stride = arguments
    target = context.make_array(signature.args[0])(context, builder, target).data
    source = context.make_array(signature.args[2])(context, builder, source).data
    v = _Vectors(builder)
    window = [
        v.multiply_add(
            v.load(source, left, further),
            v.repeated(on_left),
            builder.fmul(v.load(source, right, further), v.repeated(on_right)),
        )
        for further in ((0, LANES) if SHUFFLES else (0, 1, 2))
    ]
    ramp = builder.mul(v.repeated(stride), v.integers(list(range(LANES))))
    positions = builder.add(v.repeated(fraction), ramp)
    add = _add_shuffled if SHUFFLES else _add_overlapping
    builder.store(add(v, v.load(target, first), window, positions), v.address(target, first), align=4)


def _add_shuffled(v: _Vectors, total: ir.Value, window: list[ir.Value], positions: ir.Value) -> ir.Value:
    builder = v.builder
    rows = builder.lshr(positions, v.integers([_FRACTION_BITS] * LANES))
    remainders = builder.sitofp(builder.and_(positions, v.integers([_ONE - 1] * LANES)), v.floats)
    shares = builder.fmul(remainders, v.floats([1 / _ONE] * LANES))
    low = v.pick(window[0], window[1], rows)
    high = v.pick(window[0], window[1], builder.add(rows, v.integers([1] * LANES)))
    return v.multiply_add(shares, builder.fsub(high, low), builder.fadd(total, low))


def _add_overlapping(v: _Vectors, total: ir.Value, window: list[ir.Value], positions: ir.Value) -> ir.Value:
    """Each lane's position is from 0 to 2 samples past its own element of the first vector."""
    builder, (low, middle, high) = v.builder, window
    past = builder.sub(positions, v.integers([lane * _ONE for lane in range(LANES)]))
    shares = builder.fmul(builder.sitofp(past, v.floats), v.floats([1 / _ONE] * LANES))
    to_middle = v.capped(shares, 1.0)
    total = v.multiply_add(to_middle, builder.fsub(middle, low), builder.fadd(total, low))
    return v.multiply_add(builder.fsub(shares, to_middle), builder.fsub(high, middle), total)


def _type_add_vector(  # type: ignore[no-untyped-def]
    context, target, first, source, left, right, on_left, on_right, fraction, stride
):
    whole, real = types.int64, types.float32
    return types.void(target, whole, source, whole, whole, real, real, whole, whole), _write_add_vector


_add_vector: Any = intrinsic(_type_add_vector)

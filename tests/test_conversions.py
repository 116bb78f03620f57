"""All 13 x 13 conversions: every 8- and 16-bit input, and the edges and ties of wider ones."""

import functools

import contract
import ml_dtypes
import numpy as np
import pytest
from harness import FLOATS, TYPES, assert_same_bits, bits

PRECISIONS = [ml_dtypes.finfo(dtype).nmant + 1 for dtype in FLOATS.values()]


def integer_inputs(dtype):
    """Around each power of two, and around the ties above and below it in each float type."""
    centres = []
    for power in range(8 * dtype.itemsize + 1):
        halves = [2 ** (power - precision) for precision in PRECISIONS if precision <= power]
        offsets = [0, *halves, *(3 * half for half in halves), *(-half // 2 for half in halves)]
        centres += [2**power + offset for offset in offsets]
    return contract.wrapped([sign * (c + step) for c in centres for step in (-1, 0, 1) for sign in (1, -1)], dtype)


def float_inputs(dtype):
    """Around the ends of each integer type, and around ties in every binade of each narrower float type."""
    centres = [2.0**power + offset for power in range(66) for offset in (-1, -0.5, 0, 0.5, 1)]
    for narrow in (FLOATS["f16"], FLOATS["bf16"], FLOATS["f32"]):
        info = ml_dtypes.finfo(narrow)
        half_ulp = float(info.eps) / 2
        ties = [1, 1 + half_ulp, 1 + 3 * half_ulp, 1.5, 2 - half_ulp]
        centres += [tie * 2.0**power for power in range(info.minexp - info.nmant - 2, info.maxexp + 1) for tie in ties]
        centres += [odd * float(info.smallest_subnormal) / 2 for odd in (1, 3, 5, 7, 2 ** (info.nmant + 1) - 1)]
    exact = np.array(centres).astype(dtype)
    near = np.concatenate([exact, (bits(exact) - 1).view(dtype), (bits(exact) + 1).view(dtype)])
    return np.concatenate([near, -near])


def inputs(dtype):
    if dtype.kind == "b":
        return np.arange(131) % 3 == 0
    if dtype.itemsize <= 2:
        every = np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
        return np.concatenate([every, contract.edges(dtype)])
    chosen = float_inputs(dtype) if contract.is_float(dtype) else integer_inputs(dtype)
    random = np.frombuffer(np.random.default_rng(1).bytes(2001 * dtype.itemsize), dtype)
    return np.concatenate([chosen, random, contract.edges(dtype)])


@functools.cache
def expected(source):
    values = inputs(TYPES[source])
    return values, [contract.convert(values, dtype) for dtype in TYPES.values()]


@pytest.mark.parametrize("source", TYPES)
def test_conversions(isobit, target, source):
    arrays = "; ".join(f"to_{name} = ib.zeros(len(x), ib.{name})" for name in TYPES)
    stores = "; ".join(f"to_{name}[i] = ib.cast(x[i], ib.{name})" for name in TYPES)
    kernel = isobit.source(f"""
        @ib.kernel
        def convert(x):
            {arrays}
            for i in ib.grid(len(x)):
                {stores}
            return {", ".join(f"to_{name}" for name in TYPES)}
    """)
    values, wanted = expected(source)
    results = isobit.run(kernel, {"x": values}, len(TYPES), target=target)
    for name, result, want in zip(TYPES, results, wanted, strict=True):
        assert_same_bits(result, want, f"{source} to {name}", [values])


@functools.cache
def expected_roundings(source, destinations):
    values = inputs(TYPES[source])
    values = values[:: 13 if values.itemsize == 2 else 1]
    return values, [[contract.convert(values, TYPES[to], mode) for mode in contract.ROUNDINGS] for to in destinations]


@pytest.mark.parametrize("source", [*FLOATS, "i8", "u16", "i32", "i64", "u64"])
def test_each_rounding_of_a_cast(isobit, target, source):
    destinations = (*FLOATS, "i8", "u64")
    arrays = "; ".join(f"to_{name} = ib.zeros((4, len(x)), ib.{name})" for name in destinations)
    stores = "; ".join(
        f"to_{name}[{row}, i] = ib.cast(x[i], ib.{name}, rounding='{mode}')"
        for name in destinations
        for row, mode in enumerate(contract.ROUNDINGS)
    )
    kernel = isobit.source(f"""
        @ib.kernel
        def convert(x):
            {arrays}
            for i in ib.grid(len(x)):
                {stores}
            return {", ".join(f"to_{name}" for name in destinations)}
    """)
    values, wanted = expected_roundings(source, destinations)
    results = isobit.run(kernel, {"x": values}, len(destinations), target=target)
    for name, rows, wanted_rows in zip(destinations, results, wanted, strict=True):
        for mode, row, want in zip(contract.ROUNDINGS, rows, wanted_rows, strict=True):
            assert_same_bits(row, want, f"{source} to {name}, {mode}", [values])


def test_any_byte_but_zero_is_true(isobit, target):
    kernel = isobit.source("""
        @ib.kernel
        def widen(x: ib.bool[n]):
            y = ib.zeros((2, n), u8)
            for i in ib.grid(n):
                y[0, i], y[1, i] = u8(x[i]), u8(not x[i])
            return y
    """)
    every = np.arange(256, dtype=np.uint8)
    want = np.stack([every != 0, every == 0]).astype(np.uint8)
    isobit.expect(kernel, {"x": every.view(bool)}, [want], target=target)


@pytest.mark.on_devices
def test_a_fraction_that_passes_through_an_integer_loses_its_sign(isobit, target):
    source = isobit.source("""
        @ib.kernel
        def through(x: f32[n], y: f64[n]):
            return f32(i32(x)), f32(i64(x)), f64(i32(y)), f64(i64(y))
    """)
    x = np.linspace(-0.9, 0, 19)
    isobit.expect(
        source, {"x": x.astype("f4"), "y": x}, [np.zeros(19, it) for it in ("f4", "f4", "f8", "f8")], target=target
    )

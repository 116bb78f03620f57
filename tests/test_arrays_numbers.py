"""Random numbers, complex numbers at the edges and at the boundary, and the settings in array code."""

import itertools

import contract
import gmpy2
import isobit as ib
import numpy as np
import pytest
from array_runs import assert_same_outcome, outcome
from harness import assert_same_bits

# From the Random123 library's `kat_vectors`: the counter, the key and the answer of Philox4x32-10.
KNOWN_ANSWERS = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]


@ib.kernel
def draws(seed, stream, index):
    words = np.stack(ib.random_bits(seed, stream, index), axis=1)
    with ib.fp("fast", accuracy="low"):
        single = ib.uniform(seed, stream, index, np.float32), ib.normal(seed, stream, index, np.float32)
        return words, single, ib.uniform(seed, stream, index), ib.normal(seed, stream, index, np.float64)


def test_draws_follow_philox(target):
    known = np.array([[int(word, 16) for word in line.split()] for line in KNOWN_ANSWERS], np.uint32)
    counters = np.vstack([known[:, :6], np.random.default_rng(0).integers(0, 2**32, (200, 6), np.uint32)])
    index, stream, seed = counters.view(np.uint64).T.copy()
    words, *numbers = draws.using(target=target)(seed, stream, index)
    assert_same_bits(words[:3], known[:, 6:])
    single = (words[:, ::2] >> 8).astype(np.float32) * 2.0**-24
    double = (words.view(np.uint64) >> 11) * 2.0**-53
    for (u, v), uniform, normal in zip((single.T, double.T), numbers[::2], numbers[1::2], strict=True):
        assert_same_bits(uniform, u)
        assert_same_bits(normal, np.sqrt(-2 * ib.log(1 - u)) * ib.cospi(2 * v))


@ib.kernel
def lorenz_96(x, steps):
    for step in range(steps):
        forcing = 8 + ib.normal(7, step, np.arange(len(x)), x.dtype)
        x = x + 0.005 * ((np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + forcing)
    return x


@pytest.fixture(scope="module")
def chaos():
    start = np.linspace(-1, 1, 8, dtype=np.float32)
    return start, lorenz_96.using(target="interp")(start, 10_000)


@pytest.mark.on_devices(compiled_target=["opencl"])
def test_chaos_ends_with_equal_bits(chaos, compiled_target):
    start, end = chaos
    kernel = lorenz_96.using(target=compiled_target)
    assert_same_bits(kernel(start, 10_000), end)
    assert np.abs(kernel(start + 1e-4, 10_000) - end).max() > 1


@ib.kernel
def quotient_and_root(z, w):
    return z / w, np.sqrt(z)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_edges(dtype):
    limits = np.finfo(dtype)
    parts = [
        0.0,
        -0.0,
        1,
        -3,
        0.1,
        limits.max,
        -limits.max / 3,
        limits.tiny,
        limits.smallest_subnormal,
        np.inf,
        -np.inf,
        np.nan,
    ]
    z = np.array(list(itertools.starmap(complex, itertools.product(parts, parts))), dtype)
    quotients, roots = quotient_and_root(z[:, None], z)
    assert_same_outcome([quotients], [z[:, None] / z], "a quotient")
    with gmpy2.context(precision=200):
        true = np.array([complex(gmpy2.sqrt(gmpy2.mpc(complex(it)))) for it in z], dtype)
    true[~np.isfinite(z)] = np.sqrt(z[~np.isfinite(z)])
    for got, want in zip(roots.view(limits.dtype).ravel(), true.view(limits.dtype), strict=True):
        assert got == want or (np.isnan(got) and np.isnan(want)) or abs(got - want) <= 3 * abs(np.spacing(want))


TURN = 1 - 2j


@ib.kernel
def turned(z, by):
    z *= TURN
    return z * by, z[0] + by


def test_complex_numbers_cross_from_python():
    z = np.arange(12, dtype=np.float32).view(np.complex64)
    for by, given in [(2j, z), (np.complex128(1 + 1j), z[::-2]), (np.complex64(3), z.astype(">c8"))]:
        assert_same_outcome(
            outcome(turned, [given.astype("c8"), by]), outcome(turned.__wrapped__, [given.astype("c8"), by]), by
        )
        got, first = turned(given, by)
        assert (got == given * by).all() and type(first) is type(given[0] + by)


def test_complex_numbers_cross_in_files(isobit):
    source = isobit.source("""
        @ib.kernel
        def k(z: ib.c64[m, n], by: ib.c128):
            return z * by, by.conjugate()
    """)
    z = np.asfortranarray(np.arange(12, dtype=np.float32).view(np.complex64).reshape(2, 3))
    arguments = {"z": z, "by": np.complex128(2j)}
    assert_same_outcome(isobit.run(source, arguments, 2), [z * arguments["by"], np.array(0 - 2j)], "the results")
    assert "c128 = 0.0-2.0j" in isobit.command("run", source, *isobit.words(arguments)).stdout


@ib.kernel(fp="contract")
def contracted(a, b, c):
    named = a * b
    return a * b + c, c - a * b, named + c, ib.strict(a * b + c), np.sum(a * b)


def test_a_model_sees_array_code_as_it_is_written():
    a, b, c = np.random.default_rng(2).standard_normal((3, 99))
    want = contract.fma(a, b, c), contract.fma(-a, b, c), a * b + c, a * b + c, ib.kernel(dot)(a, b)
    assert_same_outcome(outcome(contracted, [a, b, c])[:5], [np.array(it) for it in want], "the contracted kernel")


def dot(a, b):
    return a @ b


@ib.kernel
def in_order(a):
    return np.sort(a), np.argsort(a, axis=0)


@pytest.mark.on_devices(compiled_target=["cuda"])
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (24, 25), (3, 5000), (2000, 2)])
def test_sorting_is_stable_for_any_spread_of_keys(compiled_target, shape):
    rng = np.random.default_rng(3)
    clustered = 1 + rng.integers(0, 3, shape) * 2.0 ** -rng.integers(1, 53, shape)
    any_bits = rng.integers(0, 2**64, shape, np.uint64)
    for a in (
        rng.standard_normal(shape),
        clustered,
        np.ones(shape),
        any_bits.view(np.int64) >> rng.integers(0, 64, shape),
    ):
        want = np.sort(a, kind="stable"), np.argsort(a, axis=0, kind="stable")
        for got, wanted in zip(in_order.using(target=compiled_target)(a), want, strict=True):
            assert_same_bits(got, wanted)


def test_a_long_chain_of_complex_statements_stays_small(isobit):
    steps = "    z = z * z + c\n" * 24
    source = isobit.source(f"@ib.kernel\ndef orbit(c: ib.c128[n]):\n    z = c\n{steps}    return z\n")
    assert isobit.command("emit", source, "--ir", after="fuse").stdout.count("\n") in range(24, 2000)


@pytest.mark.on_devices
def test_complex_additions_may_collide(target):
    def histogram(z, cells):
        sums = np.zeros(3, np.complex64)
        for i in ib.grid(len(z)):
            sums[cells[i]] += z[i]
            sums[0] -= z[i].real
        return sums

    rng = np.random.default_rng(3)
    z, cells = rng.standard_normal(200).view(complex), rng.integers(0, 3, 100)
    assert_same_bits(ib.kernel(histogram).using(target=target)(z, cells).view("f4"), histogram(z, cells).view("f4"))


def test_only_a_product_that_is_written_in_place_fuses():
    def forms(a, c):
        return a * a - c, np.asarray(a * a) - c, (a * a,)[0] - c

    a = np.array([1 + 2.0**-30])
    got = ib.kernel(forms, fp="contract")(a, a * a)
    assert_same_bits(np.concatenate(got), np.array([2.0**-60, 0, 0]))

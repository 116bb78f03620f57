"""isobit's functions, helpers and reductions, called from Python on arrays."""

import itertools
import math
import re

import contract
import isobit as ib
import numpy as np
import pytest
from harness import FLOATS, ROOT, TYPES, assert_same_bits
from isobit import f32, f64
from isobit._function import Function
from isobit._generated import generate
from isobit._options import Using

n = ib.dims("n")
RNG = np.random.default_rng(7)
ONLY_IN_PYTHON = {"__version__", "fsum_parts", "fsum_finish"}


def is_known_to_kernels(name):
    try:
        generate(name, [], [f"isobit.{name}"], Using(target="interp")).explain()
    except ib.CompileError as error:
        return not re.match(rf"there is no `ib.{name}`|`ib.{name}` is not supported", str(error))
    return True


def test_the_package_has_the_names_that_kernels_have():
    sources = [ROOT / "crates/isobit-front/src" / it for it in ("lower/library.rs", "exact/functions.rs")]
    spelt = {word for it in sources for word in re.findall(r'"([a-z]\w*)"', it.read_text())}
    ours = {name for name in ib.__all__ if name.islower()} - ONLY_IN_PYTHON
    assert set(filter(is_known_to_kernels, spelt | ours)) == ours
    assert {name for name, it in vars(ib).items() if isinstance(it, Function)} <= ours


def test_each_function_takes_the_operands_that_it_lists():
    for function in (it for it in vars(ib).values() if isinstance(it, Function)):
        refusals = []
        for number in (np.float64(1), np.uint32(1)):
            special = {"dtype": ib.u8 if function is ib.unpack else ib.u64, "lanes": (number, number), "exponent": 1}
            special["dtype"] = f64 if function.__name__ in ("uniform", "normal") else special["dtype"]
            special |= dict.fromkeys(("seed", "stream", "index"), np.uint64(1))
            try:
                function.using(target="interp")(*(special.get(name, number) for name in function._parameters))
            except ib.ArgumentError as error:
                refusals.append(error)
        assert len(refusals) < 2, (function, refusals)


SHAPES = [((5,), (5,)), ((3, 1), (4,)), ((2, 3, 4), (3, 1)), ((1, 1), (1,)), ((0, 3), (3,)), ((4, 3), ())]


@pytest.mark.parametrize(("left", "right"), SHAPES)
def test_operands_broadcast(left, right):
    x, y = RNG.standard_normal(left, np.float32), np.array(RNG.standard_normal(right, np.float32))
    for a in (x, np.asfortranarray(x), x[::-1], x.astype(">f4")):
        assert_same_bits(ib.div(a, y), a / y)
    out = np.zeros((2, *(x / y).shape), np.float32).T.copy().T
    assert ib.div(x, y, out=out) is out
    assert_same_bits(out, [x / y] * 2)


def test_types_follow_the_language():
    x = np.float32([1, 3])
    for _ in ("compiled", "kept"):
        assert_same_bits(ib.mul(x, 0.1), x * 0.1)
        assert_same_bits(ib.mul(x, np.float64(0.1)), x * np.float64(0.1))
    assert (type(ib.sqrt(2.0)), ib.sqrt(2.0), type(ib.sqrt(f32(2)))) == (float, math.sqrt(2), np.float32)
    assert_same_bits(ib.sqrt([4.0, 9.0]), [2.0, 3.0])
    assert_same_bits(ib.i8([300.0, -1.5, math.nan]), np.int8([127, -1, 0]))
    assert_same_bits(ib.bf16(1077936129), np.array(1082130432, FLOATS["bf16"]))
    assert_same_bits(ib.sqrt(x, out=x), np.sqrt(np.float32([1, 3])))


def test_keywords_tuples_and_blocks():
    one = np.ones(3, np.float32)
    assert_same_bits(ib.add(one, 1e-20, rounding="up"), np.nextafter(one, 2))
    for got, want in zip(ib.frexp(one * 6), np.frexp(one * 6), strict=True):
        assert_same_bits(got, want)
    words = np.uint32([0x0102FF04])
    assert_same_bits(ib.pack(ib.unpack(words, ib.i8)), words)
    x = RNG.standard_normal(200)
    with ib.fp(accuracy="low"):
        low = ib.exp(x)
    assert_same_bits(low, ib.exp(x, accuracy="low"))
    assert_same_bits(low, ib.exp.using(accuracy="low")(x))
    assert (low != ib.exp(x)).any()


WRONG_CALLS = [
    (lambda: ib.sin(np.arange(3)), "(?s)for `x`.*help"),
    (lambda: ib.sin(1.0, 2.0), "sin takes x"),
    (lambda: ib.sin("one"), "`x` must be an array"),
    (lambda: ib.sin(1.0, rounding="up"), "no parameter `rounding`"),
    (lambda: ib.add(np.ones(2), np.ones(3)), r"`y` has the shape \(3,\)"),
    (lambda: ib.sin(np.ones(2), out=np.ones(2, np.float32)), r"`out\[0\]` must be f64\[2\]"),
    (lambda: ib.sin(np.ones((2, 2)), out=np.broadcast_to(1.0, (2, 2))), r"`out\[0\]` is read-only"),
    (lambda: ib.sum(np.ones(2), axis=1), "`axis` is 1"),
    (lambda: ib.sum(np.ones((2, 2)), axis=(0, -2)), "different axes"),
    (lambda: ib.max(np.ones((0, 2)), axis=0), "`terms` is empty"),
    (lambda: ib.fsum_parts(np.arange(3)), "`terms` must be real floats"),
    (lambda: ib.fsum_finish(np.arange(3)), "`parts` must be i64 with a last axis of 72"),
    (lambda: fract(), "`v` has no argument"),
]


@pytest.mark.parametrize(("call", "message"), WRONG_CALLS)
def test_a_wrong_call_names_the_parameter(call, message):
    with pytest.raises(ib.ArgumentError, match=message):
        call()


@ib.func
def fract(v, period=1):
    return v - period * ib.floor(v / period)


@ib.func
def ordered(pair):
    a, b = pair
    return (a, b) if a < b else (b, a)


@ib.func
def look_up(table: f64[n], at):
    return table[at]


@ib.func
def ends(row):
    return row[0] + row[-1]


def test_helpers_broadcast():
    x, y = RNG.standard_normal((3, 5), np.float32), RNG.standard_normal(5, np.float32)
    assert_same_bits(fract(x), x - np.floor(x))
    assert_same_bits(fract(y, period=x), y - x * np.floor(y / x))
    assert fract(2.25) == 0.25
    assert_same_bits(np.stack(ordered((x, y))), [np.minimum(x, y), np.maximum(x, y)])
    assert_same_bits(look_up(np.array([0.5, 1.5]), np.array([[1, 0, -1]])), [[1.5, 0.5, 1.5]])
    assert_same_bits(ends(y), y[0] + y[-1])
    with pytest.raises(ib.KernelError, match=r"return table\[at\]"):
        look_up(np.ones(2), np.array([2]))


REDUCTIONS = {
    "sum": contract.total,
    "fsum": contract.exact_total,
    "max": lambda terms: contract.extremum(terms, contract.maximum),
    "argmin": np.argmin,
}


def along(reference, x, axes):
    kept = [it for it in range(x.ndim) if it not in axes]
    rows = x.transpose(*kept, *axes).reshape(-1, math.prod(x.shape[it] for it in axes))
    return np.array([reference(row) for row in rows]).reshape([x.shape[it] for it in kept])


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_take_axes(name):
    x = RNG.standard_normal((3, 4, 70), np.float32)
    for axes in (it for count in range(4) for it in itertools.combinations(range(3), count)):
        want = along(REDUCTIONS[name], x, axes)
        assert_same_bits(np.asarray(getattr(ib, name)(x, axis=axes[::-1])), want)
    out = np.zeros((3, 1, 70), want.dtype)
    assert getattr(ib, name)(x, axis=-2, keepdims=True, out=out) is out
    assert_same_bits(out[:, 0], along(REDUCTIONS[name], x, (1,)))


def test_reductions_at_their_edges():
    x = RNG.standard_normal((30, 40))
    assert_same_bits(ib.sum(x.T), contract.total(x.T.ravel()))
    assert_same_bits(ib.sum(x, dtype="float32"), contract.total(np.float32(x).ravel()))
    assert_same_bits(ib.sum(np.ones((0, 2)), axis=0), np.zeros(2))
    assert_same_bits(ib.sum(np.full(300, 255, np.uint8)), np.uint64(76500))
    assert ib.argmax([1.0, math.nan, 5.0, math.nan]) == 1
    assert ib.sum((f32(it) if it else 0, it) for it in range(4)) == (np.float32(6), 6)


@pytest.mark.parametrize("name", FLOATS)
def test_parts_add_exactly_across_ranks(name):
    edges = contract.edges(TYPES[name])
    finite = edges[np.isfinite(edges)]
    x = RNG.permutation(np.concatenate([finite, -finite, RNG.standard_normal(5000).astype(finite.dtype)]))
    parts = [ib.fsum_parts(it) for it in np.split(x, [0, 1, 2100])]
    assert {(it.dtype, it.shape) for it in parts} == {(np.dtype(np.int64), (72,))}
    assert_same_bits(ib.fsum_finish(np.sum(parts, axis=0), x.dtype), contract.exact_total(x))


def test_parts_of_many_terms_and_of_special_ones():
    x = RNG.standard_normal(300_000) * 10.0 ** RNG.integers(-30, 30, 300_000)
    assert ib.fsum_finish(ib.fsum_parts(x)) == math.fsum(x)
    assert ib.fsum_finish(ib.fsum_parts([-1.5]) * 2**31) == -1.5 * 2**31
    columns = np.array([[math.inf, math.inf, 1e308], [1, -math.inf, 1e308], [1, 1, -1e308]])
    assert_same_bits(ib.fsum_finish(ib.fsum_parts(columns, axis=0)), [math.inf, math.nan, 1e308])


def test_an_int_that_does_not_fit_is_refused():
    small = np.uint8([100, 200])
    assert_same_bits(ib.clip(small, 0, 150), np.uint8([100, 150]))
    for operand in (small, small[None], small[0]):
        with pytest.raises(ib.ArgumentError, match="`high` is 256, out of range for u8"):
            ib.clip(operand, 0, 256)
    with pytest.raises(ib.ArgumentError, match="`low` is -1"):
        ib.clip(small, -1, 300.5)
    assert_same_bits(ib.div(small, 256), small / 256)


def test_operands_by_name():
    assert_same_bits(ib.normal(1, index=np.arange(3), stream=0), ib.normal(1, 0, np.arange(3)))


def test_complex_numbers():
    z = np.array([[3 + 4j, 1j], [2, -1 - 1j]])
    for got, want in [(ib.mul(z, z.T), z * z.T), (ib.add(z.real, 1j), z.real + 1j), (ib.sum(z, axis=0), z.sum(0))]:
        assert_same_bits(np.ascontiguousarray(got).view("f8"), np.ascontiguousarray(want).view("f8"))
    assert (ib.sum(z), ib.abs(z)[0, 0], ib.abs(3 + 4j)) == (4 + 4j, 5, 5)


def test_a_helper_that_reduces_its_parameter_takes_it_whole():
    @ib.func
    def centre(row):
        return row - np.mean(row)

    x, out = np.arange(4.0), np.empty(4)
    assert_same_bits(centre(x), x - 1.5)
    assert centre(x, out=out) is out
    assert_same_bits(out, x - 1.5)


def test_what_has_no_one_meaning_is_refused():
    @ib.func
    def thrice(v: f64):
        return ib.full(3, v + 0 * v.real)

    rough = thrice.using(accuracy="low")

    @ib.kernel
    def calls_rough(v: f64):
        return rough(v)

    assert_same_bits(thrice(2.0), np.full(3, 2.0))
    with pytest.raises(ib.ArgumentError, match="returns an array"):
        thrice(np.ones(2))
    with pytest.raises(ib.CompileError, match="`rough` comes from `using`"):
        calls_rough(1.0)
    with pytest.raises(ib.ArgumentError, match="terms must be numbers"):
        ib.sum(row for row in np.ones((2, 3)))

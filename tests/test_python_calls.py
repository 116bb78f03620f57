"""Calling kernels from Python: arguments, errors, names that change, and pickles."""

import array
import copy
import gc
import linecache
import pickle
import runpy
import sys
import types
import weakref

import contract
import isobit as ib
import numpy as np
import pytest
from harness import EXAMPLES, FLOATS, TYPES, assert_same_bits, example, python
from isobit import f32, f64
from workloads import WORKLOADS

m, n = ib.dims("m n")
RNG = np.random.default_rng(5)
SCALE = 2.0
WEIGHTS = np.array([1.0, 2.0])


@ib.kernel
def axpy(x: f32[n], y: f32[n], a: f32 = 2):
    doubled = ib.zeros(n, f32)
    for i in ib.grid(n):
        y[i] += a * x[i]
        doubled[i] = 2 * x[i]
    return doubled, ib.sum(x)


@ib.kernel
def add_into(a: f64[m, n], b: f64[m, n]):
    for i, j in ib.grid(m, n):
        a[i, j] += b[i, j]


@ib.kernel
def row_sums(x):
    y = ib.zeros(len(x), x.dtype)
    for i in ib.grid(len(x)):
        y[i] = ib.sum(x[i])
    return y


@ib.kernel
def element(x, i: int):
    return x[i]


@ib.func
def scale(v):
    return v * SCALE


@ib.kernel
def scaled(v: float, i: int):
    return scale(v) + WEIGHTS[i]


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


@pytest.mark.parametrize("name", ["conjugate_gradients", "heat", "mandelbrot", "matmul", "sincos"])
def test_examples_give_the_command_lines_bits(isobit, name):
    workload, kernel = WORKLOADS[name], example(name)
    arguments = workload.arguments(workload.small[-1])
    want = isobit.run(EXAMPLES / f"{name}.py", arguments, workload.results, target="interp")
    got = as_tuple(kernel(**arguments))
    out = tuple(np.ones_like(it) for it in got if it.ndim)
    again = as_tuple(kernel(*arguments.values(), out=out))
    assert [id(it) for it in again if it.ndim] == [id(it) for it in out]
    for results in (got, again):
        for result, wanted in zip(results, want, strict=True):
            assert_same_bits(result, wanted)


def test_every_type_goes_in_and_comes_out():
    for dtype in TYPES.values():
        x = np.array([0, 1, 0], dtype)
        result = element.using(target="interp")(x, 1)
        assert (type(result), result) == (dtype.type, x[1])
    x = np.arange(6).reshape(2, 3).astype(FLOATS["bf16"])
    assert_same_bits(row_sums(x), np.array([3, 12], x.dtype))


def misaligned(x, order):
    shifted = np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), offset=1, order=order)
    shifted[...] = x
    return shifted


LAYOUTS = {
    "strided": lambda x: np.repeat(x, 3, axis=1)[:, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "fortran": np.asfortranarray,
    "misaligned fortran": lambda x: misaligned(x, "F"),
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_layout_changes_no_bit(layout):
    x = RNG.standard_normal((5, 601))
    assert_same_bits(row_sums(layout(x)), [contract.total(row) for row in x])
    written = layout(x)
    add_into(written, layout(3 * x))
    assert_same_bits(written.astype(float), x + 3 * x)


def test_neither_threads_nor_the_batch_change_a_row():
    x = RNG.standard_normal((7, 40_001), np.float32)
    want = row_sums.using(target="interp")(x[3:4])[0]
    for threads in (1, 2, 3, 7):
        assert_same_bits(row_sums.using(threads=threads)(x)[3], want)
        assert_same_bits(ib.sum.using(threads=threads)(x[3]), want)


def test_an_input_among_the_outputs_counts_as_copied():
    x = RNG.standard_normal((37, 37))
    want = x + x.T
    add_into(x, x.T)
    assert_same_bits(x, want)


def test_a_repeated_call_follows_its_arguments():
    memory = RNG.standard_normal(24, np.float32)
    for x, a in [(memory[:4], 2), (memory[4:8], 2), (memory[4:8], 3), (memory[4:12:2], 3), (memory[4:14:2], 3)] * 2:
        y, out = np.zeros_like(x), np.zeros_like(x)
        assert_same_bits(axpy(x, y, a, out=out)[1], contract.total(x))
        assert_same_bits(np.stack([y, out]), [a * x, 2 * x])
    want = 2 * memory[4:14:2]
    axpy(memory[4:14:2], y, 3, out=memory[5:10])
    assert_same_bits(memory[5:10], want)


def test_written_arrays_may_interleave():
    both, x = np.zeros((4, 2), np.float32), np.float32([1, 2, 3, 4])
    axpy(x, both[:, 0], 3, out=both[:, 1])
    assert_same_bits(both, np.stack([3 * x, 2 * x], axis=1))


def test_an_offset_above_2_to_the_31():
    x = np.zeros(2**31 + 9, np.uint8)
    x[-3] = 7
    assert element(x, 2**31 + 6) == 7


def test_buffers_and_subclasses_are_not_copied(tmp_path):
    y, out = array.array("f", [1, 1]), np.memmap(tmp_path / "out", np.float32, "w+", shape=2)
    assert axpy(np.float32([1, 2]), y, out=out)[0] is out
    assert (list(y), list(out)) == ([3, 5], [2, 4])


def read_only(x):
    x.flags.writeable = False
    return x


X = np.ones(4, np.float32)
WRONG_CALLS = [
    (lambda y: axpy(X.astype(float), y), "`x` must be an array of f32"),
    (lambda y: axpy(X.astype(np.longdouble), y), "`x` has the type"),
    (lambda y: axpy(X[:3], y), "axis 0 of `y` has size 4"),
    (lambda y: axpy(X[None], y), "`x` must be an array of f32 with 1 axis"),
    (lambda y: axpy([1, 2, 3, 4], y), "`x` must be an array or a number"),
    (lambda y: axpy(np.ma.array(X), y), "`x` is a masked array"),
    (lambda y: axpy(X, y, "2"), "`a` must be an array or a number"),
    (lambda y: axpy(X, y, np.float64(2)), "`a` must be a scalar of type f32"),
    (lambda y: axpy(y=y), "`x` has no argument"),
    (lambda y: axpy(X, y, 1, 2), "too many arguments"),
    (lambda y: axpy(X, y, b=0.5), "no parameter `b`"),
    (lambda y: axpy(X, y, x=X), "`x` is given twice"),
    (lambda y: axpy(X, read_only(y.view())), "`y` is read-only"),
    (lambda y: axpy(X, y, out=read_only(X.copy())), r"`out\[0\]` is read-only"),
    (lambda y: axpy(X, y, out=np.ones(5, np.float32)), r"`out\[0\]` must be f32\[4\]"),
    (lambda y: axpy(X, y, out=(X.copy(), X.copy())), "`out` must hold one array"),
    (lambda y: axpy(X, y, out=y[::-1]), r"`y` and `out\[0\]` are both written"),
    (lambda y: axpy.using(threads=0)(X, y), "`threads` must be a positive int"),
    (lambda y: axpy.using(target="gpu")(X, y), "there is no target `gpu`"),
]


@pytest.mark.parametrize(("call", "message"), WRONG_CALLS)
def test_a_wrong_call_names_the_parameter_and_writes_nothing(call, message):
    y = np.zeros(4, np.float32)
    axpy(X, y.copy())
    with pytest.raises(ib.ArgumentError, match=message):
        call(y)
    assert not y.any()


def test_errors_show_the_users_line():
    @ib.kernel
    def wrong(x: f32[n]):
        return sum(x)

    with pytest.raises(ib.CompileError, match=r"return sum\(x\)") as refused:
        wrong(X)
    with pytest.raises(ib.KernelError, match=r"(?s)\b9\b.*return x\[i\]") as stopped:
        element(X, 9)
    for error, text in ((refused.value, "return sum(x)"), (stopped.value, "return x[i]")):
        path, line, _ = pickle.loads(pickle.dumps(error)).location
        assert (path, linecache.getline(path, line).strip()) == (__file__, text)


def test_a_changed_global_or_helper_gives_the_new_result(monkeypatch):
    this = sys.modules[__name__]
    assert (scaled(3.0, 1), scale(X)[0]) == (8, 2)
    monkeypatch.setattr(this, "SCALE", np.float64(10))
    assert (scaled(3.0, 1), scale(X)[0], scale(X).dtype) == (32, 10, np.float64)
    monkeypatch.setattr(this, "WEIGHTS", WEIGHTS.copy())
    assert scaled(3.0, 1) == 32
    WEIGHTS[1] = 5
    assert scaled(3.0, 1) == 35

    @ib.func
    def negated(v):
        return -v

    monkeypatch.setattr(this, "scale", negated)
    assert scaled(3.0, 1) == 2


def closure(offset):
    settings = types.SimpleNamespace(factor=3)

    @ib.kernel
    def shifted(v: int):
        return settings.factor * v + offset

    return shifted


def test_each_of_many_kernels_gets_its_own_code():
    for _ in ("compiled", "cached"):
        assert [closure(offset)(1) for offset in range(150)] == list(range(3, 153))


def test_a_dropped_kernel_is_freed():
    kernel = closure(1)
    kernel.using(threads=1)(1)
    alive = weakref.ref(kernel)
    del kernel
    gc.collect()
    assert alive() is None


def test_a_notebooks_cell(monkeypatch):
    """IPython keeps a cell's text in `linecache` alone."""
    names = {"ib": ib}
    for number, factor in enumerate((2, 5)):
        path, cell = f"<cell-{number}>", f"@ib.kernel\ndef times(v):\n    return {factor} * v\n"
        monkeypatch.setitem(linecache.cache, path, (len(cell), None, cell.splitlines(True), path))
        exec(compile(cell, path, "exec"), names)
        assert names["times"](7) == 7 * factor


def test_a_pickle_keeps_what_follows_a_form_feed(tmp_path):
    text = "@ib.kernel\ndef twice(v):\n    v += v  # \u2028 \x85\n\f\n    return v\n"
    (tmp_path / "cell.py").write_text(text, encoding="utf-8")
    kernel = runpy.run_path(str(tmp_path / "cell.py"), {"ib": ib})["twice"].using(threads=1)
    assert pickle.loads(pickle.dumps(kernel))(4) == 8


def test_pickles_load_in_another_process(tmp_path):
    kernels = closure(4), scaled.using(target="c"), ib.exp.using(accuracy="low"), ib.sum
    (tmp_path / "kernels").write_bytes(pickle.dumps(kernels))
    script = """
        import pickle
        shifted, scaled, exp, total = pickle.load(open("kernels", "rb"))
        print(shifted(2), scaled(3.0, 0), exp(0.7).hex(), total([1, 2]))
    """
    assert python(script, tmp_path).stdout.split() == ["10", "7.0", ib.exp(0.7, accuracy="low").hex(), "3"]
    assert pickle.loads(pickle.dumps(axpy)) is axpy
    assert copy.deepcopy(kernels)[0] is kernels[0]


def test_keywords_mean_the_same_in_every_call():
    @ib.kernel
    def fill(out: f64[n], low: float = 1, *, high: float = 2):
        out[0] = low + high

    x = np.zeros(1)
    for _ in ("compiled", "kept"):
        fill(high=5, out=x)
        assert x[0] == 6
        with pytest.raises(ib.ArgumentError, match="too many arguments"):
            fill(x, 1, 2)


def test_check_explain_and_emit():
    y = np.zeros(4, np.float32)
    report = axpy.using(target="cpu").check(X, y)
    assert report and "same bits" in repr(report) and not y.any()
    assert axpy.explain().reproducible and "fma" in axpy.using(fp="contract").explain()
    assert "__global__" in axpy.emit("cuda")


def test_a_complex_number_has_no_place_in_out():
    @ib.kernel
    def scaled(z, factor: ib.c64):
        return np.sum(z), z * factor

    z, out = np.array([1j, 2]), np.empty(2, complex)
    total, product = scaled(z, 2, out=out)
    assert (total, product is out, out.tolist()) == (2 + 1j, True, [2j, 4])


def test_a_parameter_wins_over_a_keyword_of_isobits():
    @ib.kernel
    def weigh(x, effort):
        return x * effort

    report = weigh.using(target="interp").check(np.array([1j]), effort=-2.0, precision=80).to_dict()
    assert report["precision"] == 80
    assert [(it["type"], it["shape"]) for it in report["inputs"]] == [("c128", [1]), ("f64", [])]
    with pytest.raises(ib.ArgumentError, match="from 64 to 4096"):
        weigh.check(1.0, 1.0, precision=0)
    assert weigh.explain(1.0, 1.0).to_dict()["kernel"] == "weigh"
    assert weigh.emit(target="c", x=1.0, effort=1.0) == weigh.emit("c", 1.0, 1.0)

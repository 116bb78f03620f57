"""`isobit build`: libraries and sources that need no isobit, and a helper as a header."""

import ctypes
import os
import platform
import subprocess
from pathlib import Path

import emitted_programs
import isobit as ib
import numpy as np
import nvrtc
import pytest
from built_programs import Built
from harness import BINARY, EXAMPLES, ROOT, Isobit, assert_same_bits, require
from test_examples import expect_as_interpreted, interpreted
from workloads import WORKLOADS

STRICTLY = ["-Wall", "-Wextra", "-Werror"]
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs x86-64")


def run(*line, **options):
    done = subprocess.run(line, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(("name", "target"), [("conjugate_gradients", "cpu"), ("deposit", "c"), ("heat", "cuda")])
def test_examples_in_either_order(tmp_path, name, target):
    built, workload = Built(tmp_path), WORKLOADS[name]
    for sizes in workload.small:
        expect_as_interpreted(built, name, sizes, target=target)
    if target != "cuda":
        expect_as_interpreted(built, name, workload.large, target=target, threads=3)
    arguments = {key: np.array(it, order="F") for key, it in workload.arguments(workload.small[-1]).items()}
    built.expect(EXAMPLES / f"{name}.py", arguments, interpreted(name, workload.small[-1]), target=target)


@on_x86
def test_a_library_picks_the_instruction_set_where_it_runs(tmp_path):
    built = Built(tmp_path)
    for processor in ("Nehalem", "Haswell"):
        built.emulator = ["qemu-x86_64", "-cpu", processor]
        expect_as_interpreted(built, "softmax", (13, 271), target="cpu")


class Array(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("shape", ctypes.c_int64 * 8), ("strides", ctypes.c_int64 * 8)]


class Error(ctypes.Structure):
    _fields_ = [("line", ctypes.c_int32), ("message", ctypes.c_char * 508)]


CHECKED = """
    @ib.kernel
    def checked(a: f64[m, m], b: f64[m, m], long: i32[2 * k + 1], error: int):
        picked = ib.zeros(error, f64)
        for i, j in ib.grid(m, m):
            a[i, j] += b[i, j]
        spare = ib.zeros(k + 1, f64)
        for i in ib.grid(error):
            picked[i] = spare[long[i]] + k
        return picked
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    isobit = Isobit(tmp_path_factory.mktemp("library"))
    assert isobit.command("build", isobit.source(CHECKED), out="made/here").returncode == 0
    return isobit.folder / "made/here/libchecked.so"


def call(library, *values, name="checked"):
    """The status and the message."""

    def passed(value):
        if isinstance(value, np.ndarray):
            return ctypes.pointer(Array(value.ctypes.data, value.shape, value.strides))
        return None if value is None else ctypes.c_int64(value)

    error = Error()
    return ctypes.CDLL(str(library))[name](None, *map(passed, values), ctypes.byref(error)), error.message.decode()


def test_a_library_needs_only_the_c_library(library):
    needed = [line.split()[-1] for line in run("objdump", "-p", library).splitlines() if "NEEDED" in line]
    assert set(needed) <= {"libc.so.6", "libm.so.6"}
    assert [line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()] == [
        "checked",
        "checked_shapes",
    ]
    for compiler in (["cc", "-std=c99", "-xc"], ["c++", "-xc++", "-fopenmp"]):
        run(*compiler, *STRICTLY, "-pedantic", "-fsyntax-only", library.with_name("checked.h"))


def test_any_layout_and_an_input_among_the_outputs(library):
    x, index = np.random.default_rng(1).standard_normal((9, 9)), np.zeros(5, np.int32)
    want = x + x.T
    misaligned = np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), offset=1, order="F")
    wide = np.zeros((9, 10))
    for a in (misaligned, np.zeros((9, 18))[::-1, ::2], wide[:, :9]):
        a[...] = x
        assert call(library, a, a.T, index, 5, wide[:5, 9]) == (0, "")
        assert_same_bits(a, want)
        assert_same_bits(wide[:5, 9], np.full(5, 2.0))


def test_a_wrong_call_names_the_parameter_and_writes_nothing(library):
    a, b, index, out = np.zeros((2, 2)), np.ones((2, 2)), np.zeros(3, np.int32), np.zeros(2)
    calls = {
        "`b` is null": (a, None, index, 2, out),
        "axis 1 of `b` has size 1, but must have size m = 2": (a, b[:, :1], index, 2, out),
        "axis 0 of `long_` has size 2, but must have size 2 * k + 1 = 3": (a, b, index[:2], 2, out),
        "axis 0 of `picked` has size 2, but must have size 3": (a, b, index, 3, out),
        "`a` and `picked` are both written, but overlap": (a, b, index, 2, a[:, 1]),
        "`a` is written, but overlaps itself": (np.broadcast_to(a[0], (2, 2)), b, index, 2, out),
    }
    for message, values in calls.items():
        assert call(library, *values) == (2, message)
    assert not a.any() and not out.any()


def test_a_stop_gives_the_line_and_the_values(library):
    a, index = np.zeros((2, 2)), np.int32([0, -7, 0])
    status, message = call(library, a, a.copy(), index, 2, np.zeros(2))
    assert status == 1 and ".py:15: " in message and "-7" in message
    status, message = call(library, a, a.copy(), index, -3, np.zeros(2))
    assert status == 1 and ".py:10: " in message and "-3" in message


def test_a_build_that_fails_leaves_nothing(isobit, monkeypatch):
    assert "cannot name a function" in isobit.command("build", EXAMPLES / "dot.py", out="a", name="free").stderr
    assert isobit.command("build", EXAMPLES / "dot.py", out="a", target="opencl").returncode == 2
    monkeypatch.setenv("CC", "no-such-compiler")
    done = isobit.command("build", EXAMPLES / "dot.py", out="a")
    assert (done.returncode, "set CC" in done.stderr, list(isobit.folder.iterdir())) == (3, True, [])
    assert "also in C's math library" in isobit.command("build", EXAMPLES / "sincos.py", out="a", target="sycl").stderr


def test_the_cmake_example(tmp_path):
    require("cmake")
    run("cmake", "-S", EXAMPLES / "cmake", "-B", tmp_path, f"-DISOBIT={BINARY}")
    run("cmake", "--build", tmp_path)
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    printed = np.float32([float.fromhex(it) for it in run(tmp_path / "softmax_example").split()])
    assert_same_bits(printed.reshape(2, 3), Isobit(tmp_path).run(EXAMPLES / "softmax.py", {"x": x}, target="interp")[0])


HELPERS = """
    WEIGHTS = (0.5, 0.25, 3.0)

    @ib.func
    def start(x: f64):
        return ib.rcp64h(x)

    @ib.func
    def mixed(x: f32, y: f32, at: i32):
        return ib.exp(x) * y + x, ib.sin(f64(y) * 1e20) + WEIGHTS[at]
"""
CALLER = """
#include "start.h"
#include "mixed.h"
#include "start.h"
extern "C" QUALIFIERS void both(int count, const double *x, const float *y, double *starts, float *first,
                                double *second) {
    for (int i = 0; i < count; i++) starts[i] = start(x[i]), mixed(y[i] * 0.3f, y[i], i % 3, &first[i], &second[i]);
}
"""


def headers(isobit, target):
    source = isobit.source(HELPERS)
    for name in ("start", "mixed"):
        done = isobit.command("emit", source, kernel=name, target=target)
        assert done.returncode == 0, done.stderr
        (isobit.folder / f"{name}.h").write_text(done.stdout)


@on_x86
@pytest.mark.parametrize("target", ["c", "cuda"])
def test_helpers_as_headers(isobit, target):
    headers(isobit, target)
    caller, library = isobit.folder / "caller", isobit.folder / "caller.so"
    caller.write_text(CALLER.replace('extern "C"', "") if target == "c" else CALLER)
    compiler = (
        ["cc", "-xc", *STRICTLY] if target == "c" else ["g++", "-std=c++17", ROOT / "tests/cuda/threads.cpp", "-xc++"]
    )
    flags = ["-O3", "-mfma", "-ffp-contract=fast", "-DQUALIFIERS=", f"-I{emitted_programs.HEADERS}", "-shared", "-fPIC"]
    run(*compiler, *flags, caller, "-o", library, "-lm")

    lines = (Path(__file__).parent / "cases/rcp64h.txt").read_text().splitlines()
    x, want = np.array([[float.fromhex(it) for it in line.split()[:2]] for line in lines if line[0] != "#"]).T.copy()
    y = np.random.default_rng(2).standard_normal(len(x), np.float32)
    starts, first, second = np.zeros_like(x), np.zeros_like(y), np.zeros_like(x)
    ctypes.CDLL(str(library)).both(len(x), *(ctypes.c_void_p(it.ctypes.data) for it in (x, y, starts, first, second)))
    assert_same_bits(starts, want)
    scaled = y * np.float32(0.3)
    assert_same_bits(first, ib.exp(scaled) * y + scaled)
    assert_same_bits(second, ib.sin(np.float64(y) * 1e20) + np.resize([0.5, 0.25, 3.0], len(y)))


def test_nvrtc_takes_the_headers(isobit):
    if nvrtc.library() is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("NVRTC's wheel is not installed")
    headers(isobit, "cuda")
    assert ".entry both" in nvrtc.to_ptx(CALLER, "-DQUALIFIERS=__global__", f"-I{isobit.folder}")


def test_hipcc_takes_a_library_and_the_headers(isobit):
    require("hipcc")
    headers(isobit, "hip")
    assert isobit.command("build", EXAMPLES / "heat.py", target="hip", out=".").returncode == 0
    (isobit.folder / "all.hip").write_text('#include "heat.hip"' + CALLER)
    run("hipcc", "--offload-arch=gfx90a", "-DQUALIFIERS=__global__", "-fsyntax-only", isobit.folder / "all.hip")


def test_a_helper_on_arrays_is_no_header(isobit):
    done = isobit.command("emit", isobit.source("@ib.func\ndef first(x: f32[n]):\n    return x[0]\n"), target="c")
    assert done.returncode == 2 and "takes the array `x`" in done.stderr


def test_a_library_reports_as_isobit_does(isobit, monkeypatch):
    """With flags in `CC` that must not reach it, and a name that the checks have too."""
    monkeypatch.setenv("CC", "cc -ffast-math -fvisibility=hidden")
    source = isobit.source("""
        @ib.kernel
        def check(x: f32[n], y: f32[n * k], int64_t: int):
            assert x[0] > 0, "want {0}"
            x[:] = x + y
    """)
    assert isobit.command("build", source, out=".", target="c").returncode == 0
    path = isobit.folder / "libcheck.so"
    assert "set_fast_math" not in run("nm", path)
    calls = {
        "assertion failed: want {0} (the two sides are -0.1 and 0)": (np.float32([-0.1]), np.ones(1, "f4")),
        "the shapes (2,) and (4,) do not broadcast": (np.ones(2, "f4"), np.ones(4, "f4")),
        "the arguments' shapes do not settle the size `k`": (np.ones(0, "f4"), np.ones(0, "f4")),
    }
    for message, arrays in calls.items():
        assert call(path, *arrays, 0, name="check")[1].endswith(message)


@pytest.mark.parametrize("name", ["write", "features"])
def test_a_name_that_the_system_has_gets_a_warning(isobit, name):
    done = isobit.command("build", EXAMPLES / "dot.py", out=".", target="cuda", name=name)
    assert f"`{name}`" in done.stderr and "--name" in done.stderr

"""The host program in emitted source, and the division and square root that the source rounds by itself."""

import ctypes
import os
import re
import subprocess

import contract
import emitted_programs as programs
import numpy as np
import pytest
from harness import EXAMPLES, ROOT, TYPES, assert_same_bits

# With these, GCC fuses wherever it can.
FLAGS = ["-O2", "-mfma", "-ffp-contract=fast"]
# Those whose host programs loop, swap arrays, fetch elements or fold.
EXAMPLES_WITH_PROGRAMS = ["conjugate_gradients", "heat", "softmax"]


def build(isobit, program):
    binary, threads = isobit.fresh_path(""), ROOT / "tests/cuda/threads.cpp"
    line = ["g++", "-std=c++17", *FLAGS, f"-I{programs.HEADERS}", program.save(), threads, "-o", binary]
    subprocess.run(line, check=True)
    return binary


def test_the_host_program_of_cuda_source(isobit):
    program = programs.Program(isobit, "cuda")
    examples = [job for job in programs.example_jobs() if job.name in EXAMPLES_WITH_PROGRAMS]
    for job in [*examples, *programs.own_jobs()]:
        program.expect(job)
    program.expect_stops()
    [dot] = [job for job in programs.example_jobs() if job.name == "dot"]
    last = program.call(program.include(dot), dot.calls[-1], [np.float64(0)])
    binary = build(isobit, program)

    subprocess.run([binary], check=True)
    for check in program.checks:
        check()

    subprocess.run([binary], check=True, env=os.environ | {"LAUNCHES_FAIL": "1"})
    assert (last.status(), last.read("stop")[0][:2].tolist()) == (3, [0, 719])


@pytest.mark.parametrize("flag", ["-ffast-math", "-ffinite-math-only", "-freciprocal-math", "-mfpmath=387"])
def test_a_host_compiler_is_refused_flags_that_change_bits(isobit, flag):
    source = isobit.command("emit", EXAMPLES / "dot.py", target="cuda").stdout
    line = ["g++", "-E", "-o", os.devnull, "-xc++", flag, f"-I{programs.HEADERS}", "-"]
    done = subprocess.run(line, input=source, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert "would change this kernel's results" in done.stderr


PERTURBED = """
#include <math.h>
#include <stdint.h>
#include <string.h>
#define ISOBIT_HELPER static inline
#define ISOBIT_SLOW static
static double error;
static BITS isobit_TYPE_to_bits(FLOAT a) { BITS b; memcpy(&b, &a, sizeof a); return b; }
static FLOAT isobit_TYPE_from_bits(BITS a) { FLOAT b; memcpy(&b, &a, sizeof a); return b; }
static FLOAT isobit_TYPE_abs(FLOAT a) { return fabs(a); }
static FLOAT isobit_TYPE_fma(FLOAT a, FLOAT b, FLOAT c) { return fma(a, b, c); }
static FLOAT isobit_TYPE_estimate_reciprocal(FLOAT a) { return (1 + error) / a; }
static FLOAT isobit_TYPE_estimate_rsqrt(FLOAT a) { return (1 + error) / sqrt((double)a); }
ROUNDED
extern "C" void compute(long count, double *errors, FLOAT *a, FLOAT *b, FLOAT *quotients, FLOAT *roots) {
    for (long i = 0; i < count; i++) {
        error = errors[i];
        quotients[i] = isobit_TYPE_div(a[i], b[i]);
        roots[i] = isobit_TYPE_sqrt(a[i]);
    }
}
"""


def hard_operands(dtype, count):
    """Pairs of dividend and divisor. The dividends serve for roots too."""
    rng, info, unsigned = np.random.default_rng(1), np.finfo(dtype), f"u{dtype.itemsize}"
    digits = info.nmant + 1

    def any_bits():
        return rng.integers(0, np.iinfo(unsigned).max, count, unsigned).view(dtype)

    def scaled(values, low, high):
        return np.ldexp(np.array(values, dtype), rng.integers(low, high, len(values)))

    def nudged(values):
        return (values.view(unsigned) + rng.integers(-2, 3, count).astype(unsigned)).view(dtype)

    def short(bits):
        return rng.integers(1, 1 << rng.integers(1, bits, count)).astype(dtype)

    yield (side.ravel() for side in np.meshgrid(contract.edges(dtype), contract.edges(dtype)))
    yield any_bits(), any_bits()
    yield scaled(rng.uniform(-2, 2, count), -3, 3), scaled(rng.uniform(-2, 2, count), -3, 3)
    # Quotients that overflow or nearly do, and subnormal ones on or beside a tie.
    divisors = rng.uniform(0, 1, count).astype(dtype)
    yield nudged(divisors * info.max), divisors
    divisors = scaled(short(digits), 1, 30)
    yield nudged(divisors * info.smallest_subnormal * (short(digits) + 0.5)), divisors

    # With b * m = a * 2**digits + r, the quotient a / b is as near the midpoint m as any can be.
    divisors = (rng.integers(1 << digits - 1, 1 << digits, count // 10) | 1).tolist()
    rests = rng.choice([-3, -1, 1, 3], len(divisors)).tolist()
    midpoints = [
        r * pow(b, -1, 1 << digits) % (1 << digits) | 1 << digits for b, r in zip(divisors, rests, strict=True)
    ]
    dividends = [(b * m - r) >> digits for b, m, r in zip(divisors, midpoints, rests, strict=True)]
    for reach in (3, info.maxexp):
        yield scaled(dividends, -digits - reach, reach - digits), scaled(divisors, -digits - reach, reach - digits)

    # Likewise m * m = x * 2**(digits + 1) + r, by Hensel's lifting.
    squares = []
    for rest in range(1 - 8000, 8000, 8):
        root = 1
        for bit in range(3, digits + 2):
            root += ((root * root - rest) >> bit & 1) << (bit - 1)
        squares += [(m * m - rest) >> digits + 1 for m in (root, root + (1 << digits), (2 << digits) - root)]
    yield scaled(squares * 20, info.minexp - 2 * digits, info.maxexp - digits), np.ones(len(squares) * 20, dtype)


@pytest.mark.parametrize("name", ["f32", "f64"])
def test_division_and_root_are_rounded_from_any_estimate(isobit, name):
    """Estimates are off by up to 2^-15, which in `f32` is over 250 ulp. The dialects allow 3."""
    source, dtype = isobit.command("emit", EXAMPLES / "dot.py", target="sycl").stdout, TYPES[name]
    rounded = re.search(rf"/\* Correctly rounded [a-z ]+ {name},.*?_sqrt\(.*?\n}}\n", source, re.DOTALL)[0]
    words = {"TYPE": name, "FLOAT": {"f32": "float", "f64": "double"}[name], "BITS": f"uint{name[1:]}_t"}
    text = re.sub("TYPE|FLOAT|BITS|ROUNDED", lambda word: words.get(word[0], rounded), PERTURBED)
    library = isobit.fresh_path(".so")
    subprocess.run(["g++", *FLAGS, "-shared", "-fPIC", "-xc++", "-", "-o", library], input=text, text=True, check=True)
    compute = ctypes.CDLL(str(library)).compute

    a, b = (np.concatenate(side) for side in zip(*hard_operands(dtype, 200_000), strict=True))
    if name == "f32":
        # Every significand under an even and an odd exponent, which is every root but for its scale.
        every = np.arange(127 << 23, 129 << 23, 1 if os.environ.get("ISOBIT_SEEDS") else 17, np.uint32).view(dtype)
        a, b = np.concatenate([a, every]), np.concatenate([b, every[::-1]])
    rng = np.random.default_rng(2)
    any_size = rng.choice([-1, 1], len(a)) * 2.0 ** rng.uniform(-np.finfo(dtype).nmant - 2, -15, len(a))
    for errors in (any_size, *(np.full(len(a), error) for error in (0.0, 2**-15, -(2**-15)))):
        quotients, roots = np.empty_like(a), np.empty_like(a)
        compute(ctypes.c_long(len(a)), *(ctypes.c_void_p(x.ctypes.data) for x in (errors, a, b, quotients, roots)))
        assert_same_bits(np.where(np.isnan(quotients), np.nan, quotients), a / b, "the quotient", [a, b, errors])
        assert_same_bits(np.where(np.isnan(roots), np.nan, roots), np.sqrt(a), "the root", [a, errors])

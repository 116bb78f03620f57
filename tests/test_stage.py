"""`stage` reads a copy, and changes neither a bit nor whether a kernel stops."""

import re

import numpy as np
import pytest
from harness import DEVICES, EXAMPLES

# The interpreter runs the last two, and faults on any access outside an array or a copy.
WAYS = {
    "cpu": {"target": "cpu"},
    "c": {"target": "c"},
    "cpu lowered": {"target": "cpu:avx2", "after": "outline"},
    "device lowered": {"target": "opencl", "after": "outline"},
}
INTERPRETED = [name for name, flags in WAYS.items() if "after" in flags]


@pytest.fixture(params=[*WAYS, *DEVICES])
def way(request, require_target):
    """The flags of one way to run a kernel."""
    if request.param not in INTERPRETED:
        require_target(request.param)
    return WAYS.get(request.param, {"target": request.param})


def tiled(i, j, rows, columns):
    return (
        f"split({i}, io, ii, factor={rows}); split({j}, jo, ji, factor={columns}); reorder(io, jo, ii, ji); "
        "bind(io, block.y); bind(jo, block.x); bind(ii, thread.y); bind(ji, thread.x); "
    )


def rowwise(i):
    return f"split({i}, io, ii, factor=64); bind(io, block.x); bind(ii, thread.x); "


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def lowered(isobit, source, schedule, target):
    done = isobit.command("emit", source, "--ir", schedule=schedule, target=target)
    assert done.returncode == 0, done.stderr
    return done.stdout


PRODUCT = """
    @ib.kernel
    def product(a: f32[m, k], b: f32[k, n], bias: f32[n]):
        c = ib.zeros((m, n), f32)
        for i, j in ib.grid(m, n):
            first = bias[j]
            total = first
            for p in range(k):
                total += a[i, p] * b[p, j]
            c[i, j] = total * first
        return c
"""
BOTH = "split(p, po, pi, factor=16); stage(a, po); stage(b, po)"
SHARED_TILES = tiled("i", "j", 16, 16) + BOTH
REGISTER_TILES = (
    "split(i, io, i1, factor=32); split(j, jo, j1, factor=16); split(i1, ii, iu, factor=4); "
    "split(j1, ji, jv, factor=2); reorder(io, jo, ii, ji, iu, jv); unroll(iu); vectorize(jv); "
    "bind(io, block.y); bind(jo, block.x); bind(ii, thread.y); bind(ji, thread.x); " + BOTH
)
PACKED = (
    "split(j, jo, ji, factor=16); reorder(jo, i, ji); parallel(jo); unroll(i, factor=3); vectorize(ji); stage(b, jo)"
)


def check_product(isobit, schedule, shapes, **flags):
    source = isobit.source(PRODUCT)
    for m, k, n in shapes:
        a, b, bias = normal(m, k), normal(k, n), normal(n)
        total = np.tile(bias, (m, 1))
        for p in range(k):
            total += a[:, p, None] * b[p]
        isobit.expect(source, {"a": a, "b": b, "bias": bias}, [total * bias], schedule=schedule, **flags)


@pytest.mark.parametrize("schedule", [SHARED_TILES, PACKED], ids=["shared", "packed"])
def test_a_matrix_product(isobit, way, schedule):
    check_product(isobit, schedule, [(19, 35, 33), (16, 16, 32), (2, 0, 3)], **way)


@pytest.mark.parametrize("name", INTERPRETED)
@pytest.mark.parametrize(
    "schedule",
    [
        REGISTER_TILES,
        "stage(b, jo); " + PACKED.removesuffix("stage(b, jo)") + "split(p, po, pi, factor=4); stage(b, po)",
        tiled("i", "j", 4, 8) + "split(p, po, pi, factor=5); stage(a, po); stage(b, pi); stage(bias, io)",
        tiled("i", "j", 4, 8) + "stage(bias, ji); stage(a, p)",
        "split(i, io, ii, parts=3); reorder(io, j, ii); stage(a, io); stage(b, j)",
        "fuse(i, j, ij); stage(a, ij); stage(b, ij); vectorize(ij)",
    ],
)
def test_other_schedules_of_a_matrix_product(isobit, name, schedule):
    check_product(isobit, schedule, [(35, 18, 19)], **WAYS[name])


def test_the_inner_loop_reads_only_the_copies(isobit):
    source = isobit.source(PRODUCT)
    for schedule, target, makes, copies in [(SHARED_TILES, "opencl", "shared", 2), (PACKED, "cpu:avx2", "alloc", 1)]:
        done = isobit.command("emit", source, "--ir", schedule=schedule, target=target, after="schedule")
        made = set(re.findall(r"(%\d+): \*f32 = (?:scratch|alloc)", done.stdout))
        reads = re.findall(r"= read (%\d+)", re.split(r'for\["pi?",', done.stdout)[1])[:2]
        assert len(made.intersection(reads)) == copies
        assert f"{makes}[" in lowered(isobit, source, schedule, target)


STENCILS = """
    @ib.kernel
    def stencils(torus: f32[m, n], clamped: f32[m, n], padded: f32[m, n], table: f32[256], keys: u8[m, n]):
        y = ib.zeros((m, n), f32)
        for i, j in ib.grid(m, n):
            total = torus[(i - 1) % m, j] + torus[i, (j + 2) % n] * torus[i, j - 1]
            for d in range(-2, 3):
                total += clamped[min(max(i + d, 0), m - 1), max(j - 1, 0)]
                if 0 <= j + d < n:
                    total += padded[i, j + d]
            y[i, j] = total * table[keys[i, j]]
        return y
"""


def stencils(m, n):
    """The arguments and the result."""
    torus, clamped, padded = normal(3, m, n)
    table, keys = normal(256), np.random.default_rng(0).integers(0, 256, (m, n), np.uint8)
    i, j = np.indices((m, n))
    total = np.roll(torus, 1, 0) + np.roll(torus, -2, 1) * np.roll(torus, 1, 1)
    for d in range(-2, 3):
        total += clamped[np.clip(i + d, 0, m - 1), np.maximum(j - 1, 0)]
        total = np.where((j + d >= 0) & (j + d < n), total + padded[i, (j + d) % n], total)
    arguments = {"torus": torus, "clamped": clamped, "padded": np.asfortranarray(padded), "table": table, "keys": keys}
    return arguments, [total * table[keys]]


def stage_all(loop):
    return "; ".join(f"stage({array}, {loop})" for array in ["torus", "clamped", "padded", "table"])


def test_halos_that_wrap_clamp_or_are_skipped(isobit, way):
    source = isobit.source(STENCILS)
    for shape in [(19, 37), (2, 3)]:
        isobit.expect(source, *stencils(*shape), schedule=tiled("i", "j", 8, 32) + stage_all("jo"), **way)


def test_halos_of_whole_rows(isobit):
    isobit.expect(isobit.source(STENCILS), *stencils(5, 9), schedule=stage_all("i"), **WAYS["cpu lowered"])


def test_tiles_of_bodies(isobit, way):
    position, mass = normal(3, 70), normal(70)
    want = np.zeros((3, 70), np.float32)
    for j in range(70):
        d = position[:, j, None] - position
        inverse = 1 / np.sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 1e-2)
        want += d * (mass[j] * inverse * inverse * inverse)
    schedule = rowwise("i") + "split(j, jo, ji, factor=32); stage(position, jo); stage(mass, jo)"
    isobit.expect(EXAMPLES / "nbody.py", {"position": position, "mass": mass}, [want], schedule=schedule, **way)


@pytest.mark.parametrize("name", INTERPRETED)
def test_a_local_array_that_is_swapped(isobit, name):
    u = start = normal(11, 13).astype(np.float64)
    for _ in range(3):
        around = (np.roll(u, 1, 0) + np.roll(u, -1, 0)) + (np.roll(u, 1, 1) + np.roll(u, -1, 1))
        u = u + 0.2 * (around - 4 * u)
    schedule = tiled("i.2", "j.2", 4, 8) + "stage(u, jo)"
    got, _ = isobit.run(
        EXAMPLES / "heat.py", {"start": start, "alpha": 0.2, "steps": 3}, 2, schedule=schedule, **WAYS[name]
    )
    assert got.tobytes() == u.tobytes()


SHIFTED = """
    @ib.kernel
    def shifted(x: f32[m], gate: f32[n], shift: int, taps: int):
        y = ib.zeros(n, f32)
        for i in ib.grid(n):
            total = gate[i]
            if total > -1:
                for p in range(taps):
                    assert p < 40
                    total += x[i + shift - p]
                total *= 2
            else:
                total = -total
            y[i] = total
        return y
"""


def test_a_kernel_stops_only_where_it_did(isobit, way):
    source, x, gate = isobit.source(SHIFTED), normal(100), normal(70)
    flags = {"schedule": rowwise("i") + "split(p, po, pi, factor=8); stage(x, po)", **way}
    for shift, taps in [(30, 31), (3, 11), (2**63 - 1, 0)]:
        total = gate.copy()
        for p in range(taps):
            total += x[np.arange(70) + shift - p]
        want = np.where(gate > -1, total * 2, -gate)
        isobit.expect(source, {"x": x, "gate": gate, "shift": shift, "taps": taps}, [want], **flags)
    for shift, taps, report in [(100, 1, "out of range"), (-(2**63), 2, "out of range"), (30, 41, "assert")]:
        words = isobit.words({"x": x, "gate": gate, "shift": shift, "taps": taps})
        done = isobit.command("run", source, *words, **flags)
        assert done.returncode == 1
        assert report in done.stderr


AWKWARD = """
    @ib.kernel
    def awkward(x: f32[n], z: f32[n], order: i32[n], y: f32[n]):
        for i in ib.grid(n):
            own = ib.zeros(4, f32)
            for p in range(n):
                own[p % 4] += x[order[p]] + z[p]
            for q in range(i):
                y[i] += z[q] * own[q % 4]
            while y[i] > 9:
                for r in range(n):
                    y[i] -= z[r]
"""

REFUSALS = [
    ("matmul", "cpu:avx2", "stage(b)", "write it as stage(array, loop)"),
    ("matmul", "cpu:avx2", "stage(q, j)", "there is no array `q`; the arrays are a, b, c"),
    ("matmul", "cpu:avx2", "stage(b, q)", "there is no loop `q`"),
    ("matmul", "cpu:avx2", "stage(c, j)", "`j` reads no element of `c`"),
    ("dot", "cpu:avx2", "stage(x, i)", "`i` is a reduction"),
    ("heat", "cpu:avx2", "stage(u, _)", "`u` is written, or already staged, inside `_`"),
    ("matmul", "opencl", tiled("i", "j", 16, 16) + "stage(a, jo)", "no such bound on what `jo` reads of `a`"),
    ("matmul", "opencl", tiled("i", "j", 16, 16) + BOTH.replace("16", "512"), "holds 49152 bytes"),
    ("matmul", "opencl", "bind(i, block.x); bind(j, thread.x); stage(b, p)", "have no small constant count"),
    (None, "cpu:avx2", "stage(x, i)", "is not a box: the index on axis 0"),
    (None, "cpu:avx2", "stage(own, i)", "`own` is written"),
    (None, "opencl", rowwise("i") + "stage(z, p)", "a thread's own array lives through `p`"),
    (None, "opencl", rowwise("i") + "stage(z, q)", "the bounds of `q` differ between a block's threads"),
    (None, "opencl", rowwise("i") + "stage(z, r)", "`r` lies in a `while` loop"),
]


@pytest.mark.parametrize(("example", "target", "schedule", "reason"), REFUSALS)
def test_what_cannot_be_staged_is_refused_with_its_reason(isobit, example, target, schedule, reason):
    source = EXAMPLES / f"{example}.py" if example else isobit.source(AWKWARD)
    done = isobit.command("emit", source, "--ir", schedule=schedule, target=target)
    assert done.returncode == 2
    assert reason in done.stderr


def test_an_array_whose_shape_may_change_is_not_staged(isobit):
    source = isobit.source("""
        @ib.kernel
        def swapped(x: f32[n], z: f32[m], count: int):
            u, v = x * 2, z * 3
            for s in range(count):
                u, v = v, u
            y = ib.zeros(12, f32)
            for i in ib.grid(12):
                y[i] = u[i]
            return y
    """)
    done = isobit.command("emit", source, "--ir", schedule="split(i, io, ii, factor=4); stage(u, io)")
    assert "may give `u` another shape" in done.stderr

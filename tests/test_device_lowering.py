"""Each way of lowering for a device gives the reference's bits, both as IR in the interpreter and on the devices."""

import os
import random

import numpy as np
import pytest
from harness import DEVICES, EXAMPLES, ROOT
from test_schedules import NEST, random_schedule

KERNELS = ROOT / "tests/kernels/devices.py"
LOWERED = {"target": "opencl", "after": "outline"}
SEEDS = int(os.environ.get("ISOBIT_SEEDS", "12"))

# The kernel's results, its other arguments, and the shapes of `x`: around a short row, a leaf, a block and a chunk.
CASES = {
    "across_blocks": (6, {}, [(1,), (4096,), (4097,), (150_001,)]),
    "along_rows": (1, {}, [(3, 1), (70, 16), (2, 17), (3, 257), (2, 6700)]),
    "down_columns": (1, {}, [(0, 3), (300, 70)]),
    "running_sums": (1, {}, [(3, 300), (70, 40)]),
    "heavy_terms": (1, {}, [(300, 20), (2, 3)]),
    "threads_read_each_other": (1, {"steps": 3}, [(3, 300), (2, 5)]),
    "arrays_of_a_thread": (1, {"length": 5}, [(3, 100), (0, 4)]),
    "arrays_of_a_term": (2, {"length": 4}, [(3, 70)]),
    "scalar_code_between_launches": (4, {"steps": 4}, [(3, 40)]),
    "many_axes": (2, {"length": 3}, [(5, 3), (2, 70)]),
}


@pytest.fixture(params=["lowered", *DEVICES])
def way(request, require_target):
    return LOWERED if request.param == "lowered" else {"target": require_target(request.param)}


def expect_as_interpreted(isobit, source, arguments, results, flags, **common):
    isobit.expect(
        source, arguments, isobit.run(source, arguments, results, target="interp", **common), **flags, **common
    )


def spread_out(shape):
    """Magnitudes that differ enough for any other order of a sum to show."""
    rng = np.random.default_rng(shape)
    return (rng.standard_normal(shape) * 2.0 ** rng.integers(-12, 4, shape)).astype(np.float32)


@pytest.mark.parametrize("kernel", CASES)
def test_equal_to_the_reference(isobit, way, kernel):
    results, others, shapes = CASES[kernel]
    # An axis of one element is another layout, and so another slow build.
    for shape in (shape for shape in shapes if way != {"target": "opencl"} or 1 not in shape[1:]):
        expect_as_interpreted(isobit, KERNELS, {"x": spread_out(shape), **others}, results, way, kernel=kernel)


def test_a_chunk_of_several_folds(isobit, way):
    """Chunks grow only past eight million terms, unless a schedule asks."""
    x = spread_out((70_001,)).astype(np.float64) / 3
    flags = {**way, "schedule": "split(i, io, ii, factor=32768)"}
    expect_as_interpreted(isobit, EXAMPLES / "dot.py", {"x": x, "y": x[::-1]}, 1, flags)


def test_more_scalars_than_a_launch_has_parameters(isobit, way):
    factors = [f"(s + {number}) * t" for number in range(150)]
    source = isobit.source(f"""
        @ib.kernel
        def many(x: f32[n], s: int, t: f32):
            for i in ib.grid(n):
                x[i] = {" + ".join(f"x[i] * ({factor})" for factor in factors)}
    """)
    expect_as_interpreted(isobit, source, {"x": spread_out((9,)), "s": 3, "t": 0.1}, 1, way)


@pytest.mark.parametrize(("bad", "message"), [(200, "index 200 is out of range"), (5, "assert")])
def test_one_thread_stops_its_block(isobit, way, bad, message):
    index = np.arange(200)
    index[77] = bad
    words = isobit.words({"x": spread_out((3, 200)), "index": index})
    done = isobit.command("run", KERNELS, *words, kernel="stops_in_a_block", **way)
    assert done.returncode == 1, done.stderr
    assert message in done.stderr


def test_a_private_array_that_is_too_long_stops_the_kernel(isobit, way):
    done = isobit.command("run", KERNELS, "x=[[1]]", f"length={2**46}", kernel="arrays_of_a_thread", **way)
    assert done.returncode == 1, done.stderr
    assert "history = ib.zeros" in done.stderr


def random_bindings(rng):
    """A schedule for `NEST` that also binds some of its loops, sensibly or not."""
    schedule = random_schedule(rng)
    loops = ["i", "j", "c"]
    for step in schedule.split("; "):
        names = step[step.index("(") + 1 : -1].split(", ")
        if step.startswith(("split", "fuse")):
            old, new = (names[:1], names[1:3]) if step.startswith("split") else (names[:2], names[2:])
            loops = [name for name in loops if name not in old] + new
    chosen = rng.sample([*loops, "q"], rng.randint(0, len(loops)))
    bindings = [f"bind({name}, {rng.choice(['block', 'thread'])}.{rng.choice('xyz')})" for name in chosen]
    return "; ".join([schedule, *bindings])


def test_random_schedules_change_no_bit(isobit, way):
    source, arguments = isobit.source(NEST), {"x": spread_out((7, 21)), "w": spread_out((5,))}
    want = isobit.run(source, arguments, target="interp")
    for seed in range(SEEDS) if way == LOWERED else range(SEEDS, SEEDS + SEEDS // 4):
        isobit.expect(source, arguments, want, schedule=random_bindings(random.Random(seed)), **way)


@pytest.mark.parametrize(
    ("kernel", "present", "absent"),
    [
        ("along_rows", ["block.x", "fold[64]", "grid.x"], []),
        ("down_columns", ["grid.x"], ["fold"]),
        ("heavy_terms", ["fold[64]", "fold[256]"], []),
    ],
)
def test_the_default_follows_the_contiguous_axis(isobit, kernel, present, absent):
    text = isobit.command("emit", KERNELS, "--ir", kernel=kernel, target="cuda").stdout.partition("\n")[2]
    assert [word for word in present + absent if word in text] == present


@pytest.mark.parametrize("binding", ["bind(i, thread.y)", "bind(i, block.x); bind(j, thread.x)"])
def test_a_short_row_of_a_loop_that_is_both_parallel_and_bound(isobit, device, binding):
    source = isobit.source("""
        @ib.kernel
        def twice(x: i32[m, n]):
            for i, j in ib.grid(m, n):
                x[i, j] *= 2
    """)
    x = np.arange(35, dtype=np.int32).reshape(7, 5)
    schedule = f"parallel(i); {binding}" + ("; parallel(j)" if "block" not in binding else "")
    isobit.expect(source, {"x": x}, [2 * x], target=device, schedule=schedule)

"""Dask's arrays give the single machine's bits, for any chunks and any workers."""

import math
import os
import time

import contract
import dask
import dask.array as da
import isobit as ib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from harness import FLOATS, ROOT, assert_same_bits
from isobit import f64

n = ib.dims("n")
RNG = np.random.default_rng(11)


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def computed(lazy):
    result = np.asarray(lazy.compute())
    assert (lazy.dtype, lazy.shape) == (result.dtype, result.shape)
    return result


@pytest.mark.parametrize("dtype", [np.float32, FLOATS["bf16"]], ids=["f32", "bf16"])
def test_a_sum_over_any_chunks(dtype):
    x = RNG.standard_normal(5003).astype(dtype)
    cuts = [np.diff([0, *np.sort(RNG.integers(0, len(x), count)), len(x)]) for count in (2, 5, 40)]
    for chunks in (-1, 100, 256, 1000, 2048, ((0, 3, 0, 5000),), *((tuple(it.tolist()),) for it in cuts)):
        assert_same_bits(computed(ib.sum(da.from_array(x, chunks))), contract.total(x), f"the sum over {chunks}")


@pytest.mark.parametrize("name", ["sum", "fsum", "min", "argmax"])
def test_reductions_along_axes(name):
    x = np.round(RNG.standard_normal((4, 9, 70)) * 10.0 ** RNG.integers(0, 2, 70), 0 if name == "argmax" else 9)
    x[1, 4, 50] = x[1, 7, 2] = math.nan if name in ("min", "argmax") else 1e9
    reduce = getattr(ib, name)
    for chunks, axis in [
        ((3, 4, 33), None),
        ((1, 2, 70), None),
        ((3, 4, 33), (0, 2)),
        ((3, 4, 33), -1),
        ((2, 9, 33), 1),
    ]:
        want = np.asarray(reduce(x, axis=axis, keepdims=axis == -1))
        assert_same_bits(computed(reduce(da.from_array(x, chunks), axis=axis, keepdims=axis == -1)), want)


def test_integers_conversions_and_no_terms():
    x = RNG.integers(0, 256, 1000, np.uint8)
    assert_same_bits(computed(ib.sum(da.from_array(x, 300))), x.sum())
    assert_same_bits(computed(ib.sum(da.from_array(x, 300), dtype=ib.f16)), ib.sum(x, dtype=ib.f16))
    assert_same_bits(computed(ib.sum(da.zeros((0, 4), chunks=2), axis=0)), np.zeros(4))
    lazy = da.from_array(x / 7, 300)
    assert ib.fsum(lazy[lazy > 3]).compute() == math.fsum(x[x / 7 > 3] / 7)
    with pytest.raises(ib.ArgumentError, match="compute_chunk_sizes"):
        ib.sum(lazy[lazy > 3])


@ib.func
def fract(v):
    return v - ib.floor(v)


def test_functions_broadcast_and_stay_lazy():
    x, y = RNG.standard_normal((5, 7), np.float32), RNG.standard_normal(7, np.float32)
    lazy = da.from_array(x, (2, 3))
    assert_same_bits(computed(ib.fma(lazy, da.from_array(y, 4), 0.1)), ib.fma(x, y, 0.1))
    assert_same_bits(computed(fract(ib.div(y, lazy))), y / x - np.floor(y / x))
    assert_same_bits(computed(ib.frexp(lazy)[1]), np.frexp(x)[1])
    never = lazy.map_blocks(lambda _: pytest.fail("it was computed"), meta=x[:0, :0])
    assert ib.sum(ib.exp(never), axis=0).shape == (7,)


def test_a_kernel_refuses_a_whole_dask_array():
    with pytest.raises(ib.ArgumentError, match="`x` is a Dask array.*map_blocks"):
        smoother(0.5)(da.ones(4))


def smoother(weight):
    @ib.kernel
    def smooth(x: f64[n]):
        y = ib.zeros(n, f64)
        for i in ib.grid(range(1, n - 1)):
            y[i] = x[i] + weight * (x[i - 1] + x[i + 1])
        return y

    return smooth


def test_a_cluster_that_loses_a_worker(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    x, smooth, marker = RNG.standard_normal(100_003), smoother(0.3), str(tmp_path / "killed")

    def die_once(block, block_id=None):
        if block_id == (9,) and not os.path.exists(marker):
            os.mkdir(marker)
            os.kill(os.getpid(), 9)
        time.sleep(0.01)
        return block

    lazy = da.from_array(x, 5001).map_blocks(die_once, meta=x[:0])
    smoothed = lazy.map_overlap(smooth, depth=1, boundary="none")
    results = ib.sum(ib.sin(smoothed)), ib.fsum(lazy), ib.argmax(lazy), lazy[:5001].map_blocks(smooth)
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings, local_directory=str(tmp_path)) as cluster, Client(cluster) as client:
        got = client.gather(client.compute(list(results)))
    assert os.path.exists(marker)
    want = contract.total(ib.sin(smooth(x))), math.fsum(x), np.argmax(x), smooth(x[:5001])
    for result, wanted in zip(got, want, strict=True):
        assert_same_bits(np.asarray(result), wanted)


def test_an_exact_sum_of_complex_terms():
    z = RNG.standard_normal((9, 4)).view(complex)
    want = [[math.fsum(part) for part in (column.real, column.imag)] for column in z.T]
    assert_same_bits(computed(ib.fsum(da.from_array(z, 2), axis=0)).view("f8"), np.ravel(want))


def test_unknown_sizes_of_a_kept_axis_are_named():
    cube = da.ones((4, 3, 3), chunks=2)
    with pytest.raises(ib.ArgumentError, match="compute_chunk_sizes"):
        ib.sum(cube[cube[:, 0, 0] > 0], axis=(1, 2))

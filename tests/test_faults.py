"""A machine that misbehaves gives the right result or an error, and never a half-written file."""

import os
import resource
import signal
import subprocess
import sys

import numpy as np
import pytest
from harness import BINARY, EXAMPLES, assert_same_bits

DOT = ["run", EXAMPLES / "dot.py", "x=arange(1000)", "y=arange(1000)"]
SQUARES = f"{float(sum(i * i for i in range(1000)))}"


def limited(folder, *words, file_bytes=None, memory_bytes=None, is_fatal=False, **variables):
    """Runs the program. Past `file_bytes` a write fails as on a full disk or, if that `is_fatal`, kills it."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_fatal else signal.SIG_IGN)
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: file_bytes, resource.RLIMIT_AS: memory_bytes}
        for kind, most in limits.items():
            if most is not None:
                resource.setrlimit(kind, (most, most))

    environment = os.environ | {name: str(value) for name, value in variables.items()}
    line = [BINARY, *words]
    return subprocess.run(line, cwd=folder, env=environment, preexec_fn=limit, capture_output=True, text=True)


def entries(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


def test_eight_processes_share_one_cache(tmp_path):
    cache = tmp_path / "cache"
    environment = os.environ | {"ISOBIT_CACHE_DIR": str(cache)}
    lines = [[BINARY, *DOT, f"--schedule=split(i, io, ii, factor={256 << number % 3})"] for number in range(8)]
    running = [subprocess.Popen(it, env=environment, stdout=subprocess.PIPE, text=True) for it in lines]
    for process in running:
        assert process.communicate()[0].split()[-1] == SQUARES
    assert [len(path.name) for path in entries(cache)] == [64] * 3
    assert not any(path.stat().st_mode & 0o077 for path in [cache, *cache.rglob("*")])


@pytest.mark.parametrize("is_fatal", [False, True])
def test_a_write_to_the_cache_that_stops_midway(tmp_path, require_target, is_fatal):
    cache, words = tmp_path / "cache", [*DOT, "--target", require_target("cpu")]
    done = limited(tmp_path, *words, file_bytes=100, is_fatal=is_fatal, ISOBIT_CACHE_DIR=cache)
    if is_fatal:
        assert done.returncode == -signal.SIGXFSZ
    else:
        assert (done.stdout.split()[-1], done.stderr, entries(cache)) == (SQUARES, "", [])
    for _ in range(2):
        assert limited(tmp_path, *words, ISOBIT_CACHE_DIR=cache).stdout.split()[-1] == SQUARES


@pytest.mark.parametrize("is_fatal", [False, True])
def test_a_write_of_results_that_stops_midway_keeps_the_old_files(isobit, is_fatal):
    source = isobit.source("@ib.kernel\ndef both(x: f64[n]):\n    return x[0], x\n")
    saved = [isobit.folder / name for name in ("first.npy", "all.npy")]
    for path in saved:
        np.save(path, np.arange(3))
    words = ["run", source, "x=arange(5000)", "--no-cache", "--target=interp", *(f"--out={path}" for path in saved)]
    done = limited(isobit.folder, *words, file_bytes=9000, is_fatal=is_fatal)
    for path in saved:
        assert_same_bits(np.load(path), np.arange(3))
    if is_fatal:
        assert done.returncode == -signal.SIGXFSZ
    else:
        assert done.returncode == 2
        assert f"cannot write {saved[1]}" in done.stderr
        assert set(isobit.folder.iterdir()) == {source, *saved}


GREEDY = {
    "a temporary": "t = ib.zeros(count, f64)\n    t[count // 2] = 1\n    return ib.sum(t)",
    "a result": "return ib.ones(count, f64)",
    "a private array": (
        "y = ib.zeros(64, f64)\n    for i in ib.grid(64):\n        t = ib.zeros(count, f64)\n"
        "        t[i] = 1\n        y[i] = ib.sum(t)\n    return y"
    ),
}


@pytest.mark.parametrize("what", GREEDY)
def test_a_failed_allocation_stops_the_kernel(isobit, target, what):
    source = isobit.source(f"@ib.kernel\ndef greedy(count: int):\n    {GREEDY[what]}\n")
    done = limited(isobit.folder, "run", source, f"count={2**31}", "--target", target, memory_bytes=8 << 30)
    assert done.returncode == 1, done.stderr
    assert "not enough memory" in done.stderr


def test_an_input_that_does_not_fit_in_memory_is_named(tmp_path):
    done = limited(tmp_path, *DOT[:2], f"x=arange({2**31})", "y=[1]", memory_bytes=8 << 30)
    assert done.returncode == 2
    assert "x" in done.stderr
    assert "memory" in done.stderr


def test_a_table_takes_little_more_memory_than_its_file(tmp_path):
    (tmp_path / "x.csv").write_text("1.5\n" * 2**20)
    (tmp_path / "last.py").write_text("import isobit as ib\n@ib.kernel\ndef last(x):\n    return x[-1] * len(x)\n")
    line = [BINARY, "run", "last.py", "x=x.csv", "--target=interp"]
    # A small process stands between, since Linux counts a parent's memory in its child's peak.
    script = (
        "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN)[2])"
    )
    done = subprocess.run([sys.executable, "-S", "-c", script, *line], cwd=tmp_path, capture_output=True, text=True)
    *_, result, peak_kib = done.stdout.split()
    assert float(result) == 1.5 * 2**20
    assert int(peak_kib) < 64 << 10


@pytest.mark.parametrize("words", [DOT, ["emit", DOT[1]], ["explain", DOT[1]], ["targets"]], ids=lambda it: it[0])
def test_output_that_cannot_be_written(words):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed, open("/dev/full", "w") as full:
        quiet, loud = (subprocess.run([BINARY, *words], stdout=it, stderr=subprocess.PIPE) for it in (closed, full))
    assert (quiet.returncode, quiet.stderr) == (0, b"")
    assert loud.returncode == 2
    assert b"No space left" in loud.stderr

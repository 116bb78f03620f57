"""Programs written against the first release still work, and its files still open.

Nothing in tests/compatibility may change: a later format gets a file of its own. Rust's interface and the stored
schedules are held by crates/isobit/tests/api.
"""

import json
import pickle
import runpy
import subprocess

import isobit as ib
import numpy as np
import pytest
from harness import ROOT, assert_same_bits, require

KEPT = ROOT / "tests/compatibility"
KERNELS = KEPT / "kernels.py"
POINTS, WORDS = np.float32([[3, 4], [5, 12]]), ["--kernel", "lengths", "points=[[3, 4], [5, 12]]", "scale=2"]


def assert_gives_lengths(kernel):
    out = np.empty(2, np.float32)
    found, total = kernel.using(target="interp", threads=2)(POINTS, scale=2, out=out)
    assert found is out
    assert_same_bits(found, np.float32([10, 26]))
    assert_same_bits(np.array(total), 36.0)


def test_python():
    lengths = runpy.run_path(str(KERNELS))["lengths"]
    assert_gives_lengths(lengths)
    with pytest.raises(ib.ArgumentError, match="points"):
        lengths(POINTS[0])
    assert ib.fsum_finish(ib.fsum_parts(POINTS[0]) + ib.fsum_parts(POINTS[1])) == 24
    assert_same_bits(ib.sum(POINTS, axis=0, keepdims=True), np.float32([[8, 16]]))


def test_a_pickle():
    assert_gives_lengths(pickle.loads((KEPT / "lengths-1.pickle").read_bytes()))


def test_a_pickle_of_a_function():
    exp = pickle.loads((KEPT / "exp-1.pickle").read_bytes())
    assert_same_bits(exp(POINTS), ib.exp(POINTS, accuracy="low"))


def test_the_command_line(isobit):
    flags = ["--target", "interp", "--threads", "2", "--fp-model", "strict", "--max-error", "high", "--numerics", "1"]
    done = isobit.command("run", KERNELS, *WORDS, *flags, "--schedule", "parallel(i)", "--no-cache", "--json")
    report = json.loads(done.stdout)
    assert (report["kernel"], report["target"]) == ("lengths", "interp")
    fields = [[result[name] for name in ("type", "shape", "value")] for result in report["results"]]
    assert fields == [["f32", [2], [10, 26]], ["f64", [], 36]]


def test_a_file_of_digests(isobit):
    words = ["--kernel", "smooth", "x=uniform(-4, 4, 1000)", "--target", "interp"]
    kept, resaved = KEPT / "smooth-1.json", isobit.folder / "resaved.json"
    resaved.write_text(kept.read_text(), encoding="utf-8-sig", newline="\r\n")
    for path in (kept, resaved):
        done = isobit.command("check", KERNELS, *words, against=path)
        assert done.returncode == 0, done.stdout + done.stderr


def test_c(isobit):
    require("cc")
    assert isobit.command("build", KERNELS, *WORDS[:2], out=".", target="c").returncode == 0
    line = ["cc", "-Werror", "-I.", KEPT / "program.c", "liblengths.a", "-lm", "-o", "program"]
    subprocess.run(line, cwd=isobit.folder, check=True)
    assert subprocess.check_output(isobit.folder / "program", text=True) == "10 26 36 1\n"

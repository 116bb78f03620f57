"""The commands, their flags, their output files and their exit statuses."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BINARY, DEVICES, EXAMPLES, Isobit

PICK = """
    @ib.kernel
    def pick(x: i32[n], counts: i32[m, 2], at: int = 0):
        counts[0, 1] += 1
        doubled = ib.zeros(n, i32)
        for i in ib.grid(n):
            doubled[i] = 2 * x[i]
        return doubled, x[at] > 1
"""
VALUES = ["x=[1, 2, 3]", "counts=[[0, 0], [5, 5]]"]
OUT = ["--out=a.npy", "--out=b.npy", "--out=c.npy"]


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def bench(isobit: Isobit, *words: object, **flags: object) -> dict:
    done = isobit.command("bench", *words, "--json", seconds=0.01, **flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_first_example_prints_the_cosine_of_half_pi(isobit):
    done = isobit.command("run", EXAMPLES / "sincos.py", "x=arange(64)")
    assert done.returncode == 0 and "6.123233995736766e-17" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 100


def test_results_print_with_their_names_and_types(isobit, target):
    done = isobit.command("run", isobit.source(PICK), *VALUES, target=target)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "doubled: i32[3] = [2, 4, 6]",
        "result[1]: bool = False",
        "counts: i32[2, 2] = [[0, 1],",
        "                     [5, 5]]",
    ]


def test_out_takes_returned_values_and_then_written_arrays(isobit):
    (isobit.folder / "real.npy").write_text("old")
    (isobit.folder / "real.npy").chmod(0o640)
    (isobit.folder / "a.npy").symlink_to("real.npy")
    done = isobit.command("run", isobit.source(PICK), *VALUES, "at=-1", *OUT)
    assert (done.returncode, done.stdout) == (0, "")
    results = [np.load(isobit.folder / name).tolist() for name in ("real.npy", "b.npy", "c.npy")]
    assert results == [[2, 4, 6], True, [[0, 1], [5, 5]]]
    assert (isobit.folder / "real.npy").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([*VALUES, "at=3", *OUT], 1, "x[at]"),
        ([*VALUES, *OUT[:2]], 2, "one --out for each result (doubled, result[1], counts): 3, not 2"),
        ([*VALUES, *OUT[:2], "--out=absent/c.npy"], 2, "cannot write absent/c.npy"),
        ([*VALUES, *OUT[:2], "--out=./a.npy"], 2, "given for two results"),
        ([*VALUES, *OUT[:2], "--out=folder.npy"], 2, "not a regular file"),
        ([*VALUES, *OUT[:2], "--out=c.csv"], 2, "ends in .npy"),
        ([VALUES[0], *OUT], 2, "no value is given for `counts`"),
        ([*VALUES, "y=1", *OUT], 2, "no parameter or size `y`. The kernel is pick(x, counts, at)"),
        ([*VALUES, "x=[1]", *OUT], 2, "`x` is given twice"),
        ([*VALUES, "3", *OUT], 2, "`3` is not NAME=VALUE"),
        ([*VALUES, "n=4", *OUT], 2, "axis 0 of `x` has size 3, but must have size 4"),
        ([*VALUES, "n=-1", *OUT], 2, "the size `n` must be a whole number"),
        ([VALUES[0], "counts=[[1, 2, 3]]", *OUT], 2, "axis 1 of `counts` has size 3, but must have size 2"),
        ([*VALUES, "--kernel=choose", *OUT], 2, "has no kernel `choose`; it has pick"),
        ([*VALUES, "--target=gpu", *OUT], 2, "there is no target `gpu`"),
        ([*VALUES, "--target=cpu:neon", *OUT], 3, "this processor lacks Neon"),
        ([*VALUES, "--threads=0", *OUT], 2, "at least one thread"),
        ([*VALUES, "--schedule=parallel(row)", *OUT], 2, "row"),
        ([*VALUES, "--after=polish", *OUT], 2, "there is no pass `polish`"),
    ],
)
def test_a_run_that_fails_touches_no_file(isobit, words, status, message):
    source = isobit.source(PICK)
    (isobit.folder / "a.npy").write_text("old")
    (isobit.folder / "folder.npy").mkdir()
    before = contents(isobit.folder)
    done = isobit.command("run", source, *words)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith("error: ") and message in done.stderr
    assert contents(isobit.folder) == before


def test_a_file_with_several_kernels_needs_a_choice(isobit):
    source = isobit.source("@ib.kernel\ndef one():\n    return 1\n@ib.kernel\ndef two():\n    return 2\n")
    done = isobit.command("run", source)
    assert done.returncode == 2 and "choose one with --kernel: one, two" in done.stderr
    assert isobit.command("run", source, kernel="two").stdout == "result: i64 = 2\n"


def test_a_closed_pipe_is_quiet():
    command = [BINARY, "run", EXAMPLES / "cast_add.py", "a=arange(100000)", "b=arange(100000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(2) == b"c:"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_missing_tools_fail_a_named_target_and_not_the_default(isobit, monkeypatch, compiler):
    (isobit.folder / "libLLVM.so").write_text("not a library")
    monkeypatch.setenv("ISOBIT_LLVM", str(isobit.folder / "libLLVM.so"))
    monkeypatch.setenv("CC", compiler)
    words = ["run", EXAMPLES / "dot.py", "x=[1, 2]", "y=[3, 4]"]
    done = isobit.command(*words)
    assert (done.returncode, done.stdout) == (0, "result: f64 = 11.0\n")
    assert done.stderr.count("warning: ") == 2
    assert [isobit.command(*words, target=target).returncode for target in ("cpu", "c", "interp")] == [3, 3, 0]
    targets = [target for target in isobit.targets().values() if target["name"] not in DEVICES]
    assert [(target["name"], target["default"]) for target in targets if target["available"]] == [("interp", True)]


def test_emit_needs_values_only_for_parameters_with_no_annotation(isobit):
    assert "isobit_entry" in isobit.command("emit", EXAMPLES / "dot.py", target="c").stdout
    done = isobit.command("emit", EXAMPLES / "cast_add.py")
    assert done.returncode == 2 and "`a` has no annotation" in done.stderr
    done = isobit.command("emit", EXAMPLES / "cast_add.py", "a=f32([])", "b=i8([])", target="cpu:avx2")
    assert "<8 x i8>" in done.stdout


def test_the_schedule_that_emit_shows_gives_the_same_ir(isobit):
    words = ["emit", EXAMPLES / "gelu.py", "--ir", "--target=cpu:avx512"]
    text = isobit.command(*words).stdout
    schedule = text.splitlines()[0].removeprefix("# schedule: ")
    assert "vectorize(" in schedule
    assert isobit.command(*words, schedule=schedule).stdout == text


def test_bench_seeds_what_is_left_out(isobit):
    report = bench(isobit, EXAMPLES / "matmul.py", "a=uniform(0, 1, (3, 5))", "n=7", target="interp")
    assert report["inputs"] == [
        {"name": "a", "type": "f32", "shape": [3, 5], "seeded": False},
        {"name": "b", "type": "f32", "shape": [5, 7], "seeded": True},
    ]
    assert (report["kernel"], report["target"], report["threads"]) == ("matmul", "interp", 1)
    assert report["runs"] >= 1 and report["fastest_ms"] <= report["median_ms"]


def test_bench_restores_arrays_that_are_written_in_place(isobit, target):
    source = isobit.source("@ib.kernel\ndef once(x: i32[1]):\n    assert x[0] == 7\n    x[0] += 1\n")
    assert bench(isobit, source, "x=[7]", target=target)["runs"] >= 1


def test_the_cache_can_be_moved_and_turned_off(isobit, monkeypatch, require_target):
    def cached(*flags):
        return bench(isobit, EXAMPLES / "dot.py", "n=9", *flags, target=require_target("cpu"), threads=3)["cached"]

    monkeypatch.setenv("ISOBIT_CACHE_DIR", "")
    assert [cached(), cached(), os.listdir(isobit.folder)] == [False, False, []]
    monkeypatch.setenv("ISOBIT_CACHE_DIR", "here")
    assert [cached("--no-cache"), cached(), cached(), cached("--no-cache")] == [False, False, True, False]
    assert os.listdir(isobit.folder) == ["here"]

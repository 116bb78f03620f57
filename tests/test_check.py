"""`isobit check`: what it compares, its errors against MPFR's, its records and its plots."""

import hashlib
import json
import shlex
import shutil
import xml.etree.ElementTree as ElementTree
from fractions import Fraction

import contract
import gmpy2
import math_cases
import numpy as np
import pytest
from harness import EXAMPLES, FLOATS
from math_arguments import random_arguments, uniform
from math_cases import FUNCTIONS, TRUTH, elementwise

SVG = "{http://www.w3.org/2000/svg}"


def check(isobit, source, arguments=None, *words, status=0, target="interp", **flags):
    done = isobit.command("check", source, *isobit.words(arguments or {}), "--json", *words, target=target, **flags)
    assert done.returncode == status, done.stderr + done.stdout
    return json.loads(done.stdout)


def errors_of(report):
    return [result["errors"] for result in report["results"]]


def assert_errors(errors, got, true):
    """The report's figures are those of `got` against these MPFR numbers, all finite."""
    info = np.finfo(got.dtype)
    absolute = [abs(TRUTH.sub(value, exact)) for value, exact in zip(got.ravel().tolist(), true, strict=True)]
    exponents = (max(gmpy2.get_exp(exact) - 1, info.minexp) if exact else info.minexp for exact in true)
    ulps = [error / TRUTH.exp2(exponent - info.nmant) for error, exponent in zip(absolute, exponents, strict=True)]
    for unit, each in {"ulps": ulps, "absolute": absolute}.items():
        figures = [errors[unit]["largest"], errors[unit]["mean"]]
        assert figures == pytest.approx([float(max(each)), float(sum(each) / len(each))], rel=1e-9, abs=1e-300), unit
    assert (errors["measured"], errors["mismatches"]) == (got.size, 0)


def test_every_target_here_takes_part(isobit):
    report = check(isobit, EXAMPLES / "matmul.py", {"m": 9, "n": 37, "k": 20}, target=None)
    here = {name for name, target in isobit.targets().items() if target["available"]} - {"cpu", "hip", "sycl"}
    assert {run["target"] for run in report["runs"]} == here
    assert report["passed"] and report["reproducible"] and all(given["seeded"] for given in report["inputs"])
    for target in here - {"interp"}:
        runs = [run for run in report["runs"] if run["target"] == target]
        assert len({run["schedule"] for run in runs}) >= 2
        assert {run["threads"] for run in runs} in ({1, 2, 5}, {None})


@pytest.mark.parametrize("example", ["deposit", "dot", "heat", "mandelbrot", "softmax"])
def test_examples_need_no_arguments(isobit, require_target, example):
    report = check(isobit, EXAMPLES / f"{example}.py", target=require_target("cpu"), effort=0.01)
    assert len({run["schedule"] for run in report["runs"]}) == 3


@pytest.fixture
def careless_c(isobit, require_target, monkeypatch):
    """A C compiler whose floors are truncations, which differ only below zero."""
    compiler = isobit.folder / "careless-cc"
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which("cc")} "$@" -O0 -Dfloorf=truncf\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("CC", str(compiler))
    return require_target("c")


def test_the_first_element_that_differs_is_shown(isobit, careless_c):
    kernel = isobit.source("""
        @ib.kernel
        def floors(x: f32[m, n]):
            for i, j in ib.grid(m, n):
                x[i, j] = ib.floor(x[i, j] - 1)
    """)
    x = np.array([[1.5, 2.5, 3], [4, -0.5, -2.5]], np.float32)
    report = check(isobit, kernel, {"x": x}, status=1, target=careless_c, save="digests.json")
    want = {"result": "x", "index": [1, 1], "count": 2, "value": -1, "expected": -2}
    assert report["runs"][1]["detail"] == want | {"bits": "0xbf800000", "expected_bits": "0xc0000000"}
    assert not report["agree"] and not (isobit.folder / "digests.json").exists()
    text = isobit.command("check", kernel, *isobit.words({"x": x}), target=careless_c).stdout
    assert "x[1, 1] is -1.0 (0xbf800000), not -2.0 (0xc0000000)" in text


def test_stops_are_findings(isobit, careless_c):
    kernel = isobit.source("@ib.kernel\ndef guarded(x: f32):\n    assert ib.floor(x) == -1 or x > 5\n    return x")
    report = check(isobit, kernel, {"x": 2.5}, status=1, target=careless_c)
    assert report["agree"] and "assert" in report["stopped"] and report["results"] == []
    for x, verdict in {-0.5: "stops", -1.5: "finishes"}.items():
        assert check(isobit, kernel, {"x": x}, status=1, target=careless_c)["runs"][1]["verdict"] == verdict


@pytest.mark.parametrize("expression, flags", [("ib.exp(x, accuracy='native')", {}), ("x", {"fp-model": "device"})])
def test_a_kernel_that_is_not_reproducible_is_named(isobit, expression, flags):
    kernel = isobit.source(elementwise(expression, "x"))
    report = check(isobit, kernel, {"xs": np.ones(3, np.float32)}, **flags)
    assert not report["reproducible"] and kernel.name in report["unreproducible"][0]


@pytest.mark.parametrize("type_name", ["f32", "f64"])
def test_each_function_s_truth_is_mpfr_s(isobit, type_name):
    """Special values must agree too, or they would be mismatches."""
    dtype, given, lines = FLOATS[type_name], {}, []
    edges = contract.edges(dtype)
    for name, function in FUNCTIONS.items():
        special = np.meshgrid(edges[::3], edges[::2]) if function.parameters == "xy" else [edges]
        rows = [np.append(*both) for both in zip(random_arguments(name, dtype, 100), special, strict=True)]
        given[f"of_{name}"] = np.array(rows)
        operands = ", ".join(f"of_{name}[{row}, i]" for row in range(len(rows)))
        lines += [f"{name} = ib.zeros({len(rows[0])}, {type_name})", f"for i in ib.grid(len({name})):"]
        lines += [f"    {name}[i] = ib.{name}({operands})"]
    body = "\n    ".join([*lines, f"return {', '.join(FUNCTIONS)}"])
    kernel = isobit.source(f"@ib.kernel\ndef every({', '.join(given)}):\n    {body}")
    results = isobit.run(kernel, given, len(FUNCTIONS), target="interp")
    for name, got, errors in zip(FUNCTIONS, results, errors_of(check(isobit, kernel, given)), strict=True):
        finite = np.flatnonzero(np.isfinite(got))
        true = math_cases.truth(name, *given[f"of_{name}"][:, finite])
        assert errors["measured"] == len(got), name
        assert_errors(errors | {"measured": len(finite)}, got[finite], true)


def test_precision_is_kept_through_arrays_casts_and_reductions(isobit):
    kernel = isobit.source("""
        @ib.kernel
        def chain(x: f32[n], y: f32[n]):
            thirds, cells = ib.zeros(n, f16), ib.zeros(2, f32)
            for i in ib.grid(n):
                thirds[i] = x[i] / 3
            for i in ib.grid(n):
                y[i] = (f32(thirds[i]) * 3 + y[i]) % 0.75
                cells[i % 2] += x[i]
            return cells, ib.sum(x), ib.fsum(thirds), ib.max(thirds)
    """)
    x, y = (uniform(seed, 300, 0, 9).astype(np.float32) for seed in "xy")
    exact, others = ([Fraction(value) for value in values.tolist()] for values in (x, y))
    wrapped = [(a + b) % Fraction(3, 4) for a, b in zip(exact, others, strict=True)]
    true = [[sum(exact[::2]), sum(exact[1::2])], [sum(exact)], [sum(exact) / 3], [max(exact) / 3], wrapped]
    results = isobit.run(kernel, {"x": x, "y": y}, 5)
    for errors, got, values in zip(errors_of(check(isobit, kernel, {"x": x, "y": y})), results, true, strict=True):
        assert_errors(errors, got, [gmpy2.mpfr(value, 160) for value in values])


def test_overflow_and_other_integers_are_mismatches(isobit):
    kernel = isobit.source("@ib.kernel\ndef both(x: f32):\n    return x * x / x, int(x + 1 > x)")
    overflow, comparison = errors_of(check(isobit, kernel, {"x": 2.0**100}))
    assert overflow["first_mismatch"] == {"index": [], "value": "inf", "truth": 2.0**100}
    assert comparison["first_mismatch"] == {"index": [], "value": 0, "truth": 1}


def test_precision_can_be_raised(isobit):
    kernel = isobit.source("@ib.kernel\ndef lost(x: f64):\n    return x + 1 - x")
    found = [errors_of(check(isobit, kernel, {"x": 2.0**200}, precision=bits))[0] for bits in (128, 256)]
    assert [errors["absolute"]["largest"] for errors in found] == [0, 1]


def test_large_inputs_are_sampled_only_where_that_is_sound(isobit, require_target):
    """Each true element is a third, so one that was left out, or computed from such, would have a huge error."""
    text = """
        @ib.kernel
        def thirds(x: f32[m, n]):
            first, last = ib.zeros((m, n), f32), ib.zeros((m, n), f32)
            for i in ib.grid(m):
                first[i, 0] = x[i, 0] / 3
            for i, j in ib.grid(m, n):
                last[i, j] = x[i, j] * first[m - 1 - i, 0]
            return RESULT
    """
    given, flags = {"x": np.ones((200, 300), np.float32)}, {"target": require_target("cpu"), "effort": 0.001}
    report = check(isobit, isobit.source(text.replace("RESULT", "first, last")), given, **flags)
    first, last = errors_of(report)
    assert [left["target"] for left in report["left_out"]] == ["interp"]
    assert not first["sampled"] and last["sampled"] and last["measured"] > 1000
    assert [last["ulps"]["largest"], last["ulps"]["mean"]] == pytest.approx([1 / 3, 1 / 3])
    summed = isobit.source(text.replace("RESULT", "ib.sum(last)"))
    assert "too slow" in check(isobit, summed, given, **flags)["not_measured"]
    assert errors_of(check(isobit, summed, given, effort="inf"))[0]["ulps"]["largest"] < 8


def test_a_record_verifies_the_source_the_inputs_and_the_results(isobit):
    kernel, x = isobit.source(elementwise("ib.exp(x)", "x")), uniform("x", 640, -1, 1)
    check(isobit, kernel, {"xs": x}, save="digests.json")
    record = json.loads((isobit.folder / "digests.json").read_text())
    parts = [kernel.read_bytes(), x.tobytes(), isobit.run(kernel, {"xs": x})[0].tobytes()]
    saved = [record["sources"][0], record["inputs"][0]["sha256"], record["results"][0]["sha256"]]
    assert saved == [hashlib.sha256(part).hexdigest() for part in parts]

    def differing(source, values, status, **flags):
        report = check(isobit, source, {"xs": values}, status=status, against="digests.json", **flags)
        return {part: found for part, found in report["against"].items() if found}

    moved = isobit.folder / "moved.py"
    moved.write_bytes(kernel.read_bytes().replace(b"\n", b"\r\n"))
    assert differing(moved, x, 0) == {}
    assert list(differing(isobit.source(elementwise("ib.exp(x + 0)", "x")), x, 1)) == ["source"]
    assert list(differing(kernel, x, 1, **{"max-error": "low"})) == ["results"]
    changed = np.where(np.arange(640) == 47, 0.5, x)
    assert differing(kernel, changed, 1)["inputs"] == ["`xs` has other bits, first among elements 40 to 59"]


@pytest.mark.parametrize(
    "flags, status, cause",
    [
        ({"against": "missing.json"}, 2, "cannot read missing.json"),
        ({"against": "later.json"}, 2, "version 2"),
        ({"against": "damaged.json"}, 2, "damaged"),
        ({"save": "kernel.py"}, 2, "--save takes a file whose name ends in .json"),
        ({"save": "nowhere/digests.json"}, 2, "cannot write"),
        ({"plot": "errors.png"}, 2, ".svg"),
        ({"schedule": "vectorize(nothing)"}, 2, "nothing"),
        ({"threads": 0}, 2, "at least one thread"),
        ({"effort": "nan"}, 2, "above zero"),
        ({"target": "c"}, 3, "no-such-cc"),
    ],
)
def test_wrong_calls(isobit, monkeypatch, flags, status, cause):
    monkeypatch.setenv("CC", "no-such-cc")
    for name, version in {"later": 2, "damaged": 1}.items():
        (isobit.folder / f"{name}.json").write_text(json.dumps({"format": "isobit-check", "version": version}))
    done = isobit.command("check", EXAMPLES / "dot.py", "n=3", **flags)
    assert (done.returncode, done.stdout) == (status, "") and cause in done.stderr


def test_the_plot_has_a_dot_for_each_error(isobit):
    x = np.array([1, 2, 3, 4, 3e30], np.float32)
    check(isobit, isobit.source(elementwise("x * x / 3", "x")), {"xs": x[:4]}, plot="errors.svg")
    picture = ElementTree.parse(isobit.folder / "errors.svg")
    dots = [
        tuple(map(int, dot.removesuffix("h0").split())) for dot in picture.find(f".//{SVG}path").get("d").split("M")[1:]
    ]
    half = float(picture.find(f".//{SVG}line[@class='half']").get("y1"))
    # The third result is exact, and the others are a third of an ulp off.
    zero = dots[2][1]
    assert [(zero - y) / (zero - half) / 2 for _, y in dots] == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3], abs=0.01)
    check(isobit, isobit.source(elementwise("x * x / x", "x")), {"xs": x}, plot="errors.svg")
    assert ElementTree.parse(isobit.folder / "errors.svg").find(f".//{SVG}path[@class='mismatch']").get("d")


def test_array_code_runs_under_other_schedules(isobit):
    report = check(isobit, EXAMPLES / "arrays/gelu.py", {"x": np.linspace(0, 1, 100, dtype="f4")}, target="c")
    assert report["passed"] and len({run["schedule"] for run in report["runs"]}) >= 2


def test_a_failure_prints_a_command_that_verifies_and_saves_nothing(isobit):
    source, flags = EXAMPLES / "sincos.py", ["--target", "interp"]
    assert isobit.command("check", source, "x=linspace(0, 1, 5)", "--save", "it's.json", *flags).returncode == 0
    failed = isobit.command("check", source, "x=[1]", "--against", "it's.json", *flags)
    words = shlex.split(failed.stdout.splitlines()[-1].partition(": isobit ")[2])
    assert "--save" not in words
    assert isobit.command(*words).returncode == 0

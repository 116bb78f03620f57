"""`isobit selftest` passes where the bits are right, and fails where they are not."""

import json
import shutil

import pytest
from harness import EXAMPLES

# Where the compiler is slow: what no other test runs there.
GROUPS = {
    "cpu:avx2": ["examples", "expressions", "functions/high"],
    "c": ["examples", "arrays", "expressions", "functions/high/f16", "functions/high/bf16"],
    "cuda": ["examples", "arrays", "conversions", "floats", "integers", "reductions", "functions/high/f16"],
    "opencl": [
        "examples",
        "conversions/f16",
        "conversions/u64",
        "floats/bf16",
        "floats/f64",
        "integers/i8",
        "running/f32",
    ],
}


@pytest.mark.on_devices
def test_every_case_gives_the_digest_that_ships(isobit, pytestconfig, target):
    groups = [] if pytestconfig.getoption("--all-on-devices") else GROUPS.get(target, [])
    done = isobit.command("selftest", *groups, "--json", target=target, threads=3)
    [report] = json.loads(done.stdout)["targets"]
    assert [case for case in report["cases"] if not case["passed"]] == []
    assert done.returncode == 0
    assert {f"examples/{path.stem}" for path in EXAMPLES.glob("*.py")} < {case["name"] for case in report["cases"]}


def test_a_compiler_that_changes_bits_is_caught(isobit, require_target, monkeypatch):
    require_target("c")
    compiler = isobit.folder / "careless-cc"
    # Floors become truncations, which differ only below zero.
    flags = "-O0 -Dfloorf=truncf"
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which("cc")} "$@" {flags}\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("CC", str(compiler))
    done = isobit.command("selftest", "examples/noise", "examples/dot", target="c")
    assert done.returncode == 1
    assert "examples/noise gives other bits" in done.stdout
    assert "1 of 2 cases" in done.stdout


def test_an_unknown_case_lists_the_groups(isobit):
    done = isobit.command("selftest", "example", target="interp")
    assert done.returncode == 2
    assert "there is no case `example`; the groups are arrays, conversions, examples," in done.stderr


def test_a_missing_target_is_not_a_pass(isobit, monkeypatch):
    monkeypatch.setenv("CC", str(isobit.folder / "no-such-cc"))
    assert isobit.command("selftest", target="c").returncode == 3

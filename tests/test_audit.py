"""`isobit audit`, on PTX that NVRTC makes from ordinary CUDA, and on PTX that is written out here."""

import json
import os

import nvrtc
import pytest

FAST = ["--use_fast_math"]


def audit(isobit, ptx, encoding="utf-8"):
    path = isobit.fresh_path(".ptx")
    path.write_bytes(ptx.encode(encoding))
    done = isobit.command("audit", path, "--json")
    findings = json.loads(done.stdout)["findings"]
    assert done.returncode == (1 if findings else 0)
    return findings


def summary(findings):
    return {(found["kind"], found["instruction"].split(".")[0]) for found in findings}


def compiled(statement, ty, *options):
    if nvrtc.library() is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("NVRTC is missing: run scripts/setup-python")
    return nvrtc.to_ptx(f'extern "C" __global__ void tested({ty} *x, {ty} a, {ty} b) {{\n{statement};\n}}', *options)


# A statement, its type, the flags, and what is found. Those with no findings follow the remedies.
CUDA = [
    ("*x = sqrtf(a)", "float", [], set()),
    ("*x = sqrtf(a)", "float", FAST, {("approximate", "sqrt"), ("flushing", "sqrt")}),
    ("*x = sqrtf(a)", "float", ["--prec-sqrt=false"], {("approximate", "sqrt")}),
    ("*x = __fsqrt_rn(a)", "float", ["--prec-sqrt=false"], set()),
    ("*x = a / b", "float", [], set()),
    ("*x = a / b", "float", ["--prec-div=false"], {("approximate", "div")}),
    ("*x = __fdividef(a, b)", "float", [], {("approximate", "div")}),
    ("*x = __fdiv_rn(a, b) + 0 * __float2int_rn(__frcp_rn(a))", "float", ["--prec-div=false", "--fmad=false"], set()),
    ("*x = rsqrtf(a)", "float", [], {("approximate", "rsqrt")}),
    ("*x = __drcp_rn(__dsqrt_rn(a))", "double", FAST, set()),
    ("*x = sinf(a)", "float", FAST, {("approximate", "sin"), ("flushing", "sin")}),
    ("*x = sinf(a) + cosf(b) + logf(a)", "float", ["--fmad=false"], set()),
    ("*x = exp(a)", "double", ["--fmad=false"], set()),
    ("*x = a * b", "float", [], {("fusable", "mul")}),
    ("*x = a - b", "double", [], {("fusable", "sub")}),
    ("*x = a * b + *x", "float", ["--fmad=false"], set()),
    ("*x = __dadd_rn(__dmul_rn(a, b), *x)", "double", [], set()),
    ("*x = a < b", "float", ["--ftz=true"], {("flushing", "setp")}),
    ("atomicAdd(x, a)", "float", [], {("atomic", "atom")}),
    ("atomicAdd(x, a * b)", "int", FAST, set()),
]


@pytest.mark.parametrize(("statement", "ty", "options", "want"), CUDA)
def test_ordinary_cuda(isobit, statement, ty, options, want):
    assert summary(audit(isobit, compiled(statement, ty, *options))) == want


def test_expf_is_an_estimate_under_any_flag(isobit):
    assert ("approximate", "ex2") in summary(audit(isobit, compiled("*x = expf(a)", "float", "--fmad=false")))


def test_a_finding_has_its_line_its_source_and_its_remedy(isobit):
    ptx = compiled("*x = sqrtf(a)", "float", "--prec-sqrt=false", "--generate-line-info")
    [found] = audit(isobit, ptx)
    assert "sqrt.approx.f32" in ptx.splitlines()[found["line"] - 1]
    assert (found["function"], found["source"]["line"]) == ("tested", 2)
    assert found["source"]["file"].endswith("kernel.cu")
    assert "--prec-sqrt=true" in found["remedy"]


BY_HAND = """\
// add.f32 in a comment, with a {
.version 8.0
.target sm_90
.file 1 "mul.f32 {.cu"
.visible .func (.param .b32 result) helper(.param .b32 x)
{
    /* sqrt.approx.f32 %f1,
       %f2; */ add.rn.f32 %f1, %f2, %f3; mul.f16x2 %r1, %r2, %r3;
$L1:@!%p1 sub.f64 %fd1, %fd2,
        %fd3;
    add.s32 %r1, %tid.x, 1; mul.wide.u32 %rd1, %r1, 4; atom.global.max.noftz.v2.f16 {%h1, %h2}, [%rd1], {%h3, %h4};
    { red.shared::cta.add.noftz.bf16 [%r1], %h1; }
    mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%f1}, {%r1}, {%r2}, {%f2};
    mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r1}, {%r1}, {%r2}, {%r2};
    wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r1}, [%rd1];
}
"""


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_any_layout_and_encoding(isobit, encoding, ending):
    findings = audit(isobit, BY_HAND.replace("\n", ending), encoding)
    places = [(found["line"], found["kind"], found["function"]) for found in findings]
    kinds = [(8, "fusable"), (9, "fusable"), (12, "atomic"), (13, "approximate")]
    assert places == [(line, kind, "helper") for line, kind in kinds]


def test_the_report_lists_findings_by_line(isobit):
    (isobit.folder / "hand.ptx").write_text(BY_HAND)
    lines = isobit.command("audit", "hand.ptx").stdout.splitlines()
    assert lines[1] == "hand.ptx:9: fusable: sub.f64 in helper: use --fmad=false, or __dsub_rn"
    assert lines[-1] == "1 approximate, 0 flushing, 2 fusable, 1 atomic"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no `.version` directive"),
        (b"\x7fELF\x02\x01\xff\x00", "cuobjdump --dump-ptx"),
        (BY_HAND[:-2].encode(), "what opens on line 6 is never closed"),
        (b".version 8.0\n/* cut", "what opens on line 2 is never closed"),
        (None, "No such file"),
    ],
)
def test_what_is_not_ptx_is_refused_with_the_cause(isobit, content, cause):
    path = isobit.fresh_path(".ptx")
    if content is not None:
        path.write_bytes(content)
    done = isobit.command("audit", path)
    assert done.returncode == 2
    assert path.name in done.stderr
    assert cause in done.stderr

"""Runs the code blocks of the README and the docs, each page in a folder of its own. Rust's are doctests of `isobit`.

A block after "as `NAME`:" is saved under that name. A page's Python is one script, and a `text` block after some is its
output. In any output, `…` stands for anything. A block with no language is a diagram, a synopsis or a format.
"""

import os
import re
import subprocess
import sys

import nvrtc
import pytest
from harness import BINARY, EXAMPLES, ROOT, require

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What stands in for some commands, since they take minutes or need what the tests do not have.
SUBSTITUTES = {
    r"^pip install .*": "true",  # scripts/check-installs
    r"^scripts/test.*|^cargo build .*": "true",
    r"^.*\b(bench|scripts)/\S+\.py.*|.* -m random_kernels\b.*|^cargo fuzz .*": "true",
    r"&& (nvcc|icpx|hipcc) .*": "",  # test_cuda_code.py, test_hip.py and scripts/check_sycl.py
    r"^cargo run --release --": "isobit",
    r"^(isobit selftest) --": r"\1 examples/dot --",
    r"^(isobit bench .*)\bn=\d{5,}": r"\1n=1000",
    r"^isobit check \S+(?= --)": r"\g<0> n=100",
    r"^isobit emit .*cuda --asm": rf"ISOBIT_NVRTC={nvrtc.PATH} \g<0>",
    r"^isobit bench": "isobit bench --seconds 0.01",
    r"^(isobit tune .*)--seconds \d+": r"\1--seconds 0.3",
}
# Lines of output that depend on the machine.
VARYING = r"^(  (cpu:\w+|c|opencl|cuda) +(same bits|left out).*|All \d+ runs.*|schedule: .*)$"
# What a fragment takes for granted, by some of its text.
CONTEXTS = {
    "mass, moment =": "m = n = 2; a = np.ones((m, n)); b = w = x = np.ones(n)",
    "shock = ib.normal(": "seed, step, paths = 1, 2, 3",
    "def mixed(": "n = ib.dims('n')",
    "matmul.tune(": "from matmul import matmul; a = b = np.ones((8, 8), np.float32)",
    "int32_t heat(": '#include "kernels/heat.h"',
    "int isobit_run_dot(": '#include "dot.cu"',
}
PRELUDE = (
    "import numpy as np, isobit as ib\nfrom isobit import bf16, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64\n"
)
COMPILE_ALL = """
for defined in list(globals().values()):
    if isinstance(defined, (ib.Kernel, ib.Func)) and set(defined._parameters()) <= set(defined._annotations):
        defined.explain()
"""
AUDITED = (
    '.version 8.0\n.file 1 "kernel.cu"\n.entry root()\n{\n' + "\n" * 22 + ".loc 1 2 0\nsqrt.approx.f32 %f1, %f2;\n}\n"
)


def assert_matches(output, expected):
    pattern = re.escape(re.sub(VARYING, "…", expected.strip(), flags=re.MULTILINE))
    pattern = re.sub(r"(\\\s)*…((\\\s)*…)*(\\\s)*", ".*", pattern)
    assert re.fullmatch(pattern, output.strip(), re.DOTALL), f"the output is\n{output}\nand not\n{expected}"


class Page:
    def __init__(self, folder, require_target):
        self.folder, self.require_target, self.script, self.printed = folder, require_target, "", ""
        (folder / "examples").symlink_to(EXAMPLES)
        (folder / "norm.ptx").write_text(AUDITED)

    def execute(self, *line, statuses=(0,)):
        paths = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "PYTHONPATH": f"{ROOT}/python:{EXAMPLES}"}
        done = subprocess.run(
            line, capture_output=True, text=True, cwd=self.folder, env=os.environ | paths, timeout=300
        )
        assert done.returncode in statuses, f"{line[-1]}\n{done.stdout}{done.stderr}"
        return done.stdout

    def sh(self, text):
        for pattern, substitute in SUBSTITUTES.items():
            text = re.sub(pattern, substitute, text, flags=re.MULTILINE)
        for target in re.findall(r"isobit (?:run|bench|selftest|tune|check).*--target (\S+)", text):
            self.require_target(target)
        require(*re.findall(r"^cmake", text))
        return self.execute("sh", "-ec", text, statuses=[1 if text.startswith("isobit audit") else 0])

    def console(self, text):
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            assert_matches(self.sh(command), expected)

    def c(self, text):
        self.execute("cc", "-fsyntax-only", "-Wall", "-Werror", self.save("block.c", text))

    def cpp(self, text):
        self.execute("g++", "-std=c++17", "-fsyntax-only", f"-I{ROOT}/tests/emitted", self.save("block.cpp", text))

    def python(self, text):
        for target in re.findall(r'target="([^"]+)"', text):
            self.require_target(target)
        self.script += re.sub(r"\.tune\((.*?)(, seconds=\d+)?\)", r".tune(\1, seconds=0.2)", text)

    def text(self, text):
        self.printed += text

    def save(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def finish(self):
        if self.script:
            output = self.execute(sys.executable, self.save("page.py", PRELUDE + self.script + COMPILE_ALL))
            assert_matches(output, self.printed or "…")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_code_blocks(tmp_path, monkeypatch, require_target, path):
    if not re.search(r"^(isobit|\S+using).*target.{1,2}(cuda|opencl)", path.read_text(), re.MULTILINE):
        # `check` would spend most of its time on them.
        monkeypatch.setenv("ISOBIT_CUDA_DRIVER", "none")
        monkeypatch.setenv("ISOBIT_OPENCL", "none")
    page = Page(tmp_path, require_target)
    for name, language, text in re.findall(r"(?:as `(\S+)`:\n\n)?^```(\w*)\n(.*?)^```", path.read_text(), re.M | re.S):
        if name:
            page.save(name, text)
        if language not in ("", "rust"):
            getattr(page, language)("".join(f"{it}\n" for key, it in CONTEXTS.items() if key in text) + text)
    page.finish()

"""Runs the SYCL source of every example and case, as one program, and compares its bits with the interpreter's.

It takes minutes. It needs DPC++ and a device, which conda-forge has for x86-64 processors:

    micromamba create -n sycl -c conda-forge dpcpp_linux-64 intel-opencl-rt
    micromamba run -n sycl .venv/bin/python scripts/check_sycl.py [--only NAME…] [-- COMPILER FLAGS…]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import emitted_programs as programs  # noqa: E402
from harness import Isobit  # noqa: E402


def check(isobit: Isobit, only: list[str] | None, flags: list[str]) -> int:
    program = programs.Program(isobit, "sycl")
    jobs = [*programs.example_jobs(), *programs.case_jobs(isobit), *programs.own_jobs(), *programs.lowering_jobs()]
    jobs = [job for job in jobs if only is None or job.name in only]
    for job in jobs:
        program.expect(job)
    program.expect_stops()
    binary = isobit.fresh_path("")
    compiler = Path(shutil.which("icpx") or sys.exit("icpx is not on the path; see --help"))
    paths = [f"-I{programs.HEADERS}", f"-Wl,-rpath,{compiler.parent.parent / 'lib'}"]
    subprocess.run([compiler, "-fsycl", *flags, *paths, program.save(), "-o", binary], check=True)
    subprocess.run([binary], check=True)

    failures = 0
    for compare in program.checks:
        try:
            compare()
        except AssertionError as difference:
            print(difference)
            failures += 1
    print(f"{len(program.checks)} calls of {len(jobs) + 1} kernels: {failures} failed")
    return min(failures, 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="examples, test kernels or `cases`")
    parser.add_argument("flags", nargs="*", default=["-O2", "-fp-model=precise", "-fmath-errno"], help="for icpx")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        return check(Isobit(Path(folder)), arguments.only, arguments.flags)


if __name__ == "__main__":
    sys.exit(main())

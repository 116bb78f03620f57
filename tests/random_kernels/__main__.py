"""Tries random kernels, and prints each failure as a small one.

Run it from the repository's root, with PYTHONPATH=python:tests.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import sys
import time
from collections import Counter
from multiprocessing.connection import Connection

from random_kernels.case import LARGE_SHARE, Case, generate
from random_kernels.shrink import shrink
from random_kernels.trial import Outcome, attempt

PATIENCE_SECONDS = 300
# Compiled code is freed with its process.
CASES_IN_A_PROCESS = 500
REPORT_SECONDS = 60


class Isolated:
    """Tries cases in another process, so that a crash is a finding like any other."""

    def __init__(self, target: str) -> None:
        self.target, self.left = target, 0
        self.process: multiprocessing.Process | None = None

    def serve(self, connection: Connection) -> None:
        self.connection.close()
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            while True:
                connection.send(attempt(connection.recv(), self.target))

    def attempt(self, case: Case) -> Outcome:
        if not (self.process and self.left):
            self.restart()
        self.left -= 1
        self.connection.send(case)
        try:
            if self.connection.poll(PATIENCE_SECONDS):
                return self.connection.recv()
            fault = "hangs"
        except EOFError:
            fault = "crashes"
        self.left = 0
        return Outcome(case, fault)

    def restart(self) -> None:
        if self.process:
            self.process.kill()
        (self.connection, theirs), self.left = multiprocessing.Pipe(), CASES_IN_A_PROCESS
        self.process = multiprocessing.get_context("fork").Process(target=self.serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()


def summary(counts: Counter[str]) -> str:
    def share(part: str, whole: str) -> str:
        return f"{counts[part] / max(counts[whole], 1):.0%}"

    return (
        f"{counts['programs']} programs, {counts['faults']} faults; {counts['plain']} also in CPython; "
        f"{share('stops', 'calls')} of calls stop, {share('finite', 'results')} of float results are finite, "
        f"{share('vectorized', 'sampled')} of a sample are vectorized"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, help="the programs to try; without it, until interrupted")
    parser.add_argument("--large", type=float, default=LARGE_SHARE, help="the share that also get large arrays")
    parser.add_argument("--shrink", type=float, default=120, help="the seconds to spend on each failure")
    options = parser.parse_args()
    os.environ |= {"ISOBIT_CACHE_DIR": "", "POCL_KERNEL_CACHE": "0", "POCL_WORK_GROUP_SPECIALIZATION": "0"}
    isolated, counts, reported = Isolated(options.target), Counter[str](), time.monotonic()
    try:
        for seed in itertools.islice(itertools.count(options.first), options.count):
            outcome = isolated.attempt(generate(seed, options.large))
            counts.update(outcome.counts, programs=1, faults=int(bool(outcome.fault)))
            if outcome.fault == "UnavailableError":
                sys.exit(outcome.details)
            if outcome.fault:
                small = shrink(outcome, isolated.attempt, options.shrink)
                print(f"SEED {seed}: {small.fault}: {small.details}\n{small.case}", flush=True)
            if time.monotonic() > reported + REPORT_SECONDS:
                reported = time.monotonic()
                print(f"{options.target}, to seed {seed}: {summary(counts)}", file=sys.stderr, flush=True)
    except KeyboardInterrupt:
        pass
    print(f"{options.target}: {summary(counts)}")
    sys.exit(counts["faults"] > 0)


main()

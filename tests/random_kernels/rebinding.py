"""Tries random programs that rebind, swap and write arrays under several names, against NumPy.

Run it from the repository's root, with PYTHONPATH=python:tests.
"""

import argparse
import os
import random
import textwrap
from collections import Counter

import isobit as ib
import numpy as np
from array_runs import assert_same_outcome, outcome

from random_kernels.trial import define

NAMES = ["a", "b", "u", "v", "w"]


class Program:
    """Small integer arrays of one shape, under random control flow."""

    def __init__(self, seed):
        self.random, self.loops = random.Random(seed), 0
        self.results = ", ".join([*self.random.sample(NAMES, self.random.randint(1, 3)), "s"])

    def pick(self, *choices):
        return self.random.choice(choices)

    def array(self):
        x, y = self.pick(*NAMES), self.pick(*NAMES)
        views = f"{x}[::-1]", "rows[s % 2]"
        new = f"{x} + {y}", f"{x} + s", f"{x}.copy()", "np.array([1, 2, 5])", f"np.roll({x}, 1)"
        return self.pick(x, x, x, self.pick(*views), *new, f"({x} if {self.condition()} else {y})")

    def condition(self):
        return self.pick("s % 2 == 0", "t > 1", f"{self.pick(*NAMES)}[1] % 2 == 0")

    def block(self, depth, in_loop):
        count = self.random.randint(1, 3 if depth else 5)
        return "\n".join(self.statement(depth, in_loop) for _ in range(count))

    def statement(self, depth, in_loop):
        (x, y), kind = self.random.sample(NAMES, 2), self.random.random()
        if depth == 3 or kind < 0.65:
            rebindings = f"{x} = {self.array()}", f"{x}, {y} = {y}, {x}", f"{x}, {y} = {self.array()}, {self.array()}"
            writes = f"{x}[0] = {y}[2] + 3", f"{x}[:] = {self.array()}", f"{x} += {self.array()}"
            return self.pick(*rebindings, *writes, f"s += int({x}[0]) % 7", f"{x}[0], {x}, {y} = 4, {y}, {x}")
        if kind < 0.82:
            leave = self.pick("pass", "pass", f"return {self.results}", *["break", "continue"] * in_loop)
            head, body = f"if {self.condition()}:", f"{self.block(depth + 1, in_loop)}\n{leave}"
        else:
            self.loops += 1
            counter = f"k{self.loops}"
            head = self.pick(f"for {counter} in range(t):", f"{counter} = 0\nwhile {counter} < 2:")
            body = f"{counter} += 1\n{self.block(depth + 1, True)}"
        return f"{head}\n{textwrap.indent(body, '    ')}"

    def source(self):
        body = f"u, v = a * 2, a * 3\nw = {self.pick('u', 'a', 'a + b')}\n{self.block(0, False)}\nreturn {self.results}"
        return f"import numpy as np\n\n\ndef generated(a, b, rows, s, t):\n{textwrap.indent(body, '    ')}\n"


def try_programs(target, seeds):
    """Counts those that are right and those that are refused. A wrong one raises, with its source."""
    counts = Counter()
    for seed in seeds:
        source = Program(seed).source()
        function = define(source)
        kernel = ib.kernel(function).using(target=target)
        try:
            for s, t in [(0, 0), (1, 2), (4, 3)]:
                arguments = [np.array([1, 2, 3]) + s, np.array([10, 21, 30]), np.arange(100, 106).reshape(2, 3), s, t]
                assert_same_outcome(outcome(kernel, arguments), outcome(function, arguments), "the program")
            counts["right"] += 1
        except ib.CompileError:
            counts["refused"] += 1
        except Exception as error:
            error.add_note(f"seed {seed}:\n{source}")
            raise
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="the programs to try")
    options = parser.parse_args()
    os.environ["ISOBIT_CACHE_DIR"] = ""
    print(dict(try_programs(options.target, range(options.first, options.first + options.count))))

"""Names that are rebound, swapped and written through mean what they mean in NumPy, or the kernel is refused."""

import random
import textwrap
from collections import Counter

import isobit as ib
import numpy as np
import pytest
from array_runs import assert_same_outcome, module_at, outcome
from harness import assert_same_bits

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
        return f"import numpy as np\n\n\ndef program(a, b, rows, s, t):\n{textwrap.indent(body, '    ')}\n"


def try_programs(folder, target, seeds):
    counts = Counter()
    for seed in seeds:
        path, source = folder / f"program{seed}.py", Program(seed).source()
        path.write_text(source)
        function = module_at(path).program
        kernel = ib.kernel(function).using(target=target)
        try:
            for s, t in [(0, 0), (1, 2), (4, 3)]:
                arguments = [np.array([1, 2, 3]) + s, np.array([10, 21, 30]), np.arange(100, 106).reshape(2, 3), s, t]
                assert_same_outcome(outcome(kernel, arguments), outcome(function, arguments), source)
            counts["right"] += 1
        except ib.CompileError as error:
            counts[str(error).partition("\n")[0]] += 1
    return counts


@pytest.mark.parametrize(("name", "seeds"), [("interp", range(400)), ("cpu", range(400, 420))])
def test_random_programs(tmp_path, require_target, name, seeds):
    counts = try_programs(tmp_path, require_target(name), seeds)
    assert counts["right"] > 0.7 * len(seeds), counts


TABLE = np.array([[1.0, 2.0], [3.0, 4.0]])


def written_in_the_next_iteration(m):
    row = np.zeros(2)
    for i in range(2):
        row[0] = i + 1
        row = m[i]


def source_written_in_the_next_iteration(m):
    made, backward, total = np.zeros(2), np.zeros(2), 0.0
    for i in range(2):
        made[1] += 5
        total += backward[0]
        made = m[0] + i
        backward = made[::-1]
    return total


def reshaped_copy_returned(m):
    flat = m.T.ravel()
    m[0, 0] = 3
    return flat


def reshaped_copy_in_a_loop(m):
    flat, total = m.T.ravel(), 0.0
    for _ in range(2):
        total += flat[0]
        m[0, 0] += 1
    return total


def reshaped_copy_from_a_branch(m):
    flat = np.zeros(4)
    if m[1, 1] > 0:
        flat = m.T.ravel()
    m[0, 0] = 9
    return flat[0]


def table_written_through_a_row(m):
    for row in TABLE:
        row[1] = m[0, 0]


def _type_for(flag):
    if flag:
        return np.float32
    return np.float16


def type_from_a_branch(m):
    return np.zeros(1, _type_for(m[0, 0] > 0))


def wider_out(m):
    np.cumsum(m[0].astype(np.float32), out=m[1])


def unknown_mode(m):
    return np.pad(m, 1, 5)


REFUSED = {
    written_in_the_next_iteration: "is a view on some paths",
    source_written_in_the_next_iteration: "is a view on some paths",
    reshaped_copy_returned: "is read after `m` is written",
    reshaped_copy_in_a_loop: "is read after `m` is written",
    reshaped_copy_from_a_branch: "is a view on some paths",
    table_written_through_a_row: "a module-level array",
    type_from_a_branch: "only numbers and arrays can depend on the path",
    wider_out: "works in f32 here, but `out` is an array of f64",
    unknown_mode: "a mode is a string",
}


@pytest.mark.parametrize("function", REFUSED)
def test_what_would_differ_from_numpy_is_refused(function):
    with pytest.raises(ib.CompileError, match=REFUSED[function]):
        ib.kernel(function).using(target="interp")(np.ones((2, 2)))


def _pick(u, v, count):
    if count > 1:
        u = v
    return u[0]


def _swap(u, v, count):
    for _ in range(count):
        u, v = v, u
    return u[0]


def _double(u, v, count):
    if count > 1:
        u = u * 2
    return u[1]


@pytest.mark.on_devices
@pytest.mark.parametrize("term", [_pick, _swap, _double])
def test_a_term_that_rebinds_its_arrays(target, term):
    def total(x, counts):
        u, v = x * 2, x * 3
        return ib.sum(term(u, v, counts[i]) for i in range(len(counts)))

    x, counts = np.arange(1.0, 4.0), np.arange(300) % 4
    want = sum(term(x * 2, x * 3, count) for count in counts)
    assert_same_bits(np.array(ib.kernel(total).using(target=target)(x, counts)), want)

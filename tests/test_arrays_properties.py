"""Seeded random programs of slices against NumPy, products in any batch, shapes that do not fit, and allocations."""

import os
import re

import isobit as ib
import numpy as np
import pytest
from array_runs import assert_same_outcome, module_at, outcome
from harness import EXAMPLES, assert_same_bits

SEEDS = range(int(os.environ.get("ISOBIT_SEEDS", "12")))
TYPES = ["f8", "f4", "f2", "i8", "i4", "i2", "u1"]
SHAPES = {"a": (9, 21), "b": (21, 9), "c": (4, 9, 21), "x": (37,), "one": (1, 1)}


def random_slice(rng, size, length):
    """Text that picks `length` of `size` elements, by bounds that may be negative, absent, too large or computed."""
    step = rng.choice([step for step in (1, 1, 1, 2, 3, -1, -2) if (length - 1) * abs(step) < size])
    first = rng.integers(size - (length - 1) * abs(step)) + (0 if step > 0 else (length - 1) * -step)
    picked = range(first, first + length * step, step)
    bounds = [None, 99, -99, *range(-size - 1, size + 1)]
    start = rng.choice([it for it in bounds if range(size)[it::step][:1] == picked[:1]])
    stop = rng.choice([it for it in bounds if range(size)[start:it:step] == picked])
    return ":".join("" if it is None else f"{it}{rng.choice(['', ' * unit'])}" for it in (start, stop, step))


def random_view(rng, shape, may_stretch):
    """Of this shape, or of one that broadcasts to it."""
    while True:
        own = [1 if may_stretch and rng.random() < 0.2 else size for size in shape]
        own, name = own[rng.integers(len(own)) * may_stretch :], rng.choice(list(SHAPES))
        is_turned = rng.random() < 0.3
        sizes, subscripts = list(SHAPES[name][:: -1 if is_turned else 1]), []
        while sizes:
            size = sizes.pop(0)
            if own and own[0] <= size and (len(own) > len(sizes) or rng.random() < 0.5):
                subscripts.append(random_slice(rng, size, own.pop(0)))
            else:
                subscripts.append(str(rng.integers(-size, size)))
        if set(own) <= {1}:
            return f"{name}{'.T' * is_turned}[{', '.join(subscripts + ['None'] * len(own))}]"


def random_expression(rng, shape, depth):
    if depth == 0:
        return random_view(rng, shape, True)
    operands = [random_expression(rng, shape, depth - 1), random_expression(rng, shape, rng.integers(depth))]
    operands[1] = rng.choice([operands[1], "3", "0.3"], p=[0.8, 0.1, 0.1])
    left, right = rng.permutation(operands)
    return f"({left} {rng.choice(list('++--**/<') + ['>=', '!='])} {right})"


def random_program(rng, arguments):
    """Statements that NumPy refuses, or that convert floats to integers, are left out."""
    lines, names = [], {name: array.copy() for name, array in zip(SHAPES, arguments, strict=False)} | {"unit": 1}
    while len(lines) < 8:
        shape = rng.integers(1, [5, 10, 20])[-rng.integers(1, 4) :]
        target, value, name = (
            random_view(rng, shape, False),
            random_expression(rng, shape, rng.integers(3)),
            f"t{len(lines)}",
        )
        line = f"{target} {rng.choice(['=', '=', '+=', '*=', '-='])} {value}"
        if rng.random() < 0.4:
            line = f"{name} = {value}; {line.replace(value, name) if value not in target else line}"
        try:
            if eval(value, names).dtype.kind != "f" or eval(target, names).dtype.kind == "f":
                exec(line, names)
                lines.append(line)
        except TypeError:
            continue
    results = [line[:2] for line in lines if line[0] == "t"][::2]
    return f"def program({', '.join(SHAPES)}, unit):\n    " + "\n    ".join([*lines, f"return {', '.join(results)}"])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_slices_give_numpys_bits(seed, tmp_path, require_target):
    rng = np.random.default_rng(seed)
    arguments = [
        rng.uniform(0, 9, shape).astype(rng.choice(TYPES), order=rng.choice(["C", "F"])) for shape in SHAPES.values()
    ]
    path = tmp_path / "program.py"
    path.write_text(random_program(rng, arguments))
    program = module_at(path).program
    want = outcome(program, [*arguments, 1])
    for target in ("interp", "cpu"):
        kernel = ib.kernel(program).using(target=require_target(target))
        got = [
            np.where(it != it, np.array(np.nan, it.dtype), it) if it.dtype.kind == "f" else it
            for it in outcome(kernel, [*arguments, 1])
        ]
        assert_same_outcome(got, want, f"this on {target}:\n{path.read_text()}\n")


@ib.kernel
def product(a, b):
    return a @ b


def test_a_row_of_a_product_has_its_bits_in_any_batch_and_layout(require_target):
    rng, kernel = np.random.default_rng(1), product.using(target=require_target("cpu"))
    a, b = rng.standard_normal((70, 600), np.float32), rng.standard_normal((600, 83), np.float32)
    whole = kernel(a, b)
    assert_same_bits(whole[:2], product.using(target="interp")(a[:2], b))
    assert_same_bits(kernel(a[5], b), whole[5])
    assert_same_bits(kernel(a, b[:, 7]), whole[:, 7])
    assert_same_bits(kernel(a[3:6], b), whole[3:6])
    assert_same_bits(kernel(a.reshape(7, 10, 600), b), whole.reshape(7, 10, 83))
    assert_same_bits(kernel(np.asfortranarray(a), np.asfortranarray(b)), whole)
    assert_same_bits(kernel(a[::-2], b[:, ::3]), whole[::-2, ::3])


@ib.kernel
def misfits(a, b, which):
    if which == 0:
        a[...] = a + b
    elif which == 1:
        a[1:] = b[None]
    elif which == 2:
        a[0, 0] = np.sum(a @ b)
    elif which == 3:
        a[0, 0] = a.reshape(-1, 5)[0, 0]
    elif which == 4:
        a[b > 0] = 0
    elif which == 5:
        a[0, 0] = np.concatenate([a, b])[0, 0]
    elif which == 6:
        a @= a.T[:, :1]
    else:
        a[0, 0] = a[:, 0][np.arange(2) * 70].sum() + 2 ** (7 - which)


def test_shapes_that_do_not_fit_stop_the_kernel(require_target):
    reports = [
        ("a + b", "the shapes (3, 4) and (70000, 2) do not broadcast"),
        ("a[1:] = b[None]", "the shape (1, 70000, 2) does not broadcast to (2, 4)"),
        ("a @ b", "the shapes (3, 4) and (70000, 2) have no matrix product"),
        ("a.reshape", "an array of shape (3, 4) cannot be reshaped to (-1, 5)"),
        ("a[b > 0]", "a mask of shape (70000, 2) does not fit the shape (3, 4)"),
        ("np.concatenate", "the shapes (3, 4) and (70000, 2) cannot be joined"),
        ("a @= a.T", "a product of shape (3, 1) does not fit the shape (3, 4)"),
        ("np.arange", "index 70 is out of range for axis 0 of `a`, which has size 3"),
    ]
    for target in ("interp", "cpu"):
        kernel = misfits.using(target=require_target(target))
        for which, (line, message) in enumerate(reports):
            with pytest.raises(ib.KernelError, match=f"(?s){re.escape(message)}.*py:\\d+.*{re.escape(line)}"):
                kernel(np.zeros((3, 4)), np.zeros((70000, 2)), which)


def shifted_square(x, by):
    moved = x - by
    return moved * moved


@ib.kernel
def chain(x, y):
    d = shifted_square(x, y[0])
    e = np.where(d > 1, d, y)
    return np.sqrt(np.mean(e[:, 1:] * e[:, :-1], axis=1)) + 1


@ib.kernel
def in_place(a):
    for k in range(len(a) - 1):
        scaled = a[k] * 2
        a[k + 1] += scaled
    a[:, 0] = a[:, 1] + a[:, 0]


def allocations(kernel, *arguments):
    lines = kernel.emit("cpu", *arguments, format="ir").splitlines()
    return [line for line in lines if "alloc" in line]


def test_a_fused_chain_allocates_nothing_but_its_result():
    x = np.zeros((4, 4))
    assert allocations(chain, x, x) == []
    assert allocations(in_place, x) == []
    for name in ("blur", "gelu", "great_circle"):
        module = module_at(EXAMPLES / f"arrays/{name}.py")
        assert allocations(getattr(module, name), *module.example(4, np.random.default_rng(0))) == [], name

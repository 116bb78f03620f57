"""What the families of kernels share: choices, and expressions of a given type.

A name such as `mn_f32` or `n3_i8_2` is a parameter, and spells its own shape and type. `s` is an `int` from 0 to 12.
"""

import random
from collections.abc import Callable, Sequence
from typing import Any

FLOATS = ["f32", "f64", "f16", "bf16"]
INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
USUAL_TYPES = [*["f32"] * 12, *["f64"] * 8, *["i32"] * 2, *FLOATS, *INTEGERS]

EXACT_FUNCTIONS = ["abs", "-", "ib.floor", "ib.ceil", "ib.trunc", "ib.rint"]
BOUNDED_FUNCTIONS = ["sin", "cos", "tanh", "atan", "erf", "erfc", "sinpi", "cospi", "asinh", "cbrt", "ftz", "saturate"]
OTHER_FUNCTIONS = ["exp", "exp2", "expm1", "log", "log2", "log1p", "rsqrt", "tan", "sinh", "acos"]
INTEGER_FUNCTIONS = ["clz", "ctz", "popcount", "bit_reverse"]
INTEGER_PAIRS = ["mulhi", "add_sat", "sub_sat", "hadd", "rhadd", "rotl"]
MODELS = ["strict", "contract", "fast", "fast"]
# Correctly rounded functions take long to compile, so they are rare.
LEVELS = ['"exact"', *['"high"', '"medium"', '"medium"', '"low"', '"low"'] * 2]

HELPERS = {
    "blend": "def blend(a, b):\n    if a > b:\n        return a - b\n    return b + a",
    "ends": "def ends(row):\n    return row[0] + row[-1]",
    "ordered": "def ordered(a, b):\n    if b < a:\n        a, b = b, a\n    return a, b",
}

Lines = list[str]
# The values of m, n and k.
Sizes = tuple[int, int, int]
# Gives an operand's text, of any type.
Leaf = Callable[[], str]


def indented(lines: Lines) -> Lines:
    return [f"    {line}" for line in lines]


def nested(heads: Sequence[str], body: Lines) -> Lines:
    return [heads[0], *indented(nested(heads[1:], body))] if heads else body


def array(shape: str, ty: str, number: int = 0) -> str:
    return "_" * shape[0].isdigit() + f"{shape}_{ty}" + (f"_{number}" if number else "")


class Writer:
    """A family's `body` gives a kernel's statements, and `rank` says how many of m, n and k its work grows with."""

    rank = 2
    # The iterations that make a large call.
    large = 100_000

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = 0
        self.ty = self.pick(*USUAL_TYPES)
        # The others use only what CPython and NumPy can stand in for.
        self.is_rich = self.chance(0.3)
        # The others have loops over parts of axes, and more statements that stand in an optimisation's way.
        self.is_regular = self.chance(0.5)
        self.settings = self.some_settings() if self.is_rich and self.chance(0.5) else ""

    def body(self) -> Lines:
        raise NotImplementedError

    def pick(self, *choices: Any) -> Any:
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def shuffled(self, items: Sequence[Any]) -> list[Any]:
        return self.random.sample(list(items), len(items))

    def fresh_name(self, stem: str = "p") -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def some_type(self) -> str:
        return self.ty if self.chance(0.8) else self.pick(*USUAL_TYPES)

    def some_settings(self, model: str = "fp=") -> str:
        """One or more. `model` stands before the model's name."""
        level = self.pick(*LEVELS)
        accuracy = self.pick(level, level, f'{{"sqrt": {level}, "div": {self.pick(*LEVELS)}}}')
        kinds = [f'{model}"{self.pick(*MODELS)}"', f"accuracy={accuracy}", "flush_subnormals=True"]
        chosen = [it for it, share in zip(kinds, (0.6, 0.4, 0.25), strict=True) if self.chance(share)]
        return ", ".join(chosen or kinds[:1])

    def sizes(self, iterations: int) -> Sizes:
        """Of any proportions, and often next to a multiple of a vector's lanes."""
        shares = [self.random.random() + 0.25 for _ in range(self.rank)]
        sizes = [round(iterations ** (share / sum(shares))) for share in shares]
        sizes = [size // 16 * 16 + self.pick(-1, 0, 0, 1) if size > 16 and self.chance(0.4) else size for size in sizes]
        m, n, k, *_ = *sizes, self.random.randint(1, 9), self.random.randint(1, 9)
        return m, n, k

    def constant(self, ty: str) -> str:
        fractions = ["0.5", "0.25", "0.1", "-0.0", "-0.75", "1e-3"] if ty in FLOATS else ["100", "5"]
        return f"{ty}({self.pick('0', '1', '2', '3', '7', *fractions)})"

    def expression(self, ty: str, leaf: Leaf, depth: int) -> str:
        if depth <= 0:
            return self.constant(ty) if self.chance(0.12) else f"{ty}({leaf()})"

        def operand(ty: str = ty) -> str:
            return self.expression(ty, leaf, depth - self.pick(1, 1, 2))

        def call(function: str, count: int = 1) -> str:
            return f"{function}({', '.join(operand() for _ in range(count))})"

        forms = [
            *[lambda: f"({operand()} {self.pick('+', '-', '*')} {operand()})"] * 8,
            lambda: call(self.pick("min", "max", "ib.minimum", "ib.maximum", "blend"), 2),
            lambda: f"({operand()} if {self.comparison(leaf)} else {operand()})",
            lambda: f"{ty}({operand(self.pick(*USUAL_TYPES))})",
            lambda: self.float_form(ty, operand, call) if ty in FLOATS else self.integer_form(ty, operand, call),
            lambda: self.float_form(ty, operand, call) if ty in FLOATS else self.integer_form(ty, operand, call),
        ]
        return self.pick(*forms)

    def float_form(self, ty: str, operand: Callable[[], str], call: Callable[..., str]) -> str:
        forms = [
            lambda: f"({call(self.pick(*EXACT_FUNCTIONS))})",
            lambda: f"ib.sqrt({call('abs')})",
            lambda: f"({operand()} / ({call('abs')} + {ty}(1)))",
            lambda: f"({operand()} {self.pick('/', '/', '/', *['%', '//'] * (ty != 'bf16'))} {operand()})",
            lambda: call("ib.fma", 3),
            lambda: f"{call('ordered', 2)}[{self.pick(0, 1)}]",
        ]
        rich = [
            *[lambda: call(f"ib.{self.pick(*BOUNDED_FUNCTIONS)}")] * 3,
            lambda: call(f"ib.{self.pick(*OTHER_FUNCTIONS)}"),
            lambda: call(f"ib.{self.pick('copysign', 'fmin', 'fmax', 'nextafter', 'hypot', 'atan2')}", 2),
            lambda: f"({operand()} ** {self.pick(2, 3, -1)})",
            lambda: call("ib.strict"),
            lambda: f"ib.{self.pick('sqrt', 'exp', 'log')}({call('abs')}, accuracy={self.pick(*LEVELS)})",
            lambda: f"ib.bitcast(ib.bitcast({operand()}, u{ty[-2:]}) {self.pick('^ 1', '& 0x7FF0', '>> 1')}, {ty})",
            lambda: f'ib.{self.pick("add", "mul")}({operand()}, {operand()}, rounding="{self.pick("up", "zero")}")',
        ]
        return self.pick(*(rich if self.is_rich and self.chance(0.6) else forms))

    def integer_form(self, ty: str, operand: Callable[[], str], call: Callable[..., str]) -> str:
        forms = [
            lambda: f"({operand()} {self.pick('//', '%', '&', '|', '^', '>>', '<<')} {operand()})",
            lambda: f"({operand()} {self.pick('//', '%', '&', '>>', '<<')} {self.pick(1, 2, 3, 7, 8)})",
            lambda: f"({call(self.pick('abs', '-', '~'))})",
            lambda: f"{ty}({operand()} < {operand()})",
        ]
        rich = [
            lambda: f"{ty}({call(f'ib.{self.pick(*INTEGER_FUNCTIONS)}')})",
            lambda: call(f"ib.{self.pick(*INTEGER_PAIRS)}", 2),
            lambda: f"{ty}(ib.cast({operand()}, {self.pick(*INTEGERS)}, saturate=True))",
        ]
        return self.pick(*(rich if self.is_rich and self.chance(0.6) else forms))

    def comparison(self, leaf: Leaf) -> str:
        ty = self.some_type()
        sign = self.pick("<", "<=", ">", ">=", "!=", "==")
        return f"{self.expression(ty, leaf, 0)} {sign} {self.expression(ty, leaf, 0)}"

    def reduction(self, ty: str, term: str, loops: str) -> str:
        """`term` is of the type `ty`, and so is the result. An extremum of no terms stops the kernel."""
        # An exact sum keeps its loop from being vectorized, so it is rare.
        kind = self.pick(*["sum"] * 10, "max", "max", "min", "argmin", "argmax", *["fsum"] * (ty in FLOATS))
        return f"{ty}(ib.{kind}({ty}({term}) {loops}))"

    def made(self, name: str, shape: str, ty: str) -> str:
        fill = f"ib.full(({shape}), 3, {ty})" if self.chance(0.25) else f"ib.zeros(({shape}), {ty})"
        return f"{name} = {fill}"

    def span(self, size: str) -> str:
        """Mostly all of an axis."""
        parts = [f"1, {size}", f"{size} - 1", f"1, {size} - 1", f"{size} // 2", f"s, {size}", f"0, {size}, 2"]
        return size if self.is_regular or self.chance(0.75) else self.pick(*parts, f"{size} - 1, -1, -1")

    def grid(self, axes: Sequence[tuple[str, str]]) -> Lines:
        """The heads of loops over these variables and arguments of `range`: one grid, or one inside another."""
        if len(axes) > 1 and not self.is_regular and self.chance(0.3):
            return self.grid(axes[:1]) + self.grid(axes[1:])
        return [f"for {', '.join(name for name, _ in axes)} in ib.grid({', '.join(f'range({it})' for _, it in axes)}):"]

    def near(self, variable: str, size: str) -> str:
        """An index that is in range if the variable is."""
        offset = self.pick(1, 1, 2, "s")
        wrapped = [f"({variable} + {offset}) % {size}", f"({variable} - {offset}) % {size}"]
        clamped = [f"min({variable} + {offset}, {size} - 1)", f"max({variable} - {offset}, 0)"]
        return self.pick(*wrapped, *clamped, f"{size} - 1 - {variable}", f"{variable} // 2", "0")

"""Kernels with much control flow."""

from dataclasses import dataclass, replace

from random_kernels.writer import USUAL_TYPES, Lines, Writer, array, indented


@dataclass(frozen=True)
class Scope:
    # Variables of type `int` that are in sight.
    counters: tuple[str, ...] = ("i", "j")
    depth: int = 3
    in_loop: bool = False

    def deeper(self) -> "Scope":
        return replace(self, depth=self.depth - 1)

    def with_counter(self, name: str) -> "Scope":
        return Scope((*self.counters, name), self.depth - 1, in_loop=True)


class OneGrid(Writer):
    """One grid, for the vectorizer and the simplifier. It never stops."""

    large = 4000

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.types = sorted({self.ty, self.pick(*USUAL_TYPES), self.pick(*USUAL_TYPES)})
        # Additions that collide limit the schedule, so most kernels add to a private array instead.
        self.collided = self.pick("cells", "private", "private")

    def integer(self, scope: Scope) -> str:
        """An `int` of the kind that range analysis reasons about."""
        if scope.depth <= 0:
            return self.pick(
                *scope.counters, *scope.counters, "s", "n", "m", "1", "3", "int(mn_i16[i, j])", "int(n_u8[j])"
            )
        left, right = self.integer(scope.deeper()), self.integer(scope.deeper())
        constant = self.random.choice([-3, -1, 2, 4, 7])
        with_constant = f"({left} {self.pick('+', '*', '//', '%')} {constant})"
        return self.pick(f"({left} {self.pick('+', '-')} {right})", with_constant, f"min({left}, {right})", left)

    def index(self, scope: Scope, own: str, size: str) -> str:
        anywhere = self.integer(replace(scope, depth=1))
        near = [f"{own} - 1", f"({own} + 1) % {size}", f"min({own} + 1, {size} - 1)", f"{size} - 1 - {own}"]
        return self.pick(own, own, *near, f"{own} // 2", "0", "-1", f"{anywhere} % {size}", f"{anywhere} % {size}")

    def leaf(self, scope: Scope) -> str:
        ty, row, column = self.pick(*self.types), self.index(scope, "i", "m"), self.index(scope, "j", "n")
        loads = [f"{array('mn', ty)}[{row}, {column}]", f"{array('n', ty)}[{column}]"]
        if scope.depth > 0 and self.chance(0.06):
            name = self.fresh_name()
            count = self.pick("3", "k + 1", "19", f"{self.integer(replace(scope, depth=1))} % 5 + 1")
            term = self.leaf(replace(scope.with_counter(name), depth=0))
            return self.reduction(ty, term, f"for {name} in range({count})")
        return self.pick(
            *[f"v_{ty}", *loads] * 2,
            f"{self.pick(*scope.counters)} + {self.integer(replace(scope, depth=1))}",
            f"y_{ty}[i, j]",
            f"private[{self.integer(replace(scope, depth=0))} % 3]",
            f"ends({array('mn', ty)}[{self.pick(row, f':, {column}', f'{row}, j:')}])",
        )

    def number(self, scope: Scope, ty: str) -> str:
        return self.expression(ty, lambda: self.leaf(scope), scope.depth)

    def condition(self, scope: Scope) -> str:
        shallow = replace(scope, depth=1)
        simple = self.pick(
            lambda: self.comparison(lambda: self.leaf(scope)),
            lambda: f"{self.integer(shallow)} {self.pick('<', '<=', '>', '!=', '==')} {self.integer(shallow)}",
            lambda: f"mn_f32[i, {self.index(scope, 'j', 'n')}] > 0",
        )
        if scope.depth <= 0 or self.random.random() < 0.7:
            return simple
        return f"({simple} {self.pick('and', 'or', 'and not')} {self.condition(scope.deeper())})"

    def statement(self, scope: Scope) -> Lines:
        ty, operands = self.pick(*self.types), replace(scope, depth=self.random.randint(1, 2))
        kinds = ["assign", "assign", "store", "private", "collide"]
        kinds += ["if", "if", "for", "while"] * (scope.depth > 0) + ["leave"] * scope.in_loop
        kinds += ["with"] * (self.is_rich and scope.depth > 0)
        match self.pick(*kinds):
            case "assign":
                return [f"v_{ty} {self.pick('=', '+=')} {self.number(operands, ty)}"]
            case "store":
                return [f"y_{ty}[i, j] {self.pick('=', '+=')} {self.number(operands, ty)}"]
            case "private":
                return [f"private[{self.integer(operands)} % 3] = {self.number(operands, 'f32')}"]
            case "collide":
                return [f"{self.collided}[{self.integer(operands)} % 3] += f32({self.leaf(scope)})"]
            case "leave":
                return [f"if {self.condition(operands)}:", f"    {self.pick('break', 'continue')}"]
            case "with":
                return [f"with ib.fp({self.some_settings(model='')}):", *self.block(scope.deeper())]
            case "if":
                otherwise = ["else:", *self.block(scope.deeper())] if self.random.random() < 0.5 else []
                return [f"if {self.condition(operands)}:", *self.block(scope.deeper()), *otherwise]
            case "for":
                name, few = self.fresh_name(), f"{self.integer(operands)} % 4"
                bounds = self.pick("2", "s % 4", few, f"{few}, 4", f"{few}, -1, -1", f"j, j + {few}, 2")
                return [f"for {name} in range({bounds}):", *self.block(scope.with_counter(name))]
            case _:
                name = self.fresh_name()
                head = [f"{name} = 0", f"while {name} < 3 and {self.condition(operands)}:", f"    {name} += 1"]
                return head + self.block(scope.with_counter(name))

    def block(self, scope: Scope, most: int = 3) -> Lines:
        return indented([line for _ in range(self.random.randint(1, most)) for line in self.statement(scope)])

    def body(self) -> Lines:
        arrays = [f"y_{ty} = ib.zeros((m, n), {ty})" for ty in self.types] + ["cells = ib.zeros(3, f32)"]
        start = ["private = ib.zeros(3, f32)", *(f"v_{ty} = {ty}(mn_f32[i, j] * 9)" for ty in self.types)]
        body = [line for _ in range(2) for line in self.block(Scope(depth=self.pick(1, 2, 2, 3)), most=2)]
        end = [f"y_{ty}[i, j] += v_{ty}" for ty in self.types]
        loop = ["for i, j in ib.grid(m, n):", *indented(start), *body, *indented(end)]
        return [*arrays, *loop, f"return {', '.join(f'y_{ty}' for ty in self.types)}, cells"]


class ManyLoops(Writer):
    """Short loops over shared arrays, for the passes on bounds, fills and buffers. It stops for some sizes."""

    rank = 1
    large = 10_000

    def index(self, variable: str) -> str:
        offset = self.pick("1", "2", "s")
        usual = [variable, f"{variable} - {offset}", f"({variable} + {offset}) % m", f"({variable} - {offset}) % m"]
        usual += [f"min({variable} + {offset}, m - 1)", f"max({variable} - {offset}, 0)", f"m - 1 - {variable}"]
        usual += [variable, variable, f"{variable} // 2", "0", "-1", f"-{variable}", f"(2 * {variable}) % m"]
        return self.pick(*usual * 3, f"{variable} + {offset}", f"int(m_u8[{variable}] % 5)", "s")

    def value(self, arrays: list[str], variable: str) -> str:
        first, second = (f"{self.pick(*arrays, 'm_f64')}[{self.index(variable)}]" for _ in range(2))
        guard = self.pick(f"{variable} + 1 < m", f"{variable} >= s", f"m_f64[{variable}] > 0")
        return self.pick(f"{first} * 0.5 + {second}", f"{first} - t", f"{first} if {guard} else {second}", "t + 1")

    def bounds(self) -> str:
        steps = ["m - 1, -1, -1", "0, m, 2", "1, m - 1, 3"]
        return self.pick("m", "m", "m", "m - 1", "1, m", "1, m - 1", "m - s", "s, m", "m // 2", "min(m, 4)", *steps)

    def grid(self, written: str, others: list[str]) -> Lines:
        shifted = self.chance(0.2)
        place = self.pick("j + 1", "m - 1 - j") if shifted else "j"
        store = [f"{written}[{place}] {self.pick('=', '=', '+=')} {self.value(others, 'j')}"]
        if self.chance(0.05):
            store.insert(0, f"assert {self.pick('m_f64[j] != 0', 'j < m', 'j != 40 + s')}")
        if self.random.random() < 0.25:
            store = [f"if {self.pick('m_f64[j] > 0', 'j % 2', 'j < m - 1', 's > 1')}:", *indented(store)]
        return [f"for j in ib.grid(range({self.bounds()})):", *indented(store)]

    def statement(self, arrays: list[str], depth: int) -> Lines:
        written, *others = self.shuffled(arrays)
        match self.pick("grid", "grid", "grid", "range", "scalar", "swap", "sum", *["repeat", "if"] * (depth > 0)):
            case "grid":
                return self.grid(written, others)
            case "range":
                stores = [f"{self.pick(*arrays)}[{self.index('j')}] = {self.value(arrays, 'j')}" for _ in range(2)]
                return [f"for j in range({self.bounds()}):", *indented([*stores, f"t += {written}[0]"])]
            case "scalar":
                return [f"{written}[{self.pick('0', '-1', 's % m')}] += t", f"t = {others[0]}[0] * 0.5"]
            case "swap":
                return [f"{written}, {others[0]} = {others[0]}, {written}"]
            case "sum":
                return [f"t = ib.sum({self.value(arrays, 'p')} for p in range({self.bounds()})) / 64"]
            case "if":
                return [f"if {self.pick('s > 1', 't > 0', 'm % 2')}:", *self.block(arrays, depth - 1)]
            case _:
                fresh = f"fresh{depth}"
                body = self.block([*arrays, fresh], depth - 1)
                return [f"for _{depth} in range({self.pick('s % 4', '2')}):", f"    {fresh} = ib.zeros(m, f64)", *body]

    def block(self, arrays: list[str], depth: int) -> Lines:
        return indented([line for _ in range(self.random.randint(2, 3)) for line in self.statement(arrays, depth)])

    def body(self) -> Lines:
        start = ["u = ib.zeros(m, f64)", "v = ib.full(m, 0.25, f64)", "w = ib.zeros(m, f64)", "t = f64(s)"]
        return [*start, *(line.removeprefix("    ") for line in self.block(["u", "v", "w"], depth=2)), "return u, v, t"]

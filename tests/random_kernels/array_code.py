"""Kernels of NumPy's whole-array statements."""

from random_kernels.writer import FLOATS, Lines, Writer, array, nested

# Each group's slices have one length.
SLICES = [[":"], [":", "::-1"], ["1:", ":-1"], ["1:-1", "2:", ":-2"], ["::2", "::-2"]]


class ArrayCode(Writer):
    """Temporaries to fuse, and assignments whose sides overlap. Only a rich one has sums, sorts and complex numbers."""

    large = 50_000

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.ty = self.pick("f32", "f32", "f64", "f64", "i32", "i64", "u8")
        self.arrays = ["u", "v", array("mn", self.ty, 9)]

    def whole(self) -> str:
        """An array of m by n."""
        ty, name, axis = self.ty, self.pick(*self.arrays), self.pick(0, 1)
        others = [
            f"{array('nm', ty)}.T",
            f"{array('mn', self.pick('f32', 'i16', 'u8') if ty in FLOATS else 'i16')}.astype({ty})",
            f"np.roll({name}, {self.pick(1, -2, 's')}, axis={axis})",
            f"np.flip({name}, {axis})",
            f"np.outer({array('m', ty)}, {array('n', ty)})",
            f"np.cumsum({name}, axis={axis}).astype({ty})",
            f"np.{self.pick('triu', 'tril')}({name})",
            f"np.concatenate(({name}[:, 1:], {name}[:, :1]), axis=1)",
            f"{name}.ravel()[::-1].reshape(m, n)",
            f"{name}[{array('m', 'i32')} % m]",
            f"({name} - np.max(np.abs({name}), axis={axis}, keepdims=True))",
        ]
        sums = [
            f"({name} - np.{self.pick('sum', 'mean')}({name}, axis={axis}, keepdims=True)).astype({ty})",
            f"({array('mk', ty)} @ {self.pick(array('kn', ty), array('nk', ty) + '.T')})",
        ]
        rich = [*sums * 3, f"ib.strict(np.sort({name}, axis={axis}))"]
        if ty in FLOATS:
            product = f"(({name} + 1j * v) {self.pick('*', '/')} np.conj(u - 2j))"
            rich += [f"{product}.{self.pick('real', 'imag')}.astype({ty})", f"np.abs({product}).astype({ty})"]
        return self.pick(*others, *rich * self.is_rich) if self.chance(0.3) else name

    def value(self, cuts: tuple[list[str], list[str]], depth: int) -> str:
        rows, columns = (self.pick(*group) for group in cuts)
        if depth <= 0:
            return self.whole() + f"[{rows}, {columns}]" * ((rows, columns) != (":", ":"))
        first, second, third = (self.value(cuts, depth - self.pick(1, 1, 2)) for _ in range(3))
        lower = [f"{array('n', self.ty)}[{columns}]", f"{array('m', self.ty)}[{rows}, None]", "t", "3", "u[0, -1]"]
        forms = [f"({first} {self.pick('+', '-', '*')} {self.pick(second, second, self.pick(*lower))})"] * 5
        forms += [f"np.where({first} < {second}, {third}, {self.pick(first, 't')})", f"np.abs({first})"]
        forms += [f"np.sqrt(np.abs({first}))", f"({first} / 3)"] if self.ty in FLOATS else [f"({first} // 3)"]
        return self.pick(*forms)

    def statement(self) -> Lines:
        cuts, whole, name = (self.pick(*SLICES), self.pick(*SLICES)), ([":"], [":"]), self.pick(*self.arrays)
        part, depth = f"{name}[{self.pick(*cuts[0])}, {self.pick(*cuts[1])}]", self.pick(0, 1, 1, 2)
        sign, kept = self.pick("=", "=", "+=", "-="), self.fresh_name("kept")
        element = f"{name}[{self.pick(0, -1)}, {self.pick(0, -1)}]"
        return self.pick(
            *[lambda: [f"{part} {sign} {self.value(cuts, depth)}"]] * 4,
            *[lambda: [f"{self.pick('u', 'v')} = {self.value(whole, depth)} * 1"]] * 2,
            # A temporary or a view, whose operands may change before it is used.
            *[lambda: [f"{kept} = {self.value(cuts, depth)}", *self.statement(), f"{part} {sign} {kept}"]] * 2,
            lambda: [f"{name}[{self.whole()} > t] = {self.pick('t', '1')}"],
            lambda: [
                f"{kept} = {self.whole()} > t",
                f"{kept} {self.pick('&=', '|=', '^=')} {self.pick('~', '')}({self.whole()} < 1)",
                f"{name}[{kept}] {sign} {self.pick(*self.arrays)}[{kept}]",
            ],
            lambda: [f"{name}[:, 0] = {self.pick(*self.arrays)}[::-1, -1]"],
            lambda: [f"t = {self.ty}(ib.sum({self.value(cuts, depth)}))"],
            lambda: [self.pick(f"{element} = t", f"t = {element}")],
            lambda: ["u, v = v, u"],
        )

    def body(self) -> Lines:
        start = [f"u = {array('mn', self.ty)}.copy()", self.made("v", "m, n", self.ty), f"t = {self.ty}(1)"]
        steps = [line for _ in range(self.random.randint(1, 3)) for line in self.statement()]
        around = self.pick([], [], ["for _ in range(s):"], ["if s != 1:"])
        return [*start, *nested(around, steps), *self.statement(), self.pick("return u, v, t", "return v, t")]

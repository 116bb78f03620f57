"""Element types, sizes, and the array types that annotations make of them."""

from __future__ import annotations

import builtins
import functools
import operator
import unicodedata
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from isobit.errors import ArgumentError, CompileError


class Size:
    """The length of an axis: a name from `dims`, or a sum or product of those and integers."""

    def __init__(self, *parts: Size | int | str) -> None:
        """A name, or two operands around `+` or `*`."""
        self.parts = parts

    def _with(self, symbol: str, other: Size | int) -> Size:
        return Size(self, symbol, other if isinstance(other, Size) else operator.index(other))

    def __add__(self, other: Size | int) -> Size:
        return self._with("+", other)

    def __mul__(self, other: Size | int) -> Size:
        return self._with("*", other)

    def _refuse(self, _: object) -> NoReturn:
        raise CompileError("a size in an annotation may use only `+` and `*`\nhelp: give the smaller size its own name")

    __sub__ = __rsub__ = __floordiv__ = __rfloordiv__ = __truediv__ = __rtruediv__ = __mod__ = __pow__ = _refuse
    __radd__ = __add__
    __rmul__ = __mul__

    def evaluate(self, sizes: Mapping[str, int]) -> int:
        if len(self.parts) == 1:
            return sizes[str(self)]
        left, right = (it.evaluate(sizes) if isinstance(it, Size) else int(it) for it in self.parts[::2])
        return left + right if self.parts[1] == "+" else left * right

    def __repr__(self) -> str:
        return str(self.parts[0]) if len(self.parts) == 1 else f"({' '.join(map(str, self.parts))})"


def dims(names: str) -> Any:
    """Declares sizes for annotations, as in `m, n = dims("m n")`. In a kernel's body, each is an `int`."""
    # Python spells its own names in this form, those of keyword arguments too.
    sizes = tuple(Size(name) for name in unicodedata.normalize("NFKC", names).replace(",", " ").split())
    for size in sizes:
        if not str(size).isidentifier():
            raise ArgumentError(f"`{size}` cannot name a size; use a name that a variable could have")
    return sizes[0] if len(sizes) == 1 else sizes


class ElementType:
    """A type of numbers. `f32(x)` converts, `f32[m, n]` is an array's type, and NumPy takes it as a dtype."""

    def __init__(self, name: str, numpy_name: str) -> None:
        self.name = name
        self.numpy_name = numpy_name

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        if self.name != "bf16":
            return np.dtype(self.numpy_name)
        import ml_dtypes

        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return dtype

    def __call__(self, value: Any) -> Any:
        """Converts a number or an array, by the contract."""
        import isobit

        if self in (c64, c128):
            return np.asarray(value).astype(self.dtype)[()]
        return isobit.cast(value, self)

    def __getitem__(self, shape: Any) -> ArrayType:
        return ArrayType(self, shape if isinstance(shape, tuple) else (shape,))

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name


class ArrayType:
    """An annotation such as `f32[m, 3]`."""

    def __init__(self, element: ElementType, shape: tuple[Any, ...]) -> None:
        self.element = element
        self.shape = shape

    def __repr__(self) -> str:
        return f"{self.element}[{', '.join(map(repr, self.shape))}]"


bool = ElementType("bool", "bool")
i8, i16, i32, i64 = (ElementType(f"i{bits}", f"int{bits}") for bits in (8, 16, 32, 64))
u8, u16, u32, u64 = (ElementType(f"u{bits}", f"uint{bits}") for bits in (8, 16, 32, 64))
f16, f32, f64 = (ElementType(f"f{bits}", f"float{bits}") for bits in (16, 32, 64))
bf16 = ElementType("bf16", "bfloat16")
c64, c128 = (ElementType(f"c{bits}", f"complex{bits}") for bits in (64, 128))

BY_NAME = {it.name: it for it in (bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128)}


@functools.lru_cache
def element_of(dtype: np.dtype[Any]) -> ElementType | None:
    return next((it for it in BY_NAME.values() if it.numpy_name == dtype.name), None)


def is_numpy_type(value: object) -> builtins.bool:
    return isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic))

"""Functions of numbers, applied to arrays as NumPy's ufuncs are. Each type and layout gets a small kernel."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from isobit._arguments import WEAK, as_array, check_outputs, outputs, plain, view
from isobit._arrays import ARRAYS, Array, Shape, is_dask, merge_axes, restride
from isobit._generated import as_argument_error, generate, listed, remember
from isobit._homes import Home, home_of, note_written
from isobit._isobit import QuickFunction, line_types, zeros
from isobit._kernel import Compiled, Kernel
from isobit._options import Configurable
from isobit._python import BLOCKS
from isobit._types import BY_NAME, ElementType, element_of
from isobit.errors import ArgumentError, CompileError

#: The names that generated text has for itself.
_TAKEN = re.compile(r"isobit|helper|result|bool|int|float|complex|(n|i|x|out)\d+")


class Formula(NamedTuple):
    """A call, without its operands."""

    #: With `{0}` for the first operand.
    text: str
    #: The operands' names, for messages.
    names: tuple[str, ...]
    #: The operands that it takes as whole arrays.
    whole: frozenset[int] = frozenset()
    #: The arguments of each `with fp(…)` around it.
    blocks: tuple[str, ...] = ()
    #: The operands that meet in one type.
    alike: frozenset[int] = frozenset()

    def parameters(self, operands: Sequence[Any]) -> tuple[list[str], list[str]]:
        """Each operand's name in a kernel, and its declaration, by which a call refuses an `int` that does not fit."""
        names = [it if it.isidentifier() and not _TAKEN.fullmatch(it) else f"x{i}" for i, it in enumerate(self.names)]
        types = {getattr(operands[i], "dtype", None) for i in self.alike if type(operands[i]) is not int}
        dtype, declared = types.pop() if len(types) == 1 else None, list(names)
        for place in self.alike if dtype is not None and dtype.kind in "iu" else ():
            declared[place] += f": isobit.{element_of(dtype)}" if type(operands[place]) is int else ""
        return names, declared

    def samples(self, operands: Sequence[Any]) -> tuple[Any, ...]:
        """With a number for each array that broadcasts."""
        is_spread = [isinstance(it, ARRAYS) and i not in self.whole for i, it in enumerate(operands)]
        return tuple(it.dtype.type(0) if spread else it for it, spread in zip(operands, is_spread, strict=True))

    def statement(self, start: str, operands: Iterable[str], indent: int = 0) -> list[str]:
        lines = [*(f"with isobit.fp({block}):" for block in self.blocks), start + self.text.format(*operands)]
        return ["    " * (indent + depth) + line for depth, line in enumerate(lines)]


class Typed(NamedTuple):
    """A formula for one choice of types."""

    formula: Formula
    #: Applies it once.
    kernel: Kernel
    results: list[ElementType]
    compiled: Compiled
    returns_arrays: bool


class Broadcasting(QuickFunction, Configurable):
    """A call takes numbers, or arrays, which broadcast, and `out`: an array or a tuple, for the results."""

    __name__: str
    #: Whether Python's own numbers give one of Python's own.
    _keeps_weak = True

    def _forget(self) -> None:
        self._kernels: dict[Any, Kernel] = {}
        self._typed: dict[Any, Typed] = {}
        #: By `line_types`.
        self._lines: dict[int, Compiled] = {}

    def _formula(self, args: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Formula, list[Any]]:
        """And its operands."""
        raise NotImplementedError

    def _take_out(self, named: dict[str, Any]) -> Any:
        return named.pop("out", None)

    def _call(self, /, *args: Any, **named: Any) -> Any:
        out = self._take_out(named)
        types = None if named or BLOCKS.get() else line_types(args, out)
        formula, operands = self._formula(args, named)
        formula = formula._replace(blocks=BLOCKS.get())
        if any(map(is_dask, operands)):
            from isobit import _dask

            return _dask.elementwise(self, formula, operands, out)
        if types is not None and len(operands) == len(args):
            typed = self._type(formula, operands)
            if len(typed.results) == 1 and not typed.formula.whole and not typed.returns_arrays:
                kernel = remember(self._kernels, (types, *typed.results), partial(self._line, typed, operands))
                line = self._lines[types] = kernel._current()
                return line.program.call(args, out)
        return self._apply(formula, operands, out)

    def _apply(self, formula: Formula, operands: Sequence[Any], out: Any = None) -> Any:
        given = {} if out is None else outputs(out)
        named = list(zip(formula.names, map(as_array, operands), strict=True))
        home = home_of(dict(named) | given)
        views = [plain(name, it, home) for name, it in named]
        results = self._apply_views(formula, views, home, {name: view(name, it, home) for name, it in given.items()})
        if given:
            # A helper may return numbers beside the arrays that `out` takes.
            arrays, has_numbers = iter(given.values()), len(results) > len(given)
            results = tuple(it if has_numbers and not it.ndim else next(arrays) for it in results)
            for array in given.values():
                note_written(array)
        elif self._keeps_weak and all(type(it) in WEAK for it in views):
            results = tuple(it.item() if it.dtype in WEAK and not it.ndim else it for it in results)
        else:
            results = tuple(map(home.adopt, results))
        return results[0] if len(results) == 1 else results or None

    def _apply_views(
        self, formula: Formula, operands: Sequence[Any], home: Home, out: Mapping[str, Array]
    ) -> tuple[Any, ...]:
        typed = self._type(formula, operands)
        spread = {i: it for i, it in enumerate(operands) if isinstance(it, ARRAYS) and i not in typed.formula.whole}
        if not spread and (typed.returns_arrays or not out):
            where = home if typed.formula.whole or out else Home()
            return typed.kernel._run(where, tuple(operands), tuple(out.values()) or None, [])
        if typed.returns_arrays:
            name = formula.names[next(iter(spread))]
            raise ArgumentError(f"{self.__name__} returns an array, so it cannot take each element of `{name}`")
        shape = broadcast_shape(
            [
                *((formula.names[i], it.shape) for i, it in spread.items()),
                *((name, it.shape) for name, it in out.items()),
            ]
        )
        if out:
            check_outputs(out, typed.results, shape)
        results = tuple(out.values()) or tuple(_empty(home, shape, it, spread.values()) for it in typed.results)

        # The loops follow the first result's memory.
        strides = [_broadcast_strides(it, shape) for it in (*results, *spread.values())]
        order = sorted(range(len(shape)), key=lambda axis: -abs(strides[0][axis]))
        sizes, steps, _ = merge_axes(
            [shape[i] for i in order], [[it[i] for i in order] for it in strides], [0] * len(shape)
        )
        sizes, steps = sizes or [1], [it or [0] for it in steps]
        written = [restride(it, sizes, step) for it, step in zip(results, steps, strict=False)]
        arguments, axes = list(operands), {}
        for (place, array), step in zip(spread.items(), steps[len(results) :], strict=True):
            axes[place] = tuple(i for i, it in enumerate(step) if it or not sizes[i] or not results) or (0,)
            arguments[place] = restride(array, [sizes[i] for i in axes[place]], [step[i] for i in axes[place]])
        key = typed.formula, len(sizes), *axes.items(), *(it.dtype for it in spread.values()), *typed.results
        kernel = remember(self._kernels, key, lambda: self._loop(typed, arguments, axes, len(sizes)))
        kernel._run(home, (*arguments, *written), None, [])
        return results

    def _type(self, formula: Formula, operands: Sequence[Any]) -> Typed:
        key = formula, *((it.dtype, it.ndim) if isinstance(it, ARRAYS) else type(it) for it in operands)
        typed = remember(self._typed, key, lambda: self._find_types(formula, operands))
        if not typed.compiled.snapshot.is_current():
            typed = self._typed[key] = self._find_types(formula, operands)
        return typed

    def _find_types(self, formula: Formula, operands: Sequence[Any]) -> Typed:
        names, declared = formula.parameters(operands)
        kernel = self._generate(declared, formula.statement("return ", names))
        compiled = kernel._current()
        try:
            results = compiled.program.result_types(formula.samples(operands))
        except CompileError as error:
            raise self._blamed(error, formula) from None
        return Typed(formula, kernel, [BY_NAME[it] for it, _ in results], compiled, any(it for _, it in results))

    def _blamed(self, error: CompileError, formula: Formula) -> Exception:
        return as_argument_error(error, formula.names)

    def _generate(self, parameters: Iterable[str], body: Iterable[str]) -> Kernel:
        return generate(self.__name__, parameters, body, self._using, self)

    def _loop(self, typed: Typed, operands: Sequence[Any], axes: Mapping[int, Shape], rank: int) -> Kernel:
        """Writes its last parameters. An operand has only the `axes` along which it changes."""
        parameters, elements = _spell(typed.formula, operands, axes)
        sizes, indices = listed("n", range(rank)), listed("i", range(rank))
        parameters += [f"out{i}: isobit.{it}[{sizes}]" for i, it in enumerate(typed.results)]
        stores = ", ".join(f"out{i}[{indices}]" for i in range(len(typed.results)))
        body = typed.formula.statement(stores and f"{stores} = ", elements, indent=1)
        return self._generate(parameters, [f"for {indices} in isobit.grid({sizes}):", *body])

    def _line(self, typed: Typed, operands: Sequence[Any]) -> Kernel:
        """Takes the caller's own arguments, and returns its result."""
        parameters, elements = _spell(
            typed.formula, operands, {i: (0,) for i, it in enumerate(operands) if isinstance(it, ARRAYS)}
        )
        loop = ["for i0 in isobit.grid(n0):", *typed.formula.statement("result[i0] = ", elements, indent=1)]
        return self._generate(
            parameters, [f"result = isobit.zeros(n0, isobit.{typed.results[0]})", *loop, "return result"]
        )


def _spell(formula: Formula, operands: Sequence[Any], axes: Mapping[int, Shape]) -> tuple[list[str], list[str]]:
    """Each operand as a parameter, and inside the loop."""
    elements, parameters = formula.parameters(operands)
    for place, own in axes.items():
        parameters[place] += f": isobit.{element_of(operands[place].dtype)}[{listed('n', own)}]"
        elements[place] += f"[{listed('i', own)}]"
    return parameters, elements


def broadcast_shape(shapes: Sequence[tuple[str, Shape]]) -> Shape:
    shape = shapes[0][1]
    for name, own in shapes[1:]:
        try:
            shape = shape if own == shape else np.broadcast_shapes(shape, own)
        except ValueError:
            raise ArgumentError(f"`{name}` has the shape {own}, which does not broadcast with {shape}") from None
    return shape


def _broadcast_strides(array: Array, shape: Shape) -> list[int]:
    own = (0 if size == 1 else stride for size, stride in zip(array.shape, array.strides, strict=True))
    return [*[0] * (len(shape) - array.ndim), *own]


def _empty(home: Home, shape: Shape, element: ElementType, operands: Iterable[Array]) -> Array:
    """In Fortran's order where the operands are."""
    flags = [it.flags for it in operands if isinstance(it, np.ndarray) and it.ndim > 1]
    if flags and all(it.f_contiguous for it in flags) and not all(it.c_contiguous for it in flags):
        return zeros(shape[::-1], element.dtype).T
    return home.empty(shape, element.dtype)


def copy(array: Array, home: Home) -> Array:
    """In row-major order, on the same device."""
    from isobit._functions import cast

    result = home.empty(array.shape, array.dtype)
    cast._apply_views(Formula("{0}", ("x",)), [array], home, {"out": result})
    return result

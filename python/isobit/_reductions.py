"""`sum` and the other reductions, over arrays and generators."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from isobit._arguments import WEAK, as_array, check_outputs, view
from isobit._arrays import Array, Shape, is_dask, merge_axes, restride
from isobit._generated import as_argument_error, constant, generate, listed, remember
from isobit._homes import Home, home_of, note_written
from isobit._kernel import Kernel
from isobit._options import Builtin
from isobit._types import BY_NAME, ElementType, element_of
from isobit.errors import ArgumentError, CompileError

Axis = int | Sequence[int] | None


class Reduction(Builtin):
    """One of isobit's reductions. Terms count in row-major order, and each result is reduced by itself."""

    def __init__(self, name: str, summary: str) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__ = f"{name}(terms, /, axis=None, dtype=None, out=None, keepdims=False)\n\n{summary}"
        self._forget()

    def _forget(self) -> None:
        self._kernels: dict[Any, Kernel] = {}
        self._results: dict[Any, ElementType] = {}

    def __call__(
        self, terms: Any, /, axis: Axis = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Any:
        """Reduces along `axis`, which may be several, or else over all terms. `dtype` converts each term first."""
        if isinstance(terms, Iterator) and axis is None and out is None and not keepdims:
            return self._of_list(list(terms), dtype)
        keyword = "" if dtype is None else f", dtype={constant('dtype', dtype)}"
        if is_dask(terms):
            from isobit import _dask

            return _dask.reduce(self, terms, axes_of(axis, terms.ndim), dtype, out, keepdims)
        terms = np.asarray(terms) if isinstance(terms, WEAK) else as_array(terms)
        home = home_of({"terms": terms})
        array = view("terms", terms, home)
        axes = axes_of(axis, array.ndim)
        element = self._result_type(array.dtype, keyword)
        self._check_count(math.prod(array.shape[it] for it in axes))
        shape = reduced_shape(array.shape, axes, keepdims)
        if not shape and out is None:
            sizes, (steps,), _ = merge_axes(array.shape, [array.strides], [0] * array.ndim)
            (result,) = self._whole(keyword)._run(home, (restride(array, sizes or [1], steps or [0]),), None, [])
            is_position = self.__name__.startswith("arg") and type(home) is Home
            return int(result) if is_position else home.adopt(result)

        result = home.empty(shape, element.dtype) if out is None else view("out", out, home)
        check_outputs({"out": result}, [element], shape)
        own = iter(it for place, it in enumerate(result.strides) if not (keepdims and place in axes))
        self._along(home, array, result, [0 if it in axes else next(own) for it in range(array.ndim)], axes, keyword)
        note_written(out)
        return home.adopt(result) if out is None else out

    def _check_count(self, count: float) -> None:
        if count == 0 and not self.__name__.endswith("sum"):
            raise ArgumentError(f"`terms` is empty, and {self.__name__} needs at least one term")

    def _of_list(self, terms: list[Any], dtype: Any) -> Any:
        """As a kernel types them: Python's own numbers take the type of the others."""
        if terms and isinstance(terms[0], tuple):
            return tuple(self._of_list(list(members), dtype) for members in zip(*terms, strict=True))
        samples = {type(it): it for it in terms} or {float: 0.0}
        if any(np.ndim(it) for it in samples.values()):
            raise ArgumentError("a generator's terms must be numbers; stack the arrays, and give `axis=0`")
        result = self(np.array(terms, np.result_type(*samples.values())), dtype=dtype)
        is_weak = dtype is None and all(it in WEAK for it in samples) and isinstance(result, np.generic)
        return result.item() if is_weak else result

    def _whole(self, keyword: str) -> Kernel:
        body = [f"return isobit.{self.__name__}(terms{keyword})"]
        return remember(self._kernels, keyword, lambda: generate(self.__name__, ["terms"], body, self._using))

    def _result_type(self, dtype: np.dtype[Any], keyword: str) -> ElementType:
        def find() -> ElementType:
            compiled = self._whole(keyword)._current()
            try:
                return BY_NAME[compiled.program.result_types((np.zeros(1, dtype),))[0][0]]
            except CompileError as error:
                raise as_argument_error(error, ["terms"]) from None

        return remember(self._results, (dtype, keyword), find)

    def _along(self, home: Home, array: Array, out: Array, out_strides: list[int], axes: Shape, keyword: str) -> None:
        """`out_strides` has one for each of the array's axes."""
        # Reduced axes come last, so that each kind merges as far as it can.
        order = [*(it for it in range(array.ndim) if it not in axes), *axes]
        strides = [[own[it] for it in order] for own in (array.strides, out_strides)]
        sizes, (steps, out_steps), kinds = merge_axes(
            [array.shape[it] for it in order], strides, [it in axes for it in order]
        )
        if all(kinds):
            sizes, steps, out_steps, kinds = [1, *sizes], [0, *steps], [0, *out_steps], [False, *kinds]
        if not any(kinds):
            sizes, steps, kinds = [*sizes, 1], [*steps, 0], [*kinds, True]
        kept, every = range(kinds.count(False)), range(len(kinds))

        def write() -> Kernel:
            parameters = [
                f"terms: isobit.{element_of(array.dtype)}[{listed('n', every)}]",
                f"out: isobit.{element_of(out.dtype)}[{listed('n', kept)}]",
            ]
            clauses = "".join(f" for i{it} in range(n{it})" for it in every[len(kept) :])
            call = f"isobit.{self.__name__}((terms[{listed('i', every)}]{clauses}){keyword})"
            body = [
                f"for {listed('i', kept)} in isobit.grid({listed('n', kept)}):",
                f"    out[{listed('i', kept)}] = {call}",
            ]
            return generate(self.__name__, parameters, body, self._using)

        kernel = remember(self._kernels, (array.dtype, keyword, kept, every), write)
        views = restride(array, sizes, steps), restride(out, sizes[: len(kept)], out_steps[: len(kept)])
        kernel._run(home, views, None, [])


def axes_of(axis: Axis, rank: int) -> Shape:
    """From 0, in ascending order."""
    if axis is None:
        return tuple(range(rank))
    try:
        given = [operator.index(it) for it in (axis if isinstance(axis, Sequence) else [axis])]
    except TypeError:
        raise ArgumentError(f"`axis` must be an int or a tuple of them, not {axis!r}") from None
    if any(not -rank <= it < rank for it in given) or len({it % rank for it in given}) < len(given):
        raise ArgumentError(f"`axis` is {axis}, but must name different axes among the array's {rank}")
    return tuple(sorted(it % rank for it in given))


def reduced_shape(shape: Shape, axes: Shape, keepdims: bool) -> Shape:
    return tuple(1 if place in axes else it for place, it in enumerate(shape) if keepdims or place not in axes)

"""Helpers, as Python calls them."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from isobit import _python
from isobit._arguments import as_array, bind, outputs, plain, view
from isobit._arrays import ARRAYS, is_dask
from isobit._elementwise import Broadcasting, Formula, Typed
from isobit._generated import constant
from isobit._homes import Home
from isobit._kernel import Compilable
from isobit._types import ArrayType, ElementType
from isobit.errors import ArgumentError, CompileError


class Func(Broadcasting, Compilable):
    """A function under `@func`: a helper for kernels. Called from Python, it broadcasts over arrays."""

    _role = "func"

    def __init__(self, *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        self._forget()

    def _forget(self) -> None:
        Compilable._forget(self)
        Broadcasting._forget(self)

    def _take_out(self, named: dict[str, Any]) -> Any:
        return self._take_keyword(named, "out")

    def _bind(self, args: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
        bound, sizes = bind(self, args, named)
        for name, _ in sizes:
            raise ArgumentError(f"{self.__name__} has no parameter `{name}`; it has {', '.join(bound)}")
        for name in bound.keys() - self._defaults().keys():
            if bound[name] is ...:
                raise ArgumentError(f"`{name}` has no argument and no default")
        return {name: it for name, it in bound.items() if it is not ...}

    def _formula(self, args: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Formula, list[Any]]:
        annotations, names, operands, whole = self._evaluated_annotations(), [], list[Any](), set()

        def spell(name: str, value: Any) -> str:
            if type(value) is tuple:
                return "(" + "".join(spell(f"{name}[{i}]", it) + ", " for i, it in enumerate(value)) + ")"
            if value is None or isinstance(value, ElementType | type | np.dtype):
                return constant(name, value)
            if isinstance(annotations.get(name), ArrayType):
                whole.add(len(operands))
            names.append(name)
            operands.append(value)
            return f"{{{len(operands) - 1}}}"

        bound = self._bind(args, named).items()
        texts = [
            spell(name, it) if i < len(args) else f"{name}={spell(name, it)}" for i, (name, it) in enumerate(bound)
        ]
        return Formula(f"helper({', '.join(texts)})", tuple(names), frozenset(whole)), operands

    def _find_types(self, formula: Formula, operands: Sequence[Any]) -> Typed:
        """A parameter with no annotation is meant for a whole array, if the helper indexes or reduces it."""
        arrays = frozenset(place for place, it in enumerate(operands) if isinstance(it, ARRAYS))
        if not arrays <= formula.whole:
            with contextlib.suppress(CompileError, ArgumentError):
                typed = super()._find_types(formula, operands)
                if not typed.compiled.program.reduces_a_number(formula.samples(operands)):
                    return typed
            with contextlib.suppress(CompileError, ArgumentError):
                return super()._find_types(formula._replace(whole=arrays), operands)
        return super()._find_types(formula, operands)

    def _blamed(self, error: CompileError, formula: Formula) -> Exception:
        is_generated = error.location and error.location[0].startswith("<isobit: ")
        return super()._blamed(error, formula) if is_generated else error


class PythonFunc(Func):
    """A helper under `ISOBIT_PYTHON=1`."""

    def _call(self, /, *args: Any, **named: Any) -> Any:
        out = self._take_out(named)
        given, sizes = self._bind(args, named), _python.SIZES.get()
        if sizes is not None:
            return _python.run(self, given, sizes)
        if any(map(is_dask, given.values())):
            return super()._call(*args, **named, **{} if out is None else {"out": out})
        with _python.with_options(self._using):
            result = self._for_each(given, self._takes_whole_arrays(args, named))
        if out is None:
            return result
        results, arrays = list(result) if type(result) is tuple else [result], outputs(out)
        places = [place for place, it in enumerate(results) if np.ndim(it) or len(results) == len(arrays)]
        for place, (name, array) in zip(places, arrays.items(), strict=True):
            np.copyto(np.asarray(view(name, array, Home())), results[place], casting="no")
            results[place] = array
        return tuple(results) if type(result) is tuple else results[0]

    def _takes_whole_arrays(self, args: tuple[Any, ...], named: Mapping[str, Any]) -> bool:
        """As the compiler decides, if it can read a body that is being debugged."""
        try:
            formula, operands = self._formula(args, named)
            views = [plain(name, as_array(it), Home()) for name, it in zip(formula.names, operands, strict=True)]
            return self._type(formula, views).formula.whole != formula.whole
        except (CompileError, ArgumentError):
            return False

    def _for_each(self, given: Mapping[str, Any], are_whole: bool) -> Any:
        annotations = self._evaluated_annotations()
        arrays = {name: np.asarray(it) for name, it in given.items() if type(it) is not tuple and np.ndim(it)}
        spread = {name: it for name, it in arrays.items() if not isinstance(annotations.get(name), ArrayType)}
        whole = {**given, **arrays}
        if are_whole or not spread:
            return _python.run(self, whole, {})
        shape = np.broadcast_shapes(*(it.shape for it in spread.values()))
        spread = {name: np.broadcast_to(it, shape) for name, it in spread.items()}
        try:
            each = [
                _python.run(self, whole | {name: it[at] for name, it in spread.items()}, {}) for at in np.ndindex(shape)
            ]
        except (TypeError, IndexError):
            # As in `_find_types`.
            return _python.run(self, whole, {})
        if each and type(each[0]) is tuple:
            return tuple(np.reshape(members, shape) for members in zip(*each, strict=True))
        return np.reshape(each, shape)


HELPER = PythonFunc if _python.IS_ON else Func

"""A function as the compiler needs it: its text, its settings, and where its names are bound."""

import contextlib
import dis
import functools
import sys
from collections.abc import Mapping
from types import CodeType, FunctionType
from typing import Any, Self

from isobit import _source
from isobit._source import Source
from isobit._values import Unusable
from isobit.errors import ArgumentError, CompileError


class Definition:
    """What `@kernel` and `@func` make. Called, one of these is a `Kernel` or a `Func`."""

    __name__: str
    __qualname__: str
    #: The name of the decorator, or `None` for a plain function.
    _role: str | None = None

    def __init__(
        self,
        function: FunctionType,
        settings: Mapping[str, Any],
        source: Source | None = None,
        around: Mapping[str, Any] | None = None,
    ) -> None:
        """`around` are the local variables where the function is defined, for annotations that are strings."""
        if not isinstance(function, FunctionType):
            raise ArgumentError(f"a kernel or helper is a function that `def` made, not {function!r}")
        functools.update_wrapper(self, function, updated=())  # type: ignore[arg-type]
        self.__wrapped__: FunctionType = function
        self._settings = dict(settings)
        self._code, self._source = function.__code__, source
        self._annotations = {name: _evaluated(it, function, around) for name, it in function.__annotations__.items()}
        # The file may be edited before the first call. What is wrong with it can wait until then.
        with contextlib.suppress(Unusable):
            self._find_source()

    def _find_source(self) -> Source:
        # IPython's autoreload gives old functions new code.
        if self._source is None or self._code is not self.__wrapped__.__code__:
            self._source, self._code = _source.find(self.__wrapped__), self.__wrapped__.__code__
        return self._source

    def _evaluated_annotations(self) -> dict[str, Any]:
        names = self.__wrapped__.__globals__
        return {name: eval(it, names) if isinstance(it, str) else it for name, it in self._annotations.items()}

    def _parameters(self) -> tuple[str, ...]:
        code = self.__wrapped__.__code__
        return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

    def _take_keyword(self, named: dict[str, Any], name: str, default: Any = None) -> Any:
        """Removes one of isobit's own keywords from a call. A parameter of that name wins."""
        return default if name in self._parameters() else named.pop(name, default)

    def _refusal(self, problem: Unusable) -> CompileError:
        code = self.__wrapped__.__code__
        message = f"`{self.__name__}` {problem.args[0]}\nhelp: {problem.args[1]}"
        return CompileError(message, (code.co_filename, code.co_firstlineno, 1))

    def _defaults(self) -> dict[str, Any]:
        function = self.__wrapped__
        positional = self._parameters()[: function.__code__.co_argcount]
        trailing = zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False)
        return dict(trailing) | (function.__kwdefaults__ or {})

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name if another process can import it. Otherwise as its text, with the values that it refers to."""
        from isobit import _pickle

        module = sys.modules.get(self.__module__) if self.__module__ != "__main__" else None
        return self.__qualname__ if getattr(module, self.__qualname__, None) is self else _pickle.by_value(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<isobit.{self._role} {self.__qualname__}>"


def _evaluated(annotation: Any, function: FunctionType, around: Mapping[str, Any] | None) -> Any:
    """A string that names something later in its module stays a string, and is tried again when it is needed."""
    if isinstance(annotation, str):
        with contextlib.suppress(NameError):
            return eval(annotation, function.__globals__, around or {})
    return annotation


@functools.lru_cache
def global_names(code: CodeType) -> frozenset[str]:
    """Those that it reads, in its generators too."""
    own = {it.argval for it in dis.get_instructions(code) if it.opname == "LOAD_GLOBAL"}
    return frozenset(own.union(*(global_names(it) for it in code.co_consts if isinstance(it, CodeType))))

"""Kernels and helpers that no other process could import, such as a notebook's, pickled as text and values."""

import importlib
import io
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from isobit import _source
from isobit._definition import Definition, global_names
from isobit._isobit import ABSENT
from isobit._options import Using
from isobit._scope import place_of, value_at
from isobit._values import LIBRARIES, Unusable
from isobit.errors import Error

#: Stored pickles name `restore`, `fill` and `builtin`, so those keep their names and read every version. They also hold
#: the classes of `_types` with their attributes.
VERSION = 1


def by_value(definition: Definition) -> tuple[Any, ...]:
    function = definition.__wrapped__
    try:
        source = definition._find_source()
    except Unusable as problem:
        raise definition._refusal(problem) from None
    mentioned, used = _names_in(function.__code__), {*global_names(function.__code__), *function.__code__.co_freevars}
    values = {name: value_at(*place_of(name, function)) for name in sorted(used)}
    state = {
        "names": {name: _portable(value, mentioned) for name, value in values.items() if value is not ABSENT},
        "annotations": definition._evaluated_annotations(),
        "defaults": function.__defaults__,
        "keyword_defaults": function.__kwdefaults__,
        "using": getattr(definition, "_using", Using())._asdict(),
    }
    lines = _lines(source.text())[source.first - 1 :]
    made_from = (VERSION, definition._role, source.path, source.first, "".join(lines), definition._settings)
    # The names come second, since they may lead back to the function.
    return restore, made_from, state, None, None, fill


def _lines(text: str) -> tuple[str, ...]:
    """As Python counts them: `splitlines` would also end one at a form feed."""
    return tuple(io.StringIO(text))


def _names_in(code: CodeType) -> list[str]:
    inner = [name for it in code.co_consts if isinstance(it, CodeType) for name in _names_in(it)]
    return sorted({*code.co_names, *code.co_freevars, *inner})


class _Import:
    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.name,)


def _portable(value: Any, mentioned: list[str], around: tuple[Any, ...] = ()) -> Any:
    """Of a user's module only the members that the function mentions go along, so they keep today's values."""
    if isinstance(value, ModuleType) and (value.__name__ in LIBRARIES or value in around):
        return _Import(value.__name__)
    if isinstance(value, ModuleType):
        members = {name: vars(value)[name] for name in mentioned if name in vars(value)}
        return SimpleNamespace(**{name: _portable(it, mentioned, (*around, value)) for name, it in members.items()})
    if isinstance(value, FunctionType) and value.__module__.partition(".")[0] not in LIBRARIES:
        return Definition(value, {})
    return value


def restore(version: int, role: str | None, path: str, first: int, text: str, settings: dict[str, Any]) -> Definition:
    from isobit._helper import HELPER
    from isobit._kernel import Kernel

    _check(version)
    source = _source.Source(path, first, _lines(text))
    kind: type[Definition] = {"kernel": Kernel, "func": HELPER, None: Definition}[role]
    return kind(_source.define(source, {"__name__": "__main__"}), settings, source)


def fill(definition: Definition, state: dict[str, Any]) -> None:
    function = definition.__wrapped__
    function.__globals__.update(state["names"])
    function.__defaults__, function.__kwdefaults__ = state["defaults"], state["keyword_defaults"]
    function.__annotations__ = definition._annotations = state["annotations"]
    vars(definition)["_using"] = Using(**state["using"])


def builtin(version: int, name: str, using: dict[str, Any]) -> Any:
    """One of isobit's own functions."""
    _check(version)
    return getattr(importlib.import_module("isobit"), name)._under(Using(**using))


def _check(version: int) -> None:
    if version > VERSION:
        raise Error(f"this pickle has format {version}, from a later isobit; this one reads up to {VERSION}")

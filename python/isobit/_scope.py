"""The names that a kernel refers to, as they stood when it was compiled."""

import sys
import threading
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from isobit import _isobit
from isobit._definition import Definition
from isobit._isobit import ABSENT
from isobit._options import Configurable
from isobit._types import ArrayType
from isobit._values import Unusable, contents, expression

#: A dictionary and a key, or an object and an attribute's name, with what was there.
Guard = tuple[Any, str, object]
#: No guard sees a list or an array change in place, so this one sends every call to `Snapshot.is_current`.
_NEVER_HOLDS: Guard = ({}, "", None)


class Described(NamedTuple):
    """A function, for the front end."""

    identity: int
    path: str
    text: str
    decorator: str | None
    annotations: list[tuple[str, str]]
    defaults: list[tuple[str, str]]
    #: The number of its namespace.
    names: int


def place_of(name: str, function: FunctionType) -> tuple[Any, str]:
    """Where a name that is not local to the function is bound."""
    free = function.__code__.co_freevars
    if name in free and function.__closure__:
        return function.__closure__[free.index(name)], "cell_contents"
    return function.__globals__, name


def value_at(owner: Any, key: str) -> Any:
    if type(owner) is dict:
        return owner.get(key, ABSENT)
    try:
        return getattr(owner, key)
    except (AttributeError, ValueError):
        return ABSENT


class Snapshot:
    """Answers the front end's questions about names, and keeps what tells whether the answers still hold."""

    def __init__(self) -> None:
        self.guards: list[Guard] = []
        #: By the place of its guard: a value's expression, and its contents if those may change.
        self._values: dict[int, tuple[str, object]] = {}
        self._namespaces: list[Any] = []
        self._identities: dict[tuple[FunctionType, str | None], int] = {}
        self._adding = threading.Lock()

    def describe(self, definition: Definition) -> Described:
        function, source = definition.__wrapped__, definition._find_source()
        self._add(self.guards, (function, "__code__", function.__code__))
        settings = ", ".join(f"{name}={_part(name, it)}" for name, it in definition._settings.items())
        decorator = definition._role and f"isobit.{definition._role}({settings})"
        names = self._add(self._namespaces, definition)
        return Described(
            identity=self._identities.setdefault((function, decorator), names),
            path=source.path,
            text=source.text(),
            decorator=decorator,
            annotations=[(name, _part(name, it)) for name, it in definition._evaluated_annotations().items()],
            defaults=[(name, _part(name, it)) for name, it in definition._defaults().items()],
            names=names,
        )

    def _add(self, entries: list[Any], entry: Any) -> int:
        with self._adding:
            entries.append(entry)
            return len(entries) - 1

    def lookup(self, number: int, name: str) -> str | int | Described | tuple[str, str] | None:
        """A value's expression, a namespace's number, a function, or a message and its help."""
        # Every call looks the name up again, which is quickest for the one object that has its text.
        namespace, name = self._namespaces[number], sys.intern(name)
        if isinstance(namespace, Definition):
            owner, key = place_of(name, namespace.__wrapped__)
        else:
            owner, key = vars(namespace) if isinstance(namespace, ModuleType) else namespace, name
        value = value_at(owner, key)
        guard = self._add(self.guards, (owner, key, value))
        try:
            return None if value is ABSENT else self._meaning(value, guard)
        except Unusable as problem:
            return f"`{name}` {problem.args[0]}", problem.args[1]

    def _meaning(self, value: Any, guard: int) -> str | int | Described:
        # A named tuple is used by its fields' names.
        text = None if isinstance(value, tuple) and hasattr(value, "_fields") else expression(value)
        if text is not None:
            self._values[guard] = text, contents(value)
            if contents(value) is not None:
                self._add(self.guards, _NEVER_HOLDS)
            return text
        if isinstance(value, Configurable) and (value._using.changes_bits() or not isinstance(value, Definition)):
            advice = "call the function itself, inside `with ib.fp(…)`"
            raise Unusable("comes from `using`, whose options do not reach into a kernel", advice)
        if isinstance(value, Definition | FunctionType):
            return self.describe(value if isinstance(value, Definition) else Definition(value, {}))
        if callable(value) and not isinstance(value, type):
            raise Unusable(f"is {value!r}, which a kernel cannot call", "write it as a function under `@ib.func`")
        return self._add(self._namespaces, value)

    def is_current(self) -> bool:
        """Whether compiling again would see the same."""
        return _isobit.hold(self.guards) or all(map(self._means_the_same, range(len(self.guards))))

    def _means_the_same(self, place: int) -> bool:
        owner, key, before = guard = self.guards[place]
        now = value_at(owner, key)
        if place not in self._values:
            return guard is _NEVER_HOLDS or now is before
        text, state = self._values[place]
        try:
            if (now is not before and (now is ABSENT or expression(now) != text)) or contents(now) != state:
                return False
        except Unusable:
            return False
        self.guards[place] = owner, key, now
        return True


def _part(name: str, value: Any) -> str:
    """A setting, an annotation or a default."""
    if isinstance(value, ArrayType) and any(isinstance(size, slice) for size in value.shape):
        raise Unusable(f"has an axis with no size, at `{name}`", 'declare `n = ib.dims("n")`, and write `f32[n]`')
    is_numpys = getattr(value, "__origin__", None) is np.ndarray or getattr(value, "__name__", None) == "NDArray"
    text = None if is_numpys else expression(value)
    if text is None:
        advice = "write a number, or a type such as `f32[n]`, or leave it out"
        raise Unusable(f"has {value!r} in its header, at `{name}`", advice)
    return text

"""The keywords of `using` and of the decorators."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypedDict, Unpack

from isobit.errors import ArgumentError

Level = str | float

#: The options that a function keeps compiled code for.
MOST_VARIANTS = 64


class Settings(TypedDict, total=False):
    """What fixes a function's bits."""

    fp: str
    accuracy: Level | Mapping[str, Level]
    required: bool
    flush_subnormals: bool
    numerics: int


class Options(Settings, total=False):
    """With what changes only the time."""

    target: str
    threads: int
    schedule: str


class Using(NamedTuple):
    """Options, for the compiler."""

    target: str | None = None
    threads: int | None = None
    schedule: str | None = None
    cuda_device: int | None = None
    fp: str | None = None
    max_errors: tuple[str, ...] = ()
    flush_subnormals: bool = False
    required: bool = True
    numerics: int | None = None

    def updated(self, options: Mapping[str, Any]) -> "Using":
        check_names(options, Options, "`using`")
        changes = {name: _checked(name, value) for name, value in options.items() if name != "accuracy"}
        match options.get("accuracy", {}):
            case None:
                changes["max_errors"] = ()
            case Mapping() as levels:
                changes["max_errors"] = (
                    *self.max_errors,
                    *(f"{_word(it)}:{_word(name)}" for name, it in levels.items()),
                )
            case level:
                changes["max_errors"] = (_word(level),)
        return self._replace(**changes)

    def changes_bits(self) -> bool:
        return self._replace(target=None, threads=None, schedule=None, cuda_device=None) != Using()


def _word(value: object) -> str:
    """The compiler reads a request as the command line spells it."""
    if set(str(value)) & set(":,"):
        raise ArgumentError(f"`accuracy` takes a level, or a dict with one for each function's name, not {value!r}")
    return str(value)


class Configurable:
    """What has `using`."""

    _using = Using()

    def using(self, **options: Unpack[Options]) -> Self:
        """The same function with other options. Settings in its own source win over these."""
        return self._under(self._using.updated(options))

    def _under(self, using: Using) -> Self:
        variants = vars(self).setdefault("_variants", {})
        variant: Self | None = self if using == self._using else variants.get(using)
        if variant is None:
            variant = type(self).__new__(type(self))
            vars(variant).update(vars(self), _using=using, _variants={})
            variant._forget()
            if len(variants) >= MOST_VARIANTS:
                variants.clear()
            variants[using] = variant
        return variant

    def _forget(self) -> None:
        """Drops what it has compiled."""


class Builtin(Configurable):
    """One of isobit's own functions."""

    __name__: str

    def __reduce__(self) -> tuple[Any, ...]:
        from isobit import _pickle

        return _pickle.builtin, (_pickle.VERSION, self.__name__, self._using._asdict())

    def __repr__(self) -> str:
        return f"<isobit.{self.__name__}>"


def check_names(given: Mapping[str, Any], known: type, owner: str) -> None:
    for name in given.keys() - known.__annotations__.keys():
        raise ArgumentError(f"{owner} has no `{name}`; it has {', '.join(known.__annotations__)}")


def _checked(name: str, value: Any) -> Any:
    kind = Options.__annotations__[name]
    if value is None and Using._field_defaults[name] is None:
        return None
    if kind is int and hasattr(value, "__index__") and 0 < operator.index(value) < 2**32:
        return operator.index(value)
    if kind is int or not isinstance(value, kind):
        raise ArgumentError(f"`{name}` must be a {'positive int' if kind is int else kind.__name__}, not {value!r}")
    return value

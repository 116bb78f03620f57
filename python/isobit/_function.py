"""isobit's own element-wise functions, called from Python."""

from collections.abc import Mapping
from typing import Any

from isobit._elementwise import Broadcasting, Formula
from isobit._generated import constant
from isobit._options import Builtin
from isobit.errors import ArgumentError

#: The parameters that take one type.
_MEETING = ("x", "y", "z", "low", "high")


class Function(Broadcasting, Builtin):
    """One of isobit's element-wise functions. It takes the keywords that it takes in a kernel, and `out`."""

    def __init__(self, name: str, parameters: str, summary: str) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__ = f"{name}({parameters}, *, out=None)\n\n{summary}"
        self._parameters = parameters.split(", ")
        self._keeps_weak = name not in ("cast", "bitcast", "pack", "unpack", "uniform", "normal")
        self._forget()

    def _formula(self, args: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Formula, list[Any]]:
        named = dict(named)
        while len(args) < len(self._parameters) and self._parameters[len(args)] in named:
            args = *args, named.pop(self._parameters[len(args)])
        if len(args) > len(self._parameters) or set(self._parameters[len(args) :]) - {"dtype"}:
            raise ArgumentError(f"{self.__name__} takes {', '.join(self._parameters)}, and was given {len(args)}")
        names, operands, texts = list[str](), list[Any](), []
        for name, value in zip(self._parameters, args, strict=False):
            if name == "dtype":
                texts.append(constant(name, value))
                continue
            members = list(value) if name == "lanes" else [value]
            places = ", ".join(f"{{{len(operands) + i}}}" for i in range(len(members)))
            texts.append(f"({places},)" if name == "lanes" else places)
            names += [f"{name}[{i}]" for i in range(len(members))] if name == "lanes" else [name]
            operands += members
        texts += [
            f"{name}={constant(name, value)}".replace("{", "{{").replace("}", "}}") for name, value in named.items()
        ]
        # A quotient is a float, and `clip` takes the maximum before it looks at `high`.
        meeting = {"div": (), "clip": ("x", "low") if type(args[-1]) is float else _MEETING}.get(
            self.__name__, _MEETING
        )
        alike = frozenset(place for place, name in enumerate(names) if name in meeting)
        return Formula(f"isobit.{self.__name__}({', '.join(texts)})", tuple(names), alike=alike), operands

"""Kernels that the package writes for itself."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from isobit._kernel import Kernel
from isobit._options import Using
from isobit._source import Source
from isobit._types import Size
from isobit._values import Unusable, expression
from isobit.errors import ArgumentError, CompileError

#: The kernels that one function keeps.
MOST_KEPT = 256
#: NumPy's limit. The compiler's own is lower, and it says so.
_SIZES = {f"n{axis}": Size(f"n{axis}") for axis in range(64)}

Kept = TypeVar("Kept")


class Generated(Kernel):
    _runs_in_python = False


def generate(name: str, parameters: Iterable[str], body: Iterable[str], using: Using, helper: Any = None) -> Kernel:
    """The text may use `isobit`, `helper`, and the sizes `n0`, `n1`, and so on."""
    path, lines = f"<isobit: {name}>", (f"def apply({', '.join(parameters)}):\n", *(f"    {it}\n" for it in body))
    names: dict[str, Any] = {"isobit": sys.modules["isobit"], "helper": helper, **_SIZES}
    exec(compile("".join(lines), path, "exec", dont_inherit=True), names)
    kernel = Generated(names.pop("apply"), {}, Source(path, 1, lines))
    kernel._using = using
    return kernel


def remember(kept: dict[Any, Kept], key: object, make: Callable[[], Kept]) -> Kept:
    found = kept.get(key)
    if found is None:
        if len(kept) >= MOST_KEPT:
            kept.clear()
        found = kept[key] = make()
    return found


def listed(stem: str, axes: Iterable[int]) -> str:
    """Such as `i0, i2`."""
    return ", ".join(f"{stem}{axis}" for axis in axes)


def constant(name: str, value: Any) -> str:
    """A type or a setting, as text."""
    try:
        text = expression(np.dtype(value) if name == "dtype" and isinstance(value, str) else value)
    except TypeError as cause:
        raise ArgumentError(f"`{name}` cannot be {value!r}: {cause}") from None
    except Unusable as problem:
        raise ArgumentError(f"`{name}` {problem.args[0]}") from None
    if text is None:
        raise ArgumentError(f"`{name}` cannot be {value!r}")
    return text.replace("builtins.", "")


def as_argument_error(error: CompileError, names: Sequence[str]) -> ArgumentError:
    """The reason and the help, without the text that the package wrote."""
    reason, *rest = str(error).splitlines()
    advice = [line.lstrip(" =") for line in rest if line.lstrip(" =").startswith("help:")]
    return ArgumentError("\n".join([f"for {', '.join(f'`{it}`' for it in names)}: {reason}", *advice]))

"""`@kernel` and `@func`."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, Unpack, overload

from isobit._definition import Definition
from isobit._helper import HELPER, Func
from isobit._kernel import Kernel
from isobit._options import Settings, check_names

Made = TypeVar("Made", bound=Definition)


def _decorate(kind: type[Made], function: Any, settings: Mapping[str, Any]) -> Made | Callable[[Any], Made]:
    check_names(settings, Settings, f"`@{kind._role}`")
    around = sys._getframe(2).f_locals

    def decorate(function: Any) -> Made:
        return kind(function.__wrapped__ if isinstance(function, Definition) else function, settings, around=around)

    return decorate if function is None else decorate(function)


@overload
def kernel(function: Callable[..., Any], /, **settings: Unpack[Settings]) -> Kernel: ...
@overload
def kernel(**settings: Unpack[Settings]) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(function: Any = None, /, **settings: Unpack[Settings]) -> Any:
    """Makes a function a kernel: compiled when it is called, with the same bits on every target."""
    return _decorate(Kernel, function, settings)


@overload
def func(function: Callable[..., Any], /, **settings: Unpack[Settings]) -> Func: ...
@overload
def func(**settings: Unpack[Settings]) -> Callable[[Callable[..., Any]], Func]: ...
def func(function: Any = None, /, **settings: Unpack[Settings]) -> Any:
    """Makes a function a helper, which kernels and other helpers may call."""
    return _decorate(HELPER, function, settings)

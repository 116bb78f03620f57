"""Brings a call's arguments to the form that the native half takes: numbers and views, by position."""

import numbers
from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import Any

import numpy as np

from isobit._arrays import Array, DeviceArray, Shape, is_dask
from isobit._definition import Definition
from isobit._homes import Home, home_of
from isobit._options import Options
from isobit._types import ElementType, element_of
from isobit.errors import ArgumentError

#: Python's own numbers.
WEAK = (bool, int, float, complex)
Sizes = list[tuple[str, int]]


def bind(definition: Definition, args: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[dict[str, Any], Sizes]:
    """Each parameter's argument, or `...` where there is none. Any other name is taken for a size from `dims`."""
    names, positional = definition._parameters(), definition.__wrapped__.__code__.co_argcount
    if len(args) > positional:
        title = f"{definition.__name__}({', '.join(names[:positional])})"
        raise ArgumentError(f"too many arguments for {title}: {len(args)} were given")
    bound, sizes = dict.fromkeys(names, ...) | dict(zip(names, args, strict=False)), []
    for name, value in named.items():
        if name in names[: len(args)]:
            raise ArgumentError(f"`{name}` is given twice")
        if name in bound:
            bound[name] = value
        elif name in Options.__annotations__:
            raise ArgumentError(f"{definition.__name__} has no parameter `{name}`; write `.using({name}=…)(…)`")
        elif isinstance(value, numbers.Integral) and 0 <= int(value) < 2**63:
            sizes.append((name, int(value)))
        else:
            known = f"it has {', '.join(names)}, and a size would be a whole number that is not negative"
            raise ArgumentError(f"{definition.__name__} has no parameter `{name}`; {known}")
    return bound, sizes


def outputs(out: Any) -> dict[str, Any]:
    """The arrays of `out`, by the names that messages give them."""
    return {f"out[{i}]": it for i, it in enumerate(out if isinstance(out, tuple | list) else [out])}


def check_outputs(out: Mapping[str, Array], elements: Sequence[ElementType], shape: Shape) -> None:
    if len(out) != len(elements):
        raise ArgumentError(f"`out` must hold one array for each that is returned: {len(elements)}, not {len(out)}")
    for (name, array), element in zip(out.items(), elements, strict=True):
        if (element_of(array.dtype), array.shape) != (element, shape):
            given = f"{element_of(array.dtype)}{list(array.shape)}"
            raise ArgumentError(f"`{name}` must be {element}{list(shape)}, but it is {given}")
        if not (array.is_writable if isinstance(array, DeviceArray) else array.flags.writeable):
            raise ArgumentError(f"`{name}` is read-only, but the kernel writes it")


def as_array(value: Any) -> Any:
    """isobit's own functions take Python's sequences too."""
    return np.asarray(value) if type(value) in (list, tuple, range) else value


def plain(name: str, value: Any, home: Home) -> Any:
    """A number, or a view of an array. An array with no axes is a number."""
    match value:
        case bool() | np.generic() | DeviceArray() | EllipsisType():
            if isinstance(value, np.generic) and element_of(value.dtype) is None:
                raise ArgumentError(f"`{name}` has the type {value.dtype}, which no kernel has")
            return value
        case int():
            return int(value)
        case float():
            return float(value)
        case complex():
            return complex(value)
    if hasattr(type(value), "__dlpack__") and getattr(value, "ndim", 1) == 0:
        own = home_of({name: value})
        number = view(name, value, own)
        return number.dtype.type(value.item()) if isinstance(number, DeviceArray) else number[()]
    array = view(name, value, home)
    return array[()] if isinstance(array, np.ndarray) and array.ndim == 0 else array


def view(name: str, value: Any, home: Home) -> Array:
    """A write to it reaches `value`, or else it is read-only."""
    if isinstance(value, DeviceArray):
        return value
    if is_dask(value):
        raise ArgumentError(f"`{name}` is a Dask array; call the kernel through `map_blocks` or `map_overlap`")
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        raise ArgumentError(f"`{name}` is a masked array, and a kernel would ignore the mask; fill it first")
    array = home.view(name, value if hasattr(type(value), "__dlpack__") else _lent(name, value))
    if element_of(array.dtype) is None:
        raise ArgumentError(f"`{name}` has the type {array.dtype}, which no kernel has")
    return array


def _lent(name: str, value: Any) -> np.ndarray[Any, Any]:
    """What has a buffer or `__array__`, such as a column of pandas."""
    try:
        return np.asarray(value if hasattr(value, "__array_interface__") else memoryview(value))
    except TypeError:
        if not hasattr(value, "__array__"):
            kind = type(value).__name__
            raise ArgumentError(f"`{name}` must be an array or a number, but it is of type {kind}") from None
    try:
        array = np.asarray(value).view()
    except Exception as cause:
        raise ArgumentError(f"`{name}` cannot be used: {cause}") from cause
    # Two conversions that lie apart are copies.
    array.setflags(write=None if np.may_share_memory(array, np.asarray(value)) else False)
    return array

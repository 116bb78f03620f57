"""Exact sums in parts, for adding across processes."""

import math
from typing import Any

import numpy as np

from isobit._arguments import WEAK, as_array, view
from isobit._arrays import Array, Shape, is_dask, merge_axes, restride
from isobit._elementwise import copy
from isobit._homes import Home, home_of
from isobit._options import Using
from isobit._reductions import Axis, axes_of, reduced_shape
from isobit._types import bf16, element_of, f16, f32, f64
from isobit.errors import ArgumentError

WORDS = 72
_FLOATS = (f16, bf16, f32, f64)


def fsum_parts(terms: Any, /, axis: Axis = None) -> Any:
    """The exact sum of floats, as 72 integers of type `i64` on a new last axis.

    Up to 2**31 of these arrays may be added as integers, in any order. `fsum_finish` rounds their sum.
    """
    if is_dask(terms):
        raise ArgumentError("`terms` is a Dask array, which `fsum` takes as it is")
    return parts_of(np.asarray(terms) if isinstance(terms, WEAK) else as_array(terms), axis, Using())


def parts_of(terms: Any, axis: Axis, using: Using) -> Any:
    from isobit._exact_kernels import accumulate

    home = home_of({"terms": terms})
    array = view("terms", terms, home)
    if element_of(array.dtype) not in _FLOATS:
        raise ArgumentError(f"`terms` must be real floats, but they are {array.dtype}")
    axes = axes_of(axis, array.ndim)
    parts = home.empty((*reduced_shape(array.shape, axes, False), WORDS), np.dtype(np.int64))
    accumulate._under(using)._run(home, (_matrix(array, axes, home), _matrix(parts, (parts.ndim - 1,), home)), None, [])
    return home.adopt(parts)


def fsum_finish(parts: Any, /, dtype: Any = f64) -> Any:
    """Rounds a sum of `fsum_parts` once, to `dtype`. That gives the bits of `fsum` over all the terms."""
    from isobit._exact_kernels import finish

    home = home_of({"parts": parts})
    array = view("parts", parts, home)
    if array.dtype.newbyteorder("=") != np.int64 or array.shape[-1:] != (WORDS,):
        given = f"{element_of(array.dtype)}{list(array.shape)}"
        raise ArgumentError(
            f"`parts` must be i64 with a last axis of {WORDS}, as `fsum_parts` gives, but it is {given}"
        )
    if element_of(np.dtype(dtype)) not in _FLOATS:
        raise ArgumentError(f"`dtype` must be a float type, not {dtype}")
    sums = home.empty(array.shape[:-1], np.dtype(dtype))
    line = restride(sums, [sums.size], [sums.dtype.itemsize])
    finish._run(home, (_matrix(array, (array.ndim - 1,), home), line), None, [])
    return home.adopt(sums[()] if isinstance(sums, np.ndarray) else sums)


def _matrix(array: Array, axes: Shape, home: Home) -> Array:
    """With a row for each result, and its terms along that. It is a copy only where no view will do."""
    order = [*(it for it in range(array.ndim) if it not in axes), *axes]
    array = restride(array, [array.shape[it] for it in order], [array.strides[it] for it in order])
    is_term = [it in axes for it in order]
    _, (steps,), kinds = merge_axes(array.shape, [array.strides], is_term)
    if len(set(kinds)) < len(kinds) and array.size:
        _, (steps,), kinds = merge_axes(array.shape, [(array := copy(array, home)).strides], is_term)
    step, kept = dict(zip(kinds, steps, strict=True)), array.ndim - len(axes)
    shape = math.prod(array.shape[:kept]), math.prod(array.shape[kept:])
    return restride(array, shape, [step.get(False, 0), step.get(True, 0)])

"""How each reduction starts on a block, merges with its neighbours, and finishes.

A block's first axes are kept, and its last ones hold terms. Partial results are merged in the order of their terms.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from isobit import _functions
from isobit._exact import fsum_finish, parts_of
from isobit._reductions import Reduction
from isobit.errors import ArgumentError

LEAF = 256


@dataclass(frozen=True)
class Plan:
    """For a reduction to which no order matters: an extremum, or a sum of integers."""

    reduction: Reduction
    #: What the caller has the terms converted to.
    dtype: Any
    result: np.dtype[Any]

    needs_positions = False
    #: Whether a block must hold consecutive terms, on one axis.
    needs_runs = False

    def start(self, block: Any, first: Sequence[int], shape: Sequence[int]) -> Any:
        """`first` is the index of the block's first term, among terms of that `shape`."""
        return self.reduction(block, axis=range(-len(shape), 0), dtype=self.dtype)

    def merge(self, partials: Sequence[Any]) -> Any:
        return self.reduction(np.stack(partials), axis=0, dtype=self.result)

    def finish(self, partial: Any) -> Any:
        return partial

    def _converted(self, block: Any) -> Any:
        return block if self.dtype is None else _functions.cast._under(self.reduction._using)(block, self.dtype)


class _Exact(Plan):
    def start(self, block: Any, first: Sequence[int], shape: Sequence[int]) -> Any:
        terms = self._converted(block)
        halves = (terms.real, terms.imag) if self.result.kind == "c" else (terms.astype(self.result, copy=False),)
        return np.stack([parts_of(it, range(-len(shape), 0), self.reduction._using) for it in halves], axis=-2)

    def merge(self, partials: Sequence[Any]) -> Any:
        return functools.reduce(np.add, partials)

    def finish(self, partial: Any) -> Any:
        sums = fsum_finish(partial, np.empty(0, self.result).real.dtype)
        return sums.view(self.result)[..., 0][()]


class _Position(Plan):
    """A partial result is the best term and its position."""

    needs_positions = True

    def start(self, block: Any, first: Sequence[int], shape: Sequence[int]) -> Any:
        block, axes = self._converted(block), range(-len(shape), 0)
        inside = np.unravel_index(self.reduction(block, axis=axes), block.shape[axes[0] :])
        best = getattr(_functions, self.reduction.__name__[3:])._under(self.reduction._using)(block, axis=axes)
        return best, np.ravel_multi_index(tuple(it + own for it, own in zip(inside, first, strict=True)), tuple(shape))

    def merge(self, partials: Sequence[Any]) -> Any:
        values, positions = (np.stack(it) for it in zip(*partials, strict=True))
        values, positions = (np.take_along_axis(it, positions.argsort(axis=0), 0) for it in (values, positions))
        winner = self.reduction(values, axis=0, keepdims=True)
        return tuple(np.take_along_axis(it, winner, 0)[0] for it in (values, positions))

    def finish(self, partial: Any) -> Any:
        return partial[1]


class _Run(NamedTuple):
    """Consecutive terms: the sum of a subtree, or else the terms themselves, which are part of one leaf."""

    first: int
    length: int
    values: Any


class _Tree(Plan):
    """A partial result is the fewest runs that cover its terms. So blocks may end anywhere, and none is moved."""

    needs_positions = needs_runs = True

    def _sum(self, terms: Any) -> Any:
        """Not yet rounded to 16 bits."""
        is_widened = self.dtype is None and self.result.itemsize < 4
        return self.reduction(terms, axis=-1, dtype=np.float32 if is_widened else self.dtype)

    def _add(self, left: Any, right: Any) -> Any:
        return _functions.add._under(self.reduction._using)(left, right)

    def start(self, block: Any, first: Sequence[int], shape: Sequence[int]) -> Any:
        runs, at, end = [], first[0], first[0] + block.shape[-1]
        while at < end:
            largest = 1 << (end - at).bit_length() - 1
            length = min(at & -at or largest, largest)
            if length < LEAF:
                length = min(LEAF - at % LEAF, end - at)
            terms = block[..., at - first[0] :][..., :length]
            runs.append(_Run(at, length, terms.copy() if length < LEAF else self._sum(terms)))
            at += length
        return runs

    def merge(self, partials: Sequence[Any]) -> Any:
        runs: list[_Run] = []
        for run in (run for partial in partials for run in partial):
            while runs and (joined := self._join(runs[-1], run)):
                runs.pop()
                run = joined
            runs.append(run)
        return runs

    def _join(self, left: _Run, right: _Run) -> _Run | None:
        length = left.length + right.length
        if right.first % LEAF:
            terms = np.concatenate([left.values, right.values], axis=-1)
            return _Run(left.first, length, terms if length < LEAF else self._sum(terms))
        if left.length == right.length >= LEAF and left.first % length == 0:
            return _Run(left.first, length, self._add(left.values, right.values))
        return None

    def finish(self, partial: Any) -> Any:
        sums = [self._sum(run.values) if run.length < LEAF else run.values for run in partial]
        total = functools.reduce(lambda right, left: self._add(left, right), reversed(sums))
        return total if total.dtype == self.result else _functions.cast(total, self.result)


def plan_for(reduction: Reduction, dtype: Any, result: np.dtype[Any]) -> Plan:
    name = reduction.__name__
    if name.startswith("arg"):
        return _Position(reduction, dtype, result)
    if name in ("min", "max") or result.kind in "biu":
        return Plan(reduction, dtype, result)
    if reduction._using.flush_subnormals:
        raise ArgumentError("a sum over chunks does not take `flush_subnormals`; put `ftz` on its terms and its result")
    return (_Exact if name == "fsum" else _Tree)(reduction, dtype, result)

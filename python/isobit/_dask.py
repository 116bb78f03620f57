"""Element-wise functions and reductions on Dask's arrays: lazy, and with the bits of one machine."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from isobit._arguments import as_array, plain
from isobit._arrays import Shape, is_dask
from isobit._elementwise import Broadcasting, Formula
from isobit._homes import home_of
from isobit._options import Configurable
from isobit._partials import Plan, plan_for
from isobit._reductions import Reduction
from isobit.errors import ArgumentError

#: The partial results that one task merges.
FAN_IN = 16


class _Apply(NamedTuple):
    function: Broadcasting
    formula: Formula
    #: `...` stands for the next block.
    operands: tuple[Any, ...]

    def __call__(self, *blocks: Any) -> Any:
        given = iter(blocks)
        return self.function._apply(self.formula, [next(given) if it is ... else it for it in self.operands])


def _for_a_task(function: Any, out: Any) -> Any:
    """Dask already keeps the cores busy."""
    if out is not None:
        raise ArgumentError("`out` cannot take a result that is lazy")
    assert isinstance(function, Configurable)
    return function._under(function._using._replace(threads=function._using.threads or 1))


def elementwise(function: Broadcasting, formula: Formula, operands: Sequence[Any], out: Any) -> Any:
    samples, fixed, arrays = [], [], []
    for place, (name, operand) in enumerate(zip(formula.names, operands, strict=True)):
        if is_dask(operand):
            sample = np.zeros(1, operand.dtype)
        else:
            sample = operand = as_array(operand)
        samples.append(plain(name, sample, home_of({name: sample})))
        is_spread = is_dask(operand) or (np.ndim(operand) > 0 and place not in formula.whole)
        fixed.append(... if is_spread else operand)
        arrays += [da.asarray(operand)] if is_spread else []
    typed = function._type(formula, samples)
    if typed.returns_arrays:
        raise ArgumentError(f"{function.__name__} returns an array, so it cannot be applied to each element")
    for place in typed.formula.whole:
        if is_dask(operands[place]):
            raise ArgumentError(f"`{formula.names[place]}` is a Dask array, but the helper takes it whole")

    axes = tuple(range(len(da.core.broadcast_shapes(*(it.shape for it in arrays)))))
    indexed = [part for it in arrays for part in (it, axes[len(axes) - it.ndim :])]
    metas = [np.empty((0,) * len(axes), it.dtype) for it in typed.results]
    task = _Apply(_for_a_task(function, out), formula, tuple(fixed))
    results = da.blockwise(task, axes, *indexed, token=function.__name__, meta=metas[0])
    if len(metas) == 1:
        return results
    return tuple(results.map_blocks(operator.getitem, place, meta=meta) for place, meta in enumerate(metas))


def reduce(reduction: Reduction, terms: Any, axes: Shape, dtype: Any, out: Any, keepdims: bool) -> Any:
    reduction = _for_a_task(reduction, out)
    result = np.asarray(reduction(np.zeros(1, terms.dtype), dtype=dtype)).dtype
    reduction._check_count(math.prod(terms.shape[it] for it in axes))
    kept = [it for it in range(terms.ndim) if it not in axes]
    meta = np.empty((0,) * len(kept), result)
    if all(terms.numblocks[it] == 1 for it in axes) or terms.size == 0:
        whole = terms.rechunk(dict.fromkeys(axes, -1)) if terms.size == 0 else terms
        task = functools.partial(_reduce_block, reduction, axes, dtype)
        reduced = whole.map_blocks(task, drop_axis=axes, token=reduction.__name__, meta=meta)
    else:
        plan = plan_for(reduction, dtype, result)
        reduced = _merge_blocks(plan, terms.transpose(*kept, *axes), len(kept), meta)
    return reduced[tuple(None if it in axes else slice(None) for it in range(terms.ndim))] if keepdims else reduced


def _reduce_block(reduction: Reduction, axes: Shape, dtype: Any, block: Any) -> Any:
    result = reduction(block, axis=axes, dtype=dtype)
    return np.int64(result) if type(result) is int else result


def _merge_blocks(plan: Plan, terms: Any, kept: int, meta: Any) -> Any:
    """Reduces all but the first `kept` axes."""
    is_flattened = plan.needs_runs and terms.ndim > kept + 1
    if plan.needs_positions and math.isnan(math.prod(terms.shape[0 if is_flattened else kept :])):
        raise ArgumentError("`terms` has chunks of unknown sizes; call its `compute_chunk_sizes` first")
    if is_flattened:
        terms = _flattened(terms, kept)
    starts = tuple(tuple(itertools.accumulate(it, initial=0)) for it in terms.chunks[kept:])
    start = functools.partial(_start, plan, starts)
    name = f"{plan.reduction.__name__}-{tokenize(plan, terms, kept)}"
    partials = terms.map_blocks(
        start, chunks=(1,) * terms.ndim, name=f"start-{name}", meta=np.empty((0,) * terms.ndim, object)
    )

    graph: dict[Any, Any] = {}
    for row in np.ndindex(terms.numblocks[:kept]):
        keys: list[Any] = [(partials.name, *row, *rest) for rest in np.ndindex(terms.numblocks[kept:])]
        while len(keys) > FAN_IN:
            groups = [keys[first : first + FAN_IN] for first in range(0, len(keys), FAN_IN)]
            keys = [(f"merge-{name}", len(graph) + number) for number in range(len(groups))]
            graph |= {key: (functools.partial(_merge, plan), group) for key, group in zip(keys, groups, strict=True)}
        graph[name, *row] = (functools.partial(_finish, plan), keys)
    return da.Array(HighLevelGraph.from_collections(name, graph, [partials]), name, terms.chunks[:kept], meta=meta)


def _flattened(terms: Any, kept: int) -> Any:
    """With one axis of terms, in chunks no larger than before where a row allows that."""
    first, *later = range(kept, terms.ndim)
    row = math.prod(terms.shape[first + 1 :])
    if row > math.prod(terms.chunksize[first:]) and len(later) == 1:
        terms = terms.rechunk({first: 1})
    elif any(terms.numblocks[it] > 1 for it in later):
        terms = terms.rechunk({first: max(1, math.prod(terms.chunksize[first:]) // row), **dict.fromkeys(later, -1)})
    return terms.reshape((*terms.shape[:kept], math.prod(terms.shape[kept:])), merge_chunks=True)


def _start(plan: Plan, starts: Sequence[Shape], block: Any, block_id: Any = None) -> Any:
    kept = block.ndim - len(starts)
    if 0 in block.shape[kept:]:
        return None
    return plan.start(
        block, [own[it] for own, it in zip(starts, block_id[kept:], strict=True)], [it[-1] for it in starts]
    )


def _merge(plan: Plan, partials: Sequence[Any]) -> Any:
    present = [it for it in partials if it is not None]
    return plan.merge(present) if present else None


def _finish(plan: Plan, partials: Sequence[Any]) -> Any:
    merged = _merge(plan, partials)
    if merged is None:
        plan.reduction._check_count(0)
        return plan.result.type(0)
    return plan.finish(merged)

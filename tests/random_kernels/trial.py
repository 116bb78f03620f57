"""Runs a case on a target, in the interpreter and in CPython, and compares the bits."""

import contextlib
import linecache
import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import contract
import isobit as ib
import numpy as np
import plain_python
from harness import bits, canonical

from random_kernels.case import POISON, Case

# CPython takes part in calls of up to this many iterations.
PLAIN_ITERATIONS = 700
PLAIN_NAMES = set(vars(plain_python.stand_in()))
UNLIKE_NUMPY = re.compile(r"\*\*| @ |np\.(sum|mean)|saturate=|accuracy=|\dj\b")

# What a kernel returns and then its array arguments, or None if it stops.
Results = list[np.ndarray] | None


class Fault(Exception):
    """Its arguments are a kind, which shrinking keeps, and the details."""


@dataclass
class Outcome:
    # Without the steps that the compiler refuses.
    case: Case
    fault: str = ""
    details: str = ""
    counts: Counter[str] = field(default_factory=Counter)


def attempt(case: Case, target: str) -> Outcome:
    outcome = Outcome(case)
    try:
        with np.errstate(all="ignore"):
            compare(outcome, target)
    except Fault as fault:
        outcome.fault, outcome.details = fault.args
    except ib.Error as error:
        # Whether a `range` loop counts as a grid axis depends on the layout. No other refusal may.
        if "runs in order" in str(error) and (legal := without_refused(outcome.case, error)) != outcome.case:
            return attempt(legal, target)
        outcome.fault, outcome.details = type(error).__name__, str(error)
    return outcome


def compare(outcome: Outcome, target: str) -> None:
    source, counts = outcome.case.source(), outcome.counts
    kernel = define(source).using(target=target, threads=outcome.case.threads)
    is_plain = (
        not outcome.case.settings
        and not UNLIKE_NUMPY.search(source)
        and set(re.findall(r"ib\.(\w+)", source)) <= PLAIN_NAMES
    )
    if outcome.case.steps or outcome.case.seed % 5 == 0:
        applied = drop_refused(outcome, kernel)
        # Where the kernel names its loops, the compiler's own do not count.
        own = r"(?![\w.]*auto)" if "ib.grid" in source else ""
        counts.update(sampled=1, vectorized=bool(re.search(rf"vectorize\({own}", applied)))
    case, scheduled = outcome.case, kernel.using(schedule="; ".join(outcome.case.steps))
    for call in case.calls:
        want = run(kernel.using(target="interp"), case, call, None)
        expect(target, call, run(scheduled, case, call, want), want)
        counts.update(calls=1, stops=want is None)
        for result in (it for it in (want or [])[: -len(case.parameters)] if contract.is_float(it.dtype) and it.size):
            counts.update(results=1, finite=np.isfinite(result).mean())
        if is_plain and want and math.prod(call[0]) <= PLAIN_ITERATIONS and max(call[0]) <= 64:
            # Only Python's own integers raise on this.
            with contextlib.suppress(ZeroDivisionError):
                expect("CPython", call, run_plainly(source, case.arguments(*call)), [canonical(it) for it in want])
                counts["plain"] = 1


def define(source: str) -> Any:
    names: dict[str, Any] = {"__name__": "generated"}
    linecache.cache["generated.py"] = (len(source), None, source.splitlines(keepends=True), "generated.py")
    exec(compile(source, "generated.py", "exec"), names)
    return names["generated"]


def without_refused(case: Case, error: ib.Error) -> Case:
    return replace(case, steps=tuple(step for step in case.steps if f"`{step}`" not in str(error)))


def drop_refused(outcome: Outcome, kernel: ib.Kernel) -> str:
    """Gives the schedule that is applied."""
    while True:
        case = outcome.case
        try:
            scheduled = kernel.using(schedule="; ".join(case.steps))
            return scheduled.emit(None, **case.arguments((2, 2, 2), 1), format="ir").partition("\n")[0]
        except ib.ScheduleError as error:
            outcome.case = without_refused(case, error)
            if outcome.case == case:
                raise


def run(kernel: ib.Kernel, case: Case, call: tuple, like: Results) -> Results:
    """Results with the shapes of `like` go into poisoned memory, so that a write too few or too many shows."""
    arguments = case.arguments(*call)
    returned = (like or [])[: -len(case.parameters)]
    placed = [case.placed(str(number), it.shape, it.dtype) for number, it in enumerate(returned) if it.ndim]
    try:
        results = kernel(**arguments, out=tuple(array for array, _ in placed) or None)
    except ib.KernelError:
        return None
    results = [np.array(it) for it in (results if isinstance(results, tuple) else (results,))]
    for array, memory in placed:
        bits(array)[...] = int.from_bytes([POISON] * array.itemsize)
        if (memory != POISON).any():
            raise Fault("writes outside a result", f"at {call}")
    return results + [arguments[name] for name in case.parameters]


def run_plainly(source: str, arguments: dict) -> Results:
    try:
        results = plain_python.run_text(source, "generated", arguments)
    except (IndexError, ValueError):
        return None
    return [canonical(it) for it in (*results, *list(arguments.values())[:-1])]


def expect(who: str, call: tuple, got: Results, want: Results) -> None:
    if (got is None) != (want is None):
        raise Fault(f"only {who if got is None else 'the interpreter'} stops", f"at {call}")
    for number, (result, wanted) in enumerate(zip(got or [], want or [], strict=True)):
        if (result.dtype, result.shape) != (wanted.dtype, wanted.shape):
            raise Fault(f"{who} gives another type", f"result {number}: {result.dtype}{result.shape}, at {call}")
        if (differs := bits(result) != bits(wanted)).any():
            first = tuple(np.argwhere(differs)[0].tolist())
            values = " and not ".join(f"{it[first]} ({bits(it)[first]:#x})" for it in (result, wanted))
            details = f"{differs.sum()} of {differs.size} in result {number} at {call}; {list(first)} is {values}"
            raise Fault(f"{who} gives other bits", details)

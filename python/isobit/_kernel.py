"""Kernels, and how a call reaches their code."""

import weakref
from collections.abc import Mapping, Sequence
from datetime import timedelta
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

from isobit import _python
from isobit._arguments import Sizes, bind, outputs, plain, view
from isobit._arrays import DeviceArray, share_memory
from isobit._definition import Definition
from isobit._homes import Home, home_of, note_written
from isobit._isobit import Program, QuickKernel
from isobit._options import Configurable
from isobit._reports import Explanation, Report, Tuning, progress_bar
from isobit._scope import Guard, Snapshot
from isobit._types import BY_NAME
from isobit._values import Unusable
from isobit.errors import ArgumentError


class Compiled(NamedTuple):
    program: Program
    guards: list[Guard]
    #: The program holds it only weakly.
    snapshot: Snapshot
    #: The parameters that may be given by position.
    positional: int


class Compilable(Definition, Configurable):
    """What kernels and helpers have in common."""

    _compiled: Compiled | None = None

    def _forget(self) -> None:
        self._compiled = None

    def _current(self) -> Compiled:
        compiled = self._compiled
        if compiled is None or not compiled.snapshot.is_current():
            snapshot = Snapshot()
            try:
                described = snapshot.describe(self)
            except Unusable as problem:
                raise self._refusal(problem) from None
            program = Program(described, weakref.ref(snapshot), self._using)
            compiled = self._compiled = Compiled(program, snapshot.guards, snapshot, self._code.co_argcount)
        return compiled

    def _convert(self, args: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[tuple[Any, ...], Sizes]:
        bound, sizes = bind(self, args, named)
        home = home_of(bound)
        return tuple(plain(name, value, home) for name, value in bound.items()), sizes

    def emit(self, target: str | None = None, /, *args: Any, **named: Any) -> str:
        """The code for a target, which need not run here. Only parameters with no annotation need arguments.

        `format` is "source", which is the default, "ir" or "asm".
        """
        target, format = self._take_keyword(named, "target", target), self._take_keyword(named, "format", "source")
        compiled = (self if target is None else self.using(target=target))._current()
        return compiled.program.emit(self._convert(args, named)[0], format)

    def explain(self, /, *args: Any, **named: Any) -> Explanation:
        """Each operation's rounding and accuracy. Only parameters with no annotation need arguments."""
        compiled = self._current()
        text, json = compiled.program.explain(self._convert(args, named)[0])
        explanation = Explanation(text)
        explanation._json = json
        explanation.reproducible = explanation.to_dict()["reproducible"]
        return explanation


class Kernel(QuickKernel, Compilable):
    """A function under `@kernel`. It is compiled at the first call with each choice of types.

    A call takes its parameters, any size from `dims` by name, and `out`: an array or a tuple, for those it returns.
    """

    _role = "kernel"
    _runs_in_python = _python.IS_ON
    #: What `QuickKernel` tries before `_call`.
    _quick: Compiled | None = None

    def _forget(self) -> None:
        self._compiled = self._quick = None

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        if instance is not None and self._parameters()[:1] == ("self",):
            raise ArgumentError(f"{self.__name__} is a kernel, which takes no `self`; make it a `@staticmethod`")
        return self

    def _call(self, /, *args: Any, **named: Any) -> Any:
        out = self._take_keyword(named, "out")
        bound, sizes = bind(self, args, named)
        given = {} if out is None else outputs(out)
        home = home_of(bound | given)
        views = tuple(plain(name, value, home) for name, value in bound.items())
        out_views = tuple(view(name, value, home) for name, value in given.items())
        results = self._run(home, views, None if out is None else out_views, sizes)
        if any(hasattr(type(it), "requires_grad") for it in (bound | given).values()):
            self._note_writes(home, views, sizes, [*bound.values(), *given.values()])
        originals = {id(own): original for own, original in zip(out_views, given.values(), strict=True)}
        results = tuple(originals[id(it)] if id(it) in originals else home.adopt(it) for it in results)
        return results[0] if len(results) == 1 else results or None

    def _run(self, home: Home, args: tuple[Any, ...], out: tuple[Any, ...] | None, sizes: Sizes) -> tuple[Any, ...]:
        """Takes and gives numbers and views."""
        compiled = self._at(home)._current()
        if self._runs_in_python:
            return _python.run_kernel(self, args, out, compiled.program.sizes(args, sizes), self._using)
        if home.cuda_device is None:
            self._quick = compiled
            result = compiled.program.call(args, out, sizes)
        else:
            writes, shapes = compiled.program.plan(args, sizes)
            args = self._set_apart(home, args, out or (), writes)
            if out is None:
                out = tuple(home.empty(tuple(shape), BY_NAME[element].dtype) for element, shape in shapes)
            result = compiled.program.call(args, out, sizes, home.stream())
        return result if type(result) is tuple else () if result is None else (result,)

    def _at(self, home: Home) -> "Kernel":
        if home.cuda_device is None:
            return self
        if self._using.target not in (None, "cuda") or self._runs_in_python:
            where = "Python" if self._runs_in_python else f"`{self._using.target}`"
            raise ArgumentError(f"`{home.name}` is on a GPU, but the kernel is to run in {where}; copy it to the CPU")
        return self._under(self._using._replace(target="cuda", cuda_device=home.cuda_device))

    def _set_apart(
        self, home: Home, args: tuple[Any, ...], out: tuple[Any, ...], writes: Sequence[bool]
    ) -> tuple[Any, ...]:
        """On a GPU, checks the arrays that are written, and copies those that lie among them and are only read."""
        from isobit._elementwise import copy

        written = {name: it for name, it, writes in zip(self._parameters(), args, writes, strict=True) if writes}
        written |= outputs(out)
        for place, (name, array) in enumerate(written.items()):
            if not array.is_writable:
                raise ArgumentError(f"`{name}` is read-only, but the kernel writes it")
            for other in list(written)[:place]:
                if share_memory(array, written[other], exactly=True):
                    raise ArgumentError(f"`{other}` and `{name}` are both written, but overlap")

        def is_among(array: Any) -> bool:
            return isinstance(array, DeviceArray) and any(share_memory(array, it, False) for it in written.values())

        return tuple(copy(it, home) if not own and is_among(it) else it for it, own in zip(args, writes, strict=True))

    def _note_writes(self, home: Home, args: tuple[Any, ...], sizes: Sizes, originals: list[Any]) -> None:
        compiled = self._at(home)._current()
        writes = [True] * len(args) if self._runs_in_python else compiled.program.plan(args, sizes)[0]
        for place, original in enumerate(originals):
            if place >= len(writes) or writes[place]:
                note_written(original)

    def check(self, /, *args: Any, **named: Any) -> Report:
        """Compares the bits on every target here, and measures the error. The arguments stay as they are.

        `precision`, 128 by default, is the bits of the run that errors are measured against. `effort`, 1 by default,
        scales the few seconds that it and the interpreter may take.
        """
        precision, effort = self._take_keyword(named, "precision", 128), self._take_keyword(named, "effort", 1)
        if not (isinstance(precision, Integral) and 0 <= int(precision) < 2**32 and isinstance(effort, Real)):
            raise ArgumentError(f"`precision` is a count and `effort` a number, not {precision!r} and {effort!r}")
        views, sizes = self._on_cpu(args, named, "`check` runs on every target")
        return Report(*self._current().program.check(views, sizes, int(precision), float(effort)))

    def tune(self, /, *args: Any, **named: Any) -> Tuning:
        """Searches for the fastest schedule, and stores it for later calls. The arguments stay as they are.

        It ends after `seconds`, 30 by default, or after so many `candidates`.
        """
        seconds, candidates = self._take_keyword(named, "seconds", 30), self._take_keyword(named, "candidates")
        if not (isinstance(seconds, Real) and 0 <= float(seconds) < 1e9):
            raise ArgumentError(f"`seconds` must be a number from 0 to 1e9, not {seconds!r}")
        if not (candidates is None or (isinstance(candidates, Integral) and 0 <= int(candidates) < 2**63)):
            raise ArgumentError(f"`candidates` must be a count, not {candidates!r}")
        views, sizes = self._on_cpu(args, named, "`tune` compares results on the CPU")
        budget = timedelta(seconds=float(seconds))
        with progress_bar() as show:
            tuning = Tuning(
                *self._current().program.tune(
                    views, sizes, budget, None if candidates is None else int(candidates), show
                )
            )
        self._forget()
        return tuning

    def forget_schedule(self, /, *args: Any, **named: Any) -> bool:
        """Removes what `tune` has stored for such a call, and says whether there was anything."""
        found = self._current().program.forget_schedule(*self._on_cpu(args, named, "`tune` takes arrays on the CPU"))
        self._forget()
        return found

    def _on_cpu(self, args: tuple[Any, ...], named: Mapping[str, Any], why: str) -> tuple[tuple[Any, ...], Sizes]:
        views, sizes = self._convert(args, named)
        for name, array in zip(self._parameters(), views, strict=True):
            if isinstance(array, DeviceArray):
                raise ArgumentError(f"`{name}` is on a GPU, but {why}; copy it to the CPU")
        return views, sizes

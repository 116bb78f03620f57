"""One kernel with its schedule, threads, layouts and sizes, all made from one seed."""

import functools
import math
import re
import textwrap
import zlib
from dataclasses import dataclass

import contract
import numpy as np
from guard_pages import guarded
from harness import PRELUDE, TYPES

from random_kernels.array_code import ArrayCode
from random_kernels.control import ManyLoops, OneGrid
from random_kernels.schedules import random_steps
from random_kernels.shapes import Contraction, Moves, Pipeline, Rows, Scatter, Stencil
from random_kernels.writer import HELPERS, Sizes

FAMILIES = [OneGrid, Pipeline, Contraction, Stencil, Rows, Moves, Scatter, ManyLoops, ArrayCode]
PARAMETER = re.compile(r"\b_?([mnkw2-5]+)_([a-z]+\d+)(?:_\d)?\b")
LAYOUTS = ["rows", "columns", "reversed", "spaced", "inset"]
LARGE_SHARE = 0.2
# Enough for results to be stored past the caches.
HUGE = 6_500_000
POISON, MARGIN_BYTES = 0xA5, 256


@dataclass(frozen=True)
class Case:
    seed: int
    body: str
    settings: str
    steps: tuple[str, ...]
    threads: int
    # One is chosen for each array, by its name.
    layouts: tuple[str, ...]
    # The share of the inputs' elements that are awkward values.
    awkward: float
    # For each call, m, n and k, and then s.
    calls: tuple[tuple[Sizes, int], ...]

    @functools.cached_property
    def parameters(self) -> dict[str, tuple[str, str]]:
        """Each array's shape and type. The first three settle the sizes."""
        return {it[0]: (it[1], it[2]) for it in PARAMETER.finditer(f"m_u8 n_u8 k_u8 {self.body}")}

    def source(self) -> str:
        shapes = {name: (ty, ", ".join(shape).replace("w", "n + 2")) for name, (shape, ty) in self.parameters.items()}
        signature = ", ".join([*(f"{name}: {ty}[{shape}]" for name, (ty, shape) in shapes.items()), "s: int"])
        helpers = [f"@ib.func\n{text}\n" for name, text in HELPERS.items() if f"{name}(" in self.body]
        decorator = f"@ib.kernel({self.settings})" if self.settings else "@ib.kernel"
        kernel = f"{decorator}\ndef generated({signature}):\n{textwrap.indent(self.body, '    ')}\n"
        return "\n".join(["import numpy as np", PRELUDE, *helpers, kernel])

    def arguments(self, sizes: Sizes, s: int) -> dict:
        """The same values each time, and an array's do not depend on which others there are."""
        lengths = dict(zip("mnkw2345", (*sizes, sizes[1] + 2, 2, 3, 4, 5), strict=True))
        arguments = {}
        for name, (shape, ty) in self.parameters.items():
            seeds = self.seed, zlib.crc32(name.encode())
            values = random_values(seeds, tuple(lengths[axis] for axis in shape), TYPES[ty], self.awkward)
            arguments[name] = self.placed(name, values.shape, values.dtype)[0]
            arguments[name][...] = values
        return arguments | {"s": s}

    def placed(self, name: str, shape: tuple[int, ...], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
        """An array of poison in one of the layouts, and the bytes that it lies among."""
        key = zlib.crc32(f"{self.seed} {name}".encode())
        layout = self.layouts[key % len(self.layouts)]
        room = [{"spaced": 2 * size, "inset": size + 3}.get(layout, size) for size in shape]
        length = math.prod(room) * dtype.itemsize
        memory = guarded(length + 3 * MARGIN_BYTES)
        memory[:] = POISON
        # Against either guard, or between them at some distance from a cache line's start.
        offsets = [0, *[len(memory) - length] * 2, *(MARGIN_BYTES + dtype.itemsize * it for it in (0, 1, 4, 7))]
        offset = offsets[key // 64 % len(offsets)]
        whole = np.ndarray(room, dtype, memory, offset, order="F" if layout == "columns" else "C")
        cuts = {"reversed": slice(None, None, -1), "spaced": slice(None, None, 2), "inset": slice(1, -2)}
        return whole[(cuts.get(layout, slice(None)),) * len(shape)], memory

    def __str__(self) -> str:
        lines = [f"schedule: {'; '.join(self.steps)}", f"threads: {self.threads}, layouts: {', '.join(self.layouts)}"]
        lines += [f"m, n, k = {sizes}, s = {s}, awkward values: {self.awkward:.0%}" for sizes, s in self.calls]
        return self.source() + "".join(f"# {line}\n" for line in lines)


@functools.lru_cache(maxsize=16)
def random_values(seeds: tuple[int, int], shape: tuple[int, ...], dtype: np.dtype, awkward: float) -> np.ndarray:
    rng = np.random.default_rng(seeds)
    if contract.is_float(dtype):
        values = (rng.random(shape) * 3 - 1.5).astype(dtype)
    else:
        values = rng.integers(-(2**15), 2**15, shape).astype(dtype)
    if awkward:
        chosen = rng.random(shape) < awkward
        values[chosen] = rng.choice(contract.edges(dtype), chosen.sum())
    return values


def generate(seed: int, large_share: float = LARGE_SHARE) -> Case:
    writer = FAMILIES[seed % len(FAMILIES)](seed)
    body, draw = "\n".join(writer.body()), writer.random
    calls = [
        (tuple(writer.pick(0, 1, 1, 2, 2, 3, 5) for _ in range(3)), draw.randint(0, 3)),
        (writer.sizes(60), draw.randint(1, 4)),
        (writer.sizes(writer.large // 40), draw.randint(0, 12)),
    ]
    if writer.chance(large_share):
        is_huge = isinstance(writer, Moves) and writer.chance(0.05)
        calls.append((writer.sizes(HUGE if is_huge else writer.large * writer.pick(1, 1, 2)), draw.randint(1, 9)))
    return Case(
        seed,
        body,
        writer.settings,
        steps=tuple(random_steps(body, draw)) if writer.chance(0.35) else (),
        threads=writer.pick(1, 2, 2, 3, 7),
        layouts=("rows",) if writer.chance(0.65) else ("rows", *draw.sample(LAYOUTS, 2)),
        awkward=writer.pick(0, 0, 0, 0.002, 0.03, 0.2),
        calls=tuple(calls),
    )

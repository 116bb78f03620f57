"""Measures how time and memory grow when a kernel's source, or its data, is ten times as large.

    python3 bench/scaling.py [target/release/isobit]

Each figure is the whole command's, on one thread and with no cache.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from catalogue import source
from turns import run_measured

HEAD = """import numpy as np
import isobit as ib
n = ib.dims("n")
@ib.kernel
def grown(x: ib.f32[n], y: ib.f32[n]):
"""
IN_A_GRID = "    for i in ib.grid(n):\n        t = x[i]\n{}        y[i] = t\n"
IN_A_ROW = "    z = ib.zeros((n, 1000), ib.f32)\n    for i in ib.grid(n):\n{}    y[0] = z[-1, n]\n"
# What surrounds the pieces, a piece, and how many the smaller source has.
SOURCES: dict[str, tuple[str, Callable[[int], str], int]] = {
    "Arithmetic": (IN_A_GRID, lambda k: f"        t = t * {k + 0.5} + x[i]\n", 300),
    "Branches": (IN_A_GRID, lambda k: f"        if t > {k}:\n            y[i] = t\n            t -= x[i]\n", 50),
    "Math functions": (IN_A_GRID, lambda k: f"        t = ib.exp(t) - {k}\n", 20),
    "Grids": ("{}", lambda k: f"    for i in ib.grid(n):\n        y[i] = y[i] * {k + 0.5} + x[n - 1 - i]\n", 20),
    "Sums": ("{}", lambda k: f"    y[0] = ib.sum(x[i] * y[i] + {k} for i in range(n))\n", 10),
    "Checked reads": ("    t = x[0]\n{}    y[0] = t\n", lambda k: f"    t = t * x[{k} % n] + {k}\n", 200),
    "Stores to one row": (IN_A_ROW, lambda k: f"        z[i, {k}] = x[i] * {k}\n", 100),
    "Array statements": ("{}", lambda k: f"    y[1:] = y[:-1] * {k + 0.5} + x[1:]\n", 10),
}
DATA: dict[str, Callable[[int], list[str]]] = {
    "dot": lambda size: [f"{name}=uniform(0, 1, {size})" for name in "xy"],
    "softmax": lambda size: [f"x=uniform(0, 1, ({size // 1000}, 1000))"],
    "deposit": lambda size: [*(f"{name}=uniform(0, 1, {size})" for name in ("x", "y", "charge")), "side=256"],
}
ELEMENTS = 4_000_000


def cost(command: list[str]) -> tuple[float, float]:
    """The processor's milliseconds, and the peak in MiB."""
    _, usage = run_measured([*command, "--threads=1"])
    return 1e3 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024


def show(what: str, small: tuple[float, float], large: tuple[float, float]) -> None:
    cells = (f"{before:.0f} → {after:.0f} | {after / before:.1f}" for before, after in zip(small, large, strict=True))
    print(f"| {what} | {' | '.join(cells)} |", flush=True)


def main(binary: str = "target/release/isobit") -> None:
    print("| What grows | Time, ms | Ratio | Memory, MiB | Ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        grown, out = Path(folder, "grown.py"), Path(folder, "out.npy")
        for name, (around, piece, count) in SOURCES.items():
            costs = []
            for pieces in (count, 10 * count):
                grown.write_text(HEAD + around.format("".join(map(piece, range(pieces)))))
                costs.append(cost([binary, "run", str(grown), "x=[1, 2]", "y=[3, 4]"]))
            show(f"{name}, from {count}", *costs)
        for name, arguments in DATA.items():
            command = [binary, "run", str(source(name)), f"--out={out}"]
            show(f"The data of `{name}`", *(cost(command + arguments(size)) for size in (ELEMENTS, 10 * ELEMENTS)))


if __name__ == "__main__":
    main(*sys.argv[1:])

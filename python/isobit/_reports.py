"""What `explain`, `check` and `tune` give. Each shows as its text."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any


def _parsed(text: str) -> dict[str, Any]:
    import json

    return dict(json.loads(text))


class Explanation(str):
    """Each operation's rounding, accuracy and rewrites, and the schedule."""

    #: Whether the kernel gives the same bits everywhere.
    reproducible: bool
    _json: str

    def to_dict(self) -> dict[str, Any]:
        """What `isobit explain --json` prints."""
        return _parsed(self._json)

    def __repr__(self) -> str:
        return str(self)


class Report:
    """What `check` found. It is true if every run gave the same bits and none stopped."""

    def __init__(self, text: str, json: str, passed: bool) -> None:
        self._text = text
        self._json = json
        self.passed = passed

    def to_dict(self) -> dict[str, Any]:
        """What `isobit check --json` prints."""
        return _parsed(self._json)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self._text


class Tuning:
    """What `tune` found."""

    def __init__(self, text: str, json: str) -> None:
        self._text = text
        self._json = json
        #: For `using`. It is empty if none was clearly faster than the default.
        self.schedule: str = self.to_dict()["schedule"]

    def to_dict(self) -> dict[str, Any]:
        """What `isobit tune --json` prints."""
        return _parsed(self._json)

    def __repr__(self) -> str:
        return self._text


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str], None]]:
    """Gives a function that rewrites the last line of a terminal or a notebook's cell."""
    is_watched, shown = sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules), ""

    def show(line: str) -> None:
        nonlocal shown
        if is_watched:
            print(line.ljust(len(shown)), end="\r", file=sys.stderr, flush=True)
            shown = line

    try:
        yield show
    finally:
        show("")

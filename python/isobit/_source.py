"""The text of a function, from its file or its notebook cell."""

import functools
import linecache
import os
import time
from types import CodeType, FunctionType
from typing import NamedTuple

from isobit._values import Unusable

_IMPORTED_AT = time.time()


class Source(NamedTuple):
    path: str
    #: The number of the first of `lines`, which hold the `def` with its decorators, and may go on after it.
    first: int
    lines: tuple[str, ...]

    def text(self) -> str:
        """The function alone, as a module in which it keeps its line numbers and columns."""
        block = _first_block(self.lines)
        opening = "if True:" if block[0] in " \t" else ""
        return opening + "\n" * (self.first - 1) + block


@functools.lru_cache(maxsize=32)
def _first_block(lines: tuple[str, ...]) -> str:
    """Each variant from `using` asks again, and Python's tokenizer is slow."""
    import inspect

    return "".join(inspect.getblock(list(lines)))


def find(function: FunctionType) -> Source:
    code = function.__code__
    if code.co_name == "<lambda>":
        raise Unusable("is a lambda", "write it with `def`")
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, function.__globals__)
    if len(lines) < code.co_firstlineno:
        raise Unusable("has no source text", "define it in a file or a notebook cell")
    if _may_have_changed(code.co_filename) and not _compiles_to("".join(lines), code):
        raise Unusable("comes from a file that has changed since it was imported", "reload its module")
    return Source(code.co_filename, code.co_firstlineno, tuple(lines[code.co_firstlineno - 1 :]))


def _may_have_changed(path: str) -> bool:
    return os.path.isfile(path) and os.path.getmtime(path) > _IMPORTED_AT


def _compiles_to(text: str, code: CodeType) -> bool:
    try:
        pending = [compile(text, code.co_filename, "exec", dont_inherit=True)]
    except SyntaxError:
        return False
    for candidate in pending:
        if candidate == code:
            return True
        pending += [constant for constant in candidate.co_consts if isinstance(constant, CodeType)]
    return False


def define(source: Source, names: dict[str, object]) -> FunctionType:
    """The function of this text with `names` as its globals, and without its decorators, annotations and defaults."""
    import ast

    statement = ast.parse(source.text(), source.path).body[0]
    node = statement.body[0] if isinstance(statement, ast.If) else statement
    module = compile(ast.Module([node], []), source.path, "exec", dont_inherit=True)
    code = [constant for constant in module.co_consts if isinstance(constant, CodeType)][-1]
    return FunctionType(code, names)

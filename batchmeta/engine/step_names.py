"""Tells a step that a deploy has renamed from one that a branch or a loop leaves out this time.

Only the code can tell. History notes how the job's function spells a step's name, and where: the
same word may stay for another purpose, but after a renaming no step is called by it.
"""

import ast
import glob
import inspect
import linecache
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

STEP_METHODS = {"step", "chunks", "jobs", "partitions", "parallel", "sleep", "wait_for"}
NAMES_A_STEP = "step"
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?\d*[sd]")


class StepNames:
    """The strings in a function, and in the functions of its own package that it names.

    A spelling is a string's use and its glob pattern, such as `step bill:*`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = inspect.unwrap(function)
        self._package = _package_of(self._function)

    def spellings(self, name: str) -> list[str]:
        """Return where a name comes from: the call of its step, or else all that it may be."""
        matching = [pattern for pattern in self._uses if fnmatchcase(name, pattern)]
        most = max(map(_fixed_length, matching), default=0)
        closest = (pattern for pattern in matching if _fixed_length(pattern) == most)
        found = sorted((use, pattern) for pattern in closest for use in self._uses[pattern])
        calls = [each for each in found if each[0] == NAMES_A_STEP]
        return [" ".join(each) for each in calls or found]

    def has(self, spelling: str) -> bool:
        """Whether the code still has this string in this use, or names a step by it."""
        use, _, pattern = spelling.partition(" ")
        return not self._uses.get(pattern, set()).isdisjoint([use, NAMES_A_STEP])

    @cached_property
    def _uses(self) -> dict[str, set[str]]:
        uses: dict[str, set[str]] = {}
        pending, seen = [self._function], set()
        while pending:
            if (function := pending.pop()) in seen or not isinstance(function, FunctionType):
                continue
            seen.add(function)
            variables, source = _variables(function), _source(function.__code__)
            for pattern, use in _strings(function.__code__, variables):
                if _fixed_length(pattern):
                    uses.setdefault(pattern, set()).add(use)
            for value in (*variables.values(), *(_value(node, variables) for node, _ in source)):
                if type(value) is FunctionType and _package_of(value) == self._package:
                    pending.append(inspect.unwrap(value))
        return uses


def _strings(code: CodeType, variables: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Yield the pattern of each string in a function, with its use."""
    source = _source(code)
    for node, use in source:
        yield _pattern(node, variables), use
    # The source may be missing, or a deploy may have replaced it under a running worker.
    written = "\n".join(str(node.value) for node, _ in source if isinstance(node, ast.Constant))
    for constant in _constants(code):
        if type(constant) is str and constant not in written:
            yield f"{glob.escape(constant)}*", "compiled"


@lru_cache(maxsize=1024)
def _source(code: CodeType) -> list[tuple[ast.AST, str]]:
    """Return each node of a function's syntax tree, with what it is used for."""
    functions = _functions("".join(linecache.getlines(code.co_filename)))
    return [pair for each in functions.get(code.co_firstlineno, ()) for pair in _walk(each, "")]


@lru_cache(maxsize=8)
def _functions(module: str) -> dict[int, list[ast.AST]]:
    """Index a module's functions by their first line, which is that of the first decorator."""
    functions: dict[int, list[ast.AST]] = {}
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(module)):
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                first = [*getattr(node, "decorator_list", ()), node][0]
                functions.setdefault(first.lineno, []).append(node)
    return functions


def _walk(node: ast.AST, use: str) -> Iterator[tuple[ast.AST, str]]:
    yield node, use
    if isinstance(node, ast.Call):
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        yield from _walk(node.func, "Call")
        for place, value in [*enumerate(node.args), *((k.arg, k.value) for k in node.keywords)]:
            is_name = place == "was" or (called in STEP_METHODS and place in (0, "name"))
            yield from _walk(value, NAMES_A_STEP if is_name else f"{called}({place})")
    else:
        is_choice = isinstance(node, ast.List | ast.Tuple | ast.Set | ast.IfExp)
        for child in ast.iter_child_nodes(node):
            yield from _walk(child, use if is_choice else type(node).__name__)


def _pattern(node: ast.AST, variables: Mapping[str, object]) -> str:
    """Return what an expression's text is known to be, with `*` for the rest."""
    match node:
        case ast.JoinedStr(values=parts):
            return "".join(_pattern(part, variables) for part in parts)
        case ast.FormattedValue(value=inner):
            return _pattern(inner, variables)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _pattern(left, variables) + _pattern(right, variables)
        case (
            ast.BinOp(left=template, op=ast.Mod())
            | ast.Call(func=ast.Attribute(value=template, attr="format"))
        ):
            return PLACEHOLDER.sub("*", _pattern(template, variables))
    value = _value(node, variables)
    # Not `isinstance`, which would evaluate a lazy object.
    return glob.escape(str(value)) if issubclass(type(value), str) else "*"


def _value(node: ast.AST, variables: Mapping[str, object]) -> object:
    """Return what a constant, a variable from outside, or a module's or class's member is."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return variables.get(name)
        case ast.Attribute(value=inner, attr=name):
            if issubclass(type(owner := _value(inner, variables)), type | ModuleType):
                return vars(owner).get(name)
    return None


def _fixed_length(pattern: str) -> int:
    return len(pattern) - pattern.count("*")


def _constants(constant: object) -> Iterator[object]:
    """Yield a constant and all that are inside it, those of inner functions too."""
    yield constant
    inner = constant.co_consts if isinstance(constant, CodeType) else constant
    if isinstance(inner, tuple | frozenset):
        for each in inner:
            yield from _constants(each)


def _variables(function: FunctionType) -> dict[str, object]:
    """Return the globals and the enclosing function's variables that a function uses."""
    codes = (each for each in _constants(function.__code__) if isinstance(each, CodeType))
    variables = {name: function.__globals__.get(name) for code in codes for name in code.co_names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            variables[name] = cell.cell_contents
    return variables


def _package_of(function: object) -> str:
    return str(getattr(function, "__module__", "")).partition(".")[0]

"""How a function becomes a verb of `manage.py batch`."""

import inspect
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

Argument = tuple[tuple[str, ...], dict[str, Any]]
Function = Callable[..., None]

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class Verb:
    function: Function
    arguments: tuple[Argument, ...]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""


def verb(*arguments: Argument) -> Callable[[Function], Verb]:
    """The function takes an `Output`, and the parsed arguments by keyword."""
    return lambda function: Verb(function, arguments)


def argument(*flags: str, **options: Any) -> Argument:
    return flags, options


def flag(name: str, help: str) -> Argument:
    return argument(name, action="store_true", help=help)


def at_least(minimum: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not minimum <= int(text) < 2**63:
            raise ArgumentTypeError(f"{text} is out of range; the least is {minimum}")
        return int(text)

    return whole_number


def duration(text: str) -> timedelta:
    if match := re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([smhdw])", text):
        return timedelta(**{UNITS[match[2]]: float(match[1])})
    raise ArgumentTypeError(f"{text!r} is not a duration such as 90s, 15m, 12h, 30d or 4w")


JSON = flag("--json", "Print JSON.")
LIMIT = argument("--limit", type=at_least(1), default=20, help="Show at most so many (20).")

"""How a function becomes a verb of `manage.py batch`."""

import inspect
import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from batchmeta.definitions import registry
from batchmeta.definitions.rate import Rate
from batchmeta.exceptions import InvalidParameters
from batchmeta.utils import durations

Argument = tuple[tuple[str, ...], dict[str, Any]]
Function = Callable[..., None]


@dataclass(frozen=True)
class Verb:
    """A subcommand: its function and its command-line arguments."""

    function: Function
    arguments: tuple[Argument, ...]

    @property
    def name(self) -> str:
        """The subcommand's name, which is the function's with hyphens."""
        return self.function.__name__.replace("_", "-")

    @property
    def help(self) -> str:
        """The help text, which is the function's docstring."""
        return inspect.getdoc(self.function) or ""


def verb(*arguments: Argument) -> Callable[[Function], Verb]:
    """Make a function a verb. It is called with an `Output` and the parsed arguments."""
    return lambda function: Verb(function, arguments)


def argument(*flags: str, **options: Any) -> Argument:
    """Describe an argument, as for argparse's `add_argument`."""
    return flags, options


def flag(name: str, help: str) -> Argument:
    """Describe an option that takes no value."""
    return argument(name, action="store_true", help=help)


def at_least(minimum: int) -> Callable[[str], int]:
    """Return a parser of whole numbers from `minimum` up."""

    def whole_number(text: str) -> int:
        if not minimum <= int(text) < 2**63 - 1:
            raise ArgumentTypeError(f"{text} is out of range; the least is {minimum}")
        return int(text)

    return whole_number


def duration(text: str) -> timedelta:
    """Parse a duration such as 90s or 30d."""
    try:
        return durations.parse(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def rate(text: str) -> Rate:
    """Parse a rate such as 10/1s."""
    if not (match := re.fullmatch(r"([1-9]\d{0,8})/(.+)", text)):
        raise ArgumentTypeError(f"{text!r} is not a rate such as 10/1s or 500/1h")
    try:
        return Rate(int(match[1]), duration(match[2]))
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def size(text: str) -> int:
    """Parse an amount of memory such as 512M or 1.5G, and return it in bytes."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([KMG])(?:i?B|i)?", text, re.IGNORECASE)
    if match and (amount := int(float(match[1]) * 1024 ** " KMG".index(match[2].upper()))):
        return amount
    raise ArgumentTypeError(f"{text!r} is not an amount of memory such as 512M or 2G")


def parse_parameters(
    name: str, pairs: list[str], earlier: Mapping[str, Any] = {}
) -> dict[str, Any]:
    """Read a job's parameters from texts such as `limit=10`."""
    signature, texts = registry.get(name).signature, {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or key in texts:
            raise InvalidParameters({key: "Give each parameter once, as name=value"})
        texts[key] = value
    return signature.parse(texts, earlier)


JSON = flag("--json", "Print JSON.")
LABEL = argument("--label", action="append", metavar="NAME=VALUE", help="Repeat it for several.")
LIMIT = argument("--limit", type=at_least(1), default=20, help="Show at most so many (20).")

"""The text that a cell's number format, such as `00000` or `0.0%`, makes of a number.

Two things are left out. Thousands separators and currency signs depend on the author's locale,
and rounding would lose digits that the cell holds. The number carries its currency and its places
beside the text, for the field that it goes to.
"""

import operator
import re
import unicodedata
from decimal import Decimal

from batchmeta.tables.cells import FormattedFloat, FormattedInt, significant
from batchmeta.tables.cells.money import currency_named

TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.DOTALL)
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
SHOWN_AS_IS = re.compile(r"-?(?=.{3,16}$)(?!0\.0000)(?:0|[1-9]\d*)\.\d*[1-9]")
"""A fraction that Python prints, and the General format shows, just as it is spelled."""
DIGITS = ("0", "#", "?")


class NumberFormat:
    """One format code. Semicolons divide it into sections, of which a number uses one."""

    def __init__(self, code: str) -> None:
        self._is_general = code == "General"
        sections: list[list[str]] = [[]]
        for token in TOKEN.findall(code):
            if token == ";":
                sections.append([])
            else:
                sections[-1].append(token)
        # Without conditions the later sections only restyle negative numbers and zero.
        self._sections = [_Section(tokens) for tokens in sections[:3]]

    def apply(self, number: int | float) -> int | float:
        """Return the number, as a `FormattedNumber` if `str` would not give what is shown."""
        if self._is_general and (type(number) is int or SHOWN_AS_IS.fullmatch(repr(number))):
            return number
        section = next((each for each in self._sections if each.takes(number)), GENERAL)
        plain, text = section.show(digits := significant(number))
        places = section.rounds_to
        is_rounded = places is not None and int(digits.as_tuple().exponent) < -places
        if text == plain == str(number) and not (is_rounded or section.currency):
            return number
        formatted = FormattedInt(number) if isinstance(number, int) else FormattedFloat(number)
        formatted.plain, formatted.text = plain, text
        formatted.currency, formatted.places = section.currency, places
        return formatted


class _Section:
    """Digit placeholders, and the text before, between and after them."""

    def __init__(self, tokens: list[str]) -> None:
        self._condition = next(filter(None, map(CONDITION.fullmatch, tokens)), None)
        self.currency = _currency(tokens)
        rounds = "General" not in tokens
        tokens = ["0" if token == "General" else token for token in tokens]
        places = [index for index, token in enumerate(tokens) if token in DIGITS]
        if not places or {"E", "e", "/"} & set(tokens[places[0] :]):
            # Text, scientific and fractions all show the number as it is.
            tokens, places, rounds = ["0"], [0], False
        start = places[0] - (tokens[places[0] - 1 : places[0]] == ["."])
        body = tokens[start : places[-1] + 1]
        point = body.index(".") if body.count(".") == 1 else len(body)
        self._whole = [token for token in body[:point] if token != ","]
        self._width = self._whole.count("0")
        self._places = body[point:].count("0")
        self._percent = "%" in tokens
        # A comma after the digits shows thousands, which hides the number and does not round it.
        rounds = rounds and tokens[places[-1] + 1 :][:1] != [","]
        shown = sum(token in DIGITS for token in body[point:]) + 2 * self._percent
        self.rounds_to = shown if rounds else None
        self._before = "".join(map(_literal, tokens[:start]))
        self._after = "".join(map(_literal, tokens[places[-1] + 1 :]))
        if not self._percent and ("," in tokens or any(map(_is_currency, tokens))):
            self._before = self._after = ""
        self._has_pattern = not set(self._whole) <= set(DIGITS)
        # A postcode, a telephone number or an article number, as opposed to a quantity.
        self._is_code = self._has_pattern or (
            self._width > 1 and not (self._places or self._percent)
        )

    def takes(self, number: int | float) -> bool:
        if self._condition is None:
            return True
        return bool(COMPARISONS[self._condition[1]](number, float(self._condition[2])))

    def show(self, number: Decimal) -> tuple[str, str]:
        """Return the `plain` and the `text` of a `FormattedNumber`."""
        sign = "-" if number < 0 else ""
        digits = self._digits(number.scaleb(2) if self._percent else number)
        text = f"{sign}{self._before}{digits}{self._after}".strip()
        if self._percent:
            return f"{number:f}", text
        return text if self._is_code else sign + digits, text

    def _digits(self, number: Decimal) -> str:
        whole, _, fraction = f"{number.copy_abs():f}".partition(".")
        whole = self._fill(whole) if self._has_pattern else whole.zfill(self._width)
        fraction = fraction.rstrip("0").ljust(self._places, "0")
        return f"{whole}.{fraction}" if fraction else whole

    def _fill(self, whole: str) -> str:
        """Put digits into a pattern such as `000-0000` from the right."""
        digits, shown = list(whole), []
        for token in reversed(self._whole):
            if token not in DIGITS:
                shown.append(_literal(token))
            elif digits or token == "0":
                shown.append(digits.pop() if digits else "0")
        return "".join([*digits, *reversed(shown)])


def _literal(token: str) -> str:
    if token[0] in "[_*":
        return ""  # A colour, a condition, a locale or padding.
    return token[1:-1] if token[0] == '"' else token.removeprefix("\\")


def _currency(tokens: list[str]) -> str:
    for token in tokens:
        if token.startswith("[$") and (name := token[2:-1].partition("-")[0]):
            return currency_named(name) or name
    literals = "".join(" " if token in DIGITS else _literal(token) for token in tokens)
    return next(filter(None, map(currency_named, re.split(r"[\s(),.-]+", literals))), "")


def _is_currency(token: str) -> bool:
    if token.startswith("["):
        return token.startswith("[$") and not token.startswith("[$-")
    return any(unicodedata.category(character) == "Sc" for character in token)


GENERAL = _Section([])

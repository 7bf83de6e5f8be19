"""Amounts with a currency, such as `$19.00` or `1.234,56 €`."""

import re
from typing import Any, NamedTuple

from batchmeta.tables.cells import FormattedNumber

# ISO 4217, without the codes that are also units or words, such as KGS, CUP and ALL.
CODES = (
    "AED AFN AMD ARS AUD AZN BAM BDT BGN BHD BRL BWP BYN CAD CHF CLP CNY COP CRC CZK DKK DOP DZD "
    "EGP ETB EUR GBP GEL GHS GTQ HKD HNL HRK HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KHR KRW "
    "KWD KZT LBP LKR MAD MDL MKD MMK MNT MUR MXN MYR NAD NGN NOK NPR NZD OMR PAB PEN PHP PKR PLN "
    "PYG QAR RMB RON RSD RUB RWF SAR SEK SGD THB TND TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND "
    "XAF XCD XOF XPF ZAR ZMW"
)
SYNONYMS = {
    "EUR": "€ euro euros",
    "USD": "$ us$ $us \uff04",
    "GBP": "£ \uffe1",
    "CHF": "fr sfr",
    "JPY": "¥ \uffe5 円",
    "CNY": "rmb 元",
    "AUD": "a$ au$",
    "BRL": "r$",
    "CAD": "c$ ca$",
    "CZK": "kč",
    "HUF": "Ft",
    "INR": "₹ rs",
    "PLN": "zł",
    "RON": "lei",
    "RUB": "₽ руб",  # noqa: RUF001
    "TRY": "₺",
    "UAH": "₴ грн",
    "kr": "kr",
}
CURRENCIES = {code.lower(): code for code in CODES.split()} | {
    name: code for code, names in SYNONYMS.items() for name in names.split()
}
# Without the cent sign, since 50¢ is not 50 of anything that a price column holds.
SIGN = re.compile(r"[A-Z]{0,3}[$£¥\u0e3f\u20a0-\u20c0]")
# It takes the point of `Fr.`, but not that of `$.99`.
NAME = r"[^\d\s().,+\-\u2212\u2013]{1,5}(?:(?<=\w)\.)?"
MINUS = r"[-\u2212\u2013]"
AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<first>{MINUS}|\+)?\s?(?:(?P<before>{NAME})\s*)?"
    rf"(?P<inner_open>\()?(?P<second>{MINUS}|\+)?\s?"
    rf"(?P<digits>[.,]?\d(?:[\d.,'\u2019\s]*\d)?)(?:(?P<point>[.,])[-\u2013\u2014]{{1,2}})?"
    rf"(?P<third>{MINUS})?(?P<inner_close>\))?(?:\s*(?P<after>{NAME}))?(?P<close>\))?"
)
ZERO = re.compile(rf"(?P<before>{NAME})\s*{MINUS}|{MINUS}\s*(?P<after>{NAME})")
"""How a spreadsheet's accounting format shows zero, as in `- €`."""
ONLY_NUMBERS = re.compile(r"[0-9.,+-]*")
"""Matches a column's cells, joined, if none needs `split_amount`."""
MAX_LENGTH = 100


class Amount(NamedTuple):
    """A number without what surrounds it."""

    number: str
    """With its separators, and a plain minus sign if it is negative."""
    currency: str
    """One name for all spellings of a currency, or "" if there is none."""


def currency_named(name: str) -> str:
    """Return the currency that a sign or a code stands for, or ""."""
    name = name.strip().removesuffix(".")
    known = CURRENCIES.get(name) or CURRENCIES.get(name.lower())
    return known or (name if SIGN.fullmatch(name) else "")


def split_amount(text: str) -> Amount | None:
    """Take the currency and an accountant's minus off a number. Return None for other text."""
    if len(text) > MAX_LENGTH:
        return None
    if not (match := AMOUNT.fullmatch(text.strip())):
        zero = ZERO.fullmatch(text.strip())
        currency = currency_named(zero["before"] or zero["after"]) if zero else ""
        return Amount("0", currency) if currency else None
    currencies = {currency_named(name) for name in match.group("before", "after") if name}
    opened = [*filter(None, match.group("open", "inner_open"))]
    closed = [*filter(None, match.group("close", "inner_close"))]
    signs = [*opened, *filter(None, match.group("first", "second", "third"))]
    if "" in currencies or len(currencies) > 1 or len(opened) != len(closed) or len(signs) > 1:
        return None
    number = match["digits"] + (f"{match['point']}00" if match["point"] else "")
    if (opened or match["third"]) and not currencies and number.isdecimal():
        return None  # `(5)` may be a remark, and `5-` a range.
    return Amount("-" * (signs not in ([], ["+"])) + number, "".join(currencies))


def currency_of(cell: Any) -> str:
    """Return the currency that a cell shows, in its text or by its number format, or ""."""
    if isinstance(cell, FormattedNumber):
        return cell.currency
    return amount.currency if isinstance(cell, str) and (amount := split_amount(cell)) else ""

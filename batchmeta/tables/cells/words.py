"""Truth values and the names of months, in every language that Django has.

A worker need not know who wrote a file. The active language decides only for a word that means
different things in different languages.
"""

import gettext
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from django.conf import settings
from django.utils import dates, translation

# What spreadsheets call TRUE and FALSE, which Django does not translate.
SPREADSHEET_TRUTH = {
    True: "wahr vrai verdadero vero verdadeiro waar sant sand sann tosi prawda pravda igaz doğru "
    "adevărat истина істина j",
    False: "falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanl\u0131ş "
    "yanliş fals ложь хибність",
}
# "No" in Welsh and Albanian, but elsewhere "not available" and "yes".
MISLEADING = ("na", "jo")

Meanings = Callable[[gettext.NullTranslations], Iterable[tuple[str, Any]]]


def fold(text: str) -> str:
    """Spell a word or a label one way, whatever its letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def truth(word: str) -> bool | None:
    """Return what a word such as `ja` or `WAHR` means, if anything."""
    return _meaning(_truths, fold(word))  # type: ignore[no-any-return]


def month(word: str) -> int | None:
    """Return the number of a month, given its name or an abbreviation."""
    return _meaning(_months, fold(word).rstrip("."))  # type: ignore[no-any-return]


def is_weekday(word: str) -> bool:
    return bool(_meaning(_weekdays, fold(word).rstrip(".")))


def _meaning(meanings: Meanings, word: str) -> Any:
    """Return the word's one meaning in the nearest languages that have it, or else None."""
    for languages in _nearest_first(word):
        if found := _dictionary(meanings, languages).get(word):
            return next(iter(found)) if len(found) == 1 else None
    return None


def _nearest_first(word: str) -> Iterator[tuple[str, ...]]:
    yield ("en",)
    yield (translation.get_language() or settings.LANGUAGE_CODE,)
    if word not in MISLEADING:
        yield tuple(code for code, _ in settings.LANGUAGES)
        yield _all_languages()


@cache
def _all_languages() -> tuple[str, ...]:
    return tuple(each.name for each in (files("django.conf") / "locale").iterdir())


@cache
def _dictionary(meanings: Meanings, languages: tuple[str, ...]) -> dict[str, set[Any]]:
    words = defaultdict(set)
    for language in languages:
        locale = translation.to_locale(language) if "-" in language else language
        # Read here, since activating a language would keep all of its catalogs in memory.
        for name in (locale, locale.partition("_")[0]):
            path = files("django.conf") / "locale" / name / "LC_MESSAGES" / "django.mo"
            if path.is_file():
                with path.open("rb") as file:
                    for word, meaning in meanings(gettext.GNUTranslations(file)):
                        words[fold(word).rstrip(".")].add(meaning)
                break
    return dict(words)


def _truths(catalog: gettext.NullTranslations) -> Iterator[tuple[str, bool]]:
    yield from ((catalog.gettext("Yes"), True), (catalog.gettext("No"), False))
    for meaning, words in SPREADSHEET_TRUTH.items():
        yield from ((word, meaning) for word in words.split())


def _months(catalog: gettext.NullTranslations) -> Iterator[tuple[str, int]]:
    yield "Mrz", 3  # As German Excel has it.
    for number in dates.MONTHS:
        name = _untranslated(dates.MONTHS[number])
        names = (catalog.gettext(name), catalog.pgettext("alt. month", name))
        short = catalog.pgettext("abbrev. month", _untranslated(dates.MONTHS_AP[number]))
        cut = (each[:length] for each in names for length in (4, 5))
        for word in (*names, *cut, short, catalog.gettext(name[:3].lower())):
            yield word, number


def _weekdays(catalog: gettext.NullTranslations) -> Iterator[tuple[str, bool]]:
    for name in (*dates.WEEKDAYS.values(), *dates.WEEKDAYS_ABBR.values()):
        yield catalog.gettext(_untranslated(name)), True


def _untranslated(text: Any) -> str:
    with translation.override(None):
        return str(text)

"""How the language in use writes numbers, dates and lists. Babel knows its marks, dates and plurals."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import NamedTuple

from binreg.catalogue import catalogue_in_use

_QUOTES = {
    "es": ("«", "»", "“", "”"),
    "de": ("„", "“", "‚", "‘"),
    "fr": ("«\u00a0", "\u00a0»", "“", "”"),
}


class Punctuation(NamedTuple):
    """The defaults are English."""

    decimal: str = "."
    thousands: str = ","
    percent: str = "%"  # with any space before it
    colon: str = ": "
    semicolon: str = "; "
    quotes: tuple[str, ...] = ("“", "”", "‘", "’")  # the outer pair, then the inner


def punctuation() -> Punctuation:
    """That of the language in use."""
    return _punctuation_of(catalogue_in_use().language)


@cache
def _punctuation_of(language: str) -> Punctuation:
    if language == "en":  # without waiting for Babel to load
        return Punctuation()
    from babel import numbers

    return Punctuation(
        decimal=numbers.get_decimal_symbol(language),
        thousands=numbers.get_group_symbol(language),
        percent=numbers.format_percent(0, locale=language).removeprefix("0"),
        colon="\u00a0: " if language == "fr" else ": ",
        semicolon="\u202f; " if language == "fr" else "; ",
        quotes=_QUOTES.get(language, Punctuation().quotes),
    )


def localised(number: str) -> str:
    """A number as Python formats it, `1,234.5%`, with the language's own marks. Never give it words, or call twice."""
    marks = punctuation()
    if marks.decimal == ".":
        return number
    return number.translate({ord("."): marks.decimal, ord(","): marks.thousands, ord("%"): marks.percent})


def ungrouped(number: str) -> str:
    """A printed number without its thousands marks, as a year is."""
    return number.replace(punctuation().thousands, "")


def without_leading_zero(number: str) -> str:
    """`.05`. A decimal comma always keeps its zero."""
    return number.replace("0.", ".") if punctuation().decimal == "." else number


def date_text(iso: str, *, in_words: bool = False) -> str:
    """A day or a month as the language writes it. Other text stays, and English keeps `2027-01-04`."""
    language = catalogue_in_use().language
    if language != "en":
        from babel.dates import format_date, format_skeleton

        with suppress(ValueError):
            day = datetime.strptime(iso, "%Y-%m-%d")
            return format_date(day, "long", language) if in_words else format_skeleton("yMd", day, locale=language)
        with suppress(ValueError):
            return format_skeleton("yMMM", datetime.strptime(iso, "%Y-%m"), locale=language)
    return iso


def is_singular(count: str) -> bool:
    """Whether a noun is singular after this printed number. It is not in English "1.0 rows", but is in "1,5 point"."""
    language = catalogue_in_use().language
    if language != "en":
        from babel import Locale

        with suppress(InvalidOperation):  # such as `<5`
            size = Decimal(ungrouped(count).replace(punctuation().decimal, ".").lstrip("−+"))
            return size.is_finite() and Locale(language).plural_form(size) == "one"
    return count == "1"


def between_numbers() -> str:
    """What parts the ends of an interval: a comma, unless that is the decimal mark."""
    marks = punctuation()
    return marks.semicolon if marks.decimal == "," else ", "


def commas(items: Iterable[str]) -> str:
    """`a, b`, but with semicolons if an item has a decimal comma."""
    items = list(items)
    return (between_numbers() if any(re.search(r"\d,\d", item) for item in items) else ", ").join(items)


def semicolons(items: Iterable[str]) -> str:
    """`a; b`. French puts a space on both sides."""
    return punctuation().semicolon.join(items)


def colons(*parts: str) -> str:
    """`a: b`. French puts a space on both sides."""
    return punctuation().colon.join(parts)

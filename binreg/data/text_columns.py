"""Decides what a column of text holds: numbers, dates or levels. Where it could be misread, it is refused."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse, repeat

import numpy as np

from binreg.arrays import Ints
from binreg.data import dates
from binreg.data.absent import MISSING_NUMBERS, MISSING_TEXTS, means_missing
from binreg.data.frame import MISSING_LEVEL, Coding, Column, alphabetical, day_number
from binreg.data.readers.table import EXACT_INTEGERS, RawTexts, tidy
from binreg.data.text_numbers import looks_numeric, read_number
from binreg.errors import UserError, listed, shorten
from binreg.language.nodes import as_number
from binreg.messages import Listed, Message, Verbatim, message
from binreg.spec.data import Variable

_MAYBE_NUMBER = re.compile(r"[\W_]{0,4}(\d|[iI]nf)")
_WITH_UNIT = re.compile(r"[-−]?[\d.,]+ ?([^\d.,\s]\D*)")
_FEW_LEVELS = 20
_UNLIKELY_DAY = day_number("2030-01-01")  # a two-digit year beyond it is more likely a birth in the last century
_TRUTHS = {"true": 1.0, "false": 0.0}
_ANSWERS = {"yes", "no", "y", "n"}
_RANGE = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?\+|\d+ ?(-|–|to) ?\d+|\d+ (or|and) \w+|[a-z]+( than)? \d+", re.IGNORECASE)
Readings = dict[str, tuple[float, str]]  # each text's number and unit sign


@dataclass(frozen=True)
class TextColumn:
    """A file's column of text, with all that helps to decide its type."""

    name: str
    raw: RawTexts
    variable: Variable
    decimal: str | None  # the mark that settles `1,500`
    rows_text: Callable[[Ints], str]

    def typed(self) -> Column:
        """As numbers, dates or levels."""
        return _Reader(self).column()


class _Reader:
    """Works on the distinct texts, so its cost does not grow with the rows."""

    def __init__(self, source: TextColumn) -> None:
        self.source, self.name, self.variable = source, source.name, source.variable
        self.texts = _tidied(source.raw.texts)
        occurrences = np.bincount(source.raw.positions + 1, minlength=len(self.texts) + 1)[1:].tolist()
        self.counts = _totals(self.texts, occurrences)
        self.keeps_gap_words = self.variable.missing == ()
        gaps = () if source.raw.ordered or self.keeps_gap_words else MISSING_TEXTS - set(self.variable.levels)
        for text in ("", *gaps, *self._coded_missing()):
            self.counts.pop(text, None)
        self.filled = [text for text in self.counts if self.keeps_gap_words or text not in MISSING_NUMBERS]
        # Spares names and free text the slow patterns.
        self.with_digits = list(filter(_MAYBE_NUMBER.match, self.filled))

    def _coded_missing(self) -> list[str]:
        """With the other spellings that would have been merged with them."""
        codes = [tidy(self.source.raw.value_labels.get(code, code)) for code in self.variable.missing or ()]
        if not codes or self.variable.case == "keep":
            return codes
        folded, kept = {code.casefold(): code for code in codes}, self.variable.levels
        alike = (text for text in self.counts if text.casefold() in folded and text not in kept)
        return codes + [text for text in alike if self.variable.case or _are_one_word([text, folded[text.casefold()]])]

    def column(self) -> Column:
        raw, variable = self.source.raw, self.variable
        if variable.type == "date" or variable.date_format:
            return self._dates()
        if raw.ordered and variable.type != "numeric":
            merged = self._merged_spellings() if variable.case else {}
            return self._levels(tuple(text for text in self.counts if text not in merged), merged)
        if self.filled and all(text.lower() in _TRUTHS for text in self.filled):
            return self._numbers({text: _TRUTHS[text.lower()] for text in self.filled})
        if (numbers := self._as_numbers()) is not None:
            return numbers
        if not variable.is_categorical and self._looks_like_dates():
            return self._dates()
        if not variable.is_categorical:
            self._refuse_amounts_with_a_unit()
        self._refuse_a_level_in_two_encodings()
        merged = self._merged_spellings()
        return self._levels(alphabetical(text for text in self.counts if text not in merged), merged)

    def _mostly(self, some: Collection[str]) -> bool:
        if not some or 2 * len(some) > len(self.filled):
            return bool(some)
        return 2 * sum(map(self.counts.__getitem__, some)) > sum(map(self.counts.__getitem__, self.filled))

    def _refuse_amounts_with_a_unit(self) -> None:
        some = self.with_digits[:: len(self.with_digits) // 200 + 1]
        suffixed = list(filterfalse(looks_numeric, some))
        units = {match[1] if (match := _WITH_UNIT.fullmatch(text)) else None for text in suffixed}
        if len(suffixed) > _FEW_LEVELS and len(units) == 1 and None not in units and self._mostly(self.with_digits):
            what, fix = ("a minus behind", "Put it in front") if "-" in units else ("a unit", "Remove the unit")
            raise UserError(
                f"`{self.name}` holds amounts with {what}, such as `{suffixed[0]}`, and each would become a level.",
                f"{fix} in the file. For categories, give it `type: categorical` in `data: variables`.",
            )

    def _looks_like_dates(self) -> bool:
        some = self.filled[:: len(self.filled) // 200 + 1]
        return any(map(dates.looks_like_date, some)) and self._mostly(list(filter(dates.looks_like_date, self.filled)))

    def _as_numbers(self) -> Column | None:
        readings = self._readings()
        odd = [text for text in self.filled if text not in readings] if readings else self.filled
        insists = self.variable.type == "numeric"
        if odd and (insists or (self._mostly(readings) and not self._mixes_numbers_and_levels(readings, odd))):
            fix = f"correct the file, or list it under `missing` for `{self.name}` in `data: variables`."
            raise self._odd_cell(odd, "numbers", f"If it is a slip or stands for a missing value, {fix}")
        numbers = {text: number for text, (number, _) in readings.items()}
        if odd or (not insists and self._are_identifiers(numbers)):
            return None
        units = {unit: text for text, (number, unit) in readings.items() if unit or number}
        if len(units) > 1 and ("%" in units or len(units.keys() - {""}) > 1):
            raise UserError(f"`{self.name}` mixes units: {listed(units.values())}.", "Write all its cells alike.")
        note = message("reading.percent", column=Verbatim(self.name)) if "%" in units else None
        return self._numbers(numbers, note)

    def _readings(self) -> Readings:
        point = self._read_with(".")
        comma = self._read_with(",") if any("." in text or "," in text for text in self.with_digits) else point
        if len(point) != len(comma) or point == comma:
            return max(point, comma, key=len)
        if self.source.decimal is None and len(point) == len(self.filled):
            text = next(text for text in point if point[text] != comma[text])
            raise UserError(
                f"`{text}` in `{self.name}` could be {point[text][0]:g} or {comma[text][0]:g}.",
                'Give the decimal mark under `data`: `decimal: "."` or `decimal: ","`.',
            )
        return comma if self.source.decimal == "," else point

    def _read_with(self, mark: str) -> Readings:
        return {text: reading for text in self.with_digits if (reading := read_number(text, mark))}

    def _mixes_numbers_and_levels(self, readings: Readings, odd: list[str]) -> bool:
        """As `0, 1, 2, 3+` is: a few whole numbers, beside ranges or words too common to be slips."""
        if self.variable.is_categorical:
            return True
        common = max(3, 0.05 * sum(self.counts.values()))
        few = len(readings) <= _FEW_LEVELS and all(number.is_integer() for number, _ in readings.values())
        return few and all(_RANGE.fullmatch(t) or (self.counts[t] >= common and not means_missing(t)) for t in odd)

    def _are_identifiers(self, numbers: Mapping[str, float]) -> bool:
        """Whole numbers that the file calls text, or spellings that would lose a difference by becoming numbers."""
        fractions = [number for number in numbers.values() if not number.is_integer()]
        if self.variable.type == "categorical" and len(set(fractions)) < len(fractions):
            return True
        if self.source.raw.declared and numbers and all(number.is_integer() for number in numbers.values()):
            return True
        return any(text.isdigit() and number >= EXACT_INTEGERS for text, number in numbers.items())

    def _dates(self) -> Column:
        stated = self.variable.date_format
        forms = [stated] if stated else dates.likely_formats(self.filled, dates.MONTH_FORMATS)
        readings = {
            form: {text: day for text in self.filled if (day := dates.read_date(text, form)) is not None}
            for form in forms or [dates.ISO]
        }
        best = max(readings, key=lambda form: len(readings[form]))
        days, setting = readings[best], f"for `{self.name}` in `data: variables`"
        if odd := [text for text in self.filled if text not in days]:
            raise self._odd_cell(odd, "dates", f"Correct the file, or give `date_format` or `missing` {setting}.")
        for form, other in readings.items():
            if len(other) == len(days) and other != days:
                text = next(text for text in days if days[text] != other[text])
                raise UserError(
                    f"The dates in `{self.name}`, such as `{text}`, could have the day or the month first.",
                    f"Give `date_format: '{best}'` or `date_format: '{form}'` {setting}.",
                )
        if not stated and "%y" in best and (late := [text for text in days if days[text] >= _UNLIKELY_DAY]):
            raise UserError(
                f"`{late[0]}` in `{self.name}` has a two-digit year, which could be in either century.",
                f"Save the years with four digits. To read 00 to 68 as 20xx, give `date_format: '{best}'` {setting}.",
            )
        return self._numbers(days, is_date=True)

    def _odd_cell(self, odd: list[str], kind: str, fix: str) -> UserError:
        rarest = min(odd, key=self.counts.__getitem__)
        rows = np.flatnonzero(np.array([*(text == rarest for text in self.texts), False])[self.source.raw.positions])
        others = f" It also has {listed([text for text in odd if text != rarest], 4)}." if len(odd) > 1 else ""
        if self.keeps_gap_words and rarest in MISSING_NUMBERS:
            fix = f"`missing: []` makes `{rarest}` ordinary text. If it is a gap, write `missing: [{rarest}]`."
        if rows[-1] < 2 < len(self.source.raw.positions):
            fix += " A row of units or questions below the header is left out with `skip_rows`."
        return UserError(
            f"`{self.name}` holds {kind}, but has `{shorten(rarest, 40)}` in {self.source.rows_text(rows)}.{others}",
            f"{fix} If its values are categories, give it `type: categorical`.",
        )

    def _refuse_a_level_in_two_encodings(self) -> None:
        """As when files from two programs were pasted together: `Privé` and `PrivÃ©` would be two levels."""
        for text in filterfalse(str.isascii, self.counts):
            in_utf8 = text.encode("utf-8", "replace")
            for garbled in (in_utf8.decode(page, "replace") for page in ("cp1252", self.source.raw.encoding)):
                if garbled != text and garbled in self.counts:
                    raise UserError(
                        f"`{self.name}` has both `{shorten(text)}` and `{shorten(garbled)}`: "
                        "the file mixes two encodings.",
                        "Save each of its parts as UTF-8 before joining them.",
                    )

    def _merged_spellings(self) -> dict[str, str]:
        """Texts that differ only in case give way to the one that the spec names, or else to the commonest."""
        if self.variable.case == "keep" or _differ_beyond_case(self.counts):
            return {}
        groups = defaultdict(list)
        for text in self.counts:
            groups[text.casefold()].append(text)
        named = {*self.variable.levels, *self.variable.event, self.variable.reference}
        merged: dict[str, str] = {}
        for group in groups.values():
            if len(group) == 1 or named.issuperset(group):
                continue
            if not (self.variable.case or self.variable.levels or _are_one_word(group)):
                raise UserError(
                    f"`{self.name}` has {listed(group)}, which differ only in letter case.",
                    f"In `data: variables`, give `{self.name}` either `case: merge` or `case: keep`.",
                )
            level = max(group, key=lambda text: (text in named, self.counts[text], text))
            merged |= {text: level for text in group if text != level}
        return merged

    def _numbers(self, numbers: Mapping[str, float], note: Message | None = None, is_date: bool = False) -> Column:
        table = np.array([*(numbers.get(text, np.nan) for text in self.texts), np.nan])
        return Column(table[self.source.raw.positions], is_date=is_date, label=self.source.raw.label, note=note)

    def _levels(self, levels: tuple[str, ...], merged: Mapping[str, str]) -> Column:
        codes = {as_number(code) for code in self.variable.missing or ()} - {None}
        kept = tuple(level for level in levels if as_number(level) not in codes) if codes else levels
        coding = Coding(kept, is_ordered=self.source.raw.ranked)
        spelt = map(merged.get, self.texts, self.texts) if merged else self.texts
        is_in_order = not merged and coding.levels == tuple(self.texts)
        found = range(len(self.texts)) if is_in_order else map(coding.positions.get, spelt, repeat(MISSING_LEVEL))
        table = np.fromiter(chain(found, [MISSING_LEVEL]), np.int32)
        note = _spelling_note(self.name, merged) if merged else None
        return Column(table[self.source.raw.positions], coding, label=self.source.raw.label, note=note)


def _spelling_note(name: str, merged: Collection[str]) -> Message:
    quoted = tuple(message("reading.quoted", text=Verbatim(shorten(text))) for text in merged)
    return message("reading.merged_spellings", column=Verbatim(name), spellings=Listed(quoted, most=7))


def _tidied(texts: Sequence[str]) -> Sequence[str]:
    joined = f"|{'|'.join(texts)}|"  # one look at all of a million identifiers finds that none needs it
    is_tidy = joined.isascii() and joined.isprintable() and not any(part in joined for part in ("  ", "| ", " |", '"'))
    return texts if is_tidy else [_unquoted(tidy(text)) for text in texts]


def _differ_beyond_case(texts: Collection[str]) -> bool:
    joined = "".join(texts)
    is_one_case = joined.isascii() and joined in (joined.lower(), joined.upper())
    return is_one_case or len(set(map(str.casefold, texts))) == len(texts)


def _totals(texts: Sequence[str], counts: list[int]) -> dict[str, int]:
    """Of the texts that occur, some of which tidying may have made equal."""
    totals = dict(zip(texts, counts, strict=True))
    if len(totals) == len(texts) and 0 not in counts:
        return totals
    totals = dict.fromkeys(texts, 0)
    for text, count in zip(texts, counts, strict=True):
        totals[text] += count
    return {text: count for text, count in totals.items() if count}


def _unquoted(text: str) -> str:
    """Padding before a quote makes a CSV reader keep the quotes."""
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == '"' and '"' not in text[1:-1] else text


def _are_one_word(spellings: list[str]) -> bool:
    """`Private` and `PRIVATE` are. Genotypes `AA` and `Aa`, or identifiers `a1B` and `A1b`, may not be."""
    folded = spellings[0].casefold()
    words = [word for text in spellings for word in re.findall(r"[^\W\d_]+", text)]
    is_ordinary = all(word.islower() or word.isupper() or word.istitle() for word in words)
    return (
        folded in _ANSWERS
        or folded in MISSING_NUMBERS
        or (is_ordinary and bool(re.search(r"(?<!\w)[^\W\d_]{3,}(?!\w)", folded)))
    )

"""What the value labels of a Stata, SPSS or SAS column make of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from binreg.arrays import Floats
from binreg.data.absent import means_missing
from binreg.data.frame import Coding, Values, code_or_label
from binreg.data.readers.table import Raw, RawNumbers, RawTexts, tidy
from binreg.errors import UserError, listed
from binreg.language.nodes import as_number, number_text
from binreg.spec.data import Variable

_OPEN_END = re.compile(r"\d\+|\b(or|and) (more|older|over|above|less|fewer|younger|under|below)\b", re.IGNORECASE)


def by_codes_or_labels(name: str, raw: Raw, variable: Variable) -> Raw:
    """The column as `values` asks for it. Without that key both stay, so a `missing` code must not be in doubt."""
    if variable.values and not raw.value_labels:
        raise UserError(f"`{name}` has no value labels in the file.", "Remove `values`.", key=("values",))
    if isinstance(raw, RawTexts):
        return _labelled_texts(name, raw, variable)
    if variable.values == "labels":
        return _as_labels(raw, variable)
    if variable.values is None:
        _refuse_doubtful_missing_codes(name, raw, variable)
    return raw


def _as_labels(raw: RawNumbers, variable: Variable) -> RawTexts:
    """`missing` may still list a code, if no label reads as that number."""
    codes, positions = np.unique(raw.array, return_inverse=True)
    texts = [raw.value_labels.get(code, number_text(code)) for code in codes.tolist()]
    gap_codes = set(map(as_number, variable.missing or ())) - set(map(as_number, texts))
    is_gap = np.isnan(raw.array) | np.isin(raw.array, [code for code in gap_codes if code is not None])
    return RawTexts(np.where(is_gap, -1, positions), texts, ordered=True, ranked=True, label=raw.label)


def codes_of_missing_labels(labels: Mapping[float, str], variable: Variable) -> list[float]:
    """The codes whose labels are listed under `missing`."""
    texts = [text for text in variable.missing or () if variable.values != "codes" or as_number(text) is None]
    folded = {tidy(text).strip('"').casefold() for text in texts}
    return [code for code, label in labels.items() if label.casefold() in folded]


def _labelled_texts(name: str, raw: RawTexts, variable: Variable) -> RawTexts:
    """SPSS can label texts too. The labels take their place."""
    labels = raw.value_labels
    if not labels or variable.values == "codes":
        return replace(raw, value_labels={})
    texts = [labels.get(text, text) for text in raw.texts]
    if variable.values == "labels":
        return replace(raw, texts=texts, value_labels={})
    for code, label in labels.items():
        if label != code and label in (variable.missing or ()) and {code, label} <= set(raw.texts):
            raise code_or_label(name, label, code)
    return replace(raw, texts=texts)


def _refuse_doubtful_missing_codes(name: str, raw: RawNumbers, variable: Variable) -> None:
    listed_numbers = {as_number(text) for text in variable.missing or ()} - {None}
    for code, label in raw.value_labels.items():
        number = as_number(label)
        if number in listed_numbers and number != code and code in raw.array and number in raw.array:
            raise code_or_label(name, label, code)


def labelled(name: str, numbers: Floats, labels: Mapping[float, str], variable: Variable) -> Values:
    """Categorical, in code order, if every value has a label; else numbers, unless one is a code in disguise."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    has_label = np.isin(distinct, list(labels))
    if variable.is_categorical or (has_label.all() and variable.type != "numeric"):
        codes = distinct.tolist()
        shown = {} if variable.values == "codes" else labels
        texts = [shown.get(code, number_text(code)) for code in codes]
        repeats = Counter(texts)
        levels = [t if repeats[t] == 1 else f"{t} ({number_text(code)})" for code, t in zip(codes, texts, strict=True)]
        return Values(numbers).with_positions(np.searchsorted(distinct, numbers), Coding(tuple(levels), tuple(codes)))
    if variable.missing != () and (suspects := _suspects(distinct, has_label, labels)):
        pairs = [f"{number_text(code)} = {labels[code]}" for code in suspects]
        codes_text = ", ".join([*(variable.missing or ()), *map(number_text, suspects)])
        raise UserError(
            f"`{name}` is numeric, but has {listed(pairs)}, which would be taken for an amount.",
            f"In `data: variables`, give `{name}` the key `missing: [{codes_text}]`. "
            "If it is an amount, write `missing: []`; if all values are categories, `type: categorical`.",
        )
    return Values(numbers)


def _suspects(distinct: Floats, has_label: np.ndarray, labels: Mapping[float, str]) -> list[float]:
    """The labelled codes that say they are no answer, or that stand apart from the other values."""
    codes, plain = distinct[has_label].tolist(), distinct[~has_label]
    suspects = {code for code in codes if means_missing(labels[code])}
    if len(plain):
        usual_gap = max(np.diff(plain).max(initial=0), 1)
        above, below = [c for c in codes if c > plain[-1]], [c for c in reversed(codes) if c < plain[0]]
        for edge, outside in ((plain[-1], above), (plain[0], below)):
            for code in outside:
                gap = abs(code - edge)
                is_conventional = code < 0 <= plain[0] or (gap > 1 and re.fullmatch(r"-?9+[789]", number_text(code)))
                # An amount of zero lies far from the next more often than a scale's end does.
                is_apart = gap > (np.ptp(plain) + usual_gap if code == 0 else 2 * usual_gap)
                if (is_conventional or is_apart) and not _OPEN_END.search(labels[code]):
                    suspects.add(code)
                else:
                    edge = code
    return sorted(suspects)

"""The works in a bibliography file. Only those that are cited need to make sense."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from citeproc import DATES, NAMES
from citeproc.source import Date, LiteralDate, Name
from citeproc.string import String

from binreg import limits
from binreg.errors import UserError
from binreg.render.citations import bibtex
from binreg.render.text import TextStyle, literal, styled
from binreg.spec.source import read_text

WHOLE_RANGE = "\ue005"  # the dash of a range of pages that must not be shortened
_TAGS: dict[str, TextStyle] = {"i": "italic", "b": "bold", "sup": "sup", "sub": "sub"}
_SYNONYMS = {"shortTitle": "title-short", "journalAbbreviation": "container-title-short"}


class Works:
    """A BibTeX or CSL-JSON file, by key."""

    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path, limits.BIBLIOGRAPHY_BYTES)
        is_json = path.suffix.lower() == ".json"
        self._as_item: Callable[[Any], dict[str, Any]] = _with_styles if is_json else bibtex.item_of
        self.entries: dict[str, list[Any]] = {}
        try:
            for key, entry in _json_entries(self._text) if is_json else bibtex.entries(self._text):
                self.entries.setdefault(key, []).append(entry)
        except UserError as error:
            raise self._at_line(error, error.problems[0].line) from None

    def reference(self, key: str) -> dict[str, Any]:
        """The work, as citeproc-py takes it."""
        entry, *others = self.entries[key]
        try:
            if any(other != entry for other in others):
                raise UserError(f"Two different works have the key `{key}`.", "Rename or remove one.")
            return _reference(self._as_item(entry))
        except UserError as error:
            mistake = error
        except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
            mistake = UserError(f"The entry `{key}` cannot be read.", "Check its names, dates and commands.")
        places = re.finditer(rf'(?:@\w+\s*[{{(]|"id"\s*:)\s*"?{re.escape(key)}["\s,]', self._text)
        raise self._at_line(mistake, max((self._text.count("\n", 0, own.start()) + 1 for own in places), default=None))

    def _at_line(self, error: UserError, line: int | None) -> UserError:
        text = self._text.split("\n")[line - 1] if line else None
        return UserError.of([replace(error.problems[0], file=str(self._path), line=line, text=text)])


def _json_entries(text: str) -> list[tuple[str, Any]]:
    try:
        return [(str(item.get("citation-key") or item["id"]), item) for item in json.loads(text)]
    except json.JSONDecodeError as error:
        raise UserError(f"This is not JSON: {error.msg}.", "Export it again as CSL-JSON.", line=error.lineno) from None
    except (TypeError, ValueError, KeyError, AttributeError, RecursionError):
        raise UserError("This is not a list of works, each with an `id`.", "Export it again as CSL-JSON.") from None


def _with_styles(value: Any) -> Any:
    """CSL-JSON marks styles with a few of HTML's tags."""
    if isinstance(value, dict):
        return {
            _SYNONYMS.get(key, key): own if key in ("URL", "DOI") else _with_styles(own) for key, own in value.items()
        }
    if isinstance(value, list):
        return list(map(_with_styles, value))
    if not isinstance(value, str):
        return value
    text = re.sub(r"</?(span|sc)\b[^<>]*>", "", literal(value)).replace("'", "’").strip()
    for tag, style in _TAGS.items():
        parts = re.split(f"</?{tag}>", text)
        text = "".join(styled(part, style) if index % 2 else part for index, part in enumerate(parts))
    return text


def _reference(item: dict[str, Any]) -> dict[str, Any]:
    reference = {"type": item.get("type") or "document"}
    for variable, value in item.items():
        name = variable.replace("-", "_")
        if not value or name == "type":
            continue
        if name in DATES:
            reference[name] = _date(value if isinstance(value, dict) else {"raw": str(value)})
        elif name in NAMES or (isinstance(value, list) and isinstance(value[0], dict)):
            reference[variable] = reference[name] = list(map(_name, value))
        elif isinstance(value, str | int | float):
            reference[variable] = reference[name] = String(_tidied(variable, str(value)))
    return reference


def _name(parts: dict[str, Any]) -> Name:
    name = Name()
    name.update({part: String(text) for part, text in parts.items() if text and isinstance(text, str)})
    if "family" not in name:
        name["family"] = name.pop("literal", None) or name.pop("given")
    return name


def _tidied(variable: str, text: str) -> str:
    if variable == "DOI":
        return re.sub(r"(?i)^(https?://(dx\.)?doi\.org/|doi: ?)", "", literal(text))
    if variable == "page" and (pages := re.fullmatch(r"(\w+) ?[-–—]+ ?(\w+)", text)):
        # citeproc-py would shorten 1–15 to 1–5.
        return pages[1] + ("-" if len(pages[1]) == len(pages[2]) and pages[1].isdigit() else WHOLE_RANGE) + pages[2]
    return literal(text) if variable == "URL" else text


def _date(date: dict[str, Any]) -> Date | LiteralDate:
    words = str(date.get("raw") or date.get("literal") or "")
    ends = date.get("date-parts") or []
    if not ends and re.fullmatch(r"\d{4}(-\d\d?){0,2}", words):
        ends = [words.split("-")]
    dates = [Date(**dict(zip(("year", "month", "day"), map(int, parts), strict=False))) for parts in ends if parts]
    if not dates:
        return LiteralDate(String(words))
    if dates[-1].year != dates[0].year:
        return LiteralDate(String(f"{dates[0].year}–{dates[-1].year}"))
    return dates[0]

"""pydantic's errors put in the words of a spec."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from binreg.errors import KeyPath, Problem, shorten
from binreg.spec.habits import choice_fix, key_fix


@dataclass(frozen=True)
class UnknownKey:
    """Stands in for an unknown key's value, so that pydantic's error carries what a suggestion needs."""

    known: tuple[str, ...]


_WANTED = {
    **dict.fromkeys(["string_type", "string_unicode"], "text"),
    **dict.fromkeys(["float_parsing", "float_type", "finite_number"], "a number"),
    **dict.fromkeys(["int_parsing", "int_type", "int_from_float"], "a whole number, in digits"),
    **dict.fromkeys(["bool_parsing", "bool_type"], "true or false"),
    **dict.fromkeys(["tuple_type", "list_type"], "a list, such as [a, b]"),
    **dict.fromkeys(["dict_type", "model_type", "model_attributes_type"], "keys with values, one `key: value` a line"),
    "int_parsing_size": "a smaller number",
    "greater_than": "a number above {gt:,g}",
    "greater_than_equal": "a number of at least {ge:,.12g}",
    "less_than": "a number below {lt:,g}",
    "less_than_equal": "a number of at most {le:,.12g}",
}


def problems_in(error: ValidationError, given: Any) -> list[Problem]:
    """One problem for each key. A key that takes several forms fails once for each of them."""
    by_key: dict[KeyPath, list[ErrorDetails]] = {}
    for details in error.errors():
        key = _key_in(given, details["loc"])
        own_key = details["ctx"]["key"] if details["type"] == "binreg" else ()
        by_key.setdefault(key + own_key, []).append(details)
    # Where one form got as far as a key inside, the other forms were not meant.
    outer = {key[:length] for key in by_key for length in range(len(key))}
    return [
        _problem(key, failures)
        for key, failures in by_key.items()
        if not (key in outer and all(failure["type"] in _WANTED for failure in failures))
    ]


def _problem(key: KeyPath, failures: list[ErrorDetails]) -> Problem:
    error = failures[0]
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    name = shorten(next((part for part in reversed(key) if isinstance(part, str)), "spec"))
    if kind == "binreg":
        return Problem(context["cause"], context["fix"], key)
    if kind in ("extra_forbidden", "invalid_key"):
        return Problem(f"Unknown key `{name}`.", key_fix(name, getattr(value, "known", ())), key)
    if kind in ("missing", "union_tag_not_found"):
        wanted = error["loc"][-1] if kind == "missing" else "type"
        return Problem(f"`{wanted}` is missing.", f"Add `{wanted}:`" + (f" under `{name}`." if key else "."), key)
    if kind == "union_tag_invalid":
        fix = choice_fix("type", str(context["tag"]), _quoted(context["expected_tags"]))
        return Problem(f"`type` cannot be {_shown(context['tag'])}.", fix, (*key, "type"))
    if kind == "too_short":
        return Problem(f"`{name}` is empty.", "Give it at least one entry.", key)
    if kind in ("too_long", "string_too_long"):
        unit = "entries" if kind == "too_long" else "characters"
        return Problem(
            f"`{name}` has more than {context['max_length']:,} {unit}, which is the limit.", "Use fewer.", key
        )
    return Problem(f"`{name}` cannot be {_shown(value)}.", _fix(name, failures), key)


def _fix(name: str, failures: list[ErrorDetails]) -> str:
    kind, value = failures[0]["type"], failures[0]["input"]
    if kind == "literal_error":
        return choice_fix(name, str(value), _quoted(failures[0]["ctx"]["expected"]))
    if name == "level":
        return "Give a share from 0.5 to below 1, such as 0.95."
    forms = []
    for failure in failures:
        if failure["type"] == "literal_error":
            forms += [f"`{choice}`" for choice in _quoted(failure["ctx"]["expected"])]
        elif failure["type"] in _WANTED:
            forms.append(_WANTED[failure["type"]].format(**failure.get("ctx", {})))
    if forms == ["text"] and isinstance(value, Mapping | list):
        return "Give text. Put it in quotes if it holds `: ` or starts with a bracket."
    return f"Give {', or '.join(dict.fromkeys(forms))}." if forms else "`binreg schema --markdown` lists what it takes."


def _quoted(text: str) -> list[str]:
    return re.findall(r"'([^']*)'", text)


def _shown(value: Any) -> str:
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "keys with values"
    return "empty" if value is None or str(value) == "" else f"`{shorten(str(value))}`"


def _key_in(given: Any, location: tuple[str | int, ...]) -> KeyPath:
    """pydantic's location without the parts that name a union's branch rather than a key."""
    key: list[str | int] = []
    for part in location:
        in_list = isinstance(given, list) and isinstance(part, int) and part < len(given)
        if in_list or (isinstance(given, Mapping) and part in given):
            key.append(part)
            given = given[part]
    return tuple(key)

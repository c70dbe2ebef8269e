"""The manual's reference of all spec keys, written from the JSON Schema."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

Schema = dict[str, Any]

_OPENING = """# Spec reference

Every key of a spec. `binreg schema --markdown` writes this page. Where a list is wanted, a single value needs no
brackets. [Specs](specs.md) explains the syntax.
"""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_WORDS = {"integer": "whole number", "number": "number", "boolean": "true or false"}


def reference_page(schema: Schema) -> str:
    """The page in Markdown: a table of keys for each section, with the keys that all figures share given once."""
    sections = dict(_sections("Spec", schema, schema["$defs"], set()))
    figures = list(dict.fromkeys(_references(schema["properties"]["figures"])))
    first, *others = (sections[name]["properties"] for name in figures)
    shared = {key: rule for key, rule in first.items() if all(keys.get(key) == rule for keys in others)}
    parts = [_OPENING]
    for name, section in sections.items():
        keys, description = section["properties"], " ".join(section.get("description", "").split())
        if name == figures[0]:
            kinds = ", ".join(map(_link, figures))
            opening = f"The keys that every figure takes. Its `type` adds those of {kinds}."
            parts.append(_table("Figure", opening, shared))
        if name in figures:
            keys = {key: rule for key, rule in keys.items() if key not in shared}
        parts.append(_table(name, description, keys, section.get("required", ())))
    return "\n".join(parts)


def _sections(name: str, schema: Schema, definitions: Schema, seen: set[str]) -> Iterator[tuple[str, Schema]]:
    """Each section in its full form, followed by those that it holds."""
    full = schema.get("anyOf", [schema])[0]
    yield name, full
    for inner in _references(full):
        if inner not in seen:
            seen.add(inner)
            yield from _sections(inner, definitions[inner], definitions, seen)


def _references(schema: Schema) -> list[str]:
    return re.findall(r'"\$ref": "#/\$defs/(\w+)"', json.dumps(schema))


def _heading(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)(Spec|Keys)$", "", name)).capitalize()


def _link(name: str) -> str:
    return f"[{_heading(name).lower()}](#{_heading(name).lower().replace(' ', '-')})"


def _table(name: str, description: str, keys: Schema, required: Collection[str] = ()) -> str:
    lines = [f"## {_heading(name)}", "", description, "", "| key | value | default | meaning |", "|---|---|---|---|"]
    for key, rule in sorted(keys.items(), key=lambda item: item[0] not in required):
        cells = [f"`{key}`", _kind(rule), "required" if key in required else _default(rule), rule["description"]]
        lines.append(f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |")
    return "\n".join([*lines, ""])


def _default(rule: Schema) -> str:
    default = rule.get("default")
    if default is None or default in ([], {}, [None, None]):
        return ""
    text = default if isinstance(default, str) else json.dumps(default).replace('"', "")
    return f"`{text}`"


def _kind(rule: Schema) -> str:
    """The value's full form; the first of several is the plainest."""
    if "$ref" in rule:
        return _link(_references(rule)[0])
    if "oneOf" in rule:
        return _link("Figure")
    if "anyOf" in rule:
        return _kind(rule["anyOf"][0])
    if choices := rule.get("enum") or (rule.get("const") and [rule["const"]]):
        return ", ".join(f"`{choice}`" for choice in choices)
    if rule.get("type") == "array":
        return f"list: {_kind(rule['items'])}" if "items" in rule else "pair"
    if rule.get("type") == "object":
        inner = rule.get("additionalProperties")
        return f"by name: {_kind(inner)}" if isinstance(inner, dict) else "by name: any"
    bounds = ", ".join(f"{sign} {rule[word]:,}" for word, sign in _BOUNDS.items() if abs(rule.get(word, 1e9)) < 1e9)
    return f"{_WORDS.get(str(rule.get('type')), 'text')} {bounds}".strip()

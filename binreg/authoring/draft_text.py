"""A draft's decisions, and their text as a spec in which a comment gives the reason for each."""

from __future__ import annotations

import json
import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from binreg.errors import counted
from binreg.language.nodes import Name


@dataclass(frozen=True)
class Choice:
    value: Any
    reason: str = ""


Choices = dict[str, Choice]  # by key


@dataclass
class Draft:
    file: dict[str, Any]  # the keys that say where the file is and how to read it
    outcome: str
    left_side: str
    variables: defaultdict[str, Choices] = field(default_factory=lambda: defaultdict(dict))
    model: Choices = field(default_factory=dict)
    regressors: list[str] = field(default_factory=list)
    exposure: str | None = None  # the column whose logarithm is the offset
    verdicts: dict[str, str] = field(default_factory=dict)  # what became of each column
    advice: list[str] = field(default_factory=list)  # about the model

    def formula(self) -> str:
        terms = [str(Name(name)) for name in self.regressors] or ["1"]
        if self.exposure:
            terms.append(f"offset(log({Name(self.exposure)}))")
        return f"{self.left_side} ~ {' + '.join(terms)}"


def values_of(choices: Choices) -> dict[str, Any]:
    """The keys of a spec, without their reasons."""
    return {key: choice.value for key, choice in choices.items()}


def spec_text(draft: Draft, descriptions: dict[str, str], n_rows: int, n_columns: int) -> str:
    """The spec's YAML, after a comment that describes each column and says what became of it."""
    width = min(24, max(map(len, descriptions)))
    lines = [
        f"title: {_scalar(f'What goes with {draft.outcome}?')}",
        "",
        "# This draft guesses from names and values. Check each comment against the file's codebook.",
        f"# The file has {counted(n_rows, 'row')} and these columns:",
    ]
    for name, description in descriptions.items():
        remark = "; ".join(filter(None, [description, draft.verdicts.get(name)]))
        lines.append(f"#   {_one_line(name):<{width}}  {_one_line(remark)}")
    if n_columns > len(descriptions):
        lines.append(f"#   The other {n_columns - len(descriptions):,} are left out: the draft did not look at them.")
    lines += [
        "data:",
        *_choice_lines({key: Choice(value) for key, value in reversed(draft.file.items())}, "  "),
        "  # filter: age >= 18",
        "  variables:  # each also takes a `label`, for its name in tables",
    ]
    for name, choices in draft.variables.items():
        if choices:
            lines += [f"    {_scalar(name)}:", *_choice_lines(choices, "      ")]
    lines.append("")
    for advice in draft.advice:
        lines += textwrap.wrap(_one_line(advice), 110, initial_indent="# ", subsequent_indent="# ")
    lines += ["models:", "  main:", f"    formula: {_scalar(draft.formula())}", *_choice_lines(draft.model, "    ")]
    if "se" not in draft.model:
        lines += ["    # se:  # robust (HC1) by default", "    #   type: cluster", "    #   by: group_column"]
    lines += [
        "",
        "# That is a whole report: the sample, a regression table, marginal effects and a figure.",
        "# Add `effects`, `tests`, `tables`, `figures` and `report` to choose your own.",
    ]
    return "\n".join([*lines, ""])


def _choice_lines(choices: Choices, indent: str) -> list[str]:
    lines = []
    for key, choice in choices.items():
        comment = f"  # {_one_line(choice.reason)}" if choice.reason else ""
        if isinstance(choice.value, dict):
            lines.append(f"{indent}{key}:{comment}")
            lines += [f"{indent}  {inner}: {_scalar(value)}" for inner, value in choice.value.items()]
        elif isinstance(choice.value, list):
            lines.append(f"{indent}{key}: [{', '.join(map(_scalar, choice.value))}]{comment}")
        else:
            lines.append(f"{indent}{key}: {_scalar(choice.value)}{comment}")
    return lines


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"(-\d|[\w./])[\w./ ~+-]*(?<! )", text)
    if is_plain and text.lower() not in ("null", "true", "false", "none"):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _one_line(text: str) -> str:
    """A line end in a name or level would end the comment that quotes it."""
    return "".join(character if character.isprintable() else " " for character in text)

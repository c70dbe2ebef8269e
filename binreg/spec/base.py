"""What all sections of a spec share: strict keys, common value types, and pydantic's errors put in our words."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, PydanticCustomError

from binreg.errors import KeyPath, Problem, UserError, listed, shorten, suggest
from binreg.language.parser import parse_expression


@dataclass(frozen=True)
class _UnknownKey:
    known: tuple[str, ...]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    display_keys: ClassVar[frozenset[str]] = frozenset()  # they change no number, so no digest of numbers sees them

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, given: Any) -> Any:
        """Swap an unknown key's value for the known keys: pydantic's error then carries what a suggestion needs."""
        given = cls.from_shorthand(given)
        if not isinstance(given, Mapping):
            return given
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        return {
            key: value if key in fields else _UnknownKey(tuple(fields))
            for key, value in given.items()
            if not (value is None and key in fields and may_be_blank(fields[key]))
        }

    @classmethod
    def from_shorthand(cls, given: Any) -> Any:
        """The mapping that a short form such as `se: HC1` stands for."""
        return given

    def computed(self) -> dict[str, Any]:
        """The keys that decide numbers, as plain data for a digest."""
        return {name: _plain(value) for name, value in self if name not in self.display_keys}

    def check_keys(self, kind: str, allowed: Collection[str], required: Collection[str] = ()) -> None:
        """For a section whose `type` decides which of its keys have a meaning."""
        spelt = {name: field.alias or name for name, field in type(self).model_fields.items()}
        given = {spelt[name] for name in self.model_fields_set if getattr(self, name) not in (None, (), {})}
        if foreign := sorted(given - {"type", *allowed, *required}):
            takes = listed([*required, *allowed], 20) or "no other key"
            raise invalid(
                f"`{foreign[0]}` has no meaning for {kind}.", f"Remove it. This type takes {takes}.", foreign[0]
            )
        if missing := [key for key in required if key not in given]:
            raise invalid(f"{kind[0].upper()}{kind[1:]} needs {listed(missing)}.", f"Add {listed(missing)}.")


def may_be_blank(field: FieldInfo) -> bool:
    """A section whose lines are all commented out is as good as absent."""
    return isinstance(field.default, dict) or field.default_factory is not None


def _plain(value: Any) -> Any:
    if isinstance(value, Section):
        return value.computed()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def invalid(cause: str, fix: str = "", *key: str | int) -> PydanticCustomError:
    """The error that a validator raises; `key` leads on from the value being validated."""
    return PydanticCustomError("binreg", "{cause}", {"cause": cause, "fix": fix, "key": key})


def parsed_by(parse: Callable[[str], object]) -> AfterValidator:
    """A validator that keeps the text but refuses what `parse` refuses."""

    def check(text: str) -> str:
        try:
            parse(text)
        except UserError as error:
            raise invalid(error.problems[0].cause, error.problems[0].fix) from None
        return text

    return AfterValidator(check)


def as_text(value: Any) -> Any:
    """Python callers pass numbers and booleans where YAML gives their text."""
    return str(value) if isinstance(value, int | float) or getattr(value, "shape", None) == () else value


def as_list(value: Any) -> Any:
    if value is None:
        return ()
    return [value] if isinstance(value, str | int | float | Mapping) or getattr(value, "shape", None) == () else value


def _file_safe(name: str) -> str:
    if not re.fullmatch(r"\w([\w .+-]{0,78}[\w+-])?", name):
        raise invalid(f"`{shorten(name)}` cannot be a name.", "Use up to 80 letters, digits, spaces and _ - + .")
    return name


Text = Annotated[str, BeforeValidator(as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
Key = Annotated[Text, AfterValidator(_file_safe)]  # names a model, effect, test, table or figure, and so a file
Expression = Annotated[Text, parsed_by(parse_expression)]

S = TypeVar("S", bound=Section)


def validate(section: type[S], given: Any) -> S:
    try:
        return section.model_validate(given)
    except ValidationError as error:
        by_key = {problem.key: problem for problem in (_problem(e, given) for e in reversed(error.errors()))}
        raise UserError.of(reversed(by_key.values())) from None


_WANTED = {
    "string_type": "text",
    **dict.fromkeys(["float_parsing", "float_type", "finite_number"], "a number"),
    **dict.fromkeys(["int_parsing", "int_type", "int_from_float"], "a whole number"),
    **dict.fromkeys(["bool_parsing", "bool_type"], "true or false"),
    **dict.fromkeys(["tuple_type", "list_type"], "a list, such as [a, b]"),
    **dict.fromkeys(["dict_type", "model_type", "model_attributes_type"], "keys with values, one `key: value` a line"),
}


def _problem(error: ErrorDetails, given: Any) -> Problem:
    key, kind, value, context = _key_in(given, error["loc"]), error["type"], error["input"], error.get("ctx", {})
    name = next((part for part in reversed(key) if isinstance(part, str)), "spec")
    if kind == "binreg":
        return Problem(context["cause"], context["fix"], key + context["key"])
    if kind == "extra_forbidden":
        return Problem(f"Unknown key `{shorten(name)}`.", suggest(name, value.known, "keys here"), key)
    if kind in ("missing", "union_tag_not_found"):
        wanted = error["loc"][-1] if kind == "missing" else "type"
        return Problem(f"`{wanted}` is missing.", f"Add `{wanted}:`" + (f" under `{name}`." if key else "."), key)
    if kind in ("literal_error", "union_tag_invalid"):
        choices = re.findall(r"'([^']*)'", context.get("expected") or context["expected_tags"])
        if kind == "union_tag_invalid":
            value, name, key = context["tag"], "type", (*key, "type")
        return Problem(f"`{name}` cannot be {_shown(value)}.", suggest(str(value), choices, "choices"), key)
    fix = f"Give {_WANTED[kind]}." if kind in _WANTED else error["msg"].replace("Input should", "It should") + "."
    if kind == "string_type" and isinstance(value, Mapping | list):
        fix = "Give text. Put it in quotes if it holds `: ` or starts with a bracket."
    return Problem(f"`{name}` cannot be {_shown(value)}.", fix, key)


def _shown(value: Any) -> str:
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "keys with values"
    return "empty" if value is None else f"`{shorten(str(value))}`"


def _key_in(given: Any, location: tuple[str | int, ...]) -> KeyPath:
    """pydantic's location without the parts that name a union's branch rather than a key."""
    key: list[str | int] = []
    for part in location:
        in_list = isinstance(given, list) and isinstance(part, int) and part < len(given)
        if in_list or (isinstance(given, Mapping) and part in given):
            key.append(part)
            given = given[part]
    return tuple(key)

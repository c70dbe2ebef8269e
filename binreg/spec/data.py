"""The `data` section."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from binreg.spec.base import Expression, Section, Text, Texts


class Variable(Section):
    """What the file does not say about a column."""

    display_keys = frozenset({"label", "labels"})

    label: Text | None = Field(None, description="The variable's name in tables, figures and prose.")
    labels: dict[Text, Text] = Field({}, description="Each level's name in tables, figures and prose.")
    type: Literal["numeric", "categorical"] | None = Field(None, description="Overrides the type found in the file.")
    levels: Texts = Field((), description="All levels, in order. The first is the reference.")
    reference: Text | None = Field(None, description="The level that the others are compared with.")
    event: Texts = Field((), description="The value of an outcome that counts as yes.")
    missing: Texts = Field((), description="Codes that stand for a missing value, such as -99.")


class Data(Section):
    """The file to analyse, and how to prepare it."""

    path: Text = Field(description="The data file, relative to the spec.")
    rename: dict[Text, Text] = Field({}, description="Old column names and their new ones.")
    select: Texts = Field((), description="Keep only these columns; `.` in a formula stands for them.")
    derive: dict[Text, Expression] = Field({}, description="New or replaced columns; later ones may use earlier ones.")
    filter: Expression | None = Field(None, description="Keep the rows for which this is true.")
    variables: dict[Text, Variable] = Field({}, description="Labels, types, levels and missing codes, by column.")

    @classmethod
    def from_shorthand(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given

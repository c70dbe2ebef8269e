"""The `expect` and `history` sections: what keeps an unattended build from publishing a surprise."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from binreg.language.nodes import as_number
from binreg.spec.base import Section, Text, Texts, invalid


def _from_percent(given: Any) -> Any:
    percent = as_number(given[:-1].strip()) if isinstance(given, str) and given.endswith("%") else None
    return given if percent is None else percent / 100


Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_from_percent, json_schema_input_type=float | str)]


class RowCount(Section):
    """How many rows there must be. `rows: 2380` asks for exactly that many."""

    min: int | None = Field(None, ge=0, description="The fewest rows.")
    max: int | None = Field(None, ge=0, description="The most rows.")

    @classmethod
    def from_shorthand(cls, given: Any) -> Any:
        return {"min": given, "max": given} if isinstance(given, str | int) else given

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise invalid("`min` is above `max`.", "Swap them.", "min")
        return self


class ColumnExpectation(Section):
    """What one column must satisfy."""

    min: Text | None = Field(None, description="The lowest number or earliest date allowed.")
    max: Text | None = Field(None, description="The highest number or latest date allowed.")
    missing: Share | None = Field(None, description="The largest share of missing values, as 0.05 or 5%.")
    levels: Texts = Field((), description="The values that occur: each of these, and no other.")


class Expect(Section):
    """What the data must satisfy after `derive` and `filter`. A breach fails the build and keeps the old report."""

    rows: RowCount | None = Field(None, description="The number of rows, or its `min` and `max`.")
    missing: Share | None = Field(
        None, description="The largest share of missing values in each column that a model names, as 0.05 or 5%."
    )
    variables: dict[Text, ColumnExpectation] = Field({}, description="Ranges, missing shares and levels, by column.")

    def columns(self) -> tuple[str, ...]:
        return tuple(self.variables)


class History(Section):
    """The record of how results changed from build to build. `history: false` keeps none."""

    keep: bool = Field(True, description="Whether to keep each version of the results and publish changes.html.")
    max_move: float | None = Field(
        None, gt=0, description="Fail the build if an estimate moves by more than this many standard errors."
    )
    max_sample_change: Share | None = Field(
        None, description="Fail the build if a model's sample grows or shrinks by more than this share."
    )

    @classmethod
    def from_shorthand(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping | History) else {"keep": given}

    @property
    def has_limits(self) -> bool:
        return self.max_move is not None or self.max_sample_change is not None

    @model_validator(mode="after")
    def _limits_need_history(self) -> Self:
        if self.has_limits and not self.keep:
            raise invalid("Without a history there is nothing to measure a move from.", "Set `keep: true`.", "keep")
        return self

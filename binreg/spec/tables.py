"""The `tables` section."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from binreg.spec.base import Section, Texts


class TableSpec(Section):
    type: Literal["regression"] = Field(description="The kind of table.")
    models: Texts = Field((), description="The models or `each` sets to show; by default all.")

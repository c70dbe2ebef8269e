"""The `figures` section."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from binreg.spec.base import Section, Texts


class FigureSpec(Section):
    type: Literal["curve"] = Field(description="The kind of figure.")
    models: Texts = Field((), description="The models or `each` sets to show; by default all.")

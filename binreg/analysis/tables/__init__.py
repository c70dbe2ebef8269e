"""The tables that are computed from rows of data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from binreg.data.frame import Frame
from binreg.spec.document import Spec
from binreg.table_results import TableData


def describe_table(spec: Spec, name: str, frame: Frame, fits: Callable[[str], Any]) -> TableData:
    return TableData(statistics=())

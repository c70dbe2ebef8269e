"""A spec that a program gives as a mapping."""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import date
from typing import Any

from binreg import limits
from binreg.errors import KeyPath, UserError


def plain_copy(value: Any, key: KeyPath = ()) -> Any:
    """A copy made of what a YAML file could hold, which later edits of the original do not reach."""
    if len(key) > limits.SPEC_DEPTH:
        raise UserError(f"The spec is nested more than {limits.SPEC_DEPTH} deep.", "See whether it contains itself.")
    if isinstance(value, Mapping):
        return {name: plain_copy(item, (*key, name)) for name, item in value.items()}
    if isinstance(value, set | frozenset):
        raise UserError("A set has no order, so results could differ between runs.", "Give a list.", key=key)
    if isinstance(value, list | tuple | range):
        return [plain_copy(item, (*key, index)) for index, item in enumerate(value)]
    if hasattr(value, "tolist"):  # numpy's and pandas' arrays and numbers
        return plain_copy(value.tolist(), key)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.isoformat() if isinstance(value, date) else value

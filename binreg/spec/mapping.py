"""A spec that a program gives as a mapping."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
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
    if isinstance(value, set | frozenset):  # whose own order differs between runs
        return plain_copy(sorted(value, key=str), key)
    if hasattr(value, "tolist"):  # numpy's and pandas' arrays and numbers
        return plain_copy(value.tolist(), key)
    if isinstance(value, Collection | Iterator) and not isinstance(value, str | bytes):
        return [plain_copy(item, (*key, index)) for index, item in enumerate(value)]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.isoformat() if isinstance(value, date) else value

"""Finds the class that a registry of `spec` names. Only the modules that a build uses are ever imported."""

from __future__ import annotations

from importlib import import_module
from typing import TypeVar

T = TypeVar("T")


def implementation(package: str, name: str, base: type[T]) -> type[T]:
    """The subclass of `base` that `module.Class` names within a package."""
    module, _, class_name = name.rpartition(".")
    found: type[T] = getattr(import_module(f"{package}.{module}"), class_name)
    assert issubclass(found, base)
    return found

"""Regressions with a yes/no outcome, from a YAML spec to a finished report."""

from typing import TYPE_CHECKING, Any

from binreg.errors import UserError

if TYPE_CHECKING:
    from binreg.api import FittedModel, fit

__all__ = ["FittedModel", "UserError", "fit"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """The API loads pandas, which the command line should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'binreg' has no attribute {name!r}")
    from binreg import api

    return getattr(api, name)

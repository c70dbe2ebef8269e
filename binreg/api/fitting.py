"""`binreg.fit`: one model from a table in memory, on the same code as a spec."""

from __future__ import annotations

from typing import Any

import pandas as pd

from binreg.analysis.fitting import fit_setup
from binreg.analysis.setup import set_up
from binreg.api.fitted_model import FittedModel
from binreg.data.from_pandas import frame_from_pandas
from binreg.errors import UserError
from binreg.spec.base import validate
from binreg.spec.document import Settings
from binreg.spec.inheritance import resolve_alone
from binreg.spec.models import ModelKeys

_DATA_KEYS = ("rename", "select", "derive", "variables")
_SETTINGS = ("level", "seed")


def fit(frame: pd.DataFrame, formula: str | None = None, **keys: Any) -> FittedModel:
    """Fit one model. The keywords are a spec's model keys, `level`, `seed`, and the `data` keys that prepare columns.

    Raises `binreg.UserError` with the cause and the fix when the request or the data is at fault.
    """
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"The data must be a pandas DataFrame, not a {type(frame).__name__}.", "Convert it first.")
    options = {key: keys.pop(key) for key in _DATA_KEYS if key in keys}
    settings = validate(Settings, {key: keys.pop(key) for key in _SETTINGS if key in keys})
    model = resolve_alone(validate(ModelKeys, {"formula": formula, **keys}))
    # Later edits of `frame` must not reach the fit. From version 3 pandas copies on write, so a shallow copy will do.
    copies_on_write = int(pd.__version__.split(".")[0]) >= 3
    prepared = frame_from_pandas(frame.copy(deep=not copies_on_write), options)
    setup = set_up(model.label or model.family, model, prepared, settings.level, settings.seed)
    return FittedModel(fit_setup(setup), frame.index, options)

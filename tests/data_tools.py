"""Writes a small data file and a spec for it, and shows what `prepare` makes of them."""

import pytest
import yaml

from binreg.data.prepare import prepare, prepare_lazily
from binreg.errors import UserError
from binreg.spec.load import load_spec


def write_spec(folder, content=None, name="data.csv", formula="y ~ .", model=None, **data):
    if content is not None:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    given = {"data": {"path": name, **data}, "models": {"m": {"formula": formula, **(model or {})}}}
    (folder / "spec.yaml").write_text(yaml.safe_dump(given, sort_keys=False, allow_unicode=True), encoding="utf-8")
    return folder / "spec.yaml"


def prepared(folder, *arguments, **keys):
    return prepare(load_spec(write_spec(folder, *arguments, **keys)))


def cells(frame, name):
    """A column as a user would write it: numbers, levels or dates, None if missing and `undefined` if so."""
    values = frame[name].take()
    shown = values.text if values.coding or values.is_date else float
    gaps = zip(values.array, values.missing, values.undefined, strict=True)
    return [None if missing else "undefined" if undefined else shown(value) for value, missing, undefined in gaps]


def table_of(frame):
    return {name: cells(frame, name) for name in frame.names}


def one_column(folder, texts, variable=None, delimiter=",", **data):
    """The frame of a file whose column `x` holds these texts."""
    content = f"y{delimiter}x\n" + "".join(f'{row % 2}{delimiter}"{text}"\n' for row, text in enumerate(texts))
    return prepared(folder, content, formula="y ~ x", variables={"x": variable or {}}, **data)


def refusal(action, *arguments, **keys):
    with pytest.raises(UserError) as caught:
        action(*arguments, **keys)
    return str(caught.value)


def read_all(folder, *arguments, **keys):
    return table_of(prepare_lazily(load_spec(write_spec(folder, *arguments, **keys))))

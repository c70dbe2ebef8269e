"""From a file to typed columns, beside pandas with its fastest engine. Both read only the columns that are used."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyreadstat
from datasets import formula, regressors
from harness import Work, in_turns, timed
from wide import WIDTH, line, panel

from binreg.cli import process
from binreg.data.prepare import prepare
from binreg.spec.load import load_spec

USED = ["y", *regressors(WIDTH)]
write_csv, read_csv = partial(pd.DataFrame.to_csv, index=False), partial(pd.read_csv, engine="pyarrow", usecols=USED)


def write_wordy(data: pd.DataFrame, path: Path) -> None:
    notes = "Said, in the words of respondent " + data.t.astype(str) + ', "no comment"'
    write_csv(data.assign(x2="town " + data.few.astype(str), **{f"note{i}": notes for i in range(8)}), path)


def write_identifiers(data: pd.DataFrame, path: Path) -> None:
    write_csv(data.assign(x2="P-" + data.t.sample(frac=1, random_state=0, ignore_index=True).astype(str)), path)


def read_with_levels(path: Path) -> pd.DataFrame:
    """No model can use text until it is coded."""
    return read_csv(path).astype({"x2": "category"})


FORMATS: dict[str, tuple[Callable[..., Any], Callable[[Path], Any]]] = {
    "data.csv": (write_csv, read_csv),
    "data.csv.gz": (write_csv, read_csv),
    "decimal-commas.csv": (partial(write_csv, sep=";", decimal=","), partial(read_csv, sep=";", decimal=",")),
    "text-heavy.csv": (write_wordy, read_with_levels),
    "identifiers.csv": (write_identifiers, read_with_levels),
    "data.parquet": (pd.DataFrame.to_parquet, partial(pd.read_parquet, columns=USED)),
    "data.feather": (pd.DataFrame.to_feather, partial(pd.read_feather, columns=USED)),
    "data.dta": (pd.DataFrame.to_stata, partial(pd.read_stata, columns=USED)),
    "data.sav": (pyreadstat.write_sav, partial(pd.read_spss, usecols=USED)),
    "data.xlsx": (
        lambda data, path: data[: len(data) // 10].to_excel(path, index=False),
        partial(pd.read_excel, engine="calamine", usecols=USED),
    ),
}


def ours(path: Path) -> Work:
    process.set_up()  # files are read only in builds
    (spec := path.with_name("spec.yaml")).write_text(f"data: {path.name}\nmodels: {{m: {{formula: {formula(WIDTH)}}}}}")
    loaded = load_spec(spec)
    return lambda: len([column.take() for column in prepare(loaded).columns.values()])


def theirs(path: Path) -> Work:
    return lambda: len(FORMATS[path.name][1](path))


def readers() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        for name, (write, _) in FORMATS.items():
            write(panel(1), path := Path(folder, name))
            usual = timed(ours, path)
            write(panel(10), path)
            large, peer = in_turns(partial(timed, ours, path), partial(timed, theirs, path), rounds=3)
            yield line(f"reading {name}", usual.seconds, large.seconds, "pandas", peer.seconds)

"""Every number from the models, for other programs: results.csv, and LaTeX macros for a user's own manuscript."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from binreg.render import numbers
from binreg.render.tables.foot import measure_cell
from binreg.render.writers.plain import inert
from binreg.render.writers.tex_text import provisions, tex
from binreg.results import CSV_COLUMNS, Estimate, ModelResult
from binreg.spec.result_blocks import ResultBlock

_MACROS = r"""% \result{model/block/term} prints an estimate, and \result[se]{...} its se, low, high or p.
% A mistyped key is an error. Put \input{numbers} in the preamble.
\makeatletter
\providecommand{\defineresult}[6]{%
  \@namedef{result@estimate@\detokenize{#1}}{#2}\@namedef{result@se@\detokenize{#1}}{#3}%
  \@namedef{result@low@\detokenize{#1}}{#4}\@namedef{result@high@\detokenize{#1}}{#5}%
  \@namedef{result@p@\detokenize{#1}}{#6}}
\providecommand{\result}[2][estimate]{\@ifundefined{result@#1@\detokenize{#2}}%
  {\PackageError{binreg}{There is no #1 for \detokenize{#2}}{See numbers.tex for the keys.}}%
  {\@nameuse{result@#1@\detokenize{#2}}}}
\makeatother"""
_ACTIVE = re.compile(r"[\\{}%#\x00-\x1f\x7f]|\^(?=\^)")  # TeX would act on these in a key, so they go by their codes


def results_csv(results: Iterable[ModelResult]) -> str:
    """Every estimate at full precision, one a row."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(CSV_COLUMNS)
    text = cache(inert)
    writer.writerows(estimate.csv_row(text) for result in results for estimate in result.estimates)
    return file.getvalue()


def macros(named: Mapping[str, str], results: Iterable[ModelResult]) -> str:
    """`named`: the spec's `numbers`, as the prose prints them."""
    own = [rf"\newcommand{{\{name}}}{{{tex(text)}}}" for name, text in named.items()]
    keyed = {_key(estimate): estimate for result in results for estimate in result.estimates}
    every = [r"\defineresult{" + "}{".join([key, *map(tex, _texts(e))]) + "}" for key, e in keyed.items()]
    return "\n".join([_MACROS, *provisions("".join(own)), *own, *every, ""])


def _key(estimate: Estimate) -> str:
    parts = [
        estimate.model,
        estimate.block,
        estimate.term,
        ",".join(f"{name}={value}" for name, value in estimate.written_at),
    ]
    return _ACTIVE.sub(lambda c: f"<{ord(c[0]):x}>", "/".join(filter(None, parts)))


def _texts(estimate: Estimate) -> Iterator[str]:
    decimals = numbers.estimate_decimals(estimate)
    yield (
        measure_cell(estimate, 3).text
        if estimate.block == ResultBlock.FIT
        else numbers.fixed(estimate.estimate, decimals)
    )
    for value in (estimate.std_error, estimate.conf_low, estimate.conf_high):
        yield "" if value is None else numbers.fixed(value, decimals)
    yield "" if estimate.p_value is None else numbers.p_value(estimate.p_value)

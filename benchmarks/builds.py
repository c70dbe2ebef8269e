"""`binreg build` beside the scripts it replaces: whole processes, from the data file to the report."""

from __future__ import annotations

import csv
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import idle_build
import numpy as np
import yaml
from datasets import CLUSTERED, formula, regressors, simulate
from fits import MILLION, PEERS, write_csv
from harness import Row, Timing, in_process, in_turns, timed_command

import binreg
from binreg import bundled

BUILD = [sys.executable, "-m", "binreg", "build", "spec.yaml"]


@contextmanager
def project(spec: dict[str, object] | None = None) -> Iterator[Path]:
    with TemporaryDirectory() as name:
        Path(name, "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
        yield Path(name)


def results(folder: Path, block: str, column: str = "estimate") -> list[float]:
    with (folder / "reports" / "spec" / "results.csv").open(encoding="utf-8-sig") as file:
        return [float(row[column]) for row in csv.DictReader(file) if row["block"] == block]


def first_build(folder: Path, block: str = "coef") -> Timing:
    def forget() -> None:
        """Moved aside, since a file system is slow to make files just after it has deleted many."""
        aside = Path(mkdtemp(dir=folder))
        for name in ("reports", ".binreg", ".snakemake", "history"):
            if (folder / name).exists():
                (folder / name).rename(aside / name)

    return replace(timed_command(BUILD, folder, forget, runs=1), answer=results(folder, block))


def script(name: str, folder: Path, *arguments: str) -> Timing:
    timing = timed_command([sys.executable, PEERS / name, *arguments], folder, runs=1)
    return replace(timing, answer=np.loadtxt(folder / "estimates.txt"))


def mortgage() -> Iterator[Row]:
    if not shutil.which("Rscript"):
        print(
            "The mortgage report's peer needs Rscript with rmarkdown, sandwich, stargazer, marginaleffects and ggplot2."
        )
        return
    with project() as folder:
        for path in (bundled.SPECS / "data" / "hmda.csv", PEERS / "mortgage.Rmd"):
            shutil.copy(path, folder)
        text, edits = (PEERS / "mortgage.yaml").read_text(), count()
        (folder / "spec.yaml").write_text(text)
        knit = ["Rscript", "-e", "rmarkdown::render('mortgage.Rmd', quiet = TRUE)"]
        own, theirs = in_turns(partial(first_build, folder, "ame"), partial(timed_command, knit, folder, runs=1))
        theirs = replace(theirs, answer=np.loadtxt(folder / "effects.txt"))
        yield Row("first build: six mortgage models, three tables, two figures", "R Markdown", own, theirs, 2)

        def edit() -> None:
            (folder / "spec.yaml").write_text(text.replace("One sentence", f"Sentence {next(edits)}"))

        edited = replace(timed_command(BUILD, folder, edit), answer=results(folder, "ame"))
        yield Row("the same after editing one sentence", "R Markdown", edited, theirs, 3)


def manuscript() -> Iterator[Row]:
    """The same report as HTML, Word and PDF. R Markdown's PDF needs TeX."""
    if not shutil.which("Rscript"):
        print("The manuscript's peer needs what the mortgage report's does, and TeX.")
        return
    with project() as folder:
        for path in (bundled.SPECS / "data" / "hmda.csv", PEERS / "mortgage.Rmd"):
            shutil.copy(path, folder)
        (folder / "spec.yaml").write_text((PEERS / "mortgage.yaml").read_text() + "formats: [docx, pdf]\n")
        outputs = "c('html_document', 'word_document', 'pdf_document')"
        knit = ["Rscript", "-e", f"rmarkdown::render('mortgage.Rmd', {outputs}, quiet = TRUE)"]
        own, theirs = in_turns(
            partial(first_build, folder, "ame"), partial(timed_command, knit, folder, runs=1), rounds=3
        )
        theirs = replace(theirs, answer=np.loadtxt(folder / "effects.txt"))
        yield Row("the mortgage report as HTML, Word and PDF", "R Markdown", own, theirs, 3)


def million_rows() -> Iterator[Row]:
    models = {
        family: {"family": family, "formula": formula(), "se": CLUSTERED} for family in ("lpm", "logit", "probit")
    }
    with project(
        {"data": "data.csv", "models": models, "tables": {"main": {"type": "regression"}}, "figures": {}}
    ) as folder:
        in_process(write_csv, folder / "data.csv", MILLION)
        work = "build from a 1,000,000-row CSV: LPM, logit and probit, clustered"
        own, theirs = in_turns(partial(first_build, folder), partial(script, "three_models.py", folder), rounds=3)
        yield Row(work, "pandas, pyfixest, statsmodels", own, theirs, 2)


def many_models() -> Iterator[Row]:
    random, others = np.random.default_rng(0), regressors()[1:]
    controls = [" + ".join(random.choice(others, random.integers(10, 29), replace=False)) for _ in range(200)]
    model = {"formula": "y ~ x1", "each": {"add": {str(number): terms for number, terms in enumerate(controls)}}}
    tables = {"main": {"type": "regression", "keep": ["x1"]}}
    with project({"data": "data.csv", "models": {"m": model}, "tables": tables, "figures": {}}) as folder:
        in_process(write_csv, folder / "data.csv", 50_000)
        (folder / "formulas.txt").write_text("\n".join(f"y ~ x1 + {terms}" for terms in controls))
        work = "build of 200 specifications on 50,000 rows"
        ways = ("formulas", "arrays")
        own, *loops = in_turns(
            partial(first_build, folder), *(partial(script, "many_models.py", folder, w) for w in ways)
        )
        for way, theirs in zip(ways, loops, strict=True):
            yield Row(work, f"statsmodels loop over {way}", own, theirs, 3)


def write_parquet(path: Path, copies: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    data = simulate(MILLION)
    table = pa.Table.from_pandas(data)
    with pq.ParquetWriter(path, table.schema) as writer:
        for _ in range(copies):
            writer.write_table(table)
    # Copies of the rows are frequency weights, so the answer can be had in memory.
    fit = binreg.fit(data.assign(w=copies), formula(), se=CLUSTERED, weights={"column": "w", "type": "frequency"})
    np.savetxt(path.with_name("expected.txt"), [*fit.coefficients().std_error, *fit.effects().estimate])


def beyond_memory() -> Iterator[str]:
    with project({"data": "data.parquet", "models": {"logit": {"formula": formula(), "se": CLUSTERED}}}) as folder:
        in_process(write_parquet, folder / "data.parquet", 30)
        own = first_build(folder, "ame")
        gap = np.abs(
            np.append(results(folder, "coef", "std_error"), own.answer) / np.loadtxt(folder / "expected.txt") - 1
        ).max()
    verdict = "" if own.megabytes < 2048 and gap < 1e-6 else " MISSED"
    work = "default report from a 30,000,000 × 30 Parquet file"
    yield f"| {work} | {own.seconds:.3g} s | binreg in memory | | | 2 GiB{verdict} | {own.megabytes:,.0f} | {gap:.0e} |"


def idle() -> Iterator[str]:
    yield timed_command([sys.executable, idle_build.__file__], Path.cwd(), runs=1).answer

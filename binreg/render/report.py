"""A report's folder: its pages, tables and numbers."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from binreg.figure_results import Drawn
from binreg.results import CSV_COLUMNS, ModelResult
from binreg.spec.document import Spec
from binreg.table_results import TableData


def write_report(
    spec: Spec,
    folder: Path,
    *,
    results: Mapping[str, ModelResult],
    tables: Mapping[str, TableData],
    figures: Mapping[str, Drawn],
    file_labels: Mapping[str, str],
    provenance: Sequence[tuple[str, str]],
    templates: Path | None = None,
) -> None:
    """Write all but the figures, which must be in `folder` already."""
    write_results(results.values(), folder / "results.csv")


def write_results(results: Iterable[ModelResult], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(CSV_COLUMNS)
        writer.writerows(estimate.csv_row() for result in results for estimate in result.estimates)


def write_index(folder: Path, reports: Sequence[tuple[str, str]], templates: Path | None = None) -> None:
    """`index.html`, which lists a project's reports: each is its folder's name and its title."""

"""Builds reports in this process, without the pipeline, and finds the programs that open them."""

import csv
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

import binreg
from binreg import bundled
from binreg.render.report import table_alone, write_report
from binreg.render.text import plain
from binreg.spec.document import Spec


@dataclass
class Built:
    spec: Spec
    results: dict
    described: dict
    folder: Path

    def write(self, templates=None):
        self.folder.mkdir(exist_ok=True)
        keys = {"results": self.results, "tables": self.described, "figures": {}, "file_labels": {}}
        write_report(self.spec, self.folder, provenance=[("Seed", "1")], templates=templates, **keys)
        return self

    def table(self, name="t"):
        return table_alone(self.spec, name, self.results, self.described, {})

    def rows(self, name="t"):
        """Each row's texts, by its label."""
        found = {}
        for row in self.table(name).rows:
            found.setdefault(plain(row.label), [plain(cell.text).replace("\u00a0", " ") for cell in row.cells])
        return found

    def note(self, name="t"):
        return plain(self.table(name).note).replace("\u00a0", " ")

    def text(self, file):
        return (self.folder / file).read_text(encoding="utf-8-sig")

    def csv(self, file):
        return list(csv.reader(self.text(file).splitlines()))


def analyse(path, folder):
    stages = binreg.Study(path, project=path.parent)._stages
    spec, tables = stages.spec, stages.spec.document.tables
    spec.document.__dict__["figures"] = {}
    results = {name: stages.result(name) for name in spec.models}
    described = {name: stages.table_data(name) for name in tables if tables[name].needs_data}
    return Built(spec, results, described, folder)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """From the parts of a spec's text. `HMDA` stands for the mortgage data, and `data` becomes data.csv."""

    def run(*parts, data=None):
        folder = tmp_path_factory.mktemp("report")
        if data is not None:
            data.to_csv(folder / "data.csv", index=False)
        text = "\n".join(map(textwrap.dedent, parts)).replace("HMDA", str(bundled.SPECS / "data" / "hmda.csv"))
        (folder / "spec.yaml").write_text(text, encoding="utf-8")
        return analyse(folder / "spec.yaml", folder / "out")

    return run

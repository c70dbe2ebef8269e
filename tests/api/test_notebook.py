"""A Study in a real kernel."""

import re

import nbformat
from nbclient import NotebookClient

from binreg.api.notebook import styled


def test_a_notebook_displays_tables_and_figures_and_builds(rows, project, monkeypatch):
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(project / "kernel"))
    rows.to_csv("rows.csv", index=False)
    cells = [
        "import binreg\nstudy = binreg.Study({'data': 'rows.csv', 'models': {'m': {'formula': 'y ~ x'}}})\nstudy",
        "study.table(study.tables[0])",
        "study.figure('overview')",
        "study.figure('overview').matplotlib()",
        "study.build().name",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, kernel_name="python3", timeout=300).execute()
    summary, table, figure, own, built = (cell.outputs[-1].data for cell in notebook.cells)
    assert "overview" in summary["text/html"] and "<table" in table["text/html"]
    assert "data:image/svg+xml" in figure["text/html"]
    assert "image/png" in own
    assert built["text/plain"] == "'study'" and (project / "reports/study/report.html").is_file()


def test_the_whole_style_sheet_is_nested_in_one_rule():
    css, depth, closed = re.search("<style>(.*)</style>", styled(""), re.DOTALL)[1], 0, []
    for brace in re.finditer("[{}]", css):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            closed.append(brace.end())
    assert css.startswith(":is(.binreg, #binreg) {") and closed == [len(css)]

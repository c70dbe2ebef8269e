"""Data flows down the layers once, and imports point back up."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "binreg"
LAYERS = ["language", "spec", "data", "design", "stats", "analysis", "render", "pipeline", "authoring", "api", "cli"]
NUMERICAL = {"data", "design", "stats", "analysis"}


def layers_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            parts = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (part[1] for part in parts if part[0] == "binreg" and part[1:] and part[1] in LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_before_it(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1]) - (NUMERICAL if layer == "render" else set())
    paths = [*(PACKAGE / layer).rglob("*.py"), *PACKAGE.glob(f"{layer}.py")]
    assert paths
    assert [(path.name, name) for path in paths for name in layers_imported_by(path) if name not in allowed] == []


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("binreg.cli, binreg.spec.load, binreg.render.report", ["numpy", "matplotlib", "docx"]),
        ("binreg.data.prepare, binreg.analysis.summary", ["pandas", "scipy.stats", "scipy.optimize", "matplotlib"]),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(modules, unwanted):
    code = f"import sys, {modules}; print([name for name in {unwanted} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"

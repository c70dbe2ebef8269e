"""Data flows down the layers once, and imports point back up."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import pytest

from binreg.analysis.registry import implementation
from binreg.analysis.setup import Setup
from binreg.analysis.standard_errors.base import StandardErrorMethod
from binreg.render.prose.equation import _INVERSE_LINKS as INVERSE_LINKS
from binreg.spec.estimators import ESTIMATORS
from binreg.spec.families import FAMILIES, OutcomeType
from binreg.spec.standard_errors import STANDARD_ERRORS
from binreg.stats.families import BY_LINK

PACKAGE = Path(__file__).parents[1] / "binreg"
LAYERS = ["language", "spec", "data", "design", "stats", "analysis", "render", "pipeline", "authoring", "api", "cli"]
NUMERICAL = {"data", "design", "stats", "analysis"}
SOURCES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


def modules_imported_by(nodes):
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def layers_imported_by(path):
    parts = [name.split(".") for name in modules_imported_by(ast.walk(SOURCES[path]))]
    return [part[1] for part in parts if part[0] == "binreg" and part[1:] and part[1] in LAYERS]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_before_it(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1]) - (NUMERICAL if layer == "render" else set())
    if layer == "stats":  # arrays in, arrays out
        allowed = {"stats"}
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


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too. Those for type checking alone do not."""

    def at_run_time(node):
        if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            yield node
            for child in ast.iter_child_nodes(node):
                yield from at_run_time(child)

    def name_of(path):
        return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")

    imported = {name_of(path): set(modules_imported_by(at_run_time(tree))) for path, tree in SOURCES.items()}
    graph = {
        module: {name if name in imported else name.rpartition(".")[0] for name in names} - {"binreg", module}
        for module, names in imported.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) >= len(SOURCES)


@pytest.mark.parametrize(
    ("package", "entries", "base", "shared"),
    [
        ("models", [*FAMILIES.values(), *ESTIMATORS.values()], Setup, {"glm", "categories", "penalised"}),
        ("standard_errors", STANDARD_ERRORS.values(), StandardErrorMethod, {"base"}),
    ],
)
def test_each_registry_entry_has_its_class_and_each_module_its_entry(package, entries, base, shared):
    names = {entry.implementation for entry in entries} - {None}
    classes = [implementation(f"binreg.analysis.{package}", name, base) for name in names]
    required = "estimator" if base is Setup else "description"
    assert all(getattr(own, required) is not getattr(base, required) for own in classes)
    modules = {path.stem for path in (PACKAGE / "analysis" / package).glob("[a-z]*.py")}
    assert modules - shared == {name.partition(".")[0] for name in names}


def test_nothing_compares_the_name_of_a_family_an_estimator_or_a_kind_of_error():
    """Code asks for traits instead, so that a new entry needs no other change."""
    keys = {"family": FAMILIES, "estimator": ESTIMATORS, "se.type": STANDARD_ERRORS}

    def names_one(node):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            texts = {part.value for side in sides for part in ast.walk(side) if isinstance(part, ast.Constant)}
            subjects = [ast.unparse(side) for side in sides]
        elif isinstance(node, ast.Subscript) and not ast.unparse(node.value).endswith(("FAMILIES", "ESTIMATORS")):
            return ast.unparse(node.slice).endswith((".family", ".estimator", ".se.type"))
        else:
            return False
        return any(subject.endswith(key) and texts & set(names) for subject in subjects for key, names in keys.items())

    found = [
        f"{path.name}:{node.lineno}" for path, tree in SOURCES.items() for node in ast.walk(tree) if names_one(node)
    ]
    assert found == []


@pytest.mark.parametrize("family", FAMILIES)
def test_each_familys_link_can_be_fitted_and_written_out(family):
    traits = FAMILIES[family]
    assert traits.link in INVERSE_LINKS
    low, high = BY_LINK[traits.link].mean(np.array([-0.7, 0.7]))
    assert traits.outcome != OutcomeType.ORDERED or low + high == pytest.approx(1)  # its likelihood mirrors the tails

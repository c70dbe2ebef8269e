"""Causal diagrams: the back-door criterion against linear algebra, the layout, and the words."""

from itertools import combinations

import numpy as np
import pytest
from figure_tools import Study, faults

from binreg.authoring.check import find_problems
from binreg.causal_graph import CausalGraph, colliders
from binreg.errors import UserError
from binreg.language.arrows import Arrow, parse_arrows
from binreg.render.figures import drawing
from binreg.render.figures.dag import _Network
from binreg.render.text import plain
from binreg.spec.diagrams import Dag


def random_graph(random, size, density):
    pairs = list(combinations([f"v{index}" for index in range(size)], 2))
    arrows = [Arrow(*pair) for pair in pairs if random.random() < density]
    arrows += [Arrow(*pair, True) for pair in pairs if random.random() < density / 5]
    return CausalGraph(tuple(arrows[index] for index in random.permutation(len(arrows))) or (Arrow(*pairs[0]),))


def is_confounded(graph, exposure, outcome, controls, random):
    """Whether the two are partially correlated in a linear system that lacks the exposure's own effects."""
    at = graph.nodes.index
    slopes, errors = np.zeros((len(graph.nodes),) * 2), np.eye(len(graph.nodes))
    for arrow in graph.arrows:
        if arrow.is_two_headed:
            loadings = np.zeros(len(errors))
            loadings[[at(arrow.start), at(arrow.end)]] = random.uniform(0.5, 1.5, 2)
            errors += np.outer(loadings, loadings)
        elif arrow.start != exposure:
            slopes[at(arrow.end), at(arrow.start)] = random.uniform(0.5, 1.5)
    total = np.linalg.inv(np.eye(len(slopes)) - slopes)
    kept = list(map(at, [exposure, outcome, *controls]))
    return abs(np.linalg.inv((total @ errors @ total.T)[np.ix_(kept, kept)])[0, 1]) > 1e-10


def subsets(nodes):
    return [own for size in range(len(nodes) + 1) for own in combinations(nodes, size)]


def test_back_doors_agree_with_partial_correlations():
    random, verdicts = np.random.default_rng(1), set()
    for _ in range(250):
        graph = random_graph(random, 7, 0.35)
        exposure, outcome, *others = random.permutation(graph.nodes).tolist()
        for _ in range(4):
            controls = [node for node in others if random.random() < 0.4]
            paths = graph.open_back_doors(exposure, outcome, controls)
            assert bool(paths) == is_confounded(graph, exposure, outcome, controls, random)
            verdicts.add((bool(paths), any(map(colliders, paths))))
            for path in paths:
                nodes = [exposure, *(link.to for link in path)]
                assert len(set(nodes)) == len(nodes) and nodes[-1] == outcome
                assert set(nodes) & set(controls) <= set(colliders(path))
    assert len(verdicts) == 3


def test_a_set_is_offered_whenever_one_exists_and_is_minimal():
    random, found = np.random.default_rng(2), set()
    for _ in range(200):
        graph = random_graph(random, 7, 0.4)
        exposure, outcome, *others = random.permutation(graph.nodes).tolist()
        unobserved = others[:1]
        allowed = [node for node in others[1:] if node not in graph.descendants(exposure)]
        valid = [set(own) for own in subsets(allowed) if not is_confounded(graph, exposure, outcome, own, random)]
        offered = graph.adjustment_set(exposure, outcome, unobserved)
        found.add(None if offered is None else len(offered))
        if offered is None:
            assert valid == []
        else:
            assert set(offered) in valid and not any(own < set(offered) for own in valid)
    assert found >= {None, 1, 2}


@pytest.mark.parametrize(("size", "density", "width"), [(5, 0.9, 440), (8, 0.4, 440), (8, 0.4, 234), (14, 0.25, 440)])
def test_no_arrow_passes_through_a_node(size, density, width):
    random = np.random.default_rng(size)
    for _ in range(2):
        graph = random_graph(random, size, density)
        names = {node: "Some words " * random.integers(3) + node for node in graph.nodes}
        with drawing():
            drawn = _Network(Dag.model_construct(), graph, names, (), (), ())._lay_out(width)
        for line in drawn.lines:
            assert not (np.abs(line[:, None] - drawn.centres) < drawn.halves).all(axis=-1).any()
        apart = (np.abs(drawn.centres - drawn.centres[:, None]) > drawn.halves + drawn.halves[:, None]).any(axis=-1)
        assert apart.sum() == len(names) * (len(names) - 1)


def test_lines_of_arrows():
    assert parse_arrows('a, `b c` -> d <- "e f"; d <-> a  # why') == [
        Arrow("a", "d"), Arrow("b c", "d"), Arrow("e f", "d"), Arrow("a", "d", True)
    ]  # fmt: skip
    assert parse_arrows("# only a comment") == parse_arrows("") == []


@pytest.mark.parametrize(
    ("arrows", "model", "said"),
    [
        ("x -> d, y; d -> y", "y ~ d + log(x + 9)", ["leaves no back-door path from d to y open"]),
        ("x -> d, y; d -> y", "y ~ d", ["leaves open d ← x → y", "just x would close"]),
        ("x -> d, y; d -> y", {"formula": "y ~ d", "family": "lpm", "absorb": "k"}, ["for k, which the diagram omits"]),
        ("k -> d, y; d -> y", {"formula": "y ~ d", "family": "lpm", "absorb": "k"}, ["leaves no back-door path from"]),
        ("k -> d, y; d -> y", {"formula": "y ~ d", "filter": "k > 1"}, ["leaves open", "selected on k"]),
        ("d <-> x <-> y; d -> y", "y ~ d + x", ["d ↔ x ↔ y", "x, a collider", "nothing is controlled for"]),
        ("d <-> x <-> y; x -> z; d -> y", "y ~ d + z", ["for z opens a path, since the collider x"]),
        ("d -> x -> y", "y ~ d + x", ["need not give the total effect", "controls for x, which d affects"]),
        ("d -> y; d <-> y", "y ~ d", ["no set of observed variables"]),
        ("z -> d, y; d -> y", "y ~ d + offset(log(z + 1))", ["leaves open d ← z → y"]),
    ],
)
def test_the_verdict_is_conditional_on_the_diagram(study, arrows, model, said):
    canvas, drawn = study({"type": "dag", "arrows": arrows, "exposure": "d", "model": "m"}, model).draw("f")
    notes = plain(" ".join(drawn.notes))
    assert [words for words in ["If the diagram is right", *said] if words not in notes] == []
    assert faults(canvas) == []


def test_a_node_of_several_columns_needs_them_all(study):
    figure = {"type": "dag", "arrows": "c -> d, y; d -> y", "exposure": "d", "model": "m"}
    figure["variables"] = {"c": ["x", "z"]}
    assert "only part of c" in " ".join(study(figure, "y ~ d + x").draw("f")[1].notes)
    assert "leaves no back-door" in " ".join(study(figure, "y ~ d + x + z").draw("f")[1].notes)


def test_places_are_kept(study):
    places = {"a": [0, 0], "b": [1, 1], "c": [2, 0]}
    boxes = dict(study({"type": "dag", "arrows": "c -> b -> a", "places": places}).draw("f")[0].written)
    assert boxes["a"].left < boxes["b"].left < boxes["c"].left
    assert boxes["b"].top < boxes["a"].top == boxes["c"].top


@pytest.mark.parametrize("form", ["|\n      {}\n      {}\n      {}", "\n      - {}\n      - {}\n      - {}"])
def test_a_cycle_is_an_error_at_its_line(tmp_path, data, form):
    data.to_csv(tmp_path / "d.csv")
    path, arrows = tmp_path / "s.yaml", form.format("a -> b", "b -> c", "c -> a")
    path.write_text(f"data: d.csv\nmodels: {{m: y ~ x}}\nfigures:\n  f:\n    type: dag\n    arrows: {arrows}\n")
    with pytest.raises(UserError, match="c -> a -> b -> c") as raised:
        Study(path)
    assert raised.value.problems[0].line == 9
    assert [problem.line for problem in find_problems(path, None)] == [9]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"arrows": "a -> b b -> c"}, "cannot be read as arrows"),
        ({"arrows": "a -> a"}, "closes a cycle"),
        ({"arrows": "# none"}, "no arrows"),
        ({"unobserved": "xx"}, "No arrow names `xx`"),
        ({"model": "m"}, "needs its exposure"),
        ({"model": "m", "exposure": "z"}, "no regressor"),
        ({"model": "m", "exposure": "x", "outcome": "z"}, "outcome is not that of"),
        ({"model": "m", "exposure": "x", "unobserved": "d"}, "calls unobserved"),
        ({"places": {"x": [0, 0]}}, "no place for"),
        ({"places": {"x": [0, 0], "y": [0, 0], "z": [1, 1], "d": [2, 0]}}, "would overlap"),
        ({"xlim": [0, 1]}, "no axes"),
    ],
)
def test_mistakes(study, keys, cause):
    with pytest.raises(UserError, match=cause):
        study({"type": "dag", "arrows": "z, d -> x -> y", **keys})

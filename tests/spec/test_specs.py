"""Reading specs: YAML, keys, inheritance and `each`."""

import pytest
from data_tools import refusal

from binreg.spec.load import load_spec

PLAIN = 'title: Café\ndata: d.csv\nmodels:\n  m:\n    formula: y ~ x\n    filter: g == "no"\n'


@pytest.fixture
def load(tmp_path):
    def load(content, config=None):
        (tmp_path / "s.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "config.yaml").write_text(config or "")
        return load_spec(tmp_path / "s.yaml", config and tmp_path / "config.yaml")

    return load


def formulas(spec):
    return {name: str(model.expanded([])) for name, model in spec.models.items()}


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("é", "e\u0301"),
        PLAIN.replace("  ", "\xa0\xa0").replace(": ", ":\xa0"),
        f"---\n# a comment\n{PLAIN}...\n",
        PLAIN + "effects:\n  # none yet\ndefaults:\n",
        PLAIN.replace("  m:\n    formula: y ~ x", "  m:\n    <<: {formula: y ~ x, filter: x > 0}"),
    ],
)
def test_ways_of_saving(load, content):
    plain, spec = load(PLAIN), load(content)
    assert (spec.models, spec.document.title) == (plain.models, "Café")


def test_scalars_stay_as_typed(load):
    data = "data:\n  path: d.csv\n  variables: {no: {levels: [no, on, 010, 18_24, 1e-3, 12:30]}}"
    spec = load(PLAIN.replace("data: d.csv", data) + "level: 9e-1")
    assert spec.document.data.variables["no"].levels == ("no", "on", "010", "18_24", "1e-3", "12:30")
    assert spec.document.level == 0.9


@pytest.mark.parametrize(
    ("addition", "line", "words"),
    [
        ("    famly: probit", 7, "Did you mean `family`"),
        ("    family: probbit", 7, "Did you mean `probit`"),
        ("    formula: y ~ z", 7, "given twice; the first is on line 5"),
        ("    outcome: ! is.na(x)", 7, "quotes"),
        ("    label: !!python/object/apply:os.system [ls]", 7, "no tags"),
        ("  n: {formula: y ~ poly(x, 2)}", 7, "quotes"),
        ("\tlevel: 0.9", 7, "tabs"),
        ("level: 95", 7, "such as 0.95"),
        ("  n: {extends: mm}", 7, "no model `mm`"),
        ("  a: {extends: b}\n  b: {extends: a}", 8, "circle"),
        ("  n: {family: lpm}", 7, "no formula"),
        ("  ../n: {formula: y ~ x}", 7, "cannot be a name"),
        ("    add: x^2", 7, "I(x^2)"),
        ("    each: {famly: [logit]}", 7, "Did you mean `family`"),
        ("    each:\n      family: [logit, logti]", 8, "Did you mean `logit`"),
        ("    each: {add: []}", 7, "no values"),
        ("    each: {filter: [x > 1, x>1]}", 7, "Name the values"),
        ("---\nlevel: 0.9", 7, "second YAML document"),
    ],
)
def test_a_mistake_is_placed_and_explained(load, addition, line, words):
    message = refusal(load, f"{PLAIN}{addition}\n")
    assert f"s.yaml:{line}: " in message
    assert words in message


def test_edits_accumulate_down_a_chain(load):
    spec = load(PLAIN + "  n: {extends: m, add: [a, b], family: lpm}\n  o: {extends: n, drop: x, outcome: z}\n")
    assert formulas(spec) == {"m": "y ~ x", "n": "y ~ x + a + b", "o": "z ~ a + b"}
    assert (spec.models["o"].family, spec.models["o"].filter) == ("lpm", 'g == "no"')


def test_a_model_overrides_defaults_which_override_the_config(load):
    config = "level: 0.9\nseed: 5\ndefaults: {se: HC3, family: lpm, convention: stata}"
    spec = load(PLAIN + "    family: probit\nseed: 7\ndefaults: {se: HC0}", config)
    model = spec.models["m"]
    assert (model.family, model.se.type, model.convention) == ("probit", "HC0", "stata")
    assert (spec.document.level, spec.document.seed) == (0.9, 7)
    assert "config.yaml:1: Unknown key `levle`" in refusal(load, PLAIN, "levle: 0.9")


def test_each_makes_every_combination(load):
    spec = load(PLAIN + "    each:\n      outcome: [y, z]\n      add: {bare: null, full: a + b}\n")
    expected = {"m.y.bare": "y ~ x", "m.y.full": "y ~ x + a + b", "m.z.bare": "z ~ x", "m.z.full": "z ~ x + a + b"}
    assert formulas(spec) == expected
    assert spec.chosen(["m"]) == tuple(expected)
    assert spec.models["m.z.full"].choices == {"outcome": "z", "add": "full"}


def test_each_over_subgroups_keeps_to_the_models_own_filter(load):
    spec = load(PLAIN + "    each:\n      filter: {young: age < 40, all: null}\n")
    assert [model.filter for model in spec.models.values()] == ['(g == "no") & (age < 40)', 'g == "no"']


def test_each_names_its_members_after_their_values(load):
    long = " + ".join(f"control{number}" for number in range(9))
    spec = load(PLAIN + f"    each:\n      filter: [x < -1, x >= -1]\n      add: [{long}, {long} + z]\n")
    assert [name.split(".")[1] for name in spec.models] == ["x_lt_-1", "x_lt_-1", "x_ge_-1", "x_ge_-1"]
    assert len(spec.models) == 4

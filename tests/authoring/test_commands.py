"""`binreg check`, `init` and `schema`, and the manual's pages that must keep up with the code."""

import json
import re
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

from binreg import bundled, limits
from binreg.authoring.check import find_problems
from binreg.authoring.schema import spec_schema
from binreg.cli import main
from binreg.language.parser import FUNCTIONS
from binreg.spec.load import load_spec

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = sorted(path.stem for path in bundled.SPECS.glob("*.yaml"))
HMDA = json.dumps(str(bundled.SPECS / "data" / "hmda.csv"))
# A comment marks each line at fault with words that its problem must hold.
MISTAKES = f"""\
titel: A study  # `title`
data:
  path: {HMDA}
  renam: {{afam: black}}  # `rename`
  derive:
    a: log(pirat  # ends before
    b: hirrat * 2  # `hirat`
  variables:
    chist: {{reference: 9}}  # no level `9`
models:
  m:
    formula: deny ~ pirrat + black + a + b + chist  # `pirat`
    famly: probit  # `family`
  n:
    extends: m
    add: singel  # `single`
    se: HC9  # `HC1`
  o:
    formula: deny ~ black
effects:
  e: {{type: prediction, models: o, set: {{black: maybe}}}}  # no level `maybe`
  f: {{type: marginal, models: [zz]}}  # no model `zz`
tables:
  t: {{type: summary, variables: [pirt]}}  # `pirat`
figures:
  g: {{type: curve, x: pirot}}  # `pirat`
report: '{{{{ table("tt") }}}}'  # no table `tt`
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def problems_of(text):
    Path("s.yaml").write_text(text)
    return find_problems(Path("s.yaml"))


def test_check_reports_every_mistake_once_and_nothing_else():
    wanted = {number: line.partition("# ")[2] for number, line in enumerate(MISTAKES.splitlines(), 1) if "# " in line}
    problems = problems_of(MISTAKES)
    assert [problem.line for problem in problems] == list(wanted)
    for problem in problems:
        assert wanted[problem.line] in f"{problem.cause} {problem.fix}"


@pytest.mark.parametrize(
    "rest",
    [
        "models:\n  m: {formula: deny ~ (pirat}\n  n: {extends: m}\neffects:\n  e: {type: marginal, models: n}",
        "  filter: pirat >\nmodels:\n  m: {formula: deny ~ log(pirat)}",
        "models:\n  m: {formula: deny ~ pirat, se: clasical, interval: profile}",
        "models:\n  m: {formula: deny ~ pirat}\neffects:\n  e: {type: no}\ntables:\n  t: {effects: e}",
    ],
)
def test_check_does_not_report_the_consequences_of_a_mistake(rest):
    assert len(problems_of(f"data:\n  path: {HMDA}\n{rest}\n")) == 1


def test_check_goes_through_all_specs_and_tells_by_its_status(capsys):
    Path("good.yaml").write_text(f"data: {HMDA}\nmodels: {{m: {{formula: deny ~ pirat}}}}")
    Path("bad.yaml").write_text("data: nowhere.csv\nmodels: {m: {formula: y ~ x}}")
    assert main(["check", "good.yaml"]) == 0
    assert main(["check", "bad.yaml", "good.yaml"]) == 2
    printed = capsys.readouterr()
    assert printed.out.count("good.yaml: no problems") == 2
    assert "bad.yaml:1: There is no file `nowhere.csv`" in printed.err


@pytest.mark.parametrize("arguments", [[], *(["--example", name] for name in EXAMPLES)])
def test_init_writes_a_project_that_passes_check(arguments, monkeypatch):
    assert main(["init", "my study", *arguments]) == 0
    monkeypatch.chdir("my study")
    assert main(["check"]) == 0
    (spec,) = Path("specs").glob("*.yaml")
    pointer = re.match(r"# yaml-language-server: \$schema=(.*)", spec.read_text(encoding="utf-8"))[1]
    assert errors_in(spec.read_text(encoding="utf-8"), json.loads((spec.parent / pointer).read_text())) == []


def test_init_changes_no_file_that_is_there(capsys):
    Path(".gitignore").write_text("mine")
    assert main(["init"]) == 0
    Path("specs/mortgages.yaml").write_text("edited")
    assert main(["init"]) == 2
    assert (Path(".gitignore").read_text(), Path("specs/mortgages.yaml").read_text()) == ("mine", "edited")
    assert "is there already" in capsys.readouterr().err


def test_a_draft_leaves_out_what_would_spoil_the_model(capsys):
    draw = np.random.default_rng(0)
    vote = draw.choice(["Party: A", "B"], 200, p=[0.3, 0.7])
    columns = {"id": range(200), "name": [f"n{i}" for i in range(200)], "the vote": vote, "same": vote}
    columns |= {"age #": draw.integers(18, 90, 200), "income": [-99, *draw.integers(1, 50, 199)]}
    columns |= {"typo": ["1O", *range(199)], "null": draw.choice(["u", "v"], 200), "flat": 1}
    pd.DataFrame(columns).to_csv("my data.csv", index=False)
    assert main(["init", "p", "--data", "my data.csv", "--outcome", "the vote"]) == 0
    spec = load_spec(Path("p/specs/my_data.yaml"))
    assert spec.models["main"].formula == "`the vote` ~ `age #` + income + null"
    assert spec.document.data.variables["income"].missing == ("-99",)
    assert spec.document.data.variables["the vote"].event == ("Party: A",)
    assert main(["check", str(spec.path)]) == 0
    assert main(["init", "q", "--data", "my data.csv", "--outcome", "the vot"]) == 2
    assert "Did you mean `the vote`" in capsys.readouterr().err
    assert not Path("q").exists()


def errors_in(text, schema):
    given = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in jsonschema.Draft202012Validator(schema).iter_errors(given)]


@pytest.fixture(scope="module")
def schema():
    return spec_schema()


MODELS = "data: d.csv\nmodels: {m: {formula: y ~ x + g}}\n"


@pytest.mark.parametrize(
    "text",
    [
        MODELS + "title: 2020\ndate: 2020-01-01\nlevel: '0.9'\nhistory: 'no'\nformats: Word\neffects:\n",
        MODELS + "defaults: {se: HC0, add: [a, b], diagnostics: vif, absorb: g}\nexpect: {rows: 10, missing: 5%}",
        MODELS + "effects: {e: {type: prediction, set: {x: 1, g: [no, 2], z: {quantiles: 0.5}}}}",
        MODELS
        + "tables:\n  s: summary\n  r:\n  t: {models: m, stars: off, statistic: z, controls: g, panels: {A: [m]}}",
        MODELS + "figures: {r: roc, p: {type: panels, figures: [r, {type: roc, hline: 0.5, xlim: [0, null]}]}}",
        "models: {m: {formula: y ~ x, penalty: lasso, each: {outcome: [y, z]}}}\n"
        "data: {path: d.csv, join: {path: e.csv, by: id}, derive: {one: 1}, variables: {y: {event: yes, missing: -9}}}",
    ],
)
def test_the_schema_accepts_the_short_forms_that_binreg_does(schema, text):
    Path("s.yaml").write_text(text)
    load_spec(Path("s.yaml"))
    assert errors_in(text, schema) == []


@pytest.mark.parametrize(
    "rest", ["titel: x", "level: 2", "defaults: {se: HC9}", "defaults: {weights: w}", "figures: {f: {type: pie}}"]
)
def test_the_schema_refuses_mistakes(schema, rest):
    assert errors_in(MODELS + rest, schema)


def test_the_reference_is_current(capsys):
    main(["schema", "--markdown"])
    is_current = capsys.readouterr().out == (DOCS / "reference.md").read_text(encoding="utf-8")
    assert is_current, "run `binreg schema --markdown > docs/reference.md`"


def test_the_manual_states_every_limit():
    stated = re.findall(r"^\| `([A-Z_]+)` \| ([\d,]+) \|", (DOCS / "limits.md").read_text(), re.MULTILINE)
    assert dict(stated) == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}


def test_the_manual_names_every_function():
    page = (DOCS / "specs.md").read_text(encoding="utf-8")
    assert [name for name in FUNCTIONS if f"`{name}`" not in page and f"{name}(" not in page] == []

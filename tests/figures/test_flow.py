"""Named exclusions, in the frame, the sample table and the flow diagram."""

import re

import numpy as np
import pytest
from figure_tools import faults, texts

import binreg
from binreg.errors import UserError
from binreg.pipeline.digests import digest
from binreg.pipeline.planning.planner import _DataSection
from binreg.spec.data import Data

REASONS = {"Too low": "x < -1", "Nobody": "x > 99", "Large z": "z > 2"}


def exclusions(rows, model="y ~ x + d", **data):
    spec = {"data": data, "models": {"m": model}, "tables": {"t": "sample"}, "figures": {}}
    return binreg.Study(spec, data=rows)


def dropped(study):
    return [(gone.reason or gone.cause, gone.rows) for gone in study._stages.result("m").dropped]


def test_rows_leave_in_order_and_a_missing_condition_keeps_its_row(data):
    data.loc[::7, "z"] = np.nan
    study = exclusions(data, filter="k > 1", exclude=REASONS)
    rest = data[data.k > 1]
    low, large = rest.x < -1, (rest.x >= -1) & (rest.z > 2)
    expected = [("data_filter", (data.k == 1).sum()), ("Too low", low.sum()), ("Nobody", 0), ("Large z", large.sum())]
    assert dropped(study) == expected
    assert study._stages.frame.n_rows == (~low & ~large).sum()
    assert re.search(rf"Too low\s+{low.sum()}\s+Nobody\s+0\s+Large z\s+{large.sum()}", str(study.table("t")))


def test_a_condition_sees_only_the_rows_still_there(data):
    study = exclusions(data, exclude={"Negative": "x <= 0", "Upper half": "log(x) > median(log(x))"})
    assert dropped(study)[1] == ("Upper half", (data.x > 0).sum() // 2)


def test_a_survey_keeps_its_design_as_under_a_filter(data):
    model = {"formula": "y ~ x", "se": {"type": "survey", "by": "id"}}
    studies = (
        exclusions(data, model, exclude={"Late": "id > 30"}),
        exclusions(data, model, filter="id <= 30"),
        exclusions(data[data.id <= 30], model),
    )
    excluded, filtered, cut = (study._stages.result("m").block("coef")[1].std_error for study in studies)
    assert excluded == filtered != pytest.approx(cut, rel=1e-4)


@pytest.mark.parametrize(
    ("exclude", "cause"),
    [("x < 0", "takes reasons"), ({"All": "x < 99"}, "every row"), ({"Typo": "xx > 0"}, "no column `xx`")],
)
def test_mistakes(data, exclude, cause):
    with pytest.raises(UserError, match=cause):
        dropped(exclusions(data, exclude=exclude))


def test_a_rebuild_follows_the_order_and_the_columns_of_exclusions():
    def slices(exclude, cut):
        section = _DataSection(Data(path="d.csv", derive={"big": f"z > {cut}"}, exclude=exclude))
        return digest([section.shared, section.of(["x"])])

    first = {"A": "big", "B": "x < 0"}
    assert len({slices(first, 1), slices(first, 2), slices(dict(reversed(first.items())), 1)}) == 3


@pytest.mark.parametrize("width", ["6.2in", "85mm"])
def test_the_diagram_adds_up_to_the_models_n(study, data, tmp_path, width):
    data.loc[::9, "x"], data.loc[::11, "g"] = np.nan, None
    data["rare"] = 1 * ((data.index < 40) & (data.y == 1))
    data.to_csv(tmp_path / "d.csv")
    model = {"formula": "y ~ x + rare", "filter": "k > 1"}
    made = study({"type": "flow", "by": "g", "width": width}, model, data={"path": "d.csv", "exclude": REASONS})
    canvas, drawn = made.draw("f")
    sizes = [int(n) for n in re.findall(r"n\s=\s(\d+)", " ".join(texts(canvas)))]
    read, excluded, *reasons, eligible = sizes[:6]
    lost, *causes, analysed = sizes[6:11]
    assert (read, excluded, eligible) == (600, sum(reasons), read - excluded)
    assert (lost, analysed) == (sum(causes), eligible - lost) and all(causes)
    assert analysed == sum(sizes[11:]) == made.result("m").block("fit")[0].estimate
    assert "g: missing" in texts(canvas) and "Predicted perfectly" in drawn.alt
    assert faults(canvas) == []


def test_grouped_rows_are_told_from_participants(study, data):
    model = {"formula": "y ~ x", "weights": {"column": "k", "type": "frequency"}}
    shown = " ".join(texts(study({"type": "flow", "by": "d"}, model).draw("f")[0]))
    assert f"n = {data.k.sum():,} in 600 rows" in shown and f"n = {data.k[data.d == 1].sum()}" in shown


@pytest.mark.parametrize(
    "model",
    [
        {"formula": "y ~ x", "absorb": "pair", "estimator": "conditional"},
        {"formula": "y ~ x", "absorb": "pair", "family": "lpm"},
        {"formula": "y ~ x", "trials": "k"},
        {"formula": "k ~ x", "family": "ordered_logit", "weights": {"column": "z", "type": "probability"}},
    ],
)
def test_the_arms_of_any_model_sum_to_its_n(study, data, model):
    made = study({"type": "flow", "by": "g", "height": "5in"}, model, data.assign(pair=(data.index**0.85).astype(int)))
    n = made.result("m").block("fit")[0].estimate
    canvas, drawn = made.draw("f")
    assert sum(made.describe("f").series[0].n) == n
    assert any(f"n = {n:,.0f}" in text for text in texts(canvas)) and ("rows" in drawn.alt) == ("trials" in model)
    assert faults(canvas) == [] and drawn.height == pytest.approx(5)

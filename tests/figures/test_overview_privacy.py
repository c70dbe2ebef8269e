"""The figure that binreg adds unasked gives away no single row and no group of under five."""

import numpy as np
import pytest
from figure_tools import faults, texts

MODELS = ["y ~ x", "y ~ x + g", "y ~ g + x + d", "y ~ g", "y ~ g * d", "y ~ k", "y ~ k + z", "y ~ factor(k) + g"]


@pytest.fixture
def planted(data):
    """Four people are Zoroastrians, and one has extreme values."""
    rows = data[:150].copy()
    rows.loc[:3, ["g", "y"]] = [["Zoroastrian", outcome] for outcome in (0, 1, 1, 0)]
    rows.loc[9, ["x", "k"]] = 987.654, 987
    return rows


def published(made, folder):
    drawn = made.write("overview", folder)
    return " ".join([drawn.model_dump_json(), *texts(made.draw("overview")[0]), (folder / "overview.svg").read_text()])


@pytest.mark.parametrize("formula", MODELS)
def test_nothing_rests_on_fewer_than_five(study, planted, tmp_path, formula):
    made = study(None, formula, planted)
    described = made.describe("overview")
    assert described.having("fit") and not described.having("points")
    assert "Zoroastrian" not in published(made, tmp_path) + described.model_dump_json()
    assert "987" not in described.x.levels
    assert min((n for series in described.series for n in series.n), default=5) >= 5
    if not described.x.levels:
        x = planted[described.x.name]
        places = np.concatenate([series.x + series.left + series.right for series in described.series])
        assert not np.isin(places, planted.x).any()
        start, *_, end = described.having("fit")[0].x
        assert (x <= start).sum() >= 5 and (x >= end).sum() >= 5
        assert places.max() < 10
        assert all(round(value, 2) == value for value in (start, end))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + z"])
def test_the_layers_of_data_do_not_move_with_the_extremes(study, planted, formula):
    moved = planted.copy()
    moved.loc[planted.x.nlargest(4).index, "x"] += 0.37
    moved.loc[planted.x.nsmallest(4).index, "x"] -= 0.37
    one, other = (study(None, formula, rows).describe("overview") for rows in (planted, moved))
    assert one.x == other.x and one.having("fit")[0].x == other.having("fit")[0].x
    assert one.having("bins") + one.having("counts") == other.having("bins") + other.having("counts") != []


@pytest.mark.parametrize("rare", ["Zoroastrian", "Ahmadi"], ids=["a level", "the reference"])
def test_coefficients_in_its_place_leave_out_rare_levels(study, planted, tmp_path, rare):
    rows = planted.assign(g=planted.g.replace({"Zoroastrian": rare, "a": "d"}), few=planted.index.isin([20, 21, 40]))
    made = study(None, {"formula": "y ~ g + few + d", "estimator": "conditional", "absorb": "id"}, rows)
    assert "few" in made.describe("overview").withheld
    assert rare not in published(made, tmp_path)
    assert "d" in texts(made.draw("overview")[0])


def test_contrasts_in_its_place_leave_out_rare_levels_and_raw_splines(study, planted, tmp_path):
    model = {"formula": "y ~ g * d + ns(z, 3)", "estimator": "conditional", "absorb": "id"}
    made = study(None, model, planted)
    assert "Zoroastrian" not in published(made, tmp_path)
    canvas, drawn = made.draw("overview")
    assert "spline" not in " ".join(texts(canvas)) and "Joint test" in " ".join(drawn.notes)


def test_a_model_of_rare_levels_alone_shows_none(study, data):
    rows = data[:160].assign(name=[f"n{row // 4}" for row in range(160)])
    canvas, _ = study(None, {"formula": "v ~ name", "family": "ols"}, rows).draw("overview")
    assert " ".join(texts(canvas)) == "No term rests on five or more observations." and not faults(canvas)


@pytest.mark.parametrize(
    "figure",
    [
        {"type": "curve", "x": "x"},
        {"type": "curve", "x": "x", "by": "g", "data": "bins"},
        {"type": "curve", "x": "g", "data": "bins"},
        {"type": "calibration"},
        {"type": "residuals", "x": "g"},
        {"type": "residuals", "x": "k"},
    ],
)
def test_the_bins_of_figures_that_were_asked_for_hold_five_too(study, planted, figure):
    described = study(figure, "y ~ x + g", planted[:40]).describe("f")
    assert min(n for series in described.series for n in series.n) >= 5

"""Each key of a figure is honoured, or refused with the reason."""

import subprocess
import sys

import numpy as np
import pytest
from figure_tools import faults, texts
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from binreg.errors import UserError
from binreg.render.figures import matplotlib_figure

EFFECTS = {"along": {"type": "prediction", "set": {"x": {"from": -1, "to": 1, "n": 5}}}}
REFUSED = [
    ({"type": "curve", "x": "d", "data": "rug"}, "no axis for a rug"),
    ({"type": "curve", "x": "g", "data": "histogram"}, "no axis for a histogram"),
    ({"type": "marginal", "variable": "x", "x": "d", "data": "histogram"}, "no axis for a histogram"),
    ({"type": "curve", "x": "d", "xscale": "log"}, "no logarithmic axis"),
    ({"type": "curve", "scale": "link", "data": "jitter"}, "scale of the index"),
    ({"type": "curve", "scale": "link", "percent": True}, "shows probabilities"),
    ({"type": "curve", "split": "by"}, "needs `by`"),
    ({"type": "curve", "x": "g", "ylim": [0, 1]}, "Use `xlim`"),
    ({"type": "curve", "x": "g", "hline": 0.2}, "names stand at 1 to 3"),
    ({"type": "roc", "percent": True, "hline": 80}, "data's own units"),
    ({"type": "forest", "vline": 0}, "logarithmic"),
    ({"type": "forest", "percent": True}, "shows probabilities"),
    ({"type": "forest", "numbers": False, "digits": 1}, "no numbers to round"),
    ({"type": "effect", "effect": "along", "sort": True}, "make a line"),
    ({"type": "effect", "effect": "along", "x": "x", "by": "x"}, "the same variable"),
    ({"type": "residuals", "x": "g", "bins": 5}, "levels are the groups"),
    ({"type": "bars", "x": "g", "percent": False}, "always shows"),
    ({"type": "density", "x": "x", "percent": True}, "shows probabilities"),
    ({"type": "image", "path": "a.png", "width": 3, "height": 3}, "keeps its shape"),
    ({"type": "correlation", "xlim": [0, 1]}, "Remove `xlim`"),
    ({"type": "panels", "figures": [{"type": "roc", "height": 3}]}, "no height of its own"),
    ({"type": "panels", "figures": [{"type": "forest"}], "ylim": [0, 1]}, "has names"),
]


@pytest.mark.parametrize(("figure", "reason"), REFUSED, ids=[reason for _, reason in REFUSED])
def test_a_key_that_can_change_nothing_is_refused(study, figure, reason):
    with pytest.raises(UserError, match=reason):
        study(figure, effects=EFFECTS).draw("f")


def test_a_line_or_note_beyond_the_limits_is_not_drawn(study):
    beyond = {"vline": {"at": 3, "label": "line"}, "annotations": {"x": 2, "y": 0.5, "text": "far"}}
    canvas, _ = study({"type": "curve", "xlim": [0, 1], **beyond}).draw("f")
    assert not {"line", "far"} & {text for text, _ in canvas.written}


def test_a_key_of_all_panels_need_suit_only_one(study):
    figure = {"type": "panels", "figures": [{"type": "forest"}, {"type": "curve"}], "percent": True, "ylim": [0, 1]}
    assert "100%" in texts(study(figure).draw("f")[0])


@pytest.mark.parametrize("x", ["d", "g"])
def test_the_data_are_shown_beside_levels(study, data, x):
    made = study({"type": "curve", "x": x, "data": "jitter"})
    (points,) = made.describe("f").having("points")
    assert_allclose(np.bincount(np.array(points.x, int), points.y), data.groupby(x).y.sum())
    canvas, drawn = made.draw("f")
    assert max(len(artist.get_xdata()) for artist in canvas.figure.artists if hasattr(artist, "get_xdata")) == len(data)
    assert "Dots are the observations, jittered." in drawn.notes and not faults(canvas)
    (bins,) = study({"type": "curve", "x": x, "data": "bins"}).describe("f").having("bins")
    assert_allclose(bins.y, data.groupby(x).y.mean())


def test_false_means_none(study):
    canvas, drawn = study({"type": "curve", "notes": False, "title": False, "xlabel": False}).draw("f")
    assert (drawn.notes, drawn.title) == ((), "") and "x" not in texts(canvas)
    assert study({"type": "panels", "figures": [{"type": "roc"}], "notes": False}).draw("f")[1].notes == ()


@pytest.mark.parametrize("kind", ["roc", "calibration", "correlation"])
def test_a_square_plot_takes_its_height(study, kind):
    assert study({"type": kind, "height": "5in"}).draw("f")[1].height == pytest.approx(5, abs=0.05)


def test_shares_are_of_the_level_that_is_not_the_reference(study, data):
    rows = data.assign(answer=np.where(data.d == 1, "agree", "object"))
    variables = {"answer": {"levels": ["agree", "object"], "reference": "object"}}
    (means,) = (
        study({"type": "bars", "x": "g", "y": "answer"}, rows=rows, variables=variables).describe("f").having("bins")
    )
    assert_allclose(means.y, data.groupby("g").d.mean())
    figure = {"type": "correlation", "variables": ["answer", "d"]}
    answer, _ = study(figure, rows=rows, variables=variables).describe("f").series
    assert (answer.piece.level, answer.y[1]) == ("agree", pytest.approx(1))


def test_a_figure_can_be_had_as_matplotlibs_and_saved_later(study, tmp_path, caplog):
    made = study({"type": "curve", "xlabel": r"\(\beta\) ≥ 5"})
    figure, _ = matplotlib_figure(*made.inputs("f"))
    made.write("f", tmp_path)
    figure.save(tmp_path / "later.svg")
    figure.savefig(tmp_path / "own.pdf", bbox_inches="tight")
    assert isinstance(figure, Figure)
    assert (tmp_path / "later.svg").read_bytes() == (tmp_path / "f.svg").read_bytes()
    assert b"Roboto" in (tmp_path / "own.pdf").read_bytes() and not caplog.records


def test_drawing_changes_nothing_in_the_process(study, tmp_path):
    made = study({"type": "curve", "xlabel": "no font has \U0010fffd"})
    script = f"""
import sys, warnings; sys.path[:0] = {sys.path!r}
from pathlib import Path
import matplotlib, pandas, pyarrow.parquet, scipy.special, scipy.sparse, scipy.linalg, scipy.optimize
from matplotlib.font_manager import fontManager
def state():
    return list(warnings.filters), list(fontManager.ttflist), dict(dict.items(matplotlib.rcParams))
before = state()
from figure_tools import Study
drawn = Study(Path(sys.argv[1])).write("f", Path("out"), True)
assert state() == before
assert "no font" in drawn.notes[-1]
"""
    done = subprocess.run([sys.executable, "-c", script, made.spec.path], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

"""A mistake in a figure is reported at its line, with its cause and fix."""

import pytest

from binreg.analysis.figures import check_figure
from binreg.errors import UserError

EFFECTS = {"ame": {"type": "marginal"}, "or": {"type": "odds_ratio"}}
MISTAKES = [
    ({"type": "roc", "caption": "Fit"}, "caption:", "Write `title`"),
    ({"type": "curve", "color": "g"}, "color:", "Write `by`"),
    ({"type": "curves"}, "type:", "Did you mean `curve`"),
    ({"type": "roc", "x": "x"}, "x:", "Unknown key `x`"),
    ({"type": "curve", "x": "xx"}, "x:", "Did you mean `x`|The model's variables"),
    ({"type": "curve", "x": "z"}, "x:", "does not depend on `z`"),
    ({"type": "curve", "models": "n"}, "models:", "no model `n`"),
    ({"type": "curve", "x": "x", "by": "x"}, "by:", "the same variable"),
    ({"type": "curve", "x": "g", "from": 0}, "from:", "takes no range"),
    ({"type": "curve", "x": "x", "from": 2, "to": 1}, "from:", "does not ascend"),
    ({"type": "curve", "set": {"g": "e"}}, "g:|set:", "no level `e`"),
    ({"type": "curve", "set": {"g": ["a", "b"]}}, "g:", "add `by: g`"),
    ({"type": "curve", "ylim": [1, 0]}, "ylim:", "does not ascend"),
    ({"type": "curve", "ylim": 1}, "ylim:", "two values"),
    ({"type": "curve", "width": "50%"}, "width:", "`3.3in` or `85mm`"),
    ({"type": "curve", "vline": "2020-13-45"}, "vline:", "not a date"),
    ({"type": "forest", "xlim": [0, 5]}, "xlim:", "logarithmic"),
    ({"type": "forest", "keep": "xx"}, "keep:", "matches no term"),
    ({"type": "effect"}, "f:", "needs `effect`"),
    ({"type": "effect", "effect": "amee"}, "effect:", "Did you mean `ame`"),
    ({"type": "effect", "effect": ["ame", "or"]}, "effect:", "cannot share an axis"),
    ({"type": "effect", "effect": "ame", "by": "g"}, "by:", "neither `set` nor `by`"),
    ({"type": "draws"}, "f:", "no draws"),
    ({"type": "path"}, "f:", "no penalty"),
    ({"type": "specification_curve"}, "f:", "no `each` set"),
    ({"type": "density", "x": "g"}, "x:", "Use `type: bars`"),
    ({"type": "bars", "x": "gg"}, "x:", "no column `gg`"),
    ({"type": "correlation", "variables": ["x", "g"]}, "variables:", "has 3 levels"),
    ({"type": "panels", "figures": ["f"]}, "figures:", "cannot hold panels"),
    ({"type": "panels", "figures": [{"type": "roc"}, {"type": "cv"}]}, "type: cv", "no penalty"),
]


@pytest.mark.parametrize(("figure", "line", "message"), MISTAKES, ids=[message for *_, message in MISTAKES])
def test_mistakes(study, figure, line, message):
    with pytest.raises(UserError, match=message) as raised:
        study(figure, effects=EFFECTS).draw("f")
    assert any(start in raised.value.problems[0].text for start in line.split("|"))


@pytest.mark.parametrize(
    ("keys", "key"), [({"x": "xx"}, ("x",)), ({"by": "z"}, ("by",)), ({"set": {"g": "e"}}, ("set", "g"))]
)
def test_a_curves_variables_are_checked_without_a_fit(study, keys, key):
    made = study({"type": "panels", "figures": [{"type": "roc"}, {"type": "curve", **keys}]})
    with pytest.raises(UserError) as raised:
        check_figure(made.spec, "f", made.frame)
    assert raised.value.problems[0].key == ("figures", "f", "figures", 1, *key)


def test_a_type_alone_is_a_figure(study):
    assert study("roc").draw("f")[1].title == "In-sample ROC curve for “y”"

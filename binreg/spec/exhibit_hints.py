"""What to write for the words that users bring to tables and figures from stargazer, modelsummary and ggplot2."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from binreg.language.habits import by_word
from binreg.spec.base import invalid

TABLE_HINTS = by_word(
    {
        "caption": "Write `title` for the caption.",
        "omit coef_omit": "Write `drop`.",
        "exponentiate eform": "Write `show: odds_ratio`, or `show: risk_ratio`.",
        "covariate_labels coef_map coef_rename": "Write `labels`, and `keep` to choose the rows.",
        "ci conf_int": "Write `statistic: ci`.",
        "add_lines add_rows": "Write `rows`.",
        "gof gof_map keep_stat": "Write `measures`.",
        "outcome_mean dep_var_mean ymean": "Write `measures: [outcome_mean, n]`.",
        "control_mean control_group": "Write `control_group: treated == 0` on the models, or under `defaults`.",
        "points percentage_points pp scale unit units": "Write `percent: true` for percentage points.",
        "header column_labels mtitles": "Write `headers`.",
        "tabular bare fragment": "Write `float: false` for a bare `tabular`.",
        "se vcov cluster": "Errors belong to a model: write `se` under `models`.",
    }
)
FIGURE_HINTS = by_word(
    {
        "caption": TABLE_HINTS["caption"],
        "color colour group hue fill": "Write `by` for the variable that gets the colours.",
        "facet": "Write `by`; a curve also takes `split: by`.",
        "log logx": "A curve takes `xscale: log`.",
        "ci se": "Intervals follow the model's `se`; a curve takes `band: false`.",
    }
)


def refuse_borrowed(given: Any, hints: Mapping[str, str]) -> None:
    """Refuses a key that another program uses, and says what to write instead."""
    if not isinstance(given, Mapping):
        return
    for key in given:
        if hint := hints.get(str(key).replace(".", "_")):
            raise invalid(f"Unknown key `{key}`.", hint, key)

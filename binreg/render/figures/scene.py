"""What every type of figure is drawn from, and the words that they share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from binreg.figure_results import Dimension, FigureData
from binreg.language.nodes import as_number
from binreg.render import numbers
from binreg.render.figures.axes import Unit
from binreg.render.labels import Labels
from binreg.render.selection import speaks_of
from binreg.render.text import italic
from binreg.render.wording import caption, series
from binreg.results import Condition, ModelResult
from binreg.spec.document import Spec
from binreg.spec.effects import Effect

HELD = {
    "observed": "Averaged over the observed values of the other variables.",
    "typical": "Other variables are held at their means, or at their commonest level.",
    "medians": "Other variables are held at their medians, or at their commonest level.",
    "means": "Other variables are held at their means, and categories at their shares.",
}
_MOST_NAMED = 6  # models, in a note
_FACTS = {
    "weighted": "Observations are weighted as in the model.",
    "thinned": "The points are an evenly spread sample of the observations.",
    "rebalanced": "The rarer outcome is over-represented among them, so that it can be seen.",
    "trimmed": "A few extreme values (1% at most) lie beyond the axis.",
    "inner": "The most extreme observations lie beyond the ends of the curve.",
    "jumps": "The curve breaks where the model jumps.",
    "small": "Groups of fewer than five observations are not shown.",
    "incomplete": "Rows with a missing value are left out.",
}


@dataclass(frozen=True)
class Scene:
    """A figure's numbers, its models' results and their labels."""

    spec: Spec
    data: FigureData
    results: Mapping[str, ModelResult]  # of the figure's own models, in order
    labels: Labels
    percent: bool

    @property
    def first(self) -> ModelResult:
        return next(iter(self.results.values()))

    @property
    def level(self) -> str:
        return numbers.level_text(self.spec.document.level)

    @property
    def is_binary(self) -> bool:
        return all(result.family != "ols" for result in self.results.values())

    @property
    def outcomes(self) -> list[str]:
        return list(dict.fromkeys(self.labels.event(result, brief=True) for result in self.results.values()))

    def titled(self, what: str) -> str:
        """A caption for `what`, naming the outcome."""
        return caption(what, self.outcomes)

    def share_unit(self, is_difference: bool = False) -> Unit:
        """For an axis on the scale of the outcome."""
        return ("points" if is_difference else "percent") if self.percent and self.is_binary else "plain"

    def amount(self, value: float, is_difference: bool = False) -> str:
        """A value on the scale of the outcome."""
        if (unit := self.share_unit(is_difference)) == "plain":
            return numbers.number(value)
        return numbers.percent(value) if unit == "percent" else f"{numbers.number(100 * value, 1)} percentage points"

    def name(self, dimension: Dimension) -> str:
        """The label of a variable, or of the outcome."""
        return self.labels.variable(dimension.name) if dimension.name else self.labels.outcome(self.first)

    def value(self, variable: str, value: str) -> str:
        """A level or a number, as it stands at the start of a line."""
        text = self.labels.heading(self.labels.value(variable, value))
        is_long = text.removeprefix(numbers.MINUS).isdigit() and len(text) > 5 and text.endswith("00")
        return numbers.count(float(value)) if is_long and as_number(value) else text  # round, so not a code

    def condition_value(self, condition: Condition) -> str:
        """Its value as it stands at the start of a line, or the two values that it compares."""
        if condition.baseline is None:
            return self.value(condition.variable, condition.value)
        return self.labels.condition_value(condition)

    def levels(self, dimension: Dimension) -> list[str]:
        """The labels of a variable's levels or ranges."""
        own = [self.value(dimension.name or "", level) for level in dimension.levels]
        if dimension.are_ranges:
            return [f"≤ {own[0]}", *(f"> {a} to {b}" for a, b in pairwise(own[:-1])), f"> {own[-2]}"]
        return ["No", "Yes"] if dimension.is_outcome and own == ["0", "1"] else own

    def position_unit(self, dimension: Dimension) -> Unit:
        """For an axis along this variable."""
        return "date" if dimension.is_date else "whole" if dimension.is_whole else "plain"

    def uncertainty(self, marks: str, blocks: Sequence[str] = ()) -> list[str]:
        """What the bands or lines are."""
        return [f"{marks} are {self.level} confidence intervals.", *self.methods(blocks)]

    def methods(self, blocks: Sequence[str], with_cautions: bool = False) -> list[str]:
        """How the errors were found, and the intervals of these blocks of results."""
        kinds = ("errors", "inference", "caution") if with_cautions else ("errors", "inference")
        shown: Sequence[str | None] = blocks or [None]
        methods = {
            name: [
                note
                for note in result.notes
                if note.kind in kinds and any(speaks_of(self.spec, note, result, block) for block in shown)
            ]
            for name, result in self.results.items()
            if not self.spec.models[name].is_penalised
        }
        # Where they differ, it may be only in their counts of clusters.
        differ = len({tuple(note.message for note in own) for own in methods.values()}) > 1
        users: dict[tuple[str, ...], list[str]] = {}
        for name, notes in methods.items():
            said = dict.fromkeys(note.brief if differ and note.brief else note.message for note in notes)
            users.setdefault(tuple(map(self.labels.worded, said)), []).append(self.labels.model(name))
        if len(users) < 2:
            return [text for own in users for text in own]
        if len(methods) > _MOST_NAMED:
            return ["The models differ in their kinds of standard errors."]
        return [f"{series(names)}: {' '.join(own)}" for own, names in users.items() if own]

    def separation(self) -> list[str]:
        """A note of the models that are fitted without some of their rows."""
        names = [n for n, result in self.results.items() if any(gone.cause == "separated" for gone in result.dropped)]
        if not names:
            return []
        whose = f" of {series(list(map(self.labels.model, names)), _MOST_NAMED)}" if len(self.results) > 1 else ""
        return [f"Rows predicted perfectly (separation) are left out of the fit{whose}."]

    def mixed_scales(self, measure: str) -> list[str]:
        """A note where coefficients of different families share an axis."""
        is_mixed = measure == "Coefficient" and len({result.family for result in self.results.values()}) > 1
        return ["The coefficients of different families are on different scales."] if is_mixed else []

    def held(self, effects: Iterable[Effect | None]) -> list[str]:
        """Where these effects hold the other variables, if there are any and the effects agree."""
        places = {
            f"{HELD[effect.at]} Each group has its own." if effect.by else HELD[effect.at]
            for effect in effects
            if effect and not effect.reads_coefficients and self.has_others([*effect.moved, *effect.by])
        }
        return list(places) if len(places) == 1 else []

    def has_others(self, named: Iterable[str | None]) -> bool:
        """Whether any model has variables beside these."""
        known = set(named)
        return any(result.absorbed or not known.issuperset(result.variables) for result in self.results.values())

    def facts(self) -> list[str]:
        """Notes of what the analysis did to the data: weights, thinning, rows left out and the limits of levels."""
        sentences = [sentence for fact, sentence in _FACTS.items() if fact in self.data.facts]
        return [*map(self.labels.worded, self.data.limits), *sentences]

    def bin_sizes(self) -> str:
        """The groups behind the binned means, by their true sizes, which ties and weights make unequal."""
        sizes = [size for bins in self.data.having("bins") for size in bins.n]
        if not sizes:
            return "groups"
        least, most = numbers.count(min(sizes)), numbers.count(max(sizes))
        return f"groups of {least} observations" if least == most else f"groups of {least} to {most} observations"

    def has_bin_limits(self) -> bool:
        """Whether the bins span several values each, so that their limits are drawn."""
        return any(len(bins.left) > 1 for bins in self.data.having("bins"))

    def sample_notes(self) -> list[str]:
        """Whose rows a figure of the data shows."""
        is_part = any(
            dropped.cause not in ("data_filter", "zero_weight", "separated") for dropped in self.first.dropped
        )
        whose = ""
        if is_part and len(self.spec.models) > 1:
            whose = f", the sample of model “{self.labels.model(self.first.name)}”"
        return [f"{italic('N')} = {numbers.count(self.data.n)}{whose}.", *self.facts()]

    def lone_model(self) -> list[str]:
        """A note that names the model, where no legend or heading does."""
        return [f"Model: {self.labels.model(self.first.name)}."] if len(self.results) == 1 else []

    def panel_heading(self, model: str) -> str:
        """The model's label, unless it is the only one."""
        return self.labels.model(model) if len(self.results) > 1 else ""

"""What every type of figure is drawn from, and the words that they share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, get_args

from binreg.figure_results import Dimension, Fact, FigureData, Series
from binreg.language.nodes import as_number
from binreg.messages import Message
from binreg.render import numbers
from binreg.render.figures.axes import Unit
from binreg.render.figures.traces import Tag
from binreg.render.labels import Labels, scale_of
from binreg.render.selection import speaks_of
from binreg.render.text import capitalised
from binreg.render.wording import say, series
from binreg.results import Category, Condition, Estimate, ModelResult
from binreg.spec.document import Spec
from binreg.spec.effects import Effect
from binreg.spec.families import FamilyTraits, OutcomeType
from binreg.spec.result_blocks import ResultBlock

Subject = Literal["predictions", "effects", "estimates"]  # it decides how a caption names the outcome
_MOST_NAMED = 6  # models, in a note


@dataclass(frozen=True)
class Scene:
    """A figure's numbers, its models' results and their labels."""

    spec: Spec
    data: FigureData
    results: Mapping[str, ModelResult]  # of the figure's own models, in order
    labels: Labels
    percent: bool
    categories: tuple[Category | None, ...] = ()  # the levels of outcomes that it shows; see `showing`

    def showing(self, shown: Sequence[Series] | Sequence[Estimate]) -> Scene:
        """With only the models, and the levels of their outcomes, that these are of."""
        results = {one.model: self.results[one.model] for one in shown}
        return replace(self, results=results, categories=tuple(dict.fromkeys(one.category for one in shown)))

    @property
    def first(self) -> ModelResult:
        """The first model's results."""
        return next(iter(self.results.values()))

    @property
    def level(self) -> str:
        """The confidence level, as `95%`."""
        return numbers.level_text(self.spec.document.level)

    @property
    def families(self) -> list[FamilyTraits]:
        """The traits of each model's family."""
        return [self.spec.models[name].family_traits for name in self.results]

    @property
    def outcome_types(self) -> list[OutcomeType]:
        """Of each model."""
        return [result.outcome_type for result in self.results.values()]

    @property
    def scale(self) -> str:
        """What all its models predict: a `probability`, a count's `mean`, a `share`, or else just an `outcome`."""
        return scale_of(Effect(type="prediction"), self.outcome_types)

    @property
    def is_probability(self) -> bool:
        """Whether all its models predict events, or levels of an outcome."""
        return self.scale == "probability"

    @property
    def is_proportion(self) -> bool:
        """Whether its predictions belong between 0 and 1."""
        return self.scale in ("probability", "share")

    @property
    def prediction(self) -> str:
        """`predicted probability`, or the like."""
        return say(f"figures.predicted_{self.scale}")

    @property
    def outcomes(self) -> list[str]:
        """Their names, with the event or the level where only one is shown."""
        if len(self.categories) == 1 and (only := self.categories[0]):
            return [f"{self.labels.expression(only.outcome)} = {self.labels.category(only)}"]
        return list(dict.fromkeys(self.labels.event(result, brief=True) for result in self.results.values()))

    def titled(self, what: str, subject: Subject = "estimates") -> str:
        """A caption for `what`, naming the outcome if there is just one."""
        outcome, *others = self.outcomes
        if others:
            return capitalised(what)
        if subject != "estimates" and all(self.categories) and len(self.categories) == len(self.first.categories) > 1:
            return say(f"figures.each_level_{subject}", what=what, outcome=outcome)
        if subject == "predictions":
            return say("exhibits.predictions_of", what=what, outcome=outcome)
        return say(
            "exhibits.effects_on" if subject == "effects" else "exhibits.estimates_for", what=what, outcome=outcome
        )

    def tags(self, one: Series | Estimate) -> dict[str, Tag]:
        """Its model and its level of the outcome. Beside others that have a level, its outcome stands for one."""
        tags = {"model": Tag(one.model, self.labels.model(one.model))}
        if one.category:
            tags["level"] = self.level_tag(one.category)
        elif any(self.categories):
            outcome = self.labels.event(self.results[one.model], brief=True)
            tags["level"] = Tag(outcome, outcome)
        return tags

    def level_tag(self, category: Category) -> Tag:
        """For a level of an ordered or multinomial outcome."""
        name = self.labels.heading(self.labels.category(category))
        return Tag(category.level, name, self.labels.expression(category.outcome))

    def share_unit(self, is_difference: bool = False) -> Unit:
        """For an axis on the scale of the outcome."""
        return ("points" if is_difference else "percent") if self.percent and self.is_proportion else "plain"

    def amount(self, value: float, is_difference: bool = False) -> str:
        """A value on the scale of the outcome."""
        if (unit := self.share_unit(is_difference)) == "points":
            return say("figures.percentage_points", number=numbers.number(100 * value, 1))
        return numbers.percent(value) if unit == "percent" else numbers.number(value)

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
        own = [
            self.labels.worded(level) if isinstance(level, Message) else self.value(dimension.name or "", level)
            for level in dimension.levels
        ]
        if dimension.are_ranges:
            between = [say("figures.range_between", low=low, high=high) for low, high in pairwise(own[:-1])]
            return [say("figures.range_first", high=own[0]), *between, say("figures.range_last", low=own[-2])]
        return [say("figures.no"), say("figures.yes")] if dimension.is_outcome and own == ["0", "1"] else own

    def position_unit(self, dimension: Dimension) -> Unit:
        """For an axis along this variable."""
        return "date" if dimension.is_date else "whole" if dimension.is_whole else "plain"

    def uncertainty(self, marks: Literal["bands", "lines"], blocks: Sequence[str] = ()) -> list[str]:
        """What the bands or lines are."""
        return [say(f"figures.intervals_{marks}", level=self.level), *self.methods(blocks)]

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
        said = {
            name: [note.brief if differ and note.brief else note.message for note in notes]
            for name, notes in methods.items()
        }
        if len(said) > _MOST_NAMED and len({tuple(dict.fromkeys(own)) for own in said.values()}) > 1:
            return [say("figures.errors_differ")]
        return self.notes_by_model(said)

    def notes_by_model(self, said: Mapping[str, Sequence[Message]]) -> list[str]:
        """What each model has to say: once if they agree, and else after the names of those that say it."""
        users: dict[tuple[str, ...], list[str]] = {}
        for name, own in said.items():
            users.setdefault(tuple(map(self.labels.worded, dict.fromkeys(own))), []).append(self.labels.model(name))
        if len(users) < 2:
            return [text for own in users for text in own]
        return [say("figures.whose", names=names, note=" ".join(own)) for own, names in users.items() if own]

    def separation(self) -> list[str]:
        """A note of the models that are fitted without some of their rows."""
        names = [n for n, result in self.results.items() if any(gone.cause == "separated" for gone in result.dropped)]
        if not names:
            return []
        models = series(list(map(self.labels.model, names)), _MOST_NAMED)
        return [say("figures.separation_of" if len(self.results) > 1 else "figures.separation", models=models)]

    def reference_of(self, result: ModelResult) -> str:
        """The level of a multinomial outcome that has no coefficients, since the others are compared with it."""
        compared = {row.category.level for row in result.block(ResultBlock.COEFFICIENTS) if row.category}
        others = [level for level in result.categories if level not in compared]
        return min(others, key=lambda level: level in result.rare_categories)  # the overview drops those of rare levels

    def index_notes(self) -> list[str]:
        """How to read the coefficients, ratios or index of an ordered or multinomial model."""
        notes = []
        for result in self.results.values():
            outcome, name = self.labels.outcome(result), result.outcome.expression
            if result.outcome_type == OutcomeType.NOMINAL:
                level = self.labels.level(name, self.reference_of(result))
                notes.append(say("figures.against_reference", outcome=outcome, level=level))
            elif result.outcome_type == OutcomeType.ORDERED:
                notes.append(say("figures.towards_higher", outcome=outcome))
        return list(dict.fromkeys(notes))

    def held(self, effects: Iterable[Effect | None]) -> list[str]:
        """Where these effects hold the other variables, if there are any and the effects agree."""
        places = {
            (effect.at, bool(effect.by))
            for effect in effects
            if effect and not effect.reads_coefficients and self.has_others([*effect.moved, *effect.by])
        }
        if len(places) != 1:
            return []
        at, has_groups = places.pop()
        note = say(f"figures.held_{at}")
        return [f"{note} {say('figures.each_group_held')}" if has_groups else note]

    def has_others(self, named: Iterable[str | None]) -> bool:
        """Whether any model has variables beside these, and beside an exposure that has a note of its own."""
        known = set(named)
        for name, result in self.results.items():
            pieces = (piece for row in result.block(ResultBlock.COEFFICIENTS) for piece in row.pieces)
            in_terms = (variable for piece in pieces for variable in piece.variables)
            if result.absorbed or not known.issuperset(in_terms if name in self.data.exposures else result.variables):
                return True
        return False

    def facts(self) -> list[str]:
        """Notes of what the analysis did to the data: weights, thinning, rows left out and the limits of levels."""
        sentences = [say(f"figures.fact_{fact}") for fact in get_args(Fact)[:-1] if fact in self.data.facts]
        return [*map(self.labels.worded, self.data.limits), *sentences]

    def bin_sizes(self) -> str:
        """The groups behind the binned means, by their true sizes, which ties and weights make unequal."""
        sizes = [size for bins in self.data.having("bins") for size in bins.n]
        if not sizes:
            return say("figures.groups")
        least, most = numbers.count(min(sizes)), numbers.count(max(sizes))
        return say(
            "figures.groups_equal" if least == most else "figures.groups_unequal", size=least, least=least, most=most
        )

    def has_bin_limits(self) -> bool:
        """Whether the bins span several values each, so that their limits are drawn."""
        return any(len(bins.left) > 1 for bins in self.data.having("bins"))

    def sample_notes(self) -> list[str]:
        """Whose rows a figure of the data shows."""
        is_part = any(
            dropped.cause not in ("data_filter", "excluded", "zero_weight", "separated")
            for dropped in self.first.dropped
        )
        n, model = numbers.count(self.data.n), self.labels.model(self.first.name)
        is_named = is_part and len(self.spec.models) > 1
        return [say("figures.sample_of" if is_named else "figures.sample", n=n, model=model), *self.facts()]

    def lone_model(self) -> list[str]:
        """A note that names the model, where no legend or heading does."""
        return [say("figures.model", model=self.labels.model(self.first.name))] if len(self.results) == 1 else []

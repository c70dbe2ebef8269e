"""An estimate in plain words, with its uncertainty. They compare, and claim no cause."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import exp, floor, inf, log, log10

from binreg.errors import UserError
from binreg.language.nodes import Call, Name, Node
from binreg.language.parser import parse_expression
from binreg.render import numbers
from binreg.render.labels import Labels
from binreg.render.prose.lookup import unit_of
from binreg.results import Condition, Estimate, ModelResult, Piece
from binreg.spec.document import Spec
from binreg.spec.effects import Effect
from binreg.spec.result_blocks import ResultBlock

_BASES = {"log": 1.0, "log10": log(10)}
_STEPS = {"SD": ("standard deviation", "standard deviations"), "IQR": ("interquartile range", "interquartile ranges")}
_HELD = {
    "observed": "on average over the sample",
    "typical": "with the other variables at typical values",
    "medians": "with the other variables at their medians",
    "means": "with the other variables at their means",
}
_BEYOND_RANGE = "This model does not keep a predicted probability between 0% and 100%."
_USE_MARGINAL = "Ask for the sentence of a `marginal` effect instead."


@dataclass(frozen=True)
class Sentence:
    spec: Spec
    labels: Labels
    result: ModelResult
    estimate: Estimate

    @property
    def effect(self) -> Effect:
        return self.spec.document.effects.get(self.estimate.block) or Effect(type="coefficient")

    def text(self, per: float | None = None, subject: str | None = None, outcome: str | None = None) -> str:
        """`per`: the step in a numeric variable, in percent if it is logged. The other two replace our words."""
        if contrast := self._contrast():
            return replace(self, estimate=contrast).text(per, subject, outcome)
        comparison, step = self._comparison(per)
        at = {own.variable: own for own in self.estimate.conditions if own not in self.estimate.spans}
        compared = self.effect.compare
        against = self._condition(at.pop(compared)) if compared else ""
        if (own := self.estimate.term) in at and comparison.endswith(("higher", "lower")) and not self._logarithm(own):
            comparison += f" than {self.labels.condition_value(at.pop(own))}"
        conditions = list(map(self._condition, at.values()))
        if against and comparison:  # one effect against another
            opening = subject or f"Where {' and '.join([against, *conditions])}"
            return f"{opening}, {self._second_finding(comparison, step, outcome)}."
        clauses = [*filter(None, [comparison, against]), *conditions]
        opening = subject or (f"Where {' and '.join(clauses)}" if clauses else "Overall")
        if self.estimate.estimate is None:
            return f"{opening}, the data give no estimate."
        proviso = ", if the slope held over the whole step" * (step > 1 and bool(self._about()))
        return f"{opening}, {self._finding(step, outcome)}{self._holding()}{proviso}.{self._beyond_range()}"

    def _contrast(self) -> Estimate | None:
        """The one that stands for a coefficient which is no effect by itself."""
        term, rows = self.estimate.term, self.result.readable(self.estimate.block)
        found = [row for row in rows if term in row.replaces and not row.is_joint_test and not self.estimate.replaces]
        if len(found) > 1:
            name, value = next(pair for pair in found[0].written_at if any(pair not in row.written_at for row in found))
            raise UserError(f"The effect of `{term}` depends on `{name}`.", f'Say where, as in `{name}="{value}"`.')
        return found[0] if found else None

    def _beyond_range(self) -> str:
        values = (self.estimate.estimate, self.estimate.conf_low, self.estimate.conf_high)
        is_within = all(value is None or 0 <= value <= 1 for value in values)
        return "" if is_within or unit_of(self.spec, self.estimate) != "probability" else f" {_BEYOND_RANGE}"

    def _name(self, expression: str) -> str:
        return f"“{self.labels.expression(expression)}”"

    def _condition(self, condition: Condition) -> str:
        name, value, baseline = condition
        text = f"{self._name(name)} is {self.labels.value(name, value)}"
        return text if baseline is None else f"{text} rather than {self.labels.value(name, baseline)}"

    def _logarithm(self, expression: str) -> tuple[Node, float] | None:
        """What the expression is a logarithm of, even by way of a derived column, and the log of its base."""
        node = Name(expression) if expression in self.result.outcome.variables else parse_expression(expression)
        if isinstance(node, Name) and (rule := self.spec.document.data.derive.get(node.name)) and rule.expression:
            node = parse_expression(rule.expression)
        if isinstance(node, Call) and node.function in _BASES and len(node.arguments) == 1 and not node.keywords:
            return node.arguments[0], _BASES[node.function]
        return None

    def _comparison(self, per: float | None) -> tuple[str, float]:
        """The two cases that are compared, and how many of the estimate's own steps lie between them."""
        effect, estimate = self.effect, self.estimate
        if effect.reads_coefficients:
            self._require_lone_term()
        piece = estimate.pieces[0] if estimate.pieces and effect.type not in ("prediction", "difference") else None
        levels = [count.level for count in self.result.levels.get(piece.expression, ())] if piece else []
        if per is not None and (
            piece is None or piece.level or levels or estimate.is_discrete_change or estimate.spans or per <= 0
        ):
            raise UserError("`per` is a positive step in a numeric variable that has no `step`.", "Remove `per`.")
        if piece is None:
            return self._scenarios(), 1
        name = self._name(piece.expression)
        if estimate.spans:
            return self._condition(estimate.spans[0]), 1
        if piece.level is not None or levels == ["0", "1"] or estimate.is_zero_to_one:
            if piece.level is not None:
                pair = piece.level, estimate.reference or self.result.references[piece.expression]
            else:
                pair = ("true", "false") if piece.expression.startswith("I(") else ("1", "0")
            new, old = (self.labels.piece_level(piece, level) for level in pair)
            return f"{name} is {new} rather than {old}", 1
        if estimate.steps:
            size, unit = estimate.steps[0]
            words = f"{abs(size):g} {_STEPS[unit][abs(size) != 1]}" if unit else f"{abs(size):g}"
            return f"{name} is {words} {'lower' if size < 0 else 'higher'}", 1
        if logged := self._logarithm(piece.expression):
            per = per or 10
            return f"{self._name(str(logged[0]))} is {per:g}% higher", log(1 + per / 100) / logged[1]
        return f"{name} is {f'{per:,.10g}' if per else 'one unit'} higher", per or 1

    def _scenarios(self) -> str:
        effect = self.effect
        if effect.start.keys() != effect.to.keys():
            return f"{self.labels.at(effect.to.items())} rather than {self.labels.at(effect.start.items())}"
        changes = self.labels.changes(effect)
        return " and ".join(f"{self._name(name)} is {new} rather than {old}" for name, new, old in changes)

    def _sources(self, pieces: Sequence[Piece]) -> set[str]:
        """A term's variables, with those that they follow: `age`, for a derived `age2` beside it."""
        names = {variable for piece in pieces for variable in piece.variables}
        rules = (rule.sources() for name in names if (rule := self.spec.document.data.derive.get(name)))
        return names.union(*(sources for sources in rules if set(sources) <= set(self.result.variables)))

    def _require_lone_term(self) -> None:
        """A coefficient speaks for its variable only if the variable enters in no other way."""
        pieces = self.estimate.pieces
        if self.estimate.is_interaction or self.estimate.is_joint_test:
            raise UserError(
                f"`{self.estimate.term}` cannot be read by itself: it is no one variable's effect.", _USE_MARGINAL
            )
        if self.estimate.replaces:
            return
        own, factors = self._sources(pieces), [piece.expression for piece in pieces]
        others = [
            term
            for term in self.result.block(ResultBlock.COEFFICIENTS)
            if [p.expression for p in term.pieces] != factors
        ]
        is_entangled = any(own & self._sources(term.pieces) for term in others)
        if len(pieces) != 1 or pieces[0].degree is not None or is_entangled:
            cause = f"`{self.estimate.term}` cannot be read by itself: its variable is in other terms, or it has none."
            raise UserError(cause, _USE_MARGINAL)
        levels = self.result.levels.get(pieces[0].expression, ())
        if pieces[0].level is not None and len(levels) == len(self.result.block(ResultBlock.COEFFICIENTS)) - len(
            others
        ):
            raise UserError("Without a constant, a level's coefficient is not a comparison.", _USE_MARGINAL)

    def _event(self, outcome: str | None) -> str:
        return outcome or f"“{self.labels.event(self.result, brief=True)}”"

    def _predicted(self, outcome: str | None) -> str:
        return "the probability of " * (self.result.event is not None) + self._event(outcome)

    def _second_finding(self, comparison: str, step: float, outcome: str | None) -> str:
        """Signed, so "higher" and "lower" are of the difference itself and not of its size."""
        unit, between = unit_of(self.spec, self.estimate), f"that is seen when {comparison}"
        if self.estimate.estimate is None:
            return "the data give no estimate"
        if self.estimate.std_error == 0 and self.estimate.estimate == (unit == "ratio"):
            return f"the model’s form allows no change in the difference {between}"
        if unit == "other":
            raise UserError(f"A {self.result.family} model's index has no plain reading.", "Remove `scale: link`.")
        if unit == "ratio":
            of = f"odds ratio of {self._event(outcome)}" if self.effect.measure == "odds_ratio" else ""
            finding = f"{of or f'ratio in {self._predicted(outcome)}'} {between} is {self._times(lambda v: v**step)}"
        else:
            size = self._points(step) if unit == "points" else self._shift(lambda value: step * value, 3, "", "")
            finding = f"difference in {self._predicted(outcome)} {between} is{self._about()} {size}"
        return f"the {finding}{self._holding()}"

    def _about(self) -> str:
        """A slope gives the change over a step exactly only where the model is a straight line in that variable."""
        if self.effect.type != "marginal" or self.estimate.is_discrete_change:
            return ""
        name = self.estimate.term
        pieces = [piece for term in self.result.block(ResultBlock.COEFFICIENTS) for piece in term.pieces]
        forms = {piece.expression.strip("`") for piece in pieces if name in self._sources([piece])}
        is_curved = any(row.spans and row.term == name for row in self.result.block(ResultBlock.CONTRASTS))
        return " about" * (forms != {name} or is_curved or not self.spec.models[self.result.name].is_linear)

    def _points(self, step: float) -> str:
        if abs(step * (self.estimate.estimate or 0)) > 1 + bool(self.effect.compare):
            raise UserError(
                "Over this step the slope makes more than 100 points.", "Give a smaller step, as `per=0.1`."
            )
        return self._shift(lambda value: 100 * step * value, 1, " percentage points", " points")

    def _finding(self, step: float, outcome: str | None) -> str:
        effect, family, unit = self.effect, self.result.family, unit_of(self.spec, self.estimate)
        event, subject = self._event(outcome), f"{self._predicted(outcome)} is"
        if effect.type == "prediction" and unit != "other" and not effect.compare:
            show = numbers.percent if unit == "probability" else numbers.number
            return f"{subject} predicted to be {self._with_interval(show)}"
        if unit == "ratio" or (effect.type == "coefficient" and family in ("logit", "poisson")):
            is_odds = "odds_ratio" in (effect.type, effect.measure) or (unit != "ratio" and family == "logit")
            ratio = (lambda value: value**step) if unit == "ratio" else (lambda value: exp(step * value))
            return f"{f'the odds of {event} are' if is_odds else subject} {self._times(ratio)}"
        if unit == "other":
            raise UserError(f"A {family} model's index has no plain reading.", _USE_MARGINAL)
        if unit == "points":
            return f"{subject}{self._about()} {self._points(step)}"
        if logged := self._logarithm(self.result.outcome.expression):
            base, name = logged[1], outcome or self._name(str(logged[0]))
            size = self._shift(lambda value: 100 * (exp(base * step * value) - 1), 1, "%", "%")
            return f"{name} is{self._about()} {size}"
        return f"{subject}{self._about()} {self._shift(lambda value: step * value, 3, '', '')}"

    def _ends(self) -> tuple[float, float] | None:
        low, high = self.estimate.conf_low, self.estimate.conf_high
        return None if low is None or high is None else (low, high)

    def _interval(self, text: str) -> str:
        return f" ({numbers.level_text(self.result.level)} confidence interval: {text})"

    def _with_interval(self, show: Callable[[float], str], after: str = "") -> str:
        ends = self._ends()
        interval = self._interval(" to ".join(map(show, ends))) if ends else ""
        return show(self.estimate.estimate or 0) + after + interval

    def _times(self, ratio: Callable[[float], float]) -> str:
        low, high = map(ratio, self._ends() or (0, self.estimate.estimate or 0))
        decimals = numbers.decimals_for(min(abs(high - low) / 2, high), 2)
        return self._with_interval(lambda value: numbers.rounded(ratio(value), decimals), " times as high")

    def _shift(self, scale: Callable[[float], float], digits: int, unit: str, short: str) -> str:
        value, ends = scale(self.estimate.estimate or 0), self._ends()
        low, high = map(scale, ends) if ends else (value, value)
        reach = max(abs(low), abs(high))  # gets two figures at least
        decimals = max(numbers.decimals_for(reach, digits), 1 - floor(log10(reach))) if 0 < reach < inf else digits

        def words(size: float, unit: str) -> str:
            return f"{numbers.fixed(abs(size), decimals)}{unit} {'lower' if size < 0 else 'higher'}"

        if not ends:
            return words(value, unit)
        if low < 0 <= high:
            return words(value, unit) + self._interval(f"{words(low, short)} to {words(high, short)}")
        near, far = sorted((low, high), key=abs)
        first = numbers.fixed(abs(near), decimals) + "%" * (short == "%")
        return words(value, unit) + self._interval(f"{first} to {words(far, short)}")

    def _holding(self) -> str:
        effect = self.effect
        if effect.crude:
            return ", with no other variable taken into account"
        named = {*effect.moved, *effect.by, *(name for piece in self.estimate.pieces for name in piece.variables)}
        if not self.result.absorbed and (len(self.result.variables) < 2 or named.issuperset(self.result.variables)):
            return ""
        if effect.reads_coefficients:
            return ", with the model’s other variables held equal"
        if effect.at == "observed":
            over = (
                f"on average in {'each' if effect.compare in effect.by else 'that'} group"
                if effect.by
                else _HELD["observed"]
            )
            return f", {over}" + " and with the model’s other variables held equal" * (effect.type != "prediction")
        return f", {_HELD[effect.at]}"

"""The estimates that a figure shows, and the scale that they are on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, inf, nan

from binreg.errors import UserError
from binreg.render import numbers
from binreg.render.contrasts import qualified
from binreg.render.figures.axes import Axis, Unit
from binreg.render.figures.marks import Mark
from binreg.render.figures.remarks import Direction, Rule
from binreg.render.figures.scene import Scene
from binreg.render.figures.traces import Traits, varying
from binreg.render.selection import INTERCEPT, select
from binreg.results import Estimate
from binreg.spec.effects import Effect
from binreg.spec.figures import EstimatesFigure
from binreg.spec.result_blocks import ResultBlock

RATIOS = {"logit": "Odds ratio", "poisson": "Risk ratio"}


@dataclass(frozen=True)
class Measure:
    name: str
    unit: Unit = "plain"
    null: float | None = 0.0  # the value of no effect

    @property
    def axis(self) -> Axis:
        return Axis(self.unit, grid=True)

    @property
    def title(self) -> str:
        return self.name + {"log": " (log scale)", "points": " (percentage points)"}.get(self.unit, "")

    def guide(self, on: Direction) -> list[Mark]:
        return [] if self.null is None else [Rule(on, self.null)]

    def texts(self, estimate: Estimate, digits: int | None = None) -> tuple[str, ...]:
        """The estimate, and its interval if it has one."""
        factor = 100 if self.unit in ("percent", "points") else 1
        wanted = digits if digits is not None else 1 if factor > 1 else 2 if self.unit == "log" else 3
        decimals = numbers.estimate_decimals(estimate, wanted, factor)
        value, low, high = (None if v is None else v * factor for v in _three(estimate))
        if self.unit == "log":
            decimals = max(wanted, min(decimals, 5))
            value_text, *ends = (numbers.fixed(v, numbers.decimals_for(v, decimals)) for v in (value, low, high))
        else:
            value_text, *ends = (numbers.fixed(v, decimals) for v in (value, low, high))
        value_text += "%" * (self.unit == "percent")
        return (value_text,) if low is None and high is None else (value_text, numbers.bracketed(ends, "()"))


def _three(estimate: Estimate) -> tuple[float | None, float | None, float | None]:
    return estimate.estimate, estimate.conf_low, estimate.conf_high


def values_of(estimate: Estimate) -> tuple[float, ...]:
    """The estimate and the ends of its interval, NaN where there is none."""
    return tuple(nan if value is None else value for value in _three(estimate))


def exponentiated(estimate: Estimate) -> Estimate:
    ratio, low, high = (None if value is None else exp(value) if value < 700 else inf for value in _three(estimate))
    error = ratio * estimate.std_error if ratio and estimate.std_error else None
    return estimate.model_copy(update={"estimate": ratio, "conf_low": low, "conf_high": high, "std_error": error})


def chosen_estimates(figure: EstimatesFigure, scene: Scene) -> list[Estimate]:
    """A figure is read as effects, so contrasts take the place of coefficients that are none."""
    blocks = figure.effects(scene.spec)
    found = [e for block in blocks for r in scene.results.values() for e in r.readable(block) if not e.is_joint_test]
    if not figure.keep:
        found = [estimate for estimate in found if estimate.term != INTERCEPT] or found
    if not (kept := select(found, figure.keep, figure.drop)):
        raise UserError("This figure has no estimate to show.", "Check its `models`, `effect` and `drop`.")
    return kept


def measure_of(figure: EstimatesFigure, scene: Scene) -> Measure:
    effects = figure.effects(scene.spec)
    first, *others = (_measure(effect, scene) for effect in effects.values())
    if any((other.unit, other.null) != (first.unit, first.null) for other in others):
        cause = "Predictions, differences and ratios cannot share an axis."
        raise UserError(cause, "Make a figure of each, and join them with `type: panels`.", key=("effect",))
    return first if all(other == first for other in others) else Measure("Estimate", first.unit, first.null)


def _measure(effect: Effect | None, scene: Scene) -> Measure:
    if effect is None or effect.type == "coefficient":
        is_share = all(result.family == "lpm" for result in scene.results.values())
        return Measure("Coefficient", scene.share_unit(True) if is_share else "plain")
    if effect.reads_coefficients:
        return Measure(effect.type.replace("_", " ").capitalize(), "log", 1.0)
    if effect.measure != "difference":
        name = "Odds ratio" if effect.measure == "odds_ratio" else "Risk ratio" if scene.is_binary else "Ratio"
        return Measure(f"Ratio of {name.lower()}s" if effect.compare else name, "log", 1.0)
    of = "index" if effect.scale == "link" else "probability" if scene.is_binary else "outcome"
    is_level = effect.type == "prediction" and not effect.compare
    unit = "plain" if effect.scale == "link" else scene.share_unit(not is_level)
    if is_level:
        return Measure(f"Predicted {of}", unit, None)
    if effect.type == "marginal":
        name = scene.labels.quantity(effect.model_copy(update={"compare": None}))
        return Measure(f"Difference in {name.lower()}s" if effect.compare else name, unit)
    is_second = effect.type == "difference" and effect.compare
    return Measure(f"{'Second difference' if is_second else 'Difference'} in {of}", unit)


def traits_of(estimate: Estimate, scene: Scene, is_ratio: bool = False) -> Traits:
    """A prediction or difference is named by its effect, so for them that is the term."""
    labels = scene.labels
    block = "Coefficient" if estimate.block == ResultBlock.COEFFICIENTS else labels.effect(estimate.block)
    traits = {"model": (estimate.model, labels.model(estimate.model))}
    if estimate.pieces or estimate.block == ResultBlock.COEFFICIENTS:
        identity = f"{estimate.term} {estimate.written_at}" if estimate.replaces else estimate.term
        term = qualified(labels, labels.term(estimate), estimate, is_ratio)
        traits |= {"effect": (estimate.block, block), "term": (identity, term)}
    else:
        traits["term"] = estimate.block, labels.term(estimate)
    at = {
        f"at {own.variable}": (own.written, f"{labels.variable(own.variable)}: {scene.condition_value(own)}")
        for own in estimate.conditions
    }
    return traits if estimate.replaces else traits | at


def scenario_notes(figure: EstimatesFigure, scene: Scene, traits: Sequence[Traits]) -> list[str]:
    """What all the estimates have in common, which no row or legend then says."""
    fixed = [label for kind, (_, label) in traits[0].items() if kind.startswith("at ") and kind not in varying(traits)]
    return [
        *scene.lone_model(),
        *[f"{'; '.join(fixed)}."] * bool(fixed),
        *scene.held(figure.effects(scene.spec).values()),
    ]


def subject(
    figure: EstimatesFigure, scene: Scene, measure: Measure, estimates: Sequence[Estimate], with_term: bool
) -> str:
    """For a caption: the effect's own label, or what is measured; `with_term` where nothing else names the term."""
    term = qualified(scene.labels, scene.labels.term(estimates[0]), estimates[0])
    of = f" of {term}" if with_term and estimates[0].pieces else ""
    (block, effect), *others = figure.effects(scene.spec).items()
    if effect and not others and (effect.label or effect.type == "difference"):
        return scene.labels.effect(block) + of
    is_plural = len(estimates) > 1 and " in " not in measure.name and " of " not in measure.name
    name = measure.name.lower()
    plural = name[:-1] + "ies" if name.endswith("y") else name + "es" if name.endswith("x") else name + "s"
    return scene.titled((plural if is_plural else name) + of)

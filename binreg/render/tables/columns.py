"""A column of estimates: its headings, and the cells that it makes of an estimate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from binreg.render import numbers
from binreg.render.table import EMPTY, Cell, number_cell
from binreg.render.tables.context import Context, Style
from binreg.render.text import italic, styled
from binreg.results import Estimate, ModelResult
from binreg.spec.effects import Effect
from binreg.spec.result_blocks import ResultBlock
from binreg.spec.table_plans import Shown
from binreg.spec.tables import Statistic

_MOST_IN_RATIO = 7  # decimals; a ratio closer to one needs a `step`
_STATUS = {"omitted": "omitted", "separated": "separated", "unselected": "not selected"}


@dataclass(frozen=True)
class Source:
    """The estimates of one column."""

    shown: Shown
    result: ModelResult
    effect: Effect | None
    estimates: tuple[Estimate, ...]
    endogenous: str | None = None  # the term that a first stage explains

    @property
    def is_ratio(self) -> bool:
        return self.effect is not None and self.effect.is_ratio

    @property
    def is_crude(self) -> bool:
        return self.effect is not None and self.effect.crude

    @property
    def has_uncertainty(self) -> bool:
        return any(e.std_error is not None or e.conf_low is not None for e in self.estimates)


def tabulated(result: ModelResult, block: str, effect: Effect | None) -> tuple[Estimate, ...]:
    """Coefficients stand as they are. Ratios are read as effects, so contrasts replace those that are none."""
    if effect and effect.is_ratio:
        return result.readable(block)
    if effect and effect.type == "prediction" and not effect.compare:  # that a level is not zero is no finding
        return tuple(own.model_copy(update={"statistic": None, "p_value": None}) for own in result.block(block))
    return tuple(own for own in result.block(block) if not own.replaces)


def sources(context: Context, columns: Sequence[Shown]) -> list[Source]:
    """A first stage gives a column for each endogenous term."""
    found = []
    for shown in columns:
        result = context.results[shown.model]
        effect = context.spec.document.effects.get(shown.block)
        estimates = tabulated(result, shown.block, effect)
        if shown.block != ResultBlock.FIRST_STAGE:
            found.append(Source(shown, result, effect, estimates))
            continue
        for at in dict.fromkeys(estimate.at for estimate in estimates):
            own = tuple(estimate.model_copy(update={"at": ()}) for estimate in estimates if estimate.at == at)
            found.append(Source(shown, result, None, own, endogenous=at[0].value if at else None))
    return found


@dataclass(frozen=True)
class Format:
    """How a table prints an estimate and what goes with it."""

    style: Style
    level: float

    @classmethod
    def of(cls, context: Context, **usual: object) -> Format:
        """The table's own keys, over `usual` (what suits this kind of table), over the style."""
        keys = context.keys
        own = {"statistics": keys.statistic, "beside": keys.beside, "stars": keys.stars, "digits": keys.digits}
        given = usual | {name: value for name, value in own.items() if value is not None}
        return cls(replace(context.style, **given), context.spec.document.level)  # type: ignore[arg-type]

    def statistics(self, source: Source) -> tuple[Statistic, ...]:
        if not source.has_uncertainty:
            return ()
        if self.style.statistics is None:
            return ("ci",) if source.is_ratio or all(e.std_error is None for e in source.estimates) else ("se",)
        has_p = any(estimate.p_value is not None for estimate in source.estimates)
        return tuple(name for name in self.style.statistics if has_p or name in ("se", "ci"))

    def heading(self, statistic: Statistic, source: Source) -> str:
        if statistic == "t":
            return italic("t" if any(e.df is not None and not e.is_joint_test for e in source.estimates) else "z")
        return {"se": "SE", "p": italic("p"), "ci": f"{numbers.level_text(self.level)} CI"}[statistic]

    def _shown(self, estimate: Estimate, source: Source) -> tuple[Callable[[float | None, int], str], int]:
        """Ratios span many powers of ten, so each number has the decimals that its own size asks for."""
        decimals = numbers.estimate_decimals(estimate, self.style.digits)
        if not source.is_ratio:
            return numbers.fixed, decimals
        return _ratio, min(max(decimals, self.style.digits), max(self.style.digits, _MOST_IN_RATIO))

    def estimate(self, estimate: Estimate | None, source: Source) -> Cell:
        if estimate is None:
            return EMPTY
        if estimate.is_joint_test and estimate.p_value is not None:
            has_column = self.style.beside and "p" in self.statistics(source)
            text = stated(italic("p"), self.p_value(estimate.p_value))
            return EMPTY if has_column else Cell(text, value=estimate.p_value)
        if estimate.status == "unselected" and estimate.estimate is not None:  # exactly 0, or 1 as a ratio
            return number_cell(numbers.fixed(estimate.estimate, 0), estimate.estimate)
        if estimate.status in _STATUS:
            return Cell(italic(_STATUS[estimate.status]))
        show, decimals = self._shown(estimate, source)
        text = show(estimate.estimate, decimals)
        stars = numbers.stars(estimate.p_value, self.style.stars) if estimate.estimate is not None else ""
        return number_cell(text + styled(stars, "sup"), estimate.estimate)

    def statistic(self, statistic: Statistic, estimate: Estimate | None, source: Source) -> Cell:
        if estimate and estimate.is_joint_test and statistic == "p" and self.style.beside and estimate.status == "ok":
            return number_cell(self.p_value(estimate.p_value), estimate.p_value)
        if estimate is None or estimate.estimate is None:
            return EMPTY
        show, decimals = self._shown(estimate, source)
        if statistic == "ci":
            if estimate.conf_low is None and estimate.conf_high is None:
                return EMPTY
            text = numbers.interval(estimate.conf_low, estimate.conf_high, decimals, self.style.brackets, show)
            return Cell(text, "pair" if self.style.beside else "center")
        value = {"se": estimate.std_error, "t": estimate.statistic, "p": estimate.p_value}[statistic]
        if value is None:
            return EMPTY
        text = self.p_value(value) if statistic == "p" else numbers.fixed(value, decimals if statistic == "se" else 2)
        if self.style.beside:
            return number_cell(text, value)
        if statistic == self.in_parentheses(source):
            return number_cell(f"({text})", value)
        return Cell(stated(self.heading(statistic, source), text), value=value)

    def in_parentheses(self, source: Source) -> Statistic | None:
        """Below an estimate, one statistic stands in parentheses and any others are named."""
        statistics = self.statistics(source)
        return next((name for name in ("se", "t", "p") if name in statistics), None)

    def p_value(self, value: float | None) -> str:
        text = numbers.p_value(value)
        return text if self.style.leading_zero else text.replace("0.", ".")


def _ratio(value: float | None, decimals: int) -> str:
    return (numbers.fixed if value and value < 10 and round(value, decimals) else numbers.number)(value, decimals)


def stated(symbol: str, number: str) -> str:
    """`p = 0.03`, or `p < 0.001`."""
    return numbers.unbroken(f"{symbol} < {number[1:]}" if number.startswith("<") else f"{symbol} = {number}")

"""Jinja for text that a stranger may have written: it reaches no Python object, and its work and output are bounded."""

from __future__ import annotations

import operator
import re
import traceback
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import is_dataclass
from typing import Any

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, nodes, pass_context
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from binreg.errors import UserError, shorten, suggest
from binreg.render.punctuation import localised

_FILTERS = (
    *("abs", "capitalize", "default", "first", "float", "int", "last", "length", "list", "lower", "max", "min"),
    *("reverse", "safe", "escape", "e", "sort", "string", "title", "trim", "upper"),
)
_TESTS = ("defined", "undefined", "none", "even", "odd", "number", "string")
_ARITHMETIC = {"+": operator.add, "*": operator.mul, "%": operator.mod, "**": operator.pow}
_LARGEST_INTEGER = 10**15  # beyond it arithmetic is in floating point, whose cost is fixed
_READINGS = 10  # how many times over a template may read the most text that it may write


class Sandbox(SandboxedEnvironment):
    """One for each rendering, since it counts what is spent."""

    intercepted_binops = frozenset(_ARITHMETIC)

    def __init__(self, steps: int, characters: int, **options: Any) -> None:
        super().__init__(undefined=StrictUndefined, optimized=False, keep_trailing_newline=True, **options)
        self.most_steps, self.most_characters = steps, characters
        self.steps = self.characters = 0
        self.globals = {"range": self._range}
        self.tests = {name: self.tests[name] for name in _TESTS}
        self.filters = {name: self.filters[name] for name in _FILTERS}
        self.filters |= {"join": self._join, "round": _round, "format": _format}
        # With a context they cannot be folded away when the template is compiled.
        self.filters["_charge_value"] = pass_context(lambda _, value: self._charge_value(value))
        self.filters["_charge_loop"] = pass_context(lambda _, items, cost: self._charge_loop(items, cost))

    def compile(self, source: Any, name: str | None = None, filename: str | None = None, *rest: Any) -> Any:
        tree = self.parse(source, name, filename) if isinstance(source, str) else source
        guarded = _Guard(self.filters, filename).visit(tree).set_lineno(1).set_environment(self)
        return super().compile(guarded, name, filename, *rest)

    def concat(self, parts: Iterable[str]) -> str:
        kept, length = [], 0
        for part in parts:
            kept.append(part)
            if (length := length + len(part)) > self.most_characters:
                raise self.too_long()
        return "".join(kept)

    def too_long(self) -> UserError:
        """The error for output beyond the limit."""
        return UserError(f"This makes more than {self.most_characters:,} characters of text.", "Check its loops.")

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if isinstance(obj, Mapping):
            return attr in ("items", "keys", "values")
        is_ours = isinstance(obj, LoopContext) or (is_dataclass(obj) and attr in obj.__dataclass_fields__)
        return (is_ours or attr in getattr(obj, "shown_attributes", ())) and not attr.startswith("_")

    def wrap_str_format(self, value: Any) -> None:
        """Jinja would let `str.format` through, whose field widths are unbounded."""

    def unsafe_undefined(self, obj: Any, attribute: str) -> Any:
        raise UserError(
            f"`.{shorten(attribute)}` is not available here.", "Use the functions and filters in the manual."
        )

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int | float) and isinstance(right, int | float):
            if operator == "**" or max(abs(left), abs(right)) > _LARGEST_INTEGER:
                left = float(left)
        elif operator == "*":
            repeated, times = (left, right) if isinstance(right, int) else (right, left)
            self._charge(characters=_nested_length(repeated, self.most_characters) * max(times, 0))
        elif operator == "%" and isinstance(left, str):
            return _format(left, *(right if isinstance(right, tuple) else [right]))
        return _ARITHMETIC[operator](left, right)

    def _charge(self, steps: int = 0, characters: int = 0) -> None:
        self.steps += steps
        self.characters += characters
        if self.steps > self.most_steps:
            raise UserError(f"This takes more than {self.most_steps:,} steps.", "Check its loops.")
        if self.characters > _READINGS * self.most_characters:
            raise self.too_long()

    def _charge_value(self, value: Any) -> Any:
        """Every value is paid for as it is read, so nothing can grow unseen by being copied into itself."""
        if isinstance(value, str):
            self._charge(characters=len(value))
        elif isinstance(value, list | tuple | dict | range):
            self._charge(steps=len(value), characters=_nested_length(value, self.most_characters))
        return value

    def _charge_loop(self, items: Any, cost: int) -> Any:
        items = items if isinstance(items, Sized) else list(items)
        self._charge(steps=len(items) * cost)
        return items

    def _range(self, *bounds: int) -> range:
        self._charge(steps=len(numbers := range(*bounds)))
        return numbers

    def _join(self, items: Iterable[Any], separator: str = "") -> str:
        texts = list(map(str, items))
        self._charge(characters=len(texts) * len(separator))
        return separator.join(texts)


def _nested_length(value: Any, most: int) -> int:
    """The characters in a value however it is nested, counted only as far as needs be."""
    total, pending = 0, [value]
    while pending and total <= most * _READINGS:
        item = pending.pop()
        total += len(item) if isinstance(item, str) else 1000 if isinstance(item, list | tuple | dict) else 20
        if isinstance(item, list | tuple | dict):
            pending += item.items() if isinstance(item, dict) else item
    return total


def _round(value: float, digits: int = 0) -> Any:
    from binreg.render.prose.values import Quantity, checked_digits

    return Quantity(round(value, checked_digits(digits)), decimals=digits)


def _format(pattern: str, *values: Any) -> str:
    if re.search(r"%[^a-zA-Z%]*(\d{3}|[*(])", pattern):
        raise UserError(f"`{shorten(pattern)}` asks for too wide a field.", "Use the filter `number`.")
    _ = pattern % values  # so that too few or too many values are refused
    waiting = iter(values)

    def filled(field: re.Match[str]) -> str:
        text = "%" if field[0] == "%%" else field[0] % (next(waiting),)
        return localised(text) if field[0][-1] in "eEfFgG" else text

    return re.sub(r"%[^a-zA-Z%]*[hlL]?[a-zA-Z%]", filled, pattern)


class _Guard(NodeTransformer):
    """Rewrites a template so that it pays for its loops and for what it reads."""

    def __init__(self, filters: Collection[str], filename: str | None) -> None:
        self.filters, self.filename = filters, filename

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        cost = 1 + sum(1 for _ in node.find_all(nodes.Node)) if isinstance(node, _REPEATED) else 0
        super().generic_visit(node)
        self._refuse(node)
        if isinstance(node, nodes.For):
            node.iter = _filtered(node.iter, "_charge_loop", nodes.Const(cost))
        elif isinstance(node, _REPEATED):
            once = _filtered(nodes.Const((0,)), "_charge_loop", nodes.Const(cost))
            node.body.insert(0, nodes.ExprStmt(once).set_lineno(node.lineno or 1))
        is_long = isinstance(node, nodes.Const) and isinstance(node.value, str) and len(node.value) > 100
        if is_long or (isinstance(node, nodes.Name | nodes.Getattr | nodes.Getitem) and node.ctx == "load"):
            return _filtered(node, "_charge_value")
        return node

    def _refuse(self, node: nodes.Node) -> None:
        if isinstance(node, nodes.Getattr) and node.attr.startswith("_"):
            cause, fix = f"`{shorten(node.attr)}` reaches into Python, which is never run.", "Remove it."
        elif isinstance(node, nodes.Filter) and (node.name not in self.filters or node.name.startswith("_")):
            known = [name for name in self.filters if not name.startswith("_")]
            cause, fix = f"There is no filter `{shorten(node.name)}`.", suggest(node.name, known[::-1], "filters")
        elif isinstance(node, nodes.For) and node.recursive:
            cause, fix = "A loop cannot be recursive.", "Remove `recursive`."
        else:
            return
        raise UserError(cause, fix, file=self.filename, line=node.lineno)


_REPEATED = (nodes.For, nodes.Macro, nodes.CallBlock, nodes.Block, nodes.Template)


def _filtered(node: Any, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


@contextmanager
def explained() -> Iterator[None]:
    """Whatever goes wrong in a template is its author's to mend: say so, with the template's file and line."""
    try:
        yield
    except TemplateSyntaxError as error:
        fix = "Check its braces and quotes. Braces that are meant as text go between {% raw %} and {% endraw %}."
        raise UserError(
            f"Jinja cannot read this: {error.message}", fix, file=error.filename, line=error.lineno
        ) from None
    except UserError as error:
        problem = error.problems[0]
        if problem.line is None and (place := _place(error)):
            raise UserError(problem.cause, problem.fix, file=place[0], line=place[1]) from None
        raise
    except (TemplateError, ArithmeticError, TypeError, ValueError, LookupError, RecursionError, SyntaxError) as error:
        said = "it is nested too deeply" if isinstance(error, RecursionError | SyntaxError) else str(error)
        said = re.sub(r"\b(Functions|binreg[\w.]*)\.", "", shorten(said, 200)).rstrip(".")
        file, line = _place(error) or (None, None)
        raise UserError(
            f"This cannot be worked out: {said}.", "Check its names and values.", file=file, line=line
        ) from None


def _place(error: BaseException) -> tuple[str | None, int] | None:
    """Jinja puts the template's own lines into the traceback."""
    frames = [(f, line) for f, line in traceback.walk_tb(error.__traceback__) if "__jinja_exception__" in f.f_globals]
    if not frames:
        return None
    file = frames[-1][0].f_code.co_filename
    return None if file.startswith("<") else file, frames[-1][1]

"""Numbers as a typesetter wants them, for tables, figures and prose alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import floor, isfinite, isnan, log10

from binreg.render.punctuation import between_numbers, localised, punctuation, ungrouped
from binreg.render.text import NO_BREAK, raised
from binreg.results import Estimate

MINUS = "−"
NO_NUMBER = "—"
_MOST_DECIMALS = 6  # beyond them, powers of ten are easier to read
_MOST_FIGURES = 6


def fixed(value: float | None, decimals: int, is_binding: bool = False) -> str:
    """With a real minus sign and thousands marks; never `−0.00`. Binding decimals never give way to a power of ten."""
    if value is None or isnan(value):
        return NO_NUMBER
    sign = MINUS if round(value, decimals) < 0 else ""
    if not isfinite(value):
        return sign + "∞"
    if abs(value) >= 1e12 or (not is_binding and decimals > _MOST_DECIMALS and 0 < abs(value) < 1e-3):
        mantissa, exponent = f"{abs(value):.2e}".split("e")
        return f"{MINUS if value < 0 else ''}{localised(mantissa)}×10{raised(str(int(exponent)).replace('-', MINUS))}"
    return sign + localised(f"{abs(value):,.{decimals}f}")


def decimals_for(size: float | None, digits: int) -> int:
    """`digits`, or as many as give two figures of a quantity that `digits` would show as nothing."""
    if not size or not isfinite(size):
        return digits
    magnitude = floor(log10(abs(size)))
    if magnitude < -digits:
        return 1 - magnitude
    return max(0, min(digits, max(_MOST_FIGURES, digits) - 1 - magnitude))


def number(value: float | None, digits: int = 3) -> str:
    """A number by itself: a small one gets more decimals rather than print as zero."""
    return fixed(value, decimals_for(value, digits))


def in_table(value: float | None, digits: int | None, usual: int) -> str:
    """With exactly the `digits` that the author gave, or else as `number` has it."""
    return number(value, usual) if digits is None else fixed(value, digits, is_binding=True)


def agreed(decimals: Sequence[int]) -> list[int]:
    """One number of decimals for a row, but for numbers of quite another size than its finest."""
    most = max((own for own in decimals if own <= _MOST_DECIMALS), default=0)
    return [most if most - 3 <= own <= most else own for own in decimals]


def rounded(value: float, digits: int) -> str:
    """To the decimals that were asked for, unless that makes it zero: then to one figure."""
    return fixed(value, decimals_for(value, digits) - 1 if value and round(value, digits) == 0 else digits)


def estimate_decimals(estimate: Estimate, digits: int = 3, scale: float = 1.0) -> int:
    """The decimals for an estimate and its uncertainty, so that neither prints as 0.000 while it means something."""
    size = estimate.std_error
    if not size and estimate.conf_low is not None and estimate.conf_high is not None:
        size = (estimate.conf_high - estimate.conf_low) / 4
    value = abs(estimate.estimate or 0)
    if not size or not isfinite(size):
        size = value
    elif estimate.p_value is not None and estimate.p_value < 0.2:
        size = min(size, value)
    decimals = decimals_for(size * scale, digits)
    return decimals - (decimals > digits and value > 20 * size)  # a precise estimate needs one figure of its error


def count(value: float | None) -> str:
    """Whole unless it is a sum of fractional weights."""
    return fixed(value, 0 if value is None or not isfinite(value) or value == round(value) or value > 100 else 1)


def percent(share: float | None, digits: int = 1) -> str:
    """A share from 0 to 1 as `12.3%`."""
    if share is None or isnan(share):
        return NO_NUMBER
    nearest_end = min(abs(share), abs(1 - share))  # neither 0% nor 100% unless it is so
    decimals = min(max(digits, decimals_for(200 * nearest_end, digits) - 1), _MOST_DECIMALS)
    return fixed(100 * share, decimals) + punctuation().percent


def p_value(value: float | None, digits: int = 3) -> str:
    """`0.032`, or `<0.001`."""
    if value is None or isnan(value):
        return NO_NUMBER
    return f"<{fixed(10**-digits, digits)}" if value < 10**-digits else fixed(value, digits)


def interval(
    low: float | None,
    high: float | None,
    decimals: int,
    brackets: str = "[]",
    show: Callable[[float | None, int], str] = fixed,
) -> str:
    """`[0.1, 0.2]`, each limit written by `show`."""
    return (
        NO_NUMBER if low is None and high is None else bracketed([show(low, decimals), show(high, decimals)], brackets)
    )


def bracketed(ends: Sequence[str], brackets: str) -> str:
    """Without thousands marks, which would be taken for the comma between the ends."""
    return brackets[:1] + between_numbers().join(map(ungrouped, ends)) + brackets[1:]


def unbroken(text: str) -> str:
    """With spaces at which no line breaks."""
    return text.replace(" ", NO_BREAK)


def stars(p: float | None, thresholds: Sequence[float]) -> str:
    """One for each threshold that the p-value is below."""
    return "" if p is None else "*" * sum(p < threshold for threshold in thresholds)


def level_text(level: float) -> str:
    """`95%`."""
    return localised(f"{100 * level:.6g}%")


def value_text(text: str) -> str:
    """A value of `set` or `by`: computed ones are cut to four figures, and typed ones stay as they are."""
    try:
        value = float(text)
    except ValueError:
        return text
    if len(text.partition(".")[2]) > 4 and isfinite(value) and value:
        text = fixed(value, max(0, 3 - floor(log10(abs(value)))))
        point = punctuation().decimal
        return text.rstrip("0").rstrip(point) if point in text and "×" not in text else text
    return localised(MINUS + text[1:] if text.startswith("-") else text)

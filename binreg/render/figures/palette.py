"""A theme's colours. Charts always ask for those of `look`, and the canvas draws the theme's in their place."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb

from binreg.render.figures import look

_SERIES = len(look.PENS)
_SPARE = tuple(dict.fromkeys([*(pen.colour for pen in look.PENS), "#6a3d9a", "#8c8c8c"]))


def blended(colour: str, alpha: float, beneath: str = look.PAPER) -> str:
    """How a translucent colour looks."""
    red, green, blue = alpha * np.array(to_rgb(colour)) + (1 - alpha) * np.array(to_rgb(beneath))
    return to_hex((red, green, blue))


def distance(one: str, other: str) -> float:
    """How unlike two colours look, from 0 to 3: Euclidean, with the usual weights for red, green and blue."""
    return float(np.sqrt(np.square(np.subtract(to_rgb(one), to_rgb(other))) @ [2, 4, 3]))


def completed(colours: Sequence[str]) -> list[str]:
    """One for each pen. A short list is never repeated: each added colour is the least like those before it."""
    chosen = list(colours[:_SERIES])
    while len(chosen) < _SERIES:
        chosen.append(max(_SPARE, key=lambda spare: min(distance(spare, used) for used in chosen)))
    return chosen


@cache
def substitutes(colours: tuple[str, ...]) -> dict[str, str]:
    """The colour that stands for each of `look`'s, and for each step of its ramps. Greys stay."""
    if not colours:
        return {}
    series = completed(colours)
    first, second = series[:2]
    darkest = blended(first, 0.6, "#000000")
    ramps = {
        look.ORDERED_FILLS: [blended(first, 0.15), blended(first, 0.55), first, darkest],
        look.DIVERGING: [second, blended(second, 0.5), look.DIVERGING[2], blended(first, 0.5), first],
        look.SHADES: [blended(first, 0.2), blended(first, 0.6), first],
    }
    found: dict[str, str] = {}
    for ours, theirs in ramps.items():
        found |= zip(_steps(ours), _steps(theirs), strict=True)
    found |= {tint: blended(series[pen], 0.55) for tint, pen in look.TINTS.items()}
    found |= zip(look.FILLS, series, strict=True)
    return found | dict(zip((pen.colour for pen in look.PENS), series, strict=True))


def _steps(stops: Sequence[str]) -> list[str]:
    ramp = LinearSegmentedColormap.from_list("ramp", list(stops))
    return [to_hex(ramp(step)) for step in range(ramp.N)]

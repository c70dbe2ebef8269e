"""A figure as TIFF and as EPS, as journals take them. Neither may hold anything translucent."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path as Path2D
from matplotlib.transforms import Bbox
from PIL import Image

from binreg.render.figures.look import INCH, PAPER
from binreg.render.figures.palette import blended

_MOST_LAYERS = 6


def save_tiff(figure: Figure, path: Path, dpi: int) -> None:
    """In RGB with LZW compression, which loses nothing."""
    pixels = io.BytesIO()
    figure.savefig(pixels, format="rgba", dpi=dpi)
    width = int(figure.get_figwidth() * dpi + 1e-8)  # as matplotlib rounds it
    size = width, pixels.tell() // (4 * width)
    picture = Image.frombuffer("RGBA", size, pixels.getbuffer()).convert("RGB")  # type: ignore[arg-type]
    picture.save(path, "tiff", compression="tiff_lzw", dpi=(dpi, dpi))


def save_eps(figure: Figure, path: Path) -> None:
    """All in vectors. Translucent areas are flattened and go beneath the rest; lines and dots take their tint."""
    areas: list[_Area] = []
    opaque: list[Artist] = []
    for artist in figure.artists:
        if artist.get_alpha() in (None, 1):
            opaque.append(artist)
        elif isinstance(artist, Line2D):
            opaque += _tinted(artist)
        elif isinstance(artist, PolyCollection) and not np.all(np.asarray(artist.get_facecolor())[:, :3] == 1):
            areas += _areas(artist, figure)
        else:  # the white backing of a label, which is meant to cover the lines there
            opaque.append(backing := copy(artist))
            backing.set_alpha(1)
    file, translucent, figure.artists = io.BytesIO(), figure.artists, opaque
    try:
        figure.savefig(file, format="eps", facecolor="none", metadata={"Creator": "binreg"})
    finally:
        figure.artists = translucent
    undated = re.sub(rb"%%CreationDate:.*\n", b"", file.getvalue(), count=1)
    beneath = "\n".join(["%%EndProlog", "gsave", *_flattened(areas), "grestore"])
    path.write_bytes(undated.replace(b"%%EndProlog", beneath.encode(), 1))


def _tinted(line: Line2D) -> Iterator[Line2D]:
    """Opaque copies. A dot is as dark as it would be with all that share its place lying over it."""
    points, layers = np.asarray(line.get_xydata()), np.ones(1)
    if line.get_marker() != "None":
        _, place, counts = np.unique(points // line.get_markersize(), axis=0, return_inverse=True, return_counts=True)
        layers = np.minimum(counts[place.ravel()], _MOST_LAYERS)
    for count in np.unique(layers):
        own, cover = copy(line), 1 - (1 - (line.get_alpha() or 0)) ** count
        colour, face = (blended(to_hex(given), cover) for given in (line.get_color(), line.get_markerfacecolor()))
        own.set(alpha=1, color=colour, markerfacecolor=face, data=(points[layers == count] if count > 1 else points).T)
        yield own


class _Area(NamedTuple):
    clip: str  # the PostScript that limits painting to it
    box: Bbox
    colour: str
    alpha: float


def _areas(artist: PolyCollection, figure: Figure) -> Iterator[_Area]:
    to_points = INCH / figure.dpi
    frame = (artist.get_clip_box() or figure.bbox).get_points() * to_points
    (left, bottom), (right, top) = frame.min(axis=0), frame.max(axis=0)
    colours = artist.get_facecolor()
    for index, polygon in enumerate(artist.get_paths()):
        corners = artist.get_transform().transform(polygon.vertices) * to_points
        if box := Bbox.intersection(Path2D(corners).get_extents(), Bbox.from_extents(left, bottom, right, top)):
            steps = [f"{x:.2f} {y:.2f} {'lineto' if corner else 'moveto'}" for corner, (x, y) in enumerate(corners)]
            framed = f"{left:.2f} {bottom:.2f} {right - left:.2f} {top - bottom:.2f} rectclip"
            clip = "\n".join([framed, *steps, "closepath clip newpath"])
            yield _Area(clip, box, to_hex(colours[index % len(colours)]), artist.get_alpha())  # type: ignore[arg-type]


def _flattened(areas: list[_Area]) -> Iterator[str]:
    """Each area is painted as it looks on paper, and then again wherever it lies over what has been painted before."""
    painted: list[tuple[str, Bbox, str]] = []  # the areas that a piece lies in, its bounds and its colour
    yield f"{len(areas)} dict begin"
    for number, area in enumerate(areas):
        yield f"/area{number} {{{area.clip}}} def"
        for within, box, beneath in [("", area.box, PAPER), *painted]:
            if (shared := Bbox.intersection(box, area.box)) and min(shared.size) > 0.01:
                painted.append((f"{within} area{number}", shared, blended(area.colour, area.alpha, beneath)))
    for within, _, colour in painted:
        channels = " ".join(f"{channel:.3f}" for channel in to_rgb(colour))
        yield f"gsave{within} {channels} setrgbcolor clippath fill grestore"
    yield "end"

"""A program that sets report.typ in the current folder as report.pdf. It runs apart, so that it can be stopped.

Typst cannot put a table where it is called if it fits, and on the next page if not. So the pages are set, each spot is
decided in turn, and after each change they are set again; Typst keeps what did not move.
It imports nothing of binreg's, which would double its time.
"""

from __future__ import annotations

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import typst

Marks = dict[str, dict[str, Any]]  # of one spot: its `call`, the `foot` of that page, and its exhibit's `top`

_MARKS = "query(<mark>).map(it => (..it.value, page: it.location().page(), y: it.location().position().y.pt()))"
_MOST_DECISIONS = 100  # after which all that fits on a page stays where it is called
_WHITE_PER_FLOAT = 40.0  # points that may stay white, for each float that would else pass into the next section
_LEAST_SCALE = {"table": 0.9, "figure": 0.82}
_MOST_WHITE = 0.4  # of a page, rather than break a table that fits on one
_LINE, _SPACE, _HEADING = 15.0, 22.0, 30.0  # points: a line of prose, the space above an exhibit, a heading's more


def decision(spot: Marks, waiting: list[str], is_flushed: bool) -> dict[str, Any]:
    """What to do at a spot, given how the pages fell and the kinds of the floats that wait. Nothing, to leave it."""
    call = spot["call"]
    if call["kind"] == "section":
        is_cheap = len(waiting) > 1 and spot["foot"]["y"] - call["y"] < _WHITE_PER_FLOAT * len(waiting)
        return {"flush": True} if waiting and (call["is-fixed"] or is_cheap) else {}
    height, page = spot["top"]["height"], spot["top"]["page-height"]
    above = _SPACE + _HEADING * call["is-fixed"]
    room = spot["foot"]["y"] - call["y"] - above
    can_split = call["kind"] == "table" and not call["is-turned"]
    is_long = can_split and height * _LEAST_SCALE["table"] > page - above

    def scaled_to(target: float) -> float:
        return min(1.0, round(1 - (height - target) / call.get("picture", 0.85 * height), 3))

    if waiting and (call["is-fixed"] or is_long) and not is_flushed:
        return {"flush": True}
    if is_long:
        return {"split": True}
    whole = {"scale": max(0.1, scaled_to(page - above))} if height > page - above * call["is-fixed"] else {}
    if call["kind"] in waiting:
        return whole | {"float": True}
    if spot["top"]["page"] == call["page"] and not whole:
        return {}
    if scaled_to(room) >= _LEAST_SCALE[call["kind"]] and height > room:
        return {"scale": scaled_to(room)}
    white = room if call["is-fixed"] else room - _LINE * call["lines-after"]
    if can_split and not waiting and white > _MOST_WHITE * page:
        return {"split": True}
    can_float = not call["is-fixed"] and (waiting or call["lines-after"])
    return whole | {"float": True} if can_float else whole


def place_exhibits(compiler: typst.Compiler) -> None:
    """Leave the decisions in plan.json."""
    plan: dict[int, dict[str, Any]] = {}

    def set_pages() -> dict[int, Marks]:
        Path("plan.json").write_text(json.dumps(plan))
        spots: dict[int, Marks] = defaultdict(dict)
        try:
            marks = json.loads(compiler.eval(_MARKS))
        except RuntimeError:
            compiler.compile()  # it meets the same error, and can tell its line
            raise
        for mark in marks:
            spots[mark["number"]][mark["name"]] = mark
        return spots

    spots = set_pages()
    for number in sorted(spots):
        for is_flushed in (False, True):
            call, top = spots[number]["call"], spots[number].get("top")
            floats = (spots[other] for other, own in plan.items() if "float" in own)
            waiting = [other["call"]["kind"] for other in floats if other["top"]["page"] > call["page"]]
            decided = decision(spots[number], waiting, is_flushed)
            is_oversize = top and top["height"] > top["page-height"] - _SPACE
            if decided and (len(plan) < _MOST_DECISIONS or waiting or is_oversize):
                plan[number] = plan.get(number, {}) | decided
                following = spots.get(number + 1, {}).get("call", {})
                if "float" in decided and following.get("is-adjacent") and not following["is-fixed"]:
                    following["page"] = call["page"]  # it must wait too, which saves a pass
                else:
                    spots = set_pages()
            if "flush" not in decided or not top:
                break
    Path("plan.json").write_text(json.dumps(plan))


def lacking(characters: str, fonts: typst.Fonts) -> str:
    """Those that none of the fonts has. Typst tells only when it is asked for an archival PDF."""
    source = b"#set document(date: datetime(year: 2000, month: 1, day: 1)); #sys.inputs.text.codepoints().join[ ]"
    try:
        typst.compile(source, font_paths=fonts, sys_inputs={"text": characters}, pdf_standards="a-2b")
    except typst.TypstError as error:
        return "".join(re.findall(r'the text `?"(.+?)"', error.diagnostic))
    return ""


def main(font_folders: list[str]) -> dict[str, str]:
    """What went wrong, if anything."""
    characters = Path("characters.txt").read_text(encoding="utf-8")
    fonts = typst.Fonts(include_system_fonts=False, font_paths=font_folders)
    if lacking(characters, fonts):
        fonts = typst.Fonts(include_system_fonts=True, font_paths=font_folders)
        if missing := lacking(characters, fonts):
            return {"missing": missing}
    try:
        compiler = typst.Compiler("report.typ", root=".", font_paths=fonts)
        place_exhibits(compiler)
        _, warnings = compiler.compile_with_warnings(output="report.pdf", timestamp=0)
    except typst.TypstError as error:
        return {"message": error.message, "diagnostic": error.diagnostic}
    unknown = (warning for warning in warnings if warning.message.startswith("unknown font family"))
    return next(({"message": warning.message, "diagnostic": warning.diagnostic} for warning in unknown), {})


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1:])))

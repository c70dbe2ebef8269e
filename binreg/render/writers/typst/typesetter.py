"""A program that sets report.typ in the current folder as report.pdf. It runs apart, so that it can be stopped.

Typst cannot put a table where it is called if it fits, and on the next page if not. So the pages are set, each spot is
decided in turn, and after each change they are set again, as a quick draft.
It imports nothing of binreg's, which would double its time.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Any

import typst

Marks = dict[str, dict[str, Any]]  # of one spot: its `call`, the `foot` of that page, and its exhibit's `top`
Decision = dict[str, Any]  # some of `flush`, `scale`, `split` and `float`, as elements.typ reads them

_MARKS = "query(<mark>).map(it => (..it.value, page: it.location().page(), y: it.location().position().y.pt()))"
_MOST_DECISIONS = 100  # after which all that fits on a page stays where it is called
_WHITE_PER_FLOAT = 40.0  # points that may stay white, for each float that would else pass into the next section
_LEAST_SCALE = {"table": 0.9, "figure": 0.82}
_MOST_WHITE = 0.4  # of a page, rather than break a table that fits on one
_LINE, _SPACE, _HEADING = 15.0, 22.0, 38.0  # points: a line of prose, the space above an exhibit, a heading's more


def decision(spot: Marks, waiting: list[str], so_far: Decision) -> Decision:
    """What more to do at a spot, given how the pages fell and the kinds of the floats that wait."""
    call = spot["call"]
    room = spot["foot"]["y"] - call["y"]
    if call["kind"] == "section":
        is_cheap = len(waiting) > 1 and room < _WHITE_PER_FLOAT * len(waiting)
        return {"flush": True} if waiting and (call["is-fixed"] or is_cheap) else {}
    height, page = spot["top"]["height"], spot["top"]["page-height"]
    heading = _HEADING * call["is-fixed"]
    room -= heading + _SPACE
    can_split = call["kind"] == "table" and not call["is-turned"]
    is_long = can_split and height * _LEAST_SCALE["table"] > page - heading

    def scale_for(target: float) -> float:
        """Captions and notes keep their size."""
        return max(0.1, round(1 - (height + 1 - target) / call.get("picture", 0.8 * height), 3))

    if waiting and (call["is-fixed"] or is_long) and "flush" not in so_far:
        return {"flush": True}
    if is_long or (can_split and height > page and "scale" in so_far):
        return {"split": True}
    if height > page - heading and "scale" not in so_far:
        return {"scale": scale_for(page - heading)}
    if call["kind"] in waiting:
        return {"float": True}
    if spot["top"]["page"] == call["page"]:
        return {}
    if _LEAST_SCALE[call["kind"]] <= scale_for(room) < 1 and "scale" not in so_far:
        return {"scale": scale_for(room)}
    white = room if call["is-fixed"] else room - _LINE * call["lines-after"]
    if can_split and not waiting and white > _MOST_WHITE * page:
        return {"split": True}
    return {"float": True} if not call["is-fixed"] and (waiting or call["lines-after"]) else {}


class Placement:
    """It leaves its decisions in plan.json."""

    def __init__(self, compiler: typst.Compiler) -> None:
        self.compiler = compiler
        self.decisions: dict[int, Decision] = {}
        self.heights: dict[int, float] = {}  # so that each exhibit is measured once
        self.spots: dict[int, Marks] = {}

    def settle_all(self) -> None:
        self._draft()
        for number in sorted(self.spots):
            while self._step(number):
                pass
        self._write_plan(is_draft=False)

    def _step(self, number: int) -> bool:
        """Whether this spot may need another."""
        spot, so_far = self.spots[number], self.decisions.get(number, {})
        floats = (self.spots[other] for other, own in self.decisions.items() if "float" in own)
        waiting = [other["call"]["kind"] for other in floats if other["top"]["page"] > spot["call"]["page"]]
        is_oversize = "top" in spot and spot["top"]["height"] > spot["top"]["page-height"]
        if len(self.decisions) >= _MOST_DECISIONS and not waiting and not is_oversize:
            return False
        decided = decision(spot, waiting, so_far)
        if decided.keys() <= so_far.keys():
            return False
        self.decisions[number] = so_far | decided
        if "scale" in decided:
            del self.heights[number]
        following = self.spots.get(number + 1, {}).get("call", {})
        if "float" in decided and following.get("is-adjacent") and not following["is-fixed"]:
            following["page"] = spot["call"]["page"]  # it must wait too, which takes no draft to see
        else:
            self._draft()
        return "flush" in decided or "scale" in decided

    def _draft(self) -> None:
        self._write_plan(is_draft=True)
        try:
            marks = json.loads(self.compiler.eval(_MARKS))
        except RuntimeError:
            self.compiler.compile()  # it meets the same error, and can tell its line
            raise
        for mark in marks:
            self.spots.setdefault(mark["number"], {})[mark["name"]] = mark
            if "height" in mark:
                self.heights[mark["number"]] = mark["height"]

    def _write_plan(self, is_draft: bool) -> None:
        plan = {"decisions": self.decisions, "heights": self.heights, "draft": is_draft}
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
        Placement(compiler).settle_all()
        _, warnings = compiler.compile_with_warnings(output="report.pdf", timestamp=0)
    except typst.TypstError as error:
        return {"message": error.message, "diagnostic": error.diagnostic}
    unknown = (warning for warning in warnings if warning.message.startswith("unknown font family"))
    return next(({"message": warning.message, "diagnostic": warning.diagnostic} for warning in unknown), {})


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1:])))

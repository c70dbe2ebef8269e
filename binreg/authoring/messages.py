"""`binreg messages`: the identifiers and wordings of generated text, as lines to paste under `wording`."""

from __future__ import annotations

import argparse
import json

from binreg.catalogue import LANGUAGES, Catalogue, all_entries
from binreg.errors import UserError, shorten


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the words to look for, and the language."""
    parser.add_argument("words", nargs="*", metavar="WORD", help="list only the messages that have all of these")
    parser.add_argument("--language", choices=LANGUAGES, default="en", help="the language of the wordings")


def run(arguments: argparse.Namespace) -> int:
    """Prints YAML, of which JSON's strings and objects are a part."""
    catalogue, words = Catalogue(arguments.language), " ".join(arguments.words).casefold().split()
    lines = [f"  {name}: {json.dumps(catalogue.wording(name), ensure_ascii=False)}" for name in all_entries()]
    found = [line for line in lines if all(word in line.casefold() for word in words)]
    if not found:
        fix = "Give fewer words, and no labels or numbers. For words of another language, add `--language`."
        raise UserError(f"No message says `{shorten(' '.join(words))}`.", fix)
    print("wording:", *found, sep="\n")
    return 0

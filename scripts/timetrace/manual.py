# SPDX-License-Identifier: GPL-2.0
"""The texts of --help, which come from the commands' pages in docs/.

A command's help is what stands between the heading of its name and the next heading.  An option is
a row of a table headed "Option": there, or else at the top of the page, or else on ttmerge's page.
"""
from __future__ import annotations

import argparse
import re
import textwrap
from pathlib import Path

# Installed, and in a checkout.
_PLACES = Path(__file__).parent / "docs", Path(__file__).resolve().parent.parent.parent / "docs"
_WIDTH = 78


def _plain(text: str) -> str:
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", text)
    return re.sub(r"`([^`]*)`|\*", r"\1", text).replace(r"\|", "|")


def _blocks(command: str) -> list[str]:
    """The paragraphs and tables about a command.  The scripts also run without their pages."""
    for place in _PLACES:
        page = place / f"{command.split()[0]}.md"
        if page.exists():
            section = re.search(rf"^#+ {command}(?::.*)?\n\n((?:(?!#).*\n)*)",
                                page.read_text(encoding="utf-8"), re.M)
            # argparse makes the synopsis itself.
            return section[1].strip().split("\n\n")[1:] if section else []
    return []


def _rows(table: str) -> list[list[str]]:
    return [_plain(row)[2:-2].split(" | ", 1) for row in table.splitlines()[2:]]


def options(command: str) -> dict[str, str]:
    """The meaning of each option, and of each operand, in a command's own section."""
    return {name.split()[0]: meaning for block in _blocks(command) if block.startswith("| Option ")
            for names, meaning in _rows(block) for name in names.split(", ")}


def _text(block: str) -> str:
    if block.startswith("```"):
        return textwrap.indent("\n".join(block.splitlines()[1:-1]), "  ")
    if block.startswith("|"):
        return "\n".join(textwrap.fill(meaning, _WIDTH, initial_indent=f"  {name:21} ",
                                       subsequent_indent=" " * 24)
                         for name, meaning in _rows(block))
    return textwrap.fill(_plain(block), _WIDTH, break_on_hyphens=False)


def describe(parser: argparse.ArgumentParser, command: str) -> None:
    """Give a finished parser, and its subparsers, their texts.  The command is "ttreport", say."""
    meanings = {**options("ttmerge"), **options(command.split()[0]), **options(command)}
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.description = "\n\n".join(_text(block) for block in _blocks(command)
                                     if not block.startswith("| Option "))
    for action in parser._actions:
        name = action.option_strings[-1] if action.option_strings else str(action.metavar)
        if isinstance(action, argparse._SubParsersAction):
            for verb, subparser in action.choices.items():
                describe(subparser, f"{command} {verb}")
        elif name in meanings:
            action.help = meanings[name].replace("%", "%%")

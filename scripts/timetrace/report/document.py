# SPDX-License-Identifier: GPL-2.0
"""What a report is made of, and its forms as text and as JSON."""
from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Callable, NamedTuple, Union

from ..console import duration
from .stats import Values, histogram

_BAR = 40
NARROWEST_FLAME = 1 / 2000      # of the graph's width


@dataclass
class Heading:
    text: str


@dataclass
class Verdict:
    """Why one case was slow: a chain of sentences, each with its share from 0 to 1, and its end."""

    title: str
    links: list[tuple[float, str]]
    cause: str
    notes: list[str]


@dataclass
class Table:
    """Columns of figures, then one of text, which can be of any length."""

    columns: list[str]
    rows: list[list[str]]


@dataclass
class Histogram:
    """Durations in ns, for one series or for several on the same bins."""

    series: dict[str, Values]


@dataclass
class Bars:
    """A plot, for the page only, of times in ns that a table gives too."""

    what: str
    bars: list[tuple[str, float]]


@dataclass
class Scatter:
    """For the page only: durations, against when each began.  Both are in ns."""

    times: Values
    durations: Values


class Bar(NamedTuple):
    start: float
    end: float
    style: str      # one of those in drawings.py, such as "running", "syscall" or "culprit"
    label: str
    row: int = 0    # within its lane


@dataclass
class Lanes:
    """For the page only: a timeline.  Times are ns since its beginning."""

    length: float
    lanes: dict[str, list[Bar]]
    arrows: list[tuple[float, str, str]]    # a wake-up's time, and the lanes at its two ends
    culprit: str = ""                       # the name of a lane


@dataclass
class Flames:
    """For the page only: a call tree.  A bar's ends are sums of ns, and its row is its depth."""

    bars: list[Bar]
    caption: str = ""


@dataclass
class Numbers:
    """For --json only: some keys of the report's one object."""

    values: dict[str, object]


# A function makes a block that takes time, and that only the page needs; or finds none.
Block = Union[str, Heading, Verdict, Table, Histogram, Bars, Scatter, Lanes, Flames, Numbers,
              Callable[[], "Block | None"]]
# The name and the style of each frame, from the outermost in.
Frames = tuple[tuple[str, str], ...]


def flames_of(chains: dict[Frames, float], caption: str = "") -> Flames:
    """Merge call chains, each with the ns spent in its innermost frame."""
    starts: dict[Frames, float] = {}
    ends: dict[Frames, float] = {}
    total = 0.0
    for chain, ns in sorted(chains.items()):    # which brings together those with the same callers
        for path in (chain[:depth + 1] for depth in range(len(chain))):
            starts.setdefault(path, total)
            ends[path] = total + ns
        total += ns
    return Flames([Bar(start, ends[path], path[-1][1], path[-1][0], len(path) - 1)
                   for path, start in starts.items()
                   if ends[path] - start > total * NARROWEST_FLAME], caption)


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def us(ns: float) -> str:
    return "-" if ns != ns else f"{ns / 1000:.3f}"


def whole_ns(ns: float) -> int | None:
    """For JSON, which has no way to say "not a number"."""
    return None if ns != ns else round(ns)


def _table(table: Table) -> Iterator[str]:
    rows = [table.columns, *table.rows]
    widths = [max(len(row[column]) for row in rows) for column in range(len(table.columns) - 1)]
    for row in rows:
        yield "  ".join([*map(str.rjust, row, widths), row[-1]]).rstrip()


def _histogram(block: Histogram) -> Iterator[str]:
    edges, counts = histogram(list(block.series.values()), bins=12)
    width = _BAR // len(counts)
    columns = [["from", *map(duration, edges[:-1])], ["to", *map(duration, edges[1:])]]
    for name, series in zip(block.series, counts):
        bars = [name, *("#" * -(-width * count // max(series)) for count in series)]
        columns += [["count", *map(str, series)],
                    [bar.ljust(max(width, len(name))) for bar in bars]]
    header, *rows = (list(row) for row in zip(*columns))
    return _table(Table(header, rows))


def _underlined(text: str) -> str:
    return f"{text}\n{'-' * min(len(text), 100)}"


def as_text(blocks: list[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(block)
        elif isinstance(block, Heading):
            parts.append(_underlined(block.text))
        elif isinstance(block, Verdict):
            chain = "\n".join(f"{percent(share):>5}  {text}" for share, text in block.links)
            parts += filter(None, [block.title and _underlined(block.title), chain,
                                   block.cause and f"=> {block.cause}", *block.notes])
        elif isinstance(block, Table):
            parts.append("\n".join(_table(block)))
        elif isinstance(block, Histogram):
            parts.append("\n".join(_histogram(block)))
    return "\n\n".join(parts) + "\n"


def _sentences(block: Block) -> list[str]:
    if isinstance(block, Verdict):
        links = (f"{percent(share)}: {text}" for share, text in block.links)
        return list(filter(None, [block.title, *links, block.cause, *block.notes]))
    return [block] if isinstance(block, str) else []


def as_json(notes: Iterable[str], blocks: list[Block]) -> str:
    """The paragraphs are kept too, since they say how far the numbers can be trusted."""
    report = {key: value for block in blocks if isinstance(block, Numbers)
              for key, value in block.values.items()}
    report["notes"] = [*notes, *(text for block in blocks for text in _sentences(block))]
    return json.dumps(report, indent=1) + "\n"

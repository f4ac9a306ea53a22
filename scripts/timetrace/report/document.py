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


@dataclass
class Heading:
    text: str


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
    style: str      # a state, such as "running"; or "task", "idle", "call" or "request"
    label: str
    row: int = 0    # within its lane


@dataclass
class Lanes:
    """For the page only: a timeline.  Times are ns since its beginning."""

    length: float
    lanes: dict[str, list[Bar]]
    arrows: list[tuple[float, str, str]]    # a wake-up's time, and the lanes at its two ends


@dataclass
class Flames:
    """For the page only: a call tree.  A bar's ends are sums of ns, and its row is its depth."""

    bars: list[Bar]


@dataclass
class Numbers:
    """For --json only: some keys of the report's one object."""

    values: dict[str, object]


# A function makes a block that takes time, and that only the page needs.
Block = Union[str, Heading, Table, Histogram, Bars, Scatter, Lanes, Flames, Numbers,
              Callable[[], "Block"]]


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


def as_text(blocks: list[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(block)
        elif isinstance(block, Heading):
            parts.append(f"{block.text}\n{'-' * min(len(block.text), 100)}")
        elif isinstance(block, Table):
            parts.append("\n".join(_table(block)))
        elif isinstance(block, Histogram):
            parts.append("\n".join(_histogram(block)))
    return "\n\n".join(parts) + "\n"


def as_json(notes: Iterable[str], blocks: list[Block]) -> str:
    """The paragraphs are kept too, since they say how far the numbers can be trusted."""
    report = {key: value for block in blocks if isinstance(block, Numbers)
              for key, value in block.values.items()}
    report["notes"] = [*notes, *(block for block in blocks if isinstance(block, str))]
    return json.dumps(report, indent=1) + "\n"

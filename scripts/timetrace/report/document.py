# SPDX-License-Identifier: GPL-2.0
"""What a report is made of, and its form as text."""
from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Union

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
    """A plot, for the page only, of figures that a table gives too."""

    unit: str
    bars: list[tuple[str, float]]


@dataclass
class Scatter:
    """For the page only: durations, against when each began.  Both are in ns."""

    times: Values
    durations: Values


Block = Union[str, Heading, Table, Histogram, Bars, Scatter]


def us(ns: float) -> str:
    return f"{ns / 1000:.3f}"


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

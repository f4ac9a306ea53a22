# SPDX-License-Identifier: GPL-2.0
"""What a trace's probes cost, from the "# cost:" lines that tt record writes."""
from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Cost(NamedTuple):
    """One line.  Times are in ps, and 0 where tt could not measure them."""

    name: str
    hits: int = 0           # whether they were recorded or not; 0 if tt recover could not tell
    missed: int = 0
    hit_ps: int = 0         # of a recorded hit
    inside_ps: int = 0      # the part of a return probe's hit that lies within the duration
    rejected_ps: int = 0    # of a hit that fails its condition
    host: str = ""          # only in a merge of several hosts

    def line(self) -> str:
        counts = ("hits", "missed") if self.hits or self.missed else ()
        return "# cost: " + " ".join(f"{key}={value}" for key, value in self._asdict().items()
                                     if value or key in counts)


def parse(fields: dict[str, str]) -> Cost | None:
    texts = [fields.get(key, "0") for key in Cost._fields[1:-1]]
    if "name" not in fields or not all(text.isdecimal() and len(text) < 19 for text in texts):
        return None
    hits, missed, hit_ps, inside_ps, rejected_ps = map(int, texts)
    return Cost(fields["name"], hits, missed, hit_ps, inside_ps, rejected_ps,
                fields.get("host", ""))


def _combined(a: Cost, b: Cost) -> Cost:
    """Events do not tell two probes of one name apart, so their costs are averaged."""
    def mean(x: int, y: int) -> int:
        m, n = (a.hits, b.hits) if a.hits and b.hits else (1, 1)
        return (x * m + y * n) // (m + n) if x and y else x or y

    known = all(cost.hit_ps or not cost.hits for cost in (a, b))
    return Cost(a.name, a.hits + b.hits, a.missed + b.missed, mean(a.hit_ps, b.hit_ps) * known,
                mean(a.inside_ps, b.inside_ps), mean(a.rejected_ps, b.rejected_ps), a.host)


def by_name(costs: Iterable[Cost]) -> dict[tuple[str, str], Cost]:
    """The keys are a host and a name."""
    found: dict[tuple[str, str], Cost] = {}
    for cost in costs:
        key = cost.host, cost.name
        found[key] = _combined(found[key], cost) if key in found else cost
    return found

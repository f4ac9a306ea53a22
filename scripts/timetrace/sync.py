# SPDX-License-Identifier: GPL-2.0
"""Offset and drift between two hosts, from the rule that nothing arrives before it is sent.

The correction to a host's times is a straight line, which two numbers describe: the correction at
the host's first event, and at its last.  Take those as a point in a plane.  Each message rules out
the points on one side of a line, and the points that no message rules out form a convex polygon.
The polygon's centre is the estimate, and its corners bound the error.
"""
from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from .clocks import MAX_DRIFT, Conversion
from .console import note, plural
from .model import Batch

Patterns = tuple[re.Pattern[str], re.Pattern[str]]
# When a message left, by its sender's clock, and when it arrived, by its receiver's.
Message = tuple[int, int]
_Point = tuple[float, float]


def find_messages(hosts: Sequence[Iterable[Batch]],
                  patterns: list[Patterns]) -> dict[tuple[int, int], list[Message]]:
    """The messages for each pair of sender and receiver, which are indices into `hosts`."""
    sent: dict[object, list[tuple[int, int]]] = defaultdict(list)
    received: dict[object, list[tuple[int, int]]] = defaultdict(list)
    searches = [(index, pattern.search, found) for index, pair in enumerate(patterns)
                for pattern, found in zip(pair, (sent, received))]
    for host, batches in enumerate(hosts):
        for batch in batches:
            for index, search, found in searches:
                for time, _, text in batch:
                    if match := search(text):
                        found[index, match.groups()].append((host, time))
    messages = defaultdict(list)
    ambiguous = 0
    for key, arrivals in received.items():
        for receiver in {host for host, _ in arrivals}:
            sends = [(host, time) for host, time in sent.get(key, ()) if host != receiver]
            times = [time for host, time in arrivals if host == receiver]
            if len(sends) == len(times) == 1:
                messages[sends[0][0], receiver].append((sends[0][1], times[0]))
            elif sends:
                ambiguous += 1
    if ambiguous:
        note(f"--sync: left out {plural(ambiguous, 'key')} sent or received more than once")
    return dict(messages)


def _clip(polygon: list[_Point], position: float, limit: float, side: int) -> list[_Point]:
    """The corrections that are at least (side 1) or at most (-1) `limit` at `position`."""
    room = [side * (start + (end - start) * position - limit) for start, end in polygon]
    if min(room, default=0) >= 0:
        return polygon
    kept = []
    for i, (start, end) in enumerate(polygon):
        if (room[i - 1] < 0) != (room[i] < 0):
            share = room[i] / (room[i] - room[i - 1])
            kept.append((start + share * (polygon[i - 1][0] - start),
                         end + share * (polygon[i - 1][1] - end)))
        if room[i] >= 0:
            kept.append((start, end))
    return kept


def _centre(polygon: list[_Point]) -> _Point:
    x0, y0 = polygon[0]
    area = x = y = 0.0
    for (x1, y1), (x2, y2) in zip(polygon[1:], polygon[2:]):
        weight = abs((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0))
        area += weight
        x += weight * (x1 + x2 - 2 * x0) / 3
        y += weight * (y1 + y2 - 2 * y0) / 3
    return (x0 + x / area, y0 + y / area) if area else (x0, y0)


@dataclass
class Fit:
    correction: Conversion
    error: float            # in ticks, anywhere from the host's first event to its last
    drift_error: float


def fit(inbound: list[Message], outbound: list[Message], first: int, last: int) -> Fit | None:
    """Correct the host whose events span first..last.  None if no steady drift fits."""
    span = max(last - first, 1)
    # Floats are exact enough once the bulk of the offset has been taken out.
    base = max(sent - arrived for sent, arrived in inbound)
    limits = [(arrived, sent - arrived - base, 1) for sent, arrived in inbound]
    limits += [(sent, arrived - sent - base, -1) for sent, arrived in outbound]
    sway = float(MAX_DRIFT * span)
    reach = max(abs(limit) for _, limit, _ in limits) + sway + 1
    polygon = [(-reach, -reach - sway), (reach, reach - sway),
               (reach, reach + sway), (-reach, -reach + sway)]
    for time, limit, side in limits:
        polygon = _clip(polygon, (time - first) / span, limit, side)
    if not polygon:
        return None
    start, end = _centre(polygon)
    slope = 1 + Fraction(round(end) - round(start), span)
    return Fit(Conversion([first], [first + base + round(start)], slope),
               1 + max(max(abs(x - start), abs(y - end)) for x, y in polygon),
               max(abs((y - x) - (end - start)) for x, y in polygon) / span)

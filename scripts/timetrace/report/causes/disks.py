# SPDX-License-Identifier: GPL-2.0
"""The block requests around a case."""
from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...activity import Role
from ...arrays import NONE
from ...console import one_line
from .scene import Scene

_NEARBY = 4096      # events of requests that are read on either side of the case
_SECTOR = 512
_OPERATIONS = {"R": "read", "W": "write", "F": "flush", "D": "discard"}


class Request(NamedTuple):
    what: str
    disk: str
    start: int
    end: int
    size: int
    issue: int      # the event


def _requests(scene: Scene) -> Iterator[Request]:
    every = scene.every(Role.ISSUE, Role.COMPLETE)
    first, stop = every.searchsorted([scene.bound(scene.start), scene.bound(scene.end)]).tolist()
    near = every[max(first - _NEARBY, 0):stop + _NEARBY]
    issued: dict[object, tuple[int, int]] = {}
    for event, disk, key, operation, size, flags, sector, sectors in zip(near.tolist(), *(
            scene.events.field(name, near)
            for name in ("disk", "rq", "op", "bytes", "rwbs", "sector", "sectors"))):
        if flags:       # perf and ftrace do not give a request's address
            size = _SECTOR * int(sectors or 0)
            operation = flags.lstrip("F")[:1] if size else flags[:1]
            key = disk, operation, size and sector
        if scene.role(event) == Role.ISSUE:
            issued[key] = event, int(size or 0)
            continue
        issue, size = issued.pop(key, (NONE, 0))
        # Across a gap, the issue may be that of an earlier request with the same identity.
        if scene.unbroken(issue, event + 1) != NONE:
            yield Request(_OPERATIONS.get(operation, "request"), one_line(str(disk)),
                          scene.time(issue), scene.time(event), size, issue)


class Disk:
    """One disk's requests, in the order of their issue."""

    def __init__(self, requests: list[Request]) -> None:
        self.requests = sorted(requests, key=lambda request: request.issue)
        self._starts = np.array([request.start for request in self.requests])
        self._busy_until = np.maximum.accumulate([request.end for request in self.requests])

    def at(self, time: int) -> tuple[int, int]:
        """Until when the requests that it has by this time keep it busy; and the next issue."""
        count = int(self._starts.searchsorted(time, "right"))
        return (int(self._busy_until[count - 1]) if count else time,
                self.requests[count].issue if count < len(self.requests) else NONE)

    def during(self, start: int, end: int) -> list[Request]:
        return [request for request in self.requests if request.start < end and request.end > start]


def disks_of(scene: Scene) -> dict[str, Disk]:
    found: dict[str, list[Request]] = {}
    for request in _requests(scene):
        found.setdefault(request.disk, []).append(request)
    return {name: Disk(requests) for name, requests in found.items()}

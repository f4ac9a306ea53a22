# SPDX-License-Identifier: GPL-2.0
"""Where a trace lacks events.  Gaps are found among all the events, so no selection hides one."""
from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from .align import Source
from .model import Gap, Trace, between, mark_of
from .readers.message import parse


def _with_ends(trace: Trace) -> Iterator[Gap]:
    """The gaps that a trace states.  The next event of a CPU's ring ends one that is open."""
    waiting: dict[int | None, list[Gap]] = defaultdict(list)
    for gap in sorted(trace.gaps, key=lambda gap: -gap.ticks):
        gap = gap._replace(ticks=gap.ticks or trace.first - 1)
        if gap.until is None:
            waiting[gap.cpu].append(gap)
        else:
            yield gap
    for batch in Source(trace).batches(skim=True) if waiting else ():
        for time, cpu, text in batch:
            while cpu in waiting and waiting[cpu][-1].ticks < time and not parse(text).is_sample:
                yield waiting[cpu].pop()._replace(until=time)
                if not waiting[cpu]:
                    del waiting[cpu]
        if not waiting:
            break
    for gaps in waiting.values():
        yield from (gap._replace(until=max(gap.ticks, trace.last) + 1) for gap in gaps)


def stated(source: Source) -> Iterator[Gap]:
    for gap in _with_ends(source.trace):
        start = source.convert(gap.ticks)
        yield gap._replace(ticks=start, until=max(source.convert(gap.end), start + 1))


def marked(source: Source) -> Iterator[Gap]:
    """Just before each "timetrace resumed", and before a recording that follows an earlier run."""
    for began, since, _ in source.trace.recordings:
        if began > (source.trace.first if since is None else since):
            yield Gap(source.convert(began) - 1, source.convert(began))
    for batch in source.batches(skim=True) if "resumed" in source.trace.marks else ():
        yield from (Gap(time - 1, time) for time, _, text in batch if mark_of(text) == "resumed")


def between_saves(sources: list[Source]) -> Iterator[Gap]:
    """Of one host.  Nothing is recorded while a trace is saved, and one may have been discarded."""
    return between(source.span() for source in sources
                   if source.trace.size and not source.trace.tool)

# SPDX-License-Identifier: GPL-2.0
"""The aligned traces as one stream of events in time order."""
from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

from . import gaps
from .align import Host
from .console import Progress, one_line
from .costs import Cost, by_name
from .losses import in_words
from .model import NS, Batch, Gap, Recording, divide, labels_of, split_label
from .readers.message import parse

# Each step of a merge looks at every stream, so more than this many are merged in groups.
_FAN_IN = 16


def merge(streams: list[Iterator[Batch]]) -> Iterator[Batch]:
    """Merge sorted streams, holding one batch of each.  Ties keep the order of the streams."""
    while len(streams) > _FAN_IN:
        streams = [merge(streams[n:n + _FAN_IN]) for n in range(0, len(streams), _FAN_IN)]
    heads = [(batch, stream) for stream in streams if (batch := next(stream, None))]
    while len(heads) > 1:
        # Nothing still unread can come before the end of the batch that ends first.
        limit, ending = min((batch[-1][0], index) for index, (batch, _) in enumerate(heads))
        merged: Batch = []
        for index, (batch, _) in enumerate(heads):
            cut = bisect_left(batch, (limit + (index <= ending),))
            merged += batch[:cut]
            del batch[:cut]
        merged.sort(key=itemgetter(0))
        yield merged
        batch, stream = heads[ending]
        batch += next(stream, ())
        if not batch:
            del heads[ending]
    for batch, stream in heads:
        yield batch
        yield from stream


@dataclass
class Selection:
    """Which events to keep.  Times are ns after the first event of all."""

    since: int | None = None
    until: int | None = None
    cpus: set[int] | None = None
    grep: list[re.Pattern[str]] = field(default_factory=list)
    exclude: list[re.Pattern[str]] = field(default_factory=list)


class Timeline:
    def __init__(self, hosts: list[Host], selection: Selection) -> None:
        self.hosts, self.selection = hosts, selection
        self.hz = hosts[0].hz
        self.sources = [source for host in hosts for source in host.sources]
        self.size = sum(source.trace.size for source in self.sources)
        self.first = min((s.span()[0] for s in self.sources if s.trace.size), default=0)
        limits = [source.trace.cpus for source in self.sources if source.trace.cpus is not None]
        self.cpus = set.intersection(*limits) if limits else None     # as Trace.cpus
        self.thinned = (bool(selection.grep or selection.exclude or selection.cpus is not None)
                        or any(source.trace.thinned for source in self.sources))
        self.selected_any = False

    def costs(self) -> dict[tuple[str, str], Cost]:
        """By the host in a hit's label, and the probe's name."""
        return by_name(cost._replace(host=cost.host or split_label(source.label)[1])
                       for source in self.sources for cost in source.trace.costs)

    @cached_property
    def unmarked_gaps(self) -> list[Gap]:
        """The gaps that neither an event nor a recording's start marks, as that of --since."""
        since = self.ticks(self.selection.since or 0)
        return [*[Gap(since - 1, since)] * (since > self.first),
                *(gap for source in self.sources for gap in gaps.stated(source)),
                *(gap for host in self.hosts for gap in gaps.between_saves(host.sources))]

    @cached_property
    def gaps(self) -> list[Gap]:
        """All of them, in order."""
        marked = (gap for source in self.sources for gap in gaps.marked(source))
        return sorted(dict.fromkeys([*self.unmarked_gaps, *marked]), key=lambda gap: gap[:2])

    def recordings(self) -> Iterator[Recording]:
        """Each input's own, narrowed so that they say nothing about the other inputs' events."""
        for source in self.sources:
            for began, since, label in source.trace.recordings:
                if len(self.sources) > 1:
                    since = source.trace.first if since is None else since
                    label = labels_of(source.label) + (label or "")
                yield Recording(source.convert(began),
                                None if since is None else source.convert(since), label)

    def whole_since(self) -> int:
        """When the events are known to be complete from: the first, or the recording's start."""
        # In a merge, each recording has a `since`, and says nothing about the other events.
        began = [each.began for each in self.recordings() if each.since is None]
        trace = self.sources[0].trace
        is_whole = len(began) == 1 and not (in_words(trace) or trace.incomplete or trace.flaws)
        return min(self.first, began[0]) if is_whole else self.first

    def task_lines(self) -> Iterator[str]:
        """The fields of the "# task:" lines, each after the label of its host's events."""
        return (source.label + line for source in self.sources for line in source.trace.tasks)

    def task_names(self) -> dict[tuple[str, int], str]:
        """By host and pid, for the tasks that are older than the recording."""
        return {(line.host, line.pid): one_line(line.text("comm"))
                for line in map(parse, self.task_lines()) if line.pid is not None}

    def ticks(self, ns: int) -> int:
        return self.first + divide(ns * self.hz, NS)

    def _select(self, batch: Batch) -> Batch:
        wanted = self.selection
        if wanted.since is not None:
            batch = batch[bisect_left(batch, (self.ticks(wanted.since),)):]
        if wanted.until is not None:
            batch = batch[:bisect_left(batch, (self.ticks(wanted.until) + 1,))]
        if wanted.cpus is not None:
            batch = [event for event in batch if event[1] in wanted.cpus]
        if wanted.grep:
            batch = [event for event in batch if any(p.search(event[2]) for p in wanted.grep)]
        for pattern in wanted.exclude:
            batch = [event for event in batch if not pattern.search(event[2])]
        return batch

    def batches(self, quiet: bool = False) -> Iterator[Batch]:
        """The selected events, in batches that are never empty."""
        until, done = self.selection.until, 0
        with Progress("merging", self.size) as progress:
            for batch in merge([source.batches() for source in self.sources]):
                if until is not None and batch[0][0] > self.ticks(until):
                    return
                done += len(batch)
                if not quiet:
                    progress.show(done)
                if selected := self._select(batch):
                    self.selected_any = True
                    yield selected

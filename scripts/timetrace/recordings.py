# SPDX-License-Identifier: GPL-2.0
"""Leaving out the events that an earlier run has left in the rings, before "# recording:"."""
from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .model import Batch, Event, Trace, labels_of
from .readers.native import parse_event


def _is_earlier(trace: Trace, event: Event) -> bool:
    time, _, text = event
    return any(time < began and (since is None or since <= time)
               and (label is None or label == labels_of(text))
               for began, since, label in trace.recordings)


def earlier_events(trace: Trace) -> Iterator[Event]:
    latest = max((recording.began for recording in trace.recordings), default=trace.first)
    for batch in trace.read() if latest > trace.first else ():
        if trace.ordered and batch[0][0] >= latest:
            return
        yield from (event for event in batch if _is_earlier(trace, event))


def without_earlier(trace: Trace) -> Trace:
    latest = max(recording.began for recording in trace.recordings)

    def read() -> Iterator[Batch]:
        for batch in trace.read():
            if not trace.ordered or batch[0][0] < latest:
                batch = [event for event in batch if not _is_earlier(trace, event)]
            if batch:
                yield batch

    def read_lines() -> Iterator[str]:
        assert trace.read_lines
        for chunk in trace.read_lines():
            if not trace.ordered or int(chunk[:chunk.index(" ")]) < latest:
                chunk = "".join(line + "\n" for line in chunk.split("\n")
                                if (event := parse_event(line)) and not _is_earlier(trace, event))
            if chunk:
                yield chunk

    return replace(trace, read=read, read_lines=trace.read_lines and read_lines)

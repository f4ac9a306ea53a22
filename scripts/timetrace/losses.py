# SPDX-License-Identifier: GPL-2.0
"""What a timetrace has lost, and which of its losses deserve a note.

The module counts an event as dropped if it is offered while the trace is frozen.  If recording
stopped once and never resumed, those events came after the recording, which is therefore whole.
The events "timetrace frozen" and "timetrace resumed", called marks here, show which case it is.
"""
from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from .console import note
from .model import Trace

LOSSES = ("overwritten", "trimmed", "dropped", "torn", "missed")
# How many of the dropped events came outside the recording.  ttmerge adds this count to the
# "# events:" line if merging or selecting has made the marks misleading.
OUTSIDE = "dropped_outside"

_MARK = re.compile(r"\] timetrace (frozen|resumed)$", re.M)


def marks_in_lines(text: str) -> set[str]:
    # The plain search is much the quicker, and nearly always fails.
    return set(_MARK.findall(text)) if "timetrace " in text else set()


def marks_in_messages(messages: Iterable[str]) -> set[str]:
    return {mark for message in messages for mark in marks_in_lines("] " + message)}


def _outside_by_marks(counts: dict[str, int], marks: set[str]) -> int:
    return counts.get("dropped", 0) if marks == {"frozen"} else 0


def classify_drops(trace: Trace) -> None:
    """Call this once for each recording, before its counts are added to another's."""
    trace.counts.setdefault(OUTSIDE, _outside_by_marks(trace.counts, trace.marks))


def report(trace: Trace, name: str) -> None:
    counts = Counter(trace.counts)
    counts["dropped"] -= counts[OUTSIDE]
    if lost := [f"{key}={counts[key]}" for key in LOSSES if counts[key] > 0]:
        note(f"events were lost: {' '.join(lost)}", about=name)
    for reason in trace.incomplete:
        note(f"incomplete: {reason}", about=name)


def merged_counts(traces: list[Trace], selected: bool) -> dict[str, int]:
    """The "# events:" line for the events of all the traces, or for a selection from them."""
    counts: Counter[str] = Counter()
    for trace in traces:
        counts.update({"shown": trace.size, **trace.counts})
    marks = {mark for trace in traces for mark in trace.marks}
    outside = counts.pop(OUTSIDE, 0)
    if counts["dropped"] and (selected or outside != _outside_by_marks(counts, marks)):
        counts[OUTSIDE] = outside
    if selected:
        del counts["shown"]     # not known until the end
    return counts

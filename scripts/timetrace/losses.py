# SPDX-License-Identifier: GPL-2.0
"""What a timetrace has lost, and which of its losses deserve a note.

The module counts an event as dropped if it is offered while the trace is frozen.  If recording
stopped once and never resumed, those events came after the recording, which is therefore whole.
The events "timetrace frozen" and "timetrace resumed", called marks here, show which case it is.
A copy of a running recording has no marks; what that dropped, it dropped before it began anew.
"""
from __future__ import annotations

import re
from collections import Counter

from .console import note, plural
from .model import Trace

LOSSES = ("overwritten", "trimmed", "dropped", "torn", "missed")
# How many of the dropped events came outside the recording.  ttmerge adds this count to the
# "# events:" line if merging or selecting has made the marks misleading.
OUTSIDE = "dropped_outside"

_MARK = re.compile(r"\] timetrace (frozen|resumed)$", re.M)


def marks_in_lines(text: str) -> set[str]:
    # The plain search is much the quicker, and nearly always fails.
    return set(_MARK.findall(text)) if "timetrace " in text else set()


def flaw(traces: list[Trace], text: str, name: str) -> None:
    """Tell of a loss that no line of a header counts.  An output has it as "# incomplete:"."""
    note(text, about=name)
    for trace in traces:
        trace.flaws.append(f"{name}: " + text.partition("\n")[0].rstrip(":"))


def check_size(trace: Trace) -> None:
    shown = trace.counts.get("shown", trace.size)
    if shown != trace.size:
        flaw([trace], f"{'cut off' if shown > trace.size else 'changed'}: the header promises "
             f"{plural(shown, 'event')}, and the file has {trace.size}", trace.path)


def _outside_by_marks(counts: dict[str, int], traces: list[Trace]) -> int:
    marks = {mark for trace in traces for mark in trace.marks}
    is_unbroken = marks == {"frozen"} if marks else any(trace.recordings for trace in traces)
    return counts.get("dropped", 0) if is_unbroken else 0


def classify_drops(trace: Trace) -> None:
    """Call this once for each recording, before its counts are added to another's."""
    trace.counts.setdefault(OUTSIDE, _outside_by_marks(trace.counts, [trace]))


def in_words(trace: Trace) -> str:
    """The counts that deserve a note, or ""."""
    counts = Counter(trace.counts)
    counts["dropped"] -= counts[OUTSIDE]
    lost = [f"{key}={counts[key]}" for key in LOSSES if counts[key] > 0]
    return f"events were lost: {' '.join(lost)}" * bool(lost)


def report(trace: Trace, name: str) -> None:
    if lost := in_words(trace):
        note(lost, about=name)
    for reason in trace.incomplete:
        note(f"incomplete: {reason}", about=name)


def settle(trace: Trace) -> list[Trace]:
    """What is left to do for a trace that was read from one of ttmerge's other forms."""
    check_size(trace)
    classify_drops(trace)
    report(trace, trace.path)
    return [trace]


def merged_counts(traces: list[Trace], selected: bool) -> dict[str, int]:
    """The "# events:" line for the events of all the traces, or for a selection from them."""
    counts: Counter[str] = Counter()
    for trace in traces:
        counts["shown"] += trace.size
        counts.update({key: count for key, count in trace.counts.items() if key != "shown"})
    outside = counts.pop(OUTSIDE, 0)
    if counts["dropped"] and (selected or outside != _outside_by_marks(counts, traces)):
        counts[OUTSIDE] = outside
    if selected:
        del counts["shown"]     # not known until the end
    return counts

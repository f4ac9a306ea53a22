#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Statistics from traces, as text, JSON or one HTML page.  It reads whatever ttmerge reads."""
from __future__ import annotations

import argparse
import gc
import os
import sys
from typing import TYPE_CHECKING

from timetrace import __version__, console, manual, options, output
from timetrace.inputs import Inputs, default_input
from timetrace.model import NS, TraceError
from timetrace.options import Parser
from timetrace.timeline import Timeline

# The analyses are imported where they are used, so that --help works without numpy.
if TYPE_CHECKING:
    from timetrace.arrays import Array
    from timetrace.events import Events
    from timetrace.report.document import Block

FAILURES_SHOWN = 10


def wanted(args: argparse.Namespace, events: Events) -> Array:
    from timetrace.report.chosen import chosen_tasks
    return chosen_tasks(events, args.pid, args.comm)


def summary(args: argparse.Namespace, timeline: Timeline) -> list[Block]:
    from timetrace.events import Events
    from timetrace.report.summary import summarise
    return summarise(Events(timeline, with_tasks=False), args.per_cpu)


def intervals(args: argparse.Namespace, timeline: Timeline) -> list[Block]:
    from timetrace.report.intervals import report
    from timetrace.report.matching import Matching
    found = Matching(timeline, args.between, args.by)
    found.choose(wanted(args, found.events))
    return report(found, args.slowest)


def spans(args: argparse.Namespace, timeline: Timeline) -> list[Block]:
    from timetrace.report import single
    from timetrace.report.calls import Calls
    from timetrace.events import Events
    from timetrace.report.spans import folded, require_calls, summed
    events = Events(timeline)
    calls = require_calls(Calls(events, wanted(args, events)))
    if args.folded:
        output.write(None, folded(calls, args.focus, args.depth))
        return []
    if args.failed:
        trees = single.failed(calls, args.focus, args.depth, args.slowest or FAILURES_SHOWN)
    elif args.slowest:
        trees = single.slowest(calls, args.focus, args.depth, args.slowest)
    else:
        return summed(calls, args.focus, args.depth)
    # The JSON has its sums whatever else is asked for.
    sums = summed(calls, args.focus, args.depth)[-1:] if args.json else []
    return trees + sums


def explain(args: argparse.Namespace, timeline: Timeline) -> list[Block]:
    from timetrace.events import Events
    from timetrace.report.calls import Calls
    from timetrace.report.causes import cases, explain
    from timetrace.report.matching import Matching
    from timetrace.report.schedule import Schedule
    found = Matching(timeline, args.between, args.by) if args.between else None
    calls = Calls(found.events if found else Events(timeline),
                  with_net=not (found or args.wakeups or args.syscall))
    schedule, tasks = Schedule(calls.events), wanted(args, calls.events)
    if found:
        found.choose(tasks)
        chosen = cases.of_intervals(found, schedule, calls)
    elif args.wakeups:
        chosen = cases.of_wakeups(schedule, tasks)
    elif args.syscall is not None:
        chosen = cases.of_syscalls(calls, args.syscall, tasks)
    elif args.call is not None:
        chosen = cases.of_calls(calls, schedule, args.call, tasks)
    else:
        chosen = cases.of_default(calls, schedule, tasks)
    return explain.report(chosen, schedule, calls, args.slowest)


def compare(args: argparse.Namespace, *sides: Timeline) -> list[Block]:
    from timetrace.report.compare import report, report_latencies, report_mechanisms
    from timetrace.events import Events
    from timetrace.report.matching import Matching
    from timetrace.report.measures import measure
    if len(sides) == 1:
        return report_mechanisms(Events(sides[0]), args.labels)
    short = [os.path.basename(name) for name in args.files]
    labels = args.labels or list(map(console.one_line,
                                     short if short[0] != short[1] else args.files))
    measures, latencies = [], []
    for name, timeline in zip(map(console.one_line, args.files), sides):
        try:
            if args.between:
                found = Matching(timeline, args.between, args.by)
                console.note(f"{name}: {found.account()}")
                latencies.append(found.latencies())
                del found
            else:
                measures.append(measure(Events(timeline, with_tasks=False), args.per_cpu))
        except TraceError as error:
            raise TraceError(f"{name}: {error}") from error
        gc.collect()    # one side's columns, before the other's are made
    if args.between:
        ticks = NS / sides[0].hz, NS / sides[1].hz
        return report_latencies(latencies[0], latencies[1], ticks, labels)
    return report(measures[0], measures[1], labels)


def count(text: str) -> int:
    return 0 if text == "0" else options.positive(text)


def make_parsers() -> tuple[Parser, dict[str, Parser]]:
    top = Parser()
    top.add_argument("--version", action="version", version=f"ttreport {__version__}")
    reports = top.add_subparsers(metavar="REPORT", required=True)
    verbs = {}
    for function in summary, intervals, spans, explain, compare:
        name = function.__name__
        verbs[name] = reports.add_parser(name)
        verbs[name].set_defaults(analyse=function, between=None, by=None, folded=False)

    add = verbs["intervals"].add_argument
    add("begin", metavar="FROM", type=options.pattern)
    add("finish", metavar="TO", type=options.pattern)
    add("--slowest", metavar="N", type=count, default=3)
    add = verbs["spans"].add_argument
    add("--focus", metavar="GLOB", action="append", default=[])
    add("--depth", metavar="N", type=options.positive)
    add("--slowest", metavar="N", type=options.positive)
    add("--failed", action="store_true")
    add("--folded", action="store_true")
    add = verbs["explain"].add_mutually_exclusive_group().add_argument
    add("--call", metavar="NAME")
    add("--syscall", metavar="NAME")
    add("--wakeups", action="store_true")
    add("--between", metavar=("FROM", "TO"), nargs=2, type=options.pattern)
    verbs["explain"].add_argument("--slowest", metavar="N", type=count, default=3)
    add = verbs["compare"].add_argument
    add("a", metavar="A")
    add("b", metavar="B", nargs="?")
    add("--labels", metavar=("A", "B"), nargs=2, type=console.one_line)
    add("--between", metavar=("FROM", "TO"), nargs=2, type=options.pattern)

    for name, parser in verbs.items():
        add = parser.add_argument
        if name != "compare":
            add("files", metavar="FILE", nargs="*", default=[])
        if name in ("intervals", "explain", "compare"):
            add("--by", choices=("key", "pid", "cpu", "any"))
        if name in ("intervals", "spans", "explain"):
            add("--pid", metavar="N", type=options.positive, action="append", default=[])
            add("--comm", metavar="GLOB", action="append", default=[])
        if name in ("summary", "compare"):
            add("--per-cpu", action="store_true")
        add("--html", metavar="FILE")
        add("--json", action="store_true")
        add("--title", metavar="TEXT")
        add("--note", metavar="TEXT", action="append", default=[])
        options.add_to(parser)
    manual.describe(top, "ttreport")
    return top, verbs


def parse_arguments() -> argparse.Namespace:
    top, verbs = make_parsers()
    # Options may stand among the files, which argparse allows only without subparsers.
    parser = verbs.get(sys.argv[1]) if sys.argv[1:] else None
    if not parser:
        return top.parse_args()
    args = parser.parse_intermixed_args(sys.argv[2:])
    if args.analyse is intervals:
        args.between = args.begin, args.finish
    if args.analyse is compare:
        args.files = [args.a, args.b] if args.b else [args.a]
        if args.between and not args.b:
            parser.error("--between needs two traces")
    if args.json and args.html:
        parser.error("--json and --html exclude each other")
    if args.folded and (args.json or args.html or args.failed or args.slowest):
        parser.error("--folded excludes --json, --html, --failed and --slowest")
    if args.between:
        first, second = (pattern.groups for pattern in args.between)
        if (args.by == "key" or (not args.by and first and second)) and not 0 < first == second:
            parser.error("to match by key, both patterns must capture it, in as many groups")
    return args


def report() -> None:
    args = parse_arguments()
    options.require("numpy", *["matplotlib"] * bool(args.html))
    names = args.files or [default_input()]
    wishes = options.check(args, names, args.html)
    with Inputs(args.dump) as inputs:
        groups = [[name] for name in names] if args.analyse is compare else [names]
        timelines = [options.load(args, group, wishes, inputs) for group in groups]
        blocks = [*args.note, *args.analyse(args, *timelines)]
        if args.folded:
            return
        if args.html:
            from timetrace.report.page import as_html
            files = ", ".join(map(os.path.basename, names))
            title = args.title or f"ttreport {args.analyse.__name__}: {files}"
            text = as_html(title, console.notes, blocks)
        else:
            from timetrace.report.document import as_json, as_text
            text = as_json(console.notes, blocks) if args.json else as_text(blocks)
        output.write(args.html, [console.printable(text)])


def main() -> int:
    return console.run(report)


if __name__ == "__main__":
    sys.exit(main())

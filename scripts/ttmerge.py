#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Merge timetrace, ftrace and perf traces into one timeline.

An input is recognised by its content: a trace from timetrace or Homa, a kernel
log with a dump in it, ttmerge's own output, tracefs's trace, the text of
trace-cmd report or perf script, a trace.dat or a perf.data.
"""
import os
import sys

from timetrace import __version__, console, manual, options, output
from timetrace.inputs import Inputs, default_input
from timetrace.timeline import Selection
from timetrace.writers import LOSSLESS, WRITERS


def merge() -> None:
    parser = options.Parser()
    parser.add_argument("files", metavar="FILE", nargs="*")
    parser.add_argument("-f", "--format", choices=WRITERS, default="text")
    parser.add_argument("-o", "--output", metavar="FILE")
    parser.add_argument("--version", action="version", version=f"ttmerge {__version__}")
    options.add_to(parser)
    manual.describe(parser, "ttmerge")
    args = parser.parse_intermixed_args()

    names = args.files or [default_input()]
    wishes = options.check(args, names, args.output)
    to_file = output.is_file(args.output)
    saving = (to_file and args.format in LOSSLESS and len(names) == 1 and not args.offset
              and options.selection(args) == Selection())
    if columns := args.format == "json":
        options.require("numpy")
    with Inputs(args.dump, saving, columns) as inputs:
        timeline = options.load(args, names, wishes, inputs)
        # Progress would be drawn over the events, or over the pager that shows them.
        quiet = not (to_file or os.path.isfile("/dev/stdout"))
        output.write(args.output, WRITERS[args.format](timeline, quiet))
        inputs.saved()
        if timeline.size and not timeline.selected_any:
            console.note("no event is selected")


def main() -> int:
    return console.run(merge)


if __name__ == "__main__":
    sys.exit(main())

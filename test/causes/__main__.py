# SPDX-License-Identifier: GPL-2.0
"""PYTHONPATH=test /usr/bin/python3 -m causes: record planted causes, or judge kept traces."""

import argparse
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from lab.kernels import find

from .cases import CASES
from .judge import judge
from .record import folder_of, record

parser = argparse.ArgumentParser(prog="causes", description=__doc__)
verbs = parser.add_subparsers(dest="verb", required=True)
add = verbs.add_parser("record", help="record into build/causes/KERNEL/").add_argument
add("kernel", type=find)
add("cases", nargs="*", default=["*"], help="globs")
add = verbs.add_parser("judge", help="print the faults and the score").add_argument
add("traces", nargs="+", type=Path, help="files, or folders of them")
add("--whole", action="store_true", help="take no evidence away")
add("-v", "--verbose", action="store_true", help="print every verdict")
args = parser.parse_args()

if args.verb == "record":
    cases = [case for case in CASES if any(fnmatchcase(case.name, glob) for glob in args.cases)]
    if not cases:
        parser.error(f"the cases are {', '.join(case.name for case in CASES)}")
    record(args.kernel, cases, folder_of(args.kernel))
else:
    traces = [trace for path in args.traces
              for trace in (sorted(path.glob("*.tt")) if path.is_dir() else [path])]
    sys.exit(bool(judge(traces, args.whole, args.verbose)))

# SPDX-License-Identifier: GPL-2.0
"""Score ttreport explain on a folder of traces, whole and with parts of the evidence taken away."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from fnmatch import fnmatchcase
from functools import cache
from unittest.mock import patch

from lab.build import host_tt
from scripts.support import SCRIPTS

RIGHT, VAGUE, UNKNOWN, WRONG = GRADES = "right", "vague", "unknown", "wrong"
WHOLE = "all evidence"

# Each event belongs to the first group that has a glob for its name.
GROUPS = {
    "markers": "marker timetrace",
    "sched": "sched_switch sched_wak* sched_migrate_task sched_process_* task_rename task_newtask",
    "samples": "sample",
    "interrupts": "irq_* softirq_* local_timer_* reschedule_* call_function_* timer_interrupt_*",
    "timers": "hrtimer_* timer_*",
    "system calls": "sys_enter sys_exit",
    "block": "block_*",
    "net": "net_dev_* netif_* napi_poll tcp_* kfree_skb",
    "work": "workqueue_*",
    "locks": "contention_*",
    "memory": "mm_*",
    "throttling": "tg_*",
    "sched_leave": "sched_leave",
}
# The groups that each view of a trace lacks.
VIEWS = {
    **{f"no {group}": {group} for group in list(GROUPS)[2:]},
    "no samples or system calls": {"samples", "system calls"},
    "no memory or sched_leave": {"memory", "sched_leave"},
    "no throttling or sched_leave": {"throttling", "sched_leave"},
    "sched,irq,block": set(GROUPS) - {"markers", "sched", "interrupts", "block"},
    "sched": set(GROUPS) - {"markers", "sched"},
}
# These are also judged as release 1.0 recorded them, without the contexts of the wake-ups.
RELEASED = "sched,irq,block", "sched"
# An event, or the note which shows that it was being recorded.
NAMED = re.compile(r"(?:\d+ \[C\d+\] |# cost: name=)(\w+)")

tt = cache(host_tt)


def group_of(name):
    for group, globs in GROUPS.items():
        if any(fnmatchcase(name, glob) for glob in globs.split()):
            return group
    raise LookupError(f"the event {name} is in none of the groups of {__file__}")


def views(trace):
    """The name and the text of each view that differs from the whole."""
    data = trace.read_bytes()
    if data.startswith(b"\x89"):
        data = subprocess.check_output([tt(), "print", trace])
    lines = data.decode().splitlines(keepends=True)
    names = [match and match[1] for match in map(NAMED.match, lines)]
    groups = {name: group_of(name) for name in set(names) if name}
    for view, lacking in VIEWS.items():
        kept = [line for line, name in zip(lines, names) if groups.get(name) not in lacking]
        if len(kept) < len(lines):
            events = sum(line[0].isdigit() for line in kept)
            text = re.sub(r"(?m)^(# events: shown=)\d+", rf"\g<1>{events}", "".join(kept))
            yield view, text
            if view in RELEASED:
                yield f"{view} of 1.0", re.sub(r" context='.'", "", text)


def explain(arguments, trace):
    """The slowest case. The report runs in this process, since most of its time is start-up."""
    if str(SCRIPTS) not in sys.path:
        sys.path.append(str(SCRIPTS))
    import ttreport
    from timetrace import console, model

    argv = ["ttreport", "explain", *arguments, "--slowest", "1", "--json", str(trace)]
    console.notes.clear()
    stdout = os.dup(1)
    with (tempfile.TemporaryFile() as output, contextlib.redirect_stderr(io.StringIO()),
          patch.object(sys, "argv", argv), patch.dict(os.environ, PATH=str(tt().parent))):
        try:
            sys.stdout.flush()
            os.dup2(output.fileno(), 1)
            ttreport.report()
        except model.TraceError as error:
            return {"cause_kind": UNKNOWN, "culprit": None, "total_ns": 0, "cause": str(error)}
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)
        output.seek(0)
        return json.load(output)["cases"][0]


def grade(planted, case, whole):
    """A vague verdict is true, but says less than was planted."""
    kind, culprit, named = case["cause_kind"], case["culprit"], planted["named"]
    if case["total_ns"] < planted["least_ns"]:      # the planted case was not seen
        return UNKNOWN
    if not whole and (kind, culprit) in ((planted["second"], named),
                                         ("running", planted["spinner"])):
        return VAGUE
    if culprit not in (None, planted["culprit"]):
        return WRONG
    if kind == planted["cause_kind"]:
        has_function = planted["hot"] in ("", *(each["function"] for each in case["hot"]))
        has_named = not named or "{comm} (pid {pid})".format(**named) in case["cause"]
        exact = culprit == planted["culprit"] and (not whole or has_function and has_named)
        return RIGHT if exact else VAGUE
    if kind == UNKNOWN:
        return UNKNOWN
    computed = planted["cause_kind"] in ("user_code", "kernel_code")
    return VAGUE if kind in (*planted["beneath"], *["running"] * computed) else WRONG


def verdicts(trace, only_whole=False):
    """Each view's name, its grade, and the case as explain saw it."""
    planted = json.loads(trace.with_suffix(".json").read_text())
    case = explain(planted["explain"], trace)
    yield WHOLE, grade(planted, case, True), case
    for view, text in () if only_whole else views(trace):
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(text)
            file.flush()
            case = explain(planted["explain"], file.name)
        yield view, grade(planted, case, False), case


def judge(traces, only_whole=False, verbose=False):
    """Print the score. Return the faults: wrong verdicts, and all but right ones on the whole."""
    scores, faults = {True: Counter(), False: Counter()}, []
    for trace in traces:
        for view, mark, case in verdicts(trace, only_whole):
            scores[view == WHOLE][mark] += 1
            culprit = "{comm} ({pid})".format(**case["culprit"]) if case["culprit"] else "nobody"
            line = (f"{mark:7} {trace.parent.name}/{trace.stem}, {view}: {case['cause_kind']}, "
                    f"{culprit}, {case['total_ns'] / 1e6:.1f} ms")
            faulty = mark == WRONG or view == WHOLE and mark != RIGHT
            faults += [line] * faulty
            if faulty or verbose:
                print(line + f"\n        {case['cause']}" * (faulty and verbose), flush=True)
    print(" " * 20, *(f"{mark:>8}" for mark in GRADES))
    for name, score in zip((WHOLE, "parts taken away"), scores.values()):
        print(f"{name:20}", *(f"{score[mark]:8}" for mark in GRADES))
    return faults

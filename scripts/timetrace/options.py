# SPDX-License-Identifier: GPL-2.0
"""The command-line options that both commands have, and the timeline that they describe."""
from __future__ import annotations

import argparse
import os
import re
import sys
from fractions import Fraction
from importlib.util import find_spec
from typing import NoReturn, TypeVar

from .align import Wishes, align
from .console import one_line, release_notes
from .inputs import STDIN, Inputs, title
from .model import NS, TraceError
from .timeline import Selection, Timeline

_UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": NS}
_MAX_CPU = 65535
_Value = TypeVar("_Value")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(one_line(message))


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}")


def positive(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,11}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _time(text: str) -> int:
    match = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)) ?(ns|us|ms|s)?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 250us, 1.5ms or 2s")
    return round(Fraction(match[1]) * _UNITS[match[2] or "us"])


def _cpus(text: str) -> set[int]:
    cpus: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", part.strip())
        if not match or not int(match[1]) <= int(match[2] or match[1]) <= _MAX_CPU:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a list such as 0,4-7 of CPUs up to {_MAX_CPU}")
        cpus.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return cpus


def _file_and(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form FILE=VALUE")
    return name, value


def _file_and_time(text: str) -> tuple[str, int]:
    name, value = _file_and(text)
    return name, _time(value)


def add_to(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("clocks").add_argument
    add("--clock", metavar="FILE=NAME", type=_file_and, action="append", default=[])
    add("--offset", metavar="FILE=TIME", type=_file_and_time, action="append", default=[])
    add("--sync", metavar=("SEND", "RECEIVE"), nargs=2, type=pattern, action="append", default=[])
    add("--cpu-khz", metavar="N", type=positive, default=0)
    add = parser.add_argument_group("selection").add_argument
    add("-g", "--grep", metavar="PATTERN", type=pattern, action="append", default=[])
    add("-x", "--exclude", metavar="PATTERN", type=pattern, action="append", default=[])
    add("--since", metavar="TIME", type=_time)
    add("--until", metavar="TIME", type=_time)
    add("--cpu", metavar="LIST", type=_cpus)
    add("--dump", metavar="N", type=int)


def require(*modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise TraceError(f"{sys.executable} has no {module}: install python3-{module}, "
                             f"or pip install {module}")
    # Nothing multiplies matrices, and each of numpy's idle threads would reserve memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # In a virtual machine, clearing huge pages takes longer than they save.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")


def _same_file(a: str, b: str) -> bool:
    return a == b or (os.path.exists(a) and os.path.exists(b) and os.path.samefile(a, b))


def _by_input(option: str, given: list[tuple[str, _Value]], names: list[str]) -> dict[str, _Value]:
    values: dict[str, _Value] = {}
    for file, value in given:
        meant = ([name for name in names if _same_file(name, file)]
                 or [name for name in names if os.path.basename(title(name)) == file])
        if not meant:
            raise TraceError(f"{option}: {file} is not one of the inputs")
        values.update(dict.fromkeys(map(title, meant), value))
    return values


def check(args: argparse.Namespace, names: list[str], output: str | None) -> Wishes:
    """Find the mistakes that can be found before any input is read."""
    if names.count(STDIN) > 1:
        raise TraceError("standard input can be read only once")
    if output in (None, STDIN) and sys.stdout is None:
        raise TraceError("standard output is closed")
    if output and output != STDIN and any(_same_file(output, name) for name in names):
        raise TraceError(f"{output} is an input; writing to it would destroy it")
    if args.since is not None and args.until is not None and args.since > args.until:
        raise TraceError("--since is later than --until")
    for send, receive in args.sync:
        if not 0 < send.groups == receive.groups:
            raise TraceError("--sync: both patterns must capture the key, in as many groups, as "
                             r"in 'sent id (\d+)' 'received id (\d+)'")
    return Wishes(_by_input("--clock", args.clock, names),
                  _by_input("--offset", args.offset, names),
                  [(send, receive) for send, receive in args.sync], args.cpu_khz * 1000)


def selection(args: argparse.Namespace) -> Selection:
    return Selection(args.since, args.until, args.cpu, args.grep, args.exclude)


def load(args: argparse.Namespace, names: list[str], wishes: Wishes, inputs: Inputs) -> Timeline:
    found = {name: inputs.read(name) for name in dict.fromkeys(names)}
    # An empty timetrace can still lend its clock lines.
    traces = [trace for name in names for trace in found[name] if trace.size or trace.hz]
    hosts = align(traces, wishes)
    release_notes()
    return Timeline(hosts, selection(args))

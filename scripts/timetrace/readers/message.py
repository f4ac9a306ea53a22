# SPDX-License-Identifier: GPL-2.0
"""From a message to a Record.  This is the only place that knows how text spells an event's fields.

    [LABEL] NAME pid=N [dur=NS sp=HEX] FIELD=VALUE... [stack=FRAME<FRAME...]        a probe's hit
    [LABEL] sample pid=N period=NS kernel=COUNT stack=FRAME;FRAME...                tt's sample
    [LABEL] COMM pid=N [PERIOD] NAME: TEXT [stack=FRAME <- FRAME...]                perf or ftrace
    [LABEL] TEXT pid=N                                                              a program's own

Any other message is free text, in which pid=N and FIELD=VALUE are recognised too.
"""
from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import takewhile
from operator import itemgetter

from ..fields import Context, ErrorName, Producer, Record, Value
from ..model import split_label

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_STACK = " stack="
_PID = re.compile(r"pid=(?<!\Spid=)(\d{1,10})\b")
_RETURN = re.compile(r"(\S+) pid=(\d{1,10}) dur=(\d{1,20}) sp=(?:0x)?([0-9a-fA-F]{1,16})(?!\S)")
FIELD = re.compile(rf"(?<!\S)(\w+)=({_STRING}|\S*)")
_NUMBER = re.compile(r"(-?\d{1,20})|0x[0-9a-fA-F]{1,16}")
# The escapes of other bytes and characters stay: what they stand for is not fit to print.
_ESCAPE = re.compile(r"\\(?:x([0-7][0-9a-f])|([^xu]))")
_SAMPLE = re.compile(r"sample pid=(\d{1,10}) period=(\d{1,20}) kernel=(\d{1,10}) stack=")

_TOOL_PID = re.compile(r"(?<!\S)pid=(-?\d{1,10})(?!\S)")
_TOOL_NAME = re.compile(r" *(?:\d+ +)?(<[a-z ]+>|[^\s(]+\(?)")
_NAME_WITH_COLON = re.compile(r"(?<!\S)([^\s=]+):(?!\S)")

_OFFSET = r"(?:\+0x[0-9a-f]{1,16}(?:/0x[0-9a-f]+)?)?"
_PERF_FRAME = re.compile(rf"[0-9a-f]{{1,16}}(?:\s+(?P<symbol>\S.*?){_OFFSET})??"
                         r"(?:\s\([^()]*\)(?: \S+)?)?")
_KERNEL_FRAME = re.compile(rf"(?:(?P<symbol>[A-Za-z_.][\w.]*){_OFFSET}(?: \[\S+\])?)?"
                           r" ?(?:(?:0x|[<(])[0-9a-f]{1,16}[>)]?)?")
# The events with which perf samples a CPU's time.  The first two count in ns.
_PERF_SAMPLING = re.compile(r"(?:\w+/)?(?:(cpu-clock|task-clock)|(?:cpu-|ref-|bus-)?cycles(?:-ct)?)"
                            r"(?:[:/].*)?")
_PERF_SAMPLED = re.compile(rf"(?P<address>[0-9a-f]{{1,16}})(?:\s+(?P<symbol>\S.*?){_OFFSET})??"
                           r"(?:\s\((?P<file>[^()]*)(?:\(deleted\))?\)(?: \S+)?)?")

_ERROR = re.compile(r"-E[A-Z0-9_]+")
_DIFF = re.compile(r"(.*\bDiff) = (0x[0-9a-fA-F]{1,16}|\d{1,20})\s*$")
# A string, or a number that is not part of a name.  A unit may follow a decimal one.
_VARYING = re.compile(rf"(?<!\\){_STRING}|\(fault\)|"
                      r"(?<![\w.])-?(?:0x[0-9a-fA-F]+\b|[0-9a-f]{8,}\b(?:\.\d+)*|"
                      r"(?=[a-f]*\d)[0-9a-f]+\b(?:\.\d+)*|\d+(?:\.\d+)*(?=[a-zA-Z]{1,3}\b))")

# The fields that perf and ftrace do not print as FIELD=VALUE under our name.  The first pattern
# that fits an event's name and text counts.  trace-cmd and some builds of perf have short forms.
_SPELLINGS = (
    ("sched_switch", r"prev_comm=(?P<prev_comm>.*) prev_pid=(?P<prev_pid>\d{1,10}) .*"
                     r"prev_state=(?P<prev_state>\S+) (?:==> )?"
                     r"next_comm=(?P<next_comm>.*) next_pid=(?P<next_pid>\d{1,10})\b"),
    ("sched_switch", r"(?P<prev_comm>.*):(?P<prev_pid>\d{1,10}) \[-?\d+\] (?P<prev_state>\S+) ==> "
                     r"(?P<next_comm>.*):(?P<next_pid>\d{1,10}) \[(?P<next_prio>-?\d+)\]"),
    ("sched_.*|task_newtask", r"comm=(?P<comm>.*) pid=(?P<arg_pid>\d{1,10})\b"),
    ("sched_.*|task_newtask", r"(?P<comm>.*):(?P<arg_pid>\d{1,10}) \[(?P<prio>-?\d+)\]"),
    ("block_rq_.*", r"(?P<disk>\d+,\d+) (?P<rwbs>\w+) (?:\d+ )?\(.*?\) (?P<sector>\d{1,20}) \+ "
                    r"(?P<sectors>\d{1,10})"),
    ("irq_handler_entry", r".*?name=(?P<name>.*)"),
    ("softirq_.*", r".*?action=(?P<action>\w+)"),
    ("hrtimer_.*", r".*?function=(?P<function>[^\s/]+)"),
    ("sys_enter", r"(?P<call>NR \d+)"),
    ("workqueue_.*", r"(?:work struct[= ](?P<work>\w+))?.*?function[= ](?P<function>\S+)"),
    ("marker|print|tracing_mark_write", r"(?:tracing_mark_write: +)?(?P<text>.*)"))
# An event of one system call, as perf and trace-cmd name it, or as ftrace does.
_SYSTEM_CALL = re.compile(r"(?:syscalls:)?sys_(?!(?:enter|exit)$)"
                          r"(?:(?P<enter>enter_)|exit_(?!group\())?(?P<call>\w+)(?P<open>\(\))?")
_TEXTS = "comm", "state", "name", "function", "text"     # even if they read as numbers


def value_of(text: str) -> Value:
    if number := _NUMBER.fullmatch(text):
        return int(text, 10 if number[1] else 16)
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), text[1:-1])
    return None if text == "(fault)" else ErrorName(text) if _ERROR.fullmatch(text) else text


def frames_of(stack: str, tool: str = "") -> list[str]:
    """Those of which only the address is known are left out."""
    pattern = _PERF_FRAME if tool.startswith("perf") else _KERNEL_FRAME
    symbols = (match["symbol"] if (match := pattern.fullmatch(text)) else text
               for text in stack.split(" <- " if tool else "<"))
    return [symbol for symbol in symbols if symbol not in (None, "", "...", "[unknown]")]


def _sampled_frames(stack: str) -> list[str]:
    frames = stack.split(";")
    if frames[-1] == "...":
        del frames[-1]
    return [str(value_of(f'"{frame}"')) for frame in frames] if "\\" in stack else frames


def _perf_sampled(stack: str) -> Iterator[tuple[str, bool]]:
    """Each frame's name, and whether it is the kernel's."""
    for frame in filter(None, map(_PERF_SAMPLED.fullmatch, stack.split(" <- "))):
        address, name, file = frame.groups("[unknown]")
        if name == "[unknown]":
            name = f"{file.rstrip().rpartition('/')[2]}+0x{address}"
        yield name, len(address) == 16 and address >= "8" or file.startswith("[kernel.")


def _make_sample(record: Record, body: str, stack: str, in_ns: bool) -> None:
    """Without a call chain, perf prints the one frame behind the event's name.

    With no frame at all, the event does not even say whether the kernel was running.
    """
    before, _, leaf = body.rpartition(record.name + ":")
    stack = stack or leaf.strip()
    if not any(_perf_sampled(stack)):
        return
    kernel = sum(1 for _ in takewhile(itemgetter(1), _perf_sampled(stack)))
    record.is_sample, record.fields = True, {"kernel": kernel}
    record.frames = lambda: [name for name, _ in _perf_sampled(stack)]
    words = before.split()
    if in_ns and words and words[-1].isdecimal():
        record.fields["period"] = int(words[-1])


def split(message: str) -> tuple[str, str, str]:
    """A message's label, its body and its stack."""
    rest = split_label(message)[2]
    body, found, stack = rest.rpartition(_STACK)
    if not found or '"' in stack:       # not there, or inside a string
        body, stack = rest, ""
    return message[:len(message) - len(rest)], body, stack


def kind_of(body: str) -> str:
    # What a marker says is no field, but takes the place of a format.
    return _VARYING.sub("#", body.replace('"', "'") if body.startswith("marker ") else body)


def _fields(text: str) -> dict[str, Value]:
    return {name: value_of(value) for name, value in FIELD.findall(text)}


def _parse_ours(record: Record, body: str) -> None:
    if hit := _RETURN.match(body):
        record.pid, record.ns, record.sp = int(hit[2]), int(hit[3]), int(hit[4], 16)
    elif pid := _PID.search(body):
        record.pid = int(pid[1])
    record.name = body.partition(" ")[0]
    record.fields = _fields(body[hit.end():] if hit else body)
    record.fields.pop("pid", None)


@lru_cache(maxsize=1024)
def _spellings_of(name: str) -> list[re.Pattern[str]]:
    return [re.compile(text) for names, text in _SPELLINGS
            if re.fullmatch(names, name.rpartition(":")[2])]


def _parse_foreign(record: Record, body: str) -> None:
    pid, own = _TOOL_PID.search(body), 0
    name = pid and _TOOL_NAME.match(body, pid.end())
    # perf can be told to print no ids.  Then a pid=N is a field, after the event's name.
    if pid and (record.tool.startswith("ftrace") or (name and name[1].endswith(":"))
                or not any(mark in body[:pid.start()] for mark in (": ", "="))):
        own, record.comm = pid.end(), body[:pid.start()].rstrip().replace("<...>", "")
        record.pid = None if pid[1][0] == "-" else int(pid[1])
    else:
        name = _NAME_WITH_COLON.search(body)
    if name:
        record.name = name[1].rstrip(":") + ")" * name[1].endswith("(")
    record.fields = _fields(body[own:])
    if "pid" in record.fields:
        record.fields["arg_pid"] = record.fields.pop("pid")
    for spelling in _spellings_of(record.name):
        if match := spelling.match(body.partition(record.name + ":")[2].strip()):
            record.fields.update({key: value if key.endswith(_TEXTS) else value_of(value)
                                  for key, value in match.groupdict().items() if value is not None})
            break
    if call := _SYSTEM_CALL.fullmatch(record.name):
        record.fields["call"] = call["call"]
        record.like = "sys_enter" if call["enter"] or call["open"] else "sys_exit"
    # perf prints -1 for a dying thread, and can be told to print no id, or that of the process.
    if record.name.endswith("sched_switch") and (leaving := record.number("prev_pid")) is not None:
        record.pid = leaving


def parse_program(message: str) -> Record:
    """A program chooses all but the last word, so the event gets no name that a report knows."""
    _, host, rest = split_label(message)
    text, _, pid = rest.rpartition(" pid=")
    return Record(message, message[:len(message) - len(rest)] + kind_of(rest), "", host,
                  pid=int(pid) if re.fullmatch("[0-9]{1,10}", pid) else None, fields=_fields(text),
                  producer=Producer.PROGRAM, context=Context.TASK)


def parse(message: str) -> Record:
    tool, host, rest = split_label(message)
    if not tool and (sample := _SAMPLE.match(rest)):
        return Record(message, message[:-len(rest)] + "sample", "sample", host, pid=int(sample[1]),
                      fields={"period": int(sample[2]), "kernel": int(sample[3])},
                      frames=partial(_sampled_frames, rest[sample.end():]), is_sample=True)
    label, body, stack = split(message)
    record = Record(message, "", "", host, tool, frames=partial(frames_of, stack, tool))
    (_parse_foreign if tool else _parse_ours)(record, body)
    if tool.startswith("perf") and (sampling := _PERF_SAMPLING.fullmatch(record.name)):
        _make_sample(record, body, stack, bool(sampling[1]))
    record.kind = label + (tool and record.name or kind_of(body))
    if "Diff = " in record.kind and (diff := _DIFF.match(message)):
        record.timed, record.fields["ticks"] = diff[1], value_of(diff[2])
    return record

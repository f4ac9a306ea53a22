# SPDX-License-Identifier: GPL-2.0
"""A binary trace gives the answers that its text gives, except where it knows more."""

import json
import random
import re
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from scripts import binary_traces as b
from scripts.support import FIXTURES, SCRIPTS, save, timeline_of, ttreport
from scripts.together import run_all

sys.path.insert(0, str(SCRIPTS))
from timetrace import events as columns  # noqa: E402
from timetrace.align import Wishes, align  # noqa: E402
from timetrace.clocks import Conversion  # noqa: E402
from timetrace.inputs import Inputs  # noqa: E402
from timetrace.timeline import Selection, Timeline  # noqa: E402

SP = 0xffffc90000013f00
STRINGS = b'a "\\\t pid=3 %d', b"\xff\xc3\xa9\xe2\x80\x8f", b"x" * 257

pytestmark = pytest.mark.usefixtures("tt_on_the_path")


def with_its_text(name, data):
    text = subprocess.run(["tt", "print", "-"], input=data, capture_output=True, check=True).stdout
    return save(f"{name}.bin", data), save(f"{name}.tt", text)


def busy(host="db1", shift=0):
    """Every style of field, odd values, messages, a loss, and an earlier run."""
    stream = b.Stream(host)
    stream.add(b.note(12, (105_000, 0)), b.note(13, (8, 8), "old"))
    for n in range(30):
        us = 100 * n + 10 + shift
        stream.hit(us, "sys_enter", 7, arg1=(b.HEX, n), nr=(b.SYSCALL, n % 3))
        stream.hit(us + 1, "marker", 7, by=b.MARKER, text=(b.STRING, b"B|7|job %d" % (n % 2)))
        stream.message(us + 2, "request %d of eth%d at %#x, %03x 100%%", n, n % 2, n, n)
        stream.switch(us + 3, 7, "S", 8, stack=(b.TEXT + 8, 0x1234))
        stream.hit(us + 10, "softirq_entry", 8, context=b.SOFTIRQ, action=(b.STRING, b"TIMER"))
        stream.wake(us + 11, 8, 7, context=b.SOFTIRQ)
        stream.hit(us + 12, "softirq_exit", 8, context=b.SOFTIRQ)
        stream.hit(us + 13, "odd", 0, cpu=1, f=(b.SYMBOL, b.TEXT + n % 2 * 99), no=(b.HEX, b.FAULT),
                   s=(b.STRING, STRINGS[n % 3]), less=(b.SIGNED, 1 - n), most=(b.UNSIGNED, -n),
                   p=(b.ERR_PTR, -2 * (n % 2)))
        stream.hit(us + 14, "long", 0, cpu=1, **dict.fromkeys("abcde", (b.STRING, b"\1" * 250)))
        stream.switch(us + 20 + n, 8, "R", 7)
        stream.hit(us + 60, "inner", 7, by=b.FUNCTION, call=(58_000, SP - 64),
                   ret=(b.ERRNO, -(n % 3)))
        stream.hit(us + 61, "marker", 7, by=b.MARKER, text=(b.STRING, b"E|7"))
        stream.message(us + 62, "reply %d pid=%d", n, 7)
        stream.hit(us + 63, "outer", 7, by=b.FUNCTION, call=(63_500, SP), ret=(b.ERRNO, -(n % 3)))
        stream.add(*[b.record(6, b.words(5), cpu=0)] * (n == 20))
    # As from tt recover, which does not know how many hits there were.
    stream.add(b.note(14, (-1, 0, 500_000, 200_000, 0), "inner"))
    return stream.bytes()


def same_answers(commands, *inputs):
    results = run_all([[*command, *files] for command in commands for files in inputs])
    outputs = [re.sub(r"\.(bin|tt)\b", "", output) for output, _ in results]
    for n, command in enumerate(commands):
        first, *others = outputs[n * len(inputs):][:len(inputs)]
        assert first and others == [first] * len(others), command
    return outputs[::len(inputs)]


@pytest.mark.parametrize("arch", ["x86_64", "ppc64"])
def test_version_1(arch):
    binary, text = with_its_text("a", (FIXTURES / f"binary-v1-{arch}.bin").read_bytes())
    same_answers([["ttreport", "summary"], ["ttreport", "spans", "--slowest", "2"],
                  ["ttreport", "intervals", r"event \d", "event", "--by", "any"],
                  ["ttmerge", "-f", "json"]], [binary], [text])


@pytest.mark.parametrize("arch", ["x86_64", "ppc64"])
def test_packed_hits(arch):
    binary, text = with_its_text("a", (FIXTURES / f"binary-packed-{arch}.bin").read_bytes())
    same_answers([["ttreport", "summary"], ["ttreport", "explain", "--between", "sys_en", "sys_ex"],
                  ["ttmerge", "-f", "json"]], [binary], [text])


def test_version_2():
    binary, text = with_its_text("a", busy())
    spans, *_ = same_answers(
        [["ttreport", "spans", "--json"], ["ttreport", "spans", "--failed"],
         ["ttreport", "summary", "--per-cpu"], ["ttreport", "summary", "-g", "ret=0|less=-1"],
         ["ttreport", "intervals", r"request (\d+)", r"reply (\d+)"],
         ["ttreport", "intervals", "sys_enter.*=read", "outer", "--since", "500", "--cpu", "0"],
         ["ttreport", "explain", "--call", "outer"], ["ttmerge", "-f", "json"]], [binary], [text])
    inner = json.loads(spans)["functions"]["inner"]
    assert (inner["calls"], inner["net_ns"]) == (29, 29 * 57_800)


def test_a_merge_of_hosts_in_any_mixture_of_formats():
    ours, theirs = with_its_text("a", busy()), with_its_text("b", busy("db2", 0.5))
    summary, *_ = same_answers(
        [["ttreport", "summary"], ["ttreport", "explain", "--call", "outer"],
         ["ttmerge", "-f", "json"]], *([ours[n], theirs[k]] for n, k in ((0, 0), (0, 1), (1, 1))))
    assert "[@db2] reply # pid=#" in summary


def test_a_field_by_its_name():
    for name in with_its_text("a", busy()):
        with Inputs() as inputs:
            events = columns.Events(Timeline(align(inputs.read(name), Wishes()), Selection()))
            switches, odd = events.named("sched_switch")[:2], events.named("odd")[:2]
            assert [list(events.field(key, switches)) for key in ("next_prio", "next_comm")] == [
                [112, 113], ["t:8", "t:7"]]
            assert [list(events.field(field, odd)) for field in ("less", "p", "no", "absent")] == [
                [0, -1], ["-ENOENT", 0], [None, None], [None, None]]


def answers(stream, *args):
    """From the binary trace, and from its text."""
    results = run_all([["ttreport", *args, "--json", name]
                       for name in with_its_text("a", stream.bytes())])
    return [json.loads(output) for output, _ in results]


def test_the_context_says_who_woke_a_task():
    stream = b.Stream()
    stream.switch(2, 7, "S", 8)
    stream.wake(50, 8, 7, context=b.IRQ)
    stream.switch(51, 8, "R", 7)
    stream.hit(60, "f", 7, by=b.FUNCTION, call=(59_000, SP))
    assert [each["cases"][0]["wakers"] for each in answers(stream, "explain")] == [
        [dict(pid=0, comm="an interrupt", ns=48_000)], [dict(pid=8, comm="t:8", ns=48_000)]]


def test_the_context_says_which_calls_ran_in_an_interrupt():
    stream = b.Stream()
    stream.hit(4, "on_our_stack", 7, by=b.FUNCTION, context=b.SOFTIRQ, call=(2000, SP - 512))
    stream.hit(6, "on_another", 7, by=b.FUNCTION, call=(1000, SP - 2**20))
    stream.hit(9, "f", 7, by=b.FUNCTION, call=(8000, SP))
    assert [[node["name"] for node in each["tree"][1:]] for each in answers(stream, "spans")] == [
        ["on_our_stack [interrupt]", "on_another"], ["on_our_stack", "on_another [interrupt]"]]


def test_a_function_is_not_the_tracepoint_of_its_name():
    stream = b.Stream()
    stream.switch(1, 0, "R", 7)
    stream.hit(5, "ipi_entry", 7, by=b.FUNCTION)
    stream.hit(8, "ipi_exit", 7, by=b.FUNCTION)
    stream.hit(9, "f", 7, by=b.FUNCTION, call=(7000, SP))
    assert [each["all"]["interrupted_ns"] for each in answers(stream, "explain")] == [0, 3000]


def test_an_error_that_is_printed_in_hex_is_a_failure():
    stream = b.Stream()
    for n, result in enumerate([5, -2, -4096, -2, -4095]):
        stream.hit(10 * n + 5, "f", 7, by=b.FUNCTION, call=(2000, SP), ret=(b.HEX, result))
    for each in answers(stream, "spans", "--failed"):
        assert [(way["error"], way["calls"]) for way in each["failed"]] == [("-2", 2), ("-4095", 1)]


def test_damage_is_named():
    data = busy()
    assert "incomplete: the file is cut off" in ttreport("summary", save("a", data[:-999])).stderr
    assert "a is damaged" in ttreport("summary", save("a", data[:-999] + b"x" + data[-998:]),
                                      status=1).stderr


@pytest.mark.parametrize("pattern", [
    "a", "1", "x=1", "x=0x1f", "^1 ", "0x", "=0x1f", "d e", "get", "^get.*x$", "f.*get", "get|=2",
    r"\b2\b", "ge?t 1", "(?i)GET", r"get (\d+)", "713", r"x=\d", "t:1", "2 x", ""])
def test_a_shape_decides_a_match_only_where_numbers_cannot(pattern):
    chance = random.Random(1)
    words = ["get", "gt", "x=1", "x=12", "x=0x1f", "1", "2", "0xad", "e", "x", "t:1", "t:2"]
    messages = [" ".join(chance.choices(words, k=3)) for _ in range(500)] + ["713"]
    timeline = timeline_of(messages)
    timeline.selection = Selection(grep=[re.compile(pattern)])
    events = columns.Events(timeline)
    assert events.messages(np.arange(events.size)) == list(filter(re.compile(pattern).search,
                                                                  messages))


@pytest.mark.parametrize("slope", [Fraction(1, 2), Fraction(2_445_390_001, 10**9)])
def test_columns_of_times_are_converted_exactly(slope):
    chance, origin = random.Random(1), 2**62
    step = Conversion([origin + 10**6, origin + 10**9], [5, 3 * 10**9 + 1], slope)
    times = [chance.randrange(10**chance.randrange(1, 18)) for _ in range(3000)]
    assert columns._convert(step, origin, np.array(times)).tolist() == [
        step(origin + time) - step(origin) for time in times]

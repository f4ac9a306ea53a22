# SPDX-License-Identifier: GPL-2.0
"""The fields that an event's message is parsed into."""

import sys

import pytest

from scripts.support import SCRIPTS, timeline_of

sys.path.insert(0, str(SCRIPTS))
from timetrace.events import Events  # noqa: E402
from timetrace.fields import Task  # noqa: E402
from timetrace.readers.message import parse as record  # noqa: E402


def test_return_hit():
    hit = record(r'[@db1] open pid=7 dur=1000 sp=0xf00 ret=-2 flags=0x41 '
                 r'name="a \" pid=9 stack=b\x09"'
                 ' long="c"... bad=(fault) at=f+0x4/0x20 stack=f+0x4/0x20 [ext4]<0xffff10<...')
    assert (hit.host, hit.name, hit.pid, hit.ns, hit.sp) == ("db1", "open", 7, 1000, 0xf00)
    assert hit.fields == dict(ret=-2, flags=0x41, name='a " pid=9 stack=b\t', long="c",
                              bad=None, at="f+0x4/0x20")
    assert hit.frames() == ["f"]


def test_string_that_mentions_a_stack_is_no_stack():
    hit = record('open pid=7 name="a stack=b"')
    assert (hit.fields, hit.frames(), hit.ns) == (dict(name="a stack=b"), [], None)


def test_frames_of_other_tools():
    sample = record("[perf] sh pid=9 cycles: stack=ff10 idle+0x2c ([kernel.kallsyms]) <- "
                    "1170 at(int) const+0x10 (/opt/a b) v.h:12 <- 11 [unknown] (/a) <- 12")
    assert sample.frames() == ["idle", "at(int) const", "a+0x11", "[unknown]+0x12"]
    hit = record("[perf] sh pid=9 probe:f: stack=" + sample.message.partition("stack=")[2])
    assert (hit.frames(), hit.is_sample) == (["idle", "at(int) const"], False)
    assert record("[ftrace] sh pid=9 <stack trace> stack=add <- f (ff10) <- <0040>").frames() == [
        "add", "f"]


@pytest.mark.parametrize("message, name, pid, arguments", [
    ("[ftrace] inst: Web 2 pid=9 sched_wakeup: comm=a pid=7", "sched_wakeup", 9,
     dict(comm="a", arg_pid=7)),
    ("[ftrace] sh pid=9 sys_read(fd: 3)", "sys_read()", 9, {"call": "read"}),
    ("[ftrace] sh pid=9 <stack trace>", "<stack trace>", 9, {}),
    ("[perf] a: b pid=9 250000   cpu-clock:u: ff10 f", "cpu-clock:u", 9,
     dict(kernel=0, period=250000)),
    ("[perf] :-1 pid=-1 sched:sched_wakeup: pid=7", "sched:sched_wakeup", None, dict(arg_pid=7)),
    ("[perf] sh sched:sched_wakeup: comm=a pid=7 prio=1", "sched:sched_wakeup", None,
     dict(comm="a", arg_pid=7, prio=1)),
    ("woke pid=7 after=010", "woke", 7, dict(after=10)),
    ("rapid=7", "rapid=7", None, dict(rapid=7))])
def test_the_task_is_not_confused_with_an_argument(message, name, pid, arguments):
    event = record(message)
    assert (event.name, event.pid, event.fields) == (name, pid, arguments)


def test_pid_0_is_another_task_on_each_cpu():
    events = Events(timeline_of(["a pid=0", "a pid=0", "a pid=5", "a pid=5"], cpus=2))
    assert [events.tasks[task] for task in events.task] == [
        Task("", 0, 0), Task("", 0, 1), Task("", 5, None), Task("", 5, None)]

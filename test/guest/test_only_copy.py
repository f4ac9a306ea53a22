# SPDX-License-Identifier: GPL-2.0
"""Nothing destroys the only copy of a trace, and a trace keeps its gaps and its start."""

import re

import pytest

from matrix import not_on_debug, not_on_own, on_debug
from measuring import WORK, assert_clean, in_background, load_with_target, saved
from probing import fields
from traces import CTL, Trace, ctl, read, read_file, status

pytestmark = not_on_debug

LAST = "/proc/timetrace_last"
OFF_AND_ON = f"sh -c 'echo off >{CTL}; echo on >{CTL}; echo count 1 3 >/proc/probe_target'"


@pytest.fixture
def loaded(guest):
    return load_with_target(guest)


def comments(text):
    return sorted(set(re.findall(r"^# (incomplete|task|cost|recording): ", text, re.M)))


def began(text):
    [ticks] = re.findall(r"^# recording: began=(\d+)$", text, re.M)
    return int(ticks)


@on_debug
@not_on_own     # a pipe holds more with larger pages
def test_a_trace_that_a_pipe_has_swallowed_can_still_be_read(loaded):
    marks = [f"line {n}" for n in range(1000)]
    ctl(loaded, *[f"mark {mark}" for mark in marks])
    loaded.sh("cat /proc/timetrace | (sleep 0.5; head -1)")
    assert read(loaded).messages == []
    assert read_file(loaded, LAST).messages == marks
    assert loaded.sh(f"stat -c %a {LAST}") == "400\n"

    # Nor does a partial read replace it; but a larger trace must not leave an older one there.
    ctl(loaded, *[f"mark {'x' * 80}"] * 900)
    loaded.sh("head -1 /proc/timetrace")
    assert read_file(loaded, LAST).messages == marks
    ctl(loaded, "resize 32768", *[f"mark {'x' * 200}"] * 1000)
    assert len(read(loaded).text) > 200_000 and loaded.sh(f"cat {LAST}") == ""


@on_debug
@pytest.mark.parametrize("second", ["tt record -o -", "tt record --stream -o - | tt print -"])
def test_a_failed_save_leaves_all_that_tt_knew_with_the_trace(loaded, second):
    first = loaded.run(f"tt record -o /dev/full -e sched -p p:pt_work -- {OFF_AND_ON}")
    assert first.status and "still in the kernel" in first.stderr
    assert loaded.run("tt record -o /dev/full").status
    result = loaded.run(second)
    assert comments(result.stdout) == ["cost", "incomplete", "recording", "task"]
    assert result.stdout.count("# incomplete: the main rings were switched off 1 time\n") == 1
    assert result.stderr.count("incomplete: the main rings were switched off") == 1
    assert_clean(loaded)


def test_a_stream_that_fails_leaves_them_too(loaded):
    loaded.sh("mkdir /tmp/small; mount -t tmpfs -o size=64k none /tmp/small")
    work = "sh -c 'echo count 1 9000 >/proc/probe_target; sleep 1'"
    result = loaded.run(f"tt record --stream -o /tmp/small/t -e sched -p p:pt_work -- {work}")
    loaded.sh("umount -l /tmp/small")
    assert result.status and "No space left" in result.stderr
    assert {"recording", "task"} <= set(comments(loaded.sh("tt record -o -")))


@pytest.mark.parametrize("how", ["-o -", "--stream -o /tmp/b"])
def test_the_file_marks_where_the_recording_began(loaded, how):
    ctl(loaded, "mark older")
    text = loaded.sh(f"tt record {how} -p p:pt_work -- {WORK}; [ ! -e /tmp/b ] || tt print /tmp/b")
    hits = [int(ticks) for ticks in re.findall(r"^(\d+) \S+ pt_work", text, re.M)]
    assert len(hits) == 3 and hits[0] > began(text) > read(loaded).events[0].ticks


def test_a_freeze_keeps_the_older_events_too(loaded):
    ctl(loaded, "mark older")
    in_background(loaded, "-p p:pt_work", f"{WORK}; echo freeze >{CTL}")
    assert saved(loaded) == ["older", *["pt_work"] * 3, "timetrace frozen"]


def test_a_tt_that_only_waits_for_the_trace_claims_no_start(loaded):
    ctl(loaded, "mark wanted")
    in_background(loaded, "", "kill $tt")
    assert saved(loaded)[0] == "wanted" and comments(loaded.get("/tmp/t").decode()) == []


def test_the_time_while_recording_was_off_is_marked(loaded):
    ctl(loaded, "off", "on", "mark a", "on", "off", "mark unseen", "on", "mark b")
    assert read(loaded).messages == ["a", "timetrace resumed", "b"]


def test_traces_name_their_boot(loaded):
    key = " boot=" + loaded.sh("cat /proc/sys/kernel/random/boot_id")
    loaded.sh(f"echo dump /tmp/d >{CTL}")
    stream = "tt record --stream -o - -- true | tt print -"
    for command in "cat /proc/timetrace", "cat /tmp/d", stream:
        assert loaded.sh(command).splitlines(True)[1].endswith(key)


def test_an_older_runs_files_are_set_aside(loaded):
    def record(times):
        work = f"for n in $(seq {times}); do {WORK}; until [ -e /tmp/o/t.$n ]; do :; done; done"
        return loaded.run("tt record -o /tmp/o/t --repeat 5 -p 'p:pt_work do freeze' -- sh",
                          stdin=work.replace("do :; done;", "do :; done; sleep 0.2;"))

    loaded.sh("mkdir /tmp/o; echo mine >/tmp/o/t.2026")
    record(2)
    second = loaded.get("/tmp/o/t.2")
    assert "renamed 3 files of an older run" in record(1).stderr
    assert loaded.sh("ls /tmp/o").split() == ["old-t", "old-t.1", "old-t.2", "t", "t.1", "t.2026"]
    assert loaded.get("/tmp/o/old-t.2") == second


@pytest.mark.parametrize("events", ["sched", "sched:sched_switch"])
def test_every_switch_is_in_the_trace(loaded, events):
    probe = "-e sched" if events == "sched" else "-p 't:sched_switch $fields'"
    trace = Trace(loaded.sh(f"taskset 1 tt record -o - {probe} -- sleep 0.05"))
    running, names = {}, set()
    for event in trace.events:
        if event.message.startswith("sched_switch"):
            switch = fields(event.message)
            assert running.get(event.cpu, switch["prev_pid"]) == switch["prev_pid"], event
            running[event.cpu] = switch["next_pid"]
            names.add(switch["prev_pid"])
    assert len(names) >= 3 and status(loaded)["offered"] == "0"


def test_a_second_rescue_destroys_nothing(loaded):
    assert loaded.run(f"tt record -b 8192 -o /dev/full -p p:pt_work -- {WORK}").status
    loaded.sh("tt record -o /tmp/t; cp /tmp/t /tmp/t.1")
    assert status(loaded)["events_per_cpu"] == "4096"
    assert "to old-t" in in_background(loaded, "", "kill $tt")
    assert saved(loaded, "/tmp/old-t") == saved(loaded, "/tmp/t.1") == \
        ["pt_work"] * 3 + ["timetrace frozen"]

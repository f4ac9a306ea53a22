# SPDX-License-Identifier: GPL-2.0
"""tt record."""

import re

import pytest

from matrix import every_arch, every_version
from measuring import refusal
from traces import CTL, PROBES, Trace, read, read_file, status, until

WORK = "sh -c 'echo count 1 3 >/proc/probe_target'"


@pytest.fixture
def loaded(guest):
    guest.insmod("timetrace", events_per_cpu=4096)
    guest.insmod("probe_target")
    return guest


def saved(guest, path="/tmp/t"):
    return [re.sub(r" (pid|dur|sp)=\w+", "", message)
            for message in read_file(guest, path).messages]


def assert_clean(guest):
    state = status(guest)
    assert (state["state"], state["offered"], guest.sh(f"cat {PROBES}")) == ("recording", "0", "")


@every_arch
@every_version
def test_a_command_is_recorded_and_others_probes_stay(loaded):
    loaded.sh(f"echo p:work pt_inner >{PROBES}")
    result = loaded.run(f"cd /tmp; tt record -p 'p:work pt_work i=$arg1:s32' -p r:pt_command "
                        f"-- {WORK}")
    assert (result.status, result.stdout) == (0, "")
    assert "saved 5 events to timetrace.tt; none was lost" in result.stderr
    assert saved(loaded, "/tmp/timetrace.tt") == ["work i=1", "work i=2", "work i=3", "pt_command",
                                                  "timetrace frozen"]
    assert loaded.sh("stat -c %a /tmp/timetrace.tt") == "600\n"
    loaded.sh(f"echo -:kprobes/work >{PROBES}")
    assert_clean(loaded)


@every_arch
def test_a_glob(loaded):
    loaded.sh("tt record -o /tmp/t -p 'r:probe_t*:pt_[mo]* if $duration > 0ns' -- "
              "sh -c 'echo chain >/proc/probe_target'")
    assert saved(loaded) == ["pt_middle", "pt_outer", "timetrace frozen"]
    assert_clean(loaded)


def test_a_glob_leaves_out_what_cannot_be_probed(loaded):
    result = loaded.run("tt record -o /tmp/t -p 'p:notify_di[e]' -- true")
    assert result.status == 1 and "allows no probe" in result.stderr
    result = loaded.run(f"tt record -o /tmp/t -p 'p:atomic_notifier_c* if $pid == 1' "
                        f"-- cat {PROBES}")
    assert result.status == 0 and re.search(r"left out 1 of \d functions", result.stderr)
    assert "_chain_register" in result.stdout and "_chain_unregister" in result.stdout
    assert "atomic_notifier_call_chain+" not in result.stdout
    assert_clean(loaded)


def test_a_bad_definition_runs_nothing_and_keeps_the_old_file(loaded):
    loaded.put("/tmp/t", "old")
    for definition, reason in [("p:nonesuch", "no such symbol"), ("p:x pt_work a=%zz", "column"),
                               ("r:nonesuch*", "no function"), ("p:pt_* a=%zz", "column")]:
        for output in ("/tmp/t", "/tmp/new"):
            assert reason in refusal(loaded, f"tt record -o {output} -p p:pt_inner "
                                             f"-p '{definition}' -- touch /tmp/ran")
    assert (loaded.sh("ls /tmp"), loaded.get("/tmp/t")) == ("t\n", b"old")
    assert_clean(loaded)


def in_background(guest, arguments, then):
    """Start tt record, and once it has its probe, do something. Returns its status and notes."""
    return guest.sh(f"""
        tt record -o /tmp/t {arguments} 2>/tmp/notes & tt=$!
        {until("grep -q recording /tmp/notes")}
        {then}
        wait $tt; echo $?; cat /tmp/notes""")


def test_it_waits_for_a_freeze(loaded):
    text = in_background(loaded, "-p 'p:w pt_work i=$arg1:s32 if i == 2 do freeze'", WORK)
    assert text.startswith("0\n")
    assert saved(loaded) == ["w i=2", "timetrace frozen"]
    assert_clean(loaded)


def test_waiting_makes_no_system_calls(loaded):
    in_background(loaded, "-p 'p:call vfs_read' -p 'p:call vfs_write'",
                  f"sleep 1; echo mark $tt >{CTL}; sleep 2; echo freeze >{CTL}")
    events = read_file(loaded, "/tmp/t").messages
    pid = next(event for event in events if event.isdigit())
    assert f"call pid={pid}" in events and f"call pid={pid}" not in events[events.index(pid):]


@pytest.mark.parametrize("command", ["", "-- sh -c 'echo recording >&2; exec sleep 1000'"])
def test_ctrl_c_saves(loaded, command):
    assert in_background(loaded, f"-p p:pt_work {command}", f"{WORK}; kill -INT $tt")[0] == "0"
    assert saved(loaded) == ["pt_work"] * 3 + ["timetrace frozen"]
    assert_clean(loaded)


def test_a_freeze_is_saved_while_the_command_runs_on(loaded):
    result = loaded.run(f"tt record -o /tmp/t -- sh -c 'echo freeze >{CTL}; "
                        f"{until('[ -s /tmp/t ]')}; exit 7'")
    assert result.status == 7 and "ended with status 7" in result.stderr
    assert saved(loaded) == ["timetrace frozen"]


def test_a_killed_tt_leaves_no_probe_and_keeps_the_events(loaded):
    in_background(loaded, "-p p:pt_work", f"{WORK}; kill -KILL $tt")
    loaded.sh(until(f"! grep -q . {PROBES}"))
    assert len(read(loaded).messages) == 3


@pytest.mark.parametrize("calls", [1, 4000])
def test_a_failed_save_does_not_cost_the_trace(loaded, calls):
    """The disk is full at the first write, which is also the last, or part of the way."""
    loaded.sh("mount -t tmpfs -o size=64k none /mnt")
    output = "/dev/full" if calls == 1 else "/mnt/t"
    text = refusal(loaded, f"tt record -o {output} -p p:pt_work -- "
                           f"taskset 1 sh -c 'echo count 1 {calls} >/proc/probe_target'")
    assert "No space left" in text and "still in the kernel" in text
    assert "has not been read" in refusal(loaded, "tt record -o /tmp/t -- true")
    loaded.put("/tmp/t", "an older and longer file\n" * 10000)
    loaded.sh("tt record -o /tmp/t")
    assert saved(loaded) == ["pt_work"] * calls + ["timetrace frozen"]
    assert b"older" not in loaded.get("/tmp/t")
    assert_clean(loaded)


def test_loss_is_reported_and_standard_output_has_only_the_trace(loaded):
    result = loaded.run("taskset 1 tt record -o - -p p:pt_work -- "
                        "sh -c 'echo noise; echo count 1 5000 >/proc/probe_target'")
    assert result.stdout.startswith("cpu_khz:") and "noise" in result.stderr
    lost = 5001 - len(Trace(result.stdout).messages)
    assert lost > 0 and f"{lost} overwritten" in result.stderr


def test_recording_that_is_off_or_held_is_refused(loaded):
    assert "has /proc/timetrace open" in refusal(loaded, "tt record -- true </proc/timetrace")
    loaded.sh(f"echo off >{CTL}")
    assert "echo on" in refusal(loaded, "tt record -- true")


@pytest.mark.kernels("x86_64-tiny")
def test_without_kprobes_only_probes_are_refused(guest):
    guest.insmod("timetrace")
    for verb in ["overhead", "sites kernel_clone", "record -o /tmp/t -p p:vfs_read"]:
        assert "CONFIG_KPROBES" in refusal(guest, f"tt {verb}")
    in_background(guest, "", f"echo mark x >{CTL}; echo freeze >{CTL}")
    assert saved(guest) == ["x", "timetrace frozen"]

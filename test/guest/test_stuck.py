# SPDX-License-Identifier: GPL-2.0
"""A kernel that lives on in trouble: a stuck CPU, and the reports of freeze_on."""

import pytest

from crashes import SPARE_CPU, from_client, spin
from lab import boot
from matrix import every_arch, every_version, slow_on
from traces import (CTL, PROBES, client, ctl, load, log_dumps, read, read_file, status, until,
                    wait_for_dumps)

FREEZE_ON = "/sys/module/timetrace/parameters/freeze_on"


@pytest.fixture(scope="module")
def machine(kernel):
    with boot(kernel, append=SPARE_CPU) as guest:
        guest.excuse_reports()
        yield guest


@pytest.fixture
def troubled(machine):
    load(machine)
    yield machine
    machine.sh(until("rmmod tt_client") + "; rmmod timetrace")


@every_arch
@every_version
@pytest.mark.parametrize("context", ["task", "lock"])
@slow_on("x86_64-6.1", "arm64-6.12", "x86_64-7.3", "x86_64-6.12")
def test_every_way_out_gets_past_a_stuck_cpu(troubled, context):
    pid = spin(troubled, context)
    ctl(troubled, "dump /tmp/stuck", "printk")
    (_, logged), = log_dumps(troubled.sh("dmesg"))
    refused = troubled.run(f"echo resize 64 >{CTL}")
    assert refused.status and "stuck" in status(troubled)["last_error"]

    for trace in read_file(troubled, "/tmp/stuck"), logged, read(troubled):
        assert trace.messages == ["last words 7"]
        gap, = trace.gaps()
        assert "CPU 1 is stuck" in gap

    troubled.sh(f"kill -9 {pid}; " + until(f"! grep -qs . /proc/{pid}/cmdline"))
    assert not read(troubled).gaps()


@slow_on("x86_64-6.12")
def test_no_code_is_patched_while_a_cpu_is_stuck(troubled):
    troubled.sh("tt record -e sched -p r:vfs_read -o /tmp/trace 2>/tmp/said & echo $! >/tmp/tt; " +
                until("grep -q recording /tmp/said"))
    pid = spin(troubled, "lock")
    troubled.sh("tt=$(cat /tmp/tt); kill $tt; " + until("! grep -qs . /proc/$tt/cmdline"))
    assert "CPU 1 is stuck" in read_file(troubled, "/tmp/trace").gaps()[0]
    for command in f"echo p vfs_write >{PROBES}", f"echo off >{CTL}", f"echo timediff 9 >{CTL}":
        assert troubled.run(command).status and "stuck" in status(troubled)["last_error"]

    troubled.sh(f"kill -9 {pid}; " + until("! grep -qsx timetrace_close /proc/*/comm"))
    assert troubled.sh(f"cat {PROBES}") == ""
    troubled.sh("tt record -o /dev/null -- true")


def test_a_read_that_waits_can_be_killed(troubled):
    pid = spin(troubled, "task")
    ctl(troubled, "mark kept")
    troubled.sh("cat /proc/timetrace >/tmp/cut & " + until("grep -q tt_quiesce /proc/$!/stack") +
                f"; kill -9 $!; wait; kill -9 {pid}")
    assert troubled.get("/tmp/cut") == b""
    assert read(troubled).messages == ["last words 7", "kept"]


def frozen_by(guest, kind, cause):
    """Only the report of that kind may freeze the trace, and it writes crash_file."""
    guest.sh(f"echo {kind} >{FREEZE_ON}; rm -f /tmp/report; "
             "echo /tmp/report >/sys/module/timetrace/parameters/crash_file")
    pid = cause()
    guest.sh(until(f"grep -q 'tt_freeze: yes' {CTL}") + (f"; kill -9 {pid}" if pid else ""))
    wait_for_dumps(guest)
    saved = read_file(guest, "/tmp/report")
    assert saved.messages[-2:] == [f"timetrace freeze_on={kind}", "timetrace frozen"]
    assert read(guest).messages == saved.messages
    return from_client(saved)


@every_arch
@every_version
def test_freeze_on_a_warning(troubled):
    client(troubled, "task warn 1")
    assert read(troubled).messages == ["last words 1", "too late"]
    assert frozen_by(troubled, "warn", lambda: client(troubled, "irq warn 2")) == ["last words 2"]

    client(troubled, "task warn 3")
    wait_for_dumps(troubled)
    assert [from_client(read_file(troubled, file)) for file in ("/tmp/report.old", "/tmp/report")
            ] == [["last words 2"], ["last words 3"]]


@every_version
@pytest.mark.parametrize("kind, setting, seconds", [
    ("lockup", "/proc/sys/kernel/watchdog_thresh", 1),
    ("rcu_stall", "/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout", 3)], ids=["soft", "rcu"])
@slow_on("x86_64-7.3", "x86_64-debug", "x86_64-6.1")
def test_freeze_on_a_cpu_that_spins(troubled, kind, setting, seconds):
    usual = troubled.sh(f"cat {setting}; echo {seconds} >{setting}")
    assert frozen_by(troubled, kind, lambda: spin(troubled, "task")) == ["last words 7"]
    troubled.sh(f"cat >{setting}", stdin=usual)


@every_version
def test_freeze_on_a_hung_task(troubled):
    troubled.sh("echo 1 >/proc/sys/kernel/hung_task_timeout_secs")
    assert frozen_by(troubled, "hung_task", lambda: client(troubled, "task hang 3")) == \
        ["last words 3"]
    troubled.sh("echo 120 >/proc/sys/kernel/hung_task_timeout_secs")


@every_version
def test_freeze_on_the_oom_killer(troubled):
    assert frozen_by(troubled, "oom", lambda: troubled.sh(
        "sleep 100 & echo 1000 >/proc/$!/oom_score_adj; echo f >/proc/sysrq-trigger")) == []


def test_freeze_on_takes_only_its_words_and_ignores_a_dump(troubled):
    troubled.sh(f"echo 'oom, warn' >{FREEZE_ON}")
    assert troubled.run(f"echo warn,lock >{FREEZE_ON}").status
    assert '"lock" is not warn' in troubled.sh("dmesg")
    assert troubled.sh(f"cat {FREEZE_ON}") == "warn,oom\n"

    ctl(troubled, "mark sh invoked oom-killer: or so it says", "printk")
    assert status(troubled)["state"] == "recording"

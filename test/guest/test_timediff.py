# SPDX-License-Identifier: GPL-2.0
"""The timediff command. Its figures are checked in test_overhead_figures.py."""

import re

import pytest

from matrix import every_arch
from measuring import HAMMER, KPROBES, OPTIMISING, refusal
from traces import CTL, PROBES, SYSCTL, read, status


def shape(guest):
    return [re.sub(r"0x[0-9a-f]+$", "N", message) for message in read(guest).messages]


def run_of(passes, mechanism):
    return [*["No probe Diff = N"] * passes, f"timediff: mechanism={mechanism}",
            *["Time Diff = N"] * passes]


@pytest.mark.kernels(*OPTIMISING)
def test_the_mechanism_follows_the_sysctl_at_once(guest):
    guest.insmod("timetrace")
    guest.sh("; ".join(f"echo {on} >{SYSCTL}; echo timediff 5 >{CTL}" for on in (0, 1, 1, 0)))
    assert shape(guest) == [event for mechanism in ("trap", "branch", "branch", "trap")
                            for event in run_of(5, mechanism)]
    assert "hex_to_bin" not in guest.sh(f"cat {KPROBES}")


@pytest.mark.kernels("arm64-*")
def test_arm64_has_the_trap(guest):
    guest.insmod("timetrace")
    guest.sh(f"echo timediff 5 >{CTL}")
    assert shape(guest) == run_of(5, "trap")


def test_the_largest_run_fills_the_ring_and_loses_nothing(guest):
    guest.insmod("timetrace", events_per_cpu=64)
    refusal(guest, f"echo timediff 32 >{CTL}")
    assert "too large for the ring; events_per_cpu=64 holds 31" in status(guest)["last_error"]
    assert status(guest)["offered"] == "0"
    guest.sh(f"echo timediff 31 >{CTL}")
    assert "shown=63 overwritten=0 trimmed=0" in guest.sh("cat /proc/timetrace")


@pytest.mark.parametrize("command, reason", [("freeze", "is frozen"), ("off", "is off")])
def test_refused_unless_recording(guest, command, reason):
    guest.insmod("timetrace")
    guest.sh(f"echo {command} >{CTL}")
    before = status(guest)
    assert "busy" in refusal(guest, f"echo timediff 5 >{CTL}")
    after = status(guest)
    assert reason in after["last_error"]
    assert after["offered"] == before["offered"]


@every_arch
def test_another_probe_at_the_site_is_refused_but_not_once_removed(guest):
    guest.insmod("timetrace")
    guest.sh(f"echo 'p:other hex_to_bin if $pid == 1' >{PROBES}")
    refusal(guest, f"echo timediff 5 >{CTL}")
    assert "another probe" in status(guest)["last_error"]
    assert status(guest)["offered"] == "0"
    # The removed probe's branch is still in the text when timediff begins.
    guest.sh(f"echo -:other >{PROBES}; echo timediff 5 >{CTL}")
    assert len(shape(guest)) == 11


def test_other_tasks_and_other_runs_add_no_events(guest):
    guest.insmod("timetrace")
    guest.sh(f"({HAMMER}) >/dev/null 2>&1 &")
    guest.sh(f"echo timediff 500 >{CTL} & first=$!; echo timediff 500 >{CTL} && wait $first")
    events = shape(guest)
    assert events == run_of(500, events[500].partition("=")[2]) * 2


def test_the_writer_keeps_its_affinity(guest):
    guest.insmod("timetrace")
    show = "grep Cpus_allowed_list /proc/$$/status"
    before, after = guest.sh(f"{show}; echo timediff 1 >{CTL}; {show}").splitlines()
    assert before == after and before.endswith("0-1")

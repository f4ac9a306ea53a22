# SPDX-License-Identifier: GPL-2.0
"""Recordings that run at the same time, tt save, and a recording that is left on."""

import re

import pytest

from lab import boot
from matrix import every_arch, not_on_debug, slow_on
from measuring import assert_clean, refusal, saved
from stress import flight_among_others
from traces import (CTL, client, client_script, ctl, end_recording, read, read_file, recordings,
                    start_recording, status, until)

WORK = "-p 'p:work pt_work n=$arg1:u32'"


def works(first, last):
    return [f"work n={n}" for n in range(first, last + 1)]


def test_nobody_takes_a_recordings_history(probing):
    guest = probing.guest
    ctl(guest, "mark before")
    start_recording(guest, "a", f"--name a {WORK}")
    start_recording(guest, "b", f"{WORK} -o /tmp/b")
    start_recording(guest, "c", "-p 'p:third pt_work n=$arg1:u32 if n == 3 do freeze' -o /tmp/c")
    ctl(guest, "mark during")
    probing.call("count 1 4")
    assert end_recording(guest, "c", None)[0] == 0
    assert saved(guest, "/tmp/c") == ["during", "third n=3", "timetrace frozen"]

    assert read(guest).messages == ["before", "during"]
    ctl(guest, "clear", "off")
    probing.call("count 5 5")
    ctl(guest, "on")
    guest.sh("tt save a -o /tmp/first")
    assert saved(guest, "/tmp/first") == ["during", *works(1, 5)]

    # It ends only the recording without a name, whose saving lifts it.
    ctl(guest, "freeze")
    assert end_recording(guest, "b", None)[0] == 0 and status(guest)["state"] == "recording"
    assert saved(guest, "/tmp/b") == ["during", *works(1, 5), "timetrace frozen"]
    probing.call("count 6 6")
    guest.sh("tt save a -o /tmp/second")
    second = read_file(guest, "/tmp/second")
    assert [m for m in saved(guest, "/tmp/second") if "work" in m] == works(1, 6)
    assert second.name == "a" and "switched off" in "".join(second.gaps())

    end_recording(guest, "a", "KILL")
    assert "no recording named a" in refusal(guest, "tt save a")
    assert_clean(guest)


@not_on_debug
def test_names_are_unique_and_the_ninth_is_refused(loaded):
    for n in range(8):
        start_recording(loaded, n, f"--name r{n}")
    assert "8 recordings already" in refusal(loaded, "tt record -- true")
    assert "named r3 is running already" in refusal(loaded, "tt record --name r3")
    assert len(recordings(loaded)) == 8 and "r7" in loaded.sh("tt status")
    end_recording(loaded, 3)
    loaded.sh("tt record -o /tmp/t -- true")


@every_arch
@slow_on("ppc64le-6.12", "arm64-6.12", "x86_64-6.12")
def test_a_flight_recorder_accounts_for_every_event(probing):
    flight_among_others(probing.guest, 9)


@pytest.mark.kernels("x86_64-6.12")
def test_it_saves_at_each_report_and_outlives_a_full_disk(kernel):
    with boot(kernel) as guest:
        guest.insmod("timetrace")
        guest.insmod("tt_client")
        guest.excuse_reports()
        guest.sh("mkdir /tmp/log; mount -t tmpfs -o size=64k tmpfs /tmp/log")
        guest.put("/tmp/conf", "\ufeff# as an editor saves it\r\n--freeze-on 'warn' \\\r\n"
                               '--repeat 0 --keep "2" # two\r\n')
        start_recording(guest, "f", "--name f -o /tmp/log/f --options /tmp/conf")

        def warn(n, outcome):
            ctl(guest, f"mark number {n}")
            guest.sh(client_script("task warn") + "; " +
                     until(f"[ $(grep -c -e 'tt: saved' -e 'not saved' /tmp/f.notes) = {n} ]"))
            guest.sh(until(f"grep -q '^recording: .*state=recording' {CTL}"))
            assert guest.sh("ls /tmp/log").split() == outcome

        warn(1, ["f.1"])
        warn(2, ["f.1", "f.2"])
        guest.sh("! cat /dev/zero >/tmp/log/full")
        warn(3, ["f.1", "f.2", "full"])
        guest.sh("rm /tmp/log/full")
        warn(4, ["f.2", "f.3"])
        assert {"number 3", "number 4"} < {*saved(guest, "/tmp/log/f.3")}
        assert "timetrace freeze_on=warn" in saved(guest, "/tmp/log/f.2")
        assert status(guest)["state"] == "recording"
        assert "the kind warn" in guest.sh("cat /tmp/*.notes")


@not_on_debug
def test_a_wrapped_flight_recorder_still_names_its_tasks(loaded):
    start_recording(loaded, "f", "--name f -b 256 -e flight")
    pid = loaded.sh("sh -c 'while usleep 1000; do :; done' >/dev/null 2>&1 & echo $!").strip()
    loaded.sh("dd if=/dev/zero of=/dev/null count=500 2>&1; tt save f -o /tmp/t")
    trace = read_file(loaded, "/tmp/t")
    assert trace.counts["overwritten"] and f'# task: pid={pid} comm="sh"' in trace.lines


@not_on_debug
def test_a_recording_has_the_events_of_kernel_code(loaded):
    loaded.insmod("tt_client")
    start_recording(loaded, "f", "--name f")
    client(loaded, "task count 3")
    assert re.findall(r"\] (.*)", loaded.sh("tt save f -o -")) == [f"event {n}" for n in range(3)]

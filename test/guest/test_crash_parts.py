# SPDX-License-Identifier: GPL-2.0
"""A crash's dump has every recording, by whatever way it leaves the machine."""

import re

import pytest

from crashes import ADDRESS, by_address, from_client, recover_parts
from lab import boot
from matrix import every_arch, slow_on
from traces import (client_script, ctl, end_recording, load, log_dumps, parts, start_recording,
                    wait_for_dumps)

EXPECTED = {"tt": ["in the main rings", "plain n=1", "plain n=2", "last words 5"],
            "flight": ["named n=1", "named n=2"], "idle": []}


def three_recordings(guest, **parameters):
    load(guest, **parameters)
    guest.insmod("probe_target")
    start_recording(guest, "a", "--name flight --cpus 0 -p 'p:named pt_work n=$arg1:u32'")
    ctl(guest, "mark in the main rings", "clear")
    start_recording(guest, "b", "-p 'p:plain pt_work n=$arg1:u32' -o /tmp/b")
    start_recording(guest, "c", "--name idle")
    guest.sh("taskset 1 sh -c 'echo count 1 2 >/proc/probe_target'")


def words(traces):
    assert next(iter(traces)).startswith("tt-")
    assert traces["flight"].text.count("# incomplete: only some CPUs were recorded: 0\n") == 1
    return {name.partition("-")[0]: [re.sub(r" pid=\d+", "", m) for m in from_client(trace)]
            for name, trace in traces.items()}


@every_arch
@slow_on("ppc64le-6.12", "arm64-6.12", "x86_64-debug")
def test_a_panic_in_the_log_in_a_memory_dump_and_in_ram(kernel, tmp_path):
    with boot(kernel, append=by_address(kernel)[0] + " panic=0") as guest:
        three_recordings(guest, crash_mem=ADDRESS)
        running = recover_parts(guest.dump(tmp_path / "dump"))
        assert words(running) == {**EXPECTED, "tt": EXPECTED["tt"][:-1]}

        log = guest.hang(client_script("irq panic 5", cpu=1), "end Kernel panic")
        assert words({trace.name: trace for _, trace in log_dumps(log)}) == EXPECTED
        dumped = recover_parts(guest.dump(tmp_path / "dump"))
        assert words(dumped) == EXPECTED and "# cost: name=named hits=2 " in dumped["flight"].text
        guest.reset()
        guest.insmod("timetrace", crash_mem=ADDRESS, crash_file="/tmp/t")
        assert words(parts(guest.sh("cat /tmp/t"))) == EXPECTED
    (tmp_path / "dump").unlink()


@pytest.mark.kernels("x86_64-6.12", "x86_64-debug")
@slow_on("x86_64-6.12")
def test_an_oops_in_its_file(kernel):
    """Its first words are a warning's, so the file is under way before all recordings stop."""
    with boot(kernel) as guest:
        three_recordings(guest, crash_file="/tmp/t", freeze_on="warn")
        guest.oops(client_script("task bug 5"))
        wait_for_dumps(guest)
        assert words(parts(guest.sh("cat /tmp/t"))) == EXPECTED
        assert end_recording(guest, "b", None)[0] == 0
        assert "named " in guest.sh("tt save flight -o -")

# SPDX-License-Identifier: GPL-2.0
"""rings_in_crash_mem: the trace outlives a reset, and damaged rings are never misread."""

import lzma
import random
import re
import struct
from pathlib import Path

import pytest

from crashes import ADDRESS, SPARE_CPU, after_reset, by_address, from_client, load_lasting, spin
from lab import boot
from matrix import STOCK, every_arch, slow_on
from traces import CTL, PROBES, client, client_script, ctl, read, read_file, status

FIXTURES = Path(__file__).parents[1] / "fixtures"
START, SIZE = 0x30000000, 256 << 10     # of the fixture's region
HEADER = SIZE - 4096


@every_arch
@slow_on("ppc64le-6.12", "arm64-6.12", "x86_64-debug")
def test_a_hang_and_a_reset_and_then_a_panic(kernel):
    with boot(kernel, append=f"{by_address(kernel)[0]} {SPARE_CPU}") as guest:
        load_lasting(guest)
        assert status(guest)["rings_in_crash_mem"] == "yes" and guest.sh("ls /tmp") == ""
        assert guest.run(f"echo resize 64 >{CTL}").status
        ctl(guest, "mark read already")
        boot_id = read(guest).about.partition(" boot=")[2]
        client(guest, "task count 5000")
        client(guest, "task pointers")
        guest.sh(f"echo 'p:open do_sys_openat2 name=+0($arg2):ustring do stack' >{PROBES}; "
                 f"taskset 1 cat /dev/null; echo '-:*' >{PROBES}")
        if kernel.name == STOCK:      # the rings move out for a hibernation, and back in
            guest.sh("echo freezer >/sys/power/pm_test; echo disk >/sys/power/state")
            assert status(guest)["rings_in_crash_mem"] == "yes"
        spin(guest, "lock")
        guest.reset()

        load_lasting(guest)
        trace = after_reset(guest)
        numbers = [int(m.split()[1]) for m in trace.messages if m.startswith("event ")]
        assert numbers == list(range(numbers[0], 5000)) and len(numbers) > 3000
        assert trace.messages[-1] == "last words 7" and "read already" not in trace.messages
        assert trace.about.endswith(boot_id) and not trace.lost() and "a reset" in trace.gaps()[0]
        # The kernel may have moved, and a module is no longer known.
        assert re.search(r'name="/dev/null" stack=do_sys_openat2\+.*<\w*sys_openat\+', trace.text)
        assert re.search(r"\] own 0x[0-9a-f]+\n", trace.text)

        guest.crash(client_script("task panic 8"))
        load_lasting(guest)
        assert from_client(read_file(guest, "/tmp/t")) == ["last words 8"]
        assert guest.sh("ls /tmp") == "t\n"


@pytest.fixture(scope="module")
def machine(kernel):
    with boot(kernel, append=f"memmap=1M${START:#x} iomem=relaxed") as guest:
        yield guest


def load_over(guest, contents, **parameters):
    guest.sh("rmmod timetrace 2>/dev/null; rm -f /tmp/*; dmesg -c")
    guest.sh(f"physmem {START}", stdin=contents)
    guest.insmod("timetrace", crash_mem=f"{SIZE}@{START:#x}", **parameters)
    return status(guest)["rings_in_crash_mem"]


def rings(offset=0, value=b""):
    data = lzma.decompress((FIXTURES / "rings-v1.img.xz").read_bytes())
    return data[:offset] + value + data[offset + len(value):]


@pytest.mark.kernels("x86_64-6.12", "x86_64-debug")
class TestStoredRings:
    """They are from a ppc64le guest, so no address has a name here."""

    def test_version_1_waits_for_a_file(self, machine):
        state = load_over(machine, rings(), rings_in_crash_mem=1, events_per_cpu=64)
        assert "earlier boot" in state
        ctl(machine, "mark meanwhile")
        machine.sh("echo /tmp/t >/sys/module/timetrace/parameters/crash_file")
        assert machine.sh("cat /tmp/t") == (FIXTURES / "rings-v1.tt").read_text()
        assert status(machine)["rings_in_crash_mem"] == "yes"
        assert read(machine).messages == ["meanwhile"]

    def test_one_header_is_enough_and_damage_to_both_is_reported(self, machine):
        first = rings().index(b"timetrace rings")
        for offset, value in (first, b"T"), (HEADER - 4096, random.Random(1).randbytes(8192)):
            load_over(machine, rings(offset, value), crash_file="/tmp/t")
            assert machine.sh("cat /tmp/t") == (FIXTURES / "rings-v1.tt").read_text()
        for offset, value, reason in [(16, b"\2", "unknown version"), (64, b"\1", "damaged"),
                                      (24, struct.pack("<Q", 1 << 40), "damaged")]:
            spoilt = rings(first + offset, value)[:HEADER] + rings(HEADER + offset, value)[HEADER:]
            assert reason in load_over(machine, spoilt, crash_file="/tmp/t")
            assert reason in machine.sh("dmesg") and machine.sh("ls /tmp") == ""

    def test_other_damage_only_loses_events(self, machine):
        text = (FIXTURES / "rings-v1.tt").read_text()
        ticks = int(re.search(r"(\d+) .* event 150", text)[1])
        slot = rings().index(struct.pack("<Q", ticks)) - 8
        for offset, value in [(rings().index(b"event %"), b"E"), (slot + 3, b"\x10"),
                              (slot, random.Random(1).randbytes(1024))]:
            load_over(machine, rings(offset, value), crash_file="/tmp/t")
            trace = after_reset(machine)
            assert trace.counts["torn"] and len(trace.events) > (0 if value == b"E" else 150), value
            assert "damaged" in machine.sh("dmesg")
            assert {line for line in trace.lines if line[0] != "#"} < set(text.splitlines())

    def test_rings_that_do_not_fit_are_refused(self, machine):
        machine.sh("rmmod timetrace 2>/dev/null; true")
        load = "insmod /lib/modules/timetrace.ko rings_in_crash_mem=1"
        for more, reason in (f"crash_mem={ADDRESS}", "a crash_mem of"), ("", "needs crash_mem"):
            assert machine.run(f"{load} {more}").status
            assert reason in machine.sh("dmesg -c")

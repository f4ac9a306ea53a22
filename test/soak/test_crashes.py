# SPDX-License-Identifier: GPL-2.0
"""A hundred crashes among busy writers, by every route and in every context."""

import pytest

from crashes import (after_reset, boot_with_kdump, by_address, crash, from_client, load_kdump,
                     load_lasting, recover, recovered, spoil_and_panic)
from lab import boot
from traces import client_script, load, log_dumps, read_file

WRITERS = "insmod /lib/modules/tt_stress.ko; sleep 0.1"


def panics(kernel, count):
    """The client's words for each panic, and its last event."""
    contexts = ["irq", "probe", "lock", "softirq", "task", *["nmi"] * (kernel.arch == "x86_64")]
    return [(f"{contexts[n % len(contexts)]} panic {n}", [f"last words {n}"]) for n in range(count)]


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
def test_fifteen_through_ram_and_the_log(kernel):
    append, crash_mem = by_address(kernel)
    with boot(kernel, append=append, parallel=kernel.arch == "ppc64le") as guest:
        load(guest, crash_mem=crash_mem, printk_events=32)
        for words, last in panics(kernel, 15):
            (_, logged), = crash(guest, words, WRITERS)
            load(guest, crash_mem=crash_mem, printk_events=32, crash_file="/tmp/trace")
            assert from_client(read_file(guest, "/tmp/trace")) == from_client(logged) == last


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12", "arm64-6.12")
def test_twenty_through_the_hypervisor(kernel, tmp_path):
    """RAM has the rings of all the earlier boots too. In half the panics the module has no say."""
    with boot(kernel, memory=512, append="panic=0") as guest:
        for n, (words, last) in enumerate(panics(kernel, 20)):
            load(guest, dump_on_crash=0, panic_first=n % 2)
            guest.hang(f"{WRITERS}; {client_script(words, cpu=1)}", "end Kernel panic")
            assert from_client(recover(guest.dump(tmp_path / "dump"))) == last
            guest.reset()
    (tmp_path / "dump").unlink()


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
def test_a_hundred_resets(kernel):
    """The button is pressed while one CPU writes, and the other spins after its last words."""
    with boot(kernel, append=by_address(kernel)[0], harsh=False) as guest:
        load_lasting(guest)
        for n in range(100):
            guest.hang("taskset 1 sh -c 'while :; do echo busy; done >/proc/timetrace_marker' & "
                       + client_script(f"lock spin {n}", cpu=1), "tt_client spins")
            guest.reset()
            load_lasting(guest)
            trace = after_reset(guest)
            assert [e.message for e in trace.events if e.cpu == 1][-1] == f"last words {n}"
            assert trace.counts["torn"] <= 1


def five_kdumps(kernel, **options):
    """Guests in their capture kernel, each with its last event.

    Each is new, since what earlier boots leave in RAM makes a dump too large to fetch.
    """
    for n, (words, last) in enumerate(panics(kernel, 5)):
        with boot_with_kdump(kernel, **options) as guest:
            load(guest, printk_events=32, panic_first=n % 2)
            load_kdump(guest)
            assert len(crash(guest, words, WRITERS)) == n % 2
            yield guest, last


@pytest.mark.kernels("x86_64-6.12")
def test_five_through_kdump_and_makedumpfile(kernel, tmp_path):
    for guest, last in five_kdumps(kernel):
        guest.sh("makedumpfile -c -d 31 /proc/vmcore /tmp/dump")
        (tmp_path / "dump").write_bytes(guest.get("/tmp/dump"))
        trace = recover(tmp_path / "dump")
        assert from_client(trace) == last
        assert recovered(guest.sh("tt-recover recover /proc/vmcore")).text == trace.text


@pytest.mark.kernels("ppc64le-6.12")
def test_five_through_kdump_and_a_plain_copy(kernel, tmp_path):
    """makedumpfile misreads this kernel's page flags, and leaves out pages that are in use."""
    disk = tmp_path / "disk"
    with open(disk, "wb") as file:
        file.truncate(2 << 30)
    for guest, last in five_kdumps(kernel, memory=2048, disk=disk):
        guest.sh("dd if=/proc/vmcore of=/dev/vda bs=1M conv=fsync")
        assert from_client(recover(disk)) == last
    disk.unlink()


@pytest.mark.kernels("x86_64-debug")
def test_spoilt_memory(kernel, tmp_path):
    with boot(kernel, memory=512, append="panic=0") as guest:
        for seed in range(2, 12):
            load(guest, events_per_cpu=1024, printk_events=2000)
            (_, logged), = log_dumps(spoil_and_panic(guest, seed))
            assert logged.events and recover(guest.dump(tmp_path / "dump")).events
            guest.reset()
    (tmp_path / "dump").unlink()

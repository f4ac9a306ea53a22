# SPDX-License-Identifier: GPL-2.0
"""Real oopses and panics. A reboot is slow, so each guest goes through several crashes."""

import pytest

from crashes import (boot_victim, by_address, by_name_if_possible, crash, from_client, from_disk,
                     new_disk, start)
from lab import boot
from matrix import every_arch, every_version
from scripts.support import merged
from traces import (PROBES, client, client_script, ctl, log_dumps, read, read_file, status, until,
                    wait_for_dumps)

TRAPS = "f=/proc/sys/debug/kprobes-optimization; [ ! -e $f ] || echo 0 >$f"
STRESS = "insmod /lib/modules/tt_stress.ko; sleep 1"


@pytest.fixture
def disk(tmp_path):
    return new_disk(tmp_path)


@pytest.fixture
def victim(kernel, disk):
    with boot_victim(kernel, disk, by_address(kernel)[0]) as guest:
        yield guest


@every_arch
@every_version
def test_an_oops_then_a_panic_among_writers(kernel, disk):
    append, crash_mem = by_name_if_possible(kernel)
    with boot_victim(kernel, disk, append) as victim:
        start(victim, crash_mem, crash_file="/mnt/oops")
        client(victim, "task count 1", cpu=1)
        client(victim, "task count 20000")
        (reason, logged), = log_dumps(victim.oops(client_script("task oops 1", cpu=1)))
        assert (reason, logged.messages[-2:]) == ("oops", ["last words 1", "timetrace frozen"])
        wait_for_dumps(victim)
        assert "BUG: " in victim.sh("dmesg") or "Unable to handle" in victim.sh("dmesg")
        assert status(victim)["state"] == "frozen"
        assert status(victim)["crash_mem"].startswith("empty")
        assert read(victim).lost() == {"overwritten": 20000 - 16384, "trimmed": 1}

        # The oops left tt_client's parameter locked, so the panic comes from the sysrq file. The
        # last event is a probe's: in the time of a system call, the writers can fill the rings.
        console = victim.crash(f"echo p:last sysrq_handle_crash do freeze >{PROBES}; {STRESS}; "
                               "taskset 2 sh -c 'echo c >/proc/sysrq-trigger'")
        (reason, logged), = log_dumps(console)
        assert reason == "panic" and logged.messages.count("timetrace frozen") == 1
        events, said = merged("-", stdin=console)
        assert events == logged.events and "cut off" not in said

        start(victim, crash_mem, crash_file="/mnt/panic")
        assert "recovered" in status(victim)["crash_mem"]
        victim.kill()
    untrimmed = from_disk(disk, "oops").messages
    assert (untrimmed[0], untrimmed[-3:-1]) == ("event 0", ["event 20000", "last words 1"])
    hit, = from_client(from_disk(disk, "panic"))
    assert hit.startswith("last pid=") and from_client(logged) == [hit]


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
def test_panics_in_hard_places(victim, disk):
    def crash_and_recover(name, words, before="", reason="panic"):
        (logged_reason, logged), = crash(victim, words, before)
        start(victim, crash_file=f"/mnt/{name}")
        trace = read_file(victim, f"/mnt/{name}")
        assert logged_reason == reason and set(logged.events) <= set(trace.events)
        return logged, trace

    start(victim)
    logged, trace = crash_and_recover("irq", "irq panic 1", STRESS)
    assert from_client(logged) == from_client(trace) == ["last words 1"]
    assert {event.cpu for event in logged.events} == {0, 1}
    assert len(trace.events) > 10000 and len(trace.text) > 1_000_000

    # In an x86 trap handler an oops is a panic. The log gets the trace once.
    words, reason = ("oops", "oops") if victim.kernel.arch == "x86_64" else ("panic", "panic")
    logged, trace = crash_and_recover("probe", f"probe {words} 2", TRAPS, reason)
    assert from_client(logged) == from_client(trace) == ["last words 2"]

    ctl(victim, "mark before the read")
    logged, trace = crash_and_recover("read", "irq panic 3", "exec 3</proc/timetrace; read x <&3")
    assert logged.messages == trace.messages == ["before the read"]
    assert trace.lost() == {"dropped": 2}

    # A stream takes nothing from the crash, and the crash's own index grows with the rings.
    ctl(victim, "resize 64")
    logged, trace = crash_and_recover("stream", "task panic 5", "\n".join([
        "tt record --stream -b 1024 -o /dev/null 2>/tmp/notes &",
        until("grep -q recording /tmp/notes"), client_script("task count 1000", cpu=1)]))
    assert from_client(trace) == [*(f"event {n}" for n in range(1000)), "last words 5"]

    # A pending file gets its own path, and a pending log dump is printed in any case.
    victim.sh("echo 0 >/sys/module/timetrace/parameters/dump_on_crash")
    assert crash(victim, "lock file+panic /mnt/asked") == []
    start(victim, crash_file="/mnt/not-this", dump_on_crash=0)
    assert "not-this" not in victim.sh("ls /mnt")
    logged, trace = crash_and_recover("torn", "lock tear+printk+panic 4")
    assert logged.messages == trace.messages == ["last words 4"]
    assert trace.lost() == {"torn": 1, "dropped": 2}

    victim.kill()
    assert from_disk(disk, "asked").messages == ["last words 0"]


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
def test_a_dump_is_whole_after_a_power_cut(victim, disk):
    start(victim)
    client(victim, "task count 16000")
    ctl(victim, "dump /mnt/command")
    client(victim, "probe file /mnt/call")
    wait_for_dumps(victim)

    victim.run("dd if=/dev/zero of=/mnt/filler bs=1M")
    assert victim.run("echo dump /mnt/full >/proc/timetrace_ctl").status
    assert "no space left" in status(victim)["last_error"]
    assert read(victim).messages[15999:16001] == ["event 15999", "last words 0"]

    victim.kill()
    assert len(from_disk(disk, "command").events) == 16000
    assert from_disk(disk, "call").messages[-1] == "last words 0"


@pytest.mark.kernels("x86_64-6.12")
def test_with_kdump_an_oops_reaches_the_log_and_ram(kernel, disk):
    memory, name = "crashkernel=256M memmap=1M$0x10000000", "1M@0x10000000"
    with boot(kernel, append=memory, disk=disk, programs=["kexec"], with_image=True) as guest:
        start(guest, crash_mem=name)
        assert status(guest)["kdump"] == "not loaded"
        # With no root file system the kdump kernel panics in its turn, which reboots the guest.
        guest.sh("kexec -p /boot/kernel --append='console=ttyS0 panic=-1 nr_cpus=1 reset_devices'")
        assert "crash_kexec_post_notifiers" in status(guest)["kdump"]

        console = guest.crash(client_script("irq oops 6"))
        (reason, logged), = log_dumps(console)
        assert (reason, from_client(logged)) == ("oops", ["last words 6"])
        assert "elfcorehdr=" in console[console.index("dump ends"):]
        start(guest, crash_mem=name, crash_file="/mnt/kdump")
        assert from_client(read_file(guest, "/mnt/kdump")) == ["last words 6"]

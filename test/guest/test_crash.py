# SPDX-License-Identifier: GPL-2.0
"""Real oopses and panics. A reboot is slow, so each guest goes through several crashes."""

import time

import pytest

from crashes import (STRESS, boot_victim, by_address, by_name_if_possible, crash, from_client,
                     from_disk, new_disk, recover, spoil_and_panic, start)
from lab import boot
from matrix import every_arch, every_version, slow_on
from scripts.support import merged
from traces import (PROBES, client, client_script, ctl, load, log_dumps, read, read_file, status,
                    until, wait_for_dumps)

TRAPS = "f=/proc/sys/debug/kprobes-optimization; [ ! -e $f ] || echo 0 >$f"


@pytest.fixture
def disk(tmp_path):
    return new_disk(tmp_path)


@pytest.fixture
def victim(kernel, disk):
    with boot_victim(kernel, disk, by_address(kernel)[0]) as guest:
        yield guest


@every_arch
@every_version
@slow_on("x86_64-6.1", "x86_64-7.3", "arm64-6.12", "ppc64le-6.12", "x86_64-6.12")
def test_an_oops_then_a_panic_among_writers(kernel, disk):
    append, crash_mem = by_name_if_possible(kernel)
    with boot_victim(kernel, disk, append) as victim:
        start(victim, crash_mem, crash_file="/mnt/oops")
        client(victim, "task count 1", cpu=1)
        client(victim, "task count 20000")
        (reason, logged), = log_dumps(victim.oops(client_script("task oops 1", cpu=1)))
        assert (reason, logged.messages[-2:]) == ("oops", ["last words 1", "timetrace frozen"])
        wait_for_dumps(victim)
        assert "Oops: " in victim.sh("dmesg")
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
@slow_on("*")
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
@slow_on("ppc64le-6.12")
def test_a_dump_is_whole_after_a_power_cut(victim, disk):
    start(victim)
    client(victim, "task count 16000")
    ctl(victim, "dump /mnt/command")
    client(victim, "probe file /mnt/call")
    wait_for_dumps(victim)

    victim.run("dd if=/dev/zero of=/mnt/filler bs=1M")
    for name in "full", "command":
        assert victim.run(f"echo dump /mnt/{name} >/proc/timetrace_ctl").status
        assert "no space left" in status(victim)["last_error"]
    assert ".timetrace" not in victim.sh("ls -a /mnt")
    assert read(victim).messages[15999:16001] == ["event 15999", "last words 0"]

    victim.kill()
    assert len(from_disk(disk, "command").events) == 16000
    assert from_disk(disk, "call").messages[-1] == "last words 0"


@pytest.mark.kernels("x86_64-6.12", "x86_64-7.3", "x86_64-6.1")
@slow_on("x86_64-6.1", "x86_64-7.3")
def test_a_panic_is_saved_once_and_before_pvpanic(kernel, disk):
    with boot(kernel, append=by_address(kernel)[0], disk=disk, modules=["pvpanic-pci"],
              qemu_args=["-device", "pvpanic-pci", "-action", "panic=pause"]) as guest:
        start(guest)
        assert "reaches timetrace first" in status(guest)["panic"]
        (reason, logged), = log_dumps(guest.hang(client_script("task panics 8"), "dump ends"))
        assert reason == "panic" and set(from_client(logged)) == {"last words 8"}
        while guest.monitor("query-status")["status"] != "guest-panicked":
            time.sleep(0.1)

        guest.reset()
        start(guest, crash_file="/mnt/pvpanic")
        assert read_file(guest, "/mnt/pvpanic").events == logged.events


@pytest.mark.kernels("x86_64-6.12", "x86_64-debug")
@slow_on("x86_64-6.12")
def test_spoilt_rings_and_schema_give_what_is_left(kernel, tmp_path):
    with boot(kernel, memory=512, append="panic=0") as guest:
        load(guest, events_per_cpu=1024, printk_events=2000)
        text = spoil_and_panic(guest, seed=1)
        for trace in log_dumps(text)[0][1], recover(guest.dump(tmp_path / "dump")):
            assert trace.counts["torn"] > 10 and len(trace.events) > 100
    (tmp_path / "dump").unlink()

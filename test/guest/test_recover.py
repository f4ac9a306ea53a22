# SPDX-License-Identifier: GPL-2.0
"""tt recover, on QEMU's dumps of guests and on kdump's."""

import re

import pytest

from crashes import (SPARE_CPU, boot_with_kdump, from_client, load_kdump, new_disk, recover,
                     recovered, spin, start, try_recover)
from lab import boot
from matrix import every_arch, every_version, slow_on
from traces import (PROBES, client, client_script, ctl, load, log_dumps, read, read_file, status,
                    until)


@pytest.fixture
def dump(tmp_path):
    yield tmp_path / "dump"
    (tmp_path / "dump").unlink(missing_ok=True)


def own_words(trace):
    return [message for message in from_client(trace) if " pid=" not in message]


@every_arch
@every_version
@slow_on("x86_64-6.1", "arm64-6.12", "x86_64-7.3", "x86_64-6.12")
def test_a_guest_that_runs_then_hangs_then_panics(kernel, dump):
    with boot(kernel, memory=512, append=f"{SPARE_CPU} panic=0") as guest:
        load(guest, keep_all=1)
        ctl(guest, "mark before the resize", "resize 4096")
        client(guest, "task count 5000")
        client(guest, "task pointers", cpu=1)
        guest.sh(f"echo 'p:open do_sys_openat2 name=+0($arg2):ustring do stack' >{PROBES}; "
                 f"taskset 2 cat /dev/null; echo '-:*' >{PROBES}")
        ctl(guest, "freeze")

        running, live = recover(guest.dump(dump)), read(guest)
        assert (running.about, running.counts) == (live.about, live.counts)
        assert running.clocks == live.clocks[:1] and "missed" in running.gaps()[0]
        # Only the kernel can hash a pointer.
        assert [ours for ours, its in zip(running.events, live.events) if ours != its] == \
            [event for event in running.events if event.message.endswith("|c")]
        assert "own count_up [tt_client]" in running.messages
        assert any('"/dev/null"' in message for message in running.messages)

        guest.sh("tt record -e work -p r:do_sys_openat2 2>/tmp/said & "
                 + until("grep -q recording /tmp/said"))
        cost = re.compile(r"^# cost: name=do_sys_openat2 (hits=[1-9]\d* missed=0 )?hit_ps=", re.M)
        spin(guest, "lock")
        hung = recover(guest.dump(dump))
        assert own_words(hung) == ["last words 7"] and not cost.search(hung.text)[1]

        guest.hang("echo mark the end >/proc/timetrace_ctl; echo c >/proc/sysrq-trigger",
                   "end Kernel panic")
        panicked = recover(guest.dump(dump))
        assert own_words(panicked) == ["last words 7", "the end"] and cost.search(panicked.text)[1]
        for line in '# task: pid=2 comm="kthreadd"', "# recording: began=":
            assert line in hung.text and line in panicked.text
        assert len(panicked.clocks) == 2 and not panicked.gaps()


@pytest.mark.kernels("x86_64-6.12")
@slow_on("*")
def test_old_rings_are_not_taken_for_live_ones(kernel, dump):
    with boot(kernel, memory=512) as guest:
        load(guest)
        ctl(guest, "mark the first load")
        guest.rmmod("tt_client", "timetrace")
        assert "has no trace" in try_recover(guest.dump(dump)).stderr

        load(guest)
        ctl(guest, "mark the first boot")
        guest.reset()
        refused = try_recover(guest.dump(dump))
        assert (refused.returncode, refused.stdout) == (1, ""), refused.stderr

        guest.sh("date -s 2001-01-01")
        load(guest)
        ctl(guest, "mark the second boot")
        second = recover(guest.dump(dump))
        assert (second.messages, second.gaps()) == (["the second boot"], [])


@pytest.mark.kernels("x86_64-6.12")
@slow_on("x86_64-6.12")
def test_a_panic_goes_to_the_log_to_ram_and_to_kdump(kernel, tmp_path, dump):
    region = "1M@0x10000000"
    with boot_with_kdump(kernel, "memmap=1M$0x10000000", disk=new_disk(tmp_path)) as guest:
        start(guest, region)
        assert status(guest)["kdump"] == "not loaded"
        load_kdump(guest)
        assert status(guest)["kdump"] == "loaded"
        client(guest, "task count 1000")

        (reason, logged), = log_dumps(guest.crash(client_script("irq panic 6", cpu=1)))
        assert (reason, from_client(logged)[-1]) == ("panic", "last words 6")

        whole = recovered(guest.sh("tt-recover recover /proc/vmcore"))
        assert from_client(whole) == [*(f"event {n}" for n in range(1000)), "last words 6"]
        guest.sh("makedumpfile -c -d 31 /proc/vmcore /tmp/dump")
        dump.write_bytes(guest.get("/tmp/dump"))
        assert recover(dump).text == whole.text

        guest.sh("makedumpfile --split --splitblock-size 1024 -c -d 31 /proc/vmcore /tmp/a /tmp/b")
        assert guest.sh("tt-recover recover /tmp/b /tmp/a") == whole.text
        assert "is missing; name all" in guest.run("tt-recover recover /tmp/a").stderr

        guest.crash("reboot -f")
        start(guest, region, crash_file="/mnt/kdump")
        assert read_file(guest, "/mnt/kdump").events == whole.events

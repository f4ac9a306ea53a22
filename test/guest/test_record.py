# SPDX-License-Identifier: GPL-2.0
"""What a client records is what comes out."""

import re

import pytest

from lab import boot
from matrix import every_arch, every_kernel, every_version
from traces import client, ctl, load, read, read_file, status


def events(first, last):
    return [f"event {n}" for n in range(first, last)]


@every_kernel
def test_header_and_merge(guest):
    load(guest)
    for cpu in 0, 1, 0:
        client(guest, "task count 2", cpu)
    trace = read(guest)
    assert [(e.cpu, e.message) for e in trace.events] == list(zip([0, 0, 1, 1, 0, 0], events(0, 6)))
    assert trace.lost() == {}
    assert trace.clocks[0]["ticks"] < trace.events[0].ticks
    assert trace.events[-1].ticks < trace.clocks[1]["ticks"]
    host, release, machine = guest.sh("uname -nrm").split()
    assert f"host={host} arch={machine} kernel={release} cpus=2 " in trace.about
    assert abs(trace.clocks[1]["real"] / 1e9 - int(guest.sh("date +%s"))) < 100


@every_arch
def test_the_rate_agrees_with_a_known_delay(guest):
    load(guest)
    # The host may hold the guest up between two clock readings; it will not do so every time.
    errors = []
    for _ in range(3):
        client(guest, "task delay 200")
        trace = read(guest)
        first, second = trace.events
        ns = int(second.message.split()[1]) - int(first.message.split()[1])
        assert ns > 190e6
        errors.append(abs((second.ticks - first.ticks) / trace.hz * 1e9 / ns - 1))
    assert min(errors) < 0.005
    assert trace.khz == round(trace.hz / 1000)
    if guest.kernel.arch == "ppc64le":
        assert trace.hz == 512_000_000


def test_overwriting_and_trimming(guest):
    load(guest, events_per_cpu=65)
    assert status(guest)["events_per_cpu"] == "128"

    def fill():
        client(guest, "task count 3", cpu=1)
        client(guest, "task count 200")
        client(guest, "task backdate 5")
        client(guest, "task count 2", cpu=1)

    fill()
    trace = read(guest)
    assert trace.messages == ["backdated"] + events(76, 205)
    assert trace.lost() == {"overwritten": 73, "trimmed": 3}

    guest.sh("echo 1 >/sys/module/timetrace/parameters/keep_all")
    fill()
    trace = read(guest)
    assert trace.messages == ["backdated"] + events(205, 208) + events(281, 410)
    assert trace.lines[4] == "# every CPU is complete from here"
    assert trace.lost() == {"overwritten": 73}


@every_arch
@every_version
def test_pointers_print_as_in_printk_and_outlive_their_module(guest):
    load(guest)
    wanted = client(guest, "task pointers").split("; ")
    assert client(guest, "task messages 1000").split("; ") == \
        wanted[:2] + ["own count_up [tt_client]"]
    assert client(guest, "task messages 10") == wanted[0][:9]
    guest.rmmod("tt_client")
    assert read(guest).messages == wanted[:2] + [wanted[2].replace("own ", "own 0x")]


@every_version
def test_events_outlive_their_module(guest):
    guest.insmod("timetrace")
    used = set()
    for _ in range(2):
        guest.insmod("tt_client", greet=1)
        guest.rmmod("tt_client")
        used.add(status(guest)["formats"])
    guest.insmod("tt_client")
    assert read(guest).messages == \
        2 * ["from an init function 1", "from an init section 2", "from an exit function 3"]
    assert len(used) == 1, "a reload took more room"


def test_unsafe_specifiers_follow_no_pointer(guest):
    load(guest)
    formats = ["%s %s %s %d", "%n %pI6 %pV %d", "%pd %pD4 %pUb %d", "%pOF %pfw %pa %d",
               "%*s %ph %d", "%pM %pE %pGp %d", "%jp %ls %pt %d"]
    for fmt in formats:
        client(guest, f"task format {fmt}")
    assert read(guest).messages == [re.sub(r"%\S+ ", "<?> ", fmt)[:-2] + "4" for fmt in formats]


@pytest.mark.kernels("x86_64-6.1", "x86_64-6.12", "x86_64-7.3", "ppc64le-6.12")
def test_integers_print_as_the_kernel_prints_them(guest):
    guest.insmod("timetrace", events_per_cpu=1 << 19)
    guest.insmod("tt_printf", values=6)
    assert int(guest.sh("cat /sys/module/tt_printf/parameters/cases")) == 32 * 25 * 26 * 6


def test_off_records_and_counts_nothing(guest):
    load(guest)
    ctl(guest, "mark before", "off", "mark unseen")
    client(guest, "task count 5")
    assert status(guest)["state"] == "off"
    ctl(guest, "on")
    client(guest, "task count 1")
    trace = read(guest)
    assert trace.messages == ["before", "timetrace resumed", "event 0"] and trace.lost() == {}


def test_a_cpu_that_goes_offline_keeps_its_events(guest):
    load(guest)
    client(guest, "task count 2", cpu=1)
    guest.sh("echo 0 >/sys/devices/system/cpu/cpu1/online")
    ctl(guest, "dump /tmp/t")
    assert read_file(guest, "/tmp/t").messages == events(0, 2)
    guest.rmmod("tt_client")
    guest.sh("echo 1 >/sys/devices/system/cpu/cpu1/online")
    guest.insmod("tt_client")
    client(guest, "task count 1", cpu=1)
    assert [(e.cpu, e.message) for e in read(guest).events] == \
        [(1, "event 0"), (1, "event 1"), (1, "event 0")]


def test_a_cpu_that_was_offline_at_load_has_a_ring(guest):
    guest.sh("echo 0 >/sys/devices/system/cpu/cpu1/online")
    load(guest)
    guest.sh("echo 1 >/sys/devices/system/cpu/cpu1/online")
    client(guest, "task count 1", cpu=1)
    assert [(e.cpu, e.message) for e in read(guest).events] == [(1, "event 0")]


@pytest.mark.kernels("x86_64-6.12")
def test_each_ring_is_on_its_own_node(kernel):
    numa = [word for n in (0, 1) for word in (
        "-object", f"memory-backend-ram,id=m{n},size=512M", "-numa", f"node,cpus={n},memdev=m{n}")]
    with boot(kernel, qemu_args=numa) as guest:
        # The list cannot name the caller, an init function that is gone, so the size tells.
        def nodes_of_16_mib_areas():
            return sorted(re.findall(r" pages=4096 .*?((?: N\d=\d+)+)",
                                     guest.sh("cat /proc/vmallocinfo")))

        assert nodes_of_16_mib_areas() == []
        guest.insmod("timetrace", events_per_cpu=1 << 19)
        assert nodes_of_16_mib_areas() == [" N0=4096", " N1=4096"]


@every_arch
def test_the_example_freezes_from_its_probe(guest):
    guest.insmod("timetrace")
    guest.insmod("tt_example")
    guest.sh("until grep -q 'offered: [3-9]' /proc/timetrace_ctl; do sleep 0.05; done; sync")
    assert status(guest)["tt_freeze"] == "yes"
    messages = read(guest).messages
    assert messages[0] == "example loaded" and messages[1].startswith("tick 1 is ")
    assert messages[-1] == "timetrace frozen"
    assert any(re.fullmatch(r"pid \d+ reached ksys_sync", message) for message in messages)

# SPDX-License-Identifier: GPL-2.0
"""No request takes the memory that the machine needs, however it is cut into writes."""

import re

import pytest

from lab import boot
from matrix import not_on_debug, slow_on
from measuring import refusal
from probing import Probing
from traces import CTL, status

pytestmark = not_on_debug

SHORTAGE = re.compile(r"needs? ([\d.]+) (\w)iB of memory, but ([\d.]+) (\w)iB is free")


def mebibytes(text):
    """The memory needed and the memory free, as a refusal gives them."""
    need, need_unit, free, free_unit = SHORTAGE.search(text).groups()
    scale = {"K": 1 / 1024, "M": 1, "G": 1024}
    return float(need) * scale[need_unit], float(free) * scale[free_unit]


def available(guest):
    return int(guest.sh("grep MemAvailable /proc/meminfo").split()[1]) / 1024


def unused(guest):
    """With the free pages that the CPUs keep for themselves, which can be a tenth of all."""
    pages = sum(map(int, re.findall(r"count: +(\d+)", guest.sh("cat /proc/zoneinfo"))))
    return available(guest) + pages / (16 if guest.kernel.arch == "ppc64le" else 256)


def assert_unharmed(guest):
    assert guest.sh("pidof bystander") and "Out of memory" not in guest.sh("dmesg")


@pytest.mark.kernels("x86_64-6.12", "x86_64-6.1", "ppc64le-6.12")
@slow_on("x86_64-6.1", "ppc64le-6.12")
def test_a_small_machine_and_its_bystander_survive(kernel):
    with boot(kernel, memory=512 if kernel.arch == "ppc64le" else 256, modules=["ext4"]) as guest:
        probing = Probing(guest)
        guest.sh("bystander 40")
        lines = guest.sh("tt resolve 'r4096:ext4_*'").splitlines()
        at_first = available(guest)

        need, free = mebibytes(probing.refusal(*lines))
        assert need > free / 2 and abs(free - at_first) < 8 and not probing.listing()
        for probes in "'r4096:ext4_*'", "'r:* $arg* $retval'":
            said = refusal(guest, f"tt record -F -o /tmp/t -p {probes} -- touch /tmp/ran")
            assert mebibytes(said)[0] > at_first / 2 and not probing.listing()
        assert guest.run("ls /tmp/t || ls /tmp/ran").status

        # One by one they fit up to the same limit, and each weighs what was said.
        before = unused(guest)
        taken = len(probing.offer(lines[:int(len(lines) * 0.7 * free / need)]))
        used = before - unused(guest)
        assert SHORTAGE.search(probing.status()["last_error"])
        assert before * 0.3 < used < before * 0.55
        assert used == pytest.approx(taken * need / len(lines), rel=0.25)

        # The rings draw on the same budget.
        assert guest.run(f"echo resize 131072 >{CTL}").status
        assert SHORTAGE.search(probing.status()["last_error"])
        probing.write("-:*")
        probing.wait_for(f"echo resize 131072 >{CTL}")
        assert_unharmed(guest)

        # What tt takes to expand a glob must not wake the OOM killer either.
        guest.sh(f"bystander {int(available(guest)) - 20}")
        said = refusal(guest, "tt record -o /tmp/t -p 'r:* $arg* $retval' -- true")
        assert "memory" in said and "is free" in said
        assert_unharmed(guest)


def test_a_trace_is_saved_with_its_notes_when_others_have_taken_the_memory(kernel):
    with boot(kernel, memory=256) as guest:
        guest.insmod("timetrace", events_per_cpu=524288)
        guest.sh(f"bystander {int(available(guest)) - 30}")
        assert guest.run(f"echo resize 1048576 >{CTL}").status
        guest.run(f"tt record -o /tmp/t -- sh -c 'echo off >{CTL}; echo on >{CTL}'")
        assert "# incomplete: the main rings were switched off" in guest.sh("cat /tmp/t")
        assert_unharmed(guest)


@pytest.mark.kernels("ppc64le-6.12")
@slow_on("*")
def test_the_pools_of_all_possible_cpus_are_counted(kernel):
    with boot(kernel, maxcpus=256) as guest:
        guest.sh("bystander 40")
        assert guest.run("insmod /lib/modules/timetrace.ko events_per_cpu=65536").status
        assert mebibytes(guest.sh("dmesg"))[0] == 640

        probing = Probing(guest, events_per_cpu=256)
        lines = [f"r4096:p{n} pt_work" for n in range(60)]
        need, _ = mebibytes(probing.refusal(*lines))
        assert not probing.listing()
        before = available(guest)
        taken = len(probing.offer(lines))
        assert 5 < taken < 40
        assert before - available(guest) == pytest.approx(taken * need / len(lines), rel=0.15)
        assert len(probing.hits("count 1 1")) == taken

        # An fprobe has such a pool too.
        assert mebibytes(probing.refusal("r:f vfs_fsync"))[0] > 15
        assert_unharmed(guest)


def test_each_writer_reads_its_own_reason_and_then_the_latest(loaded):
    assert re.findall(r'last_error: unknown command "(\w+)"', loaded.sh("two_writers")) == \
        ["mine", "theirs"]
    assert "theirs" in status(loaded)["last_error"]

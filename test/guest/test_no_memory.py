# SPDX-License-Identifier: GPL-2.0
"""Each of the module's allocations fails in turn: no harm, no leak, and no event lost."""

import re
import subprocess
from itertools import count

import pytest

from lab import boot
from lab.host import BUILD
from probing import Probing
from traces import CTL, PRIVATE, PROBES, client_script, ctl, read, status

NTH = "/sys/module/tt_fail/parameters/nth"


def allocators(kernel):
    """The functions that the module imports and that return new memory or NULL."""
    imports = subprocess.run(["nm", "-u", BUILD / kernel.name / "timetrace.ko"], check=True,
                             capture_output=True, text=True).stdout
    return re.findall(
        r"U (\w*(?:malloc(?!_caches|_to_|_base)|pcpu_alloc|alloc_workqueue|proc_create|dup)\w*)",
        imports)


def in_turn(guest, script, check):
    """Run the script with its first allocation failing, then its second, until none is left."""
    for n in count(1):
        result = guest.run(f"echo {n} >{NTH}; {script}")
        if int(guest.sh(f"cat {NTH}; echo 0 >{NTH}")):
            assert result.status == 0 and n > 1, result
            return
        check(result)


def fail_loading(guest):
    def said_so(result):
        if result.status:
            assert "timetrace: not loaded: out of memory" in guest.sh("dmesg -c")
        else:
            assert "a memory dump will not name the functions of" in guest.sh("dmesg -c")
            guest.rmmod("timetrace")
        assert "timetrace" not in guest.sh("ls /proc")

    guest.insmod("tt_fail", allocators=",".join(allocators(guest.kernel)))
    in_turn(guest, "load_module /lib/modules/timetrace.ko", said_so)


def fail_using(guest):
    def nothing_lost(result):
        assert (status(guest)["state"], status(guest)["offered"]) == ("recording", "1")

    def refused(result):
        assert result.status and "Cannot allocate memory" in result.stderr, result
        nothing_lost(result)

    def no_messages(result):
        assert result.stdout == "-12"
        nothing_lost(result)

    def refused_or_placed(result):
        """Short of memory for a short cut to the site, the module takes the long way."""
        assert ("r:slow vfs_fsync" in guest.sh(f"cat {PROBES}")) == (result.status == 0)
        if result.status:
            refused(result)
        else:
            guest.sh(f"echo -:slow >{PROBES}")

    guest.insmod("tt_client")
    ctl(guest, "mark precious")

    in_turn(guest, "head -1 /proc/timetrace", refused)
    in_turn(guest, f"echo dump /tmp/t >{CTL}", refused)
    in_turn(guest, f"echo printk >{CTL}", nothing_lost)
    in_turn(guest, client_script("task messages 100"), no_messages)
    in_turn(guest, "echo 'r:slow vfs_fsync ret=$retval if $duration > 1s do dump=/tmp/t,stack' "
                   f">{PROBES}", refused_or_placed)
    in_turn(guest, f"echo resize 64 >{CTL}", refused)
    in_turn(guest, f"ask claim open_stream 3<>{PRIVATE}", nothing_lost)
    in_turn(guest, "tt sites hex_to_bin", nothing_lost)
    assert read(guest).messages == ["precious"]
    guest.rmmod("tt_client", "timetrace")


@pytest.mark.kernels("x86_64-6.12")
def test_every_allocation_at_load_may_fail(guest):
    fail_loading(guest)


@pytest.mark.kernels("x86_64-debug")
def test_every_allocation_may_fail_without_a_leak(kernel):
    with boot(kernel, append="kmemleak=on") as guest:
        fail_loading(guest)
        fail_using(guest)
        # kmemleak reports nothing younger than five seconds, or changed since its last scan.
        assert guest.sh("cd /sys/kernel/debug; echo scan >kmemleak; sleep 6; echo scan >kmemleak; "
                        "cat kmemleak") == ""


@pytest.mark.kernels("x86_64-debug")
def test_the_kernels_own_allocations_for_a_probe_may_fail(kernel):
    line = "r:x pt_work a=$arg1:u8 c=$comm if a > 1 do stack"
    with boot(kernel) as guest:
        probing = Probing(guest)
        guest.sh("cd /sys/kernel/debug; for f in failslab fail_page_alloc; do "
                 "echo 0 >$f/verbose; echo N >$f/ignore-gfp-wait; done")
        failures = 0
        for nth in range(1, 200):
            code, left = guest.sh(
                f"exec 3>{PROBES} 4>/proc/self/fail-nth; line='{line}'; echo {nth} >&4; "
                'echo "$line" >&3; s=$?; read -r left </proc/self/fail-nth; echo 0 >&4; '
                "echo $s ${left:-late}").split()    # "late": the fault struck the read
            assert probing.definitions() == [line] * (code == "0")
            assert len(probing.hits("count 1 2")) == (code == "0")
            probing.write("-:*")
            failures += code != "0"
            if left != "0":
                break
        assert code == "0" and failures >= 8
        guest.rmmod("timetrace")

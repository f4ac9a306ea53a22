# SPDX-License-Identifier: GPL-2.0
"""The lab itself: every other guest test is only as good as its power to fail."""

import random
import re
import subprocess
import time

import pytest

from lab import CommandError, KernelError, boot
from lab.host import LAB
from lab.shared import SharedGuest
from matrix import every_kernel, slow_on

stock = pytest.mark.kernels("x86_64-6.12")

HARSHNESS = "cat /sys/devices/system/cpu/vulnerabilities/retbleed /sys/kernel/debug/sched/preempt"
PLAIN = "Not affected\nnone (voluntary) full \n"


def fault(how):
    return f"insmod /lib/modules/lab_fault.ko; echo {how} >/sys/module/lab_fault/parameters/do"


@every_kernel
def test_a_command_gives_its_status_and_both_streams(guest):
    result = guest.run("cat; echo err >&2; exit 3", stdin="in")
    assert (result.status, result.stdout, result.stderr) == (3, "in", "err\n")
    with pytest.raises(CommandError, match="status 1\n.*No such file"):
        guest.sh("cat /nothing")


def test_megabytes_of_any_bytes_pass_both_ways(guest):
    data = random.Random(1).randbytes(4 << 20)
    guest.put("/tmp/a dir/it's", data)
    assert guest.get("/tmp/a dir/it's") == data


def test_a_background_job_outlives_its_command(guest):
    pid = guest.sh("sleep 1000 & echo $!").strip()
    assert guest.run(f"kill {pid}").status == 0


def test_there_is_an_ordinary_user(guest):
    assert guest.sh("su user -c 'id -u'") == "1000\n"


def test_the_guest_clock_does_not_run_fast(guest):
    """It would if the guest took its counter for slower than it is, as it can on a busy host."""
    times = []
    for script in ("cat /proc/uptime", "sleep 2; cat /proc/uptime"):
        times.append((time.monotonic(), float(guest.sh(script).split()[0]), time.monotonic()))
    (asked, start, _), (_, end, answered) = times
    assert 0.98 * (end - start) <= answered - asked


@stock
def test_the_usual_guest_has_return_thunks_and_full_preemption(guest):
    assert re.search(r"return thunk.*\n.*\(full\)", guest.sh(HARSHNESS))


@stock
@slow_on("*")
def test_a_guest_that_counts_instructions_has_neither(kernel):
    with boot(kernel, cpus=1, icount=True) as guest:
        assert guest.sh(HARSHNESS) == PLAIN


@stock
def test_a_host_that_is_not_debian_is_told_what_it_needs(guest):
    guest.put("/tmp/need", (LAB / "need").read_bytes(), mode=0o755)
    result = guest.run("/tmp/need qemu-system-ppc cpio")
    assert result.status == 1
    assert "needs Debian 12 or 13" in result.stderr and "test/lab/in-debian" in result.stderr


@stock
@slow_on("*")
def test_a_warning_fails_and_shows_the_console(kernel):
    with pytest.raises(KernelError, match="(?s)WARNING.*console.*asked to warn.*misbehave"):
        with boot(kernel) as guest:
            guest.run(fault("warn"))


@stock
def test_a_warning_fails_though_the_console_is_silenced(kernel):
    with pytest.raises(KernelError, match="(?s)tainted.*misbehave"):
        with boot(kernel) as guest:
            guest.run("dmesg -n 1; " + fault("warn"))


@stock
def test_an_oops_fails_unless_it_is_expected(kernel):
    with boot(kernel) as guest:
        assert "misbehave" in guest.oops(fault("oops"))
        assert guest.sh("echo alive") == "alive\n"
        assert "Kernel panic" in guest.crash("echo c >/proc/sysrq-trigger")
        assert "lab_fault" not in guest.loaded_modules()
        with pytest.raises(KernelError, match="(?s)NULL pointer.*console.*misbehave"):
            guest.run(fault("oops"))


@stock
def test_a_hang_fails_and_shows_the_console(kernel):
    with boot(kernel) as guest:
        guest.sh("echo last words >/dev/kmsg")
        with pytest.raises(KernelError, match="(?s)hung.*console.*last words"):
            guest.run(fault("hang"), timeout=2)


@stock
@slow_on("*")
def test_a_shared_guest_is_tidied_and_replaced_after_a_panic(kernel):
    shared = SharedGuest()
    try:
        guest = shared.acquire(kernel)
        guest.insmod("lab_fault")
        guest.sh("touch /tmp/litter; echo 0 >/proc/sys/debug/kprobes-optimization; sleep 999 &")
        shared.release()
        assert shared.acquire(kernel) is guest
        assert "lab_fault" not in guest.loaded_modules()
        assert guest.sh("ls /tmp; pidof sleep; cat /proc/sys/debug/kprobes-optimization") == "1\n"
        with pytest.raises(KernelError, match="(?s)panicked.*console.*sysrq"):
            guest.run("echo c >/proc/sysrq-trigger")
        shared.release()
        assert shared.acquire(kernel).sh("echo new") == "new\n"
    finally:
        shared.close()


@stock
def test_the_command_line_runs_a_script(kernel):
    done = subprocess.run([LAB / "lab", "run", "--no-harsh", kernel.name, "-"],
                          input=f"{HARSHNESS}; exit 7", text=True, stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (7, PLAIN)


@stock
@slow_on("*")
def test_programs_of_two_releases_run_side_by_side(kernel):
    with boot(kernel, programs=["makedumpfile", "strace", "trace-cmd"]) as guest:
        assert "version" in guest.sh("makedumpfile -v")
        assert "execve(" in guest.sh("strace true 2>&1")
        assert "sched:sched_switch" in guest.sh("trace-cmd list -e sched_switch")

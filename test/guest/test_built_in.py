# SPDX-License-Identifier: GPL-2.0
"""timetrace built into a kernel whose kernel_clone() was patched by test/lab/config/fork.sed."""

import re
import subprocess
from statistics import median

import pytest

from lab import boot
from lab.host import CHECKOUT

FORKS = 50


def time_diffs(guest):
    """The ticks, and the site, of each fork in a fresh trace."""
    trace = guest.sh(f"echo clear >/proc/timetrace_ctl; for i in $(seq {FORKS}); do (:); done; "
                     "cat /proc/timetrace")
    events = re.findall(r"\] Time Diff = (0x\w+) at (kernel_clone\+0x\w+)", trace)
    assert len(events) >= FORKS
    return median(int(ticks, 16) for ticks, _ in events), events[0][1]


@pytest.mark.kernels("x86_64-builtin")
def test_the_2016_experiment(kernel):
    with boot(kernel, cpus=1, icount=True) as guest:
        bare, site = time_diffs(guest)
        guest.sh(f"echo p:site {site} >/proc/timetrace_probes")
        cost = {}
        for setting, mechanism in enumerate(["trap", "branch"]):
            guest.sh(f"echo {setting} >/proc/sys/debug/kprobes-optimization; "
                     f"until grep -q mechanism={mechanism} /proc/timetrace_probes; "
                     "do sleep 1; done")
            cost[mechanism] = time_diffs(guest)[0] - bare
    print(f"guest instructions at {site}: {bare} with no probe, and {cost} more")
    assert cost["trap"] > cost["branch"] > bare


@pytest.mark.kernels("x86_64-builtin")
def test_recording_before_timetrace_has_started_is_harmless(kernel):
    """The first two tasks are forked before any initcall runs, so they recorded into nothing."""
    with boot(kernel, append="timetrace.events_per_cpu=4096") as guest:
        assert guest.loaded_modules() == []
        assert guest.sh("cat /sys/module/timetrace/parameters/events_per_cpu") == "4096\n"
        # The last process ID counts the forks since the boot.
        trace, forks = guest.sh("cat /proc/timetrace; read -r a a a a pid </proc/loadavg; "
                                "echo $pid").rsplit(maxsplit=1)
    assert " overwritten=0 trimmed=0 dropped=0 torn=0 " in trace
    assert 0 < trace.count("] Time Diff = ") <= int(forks) - 2


@pytest.mark.kernels("x86_64-builtin")
def test_lockdown_refuses_an_address_for_crash_mem(kernel):
    """Only built in can this be tried: lockdown lets no unsigned module load."""
    with boot(kernel, append="lockdown=integrity memmap=1M$0x30000000 "
                             "timetrace.crash_mem=1M@0x30000000") as guest:
        assert "crash_mem=1M@0x30000000: the kernel is locked down" in guest.console()
        assert "timetrace" not in guest.sh("cat /proc/iomem")


def add_to(tree):
    return subprocess.run([CHECKOUT / "add-to-kernel", tree], capture_output=True, text=True)


def contents(tree):
    return {file: file.read_bytes() for file in tree.rglob("*") if file.is_file()}


def test_adding_twice_is_adding_once(tmp_path):
    tree = tmp_path / "my linux"
    for name, text in {"lib/Kconfig.debug": 'source "kernel/trace/Kconfig"\n',
                       "kernel/Makefile": ""}.items():
        (tree / name).parent.mkdir(parents=True)
        (tree / name).write_text(text)
    assert add_to(tree).returncode == 0
    once = contents(tree)
    assert once[tree / "kernel/timetrace/timetrace.h"] == (CHECKOUT / "timetrace.h").read_bytes()
    assert add_to(tree).returncode == 0
    assert contents(tree) == once


def test_a_directory_that_is_no_kernel_is_left_alone(tmp_path):
    done = add_to(tmp_path)
    assert done.returncode == 1 and "not the top of a kernel's source tree" in done.stderr
    assert list(tmp_path.iterdir()) == []

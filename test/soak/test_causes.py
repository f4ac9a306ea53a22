# SPDX-License-Identifier: GPL-2.0
"""As test/guest/test_explain.py, for ppc64le, other tools' events, and a real file system."""

import subprocess

import pytest

from culprits import CULPRITS, DELAY_NS, PARTS, check_cause, check_net_time, counting_guest, report
from lab import boot

EVENTS = ("sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup_new",
          "irq:irq_handler_entry", "irq:irq_handler_exit", "kprobes:begins", "kprobes:ends")

on_x86 = pytest.mark.kernels("x86_64-6.12")


@pytest.mark.kernels("ppc64le-6.12")
def test_net_time_is_the_time_without_probes(kernel):
    with counting_guest(kernel) as guest:
        check_net_time(guest, 16)
        check_net_time(guest, 200)


@pytest.fixture(scope="module")
def with_kprobes(kernel):
    with counting_guest(kernel, programs=["perf", "trace-cmd"]) as guest:
        guest.sh("printf '%s\\n' 'p:begins culprits:victim' 'r:ends culprits:victim' "
                 ">/sys/kernel/tracing/kprobe_events")
        # Both tools read every kernel symbol at each start, which takes long under emulation.
        guest.sh("head -n 100 /proc/kallsyms >/tmp/few && mount --bind /tmp/few /proc/kallsyms")
        yield guest


@on_x86
@pytest.mark.parametrize("tool", ["trace-cmd record", "perf record -q --no-bpf-event -N -B -a"])
def test_planted_causes_in_another_tools_events(with_kprobes, tool):
    commands = "; ".join(f"echo {DELAY_NS // 1000} >{CULPRITS}/{culprit}"
                         for culprit in ("holder", "hog", "storm"))
    with_kprobes.sh(f"cd /tmp; rm -f t; {tool} -o t -e {' -e '.join(EVENTS)} sh -c '{commands}'")
    found = report(with_kprobes, "explain", "--between", "begins:", "ends:")
    by_part = {max(PARTS, key=case.get): case for case in found["cases"]}
    for culprit, part in zip(("storm", "hog", "holder"), PARTS[1:]):
        check_cause({**found, "cases": [by_part[part]]}, culprit)
    assert found["all"]["count"] == 63


@on_x86
def test_throttled_disk_under_ext4(kernel, tmp_path):
    """The disk takes one write in 200 ms, and a commit has at least one."""
    subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", "-E", "lazy_itable_init=0",
                    tmp_path / "disk", "16M"], check=True)
    with boot(kernel, disk=tmp_path / "disk", harsh=False,
              qemu_args=["-set", "drive.disk.throttling.iops-write=5"]) as guest:
        guest.insmod("timetrace", events_per_cpu=65536)
        guest.sh("mount /dev/vda /mnt; tt record -o /tmp/t -e sched,irq,block -p r:ext4_sync_file "
                 "-- sh -c 'for n in 1 2 3 4 5 6; do mkdir /mnt/$n; sync /mnt/$n; done'")
        found = report(guest, "explain", "--slowest", 6)
    assert found["all"]["sleeping_ns"] > 800_000_000
    assert found["median"]["wakers"][0]["comm"].startswith("jbd2/vda")
    blamed = [case for case in found["cases"]
              if case["cause"].endswith("The cause is the time that disk vda took.")]
    assert len(blamed) >= 3
    assert [link["comm"][:4] for link in blamed[0]["chain"][:2]] == ["sync", "jbd2"]
    assert max(case["chain"][-1]["ns"] for case in blamed) > 150_000_000

# SPDX-License-Identifier: GPL-2.0
"""Record cases into a folder: NAME.tt is the trace, and NAME.json what was planted."""

import json
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from lab import boot, host

DISK_IOPS = 1
PREPARE = """
    mount -t cgroup2 none /sys/fs/cgroup
    echo +cpu +io +memory >/sys/fs/cgroup/cgroup.subtree_control
    autogroup=/proc/sys/kernel/sched_autogroup_enabled
    [ ! -e $autogroup ] || echo 0 >$autogroup
    mkdir /dev/shm
    echo 64M >/sys/block/zram0/disksize
    ip link set lo up
    ip address add 192.0.2.1/24 dev elsewhere
    ip link set elsewhere up
    [ ! -e /dev/vda ] || mount /dev/vda /mnt
    touch /tmp/started"""


def folder_of(kernel):
    return host.BUILD / "causes" / kernel.name


@contextmanager
def guest_for(kernel, machine, cases):
    with tempfile.NamedTemporaryFile() as image:
        disk = image.name if any(case.slow_disk for case in cases) else None
        if disk:
            subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", "-b", "4096",
                            "-E", "lazy_itable_init=0", disk, "32M"], check=True)
        with boot(kernel, disk=disk, modules=["zram"], **machine.options,
                  programs={name for case in cases for name in case.programs},
                  files={"workload.sh": Path(__file__).with_name("workload.sh")}) as guest:
            guest.insmod("timetrace")
            guest.insmod("causes")
            guest.sh(f"set -e {PREPARE}")
            yield guest


def throttle(guest, iops):
    guest.monitor("block_set_io_throttle", device="disk", iops=iops, iops_rd=0, iops_wr=0, bps=0,
                  bps_rd=0, bps_wr=0)


def run(guest, case):
    """Return the trace, and the tasks by their roles."""
    machine = case.machine
    start = f". /workload.sh; D={machine.delay_ms}; LAST_CPU={machine.options['cpus'] - 1}\n"
    renice = f"renice {machine.nice} -p $$\n"
    # In the pause, tt reads the files of the programs that it has sampled.
    guest.put("/tmp/case", f"{start}{case.bystanders}\n{renice}usleep ${{D}}000\n"
                           f"{case.workload}\nstop")
    guest.sh(f"{start}{renice}: >/tmp/tasks\n{case.before}")
    if case.slow_disk:
        guest.sh("sync; echo 1 >/proc/sys/vm/drop_caches")
        throttle(guest, DISK_IOPS)
    guest.sh(f"tt record {case.recording or machine.recording} {'--stream' * case.stream} "
             "-o /tmp/trace -- sh /tmp/case")
    if case.slow_disk:
        throttle(guest, 0)
    guest.sh(start + case.after)
    tasks = (line.split(maxsplit=2) for line in guest.sh("cat /tmp/tasks").splitlines())
    return guest.get("/tmp/trace"), {role: {"pid": int(pid), "comm": comm}
                                     for role, pid, comm in tasks}


def planted(case, tasks):
    pids = {role: task["pid"] for role, task in tasks.items()}
    return {"explain": case.explain.format(**pids).split(),
            "least_ns": case.machine.delay_ms * 10**6 // 3,
            "cause_kind": case.kind,
            "culprit": tasks.get(case.culprit),
            "hot": case.hot,
            "beneath": case.beneath,
            "spinner": case.spinner and tasks[case.spinner],
            "named": case.named and tasks[case.named],
            "second": case.second,
            "tasks": tasks}


def record(kernel, cases, folder):
    """Return the traces' files."""
    folder.mkdir(parents=True, exist_ok=True)
    for machine in dict.fromkeys(case.machine for case in cases):
        its_cases = [case for case in cases if case.machine is machine]
        with guest_for(kernel, machine, its_cases) as guest:
            for case in its_cases:
                began = time.monotonic()
                trace, tasks = run(guest, case)
                (folder / f"{case.name}.tt").write_bytes(trace)
                (folder / f"{case.name}.json").write_text(json.dumps(planted(case, tasks)))
                print(f"recorded {case.name} in {time.monotonic() - began:.0f} s", flush=True)
    return [folder / f"{case.name}.tt" for case in cases]

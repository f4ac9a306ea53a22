#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Native time and peak memory of the reports and the Perfetto export, beside those of tt print.

The trace is recorded once, in a guest, and is then kept in the lab's cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from lab import KERNELS, boot
from lab.build import host_tt
from lab.cache import cached

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"
RECORD = "tt record --stream -e sched,irq,syscalls -p 'r:vfs_read $retval' -p r:ksys_read"
BYTES_PER_EVENT = 60
WORKLOAD = """
job() { while [ ! -e /tmp/stop ]; do eval "$1"; done >/dev/null 2>&1 & }
job 'dd if=/dev/zero bs=4096 count=3000 | cat | wc -c'
job 'dd if=/dev/urandom bs=64 count=2000 | md5sum'
job 'find /sys/devices/system | xargs stat'
job 'cat /proc/stat /proc/meminfo | sort; usleep 5000'
job 'seq 300 | while read -r line; do echo $line; done'
while [ $(stat -c %s /run/trace) -lt $1 ]; do usleep 200000; done
touch /tmp/stop
wait
"""


def record(events: int, directory: Path) -> None:
    """The guest hands the file over as the first bytes of a disk."""
    path, size = directory / "trace.bin", events * BYTES_PER_EVENT
    path.touch()
    os.truncate(path, 2 * size + (64 << 20))
    with boot(KERNELS["x86_64-6.12"], cpus=2, memory=4096, harsh=False, disk=path) as guest:
        guest.insmod("timetrace", events_per_cpu=1 << 22)
        guest.put("/tmp/workload", WORKLOAD)
        guest.sh(f"{RECORD} -o /run/trace -- sh /tmp/workload {size}", timeout=3600)
        size = int(guest.sh("cat /run/trace >/dev/vda; sync; stat -c %s /run/trace", timeout=900))
    os.truncate(path, size)

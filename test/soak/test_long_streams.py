# SPDX-License-Identifier: GPL-2.0
"""Streams of a billion events, and of ten minutes."""

import os
import re
import subprocess
import time
from contextlib import contextmanager

import pytest

from crashes import new_disk
from lab import boot, host
from lab.build import host_tt
from stress import PARAMETERS, stream_checker

EVENTS = 10**9
PORT = "/dev/vport*p2"

pytestmark = pytest.mark.kernels("x86_64-6.12")


@contextmanager
def with_port(kernel, directory, **options):
    """A guest, and the end of a pipe that gets what it writes to PORT."""
    os.mkfifo(directory / "port")
    with open(os.open(directory / "port", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        with boot(kernel, harsh=False, **options, qemu_args=[
                "-chardev", f"file,id=out,path={directory}/port", "-device",
                "virtio-serial-pci,id=more", "-device",
                "virtserialport,bus=more.0,chardev=out,nr=2"]) as guest:
            yield guest, pipe


def test_a_billion_events(kernel, tmp_path):
    totals = {}
    with with_port(kernel, tmp_path) as (guest, pipe), stream_checker(totals, pipe):
        guest.insmod("timetrace", events_per_cpu=1 << 21)
        guest.sh(f"tt record --stream -o {PORT} 2>/tmp/notes & sleep 1")
        guest.insmod("tt_stress")
        # The writers can outrun the drain, so this goes by the bytes: an event takes under 32.
        written = 0
        while written < 32.5 * EVENTS:
            time.sleep(20)
            written = int(re.search(r"wchar: (\d+)", guest.sh("cat /proc/$(pidof tt)/io"))[1])
            host.progress(f"{written / 1e9:.1f} GB")
        guest.sh(f"echo 0 >{PARAMETERS}/running; killall tt; while pidof tt; do sleep 1; done")
        offered = int(guest.sh(f"cat {PARAMETERS}/offered"))
        guest.check()
        guest.kill()
    print(totals)
    assert totals["shown"] >= EVENTS and totals["shown"] + totals["overwritten"] == offered
    assert all(totals[context] > 10000 for context in ("task", "softirq", "timer", "probe"))


def test_ten_minutes_of_ext4_with_the_scheduler_lose_nothing(kernel, tmp_path):
    work = ("end=$(($(date +%s) + 600)); while [ $(date +%s) -lt $end ]; do mkdir /mnt/d; "
            "cp /bin/busybox /mnt/d; sync /mnt/d/*; ls -l /mnt/d >/dev/null; rm -r /mnt/d; done")
    with with_port(kernel, tmp_path, disk=new_disk(tmp_path)) as (guest, pipe), \
            subprocess.Popen(["sh", "-c", '"$0" print - | grep "^# "', host_tt()], stdin=pipe,
                             stdout=(tmp_path / "comments").open("w")):
        try:
            guest.insmod("timetrace")
            said = guest.run(f"mount /dev/vda /mnt; tt record --stream -b 65536 -e sched,irq "
                             f"-p 'r:ext4_*' -o {PORT} -- sh -c '{work}'", timeout=900)
            guest.check()
        finally:
            guest.kill()
    comments = (tmp_path / "comments").read_text()
    print(comments.splitlines()[-1])
    assert said.status == 0 and "none was lost" in said.stderr, said.stderr
    assert re.search(r"shown=\d{7,} overwritten=0 trimmed=0 dropped=0 torn=0 missed=0\n$", comments)
    assert comments.count("# clock:") > 500 and "# incomplete" not in comments

# SPDX-License-Identifier: GPL-2.0
"""The README's commands, as written, on each kernel that it names. The scripts run on the host."""

import re
import subprocess

import pytest

from lab import boot, host
from matrix import slow_on
from scripts import support

SECTION = (host.CHECKOUT / "README.md").read_text().partition("## On a real machine")[2]
COMMANDS = re.findall(r"^sudo (tt.*?) *(?:#.*)?$", SECTION.split("```")[1], re.M)

# The last recording waits for a slow fsync.
SLOW_FSYNCS = ("while sleep 1; do grep -qs slow /proc/timetrace_probes && "
               "dd if=/dev/zero of=/mnt/big bs=1M count=8 conv=fsync; done >/dev/null 2>&1 &")


@pytest.mark.kernels("*-6.1", "*-6.12", "x86_64-7.3", "ppc64le-7.2")
@slow_on("*-6.1", "*-6.12", "ppc64le-7.2")
def test_the_readmes_examples(kernel, tmp_path):
    subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", tmp_path / "disk", "64M"], check=True)
    said = {}
    with boot(kernel, disk=tmp_path / "disk") as guest:
        guest.insmod("timetrace")
        guest.sh(f"mount /dev/vda /mnt; echo text >/mnt/README.md; {SLOW_FSYNCS}")
        for command in COMMANDS:
            program, *words = command.partition("|")[0].split()
            if program == "tt":
                said[words[0]] = guest.sh(f"cd /mnt; {command}", timeout=600)
            else:
                (tmp_path / words[-1]).write_bytes(guest.get(f"/mnt/{words[-1]}"))
                said[words[0]] = support.run(program, *words[:-1], tmp_path / words[-1]).stdout

    assert re.search(r"^trap\b.*\d", said["overhead"], re.M | re.I)
    assert re.search(r"1 call of ext4_sync_file.*\nWhy\n", said["explain"], re.S)
    assert re.search(r"Call tree.* ext4_sync_fs\b", said["spans"], re.S)
    assert re.search(r"slow pid=\d+ dur=\d+ .*stack=ext4_sync_file\+.*fsync.*\n.*frozen\n$",
                     said["slow.tt"])

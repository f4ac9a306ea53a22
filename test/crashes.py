# SPDX-License-Identifier: GPL-2.0
"""What the crash tests share: guests with reserved RAM and an ext4 disk."""

import subprocess

from lab import boot
from traces import Trace, client_script, log_dumps

NAMED = ("reserve_mem=1M:65536:tt nokaslr", "tt")
ADDRESS = "1M@0x30000000"


def by_address(kernel):
    """The kernel arguments that set RAM aside, and the crash_mem that names it.

    This way needs no nokaslr. Without KASLR an x86 kernel is unpacked over code that QEMU has
    translated, which makes a reboot three times as slow.
    """
    return "memmap=1M$0x30000000" if kernel.arch == "x86_64" else "mem=768M", ADDRESS


def by_name_if_possible(kernel):
    return by_address(kernel) if kernel.name.endswith("-6.1") else NAMED


def boot_victim(kernel, disk, append):
    # On one thread, a stopped POWER CPU spins for a whole time slice after every 16 bytes printed.
    return boot(kernel, append=append, disk=disk, parallel=kernel.arch == "ppc64le")


def new_disk(directory):
    disk = directory / "disk,1.img"      # a comma ends an option of QEMU's
    subprocess.run(["/sbin/mkfs.ext4", "-qF", "-b", "4096", disk, "32M"], check=True,
                   stdout=subprocess.DEVNULL)
    return disk


def from_disk(disk, name):
    """A trace on the disk of a guest whose power was cut, after replaying the journal."""
    subprocess.run(["/sbin/e2fsck", "-p", "-E", "journal_only", disk], capture_output=True)
    return Trace(subprocess.run(["/sbin/debugfs", "-R", f"cat {name}", disk], check=True,
                                capture_output=True, text=True).stdout)


def start(guest, crash_mem=ADDRESS, **parameters):
    """Mount the disk and load the modules, which recovers what the last crash left."""
    guest.sh("grep -q /mnt /proc/mounts || mount /dev/vda /mnt")
    guest.insmod("timetrace", crash_mem=crash_mem, **parameters)
    guest.insmod("tt_client")


def crash(guest, words, before=""):
    """Have the client crash CPU 1. Returns the dumps on the console."""
    return log_dumps(guest.crash(f"{before}\n{client_script(words, cpu=1)}"))


def from_client(trace):
    """The messages, without those of the stress writers and of the freeze."""
    return [m for m in trace.messages if not m.startswith(("stress ", "timetrace "))]

# SPDX-License-Identifier: GPL-2.0
"""What the crash tests share: guests with reserved RAM, an ext4 disk or kdump, and tt recover."""

import re
import shlex
import subprocess
from pathlib import Path

from lab import boot, host
from lab.build import host_tt
from traces import PROBES, Trace, client, client_script, ctl, load, log_dumps, parts, until

NAMED = ("reserve_mem=1M:65536:tt nokaslr", "tt")
ADDRESS = "1M@0x30000000"
STRESS = "insmod /lib/modules/tt_stress.ko; sleep 1"

# CPU 1 gets nothing that the guest needs in order to answer.
SPARE_CPU = "isolcpus=1 irqaffinity=0"


def by_address(kernel):
    """The kernel arguments that set RAM aside, and the crash_mem that names it.

    This way needs no nokaslr. Without KASLR an x86 kernel is unpacked over code that QEMU has
    translated, which makes a reboot three times as slow.
    """
    return "memmap=1M$0x30000000" if kernel.arch == "x86_64" else "mem=768M", ADDRESS


def by_name_if_possible(kernel):
    exported = (kernel.tree.headers / "Module.symvers").read_text()
    return NAMED if "reserve_mem_find_by_name" in exported else by_address(kernel)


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


def spin(guest, context):
    """Have CPU 1 spin, with interrupts off in the context "lock", until the pid is killed."""
    guest.excuse_reports()
    # Soon after its boot x86 stops all CPUs to change its clock, and would wait for the spinner.
    guest.sh(until("! grep -qs tsc-early /sys/devices/system/clocksource/*/available_clocksource"))
    guest.sh("dmesg -c >/dev/null")
    script = client_script(f"{context} spin 7", cpu=1)
    pid = guest.sh(f"sh -c {shlex.quote(script)} >/dev/null 2>&1 & echo $!")
    guest.sh(until("dmesg | grep -q 'tt_client spins'"))
    return int(pid)


def spoil_and_panic(guest, seed):
    """Fill the rings with events of every shape, spoil them and panic. Returns the console."""
    client(guest, "task count 1000", cpu=1)
    guest.sh(f"printf '%s\\n' 'p do_sys_openat2 name=+0($arg2):ustring do stack' "
             f"'r vfs_read $retval' 't sys_enter' >{PROBES} && taskset 1 ls -R /lib && "
             f"echo '-:*' >{PROBES}")
    ctl(guest, "mark " + "long " * 100, "freeze")
    address = guest.sh("grep -w tt_schema /proc/kallsyms").split()[0]
    guest.insmod("tt_spoil", schema_at=f"0x{address}", seed=seed)
    return guest.hang("echo c >/proc/sysrq-trigger", "end Kernel panic")


def try_recover(*arguments, tt=None):
    return subprocess.run([tt or host_tt(sanitized=True), "recover", *arguments], text=True,
                          capture_output=True, errors="replace", timeout=60)


def recovered(text):
    """Only a crash gives a recovered trace its second clock line."""
    return Trace(text, clocks=text.count("\n# clock: "))


def recover_parts(dump):
    done = try_recover(dump)
    assert done.returncode == 0, done.stderr
    return parts(done.stdout, done.stdout.count("\n# clock: ") // done.stdout.count("cpu_khz: "))


def recover(dump):
    done = try_recover(dump)
    assert done.returncode == 0, done.stderr
    return recovered(done.stdout)


def boot_with_kdump(kernel, append="", **keywords):
    """On x86_64, the capture kernel has makedumpfile and a tt that can recover."""
    files, programs = {}, ["kexec"]
    if kernel.arch == "x86_64":
        programs.append("makedumpfile")
        files["/usr/bin/tt-recover"] = host_tt()
        files |= {path: Path(path) for path in re.findall(r"/\S+", host.run("ldd", host_tt()))}
    return boot(kernel, append=f"crashkernel=384M {append}", programs=programs, files=files,
                with_image=True, **keywords)


def load_kdump(guest):
    guest.sh('kexec -p /boot/kernel --initrd /boot/initrd --append="nr_cpus=1 reset_devices '
             '$(sed -E \'s/(crashkernel|memmap)=[^ ]*//g\' /proc/cmdline)"')


def load_lasting(guest, **parameters):
    """With the rings in RAM that by_address() has set aside. A trace from there goes to /tmp/t."""
    load(guest, **{"crash_mem": ADDRESS, "rings_in_crash_mem": 1, "events_per_cpu": 4096,
                   "crash_file": "/tmp/t", **parameters})


def after_reset(guest, path="/tmp/t"):
    return Trace(guest.get(path).decode(), clocks=1)

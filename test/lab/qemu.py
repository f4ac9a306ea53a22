# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line."""

import os
import platform
import re
from pathlib import Path

from . import build, host
from .errors import LabError
from .kernels import Harsh, Kernel
from .options import Options

# Self-tests of ciphers, entropy for FIPS and parsing BTF are a fifth of an emulated boot.
_QUICK_BOOT = ("cryptomgr.notests "
               "initcall_blacklist=jent_mod_init,bpf_tcp_ca_kfunc_init,bpf_dummy_struct_ops_init")


def _harsh(kernel: Kernel, options: Options) -> Harsh | None:
    if options.harsh is None:
        # Instruction counts are compared with those of other kernels, which have a plain machine.
        return None if options.icount else kernel.harsh
    if options.harsh and not kernel.harsh:
        raise LabError(f"{kernel.name} has no harsh machine")
    return kernel.harsh if options.harsh else None


def _kvm(kernel: Kernel) -> bool:
    choice = os.environ.get("TIMETRACE_ACCEL")
    if choice not in (None, "kvm", "tcg"):
        raise LabError(f"TIMETRACE_ACCEL is {choice!r}, and must be kvm or tcg")
    if not kernel.arch == platform.machine() == "x86_64":
        return False
    if choice:
        return choice == "kvm"
    # /dev/kvm can exist and open on a host where no guest boots on it.
    return (os.access("/dev/kvm", os.R_OK | os.W_OK)
            and bool(re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())))


def _accelerator(kernel: Kernel, options: Options) -> list[str]:
    if options.icount:
        if options.parallel:
            raise LabError("icount and parallel exclude each other: QEMU counts on one thread")
        return ["-accel", "tcg,thread=single", "-icount", "shift=0,sleep=off"]
    # Under KVM a guest sees the vendor and the flaws of the host's CPU, whatever model is asked.
    if _kvm(kernel) and not _harsh(kernel, options):
        return ["-accel", "kvm"]
    # One thread by default, since x86 guests on several can oops while the kernel patches its text.
    return ["-accel", f"tcg,thread={'multi' if options.parallel else 'single'}"]


def _kernel_arguments(kernel: Kernel, options: Options) -> str:
    words = [f"console={kernel.machine.console} loglevel=5 panic=-1", _QUICK_BOOT,
             kernel.machine.append]
    if options.icount and kernel.arch == "x86_64":
        # Calibrating the APIC's timer spins for 6 s of host time, and one CPU can do without it.
        # With more, 6.1 spins at boot while it waits for the next, which icount then never runs.
        words.append("noapictimer" if options.cpus == 1 else "maxcpus=1 late_cpus=1")
    elif kernel.arch == platform.machine() == "x86_64":
        # The guest's counter is the host's. On a busy host it can misjudge the rate many times
        # over, and then drown in its own timers.
        words.append(f"tsc_early_khz={host.run(build.lab_program(kernel, 'tsc_khz')).strip()}")
    if harsh := _harsh(kernel, options):
        words.append(harsh.append)
    return " ".join([*words, options.append])


def _escaped(path: Path | str) -> str:
    return str(path).replace(",", ",,")


def command(kernel: Kernel, options: Options, initrd: Path, console: Path, port: int,
            monitor: int) -> list[str]:
    """The guest has no network; its only ties to the host are the console, the port and a disk."""
    possible = options.maxcpus or options.cpus
    terminal = "stdio,signal=off,logfile" if options.interactive else "file,path"
    argv = [
        *kernel.machine.qemu.split(), *_accelerator(kernel, options),
        "-cpu", (_harsh(kernel, options) or kernel.machine).cpu,
        "-nodefaults", "-no-user-config", "-display", "none", "-vga", "none", "-nic", "none",
        "-action", "panic=none",        # leave a panic to the kernel, which reboots
        # A socket each, so that any CPU can be given to any NUMA node.
        "-smp", f"{options.cpus},maxcpus={possible},sockets={possible}",
        "-m", str(options.memory), "-kernel", str(kernel.tree.image), "-initrd", str(initrd),
        "-append", _kernel_arguments(kernel, options),
        "-chardev", f"{terminal}={_escaped(console)},id=console", "-serial", "chardev:console",
        "-chardev", f"socket,id=monitor,fd={monitor}", "-mon", "monitor,mode=control",
        "-chardev", f"socket,id=agent,fd={port}",
        "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=agent,nr=1"]
    if options.disk:
        argv += ["-drive", f"file={_escaped(options.disk)},format=raw,if=none,id=disk",
                 "-device", "virtio-blk-pci,drive=disk"]
    return [*argv, *options.qemu_args]

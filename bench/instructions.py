# SPDX-License-Identifier: GPL-2.0
"""Guest instructions to record and to read an event, bytes a call site, and how reading scales."""

import re
import subprocess
from pathlib import Path

from lab import KERNELS, Guest, boot
from lab.host import BUILD
from lab.kernels import Kernel

SCRIPT = Path(__file__).with_name("in_kernel.sh")
DEFAULT_SLOTS = 16384


def measure(guest: Guest, part: str, slots: int = DEFAULT_SLOTS) -> dict[str, str]:
    guest.put("/tmp/bench", SCRIPT.read_bytes())
    guest.sh("echo 3 >/proc/sys/vm/drop_caches")
    free = free_bytes(guest)
    guest.insmod("timetrace", events_per_cpu=slots)
    taken = free - free_bytes(guest)
    guest.insmod("tt_bench")
    rows = dict(re.findall(r"(.*?) +(\S+)\n", guest.sh(f"sh /tmp/bench {part}", timeout=1800)))
    guest.sh("rmmod tt_bench timetrace")
    return rows if part == "recording" else {**rows, "MiB": f"{taken / 2**20:.1f}"}


def free_bytes(guest: Guest) -> int:
    """Free memory, with the pages that wait on the per-CPU lists."""
    info = guest.sh("cat /proc/zoneinfo /proc/self/smaps")
    pages = sum(map(int, re.findall(r"(?:pages free|count:) +(\d+)", info)))
    return pages * int(re.findall(r"KernelPageSize: +(\d+)", info)[0]) * 1024


def site_bytes(kernel: Kernel) -> dict[str, str]:
    """How much larger a function is with a site in it, its cold part included."""
    symbols = subprocess.run(["nm", "-S", BUILD / kernel.name / "bench/modules/tt_bench.o"],
                             check=True, capture_output=True, text=True).stdout

    def size(name: str) -> int:
        return sum(int(n, 16) for n in re.findall(rf" (\w+) t site_{name}\b", symbols))

    return {f"bytes of code, {label}": str(size(name) - size("empty")) for name, label in
            [("record0", "no arguments"), ("record4", "four arguments")]}


def reading(kernel: Kernel, guest: Guest, cpus: int, sizes: list[int]) -> list[str]:
    lines = []
    for slots in sizes:
        (what, instructions), (_, memory) = measure(guest, "reading", slots).items()
        lines.append(f"{kernel.arch:8} {cpus:4} {slots:7} {memory:>6} {instructions:>13}  {what}")
    return lines


def main() -> None:
    x86, ppc = KERNELS["x86_64-6.12"], KERNELS["ppc64le-6.12"]
    columns, reads = [], []
    for kernel in x86, ppc:
        with boot(kernel, icount=True) as guest:
            columns.append(measure(guest, "recording") | site_bytes(kernel))
            reads += reading(kernel, guest, 2, [DEFAULT_SLOTS * n for n in (1, 4, 16)])
    for cpus in 8, 64:
        with boot(ppc, icount=True, cpus=1, maxcpus=cpus) as guest:
            reads += reading(ppc, guest, cpus, [DEFAULT_SLOTS])

    print(f"{'Guest instructions, Linux 6.12':40} {x86.arch:>8} {ppc.arch:>8}")
    for name in columns[0]:
        print(f"{name:40} {columns[0][name]:>8} {columns[1][name]:>8}")
    print(f"\n{'':8} CPUs   slots    MiB  instructions", *reads, sep="\n")


if __name__ == "__main__":
    main()

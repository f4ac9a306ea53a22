#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What a sample with both call chains costs in guest instructions, beside perf's.

That is all that sampling adds to a busy CPU, from the timer's interrupt to the file in tmpfs. perf
has yet to unwind its samples then, and tt has done so. Two lengths of run are subtracted from each
other, so that setting up does not count.
"""

import re

from lab import KERNELS, Guest, boot
from stream_cost import busy_ns

SHORT, LONG = 100, 1100     # setting up varies by millions of instructions
WORK = "awk 'BEGIN { for (i = 0; i < %d000; i++) sum += i }'"
TOOLS = {"tt record": "tt record --sample 999 -o /run/trace --",
         "tt record --stream": "tt record --sample 999 --stream -o /run/trace --",
         "perf record": "perf record -a -e cpu-clock -F 999 --call-graph dwarf -o /run/trace --"}


def added(guest: Guest, tool: str) -> list[int]:
    """The instructions, the samples and the bytes that the longer run has more."""
    def run(length: int) -> list[int]:
        guest.sh("rm -f /run/trace*; touch /run/trace")
        ns = busy_ns(guest, f"{tool} {WORK % length} 2>/tmp/said")
        count = re.search(r"(\d+) (?:events|samples)", guest.sh("cat /tmp/said"))
        return [ns, int(count[1]) if count else 0, int(guest.sh("wc -c </run/trace"))]

    return [long - short for short, long in zip(run(SHORT), run(LONG))]


def main() -> None:
    print(f"{'For each sample':34} {'instructions':>12} {'bytes':>6}")
    for name in "x86_64-6.12", "ppc64le-6.12":
        with boot(KERNELS[name], cpus=1, icount=True, programs=["perf"]) as guest:
            guest.insmod("timetrace")
            # perf reads every kernel symbol at each start, which takes long under emulation.
            guest.sh("head -n 100 /proc/kallsyms >/tmp/few; mount --bind /tmp/few /proc/kallsyms; "
                     "sleep 20")
            alone = added(guest, "")[0]
            for title, tool in TOOLS.items():
                ns, samples, size = added(guest, tool)
                print(f"{name:14} {title:19} {(ns - alone) // samples:12} {size // samples:6}",
                      flush=True)


if __name__ == "__main__":
    main()

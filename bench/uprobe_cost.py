#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What a hit in a program costs, beside an empty uprobe, ftrace and bpftrace.

Guest instructions, trap included, over the same loop without a probe. The loop is in
test/programs/probed.c. Each case is checked for its events.
"""

import re
import sys

from lab import KERNELS, Guest, boot
from probe_cost import PROBES, TRACING, Case, bpftraces

PROGRAM = "/usr/bin/probed"
CALLS = 50
LOOP = f"probed timed {CALLS}"
LIMIT = 150     # over an empty uprobe, for each trap; a return probe has two


def cases(first: str, second: str) -> list[tuple[str, str, str, str, str]]:
    """A name, a kind, and the arguments for tt, for ftrace and for bpftrace's printf()."""
    return [
        ("entry, two integers", "p", "$arg1 $arg2", f"{first} {second}",
         '"hit %lu %ld %ld\\n", nsecs, arg0, arg1'),
        ("return, duration and result", "r", "$retval", "$retval",
         '"hit %lu %ld\\n", nsecs, retval'),
        ("entry, a string of 12 bytes", "p", "+0($arg2):string", f"+0({second}):string",
         '"hit %lu %s\\n", nsecs, str(arg1)')]


def ours(guest: Guest, kind: str, arguments: str) -> tuple[int, str]:
    """The loop's time, and the probe's offset in the file."""
    out = guest.sh(f"tt record -F -b 8192 -o /tmp/t -p '{kind}:hit {PROGRAM}:leaf {arguments}' -- "
                   f"sh -c '{LOOP}; cat {PROBES}'")
    found = re.match(rf"(\d+)\n.*%file=\d+,(\w+),.* hits={21 * CALLS} missed=0", out)
    if not found or int(guest.sh("grep -c '] hit pid=' /tmp/t")) != 21 * CALLS:
        raise SystemExit(f"not what was to be measured: {out}")
    return int(found[1]), found[2]


def empty(guest: Guest, kind: str, offset: str) -> int:
    guest.insmod("empty_uprobe", path=PROGRAM, offset=offset, returns=kind == "r")
    return int(guest.sh(f"{LOOP}; rmmod empty_uprobe"))


def ftraces(guest: Guest, kind: str, offset: str, arguments: str) -> int:
    return int(guest.sh(f"""set -e; cd {TRACING}; cat >uprobe_events; echo hit >set_event; {LOOP}
        echo >set_event; grep -q ' hit: ' trace; echo >trace; echo >uprobe_events""",
                        stdin=f"{kind}:hit {PROGRAM}:{offset} {arguments}\n"))


def main(peers: bool) -> None:
    for name, registers in ("x86_64-6.12", ("%di", "%si")), ("ppc64le-6.12", ("%gpr3", "%gpr4")):
        programs = ["bpftrace"] if peers and name.startswith("x86") else []
        print(f"{name:30}", *(f"{title:>9}" for title in [
            "timetrace", "empty", "over it", "limit", *["ftrace", *programs] * peers]))
        with boot(KERNELS[name], cpus=1, icount=True, memory=2048, programs=programs) as guest:
            guest.insmod("timetrace")
            plain = int(guest.sh(LOOP))
            for title, kind, arguments, for_ftrace, for_printf in cases(*registers):
                cost, offset = ours(guest, kind, arguments)
                costs = [cost, empty(guest, kind, offset)]
                costs += [ftraces(guest, kind, offset, for_ftrace)] if peers else []
                probe = f"u{'ret' * (kind == 'r')}probe:{PROGRAM}:leaf {{ printf({for_printf}) }}"
                if programs:
                    costs.append(bpftraces(guest, Case("", LOOP, [], (0, 0), "", probe)))
                own, floor, *others = (round((ns - plain) / CALLS) for ns in costs)
                limit = LIMIT * (1 + (kind == "r"))
                verdict = "" if "string" in title else "met" if own - floor <= limit else "MISSED"
                cells = own, floor, own - floor, verdict and f"{limit} {verdict}", *others
                print(f"{title:30}", *(f"{cell:>9}" for cell in cells), flush=True)
        print()


if __name__ == "__main__":
    main(peers="--no-peers" not in sys.argv)

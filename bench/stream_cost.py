#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What draining and a marker cost in guest instructions, and how fast tt print is natively.

The peers are trace-cmd and trace_marker. A drain's cost is all that a recording adds for each
event, less what recording it costs when nothing drains the rings. Two lengths of run are
subtracted from each other, so that setting up does not count.
"""

import re
import subprocess
import tempfile
import time
from pathlib import Path

from lab import KERNELS, Guest, boot, host
from lab.build import host_tt

TRACING = "/sys/kernel/tracing"
SHORT, LONG = 20, 120       # bursts
REPEATS = 5

# Each of these records a burst of events with four integers.
OURS, OUR_BURST = "echo record4 >/sys/module/tt_bench/parameters/run", 50_000
THEIRS, THEIR_BURST = "read -r _ </sys/module/probe_bench/parameters/tracepoint", 10_000


def busy_ns(guest: Guest, script: str) -> int:
    """How long the one CPU was not idle."""
    idle = "grep -E '^now at|idle_sleeptime' /proc/timer_list"
    before, slept, after, slept_after = map(int, re.findall(
        r"(\d+) nsecs", guest.sh(f"set -e; {idle}; ({script}) >&2; {idle}", timeout=1800)))
    return after - before - (slept_after - slept)


def each_event(guest: Guest, tool: str, burst: str, events: int, scale: int = 1) -> float:
    def run(bursts: int) -> int:
        guest.sh("rm -f /run/trace*")
        return busy_ns(guest, f"{tool} sh -c 'for _ in $(seq {bursts * scale}); do {burst}; "
                              "usleep 2000; done'")
    short = run(SHORT)
    return (run(LONG) - short) / ((LONG - SHORT) * scale * events)


def drain_ours(guest: Guest) -> tuple[float, bytes]:
    alone = each_event(guest, "", OURS, OUR_BURST)
    guest.sh("echo clear >/proc/timetrace_ctl")
    cost = each_event(guest, "tt record --stream -o /run/trace --", OURS, OUR_BURST)
    return cost - alone, guest.get("/run/trace")


def drain_theirs(guest: Guest) -> tuple[float, bytes]:
    guest.sh(f"echo 16384 >{TRACING}/buffer_size_kb; echo bench_four >{TRACING}/set_event")
    alone = each_event(guest, "", THEIRS, THEIR_BURST, 2)
    cost = each_event(guest, "trace-cmd record --compression none -e bench_four -o /run/trace",
                      THEIRS, THEIR_BURST, 2)
    return cost - alone, guest.get("/run/trace")


def marker_costs(guest: Guest) -> list[int]:
    guest.sh(f"echo 1 >{TRACING}/tracing_on; echo >{TRACING}/trace")
    null, *markers = (int(guest.sh(f"time_calls write {file}")) for file in (
        "/dev/null", "/proc/timetrace_marker", f"{TRACING}/trace_marker"))
    for trace in ("/proc/timetrace", f"{TRACING}/trace"):
        if int(guest.sh(f"grep -c 'B|1234|request' {trace}")) < 1000:
            raise SystemExit(f"{trace} lacks the markers")
    return [cost - null for cost in markers]


def print_speed(command: list[str | Path], data: bytes, text: str, events: int) -> str:
    """Run the command on the trace, which must have that many lines with the text."""
    with tempfile.NamedTemporaryFile() as trace:
        trace.write(data)
        trace.flush()
        found = int(host.run("sh", "-c", '"$@" | grep -c "$0"', text, *command, trace.name))
        if found != events:
            raise SystemExit(f"{command[0]} printed {found} of {events} events")
        times = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            subprocess.run([*command, trace.name], stdout=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - start)
    return f"{events / min(times) / 1e6:.2f}"


def row(name: str, ours: object, limit: object, theirs: object) -> None:
    print(f"{name:52} {ours!s:>9} {limit!s:>7} {theirs!s:>9}", flush=True)


def main() -> None:
    host.need("trace-cmd")
    ours_events, their_events = LONG * OUR_BURST, LONG * 2 * THEIR_BURST
    for arch, name in enumerate(("x86_64-6.12", "ppc64le-6.12")):
        row(name, "timetrace", "limit", "ftrace")
        with boot(KERNELS[name], cpus=1, icount=True, memory=2048, programs=["trace-cmd"]) as guest:
            guest.insmod("timetrace", events_per_cpu=1 << 20)
            guest.insmod("tt_bench")
            guest.insmod("probe_bench")
            (our_cost, ours), (their_cost, theirs) = drain_ours(guest), drain_theirs(guest)
            our_marker, their_marker = marker_costs(guest)
        row("draining an event to tmpfs, instructions", round(our_cost), (110, 150)[arch],
            round(their_cost))
        row("an event of four integers, bytes", f"{len(ours) / ours_events:.1f}", 33,
            f"{len(theirs) / their_events:.1f}")
        row("a marker, above /dev/null, instructions", our_marker, (350, 650)[arch], their_marker)
        row("printing, million events a second of native time",
            print_speed([host_tt(), "print"], ours, "] request", ours_events), "5 x",
            print_speed(["trace-cmd", "report", "-i"], theirs, "bench_four:", their_events))
        print()


if __name__ == "__main__":
    main()

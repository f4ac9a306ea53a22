#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What draining, -e flight and a marker cost in guest instructions, and how fast tt print is.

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
PING_PONG_EVENTS = 36_000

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


def copying_cost(guest: Guest) -> float:
    """The floor of any drain by read() and write(): for the 28 bytes of one of our events."""
    def run(blocks: int) -> int:
        guest.sh("rm -f /run/trace*")
        return busy_ns(guest, f"dd if=/dev/zero of=/run/trace bs=256k count={blocks}")
    return (run(200) - run(40)) / (160 * 256 * 1024 / 28)


def mean_event(guest: Guest, sets: str) -> tuple[int, str]:
    """Instructions and bytes, in a pipe ping-pong: for each switch, a waking and two calls."""
    plain = int(guest.sh("rm -f /run/trace*; time_calls switch"))
    guest.sh(f"tt record --stream -e {sets} -o /run/trace -- sh -c 'time_calls switch >/tmp/cost'")
    cost, size, events = map(int, guest.sh(
        "cat /tmp/cost; wc -c </run/trace; tt print /run/trace | grep -c '] '").split())
    if not 1 <= events / PING_PONG_EVENTS < 1.1:
        raise SystemExit(f"-e {sets} recorded {events} events")
    return round((cost - plain) / 6), f"{size / events:.1f}"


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
            floor = copying_cost(guest)
            guest.sh("echo clear >/proc/timetrace_ctl")
            means = {sets: mean_event(guest, sets) for sets in ("flight", "sched,irq,syscalls")}
            our_marker, their_marker = marker_costs(guest)
        row("draining an event to tmpfs, instructions", round(our_cost), (40, 50)[arch],
            round(their_cost))
        row("  dd of as many bytes from /dev/zero", round(floor), "", "")
        row("an event of four integers, bytes", f"{len(ours) / ours_events:.1f}", 33,
            f"{len(theirs) / their_events:.1f}")
        for (sets, (cost, size)), limits in zip(means.items(), [((85, 130)[arch], 28), ("", "")]):
            row(f"the mean event of -e {sets}, instructions", cost, limits[0], "")
            row("  bytes", size, limits[1], "")
        row("a marker, above /dev/null, instructions", our_marker, (240, 750)[arch], their_marker)
        row("printing, million events a second of native time",
            print_speed([host_tt(), "print"], ours, "] request", ours_events), "5 x",
            print_speed(["trace-cmd", "report", "-i"], theirs, "bench_four:", their_events))
        print()


if __name__ == "__main__":
    main()

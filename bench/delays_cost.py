#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What -e delays costs a busy machine, beside perf with the same tracepoints and samples.

The workload is redis and its benchmark, over loopback. A figure is all the instructions of the
guest from the workload's start to its end, so it includes the recorder's threads, but neither
its setting up nor its saving.
"""

import re

from lab import Guest, boot

KERNEL, MEMORY_MIB = "x86_64-6.12", 4096
REQUESTS = 20_000
LIMIT, LEAST_SECONDS = 0.5, 5

WORKLOAD = "redis-benchmark -q -c 10 -t set -n"
TT = "tt record -e delays -o /run/trace --"
# With room enough that it loses no event, which would make it look cheaper.
PERF = ("perf record -a -m 32M --no-bpf-event -N -B -o /run/perf.data "
        "-e cpu-clock/freq=999,call-graph=dwarf/")
MEASURE = f"""
    clocks() {{ grep -E '^now at|idle_sleeptime' /proc/timer_list; }}
    sleep 1; clocks >/tmp/clocks
    {WORKLOAD} {REQUESTS} >/dev/null
    clocks >>/tmp/clocks"""


def instructions(guest: Guest, recorder: str) -> int:
    done = guest.run(f"{recorder} sh -e /tmp/measure", timeout=1800)
    if done.status or re.search(r"lost \d+", done.stderr):
        raise SystemExit(f"{recorder}: {done.stderr}")
    before, idle, after, idle_after = map(int, re.findall(r"\d+", guest.sh("cat /tmp/clocks")))
    return after - before - (idle_after - idle)


def tracepoints(guest: Guest) -> list[str]:
    """Those of the last trace, as perf names them. The kernel refuses perf one of them."""
    ours = re.findall(r"name=(\w+)", guest.sh("grep '^# cost:' /run/trace"))
    known = guest.sh("cat /sys/kernel/tracing/available_events").split()
    return [event for event in known if event.partition(":")[2] in set(ours) - {"irq_work_exit"}]


def seconds_kept(guest: Guest) -> tuple[float, int]:
    """Of a longer run than is asked for; and the events in them."""
    guest.sh(f"{TT} sh -c 'timeout {LEAST_SECONDS + 2} {WORKLOAD} 1000000000; true' >/dev/null",
             timeout=3600)
    text = guest.sh("head -n 1000 /run/trace; tail -n 1000 /run/trace")
    times = re.findall(r"(?m)^(\d+) \[C", text)
    hz, shown = (int(re.findall(rf"\b{key}=(\d+)", text)[0]) for key in ("hz", "shown"))
    return (int(times[-1]) - int(times[0])) / hz, shown


def main() -> None:
    with boot(KERNEL, cpus=1, icount=True, memory=MEMORY_MIB,
              programs=["perf", "redis-server", "redis-benchmark"]) as guest:
        guest.insmod("timetrace")
        guest.put("/tmp/measure", MEASURE)
        guest.sh("ip link set lo up; redis-server --bind 127.0.0.1 --save '' --daemonize yes")
        alone = instructions(guest, "")
        ours = instructions(guest, TT) - alone
        events = tracepoints(guest)
        theirs = instructions(guest, f"{PERF} -e {','.join(events)} --") - alone
        print(f"{KERNEL}, one CPU, {MEMORY_MIB} MiB: {REQUESTS} requests to redis take "
              f"{alone / 1e6:.0f} million instructions. Recording adds:")
        for name, cost in ("-e delays", ours), (f"perf, {len(events)} tracepoints", theirs):
            print(f"  {name:24} {cost / 1e6:6.0f} million {cost / alone:6.1%}")
        print(f"-e delays costs {ours / theirs:.2f} of what perf does; the limit is {LIMIT}"
              + "  MISSED" * (ours > LIMIT * theirs), flush=True)
        guest.sh("rm /run/trace /run/perf.data")
        seconds, kept = seconds_kept(guest)
    print(f"-e delays keeps {seconds:.1f} s of a run of {LEAST_SECONDS + 2} s, in {kept} events; "
          f"the least is {LEAST_SECONDS}" + "  MISSED" * (seconds < LEAST_SECONDS))


if __name__ == "__main__":
    main()

#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What the shipped flight recorder costs a busy machine, beside ftrace with the same tracepoints.

The workload and the method are those of delays_cost.py. Both recorders only fill their rings.
"""

from delays_cost import KERNEL, MEASURE, MEMORY_MIB, REQUESTS, instructions, tracepoints
from lab import boot, host

TRACING = "/sys/kernel/tracing"
LIMIT = 0.2


def main() -> None:
    with boot(KERNEL, cpus=1, icount=True, memory=MEMORY_MIB,
              programs=["redis-server", "redis-benchmark"]) as guest:
        guest.insmod("timetrace")
        guest.put("/tmp/measure", MEASURE)
        guest.put("/tmp/conf", (host.CHECKOUT / "packaging/flight.conf").read_text())
        guest.sh("ip link set lo up; redis-server --bind 127.0.0.1 --save '' --daemonize yes")
        guest.sh("sleep 20")    # until the boot's own work is over
        alone = instructions(guest, "")
        ours = instructions(guest, "tt record -o /run/trace --options /tmp/conf --") - alone
        events = tracepoints(guest)
        guest.sh(f"echo {' '.join(events)} >{TRACING}/set_event")
        theirs = instructions(guest, "") - alone
    print(f"{KERNEL}, one CPU: {REQUESTS} requests to redis take {alone / 1e6:.0f} million "
          "instructions. Recording adds:")
    for name, cost in ("flight.conf", ours), (f"ftrace, {len(events)} tracepoints", theirs):
        print(f"  {name:24} {cost / 1e6:6.1f} million {cost / alone:6.1%}")
    print(f"The flight recorder costs {ours / theirs:.2f} of what ftrace does; the limit is {LIMIT}"
          + "  MISSED" * (ours > LIMIT * theirs))


if __name__ == "__main__":
    main()

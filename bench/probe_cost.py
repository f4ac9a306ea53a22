#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What a probe's hit costs, beside an empty handler and ftrace's kprobe event.

Guest instructions. The site is in mktime64(), which bench/modules/probe_bench.c calls in a loop.
"""

from lab import KERNELS, Guest, boot

PROBES = "/proc/timetrace_probes"
TRACING = "/sys/kernel/tracing"
SYSCTL = "/proc/sys/debug/kprobes-optimization"
NS = "/sys/module/probe_bench/parameters/ns"
LIMIT = 70      # for a hit with no arguments, over an empty handler
MANY = 500

# A name, and a definition's kind, mechanism and arguments.
CASES = [
    ("no arguments, branch", "p", "branch", ""),
    ("no arguments, trap", "p", "trap", ""),
    ("no arguments, ftrace site", "p", "ftrace", ""),
    ("two integers", "p", "ftrace", "a=$arg1:u32 b=$arg2:u32"),
    ("$comm", "p", "ftrace", "c=$comm"),
    ("return with $retval", "r", "ftrace", "v=$retval"),
]


def call_cost(guest: Guest, **parameters: object) -> int:
    guest.insmod("probe_bench", **parameters)
    # Only timetrace waits for the kernel to patch in a branch.
    cost = int(guest.sh(f"sleep 1; cat {NS}"))
    guest.rmmod("probe_bench")
    return cost


def branch_offset(guest: Guest) -> int:
    """The first instruction past the entry that each call runs and a branch can replace."""
    guest.insmod("probe_bench")
    offset = int(guest.sh(f"""
        for n in $(seq 16 100); do
            printf '%s\\n' '-:*' "p mktime64+$n" >{PROBES} && cat {NS} >/dev/null &&
                grep -q 'branch hits=10000 ' {PROBES} && break
        done 2>/dev/null; echo '-:*' >{PROBES}; echo $n"""))
    guest.rmmod("probe_bench")
    return offset


def ours(guest: Guest, definition: str, mechanism: str) -> int:
    guest.sh(f"cat >{PROBES}", stdin=definition + "\n")
    cost = call_cost(guest)
    listed = guest.sh(f"cat {PROBES}; echo '-:*' >{PROBES}; grep -c '] hit pid=' /proc/timetrace")
    if f"mechanism={mechanism} hits=10000 missed=0" not in listed:
        raise SystemExit(f"not what was to be measured: {listed}")
    return cost


def ftraces(guest: Guest, definition: str) -> int:
    guest.sh(f"cd {TRACING}; cat >kprobe_events && echo 1 >events/kprobes/hit/enable",
             stdin=definition + "\n")
    cost = call_cost(guest)
    guest.sh(f"cd {TRACING}; grep -q ' hit: ' trace && echo >set_event && echo >kprobe_events")
    return cost


def hit_costs(guest: Guest) -> None:
    plain, middle = call_cost(guest), branch_offset(guest)
    print(f"{'':28} {'empty handler':>14} {'timetrace':>10} {'ftrace event':>13}")
    worst = 0
    for name, kind, mechanism, arguments in CASES:
        offset = 0 if mechanism == "ftrace" else middle
        definition = f"{kind}:hit mktime64+{offset} {arguments}"
        guest.sh(f"echo {int(mechanism != 'trap')} >{SYSCTL}")
        empty = call_cost(guest, empty=kind, offset=offset)
        more = ours(guest, definition, mechanism) - empty
        print(f"{name:28} {empty - plain:14} {more:+10} {ftraces(guest, definition) - empty:+13}",
              flush=True)
        worst = max(worst, 0 if arguments else more)
    for name, clause in [("a condition that fails", "a=$arg1:u32 if a == 1 || $pid == 0"),
                         ("do stack", "do stack")]:
        guest.sh(f"cat >{PROBES}", stdin=f"p:hit mktime64 {clause}\n")
        cost = call_cost(guest)
        guest.sh(f"echo '-:*' >{PROBES}")
        empty = call_cost(guest, empty="p")
        print(f"{name:28} {empty - plain:14} {cost - empty:+10}", flush=True)
    print(f"Limit ({LIMIT} more with no arguments):", "met" if worst <= LIMIT else "MISSED")


def seconds(guest: Guest, command: str) -> float:
    before, after = guest.sh(f"cut -d ' ' -f 1 /proc/uptime; {command} 2>/dev/null && "
                             "cut -d ' ' -f 1 /proc/uptime", timeout=1200).split()
    return float(after) - float(before)


def write_costs(guest: Guest) -> None:
    guest.sh(f"grep -E '^(nf|ip|ip6|inet|tcp|udp|xfrm)_[a-z_]+$' {TRACING}/"
             f"available_filter_functions | sort | uniq -u | head -n {MANY} | "
             f"sed 's/.*/p:& &/' >/tmp/add; sed 's/p:/-:/; s/ .*//' /tmp/add >/tmp/remove")
    for name, file in [("timetrace", PROBES), ("ftrace", f"{TRACING}/kprobe_events")]:
        add, remove = (f"dd bs=1M if=/tmp/{step} >>{file}" for step in ("add", "remove"))
        if name == "ftrace":
            add = f"{add} 2>/dev/null && echo 1 >{TRACING}/events/kprobes/enable"
            remove = f"echo >{TRACING}/set_event && {remove}"
        print(f"{MANY} functions in one write, {name}: added in {seconds(guest, add):.2f}, "
              f"removed in {seconds(guest, remove):.2f} guest seconds", flush=True)


def main() -> None:
    for name in ("x86_64-6.12", "ppc64le-6.12"):
        print(f"{name}: guest instructions a hit; the last two columns are over the first")
        with boot(KERNELS[name], cpus=1, icount=True) as guest:
            guest.insmod("timetrace")
            hit_costs(guest)
            if name.startswith("x86_64"):
                write_costs(guest)
        print()


if __name__ == "__main__":
    main()

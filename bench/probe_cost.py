#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What a recorded hit costs in all, beside ftrace and bpftrace, and what attaching costs.

Guest instructions, mechanism included, over the same loop without a probe. The loops are in
bench/modules/probe_bench.c and test/programs/time_calls.c. Each case is checked for its events.
"""

import sys
from typing import NamedTuple

from lab import KERNELS, Guest, boot

PROBES = "/proc/timetrace_probes"
TRACING = "/sys/kernel/tracing"
SYSCTL = "/proc/sys/debug/kprobes-optimization"
CALL = "cat /sys/module/probe_bench/parameters/call"
TRACEPOINT = "cat /sys/module/probe_bench/parameters/tracepoint"
POINTER = "cat /sys/module/probe_bench/parameters/pointer"
UNWINDER = "cat /sys/module/probe_bench/parameters/unwinder"
MANY = 800


class Case(NamedTuple):
    name: str
    loop: str
    ours: list[str]
    limits: tuple[int, int]     # x86_64, ppc64le
    ftrace: str                 # a dynamic event called "hit", or the names of events
    bpftrace: str
    among_many: bool = False
    condition: str = ""         # for ftrace; one that always fails, so that nothing is recorded


CASES = [
    Case("tracepoint, four integers", TRACEPOINT,
         ["t:hit bench_four $arg1:s32 $arg2:s32 $arg3:s32 $arg4:s32"], (120, 170), "bench_four",
         'rawtracepoint:bench_four { printf("hit %lu %d %d %d %d\\n", '
         "nsecs, arg0, arg1, arg2, arg3) }"),
    Case(f"entry, two integers, among {MANY}", CALL, ["p:hit mktime64 $arg1:u32 $arg2:u32"],
         (140, 330), "f:hit mktime64 $arg1:u32 $arg2:u32",
         'fentry:mktime64 { printf("hit %lu %u %u\\n", nsecs, args.year0, args.mon0) }', True),
    Case("entry, $comm", CALL, ["p:hit mktime64 $comm"], (190, 400), "f:hit mktime64 $comm",
         'fentry:mktime64 { printf("hit %lu %s\\n", nsecs, comm) }'),
    Case("entry, a member through a pointer", POINTER, ["p:hit time64_to_tm +4($arg3):s32"],
         (190, 400), "f:hit time64_to_tm +4($arg3):s32",
         'fentry:time64_to_tm { printf("hit %lu %d\\n", nsecs, args.result->tm_min) }'),
    Case("entry, a failed condition on a register", CALL,
         ["p:hit mktime64 year=$arg1:u32 if year == 1"], (100, 270),
         "f:hit mktime64 year=$arg1:u32",
         'fentry:mktime64 /args.year0 == 1/ { printf("hit %lu\\n", nsecs) }',
         condition="year == 1"),
    Case("return, duration and result", CALL, ["r:hit mktime64 $retval"], (550, 1170),
         "f:hit mktime64%return $retval",
         'fexit:mktime64 { printf("hit %lu %ld\\n", nsecs, retval) }'),
    Case("sched: a switch and its waking", "time_calls switch",
         ["t:hit sched_switch $fields", "t:hit sched_waking $fields"], (300, 400),
         "sched_switch sched_waking",
         'tracepoint:sched:sched_switch { printf("hit %lu %s %d %s %d\\n", nsecs, args.prev_comm, '
         "args.prev_state, args.next_comm, args.next_pid) } tracepoint:sched:sched_waking "
         '{ printf("hit %lu %s %d\\n", nsecs, args.comm, args.pid) }'),
    Case("syscalls: a call", "time_calls syscall",
         ["t:hit sys_enter $fields", "t:hit sys_exit $fields"], (260, 380), "sys_enter sys_exit",
         'rawtracepoint:sys_enter, rawtracepoint:sys_exit /comm != "bpftrace"/ '
         '{ printf("hit %lu %ld\\n", nsecs, arg1) }'),
]
# The same as -e flight has them.
CASES += [case._replace(name=f"{case.name}, $brief", limits=(170, 260),
                        ours=[line.replace("$fields", "$brief") for line in case.ours])
          for case in CASES[-2:]]


def write(guest: Guest, lines: list[str]) -> None:
    guest.sh(f"cat >/tmp/lines && dd bs=1M if=/tmp/lines of={PROBES}",
             stdin="\n".join([*lines, ""]))


def ours(guest: Guest, loop: str, lines: list[str], recorded: bool = True) -> int:
    write(guest, lines)
    cost = int(guest.sh(loop))
    listed = guest.sh(f"grep :hit {PROBES}; echo '-:*' >{PROBES}")
    events = int(guest.sh("grep -c '] hit pid=' /proc/timetrace; true"))
    if "hits=0" in listed or "missed=0" not in listed or (events > 1000) != recorded:
        raise SystemExit(f"not what was to be measured: {events} events from {listed}")
    return cost


def ftraces(guest: Guest, case: Case) -> int:
    dynamic = case.ftrace.startswith("f:")
    guest.sh(f"cd {TRACING}; cat >>dynamic_events", stdin=f"{case.ftrace}\n" if dynamic else "")
    if case.condition:
        guest.sh(f"echo '{case.condition}' >{TRACING}/events/fprobes/hit/filter")
    guest.sh(f"echo {'hit' if dynamic else case.ftrace} >{TRACING}/set_event")
    cost = int(guest.sh(case.loop))
    guest.sh(f"cd {TRACING}; echo >set_event && {'!' if case.condition else ''} "
             "head -n 100 trace | grep -qv '^#' && echo >trace && echo >dynamic_events")
    return cost


def bpftraces(guest: Guest, case: Case) -> int:
    """bpftrace is stopped meanwhile, and its buffer holds every event, so its reading is free."""
    out = guest.sh(f"""set -e; cat >/tmp/program
        BPFTRACE_PERF_RB_PAGES=4096 bpftrace /tmp/program >/tmp/out 2>&1 & tracer=$!
        until grep -q ready /tmp/out; do kill -0 $tracer || cat /tmp/out /; sleep 0.1; done
        sleep 1; kill -STOP $tracer; {case.loop}; kill -CONT $tracer; sleep 1; kill -INT $tracer
        wait $tracer; grep -c '^hit ' /tmp/out || true
        grep -c Lost /tmp/out || true""", timeout=1800,
                   stdin=f'{case.bpftrace} interval:ms:500 {{ printf("ready\\n") }}')
    cost, events, lost = map(int, out.split())
    if (events < 1000) != bool(case.condition) or lost:
        raise SystemExit(f"bpftrace recorded {events} events, and lost some {lost} times")
    return cost


def row(name: str, cost: int, limit: int | None = None, *peers: int) -> None:
    verdict = "" if limit is None else f"{limit} {'met' if cost <= limit else 'MISSED'}"
    print(f"{name:44} {cost:9} {verdict:>11}", *(f"{peer:9}" for peer in peers), flush=True)


def with_empty_probe(guest: Guest, offset: int) -> int:
    guest.rmmod("probe_bench")
    guest.insmod("probe_bench", empty="p", offset=offset)
    cost = int(guest.sh(f"sleep 1; {CALL}"))    # the kernel patches in a branch later
    guest.rmmod("probe_bench")
    guest.insmod("probe_bench")
    return cost


def branch_offset(guest: Guest) -> int:
    """The first instruction past the entry that each call runs and a branch can replace."""
    return int(guest.sh(f"""
        for n in $(seq 20 100); do
            printf '%s\\n' '-:*' "p mktime64+$n" >{PROBES} && {CALL} >/dev/null &&
                grep -q 'branch hits=10000 ' {PROBES} && break
        done 2>/dev/null; echo '-:*' >{PROBES}; echo clear >/proc/timetrace_ctl; echo $n"""))


def kprobe_costs(guest: Guest, plain: int, arch: int) -> None:
    middle = branch_offset(guest)
    registers = ["%di %si", "%gpr3 %gpr4"][arch]
    for mechanism in ("branch", "trap"):
        guest.sh(f"echo {int(mechanism == 'branch')} >{SYSCTL}")
        empty = with_empty_probe(guest, middle)
        cost = ours(guest, CALL, [f"p:hit mktime64+{middle} {registers}"])
        row(f"{mechanism}, two integers", cost - plain)
        row("  of which over an empty handler", cost - empty, (70, 100)[arch])
    guest.sh(f"echo 1 >{SYSCTL}")


def other_costs(guest: Guest, plain: int, arch: int) -> None:
    for name, clause in [("$pid", "if $pid == 0"), ("$comm", 'if $comm == "other"')]:
        row(f"entry, a failed condition on {name}",
            ours(guest, CALL, [f"p:hit mktime64 {clause}"], recorded=False) - plain)

    # A probe that wants any other register than the parameters' has the same source as a stack.
    without = ours(guest, CALL, [f"p:hit mktime64 {['%ip', '%nip'][arch]}"])
    cost, unwinder = ours(guest, CALL, ["p:hit mktime64 do stack"]), int(guest.sh(UNWINDER))
    row("entry, do stack", cost - plain)
    row("  of which over a hit without", cost - without, unwinder * 6 // 5)
    row("  the kernel's stack_trace_save() alone", unwinder)

    guest.rmmod("probe_bench")
    guest.insmod("probe_bench", empty="f")
    mechanism = int(guest.sh(CALL))
    guest.rmmod("probe_bench")
    guest.insmod("probe_bench")
    # Process 2 is the parent of the kernel's threads, and of nothing here.
    cost = int(guest.sh(f"""exec 3<>/proc/timetrace_private
        ask 'probe p:hit mktime64 $arg1' 'scope 2' start && {CALL}"""))
    row("entry, a task out of scope", cost - plain)
    row("  of which over an empty handler", cost - mechanism, (30, 40)[arch])


def recorded(guest: Guest, options: str, loop: str = CALL, mechanism: str = "") -> int:
    cost, listed = guest.sh(f"tt record -b 4096 -o /tmp/t {options} -- "
                            f"sh -c '{loop}; grep ^r {PROBES}'", timeout=900).split("\n", 1)
    if f"mechanism={mechanism}" not in listed or "missed=0" not in listed:
        raise SystemExit(f"not what was to be measured: {listed}")
    return int(cost)


def graphed(guest: Guest, root: str, loop: str) -> int:
    return int(guest.sh(f"""cd {TRACING}; echo {root} >set_graph_function
        echo function_graph >current_tracer; {loop}; echo nop >current_tracer""", timeout=900))


def return_costs(guest: Guest, plain: int, arch: int, peers: bool) -> None:
    """Through tt, which knows the prototype. The peer of --under is function_graph."""
    guest.insmod("timetrace_return")
    result = "-p 'r:mktime64 $retval'"
    for name, options, limits in [
            ("return, through the trampoline", result, (190, 460)),
            ("  with an entry, two integers", f"{result} -p 'p:mktime64 $arg1 $arg2'", (290, 580))]:
        row(name, recorded(guest, options, mechanism="trampoline") - plain, limits[arch])
    for name, loop, part in [("--under, a callee", CALL, 2),
                             ("--under, a getppid outside", "time_calls syscall", 1)]:
        alone = int(guest.sh(loop))
        graph = [graphed(guest, "get_ns", loop) - alone] if peers else []
        row(name, recorded(guest, "--under get_ns", loop) - alone,
            graph[0] // part if graph else None, *graph)


def scope_costs(kernel: str) -> None:
    """The loop runs on CPU 0 of two, and outside the cgroup."""
    with boot(KERNELS[kernel], cpus=2, icount=True) as guest:
        guest.insmod("timetrace")
        guest.insmod("probe_bench")
        guest.sh("mount -t cgroup2 none /sys/fs/cgroup; mkdir /sys/fs/cgroup/other")
        plain = int(guest.sh(f"taskset 1 {CALL}"))
        for scope in "--cgroup other", "--cpus 1", "--cpus 0 --cgroup other":
            cost = guest.sh(f"tt record {scope} -p p:mktime64 -o /tmp/t -- taskset 1 {CALL}")
            row(f"entry, outside {scope}", int(cost) - plain)


def attach_cost(guest: Guest, functions: list[str]) -> None:
    guest.sh("cat >/tmp/lines", stdin="".join(f"{kind}:{name} {name}\n" for kind in "pr"
                                              for name in functions))
    start, added, removed = map(float, guest.sh(f"""set -e
        now() {{ cut -d ' ' -f 1 /proc/uptime; }}
        now; dd bs=1M if=/tmp/lines of={PROBES}; now; echo '-:*' >{PROBES}; now""").split())
    print(f"Entry and return probes on {MANY} functions: added in {added - start:.2f} and removed "
          f"in {removed - added:.2f} guest seconds", flush=True)


def main(peers: bool) -> None:
    for arch, name in enumerate(("x86_64-6.12", "ppc64le-6.12")):
        programs = ["bpftrace"] if peers and not arch else []
        print(f"{name:44} {'timetrace':>9} {'limit':>11}",
              *(f"{peer:>9}" for peer in ["ftrace", *programs] if peers))
        with boot(KERNELS[name], cpus=1, icount=True, memory=2048, programs=programs) as guest:
            guest.insmod("timetrace")
            guest.insmod("probe_bench")
            many = guest.sh(f"grep -E '^(nf|ip|ip6|inet|tcp|udp|xfrm)_[a-z_]+$' {TRACING}/"
                            f"available_filter_functions | sort | uniq -u | head -n {MANY}").split()
            attach_cost(guest, many)
            for case in CASES:
                plain = int(guest.sh(case.loop))
                others = [f"p:other {name}" for name in many[1:] if case.among_many]
                costs = [ours(guest, case.loop, others + case.ours, not case.condition)]
                costs += [ftraces(guest, case)] if peers else []
                costs += [bpftraces(guest, case)] if programs else []
                row(case.name, costs[0] - plain, case.limits[arch], *(n - plain for n in costs[1:]))
            plain = int(guest.sh(CALL))
            kprobe_costs(guest, plain, arch)
            other_costs(guest, plain, arch)
            return_costs(guest, plain, arch, peers)
        scope_costs(name)
        print()


if __name__ == "__main__":
    main(peers="--no-peers" not in sys.argv)

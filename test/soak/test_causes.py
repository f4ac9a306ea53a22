# SPDX-License-Identifier: GPL-2.0
"""As test/guest/test_explain.py, for more kernels, other tools' events, and every planted cause."""

import pytest

from causes.cases import CASES
from causes.judge import judge
from causes.record import folder_of, record
from culprits import CULPRITS, DELAY_NS, PARTS, check_cause, check_net_time, counting_guest, report

EVENTS = ("sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup_new",
          "irq:*", "irq_vectors:local_timer_*", "timer:hrtimer_start",
          "timer:hrtimer_expire_entry", "timer:hrtimer_expire_exit",
          "kprobes:begins", "kprobes:ends")

on_x86 = pytest.mark.kernels("x86_64-6.12")


@pytest.mark.kernels("ppc64le-6.12")
def test_net_time_is_the_time_without_probes(kernel):
    with counting_guest(kernel) as guest:
        check_net_time(guest, 16)
        check_net_time(guest, 200)


@pytest.fixture(scope="module")
def with_kprobes(kernel):
    with counting_guest(kernel, programs=["perf", "trace-cmd"]) as guest:
        guest.sh("printf '%s\\n' 'p:begins culprits:victim' 'r:ends culprits:victim' "
                 ">/sys/kernel/tracing/kprobe_events")
        # Both tools read every kernel symbol at each start, which takes long under emulation.
        guest.sh("head -n 100 /proc/kallsyms >/tmp/few; grep -A1 ' hrtimer_wakeup$' /proc/kallsyms "
                 ">>/tmp/few && mount --bind /tmp/few /proc/kallsyms")
        yield guest


@on_x86
@pytest.mark.parametrize("tool", ["trace-cmd record", "perf record -q --no-bpf-event -N -B -a"])
def test_planted_causes_in_another_tools_events(with_kprobes, tool):
    """perf's file has no kernel symbols, so here it cannot show that a timer ends a sleep."""
    commands = "; ".join(f"echo {DELAY_NS // 1000} >{CULPRITS}/{culprit}"
                         for culprit in ("holder", "hog", "storm"))
    with_kprobes.sh(f"cd /tmp; rm -f t; {tool} -o t -e {' -e '.join(EVENTS)} sh -c '{commands}'")
    found = report(with_kprobes, "explain", "--between", "begins:", "ends:")
    by_part = {max(PARTS, key=case.get): case for case in found["cases"]}
    for culprit, part in zip(("storm", "hog", "holder"), PARTS[1:]):
        check_cause({**found, "cases": [by_part[part]]}, culprit, "perf" not in tool)
    assert found["all"]["count"] == 63


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12", "x86_64-rt")
def test_planted_causes(kernel):
    """Prints the score that docs/causes.md quotes."""
    assert not judge(record(kernel, CASES, folder_of(kernel)))

# SPDX-License-Identifier: GPL-2.0
"""Made-up events, as (time in us, CPU, message)."""

from scripts.support import trace

TOP = 0xffffc90000013f00
NAMES = {0: "swapper", 7: "db", 8: "hog", 9: "jbd2", 10: "kworker/0:1", 11: "irq/24-disk",
         12: "pinger", 13: "tt"}


def in_us(events, **keywords):
    return trace(sorted(((round(us * 1000), cpu, text) for us, cpu, text in events),
                        key=lambda event: event[0]), **keywords)


def call(name, start, end, depth, pid=7, cpu=0, more=""):
    return end, cpu, (f"{name} pid={pid} dur={round((end - start) * 1000)} "
                      f"sp={TOP - depth * 64:#x}{more}")


def switch(us, cpu, old, state, new, prio=120):
    return us, cpu, (f'sched_switch pid={old} prev_comm="{NAMES[old]}" prev_pid={old} '
                     f"prev_state='{state}' "
                     f'next_comm="{NAMES[new]}" next_pid={new} next_prio={prio}')


def wake(us, cpu, waker, pid, prio=120, context=""):
    return us, cpu, (f'sched_waking pid={waker} comm="{NAMES[pid]}" arg_pid={pid} prio={prio}'
                     + (context and f" context='{context}'"))


def tick(us, pid, *inside, cpu=0):
    """The timer's interrupt, with these messages in it.  It lasts for 1 us."""
    messages = [f"local_timer_entry pid={pid} vector=236", *inside,
                f"local_timer_exit pid={pid} vector=236"]
    return [(us + n / (len(messages) - 1), cpu, message) for n, message in enumerate(messages)]


def request(us, pid, what, operation, rq):
    return us, 0, (f'block_rq_{what} pid={pid} disk="sda" '
                   f"op='{operation}' sector=64 bytes=4096 rq={rq:#x}")


COSTS = ("# cost: name=leaf hits=2 missed=0 hit_ps=500000 inside_ps=200000\n"
         "# cost: name=outer hits=1 missed=0 hit_ps=500000 inside_ps=200000\n"
         "# cost: name=tick hits=3 missed=0 hit_ps=100000\n")

# Two quick calls.  In the third, db waits for jbd2, which waits for a write and then a flush.
DISK = [
    switch(1, 0, 0, "R", 7), call("fsync", 10, 20, 0), call("fsync", 30, 40, 0),
    (102, 0, "local_timer_entry pid=7 vector=236"), (103, 0, "local_timer_exit pid=7 vector=236"),
    (104, 0, 'softirq_entry pid=7 vec=1 action="TIMER"'), (105, 0, "softirq_exit pid=7 vec=1"),
    switch(110, 0, 7, "D", 9), request(115, 9, "issue", "W", 0xa00), switch(120, 0, 9, "D", 0),
    request(1000, 0, "complete", "W", 0xa00), request(1005, 0, "issue", "F", 0xb00),
    (1049, 0, 'irq_handler_entry pid=0 irq=24 name="nvme0q1"'),
    request(1050, 0, "complete", "F", 0xb00), wake(1051, 0, 0, 9),
    (1052, 0, "irq_handler_exit pid=0 irq=24 ret=1"), switch(1060, 0, 0, "R", 9),
    wake(1070, 0, 9, 7), switch(1085, 0, 9, "S", 7), call("wait_commit", 108, 1088, 1),
    call("fsync", 100, 1100, 0)]

# SPDX-License-Identifier: GPL-2.0
"""The switches of -e flight have no names, so those come from the notes and the rarer events."""

import json

import pytest

from scripts.support import trace, ttmerge, ttreport


def switch(prev, following):
    return (f"sched_switch pid={prev} prev_state='R' next_prio=120 prev_pid={prev} "
            f"next_pid={following}")


def held_up_by(pid, time):
    """Task 1 is preempted in a call, for longer than at any earlier time."""
    return [(time, 0, switch(1, pid)), (time + time // 10, 0, switch(pid, 1)),
            (time + time // 10 + 5, 0, f"work pid=1 dur={time // 10 + 10} sp=0x10")]


def rename(pid, old, new):
    return f'task_rename pid={pid} arg_pid={pid} oldcomm="{old}" newcomm="{new}"'


TRACE = trace([
    (500, 0, 'sched_wakeup_new pid=1 comm="child" arg_pid=8 prio=120 target_cpu=0 context=\'T\''),
    *held_up_by(7, 1000), *held_up_by(8, 2000), *held_up_by(9, 3000),
    (3500, 1, rename(8, "child", "grep")), (3600, 1, rename(9, "early", "late")),
    *held_up_by(8, 4000), *held_up_by(6, 5000),
]).replace("# events", '# task: pid=7 comm="noted"\n# task: pid=9 comm="late"\n# events')


def test_a_task_has_the_name_that_it_had_then():
    cases = json.loads(ttreport("explain", "--call", "work", "--slowest", 5, "--json", "-",
                                stdin=TRACE).stdout)["cases"]
    assert [(other["pid"], other["comm"]) for case in cases for other in case["preempted_by"]] == [
        (6, ""), (8, "grep"), (9, "early"), (8, "child"), (7, "noted")]


@pytest.mark.parametrize("title", ["noted (pid 7)", "child (pid 8)", "grep (pid 8)"])
def test_a_switch_does_not_take_a_name_away_in_the_export(title):
    assert title in ttmerge("--format", "json", "-", stdin=TRACE).stdout

# SPDX-License-Identifier: GPL-2.0
"""Reports on a trace of tt record --cpus claim nothing about the other CPUs."""

import pytest

from causes.judge import explain
from scripts.stories import call, in_us, switch, tick
from scripts.support import save, ttmerge

ONLY = "# incomplete: only some CPUs were recorded: 0,2-3\n"


def move(us, old, new):
    return us, new, f'sched_migrate_task pid=0 comm="db" arg_pid=7 orig_cpu={old} dest_cpu={new}'


def preempted(*moves):
    """During its call, db is off CPU 0 for 10 ms."""
    return in_us([switch(0, 0, 0, "R", 7), *tick(1, 7), switch(10, 0, 7, "R", 8), *moves,
                  switch(10010, 0, 8, "S", 7), call("f", 3, 10020, 0)])


@pytest.mark.parametrize("moves, cause", [
    ([], "preempted"), ([move(20, 0, 1), move(10000, 1, 0)], "unknown"),
    ([move(9000, 0, 1), move(10000, 1, 0)], "preempted"), ([move(10000, 1, 0)], "unknown")])
def test_time_on_another_cpu_is_unknown(moves, cause):
    merged = ttmerge("--format", "raw", save("trace", preempted(*moves) + ONLY)).stdout
    case = explain(["--call", "f"], save("merged", merged))
    assert case["cause_kind"] == cause

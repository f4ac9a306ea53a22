# SPDX-License-Identifier: GPL-2.0
"""The usual steps of intervals come in the order in which they happen."""

import json

from scripts.stories import call, in_us, wake
from scripts.support import ttreport


def steps(intervals):
    """Each interval runs from a "go" of pid 8 to a "done" of pid 7."""
    events = [(1000 * n + us, cpu, text) for n, own in enumerate(intervals)
              for us, cpu, text in [(0, 0, "go pid=8"), *own, (900, 1, "done pid=7")]]
    found = json.loads(ttreport("intervals", "go", "done", "--by", "any", "--json", "-",
                                stdin=in_us(events)).stdout)
    return [step["name"].split(" pid")[0] for step in found["steps"]]


def test_a_step_that_only_the_slow_intervals_have_keeps_its_place():
    assert steps([[wake(10, 0, 8, 7)], [wake(10, 0, 8, 7)],
                  *([(us, 0, "flush pid=8"), wake(us + 1, 0, 8, 7)] for us in (20, 300, 400))]
                 ) == ["flush", "sched_waking", "done"]


def test_the_waking_of_a_bystander_is_not_taken_for_the_one_that_ends_the_interval():
    own = [(100, 0, "send pid=8"), wake(101, 0, 8, 7)]
    assert steps([*[[wake(5, 1, 0, 9), *own]] * 2, [wake(5, 1, 0, 9)], own, own, own[:1], own[:1]]
                 ) == ["send", "sched_waking", "done"]


def test_a_caller_is_entered_before_its_callee_on_a_slow_counter():
    assert steps([[call("inner", 5, 6, 1, pid=8), call("outer", 5, 7, 0, pid=8)]])[:2] == [
        "entry of outer", "entry of inner"]

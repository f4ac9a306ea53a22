# SPDX-License-Identifier: GPL-2.0
"""A task stays one task when its pid changes or goes, and a pid may serve several tasks."""

import json
import sys

import pytest

from scripts.stories import call, in_us
from scripts.support import SCRIPTS, save, table, ttmerge, ttreport

sys.path.insert(0, str(SCRIPTS))
from timetrace.align import Wishes, align  # noqa: E402
from timetrace.events import Events  # noqa: E402
from timetrace.inputs import Inputs  # noqa: E402
from timetrace.timeline import Selection, Timeline  # noqa: E402


def switch(us, cpu, old, state, new):
    (old, old_comm), (new, new_comm) = old, new
    return us, cpu, (f'sched_switch pid={old} prev_comm="{old_comm}" prev_pid={old} '
                     f"prev_state='{state}' "
                     f'next_comm="{new_comm}" next_pid={new}')


def about(us, cpu, name, pid, task, more=""):
    return us, cpu, f'{name} pid={pid} comm="{task[1]}" arg_pid={task[0]}{more}'


def tasks_of(text):
    """The tasks of the events that begin with "is NAME", by NAME."""
    with Inputs() as inputs:
        events = Events(Timeline(align(inputs.read(save("t", text)), Wishes()), Selection()))
        found = {}
        for n in range(events.size):
            if (message := events.record(n).message).startswith("is "):
                found.setdefault(message.split()[1], set()).add(int(events.task[n]))
        return found


def slices(text, category):
    items = json.loads(ttmerge("-f", "json", "-", stdin=text).stdout)["traceEvents"]
    return [item for item in items if item["ph"] == "X" and item["cat"] == category]


IDLE, MAIN, WORKER, NEW = (0, "swapper"), (7, "main"), (8, "worker"), (7, "new")


def thread_exec(more="", leader_leaves=switch(45, 1, MAIN, "Z", IDLE), moves=False):
    """Pid 8 execs, sleeps for 20 us until its leader has exited, and becomes pid 7."""
    cpu = int(moves)
    return [switch(1, 0, IDLE, "R", WORKER), switch(2, 1, MAIN, "S", IDLE),
            call("open_exec", 11, 15, 1, pid=8), (16, 0, "is thread pid=8"),
            about(19, 0, "sched_waking", 8, MAIN), switch(20, 0, WORKER, "D", IDLE),
            switch(25, 1, IDLE, "R", MAIN), call("pause", 1.5, 30, 5, cpu=1),
            about(35, 1, "sched_process_exit", 7, MAIN), about(40, 1, "sched_waking", 7, WORKER),
            (44, 1, "is leader pid=7"), leader_leaves, switch(42, 0, IDLE, "R", WORKER),
            call("de_thread", 17, 50, 1), (51, 0, "is thread pid=7"),
            *[switch(70, 0, NEW, "R", IDLE), switch(70.5, 1, IDLE, "R", NEW)] * moves,
            about(90, cpu, "sched_process_exec", 7, NEW, more), call("execve", 10, 100, 0, cpu=cpu),
            (101, cpu, "is thread pid=7"), switch(110, cpu, NEW, "S", IDLE)]


@pytest.mark.parametrize("more", ["", " old_pid=8"])
@pytest.mark.parametrize("moves", [False, True])
@pytest.mark.parametrize("late", [[], [(59, 1, "is leader pid=8")]], ids=["early", "late"])
def test_thread_and_leader_exchange_their_pids(more, moves, late):
    leaves = switch(60, 1, (8, "main"), "X", IDLE) if late else switch(45, 1, MAIN, "Z", IDLE)
    found = tasks_of(in_us(thread_exec(more, leaves, moves) + late))
    assert len(found["thread"]) == len(found["leader"]) == 1 and found["thread"] != found["leader"]


def test_old_pid_is_enough_without_switches():
    found = tasks_of(in_us([event for event in thread_exec(" old_pid=8")
                            if not event[2].startswith(("sched_sw", "sched_wa"))]))
    assert len(found["thread"]) == 1 and found["thread"] != found["leader"]


def test_no_exchange_is_inferred_across_lost_events():
    text = in_us(thread_exec()) + "# lost: cpu=0 events=2 ticks=43000 until=49000\n"
    assert len(tasks_of(text)["thread"]) == 2


def test_reports_follow_a_thread_through_its_exec():
    text = in_us(thread_exec())
    case = json.loads(ttreport("explain", "--call", "execve", "--json", "-",
                               stdin=text).stdout)["cases"][0]
    assert (case["pid"], case["comm"], case["sleeping_ns"]) == (7, "new", 20_000)
    assert case["wakers"] == [dict(pid=7, comm="main", ns=20_000)]
    assert [name for _, name in table(ttreport("spans", "-", stdin=text).stdout, "Call tree")] == [
        "execve", "  de_thread", "  open_exec", "pause"]
    assert "in worker (pid 8)," in ttreport("spans", "--slowest", 1, "--focus", "open_exec", "-",
                                            stdin=text).stdout
    tracks = {item["name"]: item["tid"] for item in slices(text, "call")}
    assert tracks["open_exec"] == tracks["execve"] != tracks["pause"]
    assert [(item["name"], item["dur"]) for item in slices(text, "sched") if item["dur"]] == [
        ("main (pid 7)", 1), ("worker (pid 8)", 19), ("main (pid 7)", 20), ("new (pid 7)", 68)]


def test_a_pid_that_is_used_again_is_another_task():
    def life(us, name):
        return [about(us, 0, "task_newtask", 1, (7, name)),
                about(us + 1, 0, "sched_wakeup_new", 1, (7, name)), (us + 2, 1, f"is {name} pid=7"),
                about(us + 3, 1, "sched_process_exec", 7, (7, name)),
                about(us + 4, 1, "sched_process_exit", 7, (7, name)),
                (us + 5, 1, f"is {name} pid=7"), switch(us + 6, 1, (7, name), "Z", IDLE)]

    found = tasks_of(in_us([*life(0, "a"), *life(10, "b"), *life(20, "c")]))
    assert sorted(len(tasks) for tasks in [*found.values(), set().union(*found.values())]) == [
        1, 1, 1, 3]


def perf_switch(old, state, new):
    return (f"sched:sched_switch: prev_comm=t{old} prev_pid={old} prev_prio=120 prev_state={state} "
            f"==> next_comm=t{new} next_pid={new} next_prio=120")


# perf has no id for a thread that has been released, and still has to leave its CPU.
DYING = "".join("%16s %5d [%03d] 10.%03d000: %s\n" % sample for sample in [
    ("swapper", 0, 0, 0, perf_switch(0, "R", 201)), ("main", 200, 1, 1, "probe:begin: x"),
    ("main", 200, 1, 2, perf_switch(200, "S", 0)),
    (":-1", -1, 0, 49, "sched:sched_waking: comm=t200 pid=200 prio=120 target_cpu=001"),
    (":-1", -1, 0, 50, perf_switch(201, "X", 0)), ("swapper", 0, 1, 51, perf_switch(0, "R", 200)),
    ("main", 200, 1, 52, "probe:end: x")])


def test_a_dying_thread_keeps_its_events_in_perfs_trace():
    assert ("t201 (pid 201)", 50_000) in [(item["name"], item["dur"])
                                          for item in slices(DYING, "sched")]
    case = json.loads(ttreport("explain", "--between", "begin", "end", "--json", "-",
                               stdin=DYING).stdout)["cases"][0]
    assert case["wakers"] == [dict(pid=201, comm="t201", ns=47_000_000)]

# SPDX-License-Identifier: GPL-2.0
"""explain's verdicts on made-up traces: each needs its evidence, and is unknown without.

test/causes/ plants real causes.  Here are the cases that a guest does not make on demand.
"""

import json
import re

import pytest

from causes.judge import explain
from scripts.stories import call, in_us, request, switch, tick, wake
from scripts.support import refusal, save, ttreport

MS = 1000
# The notes of "-e delays" for the probes that had no hit.
UNHIT = "".join(f"# cost: name={name} hits=0 missed=0\n" for name in (
    "tg_throttle_down", "hrtimer_expire_entry", "mm_vmscan_direct_reclaim_begin",
    "mm_vmscan_memcg_reclaim_begin", "workqueue_execute_start"))
BEGIN = [switch(0, 0, 0, "R", 7), *tick(1, 7)]


def case_of(events, *args, footer=UNHIT):
    return explain(args, save("trace", in_us(events) + footer))


def verdict(events, *args, **keywords):
    case = case_of(events, *args, **keywords)
    return case["cause_kind"], case["culprit"] and case["culprit"]["pid"]


def in_f(ms, *events):
    return [*BEGIN, *events, call("f", 2, ms * MS, 0)]


def timer(pid, function="hrtimer_wakeup", late_us=0, mode="K", resched=0):
    return (f"hrtimer_expire_entry pid={pid} function={function} late={late_us * 1000} "
            f"mode='{mode}' resched={resched}")


def timer_wake(us, pid, prio=120, **keywords):
    return tick(us, pid, timer(pid, **keywords), wake(0, 0, pid, 7, prio, "H")[2],
                f"hrtimer_expire_exit pid={pid} hrtimer=0x10")


def sample(pid, *frames, kernel=0):
    return f"sample pid={pid} period=1000000 kernel={kernel} stack={';'.join(frames)}"


def sleep_beside_hog(ms, *events):
    return in_f(ms + 1, switch(10, 0, 7, "S", 8), *events, switch(ms * MS + 10, 0, 8, "R", 7))


@pytest.mark.parametrize("keywords, expected", [
    ({}, ("timer", 7)), (dict(late_us=90 * MS), ("cpu_blocked", 8)),
    (dict(late_us=90 * MS, mode="U"), ("unknown", None)),
    (dict(function="some_driver_timer"), ("unknown", None))], ids=str)
def test_a_timer_is_the_cause_only_if_it_was_asked_for_and_on_time(keywords, expected):
    assert verdict(sleep_beside_hog(100, *timer_wake(100 * MS, 8, **keywords))) == expected


def test_a_timer_that_was_set_for_the_past_blames_nobody():
    ticks = [event for ms in range(4, 100, 4) for event in tick(ms * MS, 8)]
    events = sleep_beside_hog(100, *ticks, *timer_wake(100 * MS, 8, late_us=90 * MS))
    assert verdict(events) == ("unknown", None)


@pytest.mark.parametrize("context, interrupts, expected", [
    ("H", False, "unknown"), ("", False, "unknown"), ("", True, "running"), ("T", True, "running")])
def test_a_waker_is_followed_only_if_it_is_known_to_be_one(context, interrupts, expected):
    events = sleep_beside_hog(100, wake(100 * MS, 0, 8, 7, context=context))
    case = case_of([each for each in events if interrupts or "local_timer" not in each[2]])
    assert (case["cause_kind"], case["needs"]) == (expected, "-e delays")


def test_a_handlers_thread_leads_to_its_device_and_not_to_the_task_before_it():
    events = in_f(101, request(5, 7, "issue", "R", 0xa00), switch(10, 0, 7, "D", 8),
                  (100 * MS, 0, 'irq_handler_entry pid=8 irq=24 name="disk"'),
                  (100 * MS + 1, 0, "irq_handler_exit pid=8 irq=24 ret=2"),
                  wake(100 * MS + 2, 0, 8, 11, 49), switch(100 * MS + 5, 0, 8, "R", 11, 49),
                  request(100 * MS + 6, 11, "complete", "R", 0xa00), wake(100 * MS + 7, 0, 11, 7),
                  switch(100 * MS + 9, 0, 11, "S", 7))
    assert verdict(events) == ("disk", None)
    assert verdict([each for each in events if "block_" not in each[2]]) == ("unknown", None)


def test_a_stacked_device_is_a_disk_though_its_thread_sleeps_on_a_timer():
    def events(disk):
        return in_f(101, (5, 0, f'block_bio_queue pid=7 disk="{disk}" op=\'R\' bytes=4096'),
                    request(6, 7, "issue", "R", 0xa00), request(7, 7, "complete", "R", 0xa00),
                    switch(10, 0, 7, "D", 9), switch(20, 0, 9, "D", 0),
                    *tick(100 * MS, 0, timer(0), wake(0, 0, 0, 9)[2]),
                    switch(100 * MS + 5, 0, 0, "R", 9), wake(100 * MS + 7, 0, 9, 7, context="T"),
                    switch(100 * MS + 9, 0, 9, "S", 7))

    assert (verdict(events("dm-0")), verdict(events("sda"))) == (("disk", None), ("timer", 9))


def throttled(us, until_us, cpu=0, rq=0x1000):
    return [(us - 1, cpu, f"tg_throttle_down pid=7 group=0xa0 rq={rq:#x}"),
            (until_us, cpu, f"tg_unthrottle_up pid=8 group=0xa0 rq={rq:#x}")]


WAIT = [switch(10 * MS, 0, 7, "R", 8), (10 * MS + 1, 0, "sched_leave pid=7 group=0xa0 stall='-'"),
        switch(100 * MS, 0, 8, "R", 7)]


def test_a_quota_counts_on_its_own_cpu_and_until_it_is_refilled():
    assert verdict(in_f(101, *WAIT, *throttled(10 * MS, 99 * MS))) == ("throttled", 7)
    assert verdict(in_f(101, *WAIT, *throttled(10 * MS, 20 * MS))) == ("preempted", 8)
    elsewhere = [*throttled(10 * MS, 99 * MS, 1, 0x2000), switch(10 * MS, 1, 9, "R", 0)]
    assert verdict(in_f(101, *WAIT, *elsewhere)) == ("preempted", 8)


def test_a_throttle_on_a_run_queue_of_an_unknown_cpu_is_unknown():
    assert verdict(in_f(101, *WAIT, throttled(0, 99 * MS, 1, 0x2000)[1])) == ("unknown", None)


def test_a_throttle_whose_end_was_lost_does_not_hide_the_next():
    events = [*BEGIN, (3, 0, "tg_throttle_down pid=7 group=0xa0 rq=0x1000"),
              (4, 0, "timetrace frozen"), (5, 0, "timetrace resumed"), *WAIT,
              *throttled(10 * MS, 99 * MS), call("f", 9 * MS, 101 * MS, 0)]
    assert verdict(events) == ("throttled", 7)


def test_one_hosts_evidence_says_nothing_of_another():
    save("a", in_us(BEGIN, host="a", clocks=[dict(ticks=0, real=0)]) + UNHIT)
    save("b", in_us(in_f(101, *WAIT), host="b", clocks=[dict(ticks=0, real=0)]))
    assert explain(["a"], "b")["cause_kind"] == "unknown"


def test_a_task_is_outside_system_calls_only_if_all_were_recorded():
    def kind(entry):
        return verdict(in_f(101, (3, 0, entry), (4, 0, "sys_exit pid=7 ret=0"),
                            request(5, 7, "issue", "R", 0xa00), switch(10, 0, 7, "D", 0),
                            *tick(100 * MS, 0, request(0, 0, "complete", "R", 0xa00)[2],
                                  wake(0, 0, 0, 7)[2]), switch(100 * MS + 9, 0, 0, "R", 7)))[0]

    assert (kind("sys_enter pid=7 call=read"), kind("sys_enter pid=7 id=0")) == ("memory", "disk")


def test_without_quotas_a_fair_task_is_blamed_only_for_a_fair_turn():
    assert verdict(in_f(101, *WAIT)) == ("preempted", 8)
    assert verdict(in_f(101, *WAIT), footer="") == ("unknown", None)
    turn = [switch(10, 0, 7, "R", 8), switch(4 * MS, 0, 8, "R", 7)]
    assert verdict(in_f(5, *turn), footer="") == ("preempted", 8)
    periods = [event for ms in range(0, 200, 10) for event in (
        switch((ms + 1) * MS, 0, 7, "R", 8), switch((ms + 10) * MS, 0, 8, "R", 7))]
    assert verdict(in_f(201, *periods), footer="") == ("unknown", None)


def test_a_real_time_task_that_slept_was_not_put_aside():
    def events(state):
        return [switch(0, 0, 0, "R", 7, 9), *tick(1, 7), switch(10, 0, 7, state, 8),
                *[wake(20, 1, 9, 7, 9, "T")] * (state == "S"),
                *tick(MS, 8, timer(8, "tick_nohz_handler", resched=state == "S" and 1 or 0),
                      "hrtimer_expire_exit pid=8 hrtimer=0x10"),
                switch(50 * MS, 0, 8, "R", 7, 9), call("f", 2, 51 * MS, 0)]

    assert (verdict(events("R")), verdict(events("S"))) == (("throttled", 7), ("cpu_blocked", 8))


def test_a_task_that_became_a_real_time_one_is_not_one_that_inherited_a_priority():
    def events(*leaving):
        return in_f(51, switch(10, 0, 7, "R", 8), *leaving, switch(50 * MS, 0, 8, "R", 7, 9))

    assert verdict(events((11, 0, "sched_leave pid=7 group=0x0 stall='-' prio=9"))) == (
        "throttled", 7)
    assert verdict(events()) == ("unknown", None)
    assert verdict(events(), footer=UNHIT + "# cost: name=sched_leave hits=0\n") == ("preempted", 8)


def test_a_work_item_leads_to_the_task_that_queued_it():
    events = in_f(101, switch(10, 0, 7, "S", 8),
                  (100 * MS, 0, "workqueue_queue_work pid=8 work=0xb0 function=flush"),
                  switch(100 * MS + 1, 0, 8, "S", 10),
                  (100 * MS + 2, 0, "workqueue_execute_start pid=10 work=0xb0 function=flush"),
                  wake(100 * MS + 3, 0, 10, 7), switch(100 * MS + 4, 0, 10, "S", 7))
    case = case_of(events)
    assert case["culprit"]["pid"] == 8
    assert case["chain"][0]["what"].endswith("in the work item flush, queued by hog (pid 8)")


def test_a_received_packet_is_not_the_sent_one_that_had_its_address():
    events = in_f(101, (5, 0, 'net_dev_queue pid=7 dev="eth0" skbaddr=0xc0 len=66'),
                  switch(10, 0, 7, "S", 8),
                  (100 * MS, 0, 'irq_handler_entry pid=8 irq=30 name="eth0"'),
                  (100 * MS + 1, 0, 'softirq_raise pid=8 vec=3 action="NET_RX"'),
                  (100 * MS + 2, 0, "irq_handler_exit pid=8 irq=30 ret=1"),
                  (100 * MS + 3, 0, 'softirq_entry pid=8 vec=3 action="NET_RX"'),
                  (100 * MS + 4, 0, 'netif_receive_skb pid=8 dev="eth0" skbaddr=0xc0 len=52'),
                  wake(100 * MS + 5, 0, 8, 7), (100 * MS + 6, 0, "softirq_exit pid=8 vec=3"),
                  switch(100 * MS + 7, 0, 8, "R", 7))
    assert "from elsewhere" in case_of(events)["cause"]


def test_a_spinning_task_is_not_blamed_for_its_spin():
    def events(owner, *more):
        return in_f(100, *more, switch(3, 1, 0, "R", 8), (4, 1, "sys_enter pid=8 call=write"),
                    (10, 0, f"contention_begin pid=7 lock=0xd0 flags=0x21 owner={owner}"),
                    (99 * MS, 0, "contention_end pid=7 lock=0xd0"))

    assert (verdict(events(8)), verdict(events(0))) == (("kernel_code", 8), ("unknown", None))
    assert verdict(events(8, (50, 1, "sys_exit pid=8 ret=0"))) == ("unknown", None)


def test_hot_has_the_culprits_functions_with_their_callers():
    samples = [event for ms in range(1, 101) for event in tick(
        ms * MS, 8, sample(8, "parse" if ms % 4 else "log", "serve", "main"))]
    bystander = [event for ms in range(1, 101) for event in tick(ms * MS, 9, sample(9, "x"), cpu=1)]
    case = case_of(sleep_beside_hog(101, *samples, *bystander, wake(101 * MS, 0, 8, 7)))
    assert (case["cause_kind"], case["needs"]) == ("user_code", None)
    assert [(each["function"], each["ns"] / 1e6) for each in case["hot"]] == [
        (name, pytest.approx(ms, abs=3)) for name, ms in (
            ("serve", 100), ("main", 100), ("parse", 75), ("log", 25))]
    assert "of that is in parse, under serve, under main." in case["cause"]


def test_without_interrupts_a_sample_speaks_for_its_own_period_alone():
    samples = [(ms * MS, 0, sample(7, "main")) for ms in (1, 41)]
    assert verdict([BEGIN[0], *samples, call("f", 2, 42 * MS, 0)]) == ("unknown", None)


def test_an_outlier_is_explained_by_how_it_differs():
    usual = [call("f", ms * MS, (ms + 10) * MS, 0) for ms in (1, 12)]
    events = [*BEGIN, *usual, switch(31 * MS, 0, 7, "R", 8, 9), switch(39 * MS, 0, 8, "S", 7),
              call("f", 30 * MS, 48 * MS, 0)]
    case = case_of(events)
    assert (case["cause_kind"], case["second_cause"]["cause_kind"]) == ("preempted", "running")


def turns(first_ms, last_ms, *pids):
    """They take turns of 1 ms on CPU 0, and the first has it at the end."""
    order = [pids[n % len(pids)] for n in range(last_ms - first_ms + 1)]
    return [switch((first_ms + n) * MS, 0, old, "R", new)
            for n, (old, new) in enumerate(zip(order, order[1:]))]


def test_an_outlier_that_computes_more_is_not_put_down_to_those_with_whom_it_takes_turns():
    usual = [call("f", us, us + 10, 0) for us in (10, 30)]
    case = case_of([*BEGIN, *usual, *turns(2, 62, 7, 8, 9), call("f", MS, 62 * MS, 0)])
    assert (case["cause_kind"], case["second_cause"]["cause_kind"]) == ("running", "preempted")
    assert "the rest is due to" in case["cause"] and case["second_cause"]["cause_ns"] == 40e6


def served(us, client):
    """On CPU 1, a client wakes the event loop, which answers at once and goes back to sleep."""
    return [wake(us, 2 * (client == 12), client, 9, context="T"), switch(us + 1, 1, 0, "R", 9),
            (us + 2, 1, "sys_exit pid=9 ret=1"), (us + 8, 1, "sys_enter pid=9 call=epoll_wait"),
            switch(us + 9, 1, 9, "S", 0)]


def parked(last_client):
    pings = [event for ms in range(0, 100, 5) for event in served(ms * MS + 20, 12)]
    return sleep_beside_hog(101, switch(1, 2, 0, "R", 12), *pings,
                            *served(101 * MS - 5, last_client),
                            wake(101 * MS, 1, 9, 7, context="T"))


def test_an_event_loop_that_parks_a_request_leads_only_to_what_released_it():
    assert (verdict(parked(8)), verdict(parked(12))) == (("running", 8), ("unknown", None))


def test_an_event_loop_that_calls_a_backend_again_and_again_leads_to_that_backend():
    calls = [event for ms in range(0, 100, 5) for event in (
        *served(ms * MS + 20, 12), switch(ms * MS + 21, 2, 12, "S", 0),
        wake(ms * MS + 25, 1, 9, 12, context="T"), switch(ms * MS + 26, 2, 0, "R", 12))]
    events = sleep_beside_hog(101, *calls, *served(101 * MS - 5, 12),
                              wake(101 * MS, 1, 9, 7, context="T"))
    assert verdict(events) == ("running", 12)


def test_a_quota_above_two_cgroups_may_be_used_up_by_the_other():
    events = in_f(101, switch(10, 0, 7, "R", 8), (11, 0, "sched_leave pid=7 group=0xa0 stall='-'"),
                  (10 * MS - 2, 0, "tg_throttle_down pid=8 group=0xb0 rq=0x1000"),
                  *throttled(10 * MS, 99 * MS), switch(10 * MS, 0, 8, "R", 0),
                  (10 * MS + 1, 0, "sched_leave pid=8 group=0xb0 stall='-'"),
                  switch(100 * MS, 0, 0, "R", 7))
    assert verdict(events) == ("throttled", 8)


def test_tt_is_no_case_and_is_named_as_the_tracer():
    events = [*BEGIN, (2, 0, "sys_enter pid=7 call=read"), switch(3, 0, 7, "R", 13),
              (4, 0, "sys_enter pid=13 call=ppoll"), switch(900, 0, 13, "S", 7),
              (901, 0, "sys_exit pid=7 ret=0"), (5000, 1, "sys_exit pid=13 ret=0")]
    case = case_of(events)
    assert case["syscall"] == "read" and "tt is the tracer itself" in case["cause"]


def test_a_wake_up_begins_when_its_timer_was_due():
    events = sleep_beside_hog(100, *timer_wake(100 * MS, 8, late_us=60 * MS))
    case = case_of(events, "--wakeups", "--comm", "d?")
    assert case["total_ns"] == pytest.approx(60e6, rel=0.001)
    assert (case["pid"], case["cause_kind"]) == (7, "cpu_blocked")


def test_an_interval_from_a_waking_to_a_switch_is_the_woken_tasks():
    events = sleep_beside_hog(100, wake(30 * MS, 1, 9, 7))
    case = case_of(events, "--between", "sched_waking.*arg_pid=7", "sched_switch.*next_pid=7")
    assert (case["pid"], case["runnable_ns"]) == (7, 70_010_000)


def test_unmatched_ends_come_before_the_verdict():
    events = [*BEGIN, (2, 0, "go pid=8"), (3, 0, "go pid=7"), (9, 0, "done pid=7")]
    shown = ttreport("explain", "-", "--between", "go", "done", stdin=in_us(events)).stdout
    assert "Unmatched: 1 beginning" in shown.splitlines()[0]


CALLS = [(10, 0, "sys_enter pid=7 call=read"), (11, 1, "sys_enter pid=8 call=readv"),
         (20, 0, "sys_exit pid=7 call=read ret=1"), (21, 0, "sys_enter pid=7 call=write"),
         (41, 1, "sys_exit pid=8 call=readv ret=1"), (42, 1, "sys_enter pid=8 call=read"),
         (71, 0, "sys_exit pid=7 call=write ret=1")]


@pytest.mark.parametrize("args, expected", [
    ([], ("write", 7)), (["--syscall", "read*"], ("readv", 8)),
    (["--syscall", "read*", "--pid", "7"], ("read", 7))], ids=str)
def test_system_calls_are_cases_even_without_switches(args, expected):
    case = case_of(CALLS, *args)
    assert (case["syscall"], case["pid"]) == expected
    assert (case["cause_kind"], case["unknown_ns"]) == ("unknown", case["total_ns"])


@pytest.mark.parametrize("entry, exit", [("sys_enter_read: fd: 0x3", "sys_exit_read: 0x1"),
                                         ("sys_read(fd: 3)", "sys_read -> 0x1")])
def test_other_tools_system_calls(entry, exit):
    save("trace", f"  db-7 [000] 5.000010: {entry}\n  db-7 [000] 5.000030: {exit}\n")
    assert explain(["--syscall", "read"], "trace")["total_ns"] == 20_000


def test_pid_and_comm_choose_the_calls_and_the_intervals():
    events = [*BEGIN, switch(2, 1, 0, "R", 8), call("f", 2, 3, 0), call("f", 2, 9, 0, 8, 1),
              call("f", 4, 6, 0), call("f", 10, 20, 0, 8, 1)]

    def found(*args):
        return json.loads(ttreport(*args, "-", "--json", stdin=in_us(events)).stdout)

    assert found("spans", "--comm", "db")["functions"]["f"]["total_ns"] == 3000
    assert found("intervals", "^f", "^f", "--pid", 8)["latency"]["count"] == 1
    assert case_of(events, "--comm", "d*")["total_ns"] == 2000


@pytest.mark.parametrize("events, args, words", [
    ([(1, 0, "sched_switch pid=7 preempt=0 prev=0x10 next=0x20")], [], "lack the fields prev_pid"),
    (CALLS, ["--syscall", "rea"], "matches 'rea'; the nearest are read, readv"),
    (CALLS, ["--call", "read"], "for a system call, use --syscall"),
    (CALLS, ["--comm", "a-name-of-more-than-15"], "cuts names to 15 bytes"),
    (CALLS, ["--wakeups"], "no sched_switch events")])
def test_refusals(events, args, words):
    assert words in refusal("explain", "-", *args, script="ttreport", stdin=in_us(events))


def test_the_page_has_the_verdict_first_and_labels_the_culprit():
    samples = [event for ms in range(1, 9) for event in tick(ms * MS, 8, sample(8, "a<b>", "main"))]
    events = sleep_beside_hog(9, (5, 0, "sys_enter pid=7 call=futex"), *samples,
                              wake(9 * MS, 0, 8, 7), (9 * MS + 20, 0, "sys_exit pid=7 ret=0"))
    ttreport("explain", "-", "--html", "page.html", stdin=in_us(events))
    page = open("page.html").read().split("<body")[1]
    assert page.index("The cause is") < page.index("<table") < page.index("<svg")
    assert re.search(r"hog \(pid 8\): culprit", page) and "system calls of pid 7" in page
    assert "a&lt;b&gt;" in page.split("The samples of")[0] + page.split("<svg")[2]
    assert "a<b>" not in page


def test_a_task_does_not_sleep_before_it_exists():
    birth = 'sched_wakeup_new pid=8 comm="child" arg_pid=9 prio=120 target_cpu=0 context=\'T\''
    events = in_f(101, switch(10, 0, 7, "S", 8), (100 * MS, 0, birth),
                  switch(100 * MS + 5, 0, 8, "S", 9), wake(100 * MS + 10, 0, 9, 7),
                  switch(100 * MS + 20, 0, 9, "S", 7))
    report = ttreport("explain", save("trace", in_us(events) + UNHIT)).stdout
    assert re.search(r"pid 9\)? spent .* not yet started by .*pid 8", report)


def test_the_advice_for_a_function_of_a_program_has_a_path():
    hit = 100 * MS, 0, "f pid=7 dur=99000000 sp=0x7ffe0703c628"
    assert "-p r:PATH:f --" in refusal("explain", save("trace", in_us([hit])), script="ttreport")


@pytest.mark.parametrize("function", ["perf_swevent_hrtimer", "tick_nohz_handler"])
def test_the_sampler_owns_up_to_its_timer(function):
    ticks = [(ms * MS + us, 0, message) for ms in range(1, 9) for us, message in [
        (0, "local_timer_entry pid=7 vector=236"), (1, timer(7, function)),
        (900, "hrtimer_expire_exit pid=7 hrtimer=0x10"),
        (901, "local_timer_exit pid=7 vector=236")]]
    case = case_of(in_f(9, *ticks))
    assert case["cause_kind"] == "interrupt"
    assert ("--sample 0" in case["cause"]) == function.startswith("perf")

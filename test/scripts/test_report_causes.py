# SPDX-License-Identifier: GPL-2.0
"""Net times, single calls, explain and the pictures, on made-up traces whose answers are known."""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from scripts.stories import COSTS, DISK, call, in_us, request, switch, tick, wake
from scripts.support import SCRIPTS, refusal, save, table, timeline_of, ttmerge, ttreport

sys.path.insert(0, str(SCRIPTS))
from timetrace.events import Events  # noqa: E402
from timetrace.readers.message import parse  # noqa: E402


def text(events, *args, footer=""):
    return ttreport(*args, "-", stdin=in_us(events) + footer).stdout


def data(events, *args, **keywords):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")
    return json.loads(text(events, *args, "--json", **keywords), parse_constant=refuse)


def parts(case):
    return [case[f"{state}_ns"] / 1000
            for state in ("running", "interrupted", "runnable", "sleeping")]


def test_parsing_a_block_agrees_with_parsing_each_message():
    chance = random.Random(1)
    words = ["f", "é", "pid=7", "pid=0", "pid=0x7", "pid=12345678", "dur=5", "(2)", "x=-3", "]",
             "sp=0xffffc90000013f00", "sp=ff00", "0x", "0xg", "12ab", "1.5", "7130000001", "a:1",
             '"s 4"', "=", "0x123456789abcdef01", "9" * 19, "007", "5us",
             "stack=f+0x1<g", "時3", "3時"]
    openings = ["", "[@10] ", "[perf:1.data] sh pid=4 e: ", "g pid=3 dur=19 sp=0x10 ",
                "n:1 pid=3 dur=1234567 sp=0xffffffffffffffff "]
    messages = [chance.choice(openings) + " ".join(chance.choices(words, k=chance.randrange(5)))
                for _ in range(3000)]
    events, records = Events(timeline_of(messages)), list(map(parse, messages))
    every = np.arange(events.size)
    assert events.messages(every) == messages
    assert [events.forms[form].kind for form in events.form] == [each.kind for each in records]
    assert [events.tasks[task][:2] if task >= 0 else None for task in events.task] == [
        None if record.pid is None else (record.host, record.pid) for record in records]
    assert [(int(ns), int(sp) % 2**64) for ns, sp in zip(*events.take_calls())] == [
        (record.ns, record.sp) for record in records if record.ns is not None]
    for name in "x", "dur", "sp":
        assert list(events.field(name, every)) == [record.fields.get(name) for record in records]


def test_a_long_trace_is_cut_into_pieces_without_a_seam():
    events = [event for n in range(25_000) for event in (
        call("leaf", 10 * n + 1, 10 * n + 2, 2), call("leaf", 10 * n + 3, 10 * n + 4, 2),
        call("outer", 10 * n + 0.5, 10 * n + 5, 1))] + [call("all", 0, 250_000, 0)]
    found = data(events, "spans", footer=COSTS)
    assert [(node["name"], node["calls"], node["net_ns"]) for node in found["tree"]] == [
        ("all", 1, None), ("outer", 25_000, 25_000 * 3300), ("leaf", 50_000, 50_000 * 800)]
    found = data(events, "intervals", "outer", "outer", footer=COSTS)
    assert (found["latency"]["count"], found["net_latency"]["max_ns"]) == (24_999, 8500)
    assert any("From a sample of" in note for note in found["notes"])
    assert [step["at_ns"] for step in found["steps"]] == [5500, 6000, 7000, 8000, 9000, 10_000]


def test_the_probes_cost_is_followed_through_many_pieces_and_in_the_right_task():
    leaves = [call("leaf", 2 * n + 1, 2 * n + 2, 2, pid=7 + n % 2) for n in range(140_000)]
    events = [(0, 0, "go pid=7"), *leaves, call("outer", 100_000, 280_001, 1)]
    found = data(events, "spans", footer=COSTS)
    assert found["functions"]["outer"]["net_ns"] == 180_001_000 - 200 - 45_000 * 500
    found = data(events, "intervals", "go", "outer", footer=COSTS)
    assert 280_001_000 - 70_000 * 500 - found["net_latency"]["max_ns"] in range(1000)


def test_a_call_may_begin_before_the_first_event_of_a_whole_recording():
    def doubted(footer):
        notes = data([call("outer", 5, 10, 0)], "spans", footer=footer)["notes"]
        return "callees may be missing" in str(notes)

    began = "# recording: began=1\n"
    assert list(map(doubted, ["", began, began + "# events: shown=1 overwritten=3\n"])) == [
        True, False, True]


def test_the_last_step_has_a_kind_only_if_every_interval_ends_so():
    def last(*results):
        events = [(3 * n + k, 0, message) for n, result in enumerate(results) for k, message
                  in enumerate(["start pid=1", "mid pid=1", f"done pid=1 ret={result}"])]
        return data(events, "intervals", "start", "don.")["steps"][-1]["name"]

    assert (last(0, 1), last("-EIO", 0, 0)) == ("done pid=# ret=#", "don.")


NESTED = [call("leaf", 1, 2, 1), (2.5, 0, "tick pid=7"), (2.6, 1, "tick pid=8"),
          call("leaf", 3, 4, 1), call("outer", 0, 5, 0), (6, 0, "tick pid=7")]


def test_net_times_lack_the_tasks_own_hits():
    found = data(NESTED, "spans", footer=COSTS)["functions"]
    assert found["outer"] == dict(calls=1, total_ns=5000, net_ns=3700, self_ns=3000,
                                  net_self_ns=2100, longest_ns=5000)
    assert (found["leaf"]["total_ns"], found["leaf"]["net_ns"]) == (2000, 1600)
    shown = text(NESTED, "spans", footer=COSTS)
    assert [cells[4] for cells, _ in table(shown, "Call tree")] == ["~3.700", "1.600"]
    assert "probes took over 20%" in shown and "still include" not in shown


def test_without_costs_there_is_no_net_time():
    found = data(NESTED, "spans")
    assert found["functions"]["outer"]["net_ns"] is None
    assert "does not say what its events cost" in found["notes"][-1]
    assert data(NESTED, "intervals", "leaf", "outer")["net_latency"] is None


def test_what_is_not_taken_out_is_named():
    footer = COSTS + "# cost: name=picky hits=1000 missed=3 hit_ps=9 rejected_ps=200000\n"
    assert ("up to 1000 hits that failed a condition (picky), at 200.000 us in all; 3 missed hits "
            "(picky); 1 event of unknown cost (hello #); the hits that --grep") in text(
                [*NESTED, (3, 0, "hello 1")], "spans", "-x", "tick", footer=footer)


@pytest.mark.parametrize("form", ["raw", "json"])
def test_costs_and_names_survive_a_merge_of_two_hosts(form):
    for host in "ab":
        save(host, in_us(NESTED, host=host, clocks=[dict(ticks=0, real=0)])
             + COSTS * (host == "b") + f'# task: pid=7 comm="on {host}"\n')
    found = ttreport("spans", "-", "--json", stdin=ttmerge("a", "b", "-f", form).stdout).stdout
    assert [json.loads(found)["functions"][f"outer@{host}"]["net_ns"] for host in "ab"] == [
        None, 3700]
    assert "in on b (pid 7) on b" in ttreport("spans", "--slowest", 2, "-",
                                              stdin=ttmerge("a", "b", "-f", form).stdout).stdout


def test_damaged_cost_line_is_reported():
    result = ttreport("spans", "-", stdin=in_us(NESTED) + "# cost: name=leaf hit_ps=5x\n")
    assert "skipped 1 line" in result.stderr and "no net times" in result.stdout


def test_steps_of_an_interval_have_the_entries_of_calls():
    events = [(0, 0, "tick pid=7"), call("leaf", 5, 6, 1), call("outer", 4, 9, 0)]
    shown = text(events, "intervals", "tick", "outer", footer=COSTS)
    assert [(cells[1], name.split(" pid")[0]) for cells, name in table(shown, "Usual steps")] == [
        ("4.000", "entry of outer"), ("5.000", "entry of leaf"), ("6.000", "leaf"),
        ("9.000", "outer")]
    assert [name for _, name in table(shown, "Slowest 1: 9.000 us (net 8.200 us)")][1:3] == [
        "entry of outer", "entry of leaf"]


def marker(us, words, pid=7):
    return us, 0, f'marker pid={pid} text="{words}"'


def test_markers_are_spans_of_their_thread():
    events = [marker(0, "E|5"), marker(1, "B|5|frame 12; a|b"), marker(2, "B|5|other", 8),
              marker(3, r"B|5|draw\x0a"), call("leaf", 4, 5, 1), marker(6, r"E|5\x0a"),
              marker(7, "hello"), marker(9, "E|5")]
    result = ttreport("spans", "--folded", "-", stdin=in_us(events))
    assert result.stdout == ("frame 12: a|b 5000\nframe 12: a|b;draw 2000\n"
                             "frame 12: a|b;draw;leaf 1000\n")
    assert "2 markers began or ended a span without a partner; at the end, other" in result.stderr


def test_slowest_calls_are_trees_with_entries_and_results():
    events = [call("leaf", 1, 2, 1, more=" n=1"), call("outer", 0, 3, 0),
              call("leaf", 12, 13, 1, more=' s="a b"'), call("outer", 10, 20, 0, more=" ret=0")]
    assert table(text(events, "spans", "--slowest", 1), "Slowest 1: 10.000 us in pid 7") == [
        (["0.000", "10.000"], "outer ret=0"), (["2.000", "1.000"], '  leaf s="a b"')]


def test_failed_follows_an_error_down_to_where_it_began():
    events = [call("peek", 1, 2, 1, more=" ret=-ENOENT"), call("count", 5, 6, 3, more=" ret=0"),
              call("alloc", 4, 7, 2, more=" arg1=-ENOSPC"),
              call("get", 3, 8, 1, more=" ret=-ENOSPC"),
              call("create", 0, 10, 0, more=" ret=-ENOSPC"),
              call("create", 20, 21, 0, more=' name="-EIO"'),
              call("raw", 30, 31, 0, more=" ret=-5")]
    shown = text(events, "spans", "--failed")
    assert table(shown, "Calls that failed") == [(["1", "-ENOSPC"], "create, from alloc"),
                                                 (["1", "-5"], "raw")]
    assert [name for _, name in table(shown, "-ENOSPC from alloc")] == [
        "create ret=-ENOSPC", "  peek ret=-ENOENT", "  get ret=-ENOSPC",
        "    alloc arg1=-ENOSPC   <- the error begins here", "      count ret=0"]
    assert "$retval" in text(NESTED, "spans", "--failed")


def test_events_that_are_not_selected_have_no_say():
    events = [(1, 0, "tick pid=7 begin"), (2, 1, "[@db2] hello"), call("leaf", 2, 3, 0),
              (5, 0, "tick pid=8 end"), call("outer", 6, 7, 0)]
    found = data(events, "intervals", "begin", "end", "--by", "cpu", "-g", "tick", footer=COSTS)
    assert found["net_latency"] and found["net_latency"]["max_ns"] == 3900
    assert "no probe's name matches" in refusal("spans", "--focus", "leaf", "-x", "leaf", "-",
                                                script="ttreport", stdin=in_us(events))


def test_a_recording_vouches_only_for_its_own_calls():
    save("a", in_us([call("f", 2, 10, 0)]) + "# recording: began=1000\n")
    save("b", in_us([call("g", 3, 20, 0, pid=8)]))
    assert "began before" not in ttreport("spans", "a").stdout
    ttmerge("a", "b", "-f", "raw", "-o", "both")
    for names in ["a", "b"], ["both"]:
        assert "2 began before the first event" in ttreport("spans", *names).stdout


def test_failed_goes_by_the_result_alone():
    events = [call("mmap", 0, 1, 0, more=" flags=-EIO ret=-EEXIST"),
              call("fine", 2, 3, 0, more=" err=-EIO ret=0"),
              call("old", 4, 5, 0, more=f" ret={2**64 - 17}"),
              call("huge", 6, 7, 0, more=f" ret={2**64 - 4096}"), (8, 0, "sys_exit pid=7 ret=-EIO")]
    assert table(text(events, "spans", "--failed"), "Calls that failed") == [
        (["1", "-EEXIST"], "mmap"), (["1", "-17"], "old")]


def test_explain_follows_a_waker_through_an_interrupt_to_a_disk():
    found = data(DISK, "explain", footer=COSTS)
    case = found["cases"][0]
    assert [parts(each) for each in (case, found["median"], found["all"])] == [
        [23, 2, 15, 960], [10, 0, 0, 0], [43, 2, 15, 960]]
    assert case["wakers"] == [dict(pid=9, comm="jbd2", ns=960_000)]
    assert case["preempted_by"] == [dict(pid=9, comm="jbd2", ns=15_000)]
    assert case["interrupts"] == {"irq local_timer": 1000, "softirq TIMER": 1000}
    assert case["cause"].split("  ")[1:] == [
        "db (pid 7) spent 960.000 us asleep in wait_commit, woken by jbd2 (pid 9).",
        "jbd2 (pid 9) spent 926.000 us asleep, woken by irq nvme0q1.",
        "The cause is the time that disk sda took (924.000 us, 92%).",
        "Its slowest request, a write, took 885.000 us."]
    assert (case["cause_kind"], case["culprit"], case["needs"]) == ("disk", None, None)


def as_tool(events, short):
    """The same events as trace-cmd or perf script print them."""
    lines = []
    for us, cpu, message in sorted(events):
        name, pid, rest = re.fullmatch(r"(\w+) pid=(\d+) ?(.*)", message).groups()
        rest = rest.replace('"', "").replace("'", "").replace("arg_pid", "pid")
        rest = re.sub(r"prev_state=(\w)", r"prev_prio=120 prev_state=\1 ==>", rest)
        rest = re.sub(r"disk=sda op=W.*", "8,0 WS () 64 + 8 [0]", rest)
        rest = re.sub(r"disk=sda op=F.*", f"8,0 FF () {len(name) * 10**18} + 0 [0]", rest)
        if short:
            rest = re.sub(r"\w+_comm=(\S+) \w+_pid=(\d+) \w+_prio=(\d+)", r"\1:\2 [\3]", rest)
            rest = rest.replace("prev_state=", "")
        lines.append(f"  task-{pid} [{cpu:03d}] 5.{us:06d}: {name}: {rest}"
                     if short else f"  task {pid:5} [{cpu:03d}] 5.{us:06d}: sys:{name}: {rest}")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("short", [False, True])
def test_explain_reads_the_same_from_other_tools(short):
    lines = as_tool([*DISK, (100, 0, "begin pid=7"), (1075, 0, "tick pid=9")], short)
    case = json.loads(ttreport("explain", "-", "--between", "begin", "fsync", "--json",
                               stdin=lines).stdout)["cases"][0]
    assert parts(case) == [23, 2, 15, 960] and case["wakers"][0]["comm"] == "jbd2"
    assert case["chain"][-1] == dict(request="write", disk="8,0", ns=885_000)


def test_wait_for_a_cpu_is_put_down_to_the_cpu_that_it_was_queued_on():
    events = [switch(1, 0, 7, "R", 8), (90, 1, 'sched_migrate_task pid=0 comm="db" arg_pid=7 '
                                        "orig_cpu=0 dest_cpu=1"),
              switch(95, 1, 0, "R", 7), call("f", 0, 100, 0, cpu=1)]
    assert data(events, "explain")["cases"][0]["preempted_by"] == [
        dict(pid=8, comm="hog", ns=89_000), dict(pid=0, comm="idle", ns=5000)]


@pytest.mark.parametrize("events, expected, words", [
    ([switch(0, 0, 0, "R", 7), wake(9, 1, 8, 7), switch(10, 0, 7, "S", 0),
      switch(30, 0, 0, "R", 7)], [80, 0, 20, 0], "no interrupts"),
    ([switch(10, 0, 7, "S", 0), switch(90, 0, 0, "R", 7)], [20, 0, 0, 80], "no wake-ups"),
    ([wake(5, 0, 8, 7), switch(10, 0, 8, "S", 7)], [90, 0, 5, 5], "before the first event")],
    ids=["woken on the way to sleep", "no wake-up", "begun before"])
def test_explain_with_gaps_in_what_it_knows(events, expected, words):
    found = data([*events, call("f", 0, 100, 0)], "explain")
    assert parts(found["cases"][0]) == expected and words in " ".join(found["notes"])


@pytest.mark.parametrize("events, expected, unknown, hog", [
    ([switch(10, 0, 7, "R", 8), (40, 0, "tick pid=7")], [70, 0, 0, 0], 30, 0),
    ([switch(10, 0, 7, "R", 8), switch(30, 0, 8, "S", 9), (40, 0, "tick pid=7"),
      switch(101, 0, 7, "S", 0)], [70, 0, 20, 0], 10, 20),
    ([switch(0, 0, 0, "R", 7), (10, 0, "tick pid=7"), wake(50, 0, 8, 7), switch(60, 0, 8, "S", 7)],
     [50, 0, 10, 0], 40, 0),
    ([switch(10, 0, 7, "R", 8), switch(60, 0, 9, "S", 7)], [50, 0, 50, 0], 0, 0),
    ([switch(10, 0, 9, "R", 8), (40, 0, "tick pid=7")], [60, 0, 0, 0], 40, 0)],
    ids=["to it", "to it, later", "from it", "between others", "to it, at first"])
def test_time_in_which_a_switch_is_missing_is_given_to_no_task(events, expected, unknown, hog):
    found = data([*events, call("f", 0, 100, 0)], "explain")
    case = found["cases"][0]
    assert sum(each["ns"] for each in case["preempted_by"]) == hog * 1000
    assert (parts(case), case["unknown_ns"]) == (expected, unknown * 1000)
    assert "tt itself" not in " ".join(found["notes"])
    assert (" unknown " in text([*events, call("f", 0, 100, 0)], "explain").split(
        "Where the time")[1].split("\n")[3]) == bool(unknown)


def with_loss(events, after_us, cpu):
    """As tt print shows a stream that lost events of a CPU."""
    lines = in_us(events).splitlines(keepends=True)
    place = len(lines) - sum(us > after_us for us, _, _ in events)
    return "".join([*lines[:place], f"# lost: cpu={cpu} events=2\n", *lines[place:]])


@pytest.mark.parametrize("form", [None, "raw", "json"])
def test_nothing_is_paired_across_a_streams_loss(form):
    events = [marker(1, "B|5|f"), marker(2, "E|5"), marker(3, "B|5|f"), marker(50, "E|5"),
              (51, 1, "back"), marker(52, "B|5|f"), marker(54, "E|5")]
    lines = with_loss(events, 3, cpu=1)
    lines = ttmerge("-", "-f", form, stdin=lines).stdout if form else lines
    spans, intervals = (json.loads(ttreport(*args, "-", "--json", stdin=lines).stdout)
                        for args in (["spans"], ["intervals", r"B\|", r"E\|"]))
    assert (spans["functions"]["f"]["calls"], spans["functions"]["f"]["total_ns"]) == (2, 3000)
    assert (intervals["latency"]["count"], intervals["latency"]["max_ns"]) == (2, 2000)


def test_explain_doubts_just_the_cases_that_lack_events():
    found = json.loads(ttreport("explain", "-", "--json", stdin=with_loss(DISK, 120, 0)).stdout)
    assert [case["lacks_events"] for case in found["cases"]] == [True, False, False]
    assert found["cases"][0]["cause_kind"] == "unknown"
    notes = "\n".join(found["notes"])
    assert notes.index("1 call ran across a gap") < notes.index("Slowest 1")


def test_an_idle_cpu_in_a_softirq_is_not_slow_to_wake():
    events = [switch(1, 0, 7, "S", 0), (2, 0, 'softirq_entry pid=0 vec=7 action="SCHED"'),
              wake(10, 1, 8, 7), (90, 0, "softirq_exit pid=0 vec=7"), switch(92, 0, 0, "R", 7),
              call("f", 0, 100, 0)]
    case = data(events, "explain")["cases"][0]
    assert case["preempted_by"] == [dict(pid=0, comm="softirq SCHED", ns=80_000),
                                    dict(pid=0, comm="idle", ns=2000)]
    assert case["cause"].endswith("is the time taken by softirq SCHED (80.000 us, 80%).")


def test_a_small_cause_is_not_called_the_cause():
    events = [*tick(1, 7), switch(30, 0, 7, "R", 8), switch(70, 0, 8, "S", 7),
              switch(71, 0, 7, "S", 0), switch(99, 0, 0, "R", 7), call("f", 0, 100, 0)]
    case = data(events, "explain")["cases"][0]
    assert "One of several causes is hog" in case["cause"]
    assert case["second_cause"]["cause_kind"] == "running"


def test_the_picture_has_all_of_the_disks_requests():
    text([*DISK, request(101, 7, "issue", "R", 0xc00), request(106, 7, "complete", "R", 0xc00),
          request(1090, 7, "issue", "D", 0xc00), request(1200, 7, "complete", "D", 0xc00)],
         "explain", "--html", "page.html")
    assert set(re.findall(r"<title>(\w+) of 4 KiB", Path("page.html").read_text())) == {
        "read", "write", "flush", "discard"}


def test_markers_with_different_words_are_of_different_kinds():
    events = [marker(1, "req 1 begin"), marker(2, "req 1 end"), marker(3, "req 22 begin")]
    assert {kind: each["count"] for kind, each in data(events, "summary")["kinds"].items()} == {
        "marker pid=# text='req # begin'": 2, "marker pid=# text='req # end'": 1}


def test_interval_without_pids_belongs_to_whoever_has_the_cpu():
    events = [(0, 0, "go"), switch(1, 0, 7, "R", 8), switch(9, 0, 8, "S", 7), (10, 0, "done")]
    case = data(events, "explain", "--between", "go$", "done")["cases"][0]
    assert (case["pid"], parts(case)) == (7, [2, 0, 8, 0])


@pytest.mark.parametrize("args, command", [([], "r:outer"), (["--call", "a b"], "'r:a b'")])
def test_explain_says_how_to_record_what_it_lacks(args, command):
    assert f"\n  tt record -e delays -p {command} -- COMMAND\n" in refusal(
        "explain", "-", *args, script="ttreport", stdin=in_us(NESTED))


def test_json_of_summary_and_compare():
    assert data(NESTED, "summary")["durations"]["leaf()"]["median_ns"] == 1000
    found = data(NESTED, "compare", save("a", in_us([call("outer", 0, 10, 0)])))
    assert found["durations"]["outer()"]["ratio"] == 2


@pytest.mark.parametrize("args", [["explain"], ["spans"], ["spans", "--slowest", 1]], ids=str)
def test_pictures_keep_traced_text_as_text(args):
    markup = "</title><script>&"
    events = [(us, cpu, message.replace("jbd2", markup).replace("wait_commit", markup))
              for us, cpu, message in DISK]
    text(events, *args, "--html", "page.html")
    page = Path("page.html").read_text()
    assert page.count("<script") == 1
    assert "<title>&lt;/title&gt;&lt;script&gt;&amp;: 980.000 us" in page
    if args == ["explain"]:
        first = page.split("</svg>")[0]
        assert re.findall(r'"middle">(.*?)<', first)[::5] == ["0", "1 ms"]
        assert first.count('<path class="arrow"') == 2 and ">disk sda<" in first


def test_picture_of_a_busy_case_stays_small():
    events = [switch(n, 0, *((7, "R", 8) if n % 2 else (8, "R", 7))) for n in range(1, 20001)]
    text([*events, call("f", 0, 20001, 0)], "explain", "--html", "page.html")
    assert 3000 < Path("page.html").read_text().count("<rect") < 9100

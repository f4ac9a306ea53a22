# SPDX-License-Identifier: GPL-2.0
"""ttreport, on traces whose answers are known."""

import base64
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from matrix import slow_on
from scripts.stories import call, in_us
from scripts.support import (FIXTURES, SCRIPTS, refusal, save, table, timeline_of, trace, ttmerge,
                             ttreport)

sys.path.insert(0, str(SCRIPTS))
from timetrace.events import Events  # noqa: E402
from timetrace.readers.message import parse  # noqa: E402
from timetrace.report import compare, stats, step, zoom  # noqa: E402


def report(events, *args):
    return ttreport(*args, "-", stdin=in_us(events)).stdout


def numbers(text, heading):
    return {name: [float(cell.rstrip("%")) for cell in cells if cell != "-"]
            for cells, name in table(text, heading)}


@pytest.mark.parametrize("message, kind", [
    ("shelf -2, flags 0x1f, 34% at 10.0.0.1 after 12us", "shelf #, flags #, #% at # after #us"),
    ('ext4_open pid=7 name="a \\" 5" p=(fault) stack=f+0x1/0x2<g', "ext4_open pid=# name=# p=#"),
    ("add eth0 face ffffffffc0416184 2ad347a0 ffffffff", "add eth0 face # # #"),
    ("[perf@db1] Web 2 pid=7 250000 cpu-clock: 11 leaf", "[perf@db1] cpu-clock"),
    ("[@10] id 5", "[@10] id #")])
def test_kind_of_a_message(message, kind):
    assert parse(message).kind == kind


def test_summary():
    events = [(0, 0, "rx 1"), (1, 1, "tick"), (3, 0, "tx 1"), (10, 0, "rx 2"), (14, 0, "tx 2")]
    assert numbers(report(events, "summary"), "Time since") == {
        "rx #": [2, 7, 7, 7, 7, 7, 7], "tx #": [2, 2, 3, 4, 4, 4, 3], "tick": [1] * 7}
    by_cpu = numbers(report(events, "summary", "--per-cpu"), "Time since")
    assert (by_cpu["tx #"], by_cpu["tick"]) == ([2, 3, 3.5, 4, 4, 4, 3.5], [1])


def test_intervals_by_key_overlap_and_show_the_slowest():
    events = []
    for n in range(1, 101):
        key, start = 1000 + n, n * 10
        events += [(start, 0, f"request {key}"), (start + 0.5, 1, f"queued {key}"),
                   (start + n, n % 2, f"reply {key}")]
    events += [(1050.25, 0, "interrupt"), (1060.25, 5, "elsewhere"), (0, 0, "reply 5")]
    text = report(events, "intervals", r"request (\d+)", r"reply (\d+)", "--slowest", 1)
    assert "100 intervals" in text and "by key.  Unmatched: 0 beginnings and 1 end." in text
    assert re.search(r"100 +1.000 +50.500 +90.000 +99.000 +100.000 +50.500", text)
    assert sum(map(int, re.findall(r"s +(\d+)  #", text))) == 100
    assert numbers(text, "Usual steps") == {"queued #": [100, 0.5, 0.5, 0.5, 0.5],
                                            "reply #": [100, 50.5, 50, 98.5, 99.5]}
    case = table(text, "Slowest 1: 100.000 us, beginning at 1 ms")
    assert [name for cells, name in case if "*" in cells] == [
        "request 1100", "queued 1100", "reply 1100"]
    assert "interrupt" in dict(row[::-1] for row in case) and "elsewhere" not in text


def test_intervals_with_a_key_of_two_parts():
    events = [(0, 0, "syn db1:80"), (1, 0, "syn db1:81"), (2, 0, "retry db1:81"),
              (3, 0, "retry db2:80"), (4, 0, "ack db1:80"), (9, 0, "ack db1:81")]
    text = report(events, "intervals", r"syn (\w+):(\d+)", r"ack (\w+):(\d+)")
    assert [[name for cells, name in table(text, f"Slowest {rank}") if "*" in cells]
            for rank in (1, 2)] == [["syn db1:81", "retry db1:81", "ack db1:81"],
                                    ["syn db1:80", "ack db1:80"]]


def own_events(text, rank=1):
    return [name for cells, name in table(text, f"Slowest {rank}") if "*" in cells][1:-1]


KEYED = "intervals", r"req (\S+) begin", r"req (\S+) end"


def test_intervals_by_key_own_their_tasks_events_and_not_a_strangers():
    text = ttreport(*KEYED, FIXTURES / "layouts" / "interval-keys.tt").stdout
    assert own_events(text) == ["mine pid=100"]
    assert list(numbers(text, "Usual steps")) == ["mine pid=#", "req # end pid=#"]


def test_small_key_counts_only_where_keys_stand():
    events = []
    for n in range(1, 9):
        events += [(n * 100 + step, 0, text) for step, text in enumerate([
            f"req {n} begin", f"retry req={n}", f"queued {n}", f"done pid=55 tag={n}",
            "got 8 bytes", "copy len=8", f"took 0.{n} s", f"[@{n}] elsewhere",
            f"x stack=f [{n}]"])] + [(n * 101 + 50, 0, f"req {n} end")]
    assert own_events(report(events, *KEYED)) == ["retry req=8", "queued 8", "done pid=55 tag=8"]


def test_one_coincidence_in_another_task_is_no_mention():
    events = [(0, 0, "req 7 begin pid=1"), (1, 1, "read pid=2 got 7 bytes"), (2, 1, "queued 7"),
              (3, 0, "req 7 end pid=1")]
    assert own_events(report(events, *KEYED)) == ["queued 7"]


def test_long_key_counts_anywhere():
    events = [(0, 0, "req 0xffff888001 begin"), (1, 1, "free skbaddr=0xffff888001"),
              (2, 0, "req 0xffff888001 end")]
    assert own_events(report(events, *KEYED)) == ["free skbaddr=0xffff888001"]


def test_task_with_two_open_intervals_gives_its_events_to_neither():
    texts = ["req 0 begin", "req 1 begin", "alone", "req 2 begin", "either", "about req 2",
             "req 2 end", "req 1 end"]
    text = report([(n, 0, f"{text} pid=100") for n, text in enumerate(texts)], *KEYED)
    assert (own_events(text, 1), own_events(text, 2)) == (["alone pid=100"],
                                                          ["about req 2 pid=100"])


def test_ts_diff_column_is_no_kind():
    text = ttreport("summary", FIXTURES / "layouts" / "ts-diff.txt").stdout
    assert [(cells[0], name) for cells, name in table(text, "Time since")] == [
        ("3", "[ftrace] job_tick")]


@pytest.mark.parametrize("by, latencies", [([], [9, 10]), (["--by", "cpu"], [8, 11]),
                                           (["--by", "any"], [8, 8])])
def test_intervals_follow_a_task_or_a_cpu(by, latencies):
    events = [(0, 0, "enter pid=1"), (2, 1, "enter pid=2"), (10, 1, "exit pid=1"),
              (11, 0, "exit pid=2")]
    figures = re.search(r"mean\n(.*)", report(events, "intervals", "enter", "exit", *by))[1].split()
    assert [float(figures[1]), float(figures[5])] == latencies


def test_intervals_do_not_span_a_hole_or_a_lost_end():
    events = [(0, 0, "a"), (50, 1, "timetrace resumed"), (51, 0, "b"),
              (60, 0, "a"), (70, 0, "a"), (72, 0, "b")]
    text = report(events, "intervals", "^a", "^b")
    assert "1 interval " in text and "2 beginnings and 1 end" in text and "2.000 us" in text


def test_same_pattern_at_both_ends_gives_the_period():
    text = report([(n * 4, 0, "tick") for n in range(5)], "intervals", "tick", "tick")
    assert re.search(r"mean\n +4( +4.000){6}", text)


def test_long_case_keeps_its_longest_gap():
    events = [(0, 0, "begin"), *((n + 500 * (n > 300), 0, f"step {n}") for n in range(1, 600)),
              (1100, 0, "end")]
    case = table(report(events, "intervals", "begin", "end"), "Slowest 1")
    assert len(case) < 70 and (["801.000", "+501.000", "0", "*"], "step 301") in case


def test_cpus_of_two_hosts_are_not_confused_even_after_a_merge():
    for host, start in ("a", 0), ("b", 1000):
        save(host, trace([(start, 0, "begin"), (start + 5000, 0, "end")], host=host,
                         clocks=[dict(ticks=0, real=0)]))
    text = ttreport("intervals", "begin", "end", "-", stdin=ttmerge("a", "b").stdout).stdout
    assert re.search(r"mean\n +2( +5.000){6}", text)


def tree(events, *args):
    return [(name, *map(float, cells[:3]))
            for cells, name in table(report(events, "spans", *args), "Call tree")]


def test_spans_recursion_and_migration():
    events = [call("walk", 2, 4, 2), call("walk", 1, 6, 1, cpu=1), call("walk", 0, 10, 0, cpu=2),
              call("other", 3, 5, 3, pid=8, cpu=1), (0, 0, "walk pid=7")]
    assert tree(events) == [("walk", 1, 10, 5), ("  walk", 1, 5, 3), ("    walk", 1, 2, 2),
                            ("other", 1, 2, 2)]
    assert numbers(report(events, "spans"), "By function")["walk"] == [3, 10, 10, 10]
    assert tree(events, "--depth", 1) == [("walk", 1, 10, 5), ("other", 1, 2, 2)]


def test_spans_tail_calls_interrupts_and_idle_tasks():
    events = [call("irq", 3, 4, -9000), call("jumped", 2, 10, 0), call("first", 0, 10, 0),
              call("poll", 21, 22, 1, pid=0, cpu=1), call("idle", 20, 25, 0, pid=0)]
    assert tree(events) == [("first", 1, 10, 2), ("  jumped [tail call]", 1, 8, 7),
                            ("    irq [interrupt]", 1, 1, 1), ("idle", 1, 5, 5), ("poll", 1, 1, 1)]


def test_spans_stack_pointer_settles_a_slow_counters_ties():
    events = [call("before", 5, 5, 1), call("callee", 5, 5, 2), call("caller", 5, 6, 1)]
    events = [(us, cpu, text.replace("0x", "")) for us, cpu, text in events]
    assert tree(events) == [("caller", 1, 1, 1), ("  callee", 1, 0, 0), ("before", 1, 0, 0)]


@pytest.mark.parametrize("seed", range(3))
def test_spans_of_random_programs_with_lost_events(seed):
    chance, events, paths = random.Random(seed), [], Counter()

    def execute(pid, now, path, depth):
        name, start, lost = chance.choice("fgh"), now, chance.random() < 0.2
        path = path if lost else (*path, name)
        for _ in range(chance.randrange(4) if depth < 5 else 0):
            now = execute(pid, now + chance.randrange(2), path, depth + 1)
        if not lost:
            paths[path] += 1
            events.append(call(name, start, now + 1, depth, pid, chance.randrange(4)))
        return now + 1

    for pid in 1, 2, 3:
        now = 0
        for _ in range(20):
            now = execute(pid, now, (), 0)
    found, path = {}, ()
    for name, calls, _, _ in tree(events):
        path = (*path[:name.count("  ")], name.strip())
        found[path] = calls
    assert found == paths and len(paths) > 50


def test_spans_focus_outlines_the_rest_and_keeps_callbacks():
    events = [call("ext4_end_io", 4, 5, 4), call("bio_endio", 3, 6, 3), call("kmalloc", 6, 7, 3),
              call("blk_submit", 2, 8, 2), call("ext4_sync", 1, 9, 1), call("kfree", 9, 9.5, 1),
              call("vfs_fsync", 0, 10, 0)]
    assert tree(events, "--focus", "ext4_*") == [
        ("vfs_fsync [external]", 1, 10, 2), ("  ext4_sync [callback]", 1, 8, 2),
        ("    blk_submit [external]", 1, 6, 5), ("      ext4_end_io [callback]", 1, 1, 1)]


def test_spans_of_the_stored_version_1_trace():
    assert numbers(ttreport("spans", FIXTURES / "version1.tt").stdout, "Call tree") == {
        "clone": [1, 2467.257, 1317.238, 2467.257], "  copy": [1, 1150.019, 1150.019, 1150.019]}


def test_spans_deeper_than_pythons_stack():
    events = [call("f", n, 3000 - n, n) for n in range(1200)]
    assert len(tree(events, "--depth", 5000)) == 1200
    text = report(events, "spans")
    assert len(table(text, "Call tree")) == 64 and "leaves out 1136 paths" in text
    assert numbers(text, "By function")["f"] == [1200, 3000, 3000, 3000]
    lines = report(events, "spans", "--folded").splitlines()
    assert len(lines) == 64 and sum(int(line.split()[-1]) for line in lines) == 3_000_000
    assert len(report(events, "spans", "--slowest", 1).splitlines()) < 80


def timediff(mechanism, cost, count=101):
    return [*(f"No probe Diff = {100 + n % 3 - 1:#x}" for n in range(count)),
            f"timediff: mechanism={mechanism}",
            *(f"Time Diff = {cost + n - count // 2:#x}" for n in range(count))]


def as_trace(texts, hz=500_000_000):
    return trace([(n * 1000, 0, text) for n, text in enumerate(texts)], hz)


def test_compare_time_diff_in_two_traces_or_in_one():
    trap, branch = timediff("trap", 1000), timediff("branch", 400)
    save("both", as_trace(branch + trap))
    for inputs in [save("trap", as_trace(trap)), save("branch", as_trace(branch))], ["both"]:
        rows = table(ttreport("compare", *inputs).stdout, "Durations")
        assert [(cells[1], cells[4], cells[6], name) for cells, name in rows] == [
            ("2.000", "0.800", "2.50", "Time Diff: trap is slower"),
            ("1.800", "0.600", "3.00", "Time Diff, net of no probe: trap is slower"),
            ("0.200", "0.200", "1.00", "No probe Diff: inconclusive")]
        low, high = map(float, rows[0][0][7].split(" to "))
        assert 2.4 < low < 2.5 < high < 2.6
    medians = numbers(ttreport("summary", "both").stdout, "Durations")
    assert (medians["Time Diff, trap"][2], medians["Time Diff, branch"][2]) == (2, 0.8)


def timing(chance, ticks, step_ticks):
    """What a counter that moves in steps makes of a duration that begins at a random moment."""
    start = chance.uniform(0, 10**6)
    first, last = (int(time // step_ticks * step_ticks) for time in (start, start + ticks))
    return last - first


@pytest.mark.parametrize("true_step", [1, 2, 24.454, 35.5, 50])
def test_counters_step_is_found_from_the_timings(true_step):
    chance = random.Random(1)
    timings = {timing(chance, chance.gauss(ticks, 40), true_step)
               for ticks in (200, 500, 1200) for _ in range(300)}
    assert step.counter_step(timings, 1) == pytest.approx(true_step, rel=0.01)


def test_few_timings_are_not_enough_to_show_a_step():
    assert (step.counter_step({200, 1000}, 3), step.counter_step({200, 1000}, 8)) == (1, 8)


def overhead_trace(chance, costs, rounds=10, passes=21, step_ticks=1, noise=0.03):
    """The passes of tt overhead -o, in ticks.  Each round has a disturbance of its own."""
    def series(label, ticks):
        return [f"{label} Diff = {timing(chance, chance.gauss(ticks, 3), step_ticks):#x}"
                for _ in range(passes)]

    texts = []
    for n in range(rounds):
        for mechanism, cost in list(costs.items())[::-1 if n % 2 else 1]:
            texts += [*series("No probe", cost), f"timediff: mechanism={mechanism}",
                      *series("Time", cost + cost * chance.gauss(1, noise))]
    return texts


@pytest.mark.parametrize("step_ticks, rounds", [(1, 7), (1, 10), (35.5, 10), (50, 10)])
@slow_on("*")
def test_interval_of_rounds_holds_the_truth_95_times_in_100(step_ticks, rounds):
    chance, held = random.Random(1), 0
    for _ in range(100):
        trap, branch = chance.uniform(900, 1100), chance.uniform(300, 400)
        texts = overhead_trace(chance, dict(trap=trap, branch=branch), rounds, 21, step_ticks)
        headline = compare.report_mechanisms(Events(timeline_of(texts)), None)[1]
        low, high = map(float, re.search(r"interval (\S+) to (\S+)\)", headline).groups())
        held += low <= trap / branch <= high
        assert high / low < (1.4 if step_ticks == 1 else 2.5)
    assert held >= 95


def rounds_of(mechanism, nets, baseline):
    return [text for net in nets for text in (
        *(f"No probe Diff = {baseline + 2 * n}" for n in (-1, 0, 1)),
        f"timediff: mechanism={mechanism}",
        *(f"Time Diff = {baseline + net + 2 * n}" for n in (-1, 0, 1)))]


TRAP_ROUNDS = rounds_of("trap", [900, 980, 990, 996, 998, 1002, 1004, 1010, 1020, 1500], 1100)
BRANCH_ROUNDS = rounds_of("branch", [100, 390, 392, 396, 398, 402, 404, 406, 410, 500], 300)


def test_compare_leads_with_the_net_figures_of_the_rounds():
    text = ttreport("compare", "-", stdin=as_trace(TRAP_ROUNDS + BRANCH_ROUNDS, 10**9)).stdout
    # It holds either side's second lowest and second highest round, with the step of 2 beyond.
    assert text.split("\n\n")[1] == (
        "Time Diff, net of no probe: median 1.000 us for trap and 400 ns for branch, a ratio of "
        "2.50 (95% confidence interval 2.41 to 2.61).")
    plot = text.split("\n\n")[-2:]
    assert plot[0].startswith("Time Diff, net of no probe\n")
    assert re.findall(r"[\d.]+ .s", plot[1])[-1] == "1.503 us"


@pytest.mark.parametrize("nets, trust", [([400] * 6, r"inconclusive: under 7 rounds"),
                                         ([100] * 5 + [400] * 5, r"interval 2\.[0-4]\d to 1\d\.")])
def test_compare_gives_no_interval_that_the_rounds_do_not_bear_out(nets, trust):
    text = as_trace(TRAP_ROUNDS + rounds_of("branch", nets, 300))
    assert re.search(trust, ttreport("compare", "-", stdin=text).stdout.split("\n\n")[1])


def test_compare_of_two_overhead_files_keeps_the_mechanisms_apart():
    for name, hz in ("slow", 10**9), ("fast", 2 * 10**9):
        save(name, as_trace(TRAP_ROUNDS + BRANCH_ROUNDS, hz))
    rows = table(ttreport("compare", "slow", "fast").stdout, "Durations")
    assert [(cells[1], cells[6], name) for cells, name in rows if "net" in name] == [
        ("1.000", "2.00", "Time Diff, net of no probe, trap: slow is slower"),
        ("0.400", "2.00", "Time Diff, net of no probe, branch: slow is slower")]


def test_compare_does_not_trust_a_difference_of_one_tick():
    for name, ticks in ("a", 4), ("b", 3):
        save(name, trace([(n * ticks, 0, "tick") for n in range(100)], 25 * 10**6))
    assert table(ttreport("compare", "a", "b").stdout, "Time since")[0][1] == "tick: inconclusive"


def test_compare_uses_each_traces_own_rate_and_distrusts_few_samples():
    save("a", as_trace(timediff("trap", 1000, 3)))
    save("b", as_trace(timediff("trap", 1000, 3), 2 * 10**9))
    cells, verdict = table(ttreport("compare", "a", "b").stdout, "Durations")[0]
    assert cells[6:] == ["4.00", "-"] and "inconclusive" in verdict


def test_compare_latencies_and_gaps():
    for name, latency in ("old", 6), ("new", 2):
        save(name, in_us([(n * 10 + us, 0, text) for n in range(20)
                          for us, text in ((0, "go"), (latency, "done"))] + [(300, 0, name)]))
    text = ttreport("compare", "old", "--between", "go", "done", "new").stdout
    assert "6.000 us for old and 2.000 us for new, a ratio of 3.00" in text
    text = ttreport("compare", "old", "new").stdout
    assert {name: cells[6] for cells, name in table(text, "Time since")} == {
        "done: old is slower": "3.00", "go: new is slower": "0.50"}
    assert numbers(text, "In one trace") == {"old": [1, 0], "new": [0, 1]}


@pytest.mark.parametrize("size", [20, 201])
def test_confidence_interval_holds_the_truth_95_times_in_100(size):
    chance, held = random.Random(size), 0
    for _ in range(300):
        a, b = ([scale * chance.lognormvariate(0, 0.5) for _ in range(size)] for scale in (3, 1))
        low, high = stats.ratio(a, b).interval
        held += low <= 3 <= high
    assert 0.91 < held / 300 < 0.99


def test_spread_of_many_values_is_exact():
    chance = random.Random(1)
    values = sorted(round(chance.lognormvariate(3, 9)) / 4 - 1 for _ in range(100_000))
    assert stats.spread(chance.sample(values, len(values)))[1:4] == [
        (values[49_999] + values[50_000]) / 2, values[89_999], values[98_999]]


@pytest.mark.parametrize("values", [[0], [5.5] * 3, [0, 0, 1e9], [0.2, 0.4], [1, 2, 3, 1e12]])
def test_histogram_counts_every_value(values):
    edges, (counts,) = stats.histogram([values], 12)
    assert sum(counts) == len(values) and edges == sorted(set(edges))


@pytest.mark.parametrize("args, cause", [
    (["intervals", "a", "zzz"], "no message matches 'zzz'"),
    (["intervals", "b", "^a"], "none pair up by cpu"), (["spans", "-x", "f"], "return probe"),
    (["spans", "--focus", "x*"], "no probe's name matches"), (["compare"], "second trace"),
    (["summary", "-g", "zzz"], "no event is left")])
def test_nothing_to_report_says_why(args, cause):
    text = in_us([(0, 0, "a"), (1, 0, "b"), call("f", 2, 3, 0)])
    assert cause in refusal(*args, "-", script="ttreport", stdin=text)


def test_only_the_json_of_ttmerge_needs_numpy():
    assert "install python3-numpy" in refusal("-", "--format=json")


def test_missing_numpy_is_named():
    result = subprocess.run([sys.executable, "-S", SCRIPTS / "ttreport.py", "summary", "-"],
                            capture_output=True, text=True)
    assert result.returncode == 1 and "install python3-numpy" in result.stderr


MARKUP = r"<script>document.title='run'</script><img/src=x>&amp;$\frac{$時"


@pytest.mark.parametrize("args", [["summary"], ["intervals", "begin", "dur="], ["spans"],
                                  ["compare", "a.tt"]], ids=lambda args: args[0])
def test_page_is_self_contained_and_messages_stay_text(args):
    events = [event for n in range(8) for event in (
        (n * 100, 0, "begin"), (n * 100, 0, MARKUP), call(MARKUP, n * 100, n * 100 + 2**n / 4, 0))]
    save("a.tt", in_us(events).replace("torn=0", "torn=3"))
    assert ttreport(*args, "a.tt", "--html", "page.html", "--title", MARKUP).stdout == ""
    page = Path("page.html").read_text().replace(f"<script>{zoom.SCRIPT}</script>", "")
    assert "<script" not in page and "&lt;script&gt;" in page and "torn=3" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert sources
    for source in sources:
        svg = ElementTree.fromstring(base64.b64decode(source.removeprefix(
            "data:image/svg+xml;base64,")))
        assert not [node for node in svg.iter() if node.tag.endswith("script")]

# SPDX-License-Identifier: GPL-2.0
"""One time axis: other tools' clocks, and other hosts."""

import random
import re
from pathlib import Path

import pytest

from scripts.support import FIXTURES, event_lines, events_of, merged, refusal, save, trace, ttmerge

NS = 10**9
HZ = 512_000_000
BASE = 2**56
ORIGINS = dict(mono_raw=100 * NS, mono=100 * NS + 3000, real=1798200000 * NS,
               sched_clock=100 * NS + 14_000_000, local_clock=100 * NS + 499_000_000)


def reading(ticks, ns):
    return dict(ticks=BASE + ticks, **{name: zero + ns for name, zero in ORIGINS.items()})


def seconds(ns):
    return "%d.%09d" % divmod(ns, NS)


def perf_text(*times, header=""):
    return header + "".join(f"   sh  9 [001] {seconds(ns)}: probe:mark: x\n" for ns in times)


def ftrace_text(*times):
    return "cpus=2\n" + "".join(f"   sh-9  [001] {seconds(ns)}: mark: x\n" for ns in times)


def ticks_of(*args):
    return [ticks - BASE for ticks, _, text in merged(*args)[0] if "mark" in text]


@pytest.fixture
def run():
    """Ten seconds in which the counter gains 100 ppm on the kernel's clocks."""
    return save("run.tt", trace([(BASE + 5, 0, "ours")], HZ,
                                clocks=[reading(0, 0), reading(10 * HZ + 512_000, 10 * NS)]))


def test_five_ticks_at_2_to_the_56_stay_five_ticks():
    save("a.tt", trace([(BASE + 1, 0, "a"), (BASE + 6, 0, "b")], HZ, clocks=[reading(0, 0)]))
    assert "0.010 us (+   0.010 us) [C00] b" in ttmerge("a.tt").stdout
    save("b.tt", trace([(2 * BASE + 3, 0, "c"), (2 * BASE + 8, 0, "d")], HZ, "db2",
                       [reading(BASE, 1000)]))
    assert [event[0] - BASE for event in merged("a.tt", "b.tt")[0]] == [1, 6, 515, 520]


def test_each_tools_default_clock_with_drift(run):
    save("perf.txt", perf_text(ORIGINS["local_clock"] + 5 * NS))
    save("report.txt", ftrace_text(ORIGINS["sched_clock"] + 5 * NS))
    assert ticks_of(run, "perf.txt", "report.txt") == [5 * HZ + 256_000] * 2
    said = merged("perf.txt", run, "report.txt")[1]
    assert re.search("perf.txt: .*assuming local_clock", said)
    assert re.search("report.txt: .*assuming sched_clock", said)


def test_drift_goes_on_beyond_the_last_clock_line(run):
    save("perf.txt", perf_text(*(ORIGINS["local_clock"] + n * NS for n in (-10, 5, 20))))
    assert ticks_of(run, "perf.txt") == [n * (HZ + 51_200) for n in (-10, 5, 20)]


def test_every_clock_line_counts():
    save("run.tt", trace([], HZ, clocks=[reading(0, 0), reading(HZ + 1000, NS),
                                         reading(2 * HZ, 2 * NS)]))
    save("perf.txt", perf_text(*(ORIGINS["local_clock"] + n * NS // 2 for n in (1, 2, 3))))
    assert ticks_of("run.tt", "perf.txt") == [HZ // 2 + 500, HZ + 1000, 3 * HZ // 2 + 500]


@pytest.mark.parametrize("header, clock", [
    ("# clockid: monotonic_raw (4)\n", "mono_raw"),
    ("# event : name = a, use_clockid = 1, clockid = 1\n", "mono"),
    ("# event : name = a, use_clockid = 1\n", "real")])
def test_perf_header_names_the_clock(run, header, clock):
    save("perf.txt", perf_text(ORIGINS[clock] + 5 * NS, header=header))
    events, said = merged(run, "perf.txt")
    assert (events[1][0] - BASE, said) == (5 * HZ + 256_000, "")


def test_assumption_that_cannot_be_right_is_refused(run):
    save("perf.txt", perf_text(ORIGINS["real"] + 5 * NS))
    assert re.search("--clock perf.txt=NAME .*would fit: real", refusal(run, "perf.txt"))
    assert ticks_of(run, "perf.txt", "--clock", "./perf.txt=real") == [5 * HZ + 256_000]
    assert "no overlap" in merged(run, "perf.txt", "--clock", "perf.txt=mono")[1]
    assert merged(run, "-", "--clock", "stdin=real", stdin=perf_text(ORIGINS["real"]))[1] == ""


def test_clocks_that_nothing_ties_are_refused(run):
    save("homa.tt", "cpu_khz: 512000\n5 [C00] a\n")
    save("perf.txt", perf_text(NS))
    save("report.txt", ftrace_text(NS))
    assert "--clock" in refusal("homa.tt", "perf.txt")
    assert "--clock" in refusal("report.txt", "perf.txt")
    assert "--clock" in refusal("perf.txt", save("tsc.txt", ftrace_text(NS).replace(".", "")))
    assert len(merged("report.txt", "perf.txt", "--clock", "report.txt=local_clock")[0]) == 2
    assert "not one of the inputs" in refusal(run, "--clock", "perf.txt=mono")
    assert "always ticks" in refusal(run, "--clock", "run.tt=mono")


def test_two_files_of_one_tool_are_told_apart(run):
    for name in "ab":
        save(name, perf_text(ORIGINS["local_clock"] + NS))
    assert [text.split()[0] for _, _, text in merged(run, "a", "b")[0]] == [
        "ours", "[perf:a]", "[perf:b]"]


def test_merge_is_a_stable_sort():
    chance = random.Random(5)
    parts = [sorted((chance.randrange(span), file, f"{file}") for _ in range(size))
             for file, (size, span) in enumerate([(30000, 40), (9000, 9000), (1, 40), (20000, 70)])]
    names = [save(f"{n}.tt", trace(part)) for n, part in enumerate(parts)]
    events, said = merged(*names)
    assert events == sorted(sum(parts, []))
    assert "assuming the same counter" in said


@pytest.mark.parametrize("host, labels", [("db2", ("db1", "db2")), ("db1", ("run.tt", "b.tt"))])
def test_hosts_and_boots_align_by_real_time(run, host, labels):
    clocks = [dict(ticks=n * 3 * NS, real=ORIGINS["real"] + n * NS) for n in (1, 9)]
    save("b.tt", trace([(15 * NS, 3, "theirs")], 3 * NS, host, clocks))
    events, said = merged(run, "b.tt")
    assert events == [(BASE + 5, 0, f"[@{labels[0]}] ours"),
                      (BASE + 5 * HZ + 256_000, 3, f"[@{labels[1]}] theirs")]
    assert "by real time" in said
    assert merged(run, "b.tt", "--offset", "b.tt=-1ms")[0][1][0] == events[1][0] - 512_000


STEPPED = [FIXTURES / "layouts" / f"step-{which}.tt" for which in ("first", "second")]


def with_boots(*ids):
    return [save(path.name, path.read_text().replace("hz=1000000000", f"hz=1000000000 boot={boot}"))
            if boot else path for path, boot in zip(STEPPED, ids)]


def test_one_boot_stays_in_order_when_the_wall_clock_is_set():
    expected = [(100 * NS, 0, "first"), (100 * NS + NS // 2, 0, "second")]
    for names in STEPPED, STEPPED[::-1], with_boots("a1", None):
        events, said = merged(*names)
        assert events == expected and "same boot" in said and "1.000 s" in said
    assert merged(*with_boots("a1", "a1")) == (expected, "")


def test_boots_with_different_ids_are_never_one():
    events, said = merged(*with_boots("a1", "b2"))
    assert [text for _, _, text in events] == ["[@step-second.tt] second", "[@step-first.tt] first"]
    assert "by real time" in said
    text = trace([(1, 0, "x")]).replace("cpus=", "boot=%s cpus=")
    assert "different hosts or boots" in refusal(save("none", trace([(0, 0, "x")])),
                                                 save("a", text % "a1"), save("b", text % "b2"))


def test_a_counter_that_restarted_within_a_boot_goes_by_real_time():
    first, second = with_boots("a1", "a1")
    save(second, Path(second).read_text().replace("ticks=1005", "ticks=5")
         .replace("\n1005", "\n5").replace("real=1798000099", "real=1798000199"))
    assert [text.split()[1] for _, _, text in merged(first, second)[0]] == ["first", "second"]


def test_tool_trace_joins_the_host_that_it_names_or_follows(run):
    other = dict(ticks=0, real=ORIGINS["real"], local_clock=0)
    save("b.tt", trace([(4 * NS, 0, "theirs")], NS, "db2", [other]))
    save("named", perf_text(ORIGINS["local_clock"] + NS, header="# hostname : db1\n"))
    save("nameless", perf_text(2 * NS))
    assert [text.split()[0] for _, _, text in merged(run, "b.tt", "nameless", "named")[0]] == [
        "[@db1]", "[perf@db1]", "[perf@db2]", "[@db2]"]


def test_setting_the_real_time_clock_stretches_nothing(run):
    clocks = [dict(ticks=0, mono=0, real=5), dict(ticks=NS, mono=NS, real=ORIGINS["real"] + NS)]
    save("b.tt", trace([(1000, 0, "mark"), (2000, 0, "mark")], NS, "db2", clocks))
    assert ticks_of(run, "b.tt") == [512, 1024]
    assert "was set by" in merged(run, "b.tt")[1]


def test_hosts_without_real_time_need_an_offset():
    save("a", "cpu_khz: 1000000\n7000 [C00] a\n")
    save("b", "cpu_khz: 2000000\n4000 [C00] b\n")
    assert "--offset or --sync" in refusal("a", "b")
    assert merged("a", "b", "--offset", "b=6us")[0] == [(7000, 0, "[@a] a"), (8000, 0, "[@b] b")]


SYNC = "--sync", r"sent (\d+)", r"got (\d+)"


def converse(seed, pairs, count=300):
    """Hosts with wrong, drifting counters exchange messages.  Returns each event's true time."""
    chance = random.Random(seed)
    names = sorted({name for pair in pairs for name in pair})
    clocks = {name: (chance.randrange(2**56), chance.randrange(-200, 200)) for name in names[1:]}
    truth, events = {}, {name: [] for name in names}
    for n in range(count):
        sent = n * 10**7
        route = pairs[n % len(pairs)]
        for name, verb, time in zip(route, ("sent", "got"),
                                    (sent, sent + 5000 + int(chance.expovariate(1 / 20000)))):
            offset, ppm = clocks.get(name, (0, 0))
            events[name].append((offset + time + time * ppm // 10**6, 0, f"{verb} {n}"))
            truth[f"[@{name}] {verb} {n}"] = time
    for name in names:
        save(name, "cpu_khz: 1000000\n" + event_lines(events[name]))
    return truth, clocks


@pytest.mark.parametrize("seed", range(4))
def test_sync_is_causal_and_within_its_stated_bound(seed):
    truth, clocks = converse(seed, ["ab", "ba", "bc", "cb"])
    events, said = merged("a", "b", "c", *SYNC)
    assert [text for _, _, text in events] == sorted(truth, key=truth.get)
    for name, most in ("b", 15), ("c", 30):
        drift, spread, bound = map(float, re.search(
            rf"{name}: offset .* drift (\S+) \+/- (\S+) ppm, error at most (\S+) us",
            said).groups())
        error = max(abs(ticks - truth[text]) for ticks, _, text in events if f"@{name}" in text)
        assert error <= bound * 1000 < most * 1000
        assert abs(drift + clocks[name][1]) <= spread < 20


def test_sync_of_other_tools_traces_alone():
    truth, _ = converse(0, ["ab", "ba", "bc", "cb"], 40)
    for name in "abc":
        save(name, "".join(f"  sh  9 [000] {seconds(ticks)}: {text}\n"
                           for ticks, _, text in events_of(Path(name).read_text())))
    assert [text.replace("perf", "").replace("sh pid=9 ", "")
            for _, _, text in merged("a", "b", "c", *SYNC)[0]] == sorted(truth, key=truth.get)


def test_sync_refuses_what_it_cannot_bound():
    converse(0, ["ab"])
    assert "300 messages from a to b and 0 back" in refusal("a", "b", *SYNC)
    assert "two hosts" in refusal("a", *SYNC)
    assert "capture the key" in refusal("a", "b", "--sync", "sent", "got")
    save("a", "cpu_khz: 1000000\n0 [C00] sent 1\n100 [C00] got 2\n")
    save("b", "cpu_khz: 1000000\n0 [C00] got 1\n9000 [C00] sent 2\n")
    assert "no offset and steady drift" in refusal("a", "b", *SYNC)


def test_sync_leaves_out_a_retransmitted_key():
    save("a", "cpu_khz: 1000000\n" + event_lines(
        [(0, 0, "sent 9"), (1000, 0, "sent 1"), (2000, 0, "got 2"), (3000, 0, "sent 9")]))
    save("b", "cpu_khz: 1000000\n" + event_lines(
        [(50, 0, "got 9"), (1000, 0, "got 1"), (1200, 0, "sent 2")]))
    events, said = merged("a", "b", *SYNC)
    assert (1400, 0, "[@b] got 1") in events
    assert "left out 1 key" in said and "offset +0.400 us" in said

# SPDX-License-Identifier: GPL-2.0
"""No gap is paired across, and no conversion or selection hides one."""

import json
import random
import re

import pytest

from matrix import slow_on
from scripts.stories import COSTS, call, in_us, switch, wake
from scripts.support import FIXTURES, merged, refusal, save, trace, ttmerge, ttreport
from scripts.together import run_all

FORMS = "text", "raw", "csv", "json"
REPORTS = [["summary"], ["intervals", "begin", "end"], ["spans"], ["explain", "--call", "outer"],
           ["explain", "--between", "begin", "end"]]
SELECTIONS = [[], ["-x", "resumed|tick"], ["--cpu", "0"], ["--since", "90", "--until", "1500"],
              ["-g", "begin|end|outer|sched"]]
# Every true interval and marker's span lasts this long, so a longer one is a false pair.
TRUE_US = 6


def report(*args):
    return json.loads(ttreport(*args, "--json").stdout)


def request(us, pid, cpu):
    """The events of one of many equal requests."""
    def marker(at, words):
        return us + at, cpu, f'marker pid={pid} text="{words}"'

    return [(us + 1, cpu, f"begin pid={pid}"), marker(1.5, f"B|{pid}|span"),
            call("leaf", us + 2, us + 2.5, 1, pid, cpu), switch(us + 3, cpu, pid, "S", 0),
            wake(us + 4, cpu, 0, pid), switch(us + 5, cpu, 0, "R", pid),
            (us + 1 + TRUE_US, cpu, f"end pid={pid}"), marker(1.5 + TRUE_US, f"E|{pid}"),
            call("outer", us + 0.5, us + 8, 0, pid, cpu), (us + 9, cpu, "tick pid=5")]


def generate(chance, hz):
    """The files of one boot, with each kind of gap cut out of them."""
    def lines(events):
        return [(10**9 + round(us * hz / 10**6), cpu, text) for us, cpu, text in events]

    rest = sorted(event for n in range(200) for pid, cpu in ((7, 0), (8, 1))
                  for event in request(10 * n + cpu / 4, pid, cpu))
    files = []
    for number in range(chance.randint(1, 3)):
        events, comments = [], {}
        for cut in chance.choices(["lost", "freeze", "earlier", None], k=4) + ["save"]:
            size = chance.randint(60, 130)
            events, rest = events + rest[:size], rest[size:]
            now, length = events[-1][0], chance.choice([10, 20, 30])
            if cut == "lost":
                cpu = chance.randrange(2)
                last = max(n for n, event in enumerate(events) if event[1] == cpu)
                comments[last + 0.5] = f"# lost: cpu={cpu} events={length}"
                rest = [event for event in rest if event[1] != cpu or event[0] > now + length]
            elif cut:
                rest = [event for event in rest if event[0] > now + length]
            if cut == "freeze":
                events.append((now + length, 1, "timetrace resumed"))
            elif cut == "earlier":
                comments[chance.random() * len(events)] = \
                    f"# recording: began={lines(rest[:1])[0][0]}"
        whole = trace(lines(events), hz, overwritten=chance.randrange(2), dropped=3).splitlines()
        body = {**dict(enumerate(whole[3:])), **comments}
        text = "\n".join([whole[0], whole[1] + " boot=b1", whole[2], *map(body.get, sorted(body))])
        files.append(save(f"{number}.tt", f'{text}\n# task: pid=5 comm="old"\n{COSTS}'
                          + f"# incomplete: reason {number}\n" * chance.randrange(2)))
    return files


def comparable(output, selected):
    """A report, but for what names the input, or counts from its first event."""
    found = json.loads(output, object_hook=lambda each: {
        key: value for key, value in each.items() if not (selected and key == "start_ns")})
    found["notes"] = [note for note in found["notes"] if not re.match(r"(\d\.tt|converted)", note)]
    if selected:
        found["notes"] = [re.sub(r"  \d+ began before the first event.*?\.", "", note)
                          for note in found["notes"] if not note.startswith("It began before")]
    return found


@pytest.mark.parametrize("seed", range(10))
@slow_on("*")
def test_a_report_on_a_converted_file_is_that_on_the_original(seed):
    chance = random.Random(seed)
    files, selection = generate(chance, chance.choice([10**9, 512 * 10**6])), SELECTIONS[seed % 5]
    # Twice in a row, since what was read back must survive being written again.
    chains = [(form, chance.choice(FORMS)) for form in FORMS]
    commands = [["ttreport", *args, "--json", *files, *selection] for args in REPORTS]
    for first, second in chains:
        commands += [["ttmerge", *files, *selection, "-f", first, "-o", "between"],
                     ["ttmerge", "between", "-f", second, "-o", "converted"],
                     *(["ttreport", *args, "--json", "converted"] for args in REPORTS)]
    results = run_all(commands)
    originals = [results.pop(0) for _ in REPORTS]
    intervals, spans = (json.loads(originals[n][0]) for n in (1, 2))
    assert intervals["latency"]["max_ns"] == pytest.approx(TRUE_US * 1000, abs=3)
    if "span" in spans["functions"]:
        assert spans["functions"]["span"]["longest_ns"] == pytest.approx(TRUE_US * 1000, abs=3)
    told = re.findall(r"events were lost|incomplete: .*", originals[0][1])
    for chain in chains:
        del results[:2]
        for args, (original, _) in zip(REPORTS, originals):
            output, said = results.pop(0)
            assert comparable(output, selection) == comparable(original, selection), (chain, args)
            assert all(words in said for words in told), chain


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("selection", [[], ["-g", "pid"]])
def test_a_streams_loss(form, selection):
    ttmerge(FIXTURES / "layouts" / "lost.tt", *selection, "-f", form, "-o", "converted")
    found = report("intervals", "begin", "end", "converted")
    assert (found["latency"]["count"], found["latency"]["max_ns"]) == (1, 1000)
    assert found["notes"][0] == "converted: events were lost: overwritten=5000"
    assert found["notes"][1].endswith("1 pair left out for running across a gap.")


def test_rounded_times_do_not_stray_into_a_gap():
    # At 5 GHz, five counts of ticks print as the same time.
    parts = [trace([(start, 0, "begin"), (start + 5000 + start % 7, 0, "end")], 5 * 10**9)
             + f"# recording: began={start}\n" for start in range(1, 4 * 10**6, 100_003)]
    ttmerge(save("all.tt", "".join(parts)), "-o", "converted")
    assert report("intervals", "begin", "end", "converted")["latency"]["count"] == len(parts)


SAVES = [[switch(0, 0, 0, "R", 7), (1, 0, "begin pid=7"), (2, 0, "end pid=7"),
          (3, 0, "begin pid=7"), (3, 0, 'marker pid=7 text="B|7|span"'), switch(4, 0, 7, "S", 8)],
         [(900, 0, "end pid=7"), (901, 0, 'marker pid=7 text="E|7"'), call("long", 2, 902, 0),
          call("short", 903, 913, 0), switch(914, 0, 7, "S", 0)]]


@pytest.mark.parametrize("form", ["files", "raw", "text", "csv"])
def test_nothing_is_paired_across_a_save(form):
    names = [save(f"run.tt.{n}", in_us(events)) for n, events in enumerate(SAVES, 1)]
    if form != "files":
        names = [save("appended", "".join(ttmerge(name, "-f", form).stdout for name in names))]
    assert report("intervals", "begin", "end", *names)["latency"]["max_ns"] == 1000
    spans = report("spans", *names)
    assert spans["functions"].keys() == {"long", "short"}
    assert "1 ran across a gap" in " ".join(spans["notes"])
    assert report("summary", *names)["kinds"]["end pid=#"]["gaps"]["max_ns"] == 1000
    long, short = (report("explain", "--call", name, *names)["cases"][0]
                   for name in ("long", "short"))
    assert (long["lacks_events"], long["unknown_ns"], long["sleeping_ns"]) == (True, 896_000, 0)
    assert (short["lacks_events"], short["running_ns"]) == (False, 10_000)
    items = json.loads(ttmerge(*names, "-f", "json").stdout)["traceEvents"]
    assert not [item for item in items if item["name"] == "span"]


def test_text_without_its_origin_cannot_place_a_gap():
    text = ttmerge(FIXTURES / "layouts" / "lost.tt").stdout.partition("\n")[2]
    assert "gaps cannot be placed" in refusal("-", stdin=text)


def test_text_names_a_task_before_its_first_event():
    tasks = "".join(f'# task: pid={pid} comm="t{pid}"\n' for pid in range(1, 99))
    text = ttmerge("-", stdin=in_us([(1, 0, "a"), call("f", 1, 2, 0), (3, 0, "b pid=7")]) + tasks)
    assert [line[:7].strip() for line in text.stdout.splitlines()] == [
        "0.0", "0.0", "# task:", "1.0", "2.0"]
    assert "in t7 (pid 7)" in ttreport("spans", "--slowest", 1, "-", stdin=text.stdout).stdout


@pytest.mark.parametrize("form", [None, *FORMS])
def test_reports_keep_to_each_files_recording(form):
    clocks = [dict(ticks=0, real=0)]
    names = [save("a", in_us([call("f", 0, 50, 0), call("f", 60, 61, 0)], host="a", clocks=clocks)
                  + "# recording: began=55000\n"),
             save("b", in_us([call("f", 51, 53, 0)], host="b", clocks=clocks))]
    if form:
        names = [save("both", ttmerge(*names, "-f", form).stdout)]
    assert len(merged(*names)[0]) == 3
    found = report("spans", *names)
    assert {name: each["total_ns"] for name, each in found["functions"].items()} == {
        "f@a": 1000, "f@b": 2000}
    assert any("left out 1 event of an earlier run" in note for note in found["notes"])


def test_the_start_of_a_recording_is_written_as_it_was_read():
    text = in_us([call("f", 0, n, 0) for n in range(1, 9000)]) + "# recording: began=8000500\n"
    assert ttmerge("-", "-f", "raw", stdin=text).stdout == text
    assert report("summary", save("a.tt", text))["events"] == 999


@pytest.mark.parametrize("line, lost", [
    ("  sh-9 [001] 5.00000%d: mark: %s\n", "CPU:1 [LOST 7 EVENTS]\n"),
    ("  sh  9 [001] 5.00000%d: probe:mark: %s\n",
     "  sh  9 [001] 5.000008: PERF_RECORD_LOST lost 7\n")], ids=["ftrace", "perf"])
def test_losses_of_other_tools_are_gaps(line, lost):
    save("tool", line % (1, "begin") + line % (2, "end") + line % (3, "begin") + lost
         + line % (9, "end"))
    for name in "tool", save("converted", ttmerge("tool").stdout):
        found = report("intervals", "begin", "end", name)
        assert (found["latency"]["count"], found["latency"]["max_ns"]) == (1, 1000)
        assert "events were lost: 7 on CPU 1" in found["notes"][0]


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_file_does_not_become_whole(form):
    save("cut.tt", trace([(n, 0, "x") for n in range(5)])[:-3])
    ttmerge("cut.tt", "-f", form, "-o", "converted")
    assert "incomplete: cut.tt: cut off: the header promises 5" in merged("converted")[1]


@pytest.mark.parametrize("form", ["text", "raw"])
def test_an_event_without_a_cpu_does_not_get_one(form):
    ttmerge("-", "-f", form, "-o", "converted", stdin="  sh  9  5.000003: cycles: 1f x\n")
    assert ttmerge("converted", "-f", "csv").stdout.splitlines()[1].split(",")[4] == ""


def test_what_the_first_release_wrote_still_opens():
    for form in FORMS:
        assert merged(FIXTURES / "layouts" / f"lost-1.0.{form}")[0] == merged(
            FIXTURES / "layouts" / "lost.tt")[0]
    for form in "raw", "json":
        assert report("intervals", "begin", "end",
                      FIXTURES / "layouts" / f"lost-1.0.{form}")["latency"]["count"] == 1

# SPDX-License-Identifier: GPL-2.0
"""Inputs that are cut, empty, spoilt or repeated, and surroundings that fail."""

import json
import subprocess
from pathlib import Path

import pytest

from scripts.stories import call, in_us, switch
from scripts.support import (FIXTURES, command, events_of, merged, refusal, save, table, trace,
                             ttmerge, ttreport)
from scripts.test_merge_inputs import EVENTS, KINDS, OURS, log, our_dump

FROZEN, RESUMED = (3000, 0, "timetrace frozen"), (3500, 0, "timetrace resumed")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "log" not in kind])
def test_line_without_its_newline_is_left_out(kind):
    text = KINDS[kind][0]
    whole = text[:text.rindex("\n", 0, -1) + 1]
    events, said = merged("-", stdin=text[:-3])
    assert events == merged("-", stdin=whole)[0]
    assert f"line {text.count(chr(10))} has no newline" in said


def test_cut_number_is_no_sample():
    text = trace([(n, 0, "Time Diff = 0x1f0") for n in range(3)])[:-3]
    result = ttreport("summary", "-", stdin=text)
    assert table(result.stdout, "Durations")[0][0][:2] == ["2", "0.496"]
    assert "Time Diff = 0x1" in result.stderr


def test_cut_log():
    events, said = merged("-", stdin=log(our_dump()[:-1])[:-4])
    assert events == EVENTS[:3] and "has no newline" in said
    for text in log(our_dump()).rstrip(), log(our_dump()) + "db1 login: ":
        assert merged("-", stdin=text) == (EVENTS, "")


@pytest.mark.parametrize("text, cause", [
    ("# tracer: nop\n#\n", "recorded no event"), ("cpus=2\n", "recorded no event"),
    ("# ========\n# captured on : today\n", "recorded no event"),
    ("time_us,delta_us,ticks,hz,cpu,source,message\n", "recorded no event"),
    (OURS[:OURS.index("1000 [")], "promises 4 events"),
    ("cpu_khz: 1000\n5 [CPU0] a\n", "line 2: 5 [CPU0] a"),
    ("# tracer: nop\n  sh  9  1 0 00000000 00000001 [004c4b41] 0.001ms (+0.002ms): a\n", "verbose"),
    ("5 [C00] a", "has no newline")])
def test_file_that_yields_no_event_is_an_error_even_among_others(text, cause):
    assert cause in refusal(save("good", OURS), save("bad", text))


def test_timetrace_that_says_it_is_empty_is_no_error():
    events, said = merged(save("good", OURS), save("idle", trace([])))
    assert events == EVENTS and "idle: the trace has no events" in said


@pytest.mark.parametrize("clocks", [[], [dict(ticks=0, real=0)]])
def test_many_copies_cause_one_note(clocks):
    text = trace(EVENTS, clocks=clocks)
    names = [save(f"{n}.tt", text) for n in range(400)]
    for inputs in names, [save("all.tt", text * 400)]:
        events, said = merged(*inputs)
        assert sorted(events) == sorted(EVENTS * 400)
        assert said.count("\n") == 1 and "will appear twice" in said


def test_more_inputs_than_open_files():
    names = [save(f"{n}.tt", trace([(n % 7, 0, f"{n}")], torn=1)) for n in range(300)]
    result = subprocess.run(["sh", "-c", 'ulimit -n 64; exec "$@"', "sh",
                             *command("ttmerge", "-f", "raw", *names)],
                            check=True, capture_output=True, text=True)
    assert [int(text) for _, _, text in events_of(result.stdout)] == sorted(
        range(300), key=lambda n: n % 7)
    assert "0.tt, 1.tt, 2.tt and 297 more: events were lost: torn=1\n" in result.stderr


def test_long_line_of_quotes():
    # This would take days if the search began again at each quote.
    text = trace([(1, 0, '\\"' * 1_500_000)])
    assert ttreport("summary", "-", stdin=text).stdout.startswith("1 event of 1 kind.")


def in_shell(setting, *args):
    result = subprocess.run(["sh", "-c", setting, "sh", *command(*args)], capture_output=True,
                            text=True)
    assert "Traceback" not in result.stderr
    return result


def test_too_little_memory():
    save("a.tt", trace([(-n, 0, f"out of order {n}") for n in range(300_000)]))
    result = in_shell('ulimit -d 30000; exec "$@"', "ttmerge", "a.tt")
    assert result.returncode == 1 and "out of memory" in result.stderr


@pytest.mark.parametrize("script", [["ttmerge"], ["ttreport", "summary"]], ids=lambda s: s[0])
def test_closed_standard_streams(script):
    save("a.tt", trace(EVENTS, torn=1))
    for redirection, name, stream in (">&-", "a.tt", "output"), ("<&-", "-", "input"):
        result = in_shell(f'"$@" {redirection}', *script, name)
        assert result.returncode == 1 and f"standard {stream} is closed" in result.stderr
    result = in_shell('"$@" 2>&-', *script, "a.tt")
    assert (result.returncode, result.stdout) == (0, in_shell('"$@"', *script, "a.tt").stdout)


@pytest.mark.parametrize("character, escape", [("\x9b", r"\x9b"), ("\u202e", r"\u202e"),
                                               ("\x07", r"\x07"), ("\u200f", r"\u200f"),
                                               ("\u061c", r"\u061c")])
def test_control_characters_never_reach_the_terminal(character, escape):
    name = save(f"a{character}", trace([(1, 0, f"b{character}µ"), (2, 0, "c")], host="", torn=1))
    other = save("other", trace([(1, 0, "d"), (2, 0, "c")], hz=10**6, host=""))
    document = json.loads(ttmerge(other, "-f", "json").stdout)
    document["traceEvents"][-1]["name"] += character
    document["otherData"]["timetrace_header"].append(f"# timetrace: host=e{character}")
    assert merged(name)[0][0][2] == f"b{escape}µ"
    for result in (ttmerge(name, other, "--offset", "other=1"), ttreport("compare", name, other),
                   ttmerge("-", "-f", "raw", stdin=json.dumps(document))):
        assert escape in result.stdout and character not in result.stdout + result.stderr


@pytest.mark.parametrize("written, escape", [
    ("\u2028", r"\u2028"), ("\x9b", r"\x9b"), (r"\xc2\x9b", r"\xc2\x9b"), (r"\x09", r"\x09"),
    (r"\x0a", r"\x0a"), (r"\x1b", r"\x1b")], ids=ascii)
def test_names_in_strings_stay_escaped(written, escape):
    events = [switch(0, 0, 0, "R", 7), (1, 0, f'marker pid=7 text="B|7|a{written}b"'),
              (2, 0, 'marker pid=7 text="E|7"')]
    save("a.tt", in_us(events).replace('"db"', f'"d{written}b"'))
    assert ttreport("spans", "--folded", "a.tt").stdout == f"a{escape}b 1000\n"
    assert f"in d{escape}b (pid 7)" in ttreport("explain", "a.tt").stdout


def test_a_files_name_cannot_forge_a_line():
    name = save("a\nb", in_us([call("f", 0, 1, 0)], torn=1))
    result = ttreport("compare", name, save("c", in_us([call("f", 0, 1, 0)])))
    assert r"A is a\x0ab," in result.stdout
    assert result.stderr == "ttreport.py: a\\x0ab: events were lost: torn=1\n"
    assert r"arguments: --\x1b[2J" in refusal("c", "--\x1b[2J", status=2)


def test_a_trace_cmd_that_is_too_old(monkeypatch):
    save("trace-cmd", "#!/bin/sh\necho \"dump: unrecognized option '--clock'\" >&2; exit 255\n")
    Path("trace-cmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert "takes trace-cmd 3.0 or later" in refusal(FIXTURES / "relay.dat")


@pytest.mark.parametrize("marks, alarm", [([FROZEN], False), ([FROZEN, RESUMED], True),
                                          ([RESUMED], True), ([], True)])
def test_drops_after_the_recording_raise_no_alarm(marks, alarm):
    text = trace([(1, 0, "before")] * 5000 + marks + [(4000, 0, "after")] * 5000, dropped=2)
    forms = [text, log(our_dump(EVENTS + marks, dropped=2)),
             *(ttmerge("-", *options.split(), stdin=text).stdout
               for options in ("-f raw", "-f json", "-f raw -x frozen", "-f raw -x resumed"))]
    assert ["events were lost: dropped=2" in merged("-", stdin=form)[1]
            for form in forms] == [alarm] * len(forms)


@pytest.mark.parametrize("marks, alarm", [([], False), ([RESUMED], True)])
def test_drops_before_a_recording_began_raise_no_alarm(marks, alarm):
    """As in what tt save copies, after an earlier save has paused the recording."""
    text = trace(EVENTS + marks, dropped=2) + "# recording: began=0 name=flight\n"
    for form in text, *(ttmerge("-", "-f", kind, stdin=text).stdout for kind in ("raw", "json")):
        assert ("events were lost: dropped=2" in merged("-", stdin=form)[1]) == alarm


def test_one_traces_freeze_does_not_excuse_anothers_drops():
    parts = trace(EVENTS + [FROZEN], dropped=2, torn=1), trace([(9000, 0, "x")], dropped=5)
    for inputs in map(save, "ab", parts), [save("both", "".join(parts))]:
        result = ttmerge(*inputs, "-f", "raw")
        assert "dropped=5" in result.stderr and "dropped=7" in result.stdout
        assert "lost: dropped=5 torn=1" in merged("-", stdin=result.stdout)[1]


def test_incomplete_lines_are_shown_and_survive():
    reasons = ["another reader emptied the rings", "<b>pid 7</b> froze the trace"]
    text = OURS + "".join(f"# incomplete: {reason}\n" for reason in reasons)
    assert ttmerge("-", "-f", "raw", stdin=text).stdout == text
    for form in (text, trace([(1, 0, "x")]) + text, text + trace([(9000, 0, "x")]),
                 ttmerge("-", "-f", "json", stdin=text).stdout,
                 ttmerge("-", "-f", "raw", "--until", 0, stdin=text).stdout):
        assert merged("-", stdin=form)[1].splitlines() == [
            f"ttmerge.py: stdin: incomplete: {reason}" for reason in reasons]
    ttreport("summary", "-", "--html", "page.html", stdin=text)
    assert "incomplete: &lt;b&gt;pid 7" in Path("page.html").read_text()

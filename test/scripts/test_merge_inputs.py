# SPDX-License-Identifier: GPL-2.0
"""Each kind of input: clean, as people save it, and damaged."""

import gzip
import os
import re
import subprocess

import pytest

from scripts.support import FIXTURES, event_lines, merged, refusal, save, trace, ttmerge

EVENTS = [(1000, 0, "first"), (1500, 127, "tray is 34% full [rack B]"), (1500, 1, "a tie"),
          (2500, 1, "µs and 時間")]
OURS = trace(EVENTS)
HOMA = "cpu_khz: 1000000\n" + event_lines(EVENTS)
COOKED = """\
    0.000 us (+   0.000 us) [C00] First event has timestamp 1000 (cpu_ghz 1.000000000000000)
    0.000 us (+   0.000 us) [C00] first
    0.500 us (+   0.500 us) [C127] tray is 34% full [rack B]
    0.500 us (+   0.000 us) [C01] a tie
    1.500 us (+   1.000 us) [C01] µs and 時間
"""
TRACEFS = """\
# tracer: nop
#
# entries-in-buffer/entries-written: 3/3   #P:128
#           TASK-PID     CPU#  |||||  TIMESTAMP  FUNCTION
          <idle>-0       [000] d.h1.     5.000001: irq_handler_entry: irq=4 name=ttyS0
   Web Content-2-4711    (   4700) [127] .....     5.000002: kfree <-skb_release_data
              sh-9       [001] ....     5.000003: <stack trace>
 => do_exit
 => do_group_exit
"""
REPORT = """\
cpus=128
          <idle>-0     [000]     5.000001000: irq_handler_entry:    irq=4 name=ttyS0
   Web Content-2-4711  [127]     5.000002000: kfree <-skb_release_data
              sh-9       1d..2.     5.000003000: <stack trace>
=> do_exit
=> do_group_exit
"""
FTRACE_EVENTS = [
    (5000001000, 0, "[ftrace] <idle> pid=0 irq_handler_entry: irq=4 name=ttyS0"),
    (5000002000, 127, "[ftrace] Web Content-2 pid=4711 kfree <-skb_release_data"),
    (5000003000, 1, "[ftrace] sh pid=9 <stack trace> stack=do_exit <- do_group_exit")]
PERF = """\
# ========
# hostname : db1
# cmdline : perf record sh -c one
  two
# ========
#
Web Content 2  4700/4711 [127]     5.000001:     250000 cpu-clock:\x20
\tc0000000001a2b3c do_idle+0x2c ([kernel.kallsyms])
\t            1170 std::vector<int>::at(unsigned long) const+0x10 (/opt/a b)
  vector.h:12
\t            1170 inner (inlined)

             :-1    -1     5.000002000: sched:sched_wakeup: comm=a pid=7

              sh     9 [001]     5.000003000: cycles:P:\x20
"""
PERF_EVENTS = [
    (5000001000, 127, "[perf] Web Content 2 pid=4711 250000 cpu-clock: stack="
     "c0000000001a2b3c do_idle+0x2c ([kernel.kallsyms]) <- "
     "1170 std::vector<int>::at(unsigned long) const+0x10 (/opt/a b) vector.h:12 <- "
     "1170 inner (inlined)"),
    (5000002000, 0, "[perf] :-1 pid=-1 sched:sched_wakeup: comm=a pid=7"),
    (5000003000, 1, "[perf] sh pid=9 cycles:P:")]


def our_dump(events=EVENTS, **header):
    lines = ["dump begins: reason=panic", *trace(events, **header).splitlines(),
             f"dump ends: events={len(events)}"]
    return [f"timetrace: {line}" for line in lines]


def homa_dump(events=EVENTS):
    return ["Dumping timetrace on core 0", "cpu_khz: 1000000, start: 0",
            *event_lines(events[::-1]).splitlines(),
            f"Finished dumping {len(events)} timetrace events to syslog"]


def log(lines, prefix="[    6.544080] "):
    noise = ["eth0: link up", "timetrace: wrote 4 events to /a", "CPU: 1 PID: 162 Comm: sh"]
    return "".join(f"{prefix}{noise[n % 3]}\n{prefix}{line}\n" for n, line in enumerate(lines))


KINDS = {"ours": (OURS, EVENTS), "homa": (HOMA, EVENTS), "cooked": (COOKED, EVENTS),
         "our-log": (log(our_dump()), EVENTS), "homa-log": (log(homa_dump()), EVENTS),
         "tracefs": (TRACEFS, FTRACE_EVENTS), "report": (REPORT, FTRACE_EVENTS),
         "perf": (PERF, PERF_EVENTS)}


@pytest.mark.parametrize("kind", KINDS)
def test_saved_forms_equal_the_clean_one(kind):
    text, events = KINDS[kind]
    for form in (text, text.replace("\n", "\r\n"), "\ufeff" + text, text.replace("\n", "\n\n")):
        assert merged(save("input.dat", form)) == (events, "")
    found, said = merged("-", stdin="Here is the trace:\n$ cat it\n" + text)
    assert found == events
    assert said == "" if "log" in kind else "skipped 2 lines" in said and "line 2: $ cat" in said


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "log" not in kind])
def test_no_line_is_skipped_in_silence(kind):
    text, events = KINDS[kind]
    found, said = merged("-", stdin=text + "mangled 12 [C01] line\n")
    assert found == events
    assert f"line {text.count(chr(10)) + 1}: mangled" in said


@pytest.mark.parametrize("dump", [our_dump, homa_dump])
@pytest.mark.parametrize("prefix", [
    "", "<6>[    6.544080][  T162] ", "[Fri Dec 25 11:39:35 2026] ", "6,1234,6544080,-;",
    "Dec 25 11:39:35 timetrace kernel: ", "2026-12-25T11:39:35.000123+00:00 db1 kernel: [6.5] ",
    "\x1b[32m[    6.544080] \x1b[0m"])
def test_log_prefixes(dump, prefix):
    assert merged("-", stdin=log(dump(), prefix)) == (EVENTS, "")


def test_homas_dump_oldest_first_keeps_its_ties():
    assert merged("-", stdin=log(homa_dump(EVENTS[::-1]))) == (EVENTS, "")


def test_dump_far_down_a_log():
    boot = "[    0.100000] pci 0000:00:01.0: [8086:7000] type 00 class 0x060100\n" * 5000
    assert merged("-", stdin=boot + log(our_dump())) == (EVENTS, "")


@pytest.mark.parametrize("dump", [our_dump, homa_dump])
def test_cut_off_dumps_are_reported_and_still_read(dump):
    lines = dump()
    events, said = merged("-", stdin=log(lines[:-2]))
    assert len(events) == 3 and "cut off: it has no end line" in said
    events, said = merged("-", stdin=log(lines[:-3] + lines[-2:]))
    assert len(events) == 3 and "should have 4 events; 3 events found" in said
    assert "--cpu-khz" in refusal("-", stdin=log(lines[-4:]))
    events, said = merged("-", "--cpu-khz", 1000000, stdin=log(lines[-4:]))
    assert len(events) == 3 and "its beginning is missing" in said


def test_overlapping_dumps_show_each_event_once():
    twins = [(10, 0, "twin"), (10, 0, "twin")]
    text = log(our_dump(twins + EVENTS[:2])[-4:] + our_dump(twins + EVENTS, trimmed=900))
    events, said = merged("-", stdin=text)
    assert events == twins + EVENTS
    assert "3 repeated events" in said and "trimmed=900" in said


def test_dumps_of_two_boots_are_not_mixed():
    text = log([*homa_dump(), "Linux version 6.12.0", *homa_dump([(1200, 0, "later boot")])])
    assert "--dump" in refusal("-", stdin=text)
    assert merged("-", "--dump", -1, stdin=text)[0] == [(1200, 0, "later boot")]
    assert merged("-", "--dump", 1, stdin=text)[0] == EVENTS
    assert "has 2 dumps" in refusal("-", "--dump", 3, stdin=text)


def test_messages_that_quote_other_formats_stay_messages():
    quotes = [(n, 0, line) for n, line in enumerate(
        [*our_dump(), *homa_dump(), "cpu_khz: 5", TRACEFS.splitlines()[4], '"traceEvents": ['])]
    for text in trace(quotes), log(our_dump(quotes)):
        assert merged("-", stdin=text) == (quotes, "")


def test_losses_are_reported():
    assert "lost: overwritten=7 torn=1" in merged("-", stdin=trace([], overwritten=7, torn=1))[1]
    assert "lost: 1602" in merged("-", stdin=TRACEFS.replace("3/3", "3/1605"))[1]
    notices = "CPU:1 [1432 EVENTS DROPPED]\nCPU:1 [LOST 8 EVENTS]\ninst: CPU:0 [EVENTS DROPPED]\n"
    events, said = merged("-", stdin=REPORT + notices)
    assert events == FTRACE_EVENTS and "lost: some on CPU 0, 1440 on CPU 1" in said
    events, said = merged("-", stdin=PERF + "  sh  9 [001]  5.000004: PERF_RECORD_LOST lost 61\n")
    assert events == PERF_EVENTS and "lost: 61 on CPU 1" in said


def test_point_from_which_every_cpu_is_complete_is_reported():
    text = OURS.replace("2500 [", "# every CPU is complete from here\n2500 [")
    for form in text, log([f"timetrace: {line}" for line in text.splitlines()]):
        events, said = merged("-", stdin=form)
        assert events == EVENTS and "complete only after the first 3 events" in said


def test_cut_off_file_is_reported():
    events, said = merged("-", stdin=OURS[:OURS.index("2500 [")])
    assert events == EVENTS[:3] and "cut off: the header promises 4 events" in said


def test_unknown_comments_and_keys_are_ignored_but_not_another_version():
    assert merged("-", stdin=OURS.replace("cpus=2", "new=x").replace("# ev", "# hello\n# ev")) == (
        EVENTS, "")
    assert "version 2" in refusal("-", stdin=OURS.replace("version=1", "version=2"))


def test_negative_times():
    shifted = [(ticks - 2000, cpu, text) for ticks, cpu, text in EVENTS]
    assert merged("-", stdin=trace(shifted))[0] == shifted
    cooked = "".join(f"{ticks / 1000:9.3f} us (+   0.000 us) [C{cpu:02d}] {text}\n"
                     for ticks, cpu, text in shifted)
    assert ttmerge("-", stdin=cooked).stdout == COOKED.replace("timestamp 1000", "timestamp -1000")


def test_disorder_is_sorted_however_far_back():
    events = [(ticks, 0, "in order") for ticks in range(10, 20000)] + [(5, 1, "late")]
    assert merged("-", stdin=trace(events))[0] == [events[-1], *events[:-1]]


def test_appended_traces():
    later = [(ticks, 0, "x") for ticks in range(3000, 13000)]
    assert merged("-", stdin=trace(later) + OURS) == (EVENTS + later, "")
    events, _ = merged("-", stdin="".join(
        trace(part, host=host, clocks=[dict(ticks=0, real=10**18)])
        for host, part in (("a", later), ("b", EVENTS))))
    assert events == [(ticks, cpu, f"[@{host}] {text}")
                      for host, part in (("b", EVENTS), ("a", later)) for ticks, cpu, text in part]


def test_stray_bytes_are_escaped():
    assert merged("-", stdin=b"cpu_khz: 1000\n1 [C00] a\xff\x07\x00b\n")[0] == [
        (1, 0, r"a\xff\x07\x00b")]


def test_long_tick_stamps_and_instances():
    text = "cpus=2\ninst:       sh-222   [001]123492124878: softirq_entry:        vec=7\n"
    events, said = merged("-", stdin=text)
    assert events == [(123492124878, 1, "[ftrace] inst: sh pid=222 softirq_entry: vec=7")]
    assert "assuming 1 GHz" in said
    assert "cpu_ghz 0.512" in ttmerge("-", "--cpu-khz", 512000, stdin=text).stdout


@pytest.mark.parametrize("content, cause", [
    (b"Dear diary,\n12 eggs\n", "not a trace"), (b"", "it is empty"),
    (bytes(range(256)) * 50, "not a trace"), (b"\0" * (5 << 20), "a line of more than"),
    (OURS.encode("utf-16"), "UTF-16"), (gzip.compress(OURS.encode(), mtime=0), "compressed"),
    (b"PERFILE2 and no more", "perf script failed"),
    (b"\x17\x08Dtracing7\0", "trace-cmd .* failed"),
    (b"# tracer: function_graph\n 0)  |  kfree() {\n", "trace-cmd extract"),
    (b'{"MESSAGE":"timetrace: 5 [C00] a"}\n', "JSON"), (b'{"traceEvents": [{"ph"', "cut off"),
    (b"cpu_khz: 0\n5 [C00] a\n", "--cpu-khz")], ids=lambda value: ascii(value[:12]))
def test_what_is_not_a_trace_is_refused_with_the_cause(content, cause):
    assert re.search(f"input: .*{cause}", refusal(save("input", content)))


def test_paths_that_cannot_be_read():
    os.mkdir("folder")
    assert "missing: No such file" in refusal("missing")
    assert "folder: Is a directory" in refusal("folder")
    assert "device" in refusal("/dev/zero")


def test_missing_tool_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "takes perf, which is not installed" in refusal(save("x", b"PERFILE2"))


def test_stored_version_1_trace():
    """The fixture is the module's own output, and must never be edited."""
    path = FIXTURES / "version1.tt"
    result = ttmerge(path, "--format", "raw")
    assert (result.stdout, result.stderr) == (path.read_text(), "")
    assert ttmerge(path).stdout == path.with_suffix(".txt").read_text()


def test_version_6_trace_dat_names_its_clock_too():
    save("run.tt", (FIXTURES / "relay.tt").read_bytes())
    subprocess.run(["trace-cmd", "convert", "-i", FIXTURES / "relay.dat", "-o", "old.dat",
                    "--file-version", "6", "--compression", "none"],
                   check=True, capture_output=True)
    events, said = merged("run.tt", "old.dat")
    assert said == ""
    assert [text.startswith("[ftrace]") for _, _, text in events] == [False, True, False] * 20
    assert merged("run.tt", "-", stdin=(FIXTURES / "relay.dat").read_bytes()) == (events, "")

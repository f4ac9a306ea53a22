# SPDX-License-Identifier: GPL-2.0
"""Output formats, filters, and how ttmerge behaves as a command."""

import csv
import io
import json
import os
import pty
import random
import re
import subprocess
import threading
from itertools import accumulate
from pathlib import Path

import pytest

from scripts.support import command, merged, refusal, save, trace, ttmerge

EVENTS = [(1000, 0, "alpha"), (2000, 1, "beta 1"), (3000, 2, "beta 2"), (4000, 5, "gamma")]
HOSTILE = ["=cmd|' /C calc'!A0", "+1", "-1", "@SUM(A1)", " =1", "'quoted", 'a,"b";=c', "%s %n \\",
           "</script>", ""]


def long_trace(name, events):
    with open(name, "w") as file:
        file.write("cpu_khz: 1000000\n")
        file.writelines(f"{n} [C00] a message of an ordinary length, {n}\n" for n in range(events))
    return name


def test_text_form():
    text = trace([(91234500000, 0, "Time Diff = 0x1f0"), (91234500777, 1, "frozen")], 512_000_000)
    assert ttmerge("-", stdin=text).stdout == (
        "    0.000 us (+   0.000 us) [C00] First event has timestamp 91234500000 "
        "(cpu_ghz 0.512000000000000)\n"
        "    0.000 us (+   0.000 us) [C00] Time Diff = 0x1f0\n"
        "    1.518 us (+   1.518 us) [C01] frozen\n")


@pytest.mark.parametrize("hz", [62_500_000, 2_445_390_000, 5_000_001_000])
@pytest.mark.parametrize("form", ["text", "raw", "csv", "json"])
def test_own_output_reads_back_as_itself(form, hz):
    chance = random.Random(hz)
    times = accumulate(chance.choice((0, 1, 7, chance.randrange(10**6))) for _ in range(3000))
    events = [(2**56 + ticks, n % 130, HOSTILE[n % len(HOSTILE)]) for n, ticks in enumerate(times)]
    output = ttmerge("-", "-f", form, stdin=trace(events, hz)).stdout
    again = ttmerge("-", "-f", form, stdin=output)
    assert (again.stdout.splitlines(), again.stderr) == (output.splitlines(), "")
    if form != "text" or hz < 10**9:
        assert merged("-", stdin=output)[0] == events


def test_csv_cell_is_never_a_formula():
    output = ttmerge("-", "-f", "csv", stdin=trace([(n, 0, m) for n, m in enumerate(HOSTILE)]))
    rows = list(csv.DictReader(io.StringIO(output.stdout)))
    assert [row["message"].removeprefix("'") for row in rows] == HOSTILE
    assert not [cell for row in rows for cell in row.values() if re.match(r"\s*[-+=@]", cell)]


def test_csv_gives_source_and_no_cpu():
    output = ttmerge("-", "-f", "csv", stdin="  sh  9  5.000003: cycles: 1f x\n").stdout
    assert output.splitlines()[1].startswith(
        '0.000,0.000,5000003000,1000000000,,"perf","[perf] sh pid=9 cycles: 1f x",')


def test_csv_back_from_a_spreadsheet():
    text = "Message;CPU;Ticks;Hz\r\nalpha;0;1000;1000000000\r\n;;;\r\n"
    assert merged("-", stdin=text) == (EVENTS[:1], "")
    assert "line 2" in refusal("-", stdin=text.replace("1000;", "9,12E+10;", 1))
    assert "no column cpu" in refusal("-", stdin=text.replace("CPU", "core"))


def test_json_has_a_track_for_each_cpu_and_slices_for_calls():
    text = trace([(5000, 0, "inner pid=7 dur=1000 sp=0xf00"), (5500, 0, "g pid=8 dur=750 sp=0x10"),
                  (6000, 1, "outer pid=7 dur=4000 sp=0xf80 ret=0")])
    items = json.loads(ttmerge("-", "-f", "json", stdin=text).stdout)["traceEvents"]
    tracks = {(item["pid"], item["tid"]): item["args"]["name"]
              for item in items if item["name"] == "thread_name"}
    assert [(tracks[i["pid"], i["tid"]], i["ts"]) for i in items if i["ph"] == "i"] == [
        ("CPU 0", 3), ("CPU 0", 3.5), ("CPU 1", 4)]
    assert [(tracks[i["pid"], i["tid"]], i["name"], i["ts"], i["dur"])
            for i in items if i["ph"] == "X"] == [
        ("pid 7", "inner", 2, 1), ("pid 8", "g", 2.75, 0.75), ("pid 7", "outer", 0, 4)]
    reordered = json.dumps(json.loads(ttmerge("-", "-f", "json", stdin=text).stdout),
                           sort_keys=True, indent=1)
    assert merged("-", stdin=reordered) == merged("-", stdin=text)


def test_empty_trace_is_valid_in_every_form():
    assert "no events" in ttmerge("-", stdin=trace([])).stderr
    assert json.loads(ttmerge("-", "-f", "json", stdin=trace([])).stdout)["traceEvents"] == []
    assert ttmerge("-", "-f", "raw", stdin=trace([])).stdout == trace([])


@pytest.mark.parametrize("options, kept", [
    ("-g ^beta", [1, 2]), ("-g alpha -g gamma", [0, 3]), ("-g beta -x 2", [1]),
    ("--since 1", [1, 2, 3]), ("--since 1001ns --until 0.003ms", [2, 3]), ("--until 0", [0]),
    ("--cpu 0,2-5", [0, 2, 3]), ("-g nothing", [])])
def test_filters(options, kept):
    output = ttmerge("-", "-f", "raw", *options.split(), stdin=trace(EVENTS)).stdout
    # Read back, the result must not look cut off.
    events, said = merged("-", stdin=output)
    assert events == [EVENTS[n] for n in kept] and "cut off" not in said


@pytest.mark.parametrize("options, cause", [
    ("-g (", "not a regular expression"), ("--since soon", "not a time"),
    ("--cpu 3-1", "not a list"), ("--cpu 0-99999999999", "up to 65535"),
    ("--clock mono", "FILE=VALUE"), ("--cpu-khz 0", "positive")])
def test_bad_options(options, cause):
    assert cause in refusal("-", *options.split(), status=2)


def test_failure_destroys_no_file():
    save("a.tt", trace(EVENTS))
    os.link("a.tt", "link.tt")
    assert "is an input" in refusal("a.tt", "-o", "link.tt")
    assert "not a trace" in refusal(save("junk", "junk"), "-o", "a.tt")
    assert Path("a.tt").read_text() == trace(EVENTS)
    assert "No space left" in refusal("a.tt", "-o", "/dev/full")


WRITING = [["ttmerge", "-o"], ["ttreport", "summary", "--html"]]


@pytest.mark.parametrize("args", WRITING, ids=lambda args: args[0])
@pytest.mark.parametrize("exists", [False, True])
def test_files_are_private(args, exists):
    if exists:
        os.chmod(save("out", "old"), 0o644)
    subprocess.run(command(*args, "out", save("a.tt", trace(EVENTS))), umask=0, check=True)
    assert os.stat("out").st_mode & 0o777 == 0o600 and "gamma" in Path("out").read_text()


@pytest.mark.parametrize("args", WRITING, ids=lambda args: args[0])
def test_failed_write_leaves_the_older_file(args):
    # In blocks of 512 bytes.  The input fits, and neither output does.
    save("a.tt", trace([(n, 0, "x") for n in range(50)]))
    result = subprocess.run(["sh", "-c", 'ulimit -f 2; exec "$@"', "sh",
                             *command(*args, save("out", "old"), "a.tt")],
                            capture_output=True, text=True,
                            env=dict(os.environ, PYTHONDONTWRITEBYTECODE="1"))
    assert result.returncode == 1 and "out: File too large" in result.stderr
    assert Path("out").read_text() == "old" and sorted(os.listdir()) == ["a.tt", "out", "tmp"]


def test_output_to_what_is_no_plain_file():
    os.symlink(save("target", "old"), "link")
    assert "symbolic link" in refusal(save("a.tt", trace(EVENTS)), "-o", "link")
    assert "missing: No such file" in refusal("a.tt", "-o", "missing/out")
    assert Path("target").read_text() == "old"
    assert ttmerge("a.tt", "-f", "raw", "-o", "/dev/stdout").stdout == trace(EVENTS)
    assert ttmerge("a.tt", "-o", os.devnull).stdout == "" and Path(os.devnull).is_char_device()


@pytest.mark.parametrize("form", ["text", "json"])
def test_head_ends_quietly(form):
    with open(long_trace("a.tt", 20000)) as source:
        child = subprocess.Popen(command("ttmerge", "-", "-f", form), stdin=source,
                                 stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert child.stdout.readline()
    child.stdout.close()
    assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_memory_does_not_grow_with_the_trace():
    # Held in memory, these events would need more than twice the limit.
    names = [long_trace(name, 300_000) for name in "ab"]
    subprocess.run(["sh", "-c", 'ulimit -d 40000; exec "$@"', "sh",
                    *command("ttmerge", *names, "-o", "out")], check=True, capture_output=True)
    assert Path("out").read_text().count("\n") == 600_001


def test_progress_shows_on_a_terminal():
    terminal, stderr = pty.openpty()
    child = subprocess.Popen(command("ttmerge", "-", "-o", "out"), stdin=subprocess.PIPE,
                             stderr=stderr, bufsize=0)
    os.set_blocking(terminal, False)
    child.stdin.write(b"cpu_khz: 1000\n")
    shown = b""
    with open(terminal, "rb", buffering=0) as screen:
        while b"reading stdin" not in shown:        # the run lasts as long as it has to
            assert child.stdin.write(b"1 [C00] a\n") and child.poll() is None
            shown += screen.read() or b""
            threading.Event().wait(0.05)
        child.stdin.close()
        assert child.wait() == 0
        assert (shown + (screen.read() or b"")).endswith(b"\r\x1b[K")
    os.close(stderr)

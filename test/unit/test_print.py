# SPDX-License-Identifier: GPL-2.0
"""tt print, on stored traces, on damaged ones, and on seeded histories of the real stream.

FUZZ_SECONDS=600 makes the fuzzing long and unseeded.
"""

import random
import re
import shutil
import struct
import subprocess
from itertools import accumulate, groupby
from pathlib import Path

import pytest

import native
from binary import END, HEAD, HORIZON, LOST, NOTE, OPTIONAL, TASK, Printed, record, texts
from lab.build import host_tt

HERE = Path(__file__).parent
FIXTURES = [HERE.parent / f"fixtures/binary-v{version}-{arch}.bin" for version in (1, 2)
            for arch in ("x86_64", "ppc64")]
SANITIZE = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module")
def tt_print():
    tt = host_tt()

    def run(data):
        done = subprocess.run([tt, "print", "-"], input=data, capture_output=True, timeout=60)
        return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode()
    return run


def horizon(ticks):
    return record(HORIZON, struct.pack("<Q", ticks))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_stored_traces_print_as_they_did(tt_print, fixture):
    status, text, said = tt_print(fixture.read_bytes())
    assert (status, text) == (0, fixture.with_suffix(".tt").read_text())
    assert "1 event came too late" in said and said.count("\n") == 1


@pytest.mark.parametrize("arch", ["x86_64", "ppc64"])
def test_stored_packed_hits_print_as_they_did(tt_print, arch):
    fixture = HERE.parent / f"fixtures/binary-packed-{arch}.bin"
    assert tt_print(fixture.read_bytes()) == (0, fixture.with_suffix(".tt").read_text(), "")


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_cut_off_anywhere_a_trace_prints_what_it_has(tt_print, fixture):
    data = fixture.read_bytes()
    whole, before = Printed(tt_print(data)[1]).events, set()
    for size in [*range(len(HEAD), len(data), 61), *range(len(data) - 17, len(data))]:
        status, text, said = tt_print(data[:size])
        cut = Printed(text)
        assert status == 0 and cut.is_cut and "is cut off" in said, size
        assert set(cut.events) <= set(whole)
        before |= {len(cut.events)}
    assert len(before) > 20 and max(before) == len(whole)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_changed_bit_is_told_and_prints_no_wrong_line(tt_print, fixture):
    data, rng = fixture.read_bytes(), random.Random(1)
    whole = set(Printed(tt_print(data)[1]).events)
    for _ in range(150):
        at, damaged = rng.randrange(len(HEAD), len(data)), bytearray(data)
        damaged[at] ^= 1 << rng.randrange(8)
        status, text, said = tt_print(damaged)
        assert ("is damaged: the record at byte" if status else "is cut off") in said, at
        assert set(Printed(text).events) <= whole


@pytest.mark.parametrize("data, cause", [
    (b"", "is empty"), (HEAD[:11], "cut off before its first event"),
    (b"cpu_khz: 1000\n# timetrace:", "is text already"), (b"\x7fELF" * 9, "not a binary trace"),
    (HEAD[:8] + bytes(8), "byte order"), (HEAD[:12] + b"\3\0\0\0", "version 3, and this tt"),
    (HEAD + bytes(64), "impossible size"), (HEAD + record(77), "no known kind"),
    (HEAD + record(TASK, bytes(8), 2), "no sense"), (HEAD + record(TASK, b"x" * 8), "no sense"),
    (HEAD + record(LOST), "makes no sense"), (HEAD + record(END) + HEAD, "at byte 32")],
    ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_no_trace_is_refused_with_its_cause(tt_print, data, cause):
    status, _, said = tt_print(data)
    assert status == 1 and cause in said


def test_what_a_later_release_may_add_is_passed_over(tt_print):
    task = struct.pack("<8Q", 7, *range(7)) + b"name\0more\0a\0b\0c\0"
    status, text, said = tt_print(HEAD[:12] + b"\2\0\0\0" + record(OPTIONAL | 77, b"x" * 99)
                                  + record(TASK, task, 8) + record(TASK) + record(END))
    assert (status, said) == (0, "")
    assert text.splitlines()[:2] == ['# task: pid=7 comm="name"', '# task: pid=0 comm=""']


def test_order_losses_and_an_event_that_is_too_late(tt_print):
    status, text, said = tt_print(
        HEAD + texts(1, (30, "c"), (10, "a"), (50, "e")) + record(LOST, struct.pack("<Q", 7), 1)
        + record(NOTE, struct.pack("<Q", 45) + b"# \x1b[2J\n") + texts(0, (30, "b"), (60, "f"))
        + horizon(40) + texts(2, (20, "late"), (40, "d")) + record(END))
    assert status == 0 and "1 event came too late" in said
    assert text.splitlines() == [
        "10 [C01] a", "30 [C00] b", "30 [C01] c", "# late: cpu=2 ticks=20", "30 [C02] late",
        "40 [C02] d", r"# \x1b[2J", "50 [C01] e", "# lost: cpu=1 events=7", "60 [C00] f",
        "# events: shown=7 overwritten=7 trimmed=0 dropped=0 torn=0 missed=0"]


@pytest.mark.parametrize("raw, safe", [
    *((character.encode(), False) for character in "\x1b\x7f\x85\x9b\u2028\u2029\u202e\u2066"),
    (b"\x9b", False), (b"\xc0\x9b", False),
    *((character.encode(), True) for character in "\xa0\xdb\u20ac\u6f22\U0001f49b")], ids=ascii)
def test_no_control_character_reaches_the_terminal(raw, safe):
    name = "é".encode() + raw + b"2J"
    done = subprocess.run(
        [host_tt(), "print", "-"], capture_output=True, check=True,
        input=HEAD + record(NOTE, bytes(8) + b'# task: pid=1 comm="%s"\n' % name)
        + texts(0, (1, name.decode(errors="surrogateescape"))) + record(END))
    shown = name if safe else "é".encode() + b"".join(b"\\x%02x" % byte for byte in raw) + b"2J"
    assert done.stdout.split(b"\n")[:2] == [b'# task: pid=1 comm="%s"' % shown, b"1 [C00] " + shown]
    assert shown in subprocess.run([host_tt(), "print", name], capture_output=True).stderr


def test_memory_is_bounded_even_without_a_horizon(tmp_path):
    batch = texts(0, *((ticks, "x" * 300) for ticks in range(200, 0, -1)))
    (tmp_path / "trace").write_bytes(HEAD + batch * 3000 + record(END))
    assert len(batch) * 3000 > 180e6
    last = subprocess.check_output(
        ["sh", "-c", 'ulimit -v 80000; "$0" print "$1" 2>&1 | grep "^# events"', host_tt(),
         tmp_path / "trace"], text=True)
    (tmp_path / "trace").unlink()
    assert last.startswith("# events: shown=600000 ")


def test_the_scripts_take_a_binary_trace_or_say_how_to_get_tt(tmp_path):
    scripts = shutil.copytree(native.CHECKOUT / "scripts", tmp_path / "scripts")

    def ttmerge(trace, path, *options):
        return subprocess.run(["/usr/bin/python3", scripts / "ttmerge.py", *options, trace],
                              capture_output=True, text=True, env={"PATH": str(path)})

    from_text = ttmerge(FIXTURES[1].with_suffix(".tt"), "/nowhere").stdout
    assert ttmerge(FIXTURES[1], host_tt().parent).stdout == from_text != ""
    assert "takes tt, which is not installed; build it with" in ttmerge(FIXTURES[1], "/").stderr
    (tmp_path / "tt").write_text('#!/bin/sh\necho "tt: no verb is called $1" >&2; exit 2')
    (tmp_path / "tt").chmod(0o755)
    assert "tt is of another; build it" in ttmerge(FIXTURES[1], tmp_path, "--format=json").stderr


def test_every_history_prints_exactly_and_counts_each_gap(tt_print, tmp_path):
    program = native.Build(tmp_path, native.STEPPED, SANITIZE).program(
        HERE / "streams.c",
        *native.module_files("module/output/pack.c", "module/output/s[ty]*.c"))
    lapped_writers = gaps = nameless = 0
    for seed in range(1, 13):
        *offered, lapped = subprocess.check_output([program, str(seed), tmp_path / "trace"],
                                                   text=True).splitlines()
        status, text, said = tt_print((tmp_path / "trace").read_bytes())
        assert (status, said) == (0, ""), seed
        # An address may lose its name with its module, but it never gets a wrong one.
        names = {line.split()[2]: line for line in offered}
        text, count = re.subn(r"(?m)^.*\] (\d+) at 0x.*", lambda bare: names[bare[1]], text)
        assert count < text.count(" at f") / 2
        nameless += count
        printed = Printed(text)
        shown = {line for line in printed.lines if line[0].isdigit()}
        assert len(shown) == len(printed.events) > 1000 and shown <= set(offered)
        assert printed.lost() == {"overwritten": len(offered) - len(shown)}

        # The losses that are told add up to each gap in a CPU's events in turn.
        for cpu in printed.gaps:
            own = [line for line in offered if f" [C{cpu:02}] " in line]
            real = [len(list(run)) for seen, run in groupby(own, shown.__contains__) if not seen]
            told = map(int, re.findall(rf"# lost: cpu={cpu} events=(\d+)", text))
            assert set(accumulate(real)) <= set(accumulate(told)), seed
            gaps += len(real)
        lapped_writers += int(lapped)
    assert lapped_writers > 50 and gaps > 200 and nameless > 20


def test_fuzz(tmp_path):
    sources = "tools/binary/*.c", "tools/print.c", "tools/addresses.c", "tools/util.c"
    native.fuzz(tmp_path, HERE / "print_fuzz.c", [*sources, "common/decode/*.c"],
                [fixture.read_bytes() for fixture in FIXTURES], 2000)

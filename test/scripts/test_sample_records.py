# SPDX-License-Identifier: GPL-2.0
"""Samples, tt's and perf's, in every form that the scripts read and write."""

import json
import sys

import pytest

from scripts.support import FIXTURES, SCRIPTS, events_of, merged, save, trace, ttmerge, ttreport

sys.path.insert(0, str(SCRIPTS))
from timetrace.readers.message import parse  # noqa: E402

SAMPLE = (r"sample pid=7 period=1001001 kernel=1 "
          r"stack=vfs_read;Box<int, 40>::operator<;a\x3bb \x22c\x22 pid\x3d2;libc.so.6+0x27249;...")


@pytest.mark.parametrize("label", ["", "[@db1] "])
def test_ours(label):
    record = parse(label + SAMPLE)
    assert (record.is_sample, record.name, record.kind) == (True, "sample", label + "sample")
    assert (record.pid, record.fields) == (7, dict(period=1001001, kernel=1))
    assert record.frames() == ["vfs_read", "Box<int, 40>::operator<", 'a;b "c" pid=2',
                               "libc.so.6+0x27249"]


@pytest.mark.parametrize("text, fields, frames", [
    ("250000 cpu-clock: stack=ffffffffc0a14f4d ext4_get+0x9d (/lib/ext4.ko) <- "
     "ffffffffb58f5ce8 [unknown] ([kernel.kallsyms]) <- 8157 [unknown] (/a b/ld.so (deleted)) <- "
     "1170 at(int) const+0x10 (inlined)", dict(kernel=2, period=250000),
     ["ext4_get", "[kernel.kallsyms]+0xffffffffb58f5ce8", "ld.so+0x8157", "at(int) const"]),
    ("1000 task-clock:ppp:      55d0c0de1170 leaf+0x10 (/opt/a)", dict(kernel=0, period=1000),
     ["leaf"]),
    ("cpu-clock:  c0000000001a2b3c schedule ([kernel.kallsyms])", dict(kernel=1), ["schedule"]),
    ("31337 cpu_core/cycles/P: stack=1170 leaf+0x10 (/opt/a)", dict(kernel=0), ["leaf"])])
def test_those_of_perf(text, fields, frames):
    record = parse(f"[perf] sh pid=9 {text}")
    assert (record.is_sample, record.pid, record.fields) == (True, 9, fields)
    assert record.frames() == frames


@pytest.mark.parametrize("message", [
    "sample pid=7 taken", "[perf] sh pid=9 1000 cpu-clock:",
    "[perf] sh pid=9 1 page-faults: stack=1170 leaf+0x10 (/opt/a)"])
def test_what_does_not_say_where_time_went_is_no_sample(message):
    assert not parse(message).is_sample


@pytest.mark.parametrize("form", ["raw", "text", "csv", "json"])
def test_every_output_keeps_them(form):
    save("t", trace([(1000, 0, SAMPLE), (2000, 1, "timetrace frozen")]))
    save("out", ttmerge("--format", form, "t").stdout)
    assert merged("out")[0][0] == (1000, 0, SAMPLE)


def test_a_sample_does_not_end_a_loss_of_events():
    lines = trace([(1000, 0, "a"), (2000, 0, SAMPLE), (3000, 0, "b")]).splitlines(keepends=True)
    save("t", "".join([*lines[:-2], "# lost: cpu=0 events=5\n", *lines[-2:]]))
    assert "# lost: cpu=0 events=5 ticks=1000 until=3000" in ttmerge("--format", "raw", "t").stdout


def test_a_stream_and_its_text(tt_on_the_path):
    stream, text = FIXTURES / "samples.bin", FIXTURES / "samples.tt"
    events = events_of(text.read_text())
    assert merged(stream)[0] == events
    for file in stream, text:
        kinds = json.loads(ttreport("summary", file, "--json").stdout)["kinds"]
        assert kinds["sample"]["count"] == sum(text.startswith("sample ") for _, _, text in events)

# SPDX-License-Identifier: GPL-2.0
"""What tt hist makes of a stream, under ASan and UBSan."""

import math
import random
import subprocess
from collections import Counter

import pytest

from histograms import periods
from native import CHECKOUT, compile_like_tt, module_files
from scripts.binary_traces import FUNCTION, IRQ, STRING, Stream, note, record, words

BY = None, "comm", "pid", "cpu"     # in the order of their enum
LOST, HORIZON, COUNTS, CLOCKS, RECORDING, INCOMPLETE = 6, 7, 8, 11, 12, 15
EDGES = [0, *(digit * 10**power for power in range(1, 19) for digit in (1, 2, 5))]


@pytest.fixture(scope="module")
def hist(tmp_path_factory):
    program = compile_like_tt(
        tmp_path_factory.mktemp("hist") / "driver",
        ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{CHECKOUT}/tools"],
        module_files("test/unit/hist_driver.c", "tools/util.c", "tools/addresses.c",
                     "tools/binary/*.c", "common/decode/*.c",
                     *(f"tools/hist/{name}.c" for name in ("histogram", "show", "table", "tally"))))

    def run(stream, by=None, seconds=0):
        result = subprocess.run([program, str(BY.index(by)), str(seconds)], input=stream.bytes(),
                                capture_output=True, env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert (result.returncode, result.stderr) == (0, b"")
        return periods(result.stdout.decode())
    return run


class Calls(Stream):
    """The recording begins at 1 s."""

    def __init__(self):
        super().__init__()
        self.add(note(RECORDING, (10**9, 0)))

    def call(self, ns, name="f", at=0, pid=1, comm=b"app", **more):
        self.hit((1 + at) * 10**6, name, pid, by=FUNCTION, call=(ns, 0), comm=(STRING, comm),
                 **more)


def test_figures_are_as_precise_as_is_said(hist):
    rng, stream = random.Random(1), Calls()
    planted = {
        "one": [1234], "zeros": [0] * 3, "edges": [edge + step for edge in EDGES[1:]
                                                   for step in (-1, 0)],
        "worst": [1, *[2000] * 50, *[2029] * 49, 10**6],
        **{f"spread{count}": [round(10 ** rng.uniform(1, 11)) for _ in range(count)]
           for count in (2, 10, 999, 1000, 1001)},
        **{f"near{power}": [round(rng.lognormvariate(power * 2.3, 0.5)) for _ in range(300)]
           for power in range(1, 11)}}
    for name, durations in planted.items():
        for ns in durations:
            stream.call(ns, name)
    [whole] = hist(stream)
    assert whole.heading.endswith("; none was lost") and list(whole.rows) == sorted(planted)
    for name, durations in planted.items():
        row, exact = whole.rows[name], sorted(durations)
        assert whole.bins[name] == Counter(max(e for e in EDGES if e <= ns) for ns in exact)
        for figure, thousandths in ("median", 500), ("p90", 900), ("p99", 990), ("p99.9", 999):
            assert row[figure] == pytest.approx(
                exact[math.ceil(len(exact) * thousandths / 1000) - 1], rel=0.01), (name, figure)
        assert [row["min"], row["mean"], row["max"]] == pytest.approx(
            [exact[0], sum(exact) / len(exact), exact[-1]], rel=0.0005, abs=0.5)


@pytest.mark.parametrize("by, counts", [
    (None, {"f": 5, "g": 1}),
    ("cpu", {"f on CPU 0": 2, "f on CPU 1": 3, "g on CPU 0": 1}),
    ("comm", {"f by app": 3, r"f by fifteen\x1b[2J\x0a.!": 1, "f in interrupts": 1, "g by app": 1}),
    ("pid", {"f by app (pid 7)": 2, r"f by fifteen\x1b[2J\x0a.! (pid 8)": 2, "f in interrupts": 1,
             "g by app (pid 7)": 1})])
def test_keys(hist, by, counts):
    stream = Calls()
    stream.call(5, "g", pid=7)
    stream.call(5, pid=7, comm=b"app\0left over")
    stream.call(5, pid=7, context=IRQ)
    stream.call(5, pid=7, cpu=1)
    stream.call(5, pid=8, cpu=1)
    stream.call(5, pid=8, cpu=1, comm=b"fifteen\x1b[2J\n.!")
    stream.message(10**6, "no call")
    assert list(hist(stream, by)[0].counts.items()) == list(counts.items())


def test_keys_are_bounded_and_no_row_is_partial(hist):
    stream = Calls()
    for pid in range(1, 1501):
        stream.call(5, pid=pid)
    for pid in 1, 1500:
        stream.call(5, at=1.5, pid=pid)
    stream.call(5, "g", at=1.5)
    first, second, whole = hist(stream, "pid", 1)
    assert len(first.rows) == 1025 and first.counts["f for all other keys"] == 476
    assert list(second.counts) == ["f by app (pid 1)", "f by app (pid 1500)", "g by app (pid 1)"]
    assert whole.counts == {**first.counts, "f by app (pid 1)": 2, "f for all other keys": 477,
                            "g for all other keys": 1}
    assert "first 1024 keys have rows of their own; the others made 478 calls" in whole.text
    assert "1024" not in second.text


def test_a_call_is_in_the_interval_of_its_return(hist):
    stream = Calls()
    for at, cpu in (0.1, 0), (0.5, 0), (1.7, 0), (0.499999, 1):
        stream.call(10**8, at=at, cpu=cpu)
    stream.add(record(COUNTS, words(0, 0, 3)), record(HORIZON, words(2_800_000_000)),
               note(CLOCKS, [3_250_000_000] * 6))
    stream.call(1, at=0.2)      # too late for its place
    assert [each.heading for each in hist(stream, seconds=0.5)] == [
        "From 0.000 to 0.500 s: 2 calls", "From 0.500 to 1.000 s: 1 call",
        "From 1.000 to 1.500 s: 0 calls", "From 1.500 to 2.000 s: 2 calls; 3 lost since the start",
        "From 2.000 to 2.250 s: 0 calls; 3 lost since the start",
        "In all 2.250 s: 5 calls; 3 more were lost"]


@pytest.mark.parametrize("more, heading, line", [
    (record(LOST, words(9)), "9 more were lost", "Lost 9 calls that tt did not read in time"),
    (record(COUNTS, words(2, 0, 0)), "2 more were lost", "Lost 2 calls that tt did not read"),
    (record(COUNTS, words(0, 4, 0)), "4 more were lost", "Lost 4 calls while"),
    (record(COUNTS, words(0, 0, 1)), "1 more was lost", "Lost 1 call that the probes missed"),
    (note(INCOMPLETE, (), "it was off"), "more may be missing", "Incomplete: it was off.")],
    ids=["overwritten", "trimmed", "dropped", "missed", "incomplete"])
def test_every_loss_is_told(hist, more, heading, line):
    stream = Calls()
    stream.call(5)
    stream.add(more)
    [whole] = hist(stream)
    assert whole.heading.endswith(f"1 call; {heading}") and f"\n{line}" in whole.text

# SPDX-License-Identifier: GPL-2.0
"""tt recover under ASan and UBSan, on a stored dump and on what can go wrong with one.

The dump has only the pages that the atlas leads to, from an x86_64 guest that panicked.
"""

import lzma
import random
import re
import struct
from pathlib import Path

import pytest

from crashes import recovered, try_recover

FIXTURES = Path(__file__).parents[1] / "fixtures"
DUMP = lzma.decompress((FIXTURES / "atlas-v1.elf.xz").read_bytes())
TEXT = (FIXTURES / "atlas-v1.tt").read_text()
ANCHOR = DUMP.index(b"timetrace atlas\n")


@pytest.fixture
def recover(tmp_path):
    def run(data, *options):
        (tmp_path / "dump").write_bytes(data)
        done = try_recover(tmp_path / "dump", *options)
        assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, done.stderr
        assert "runtime error" not in done.stderr
        return done
    return run


def test_a_version_1_atlas_gives_what_it_did(recover, tmp_path):
    assert recover(DUMP).stdout == TEXT
    assert recover(DUMP, "-o", tmp_path / "trace").stdout == ""
    assert (tmp_path / "trace").read_text() == TEXT


def test_the_dump_is_not_written_over(recover, tmp_path):
    assert "the dump itself" in recover(DUMP, "-o", tmp_path / "dump").stderr
    assert (tmp_path / "dump").read_bytes() == DUMP


@pytest.mark.parametrize("data, reason", [
    (b"", "as a memory dump"), (TEXT.encode(), "as a memory dump"),
    (b"makedumpfile".ljust(8192, b"\0"), "makedumpfile -R"),
    (DUMP[:ANCHOR] + bytes(16) + DUMP[ANCHOR + 16:], "has no trace"),
    (DUMP[:ANCHOR + 24] + struct.pack("<Q", 2) + DUMP[ANCHOR + 32:], "needs a newer tt"),
    (DUMP[:ANCHOR + 32] + bytes(8) + DUMP[ANCHOR + 40:], "an earlier boot"),
], ids=["empty", "text", "flattened", "unloaded", "newer", "stale"])
def test_a_refusal_names_its_cause(recover, data, reason):
    done = recover(data)
    assert (done.returncode, done.stdout) == (1, "") and reason in done.stderr


def test_a_dump_that_is_cut_off_never_passes_for_whole(recover):
    pages = [at for at in range(0, len(DUMP), 4096) if any(DUMP[at:at + 4096])]
    whole, outcomes = recovered(TEXT), set()
    for size in pages:
        done = recover(DUMP[:size + 100])
        assert "is cut off" in done.stderr or "cannot read" in done.stderr, size
        assert not re.search("was not loaded|makedumpfile|earlier boot", done.stderr)
        if done.returncode == 0:
            trace = recovered(done.stdout)
            assert trace.events
            assert trace.gaps() or trace.counts == whole.counts, size
            assert {event[:2] for event in trace.events} <= {event[:2] for event in whole.events}
        outcomes.add(done.returncode)
    assert outcomes == {0, 1}


def test_random_damage_gives_a_trace_or_an_error(recover):
    words = [at for at in range(4096, len(DUMP), 8) if DUMP[at:at + 8] != bytes(8)]
    rng, traces = random.Random(1), 0
    for _ in range(100):
        data = bytearray(DUMP)
        for at in [*rng.sample(words, 30), ANCHOR + 8 * rng.randrange(4, 80)]:
            data[at + rng.randrange(8)] = rng.randrange(256)
        done = recover(data)
        assert done.stdout or done.returncode
        assert re.fullmatch(r"((cpu_khz: |# |\d+ \[C\d+\] )[^\0-\x1f]*\n)*", done.stdout)
        traces += "] event 299\n" in done.stdout
    assert traces > 50

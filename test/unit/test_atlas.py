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
from lab.build import host_tt
from traces import parts

FIXTURES = Path(__file__).parents[1] / "fixtures"
DUMP = lzma.decompress((FIXTURES / "atlas-v1.elf.xz").read_bytes())
TEXT = (FIXTURES / "atlas-v1.tt").read_text()
ANCHOR = DUMP.index(b"timetrace atlas\n")


PAGE = 4096
SEGMENTS_AT, SEGMENT_COUNT = struct.unpack_from("<Q16xH", DUMP, 32)
HEAD_END = SEGMENTS_AT + 56 * SEGMENT_COUNT

every_library = pytest.mark.parametrize("recover", ["sanitized", "newest"], indirect=True)


@pytest.fixture
def recover(tmp_path, request):
    tt = host_tt(**{getattr(request, "param", "sanitized"): True})

    def run(data, *options, more=()):
        paths = [tmp_path / f"dump{n or ''}" for n in range(1 + len(more))]
        for path, contents in zip(paths, [data, *more]):
            path.write_bytes(contents)
        done = try_recover(*paths, *options, tt=tt)
        assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, done.stderr
        assert "runtime error" not in done.stderr
        return done
    return run


def changed(at, form, value, data=DUMP):
    return data[:at] + struct.pack(form, value) + data[at + struct.calcsize(form):]


def memory():
    """The dump's pages, by their numbers."""
    segments = struct.iter_unpack("<I4xQ8xQQ16x", DUMP[SEGMENTS_AT:HEAD_END])
    return {(address + at) // PAGE: DUMP[offset + at:offset + at + PAGE]
            for kind, offset, address, size in segments if kind == 1 for at in range(0, size, PAGE)}


def kdump_file(part=None, time=1, filler=0):
    """The dump in makedumpfile's format, uncompressed; or the part with a range of page numbers."""
    pages = dict(sorted(({8 * n: bytes(PAGE) for n in range(filler)} | memory()).items()))
    count = max(pages) + 1
    blocks = -(-count // (8 * PAGE))
    bitmap = sum(1 << page for page in pages).to_bytes(blocks * PAGE, "little")
    first, end = 0, count
    if part:
        first, end = (min(count, page) for page in part)
    own = [data for page, data in pages.items() if first <= page < end]
    uts = b"".join(name.ljust(65, b"\0") for name in b"Linux guest 6.12 #1 x86_64 none".split())
    head = struct.pack("<8sI390s6xQ8x5I16xI", b"KDUMP   ", 6, uts, time, 0, PAGE, 1, 2 * blocks,
                       count, 2).ljust(PAGE, b"\0")
    head += struct.pack("<8xIIQQ48xQQQ", 1, bool(part), first, end, first, end, count)
    head = head.ljust(2 * PAGE, b"\0") + 2 * bitmap
    at = len(head) + 24 * len(own)
    return b"".join([head, *(struct.pack("<QI12x", at + PAGE * n, PAGE) for n in range(len(own))),
                     *own])


@every_library
def test_a_version_1_atlas_gives_what_it_did(recover, tmp_path):
    assert recover(DUMP).stdout == TEXT
    assert recover(DUMP, "-o", tmp_path / "trace").stdout == ""
    assert (tmp_path / "trace").read_text() == TEXT
    assert (tmp_path / "trace").stat().st_mode & 0o777 == 0o600


def test_a_version_2_atlas_has_the_notes_or_says_that_they_are_damaged(recover):
    dump = lzma.decompress((FIXTURES / "atlas-v2.elf.xz").read_bytes())
    text = (FIXTURES / "atlas-v2.tt").read_text()
    assert recover(dump).stdout == text and '\n# task: pid=2 comm="kthreadd"\n' in text

    page, rng, told = dump.index(b"swapper\0") - 48, random.Random(1), 0
    for at in [*range(0, 16, 3), *rng.sample(range(16, 600), 30)]:
        done = recover(changed(page + at, "B", rng.randrange(256), dump))
        assert recovered(done.stdout).events == recovered(text).events
        told += "lacks some notes" in done.stdout
    assert told > 5


def test_a_version_3_atlas_has_the_recordings_or_says_that_they_are_damaged(recover):
    dump = lzma.decompress((FIXTURES / "atlas-v3.elf.xz").read_bytes())
    text = (FIXTURES / "atlas-v3.tt").read_text()
    assert recover(dump).stdout == text and len(parts(text)) == 3

    rng = random.Random(1)
    places = [found.start() - 48 for found in re.finditer(rb"(\x01\0\0\0){2}flight\0", dump)]
    assert places
    for at in range(0, 64, 2):
        for place in places:
            done = recover(changed(place + at, "B", rng.randrange(256), dump))
            assert "] last words 5\n" in done.stdout
            assert "] named " in done.stdout or "is incomplete" in done.stderr or at < 16


@every_library
def test_a_split_dump_takes_all_its_parts(recover):
    pages = sorted(memory())
    anchor = next(page for page, data in memory().items() if data.startswith(b"timetrace atlas"))
    assert pages[0] > 8 and pages[-1] > anchor
    edges = [0, 8, anchor + 1, 1 << 40, 1 << 40]
    a, b, c, empty = pieces = [kdump_file(part) for part in zip(edges, edges[1:])]
    assert recover(kdump_file()).stdout == recover(empty, more=[c, a, b]).stdout == TEXT
    for given in [[a], [b], [c], [empty], [a, b], [a, c], [c, b]]:
        done = recover(given[0], more=given[1:])
        assert "is missing; name all the parts" in done.stderr and "loaded," not in done.stderr
        assert done.returncode or recovered(done.stdout).gaps() or done.stdout == TEXT
    stranger = kdump_file(edges[2:4], time=2)
    assert "not two parts of one dump" in recover(a, more=pieces).stderr
    assert "not two parts of one dump" in recover(a, more=[b, stranger]).stderr
    assert "is no part of a dump" in recover(a, more=[DUMP]).stderr


def test_the_dump_is_not_written_over(recover, tmp_path):
    assert "the dump itself" in recover(DUMP, "-o", tmp_path / "dump").stderr
    assert (tmp_path / "dump").read_bytes() == DUMP


@every_library
@pytest.mark.parametrize("data, reason", [
    (b"", "as a memory dump"), (TEXT.encode(), "as a memory dump"),
    (b"makedumpfile".ljust(8192, b"\0"), "makedumpfile -R"),
    (DUMP[:ANCHOR] + bytes(16) + DUMP[ANCHOR + 16:], "has no trace"),
    (DUMP[:ANCHOR + 24] + struct.pack("<Q", 4) + DUMP[ANCHOR + 32:], "needs a newer tt"),
    (DUMP[:ANCHOR + 32] + bytes(8) + DUMP[ANCHOR + 40:], "an earlier boot"),
    (changed(54, "<H", 0), "damaged"), (changed(56, "<H", 0xffff), "damaged"),
    (changed(56, "<H", 0), "damaged"), (changed(60, "<H", 9), "damaged"),
    (changed(32, "<Q", 1 << 40), "damaged"), (changed(HEAD_END - 24, "<Q", 1 << 62), "damaged"),
], ids=["empty", "text", "flattened", "unloaded", "newer", "stale", "e_phentsize", "e_phnum",
        "no segments", "e_shnum", "e_phoff", "p_filesz"])
def test_a_refusal_names_its_cause(recover, data, reason):
    done = recover(data)
    assert (done.returncode, done.stdout) == (1, "") and reason in done.stderr


@every_library
@pytest.mark.parametrize("dump", [DUMP, kdump_file()], ids=["elf", "kdump"])
def test_a_dump_that_is_cut_off_never_passes_for_whole(recover, dump):
    pages = [at for at in range(0, len(dump) - 100, PAGE) if any(dump[at:at + PAGE])]
    whole, outcomes = recovered(TEXT), set()
    for size in pages:
        done = recover(dump[:size + 100])
        assert "is cut off" in done.stderr, size
        assert not re.search("timetrace loaded|makedumpfile|earlier boot", done.stderr)
        if done.returncode == 0:
            trace = recovered(done.stdout)
            assert trace.events
            assert trace.gaps() or trace.counts == whole.counts, size
            assert {event[:2] for event in trace.events} <= {event[:2] for event in whole.events}
        outcomes.add(done.returncode)
    assert outcomes == {0, 1}


@every_library
@pytest.mark.parametrize("dump, places", [
    (DUMP, [4, 5, *range(16, 64, 2), *range(64, 64 + 2 * 56, 7)]),
    (kdump_file(), [8, *range(424, 464, 4), *range(PAGE, PAGE + 104, 4)])], ids=["elf", "kdump"])
def test_a_damaged_header_gives_a_trace_or_an_error(recover, dump, places):
    rng = random.Random(1)
    for at in places:
        done = recover(changed(at, "B", rng.choice([0, 1, 0x7f, 0xff]), dump))
        assert done.stdout or done.returncode, at


@every_library
def test_damaged_pages_in_a_dump_that_is_larger_than_the_librarys_cache(recover):
    whole, rng = kdump_file(filler=2000), random.Random(2)
    count = len({*range(0, 16000, 8), *memory()})
    for _ in range(10):
        data = bytearray(whole)
        for page in rng.sample(range(count), 300):
            data[len(whole) - count * (PAGE + 24) + 24 * page + 12] = 1     # "is compressed"
        assert "is cut off or damaged" in recover(data).stderr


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

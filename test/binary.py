# SPDX-License-Identifier: GPL-2.0
"""Binary traces: a strict reader of what tt print gives, and its records by the manual alone."""

import re
import struct
from collections import Counter

from traces import Event, numbers

NOTE, SYSCALLS, ERRORS, ENTRY, EVENTS, LOST, HORIZON, COUNTS, END = range(1, 10)
TASK, OPTIONAL = 13, 0x8000
HEAD = b"\x89ttrace\n" + struct.pack("<II", 0x01020304, 1)


def record(kind, contents=b"", cpu=0):
    contents += bytes(-len(contents) % 8)
    rest = struct.pack("<IHH", 16 + len(contents), kind, cpu) + contents
    a, b = 1, 0
    for word, in struct.iter_unpack("<Q", rest):
        a += word
        b += a
    b %= 2**64
    return struct.pack("<Q", (a + (b << 32 | b >> 32)) % 2**64) + rest


def texts(cpu, *events):
    """A record of events that are (ticks, text)."""
    contents = struct.pack("<I", len(events))
    for ticks, text in events:
        words = text.encode(errors="surrogateescape")
        words += bytes(8 - len(words) % 8)
        contents += struct.pack("<IQ", 1 << 31 | 1 << 11 | 1 + len(words) // 8, ticks) + words
    return record(EVENTS, contents, cpu)


def hits(data):
    """The name, producer and context of each hit in a little-endian trace of version 2."""
    assert data[8:16] == struct.pack("<II", 0x01020304, 2)
    at, probes = 16, {}
    while at < len(data):
        size, kind = struct.unpack_from("<IH", data, at + 8)
        contents, at = data[at + 16:at + size], at + size
        if kind == ENTRY and contents[10] & 2:
            probes[struct.unpack_from("<I", contents)[0]] = (
                contents[13:].split(b"\0")[0].decode(),
                {2: "marker", 3: "tracepoint", 4: "function"}[contents[10] >> 5])
        place = 4
        for _ in range(struct.unpack_from("<I", contents)[0] if kind == EVENTS else 0):
            event, = struct.unpack_from("<I", contents, place)
            if probe := probes.get(event >> 11 & 0xfffff):
                context = struct.unpack_from("<Q", contents, place + 12)[0] >> 30 & 3
                yield *probe, ("task", "softirq", "irq", "nmi")[context]
            place += 4 + 8 * (event & 0x3ff)


class Printed:
    """Parsing checks what holds for all that tt print gives."""

    def __init__(self, text):
        self.text = text
        *self.lines, counts = text.splitlines()
        assert counts.startswith("# events: "), text[-500:]
        self.counts = numbers(counts)
        self.events = [Event(int(ticks), int(cpu), message) for ticks, cpu, message in
                       re.findall(r"^(\d+) \[C(\d\d+)\] (.*)", text, re.M)]
        self.messages = [event.message for event in self.events]
        self.is_cut = "\n# incomplete: the file is cut off" in "\n" + text
        assert len(self.events) == self.counts["shown"]
        assert len(self.events) == sum(not line.startswith(("#", "cpu_khz: "))
                                       for line in self.lines)
        assert self.events == sorted(self.events, key=lambda event: event.ticks)

        self.gaps = Counter()
        for line in self.comments("lost"):
            self.gaps[numbers(line)["cpu"]] += numbers(line)["events"]
        assert self.gaps.total() == self.counts["overwritten"]

    def comments(self, key):
        return [line for line in self.lines if line.startswith(f"# {key}: ")]

    def lost(self):
        return {name: count for name, count in self.counts.items() if count and name != "shown"}

# SPDX-License-Identifier: GPL-2.0
"""Binary traces of version 2, as common/binary.h describes them."""

import struct

UNSIGNED, SIGNED, HEX, STRING, ERRNO, ANY_ERRNO, SYMBOL, CHAR, SYSCALL, ERR_PTR = range(10)
MARKER, TRACEPOINT, FUNCTION = 2, 3, 4
TASK, SOFTIRQ, IRQ = range(3)
TEXT = 0xffffffff81000000
FAULT = object()


def padded(data):
    return data + bytes(-len(data) % 8)


def words(*values):
    return b"".join(struct.pack("<Q", value % 2**64) for value in values)


def record(kind, data=b"", cpu=0):
    rest = struct.pack("<IHH", 16 + len(padded(data)), kind, cpu) + padded(data)
    a, b = 1, 0
    for word, in struct.iter_unpack("<Q", rest):
        a += word
        b = (b + a) % 2**64
    return words(a + (b << 32 | b >> 32)) + rest


def note(kind, numbers, *texts):
    return record(kind, words(*numbers) + b"".join(text.encode() + b"\0" for text in texts),
                  len(numbers))


class Stream:
    """Times are in us."""

    def __init__(self, host="db1"):
        self._types = {}
        self._records = [
            b"\x89ttrace\n" + struct.pack("<II", 0x01020304, 2),
            note(10, (10**9, 2), host, "x86_64", "6.12", host), note(11, [1] * 6),
            record(2, b"read\0write\0" + bytes(638)),
            record(3, b"-EPERM\0-ENOENT\0" + bytes(542)),
            note(16, (TEXT, 64, 0), "worker", "ext4")]

    def _event(self, us, cpu, flags, nargs, text, data):
        if (flags, text) not in self._types:
            self._types[flags, text] = number = 4 + 100 * len(self._types)
            self._records.append(record(4, struct.pack("<IIHBBB", number, 0, len(text), flags,
                                                       nargs, 0) + text + b"\0"))
        data = words(round(us * 1000)) + data
        identity = 1 << 31 | self._types[flags, text] << 11 | len(data) // 8
        self._records.append(record(5, struct.pack("<II", 1, identity) + data, cpu))

    def message(self, us, form, *args, cpu=0):
        self._event(us, cpu, 1 | 4, len(args), form.encode(), words(*args))

    def hit(self, us, name, pid, cpu=0, by=TRACEPOINT, context=TASK, call=(), stack=(), **fields):
        """`call` is a duration in ns and a stack pointer.  A field is a style and a value."""
        text, values, strings, faults = name.encode() + b"\0", [], b"", 0
        for n, (field, (style, value)) in enumerate(fields.items()):
            text += bytes([style, 8]) + field.encode() + b"\0"
            faults |= (value is FAULT) << n
            values.append(0 if value is FAULT else len(value) if style == STRING else value)
            strings += padded(value[:256]) if isinstance(value, bytes) else b""
        self._event(us, cpu, 2 | 8 * bool(call) | 16 * bool(stack) | by << 5, len(fields), text,
                    words(pid | context << 30 | faults << 32, *call, *values) + strings
                    + words(*stack))

    def switch(self, us, old, state, new, **more):
        self.hit(us, "sched_switch", old, prev_comm=(STRING, b"t:%d" % old), prev_pid=(SIGNED, old),
                 prev_state=(CHAR, ord(state)), next_comm=(STRING, b"t:%d" % new),
                 next_pid=(SIGNED, new), next_prio=(SIGNED, 120 - new), **more)

    def wake(self, us, waker, pid, **more):
        self.hit(us, "sched_waking", waker, comm=(STRING, b"t:%d" % pid), arg_pid=(SIGNED, pid),
                 **more)

    def add(self, *records):
        self._records += records

    def bytes(self):
        return b"".join([*self._records, record(9)])

# SPDX-License-Identifier: GPL-2.0
"""A binary trace, from the blocks that "tt --columns" makes of it.  tools/columns/ has their form.

No event becomes text unless its message is asked for.
"""
from __future__ import annotations

import mmap
import os
import struct
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from .. import losses
from ..arrays import Array, narrowed
from ..blocks import Block, Shape, shape_of
from ..console import printable
from ..fields import Producer, Record
from ..model import Batch, Trace, mark_of, split_label
from ..texts import DECIMAL, HEX, Texts, as_format
from . import message
from .native import parse_header

# The time of a block's first event, and the size of each later one's distance from it; how many
# events, numbers and groups the block has; and the sizes of its shapes and its notes.
_HEAD = struct.Struct("Q6N")


def _size(width: int, events: int, numbers: int, groups: int) -> int:
    """Of a block's columns."""
    return (width + 6) * events + 8 * numbers + 12 * groups


def _text(data: bytes, keep: str) -> str:
    return printable(data.decode(errors="backslashreplace"), keep)


def _parse(text: str) -> Record:
    """A shape's parts, after the label of its trace."""
    label, producer, context, name, *parts = text.split("\t")
    if int(producer) == Producer.PROGRAM:
        return message.parse_program(label + name)
    if not parts:
        record = message.parse(label + name)
    else:
        stack = parts.pop()[len("stack="):] if parts[-1].startswith("stack=") else ""
        body = " ".join([name, *parts])
        fields = {field[1]: message.value_of(field[2])
                  for field in map(message.FIELD.match, parts) if field}
        record = Record(label + body + (stack and f" stack={stack}"), label + message.kind_of(body),
                        name, split_label(label)[1], fields=fields,
                        frames=partial(message.frames_of, stack))
        record.pid, record.ns, record.sp = map(record.number, ("pid", "dur", "sp"))
        for key in "pid", "dur", "sp":
            fields.pop(key, None)
    record.producer, record.context = int(producer), int(context)
    return record


@lru_cache(maxsize=1 << 15)
def _shape(label: str, line: bytes) -> Shape:
    return Shape(label + "\t" + _text(line, "\t" + DECIMAL + HEX), _parse)


@lru_cache(maxsize=1 << 15)
def _template(shape: Shape) -> str:
    label, _, _, rest = shape.text.split("\t", 3)
    return label + rest.replace("\t", " ")


class _Columns(Block):
    def __init__(self, path: str, offset: int, first: int, label: str) -> None:
        with open(path, "rb") as file:
            file.seek(offset)
            base, width, events, numbers, groups, shapes, _ = _HEAD.unpack(file.read(_HEAD.size))
            start = file.tell() % mmap.ALLOCATIONGRANULARITY
            data = mmap.mmap(file.fileno(), start + _size(width, events, numbers, groups) + shapes,
                             access=mmap.ACCESS_READ, offset=file.tell() - start)
        self._numbers = np.frombuffer(data, np.int64, numbers, start)
        ticks = np.frombuffer(data, f"u{width}", events, start := start + self._numbers.nbytes)
        halves = np.frombuffer(data, np.int32, events + 3 * groups, start := start + ticks.nbytes)
        group = np.frombuffer(data, np.uint16, events, start + halves.nbytes)
        self.time = np.add(ticks, base - first, dtype=np.uint64).view(np.int64)
        self.first, (shape, cpu, examples) = halves[:events], halves[events:].reshape(-1, 3).T
        self.groups = examples.astype(np.intp), (group := group.astype(np.intp))
        self.shapes = list(map(partial(_shape, label), data[-shapes:].split(b"\n")[:-1]))
        self.shape, self.cpu = (each.take(group, mode="wrap")
                                for each in (shape.astype(np.intp), narrowed(cpu)))
        self._shapes, self._shape = self.shapes, self.shape     # as before settle_forms()

    def numbers_at(self, places: Array) -> Array:
        return np.asarray(self._numbers.take(places))

    def messages(self, which: Array) -> Texts:
        return Texts(list(map(_template, self._shapes)), self._shape.take(which),
                     self.first.take(which), self._numbers)

    def exact_shape(self, event: int) -> Shape:
        shape, first = self._shapes[self._shape[event]], self.first[event]
        numbers = self._numbers[first:first + shape.numbers].view(np.uint64)
        return shape_of(as_format(shape.text) % tuple(numbers.tolist()), _parse)


def _batches(trace: Trace, skim: bool) -> Iterator[Batch]:
    for load in trace.blocks or ():
        block = load("")
        texts = block.messages(np.arange(len(block.time)))
        if skim:
            texts = Texts.of([shape.record.message for shape in block.shapes], block.shape)
        times = (block.time.view(np.uint64) + np.uint64(trace.first)).tolist()
        yield list(zip(times, block.cpu.tolist(), texts.strings()))


def read(name: str, path: str) -> list[Trace]:
    """`path` has the blocks.  Their events are in order."""
    trace, offset = Trace(name), 0
    trace.blocks = []
    with open(path, "rb", buffering=0) as file:
        at = partial(os.pread, file.fileno())
        while head := at(_HEAD.size, offset):
            base, width, events, numbers, groups, shapes, notes = _HEAD.unpack(head)
            texts = offset + _HEAD.size + _size(width, events, numbers, groups)
            for note in at(notes, texts + shapes).split(b"\0")[:-1]:
                before, last, lines = _text(note, "\t\n").split(" ", 2)
                trace.last = int(last)
                for line in lines.splitlines():
                    parse_header(trace, line, int(before))
            if events:
                if not trace.size:
                    trace.first = base
                trace.size += events
                trace.blocks.append(partial(_Columns, path, offset, trace.first))
                if b"timetrace " in (text := at(shapes, texts)):
                    trace.marks.update(filter(None, [mark_of(line[4:].decode(errors="replace"))
                                                     for line in text.split(b"\n")]))
            offset = texts + shapes + notes + -(texts + shapes + notes) % 8
    # The last note, which has the counts, has left the time of the last event in trace.last.
    trace.read, trace.skim = partial(_batches, trace, False), partial(_batches, trace, True)
    return losses.settle(trace)

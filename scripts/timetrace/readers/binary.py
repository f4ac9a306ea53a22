# SPDX-License-Identifier: GPL-2.0
"""A binary trace, from the blocks that "tt --columns" makes of it.  tools/columns/ has their form.

No event becomes text unless its message is asked for.
"""
from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial

import numpy as np

from .. import losses
from ..arrays import Array
from ..blocks import DECIMAL, HEX, Block, Shape, shape_of
from ..console import printable
from ..fields import Record
from ..model import Batch, Trace, mark_of, split_label
from . import message
from .native import parse_header

_HEAD = struct.Struct("4N")     # how many events and numbers; the sizes of the shapes and the notes
_TICKS = struct.Struct("Q")


def _text(data: bytes, keep: str) -> str:
    return printable(data.decode(errors="backslashreplace"), keep)


def _parse(text: str) -> Record:
    """A shape's parts, after the label of its trace."""
    label, producer, context, name, *parts = text.split("\t")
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


def _format(text: str) -> str:
    return text.replace("%", "%%").replace(DECIMAL, "%d").replace(HEX, "%#x")


@lru_cache(maxsize=1 << 15)
def _message_format(shape: Shape) -> str:
    label, _, _, rest = shape.text.split("\t", 3)
    return _format(label + rest.replace("\t", " ")) + "\n"


class _Columns(Block):
    def __init__(self, path: str, offset: int, first: int, label: str) -> None:
        with open(path, "rb") as file:
            file.seek(offset)
            events, numbers, shapes, _ = _HEAD.unpack(file.read(_HEAD.size))
            self.time = (np.fromfile(file, np.uint64, events) - np.uint64(first)).view(np.int64)
            self._numbers = np.fromfile(file, np.int64, numbers)
            self.shape = np.fromfile(file, np.uint16, events).astype(np.intp)
            self.cpu = np.fromfile(file, np.uint16, events).astype(np.int32)
            self.shapes = [_shape(label, line) for line in file.read(shapes).split(b"\n")[:-1]]
        self._shapes, self._shape = self.shapes, self.shape.copy()     # before settle_forms()

    @cached_property
    def _counts(self) -> Array:
        return np.asarray(np.array([shape.numbers for shape in self._shapes]).take(self._shape))

    @cached_property
    def first(self) -> Array:       # type: ignore[override]
        return np.asarray(np.cumsum(self._counts) - self._counts)

    def numbers_at(self, places: Array) -> Array:
        return np.asarray(self._numbers.take(places))

    def _numbers_of(self, which: Array) -> tuple[int, ...]:
        counts = self._counts[which]
        places = np.repeat(self.first[which] - np.cumsum(counts) + counts, counts)
        places += np.arange(len(places))
        return tuple(self.numbers_at(places).view(np.uint64).tolist())

    def messages(self, which: Array) -> list[str]:
        formats = np.array(list(map(_message_format, self._shapes)), object)[self._shape[which]]
        return ("".join(formats.tolist()) % self._numbers_of(which)).split("\n")[:-1]

    def exact_shape(self, event: int) -> Shape:
        text = self._shapes[self._shape[event]].text
        return shape_of(_format(text) % self._numbers_of(np.array([event])), _parse)


def _batches(trace: Trace, skim: bool) -> Iterator[Batch]:
    for load in trace.blocks or ():
        block = load("")
        every = np.arange(len(block.time))
        texts = (block.by_shape([shape.record.message for shape in block.shapes], object, every)
                 if skim else block.messages(every))
        times = (block.time.view(np.uint64) + np.uint64(trace.first)).tolist()
        yield list(zip(times, block.cpu.tolist(), texts))


def read(name: str, path: str) -> list[Trace]:
    """`path` has the blocks.  Their events are in order."""
    trace, offset = Trace(name), 0
    trace.blocks = []
    with open(path, "rb", buffering=0) as file:
        at = partial(os.pread, file.fileno())
        while head := at(_HEAD.size, offset):
            events, numbers, shapes, notes = _HEAD.unpack(head)
            ticks = offset + _HEAD.size
            texts = ticks + 12 * events + 8 * numbers
            for note in at(notes, texts + shapes).split(b"\0")[:-1]:
                before, last, lines = _text(note, "\t\n").split(" ", 2)
                trace.last = int(last)
                for line in lines.splitlines():
                    parse_header(trace, line, int(before))
            if events:
                if not trace.size:
                    [trace.first] = _TICKS.unpack(at(8, ticks))
                trace.size += events
                trace.blocks.append(partial(_Columns, path, offset, trace.first))
                trace.marks.update(filter(None, [
                    mark_of(line[4:].decode(errors="replace"))
                    for line in at(shapes, texts).split(b"\n") if b"timetrace " in line]))
            offset = texts + shapes + notes
    # The last note, which has the counts, has left the time of the last event in trace.last.
    trace.read, trace.skim = partial(_batches, trace, False), partial(_batches, trace, True)
    return losses.settle(trace)

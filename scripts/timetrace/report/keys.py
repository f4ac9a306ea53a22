# SPDX-License-Identifier: GPL-2.0
"""Which events belong to which interval, where intervals are matched by a key.

An event belongs to an interval if it mentions the key.  But a key such as 7 also turns up by
chance, as a length or a pid.  So a small number counts only where the trace shows that keys stand:
after the same word as at the interval's ends, or at a place where most events of that kind have
the key of an open interval.  An event that mentions no key belongs to the interval that its task
began, if the task has just one open.
"""
from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..arrays import NONE

Key = tuple[str, ...]

_WORD = re.compile(r"\w+")
_SMALL_NUMBER = re.compile(r"(?:0x)?(?=[a-f]*\d)[0-9a-f]{1,7}")
# For text that has been reversed, since a search backwards is slow.
_GAP_AND_WORD = re.compile(r"(\W{0,4})(\w+)")
_JOINED = re.compile(r"(?:\w|\d\.)\n|\n(?:\w|\.\d)")
_LOOK_BACK = 40
# If a number has another name, as in len=7, or is in another task's event, it takes this many
# different keys to show that keys stand at its place.
_KEYS_AS_PROOF = 3


@dataclass(eq=False)
class Interval:
    start: int              # these are indices of events
    end: int
    key: Key


class Line(NamedTuple):
    """An event."""

    body: str       # its message, without the label and the stack
    kind: str
    task: int


class _Place(NamedTuple):
    """Where a number stands in a message."""

    word: str       # the word before it
    named: bool     # as in WORD=7


def place_of(text: str, position: int) -> _Place:
    before = _GAP_AND_WORD.match(text[max(position - _LOOK_BACK, 0):position][::-1])
    if not before:
        return _Place("", False)
    gap, word = before.groups()
    return _Place("#" if word.isdigit() else word[::-1], gap in ("=", '"='))


def _positions(text: str, part: str) -> Iterator[int]:
    """Where `part` stands by itself, and not inside a word or a number such as 1.7."""
    position = text.find(part)
    while position >= 0:
        end = position + len(part)
        around = text[max(position - 2, 0):position] + "\n" + text[end:end + 2]
        if not _JOINED.search(around):
            yield position
        position = text.find(part, position + 1)


class _Open:
    """The intervals that have begun and not ended, by a word of their key and by their task."""

    def __init__(self, records: list[Line]) -> None:
        self._records = records
        self._by_word: dict[str, set[Interval]] = {}
        self._filed_under: dict[Interval, str] = {}
        self.by_task: dict[int, set[Interval]] = defaultdict(set)

    def __bool__(self) -> bool:
        return bool(self._filed_under)

    def add(self, each: Interval) -> None:
        # Under its rarest word, so that an address which all keys share costs nothing.
        word = min(_WORD.findall(" ".join(each.key)), default="",
                   key=lambda word: len(self._by_word.get(word, ())))
        self._by_word.setdefault(word, set()).add(each)
        self._filed_under[each] = word
        self.by_task[self._records[each.start].task].add(each)

    def remove(self, each: Interval) -> None:
        word = self._filed_under.pop(each)
        self._by_word[word].remove(each)
        if not self._by_word[word]:
            del self._by_word[word]
        self.by_task[self._records[each.start].task].remove(each)

    def mentioned_in(self, text: str) -> Iterator[tuple[Interval, set[_Place]]]:
        """Each interval whose whole key is in the text, with the places of the key's first part."""
        for word in self._by_word.keys() & set(_WORD.findall(text)):
            for each in self._by_word[word]:
                found = [list(_positions(text, part)) for part in each.key if part]
                if all(found):
                    yield each, {place_of(text, position) for position in found[0]}


def _while_open(records: list[Line], intervals: list[Interval],
                skipped: set[int]) -> Iterator[tuple[int, _Open]]:
    """The index of each event that lies within some interval, and the intervals open then."""
    starts, ends = {each.start: each for each in intervals}, {each.end: each for each in intervals}
    now = _Open(records)
    for index in range(len(records)):
        if index in ends:
            now.remove(ends[index])
        if index in starts:
            now.add(starts[index])
        if now and index not in skipped:
            yield index, now


def members(records: list[Line], intervals: list[Interval], key_words: set[str],
            skipped: set[int]) -> Iterator[tuple[Interval, int]]:
    """Each interval with each of its events, in order of time.

    `key_words` stand before the keys at the intervals' ends.  The events in `skipped` are ends.
    """
    events: Counter[str] = Counter()
    hits: Counter[tuple[str, _Place]] = Counter()
    keys: dict[tuple[str, _Place], set[Key]] = defaultdict(set)
    candidates = []
    for index, now in _while_open(records, intervals, skipped):
        record = records[index]
        kind, mentions = record.kind, list(now.mentioned_in(record.body))
        events[kind] += 1
        key_at = {place: each.key for each, places in mentions for place in places}
        for place, key in key_at.items():
            hits[kind, place] += 1
            if len(keys[kind, place]) < _KEYS_AS_PROOF:
                keys[kind, place].add(key)
        begun = now.by_task.get(record.task, ()) if record.task != NONE else ()
        only = next(iter(begun)) if len(begun) == 1 else None
        if mentions or only:
            candidates.append((index, kind, mentions, only))

    def is_meant(interval: Interval, places: set[_Place], kind: str, task: int) -> bool:
        if not _SMALL_NUMBER.fullmatch(" ".join(interval.key)):
            return True
        stranger = task != NONE and records[interval.start].task not in (NONE, task)
        return any(place.word in key_words or (
            2 * hits[kind, place] > events[kind]
            and len(keys[kind, place]) >= (_KEYS_AS_PROOF if place.named or stranger else 1))
            for place in places)

    for index, kind, mentions, only in candidates:
        meant = [each for each, places in mentions
                 if is_meant(each, places, kind, records[index].task)]
        for each in meant or ([only] if only else []):
            yield each, index

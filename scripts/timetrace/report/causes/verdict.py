# SPDX-License-Identifier: GPL-2.0
"""The causes of one case: those of its moments, added up and put into words."""
from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from random import Random
from typing import NamedTuple

from ...arrays import NONE
from ...console import duration
from ..document import Flames, Frames, flames_of, percent
from ..schedule import RUNNING, SLEEPING, UNKNOWN
from .moment import Cause, Link, Moment
from .walk import Walk

# After so many pieces, the rest of a case is judged at so many moments.
_MAX_PIECES = 100
_MOMENTS = 400
# Each look-up costs more in a case of so many events, which gets a fraction of those.
_HUGE, _FRACTION = 50_000, 4
_SIZEABLE = 0.2
# From so many times the median on, a case is explained by how it differs from the median.
_OUTLIER = 1.5
_NEARLY_ALL = 0.8
_PLACES_TRIED = 9
_FRAMES_NAMED = 3
_SAMPLER = "perf_swevent_hrtimer"
_CODE = "user_code", "kernel_code", "running"
STATE_WORDS = "running", "interrupted", "runnable", "asleep", "in an unknown state"


class Piece(NamedTuple):
    """A part of the case with one cause, which was found at `time`."""

    time: int
    ticks: float
    cause: Cause
    links: tuple[Link, ...]
    is_exact: bool = True       # it lasts from `time` on, and is no estimate from that moment


def _ticks(pieces: list[Piece]) -> float:
    return sum(piece.ticks for piece in pieces)


def _grouped(pieces: list[Piece], key: Callable[[Piece], Hashable]) -> list[list[Piece]]:
    """The largest first."""
    groups = defaultdict(list)
    for piece in pieces:
        groups[key(piece)].append(piece)
    return sorted(groups.values(), key=_ticks, reverse=True)


def _family(piece: Piece) -> str:
    return "running" if piece.cause.kind in _CODE else piece.cause.kind


def _culprit(piece: Piece) -> Hashable:
    return piece.cause.culprit, piece.cause.disk


def _pieces(walk: Walk, task: int) -> list[Piece]:
    scene, pieces = walk.scene, list[Piece]()

    def at(time: int) -> Piece:
        now = Moment(scene, time)
        cause = walk.cause(now, task)
        return Piece(time, max(now.until - time, 1), cause, tuple(now.links))

    time = scene.start
    fraction = _FRACTION if scene.bound(scene.end) - scene.bound(time) > _HUGE else 1
    while len(pieces) < _MAX_PIECES // fraction:
        pieces.append(at(time))
        if (time := time + int(pieces[-1].ticks)) >= scene.end:
            return pieces
    # Evenly spaced moments could keep in step with a timer.  The same trace gives the same ones.
    step, chance = (scene.end - time) / (count := _MOMENTS // fraction), Random(0)
    times = (time + int((n + chance.random()) * step) for n in range(count))
    return pieces + [at(each)._replace(ticks=step, is_exact=False) for each in times]


class Finding:
    """The pieces that have one kind of cause.  Of several culprits, it describes the main one."""

    def __init__(self, walk: Walk, pieces: list[Piece], every: list[Piece]) -> None:
        self._walk, self._scene, self._every = walk, walk.scene, every
        self.ticks, self.share = _ticks(pieces), _ticks(pieces) / _ticks(every)
        pieces, *self._others = _grouped(pieces, _culprit)
        self.pieces = pieces
        kinds = _grouped(pieces, lambda piece: piece.cause.kind)
        # Where a task computed is known if it is for most of the time.
        if kinds[1:] and kinds[0][0].cause.kind == "running" and (
                2 * _ticks(kinds[0]) < _ticks(pieces)):
            del kinds[0]
        alike = _grouped(kinds[0], lambda piece: piece.cause.words)[0]
        usual = _grouped(alike, lambda piece: piece.links)[0]
        self.cause, self.links, self._times = usual[0].cause, usual[0].links, _some_times(usual)
        self.kind, self.culprit = self.cause.kind, self.cause.culprit
        self.chain = list(self._chain())

    def ns(self, ticks: float) -> float:
        return self._scene.events.ns(ticks)

    def _chain(self) -> Iterator[tuple[Link, float, str]]:
        """Each link, with the time that it explains, and in words."""
        pieces = self._every
        for depth, link in enumerate(self.links):
            pieces = [piece for piece in pieces if piece.links[depth:depth + 1] == (link,)]
            place = self._scene.usual_place(link.task, _some_times(pieces))
            if link.state == RUNNING and place and not link.why:
                place = ", mostly" + place
            elif link.state not in (RUNNING, SLEEPING, UNKNOWN):
                place = ""
            state = "not yet started" if link.is_unborn else STATE_WORDS[link.state] + place
            yield link, _ticks(pieces), state + link.why

    def hot(self) -> list[tuple[str, float]]:
        """The sampled functions with their ticks.  Of equal ones, the innermost comes first."""
        ticks, depths = defaultdict[str, float](float), dict[str, int]()
        for piece in self.pieces:
            for depth, function in enumerate(dict.fromkeys(piece.cause.sample.frames)):
                ticks[function] += piece.ticks
                depths[function] = max(depths.get(function, 0), depth)
        return sorted(ticks.items(), key=lambda item: (-round(item[1]), depths[item[0]]))

    def doing(self) -> str:
        """What the culprit was doing, as far as samples or calls show."""
        sampled = [piece for piece in self.pieces if piece.cause.sample]
        if 2 * _ticks(sampled) <= _ticks(self.pieces):
            is_behind = self.culprit not in (NONE, self.links[-1].task) and self.kind != "throttled"
            place = is_behind and self._scene.usual_place(self.culprit, self._times)
            return f"It was mostly{place}." if place else ""
        # The functions that most of the samples share, in the order of a typical chain.
        hot = dict(self.hot())
        common = {function for function in hot if 2 * hot[function] > _ticks(sampled)}
        paths = _grouped(sampled, lambda piece: tuple(
            function for function in piece.cause.sample.frames if function in common))
        path = [each for each in dict.fromkeys(paths[0][0].cause.sample.frames) if each in common]
        if not path:
            file, unnamed, _ = paths[0][0].cause.sample.frames[0].partition("+0x")
            return (f"Its samples are in {file}, which has no names for them." if unnamed
                    else "Its samples are spread over many functions.")
        named = [each for each in path if "+0x" not in each][:_FRAMES_NAMED] or path[:1]
        return (f"{percent(hot[named[0]] / _ticks(self.pieces))} of that is in "
                + ", under ".join(named) + ".")

    def about_disk(self) -> tuple[list[str], list[dict[str, object]]]:
        """Sentences and numbers on the requests that the disk had."""
        scene, disk = self._scene, self.cause.disk
        if not disk:
            return [], []
        requests = self._walk.disks[disk].during(self.pieces[0].time, self.pieces[-1].time + 1)
        what, _, start, end, *_ = max(requests, key=lambda request: request.end - request.start)
        found = [f"Its slowest request, a {what}, took {duration(self.ns(end - start))}."]
        sizes: Counter[int] = Counter()
        for request in requests:
            sizes[scene.task(request.issue)] += request.size
        (issuer, size), total = sizes.most_common(1)[0], sum(sizes.values())
        if (issuer not in (NONE, *(link.task for link in self.links)) and not scene.is_idle(issuer)
                and 2 * size > total):
            found.append(f"{size // 1024} KiB of the {total // 1024} KiB came from "
                         f"{scene.title(issuer)}.")
        return found, [{"request": what, "disk": disk, "ns": round(self.ns(end - start))}]

    def _about_others(self) -> str:
        if _ticks(self.pieces) >= _NEARLY_ALL * self.ticks:
            return ""
        causes = [pieces[0].cause for pieces in self._others]
        names = [cause.words if cause.culprit == NONE else self._scene.title(cause.culprit)
                 for cause in causes[:2]]
        return (f"Its own part is {duration(self.ns(_ticks(self.pieces)))}; the rest is due to "
                f"{', '.join(names)}{' and others' if causes[2:] else ''}.")

    def sentences(self, subject: str) -> str:
        amount = f"{duration(self.ns(self.ticks))}, {percent(self.share)}"
        if self.chain[-1][1] < _NEARLY_ALL * _ticks(self.pieces):
            amount += ", with other chains like this"
        opening = "The trace does not show" if self.kind == "unknown" else f"{subject} is"
        found = [f"{opening} {self.cause.words} ({amount}).", self._about_others(), self.doing(),
                 *self.about_disk()[0]]
        if self.culprit != NONE and self._scene.comm(self.culprit) == "tt":
            found.append("tt is the tracer itself"
                         + "; with --sample 0 it takes less time" * bool(self.doing()) + ".")
        if self.kind == "interrupt" and [name for name, _ in self.hot()[:1]] == [_SAMPLER]:
            found.append("Its busiest timer is the one that takes samples; --sample 0 does "
                         "without it.")
        return "  ".join(filter(None, found))


def _some_times(pieces: list[Piece]) -> list[int]:
    """Moments that are spread over the pieces in proportion to their lengths."""
    step, passed, times = _ticks(pieces) / _PLACES_TRIED, 0.0, list[int]()
    for piece in pieces:
        while (wanted := (len(times) + 0.5) * step) < passed + piece.ticks:
            times.append(piece.time + int(wanted - passed) * piece.is_exact)
        passed += piece.ticks
    return times


class Causes:
    def __init__(self, walk: Walk, task: int) -> None:
        self.walk, self._pieces = walk, _pieces(walk, task)

    def ranked(self, median: Causes) -> list[Finding]:
        """The main cause, and a second if that is sizeable."""
        total, usual = _ticks(self._pieces), defaultdict[Hashable, float](float)
        is_outlier = total >= _OUTLIER * _ticks(median._pieces)
        for piece in median._pieces if is_outlier else ():
            usual[_family(piece)] += piece.ticks

        def growth(pieces: list[Piece]) -> float:
            return _ticks(pieces) - usual[_family(pieces[0])]

        groups = sorted(_grouped(self._pieces, _family), key=growth, reverse=True)
        # A task that takes turns with others waits the longer the more it computes.
        if is_outlier and groups[0][0].cause.kind == "preempted":
            turn = _ticks(_grouped(groups[0], _culprit)[0])
            groups.sort(key=lambda pieces: not (_family(pieces[0]) == "running"
                                                and growth(pieces) > _NEARLY_ALL * turn))
        first, *others = groups
        return [Finding(self.walk, pieces, self._pieces)
                for pieces in (first, *sorted(others, key=_ticks)[-1:])
                if pieces is first or _ticks(pieces) >= _SIZEABLE * total]

    def throttles(self) -> list[tuple[int, int, int]]:
        """A task, a start and an end for each piece in which that task was throttled."""
        return [(piece.links[-1].task, piece.time, piece.time + round(piece.ticks))
                for piece in self._pieces if piece.cause.kind == "throttled"]

    def flames(self) -> Flames | None:
        scene, chains = self.walk.scene, defaultdict[Frames, float](float)
        for piece in self._pieces:
            if sample := piece.cause.sample:
                root = ("interrupts" if piece.cause.culprit == NONE
                        else scene.title(piece.cause.culprit))
                frames = [(name, "kernel" if depth < sample.kernel else "user")
                          for depth, name in enumerate(sample.frames)]
                chains[((root, "task"), *frames[::-1])] += scene.events.ns(piece.ticks)
        return flames_of(chains, "The samples of what this case waited for") if chains else None

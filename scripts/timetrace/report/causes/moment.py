# SPDX-License-Identifier: GPL-2.0
"""One moment of a case, while its cause is being looked for."""
from __future__ import annotations

from typing import NamedTuple

from ...activity import Role
from ...arrays import NONE, Array
from . import samples
from .samples import Sample
from .scene import Scene


class Link(NamedTuple):
    """A task on the way to the cause.  `why` follows its state in a sentence."""

    task: int
    state: int
    why: str = ""


class Cause(NamedTuple):
    """`words` complete "The cause is", or for an unknown one "The trace does not show"."""

    kind: str
    words: str
    culprit: int = NONE
    sample: Sample = Sample()
    disk: str = ""


def unknown(words: str) -> Cause:
    return Cause("unknown", words)


class Moment:
    """Every look at the time goes through here, and so `until` is how long the answer holds."""

    def __init__(self, scene: Scene, time: int) -> None:
        self.scene, self.recorded = scene, scene.recorded
        self.time, self.bound, self.until = time, scene.bound(time), scene.end
        self.window = scene.start, scene.end    # narrows to each sleep that is followed
        self.links: list[Link] = []
        self.steps = 0

    def before(self, time: int) -> bool:
        if self.time < time:
            self.until = min(self.until, time)
        return self.time < time

    def precedes(self, event: int) -> bool:
        return event != NONE and self.before(self.scene.time(event))

    def period(self, bounds: Array) -> int:
        n = int(bounds.searchsorted(self.time, "right")) - 1
        self.before(int(bounds[n + 1]))
        return n

    def around(self, task: int, *roles: Role) -> tuple[int, int]:
        last, following = self.scene.around(task, self.bound, *roles)
        self.precedes(following)
        return last, following

    def opened(self, task: int, entry: Role, end: Role) -> int:
        self.around(task, entry, end)
        return self.scene.opened(task, self.bound, entry, end)

    def sample(self, task: int) -> Sample:
        self.around(task, Role.SAMPLE)
        return samples.nearest(self.scene, task, self.time, *self.window)

    def say(self, words: str) -> None:
        """Add to the account of the last link."""
        if words not in (link := self.links[-1]).why:
            self.links[-1] = link._replace(why=link.why + words)

# SPDX-License-Identifier: GPL-2.0
"""One moment of a case, while its cause is being looked for."""
from __future__ import annotations

from typing import NamedTuple

from ...activity import Role
from ...arrays import NONE, Array
from .scene import Scene

_SOFTIRQS = {"handle_softirqs", "__do_softirq"}
_MEMORY = {"try_to_free_pages", "try_to_free_mem_cgroup_pages", "node_reclaim", "balance_pgdat",
           "shrink_node", "try_to_compact_pages", "compact_zone", "do_swap_page"}
# Parts of the names of the locks' slow paths, into which their spinning may be inlined.
_SPINS = ("spin_on_owner", "osq_lock", "_lock_slowpath", "optimistic_spin", "_slowlock",
          "__mutex_lock", "rwsem_down_")
_SPIN_DEPTH = 4


class Sample(NamedTuple):
    """Is false if there is none.  `frames` are innermost first, and so begin with the kernel's."""

    frames: tuple[str, ...] = ()
    kernel: int = 0

    def __bool__(self) -> bool:
        return bool(self.frames)

    def is_in_softirq(self) -> bool:
        return not _SOFTIRQS.isdisjoint(self.frames[:self.kernel])

    def is_in_reclaim(self) -> bool:
        return not _MEMORY.isdisjoint(self.frames[:self.kernel])

    def is_spinning(self) -> bool:
        return any(part in frame for frame in self.frames[:min(self.kernel, _SPIN_DEPTH)]
                   for part in _SPINS)


class Link(NamedTuple):
    """A task on the way to the cause.  `why` follows its state in a sentence."""

    task: int
    state: int
    why: str = ""
    is_unborn: bool = False     # its "sleep" ends with its first wake-up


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

    def say(self, words: str) -> None:
        """Add to the account of the last link."""
        if words not in (link := self.links[-1]).why:
            self.links[-1] = link._replace(why=link.why + words)

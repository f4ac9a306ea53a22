# SPDX-License-Identifier: GPL-2.0
"""When a task was on a CPU that "tt record --cpus" left out.

Such a trace has every move of a task, but the switches and wake-ups of only some CPUs.
"""
from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..events import Events
from ..windows import EVER


def is_elsewhere(events: Events, cpus: set[int], bounds: Array, moves: Array,
                 has_run: bool) -> Array:
    """Of the periods between the bounds, those in which a task may have been outside `cpus`.

    `moves` are that task's, and `has_run` says that one of `cpus` has run it.
    """
    if len(moves):
        places = [*events.field("orig_cpu", moves[:1]), *events.field("dest_cpu", moves)]
        is_away = np.array([cpu not in cpus for cpu in places])
    else:
        is_away = np.array([not has_run])
    stays = np.concatenate([[-EVER], events.time[moves], [EVER]])
    starts, ends = stays[:-1][is_away], np.append(-EVER, stays[1:][is_away])
    return np.asarray(ends[np.searchsorted(starts, bounds[1:])] > bounds[:-1])

# SPDX-License-Identifier: GPL-2.0
"""Which calls failed, and where each error came from."""
from __future__ import annotations

import re

import numpy as np

from ..arrays import NONE, Array, slices
from ..blocks import Form
from .calls import INTERRUPT, Calls

# Their sign says which operand is greater.  Release 1.0 prints it as the name of an error.
_COMPARISON = re.compile(r"(?<![^_])(?![eik]cmp)[^_]*cmp(?:\.|$)|(?<![^_])cmp_|compare")
_RESULT = re.compile(r" ret(?:val)?=")


def _error_of(form: Form) -> str:
    """Where -1 can mean -EPERM, tt prints that name.  As a number, it mostly means "none"."""
    return "" if form.error == "-1" or _COMPARISON.search(form.name) else form.error


def _ends(links: Array) -> Array:
    """Where the links lead from each place, if they are followed to one that links to itself."""
    while ((further := links[links]) != links).any():
        links = further
    return links


class Failures:
    """`error` has an index into `names` for every call.  The other columns are for `failed`.

    An error is followed down from a call to a callee that returned it, if no callee returned any
    result after that one.  This ends in the `origin`.  The `guess` goes on past later results,
    which may be those of a clean-up, and through callees whose results were not recorded.
    """

    def __init__(self, calls: Calls) -> None:
        self._calls, events, ids = calls, calls.events, {"": 0}
        forms = events.form[calls.event]
        self.error = events.by_form(lambda form: ids.setdefault(_error_of(form), len(ids)),
                                    np.int16)[forms]
        self.names = list(ids)
        self.passed_over = sorted({form.name for form in events.forms
                                   if form.error and not _error_of(form)})
        with_result = {form.name for form in events.forms
                       if form.error or _RESULT.search(form.kind)}
        self._has_result = events.by_form(lambda form: form.name in with_result, bool)[forms]
        self.failed = failed = np.flatnonzero(self.error).astype(np.int32)
        self.is_outermost = self._above(self.error == 0, calls.parent) == NONE

        callers = np.where(calls.relation == INTERRUPT, NONE, calls.parent)
        above = self._above(~self._has_result, callers)
        same = np.flatnonzero((above != NONE) & (self.error[above] == self.error[failed]))
        same = same[~self._were_survived(failed[same])]
        last = np.full(calls.size + 1, NONE, np.int32)      # by caller; the last assignment stays
        for part in slices(calls.size):
            own = part.start + np.flatnonzero(self._has_result[part])
            last[callers[own]] = own
        self.origin, self.guess = (self._follow(above, passed_on) for passed_on in (
            same[last[above[same]] == failed[same]], same))

    def _above(self, skipped: Array, parents: Array) -> Array:
        above = parents[self.failed]
        while len(climbing := np.flatnonzero((above != NONE) & skipped[above])):
            above[climbing] = parents[above[climbing]]
        return np.asarray(above)

    def _were_survived(self, failures: Array) -> Array:
        """Whether the caller has had this failure, and then a success of the same function."""
        def keys(which: Array) -> Array:
            return np.asarray(calls.parent[which].astype(np.int64) * len(calls.names)
                              + calls.name[which])

        calls = self._calls
        if not len(failures):
            return np.zeros(0, bool)
        pairs, firsts, pair = np.unique(keys(failures), True, True)
        survived = np.zeros(len(pairs), bool)
        for part in slices(calls.size):
            fine = part.start + np.flatnonzero(self.error[part] == 0)
            places = np.searchsorted(pairs[:-1], keys(fine))
            survived[places[(pairs[places] == keys(fine))
                            & (fine > failures[firsts[places]])]] = True
        return np.asarray(survived[pair])

    def _follow(self, above: Array, passed_on: Array) -> Array:
        links = np.arange(len(self.failed), dtype=np.int32)
        links[np.searchsorted(self.failed, above[passed_on])] = passed_on
        return np.asarray(self.failed[_ends(links)])

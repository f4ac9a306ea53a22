# SPDX-License-Identifier: GPL-2.0
"""A strict reader of what tt hist prints."""

import re

UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
TIME = r"[\d.]+ [num]?s"
ROW = rf"^ *(\d+)((?: +{TIME}){{7}})  (.*)"
FIGURES = "min", "mean", "median", "p90", "p99", "p99.9", "max"


def ns(text):
    number, unit = text.split()
    return round(float(number) * UNITS[unit])


class Period:
    """`rows` has each title's figures, and `bins` its counts by where the bins begin, in ns."""

    def __init__(self, text):
        self.text, self.heading = text, text.partition("\n")[0]
        self.calls = int(re.search(r": (\d+) call", self.heading)[1])
        self.rows = {
            title: {"calls": int(calls), **dict(zip(FIGURES, map(ns, re.findall(TIME, times))))}
            for calls, times, title in re.findall(ROW, text, re.M)}
        self.bins = {
            title: {ns(low): int(calls)
                    for low, calls in re.findall(rf"({TIME}) to +{TIME} +([1-9]\d*)", bars)}
            for title, bars in re.findall(r"(?<=\n)\n(.*)\n((?:.*s to .*\n)+)", text)}
        self.counts = {title: row["calls"] for title, row in self.rows.items()}
        assert {title: sum(bins.values()) for title, bins in self.bins.items()} == self.counts
        assert sum(self.counts.values()) == self.calls
        assert ("within 1%" in text) == bool(self.calls)


def periods(text):
    """The intervals, and last the whole."""
    *intervals, whole = map(Period, re.split(r"^(?=From |In all )", text, flags=re.M)[1:])
    assert whole.heading.startswith("In all ")
    assert not intervals or sum(each.calls for each in intervals) == whole.calls
    return *intervals, whole

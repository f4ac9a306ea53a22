# SPDX-License-Identifier: GPL-2.0
"""ttreport spans --failed names an origin only where the results show it."""

import json

import pytest

from scripts.stories import call, in_us
from scripts.support import table, ttreport


def failed(*callees, args=()):
    """The report on mount(), which fails.  Each callee is a depth, a name and a result."""
    events = [call("mount", 0, 100, 0, more=" ret=-EINVAL")]
    for n, (depth, name, result) in enumerate(callees, 1):
        end = next((k for k, each in enumerate(callees[n:], n + 1) if each[0] <= depth), 99)
        events.append(call(name, n, end - 0.1 - 0.01 * min(depth, 9), depth,
                           more=f" ret={result}" * (result is not None)))
    return ttreport("spans", "--failed", *args, "-", stdin=in_us(events)).stdout


@pytest.mark.parametrize("callees, words", [
    ([(1, "parse", "-EINVAL"), (2, "number", "-EINVAL"), (1, "put", None), (2, "count", 0)],
     "mount, from number"),
    ([(1, "parse", "-EINVAL"), (2, "printk", 20), (3, "desc", "-EINVAL")], "mount, from parse"),
    ([(1, "parse", "-EINVAL"), (2, "get", "-EIO"), (3, "desc", "-EINVAL")], "mount, from parse"),
    ([(1, "parse", "-EINVAL"), (2, "desc", "-EINVAL"), (2, "desc", 0), (2, "desc", "-EINVAL")],
     "mount, from parse"),
    ([(1, "parse", "-EINVAL"), (2, "log", None), (3, "desc", "-EINVAL")],
     "mount, from parse, perhaps from desc"),
    ([(1, "peek", "-EINVAL"), (1, "work", 0)], "mount, perhaps from peek"),
    ([(1, "parse", 0), (1, "parse", "-EINVAL"), (1, "parse", "-EINVAL")], "mount, from parse"),
    ([(1, "parse", "-EINVAL"), (9000, "irq", "-EINVAL")], "mount, from parse")],
    ids=["passed on", "dropped", "changed", "survived", "through no result", "before a success",
         "tried again", "interrupt"])
def test_an_error_is_followed_only_through_calls_that_returned_it(callees, words):
    assert table(failed(*callees), "Calls that failed") == [(["1", "-EINVAL"], words)]


def test_a_guess_is_marked_as_one():
    callees = (1, "peek", "-EINVAL"), (1, "work", 0)
    assert [name for _, name in table(failed(*callees), "-EINVAL from mount")] == [
        "mount ret=-EINVAL   <- the error is sure from here on",
        "  peek ret=-EINVAL   <- it may begin here", "  work ret=0"]
    found, = json.loads(failed(*callees, args=["--json"]))["failed"]
    assert (found["origin"], found["possible_origin"]) == ("mount", "peek")


def test_a_comparison_does_not_fail():
    results = {"strcmp": "-EPERM", "memcmp": -7, "cmp_name": "-EPERM", "key_cmp.isra.0": "-EIO",
               "d_compare": "-EPERM", "strcasecmp": -3, "find_slot": -1,
               "sys_kcmp": -9, "send_icmp": "-EIO", "cmpxchg_user": "-EFAULT", "capable": "-EPERM"}
    shown = ttreport("spans", "--failed", "-", stdin=in_us([
        call(name, n, n + 0.5, 0, more=f" ret={result}")
        for n, (name, result) in enumerate(results.items())])).stdout
    assert [name for _, name in table(shown, "Calls that failed")] == list(results)[-4:]
    assert "cmp_name, d_compare, find_slot, key_cmp.isra.0, memcmp and 2 more" in shown

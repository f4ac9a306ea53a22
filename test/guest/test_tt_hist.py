# SPDX-License-Identifier: GPL-2.0
"""tt hist on calls of known number and length. test/unit/test_hist.py has its arithmetic."""

from histograms import periods
from matrix import not_on_debug
from measuring import assert_clean, refusal
from traces import CTL, until

TARGET = "/proc/probe_target"


def test_it_counts_its_own_calls_whatever_the_main_rings_do(probing):
    probing.write("r:other pt_work")
    probing.guest.put("/tmp/work", f"""
        echo count 1 500 >{TARGET}; echo freeze >{CTL}; cat /proc/timetrace >/dev/null
        for _ in 1 2 3; do echo sleep 0 60000 >{TARGET}; done""")
    [whole] = periods(probing.sh("tt hist pt_work --by comm -- sh /tmp/work"))
    assert whole.heading.endswith("; none was lost") and whole.counts == {"pt_work by sh": 503}
    assert sum(calls for ns, calls in whole.bins["pt_work by sh"].items() if ns >= 50_000_000) >= 3
    assert whole.rows["pt_work by sh"]["median"] < 1_000_000
    probing.write("-:other")
    assert_clean(probing.guest)


@not_on_debug
def test_what_it_does_not_count_it_calls_lost(probing):
    work = f"kill -STOP $PPID; echo count 1 5000 >{TARGET}; kill -CONT $PPID"
    [whole] = periods(probing.sh(
        f"tt hist -F -b 64 --by pid 'pt_work n=$arg1 if n > 1000' -- sh -c '{work}'"))
    assert whole.heading.endswith(f"; {4000 - whole.calls} more were lost")
    assert 0 < whole.calls < 4000 and "pt_work by sh (pid " in whole.text


@not_on_debug
def test_intervals_show_while_it_runs(probing):
    *intervals, whole = periods(probing.sh(f"""
        tt hist pt_work --interval 0.2 >/tmp/out 2>/tmp/notes &
        {until("grep -q counting /tmp/notes")}; echo count 1 7 >{TARGET}
        {until("grep -q '^From.* [1-7] call' /tmp/out")}; kill $!; wait $!; cat /tmp/out"""))
    assert intervals and whole.counts == {"pt_work": 7}
    assert "pt_work" in refusal(probing.guest, "tt hist pt_worc -- true")
    assert "is not a function" in refusal(probing.guest, "tt hist 'pt_work do freeze'", 2)

# SPDX-License-Identifier: GPL-2.0
"""tt record when something else interferes: it keeps every hit, refuses, or reports the gap."""

import re

import pytest

from matrix import not_on_debug, slow_on
from measuring import WORK, assert_clean, in_background, load_with_target, refusal, saved
from traces import CTL, PROBES, status

pytestmark = not_on_debug

KPROBES_ENABLED = "/sys/kernel/debug/kprobes/enabled"
FTRACE_ENABLED = "/proc/sys/kernel/ftrace_enabled"
MARK = f"echo mark x >{CTL}"


@pytest.fixture
def loaded(guest):
    yield load_with_target(guest)
    guest.sh(f"echo 1 >{KPROBES_ENABLED}; echo 1 >{FTRACE_ENABLED}")


def record_around(guest, interference):
    """Three hits, the interference, and three more. Returns all that was printed."""
    return in_background(guest, "-p p:pt_work", f"{WORK}; {interference}; {WORK}; kill $tt")


@pytest.mark.parametrize("switch, name", [(KPROBES_ENABLED, "kprobes/enabled"),
                                          (FTRACE_ENABLED, "ftrace_enabled")])
def test_probes_that_would_not_fire_are_refused(loaded, switch, name):
    loaded.sh(f"echo 0 >{switch}")
    for probe in ["p:vfs_fsync", "'r:probe_target:pt_*'"]:
        assert name in refusal(loaded, f"tt record -o /tmp/t -p {probe} -- touch /tmp/ran")
    assert loaded.sh("ls -A /tmp") == ""
    # The kernel warns here, and gives up ftrace, if a refused probe had been armed.
    loaded.sh(f"echo 1 >{switch}; tt record -o /tmp/t -p p:pt_work -- {WORK}")
    assert len(saved(loaded)) == 4


@pytest.mark.parametrize("interference, gap", [
    (f"{MARK} </proc/timetrace", "lost up to 1 event"),
    (f"exec 9</proc/timetrace; {MARK}", "paused the main rings"),
    (f"echo off >{CTL}; {WORK}; echo on >{CTL}", "switched off"),
    (f"echo 0 >{KPROBES_ENABLED}; {WORK}; echo 1 >{KPROBES_ENABLED}", "kprobes/enabled was"),
    (f"echo 0 >{FTRACE_ENABLED}", "probes were turned off"),
    (f"echo 2 >/proc/sys/vm/drop_caches; echo 1 >{FTRACE_ENABLED}", "ftrace_enabled was"),
    ("rmmod probe_target; insmod /lib/modules/probe_target.ko", "module was unloaded"),
], ids=["held", "left open", "off", "disarmed for a while", "disarmed", "ftrace", "unloaded"])
def test_a_gap_is_reported_and_written_into_the_trace(loaded, interference, gap):
    text = record_around(loaded, interference)
    assert text.startswith("0\n") and "none was lost" not in text
    gaps = re.findall(r"^tt: the trace is incomplete: (.*)", text, re.M)
    assert any(gap in said for said in gaps), text
    lines = loaded.get("/tmp/t").decode().splitlines()
    assert lines[-len(gaps):] == [f"# incomplete: {said}" for said in gaps]


def test_a_switch_is_noticed_though_debugfs_was_not_mounted(loaded):
    loaded.sh("umount /sys/kernel/debug")
    text = record_around(loaded, "mount -t debugfs none /sys/kernel/debug; "
                                 f"echo 0 >{KPROBES_ENABLED}; echo 1 >{KPROBES_ENABLED}")
    assert "kprobes/enabled was written" in text and "none was lost" not in text


@pytest.mark.parametrize("other", [
    "tt record -o /tmp/other -p p:pt_work -- true", "cat /proc/timetrace", f"echo clear >{CTL}",
    pytest.param("tt overhead", marks=slow_on("*")),
    "! unshare -pf tt record -o /tmp/other -p p:nonesuch", f"! echo -:tt_$tt/ >{PROBES}",
], ids=["second", "read", "cleared", "overhead", "other namespace", "removal"])
@slow_on("*")
def test_another_user_costs_no_hit(loaded, other):
    text = record_around(loaded, f"({other}) >/dev/null 2>&1; echo $?")
    assert text.startswith("0\n0\n") and "none was lost" in text
    assert saved(loaded) == ["pt_work"] * 6 + ["timetrace frozen"]
    assert_clean(loaded)


def test_a_dump_by_its_own_probe_is_a_gap(loaded):
    result = loaded.run("tt record -o /tmp/t -p 'p:pt_work do dump=/tmp/d' -- "
                        f"sh -c 'echo count 1 100 >/proc/probe_target; {MARK}'")
    lost = re.search(r"paused the recording, which lost (\d+) event", result.stderr)[1]
    assert int(lost) + saved(loaded).count("pt_work") == 100
    assert "none was lost" not in result.stderr and "x" in saved(loaded)


def test_what_comes_after_its_own_freeze_is_no_gap(loaded):
    result = loaded.run(f"tt record -o /tmp/t -p 'p:pt_work do freeze' -- {WORK}")
    assert "none was lost" in result.stderr and b"# incomplete" not in loaded.get("/tmp/t")
    assert saved(loaded) == ["pt_work", "timetrace frozen"]


def test_a_read_between_the_stop_and_the_save_is_in_the_report(loaded):
    report = loaded.sh(f"""ask claim start 'write {CTL} mark x' stop \\
        'run cat /proc/timetrace >/dev/null' report 3<>/proc/timetrace_private""")
    assert "emptied 1 2\n" in report


def record_script(guest, script, before=":"):
    """tt record without a probe of its own. Returns what it said, and the gaps in its file."""
    guest.put("/tmp/script", script)
    result = guest.run(f"{before}; tt record -o /tmp/t -- sh /tmp/script")
    assert result.status == 0, result
    return result.stderr, re.findall(r"^# incomplete: (.*)", guest.get("/tmp/t").decode(), re.M)


MINE, NOT_MINE = f"echo r:mine pt_work >{PROBES}", f"echo -:mine >{PROBES}"
FTRACE_OFF, FTRACE_ON = (f"echo {value} >{FTRACE_ENABLED}" for value in (0, 1))


@pytest.mark.parametrize("before, script, gap", [
    (MINE, f"{FTRACE_OFF}; {WORK}; {FTRACE_ON}", "ftrace_enabled was written"),
    (f"{MINE}; {FTRACE_OFF}", WORK, f"pt_work in {PROBES} could not fire"),
    (f"{MINE}; {FTRACE_OFF}", f"{WORK}; {NOT_MINE}", "while kernel.ftrace_enabled was 0"),
    (f"echo p:mine hex_to_bin >{PROBES}; echo 0 >{KPROBES_ENABLED}", WORK, "turned off"),
    (":", f"{MINE}; {FTRACE_OFF}; {WORK}; {FTRACE_ON}; {NOT_MINE}", "ftrace_enabled was written"),
    (MINE, "rmmod probe_target; insmod /lib/modules/probe_target.ko", "module was unloaded"),
], ids=["switched", "off", "off and removed", "disarmed", "come and gone", "unloaded"])
def test_a_silent_probe_of_the_list_is_a_gap(loaded, before, script, gap):
    text, gaps = record_script(loaded, script, before)
    assert "none was lost" not in text and any(gap in said and said in text for said in gaps), text


@pytest.mark.parametrize("before, script", [
    (MINE, WORK), (":", f"{FTRACE_OFF}; {FTRACE_ON}"), (":", ": </proc/timetrace"),
    (":", "cat /proc/timetrace >/dev/null"), (":", f"echo clear >{CTL}"),
], ids=["live probe", "no probe", "opened", "read", "cleared"])
def test_what_costs_no_event_is_no_gap(loaded, before, script):
    text, gaps = record_script(loaded, script, before)
    assert "none was lost" in text and not gaps, text


def test_events_dropped_during_a_read_that_takes_none_are_a_gap(loaded):
    text, gaps = record_script(loaded, f"({WORK}; cat >/dev/null) </proc/timetrace", MINE)
    assert len(gaps) == 1 and "lost up to 3 events" in gaps[0], text


def test_a_size_that_a_reader_kept_from_being_restored_is_restored_later(loaded):
    before = status(loaded)["events_per_cpu"]
    loaded.run("tt record --stream -b 8192 -o /tmp/s -- "
               "sh -c 'exec 3</proc/timetrace; sleep 1000 >/dev/null 2>&1 & echo $! >/tmp/pid'")
    assert status(loaded)["events_per_cpu"] == "8192"
    loaded.sh(f"kill $(cat /tmp/pid); until grep -q 'readers: 0' {CTL}; do sleep 0.1; done")
    loaded.sh(f"echo clear >{CTL}; tt record -o /tmp/t -- true")
    assert status(loaded)["events_per_cpu"] == before

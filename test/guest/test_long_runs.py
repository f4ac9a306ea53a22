# SPDX-License-Identifier: GPL-2.0
"""Resizing the rings, tt record's -b and --repeat, and /proc/timetrace_marker."""

import pytest

from matrix import every_arch
from measuring import assert_clean, load_with_target, refusal, saved
from traces import CTL, Trace, client, ctl, load, read, status, until

MARKER = "/proc/timetrace_marker"


def test_a_resize_keeps_the_newest_events_and_every_count(guest):
    load(guest, events_per_cpu=128)
    client(guest, "task count 200")
    ctl(guest, "resize 1000")
    assert status(guest)["events_per_cpu"] == "1024"
    client(guest, "task count 300")
    trace = read(guest)
    assert trace.messages == [f"event {n}" for n in range(72, 500)]
    assert trace.lost() == {"overwritten": 72}

    client(guest, "task count 100")
    client(guest, "task freeze")
    ctl(guest, "resize 64", "resize 256")
    assert guest.sh("cat /sys/module/timetrace/parameters/events_per_cpu") == "256\n"
    trace = read(guest)
    assert trace.messages == [*(f"event {n}" for n in range(537, 600)), "timetrace frozen"]
    assert trace.lost() == {"overwritten": 37}


def test_a_resize_that_is_refused_changes_nothing(loaded):
    ctl(loaded, "mark precious")
    for script, cause in [(f"echo resize 63 >{CTL}", "63 is not between 64 and 16777216"),
                          (f"echo resize 1k >{CTL}", '"1k" is not a number'),
                          (f"echo resize 16777216 >{CTL}", "MiB is free"),
                          (f"exec 3</proc/timetrace; echo resize 64 >{CTL}", "open for a reader"),
                          ("tt record -b 16777216 -- true", "MiB is free")]:
        assert loaded.run(script).status
        assert cause in status(loaded)["last_error"]
    assert status(loaded)["events_per_cpu"] == "16384" and read(loaded).messages == ["precious"]


def test_b_is_for_one_run_but_spares_a_trace_that_was_not_saved(guest):
    load_with_target(guest)
    record = ("tt record -b 16384 -p p:pt_work -o {} -- "
              "sh -c 'echo count 1 5000 >/proc/probe_target'")
    assert "saved 5001 events to /tmp/t; none was lost" in guest.run(record.format("/tmp/t")).stderr
    assert status(guest)["events_per_cpu"] == "4096"
    assert "still in the kernel" in refusal(guest, record.format("/dev/full"))
    assert len(Trace(guest.sh("tt record -o -")).events) == 5001


@pytest.mark.parametrize("action", ["freeze", "freeze,dump=/tmp/dump", "freeze_after=1ms"])
def test_repeat_saves_each_freeze_apart(guest, action):
    load_with_target(guest)
    guest.put("/tmp/command", f"""n=1; for spike in $*; do
        echo every $spike $spike >/proc/probe_target; {until("[ -e /tmp/t.$n ]")}; n=$((n + 1))
        {until(f"! grep -q 'state=[fu]' {CTL}")}; echo every 0 0 >/proc/probe_target
        done""".encode())
    record = ("rm -f /tmp/t*; tt record --repeat 3 -o /tmp/t -p 'p:all pt_every n=$arg1:s32' "
              f"-p 'p:spike pt_every n=$arg1:s32 if n > 0 do {action}' -- sh /tmp/command ")

    def spike(n):
        return [f"all n={n}", f"spike n={n}", "timetrace frozen"]

    said = guest.run(record + "7 8 9")
    assert said.status == 0 and said.stderr.count("none was lost") == 3, said.stderr
    assert [saved(guest, f"/tmp/t.{n}") for n in (1, 2, 3)] == [
        spike(7), ["all n=0", *spike(8)], ["all n=0", *spike(9)]]
    if action == "freeze":
        guest.sh(record + "5")
        assert guest.sh("cd /tmp; echo t*") == "t t.1\n"
        assert saved(guest) == ["all n=0", "timetrace frozen"]
        assert "cannot be standard output" in refusal(guest, "tt record --repeat 2 -o - -- true")
    assert_clean(guest)


@every_arch
def test_each_write_is_one_marker(loaded):
    texts = {"hello\n": '"hello"', 'two\nlines "%s" \\': r'"two\x0alines \"%s\" \\"', "\n": '""',
             "x" * 256 + "\n": f'"{"x" * 256}"', "y" * 257: f'"{"y" * 256}"...',
             "z" * 9000: f'"{"z" * 256}"...'}
    pids = [int(loaded.sh(f"cat >/tmp/text; echo $$; exec dd bs=1M if=/tmp/text of={MARKER}",
                          stdin=text)) for text in texts]
    assert read(loaded).messages == [f"marker pid={pid} text={shown}"
                                     for pid, shown in zip(pids, texts.values())]


def test_markers_are_roots_until_root_says_otherwise(loaded):
    write = f"su user -c 'echo hello >{MARKER}'"
    assert "Permission denied" in loaded.run(write).stderr
    loaded.sh(f"chmod 222 {MARKER}; {write}; echo freeze >{CTL}; {write}")
    trace = read(loaded)
    assert trace.messages[0].endswith(' text="hello"') and trace.lost() == {"dropped": 1}
    assert loaded.run(f"exec 3>{MARKER}; rmmod timetrace && ! echo late >&3").status == 0

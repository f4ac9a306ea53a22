# SPDX-License-Identifier: GPL-2.0
"""The rules of freezing and reading."""

import pytest

from traces import CTL, Trace, client, ctl, load, read, read_file, status

OPEN = "exec 3</proc/timetrace"


@pytest.fixture(autouse=True)
def loaded(guest):
    load(guest)
    ctl(guest, "mark first")


def test_a_whole_read_empties_the_rings(guest):
    first, second = read(guest), read(guest)
    assert (first.messages, second.messages) == (["first"], [])
    assert first.clocks[1]["ticks"] < second.clocks[0]["ticks"]


def test_freeze_stands_until_the_trace_is_read(guest):
    client(guest, "probe freeze")
    ctl(guest, "freeze", "mark unseen")
    assert (status(guest)["state"], status(guest)["dropped"]) == ("frozen", "1")
    trace = read(guest)
    assert (trace.messages, trace.lost()) == (["first", "timetrace frozen"], {"dropped": 1})
    ctl(guest, "mark again")
    trace = read(guest)
    assert (trace.messages, trace.lost()) == (["again"], {})


def test_unfreeze_keeps_the_events(guest):
    ctl(guest, "unfreeze", "freeze")
    client(guest, "irq unfreeze")
    ctl(guest, "unfreeze", "mark last")
    assert read(guest).messages == ["first", "timetrace frozen", "timetrace resumed", "last"]


def test_partial_and_killed_readers_lose_nothing(guest):
    client(guest, "task count 9000")
    ctl(guest, "freeze")
    assert guest.sh("head -1 /proc/timetrace").startswith("cpu_khz: ")
    assert guest.run(f"{OPEN}; head -c 100000 <&3; kill -9 $$").status == 128 + 9
    assert status(guest)["tt_freeze"] == "yes"
    assert len(read(guest).events) == 9002


def test_a_reader_may_give_back_what_it_read_too_far(guest):
    client(guest, "task count 3000")
    text = guest.sh(f"{OPEN}; for lines in 1 10 500 500 500; do peek_line $lines <&3 || exit; "
                    "done; cat <&3")
    assert len(Trace(text).events) == 3001


def test_reading_every_byte_is_not_yet_the_end(guest):
    size = int(guest.sh(f"{OPEN}; echo dump /tmp/t >{CTL}; wc -c </tmp/t"))
    guest.sh(f"dd if=/proc/timetrace bs={2 * size} count=1")
    assert read(guest).messages == ["first"]


def test_a_hole_is_marked_only_if_something_fell_in(guest):
    guest.sh(OPEN)
    guest.sh(f"{OPEN}; echo mark unseen >{CTL}")
    ctl(guest, "mark last")
    trace = read(guest)
    assert trace.messages == ["first", "timetrace resumed", "last"]
    assert trace.lost() == {"dropped": 1}


def test_drops_during_the_emptying_read_belong_to_the_next_trace(guest):
    assert Trace(guest.sh(f"{OPEN}; echo mark unseen >{CTL}; cat <&3")).lost() == {}
    trace = read(guest)
    assert (trace.messages, trace.lost()) == ([], {"dropped": 1})


def test_overlapping_readers_of_any_size_see_the_same(guest):
    client(guest, "task count 100")
    guest.sh(f"{OPEN}; for size in 1 33 1M; do echo mark unseen >{CTL}; "
             "dd if=/proc/timetrace of=/tmp/$size bs=$size; done")
    assert guest.get("/tmp/1") == guest.get("/tmp/33") == guest.get("/tmp/1M")
    assert len(read_file(guest, "/tmp/1").events) == 101
    assert read(guest).messages == []


@pytest.mark.parametrize("command, state", [("freeze", "frozen"), ("dump /tmp/t", "recording"),
                                            ("printk", "recording")])
def test_a_freeze_or_dump_during_the_read_keeps_the_trace(guest, command, state):
    guest.sh(f"{OPEN}; echo {command} >{CTL}; cat <&3")
    assert status(guest)["state"] == state
    assert read(guest).messages == ["first"]
    assert read(guest).messages == []


def test_clear(guest):
    result = guest.run(f"{OPEN}; echo clear >{CTL}")
    assert "busy" in result.stderr and "open for a reader" in status(guest)["last_error"]
    assert status(guest)["offered"] == "1"
    ctl(guest, "freeze", "mark unseen", "clear", "mark after")
    trace = read(guest)
    assert (trace.messages, trace.lost()) == (["after"], {})


def test_other_users_can_neither_read_nor_steer(guest):
    for command in "cat /proc/timetrace", f"cat {CTL}", f"echo clear >{CTL}":
        assert "Permission denied" in guest.run(f"su user -c '{command}'").stderr
    assert read(guest).messages == ["first"]


@pytest.mark.parametrize("path", ["/proc/timetrace", CTL])
def test_rmmod_is_refused_while_a_file_is_open(guest, path):
    guest.rmmod("tt_client")
    text = guest.sh(f"exec 3<{path}; ! rmmod timetrace && cat <&3")
    assert "first" in text or "offered: 1" in text
    guest.rmmod("timetrace")

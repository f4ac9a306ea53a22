# SPDX-License-Identifier: GPL-2.0
"""Dumps to the log and to a file, in a kernel that lives on."""

from matrix import every_arch, every_version, not_on_own, realtime, slow_on
from traces import (CTL, SYSCTL, client, ctl, load, log_dumps, read, read_file, status,
                    wait_for_dumps)


def contexts(guest):
    yield from ["task", "lock", "softirq", "irq", "probe"]
    if guest.kernel.arch != "arm64":
        guest.sh(f"echo 0 >{SYSCTL}")
        yield "probe"
    if guest.kernel.arch == "x86_64":
        yield "nmi"


@every_arch
@realtime
@slow_on("x86_64-rt")
def test_both_dumps_work_from_every_context(guest):
    load(guest)
    for n, context in enumerate(contexts(guest)):
        ctl(guest, "clear", f"mark from {context}")
        assert client(guest, f"{context} file /tmp/{n}") == "0"
        wait_for_dumps(guest)
        saved = read_file(guest, f"/tmp/{n}")
        assert saved.messages == [f"from {context}", "last words 0"]
        assert status(guest)["file_dump"] == f"wrote 2 events to /tmp/{n}"

        ctl(guest, "clear")
        assert client(guest, f"{context} printk {n}") == "0"
        wait_for_dumps(guest)
        (reason, trace), = log_dumps(guest.sh("dmesg -c"))
        assert (reason, trace.messages) == ("request", [f"last words {n}"])


def test_a_dump_keeps_the_events_and_a_freeze(guest):
    load(guest)
    ctl(guest, "mark one", "dump /tmp/t", "printk", "mark two", "freeze", "dump /tmp/t", "printk")
    assert status(guest)["state"] == "frozen"
    assert read(guest).events == read_file(guest, "/tmp/t").events
    assert [trace.messages for _, trace in log_dumps(guest.sh("dmesg"))] == \
        [["one"], ["one", "two", "timetrace frozen"]]


def test_one_dump_of_each_kind_is_pending_and_rmmod_finishes_them(guest):
    load(guest)
    client(guest, "task count 10000")
    assert client(guest, "lock twice /tmp/t") == "0 -16 0 -16"
    guest.sh("rmmod tt_client timetrace")
    assert len(read_file(guest, "/tmp/t").events) == 10000


def test_the_log_gets_the_newest_events(guest):
    load(guest)
    client(guest, "task count 1000")
    ctl(guest, "printk")
    guest.sh("echo 10 >/sys/module/timetrace/parameters/printk_events")
    ctl(guest, "mark " + "x" * 2000, "printk")
    (_, default), (_, ten) = log_dumps(guest.sh("dmesg"))
    assert default.messages == [f"event {n}" for n in range(744, 1000)]
    assert default.lost() == {"trimmed": 744}
    assert ten.messages[-2] == "event 999" and ten.messages[-1].endswith("xxx...")
    assert len(ten.events) == 5


@every_version
def test_an_old_file_is_replaced_and_made_private(guest):
    load(guest)
    guest.put("/tmp/old trace", b"old\n" * 10000, mode=0o666)
    guest.sh("chown user '/tmp/old trace'")
    ctl(guest, "mark new", "dump /tmp/old trace", "dump /tmp/new")
    assert read_file(guest, "/tmp/old trace").messages == ["new"]
    assert guest.sh("stat -c %a:%u '/tmp/old trace' /tmp/new").split() == ["600:0", "600:0"]


def test_a_file_that_cannot_be_written_says_why_and_keeps_the_trace(guest):
    load(guest)
    client(guest, "task count 16000")
    guest.sh("cd /tmp; echo precious >target; ln -s target link; mkfifo fifo; mkdir full; "
             "mount -t tmpfs -o size=64k none full")
    try:
        for path, reason in [("/tmp/no/file", "no such directory"), ("/tmp/link", "symbolic link"),
                             ("/tmp/fifo", "not a regular"), ("/tmp", "not a regular"),
                             ("/dev/null", "not a regular"), (CTL, "not a regular"),
                             ("/sys/module/timetrace/parameters/keep_all", "not a regular"),
                             ("/tmp/full/t", "no space left")]:
            assert guest.run(f"echo dump {path} >{CTL}").status
            assert reason in status(guest)["last_error"]
    finally:
        guest.sh("umount /tmp/full")
    assert guest.get("/tmp/target") == b"precious\n"
    assert len(read(guest).events) == 16000

    assert client(guest, "irq file relative") == "-22"
    assert client(guest, "irq file /" + "x" * 255) == "-22"
    assert client(guest, "irq file /tmp/link") == "0"
    wait_for_dumps(guest)
    assert status(guest)["file_dump"] == "failed: /tmp/link: it is a symbolic link"
    assert status(guest)["state"] == "recording"


@not_on_own
def test_later_reports_do_not_push_out_the_first_crash_files(guest):
    guest.insmod("timetrace", crash_file="/tmp/crash", freeze_on="oom")
    for n in range(13):
        ctl(guest, "clear", f"mark {n}")
        guest.sh("echo 'nobody invoked oom-killer: this is a test' >/dev/kmsg")
        wait_for_dumps(guest)
    kept = {name: int(read_file(guest, name).messages[0])
            for name in guest.sh("ls /tmp/crash*").split()}
    assert kept == {**{f"/tmp/crash.old.{n + 1}": n for n in range(9)},
                    "/tmp/crash.old": 11, "/tmp/crash": 12}

# SPDX-License-Identifier: GPL-2.0
"""Commands and parameters: good ones as people write them, and bad ones."""

from traces import CTL, ctl, read, status

BAD_COMMANDS = [
    (b"frieze\n", "Invalid argument", 'unknown command "frieze"'),
    (b"%s%n\x1b\n", "Invalid argument", 'unknown command "%s%n?"'),
    (b"clear all\n", "Invalid argument", "takes no argument"),
    (b"mark\n", "Invalid argument", "needs some text"),
    (b"dump trace.txt\n", "Invalid argument", "not an absolute path"),
    (b"dump /" + b"x" * 255 + b"\n", "Invalid argument", "up to 255 bytes"),
    (b"timediff -1\n", "Invalid argument", "not a number of passes"),
    (b"timediff 0\n", "Invalid argument", "not a number of passes"),
    (b"mark " + b"x" * 2000 + b"\n", "too long", "ring of 64 slots"),
    (b"mark " + b"x" * 9000 + b"\n", "too long", "longer than 8192 bytes"),
    ("clear\n".encode("utf-16"), "Invalid argument", "NUL byte"),
]


def write(guest, data, block="1M"):
    guest.put("/tmp/in", data)
    return guest.run(f"dd if=/tmp/in of={CTL} bs={block}")


def test_a_bad_command_says_why_and_changes_nothing(guest):
    guest.insmod("timetrace", events_per_cpu=64)
    ctl(guest, "mark kept")
    before = status(guest)
    for data, errno, reason in BAD_COMMANDS:
        assert errno in write(guest, data).stderr, data
        after = status(guest)
        assert reason in after["last_error"]
        assert after == before | {"last_error": after["last_error"]}
    log = guest.sh("dmesg")
    assert all(reason in log for _, _, reason in BAD_COMMANDS)
    assert read(guest).messages == ["kept"]


def test_the_lines_before_a_bad_one_stand(guest):
    guest.insmod("timetrace")
    assert write(guest, b"mark one\nnonsense\nmark two\n").status
    assert read(guest).messages == ["one"]


def test_commands_as_editors_save_them(guest):
    guest.insmod("timetrace")
    saved = b"\xef\xbb\xbfmark one\r\n\r\n# why\n \tmark\ttwo  2\r\nmark end"
    assert not write(guest, saved).status
    assert not write(guest, b"mark no newline").status
    assert not write(guest, b"mark %s %n\x07\n" * 300, block=1024).status
    assert read(guest).messages == ["one", "two  2", "end", "no newline"] + 300 * ["%s %n\\x07"]


def test_a_last_line_without_a_newline_runs_at_exit_unless_the_writer_was_killed(guest):
    guest.insmod("timetrace")
    guest.sh(f"printf 'mark one\\ndump /tmp/t' | cat >{CTL}")
    assert guest.get("/tmp/t").endswith(b"] one\n")
    guest.run(f"sh -c 'exec >{CTL}; printf \"mark two\\nmark thr\"; kill -9 $$'")
    assert "killed" in status(guest)["last_error"]
    assert read(guest).messages == ["one", "two"]


def test_a_long_event_is_cut_to_one_line(guest):
    guest.insmod("timetrace")
    ctl(guest, "mark " + "x" * 5000)
    line, = read(guest).lines
    assert len(line + "\n") == 4096 and line.endswith("xxx...")


BAD_PARAMETERS = [
    ("events_per_cpu=63", "not between 64 and 16777216"),
    ("events_per_cpu=16777217", "not between 64 and 16777216"),
    ("events_per_cpu=many", "invalid for parameter `events_per_cpu'"),
    ("events_per_cpu=16777216", "MiB is free"),
    ("crash_file=trace.txt", "must be an absolute path"),
    ("crash_mem=nowhere", "no such region"),
    ("crash_mem=4M@", "expected NAME or SIZE@ADDRESS"),
    ("crash_mem=4M@0x1001", "page-aligned"),
]


def test_a_bad_parameter_says_why_and_leaves_nothing(guest):
    for parameter, reason in BAD_PARAMETERS:
        assert guest.run(f"insmod /lib/modules/timetrace.ko {parameter}").status, parameter
        assert reason in guest.sh("dmesg -c")
        assert "timetrace" not in guest.sh("ls /proc /sys/module")

# SPDX-License-Identifier: GPL-2.0
"""Programs' own events among the kernel's.  test/unit/test_programs.py has them alone."""

import re

import pytest

from culprits import report
from matrix import every_arch, not_on_debug, slow_on
from scripts.support import merged
from traces import by_thread, end_recording, read, read_file, start_recording, status

# The debug kernel has no sockets.
pytestmark = [every_arch, not_on_debug]
elsewhere_slow = slow_on("ppc64le-6.12", "arm64-6.12")

OBEYING = """cd /tmp; mkfifo to from; {} traced obeys 0<>to 1<>from 2>&1 &
    head -n 1 from >/dev/null; pidof traced"""


def tell(guest, *lines):
    for line in lines:
        guest.sh(f"cd /tmp; echo {line} >to; head -n 1 from")


def steps(trace):
    return [message.rpartition(" pid=")[0].strip() or message for message in trace.messages]


@pytest.mark.parametrize("form", ["", "--stream"])
def test_one_timeline(loaded, form, tmp_path, tt_on_the_path):
    """After each of its events, the program writes "ready"."""
    said = loaded.sh(f"""cd /tmp; seq 20 | tt record {form} -F -o t -p r:ksys_read -p p:ksys_write \
        -- traced obeys 2>&1 >/dev/null""")
    (tmp_path / "t").write_bytes(loaded.get("/tmp/t"))
    events = [text for _, _, text in merged(tmp_path / "t")[0] if " pid=" in text]
    assert [text.split(" pid=")[0] for text in events] == [
        "ksys_write", "ksys_read",
        *(step for n in range(1, 21) for step in (f"told {n}", "ksys_write")), "ksys_read"]
    assert len({re.search(r" pid=(\d+)", text)[1] for text in events}) == 1
    assert said.endswith("none was lost\n")


@elsewhere_slow
def test_a_freeze_stops_only_the_recording_that_watches(loaded):
    pid = int(loaded.sh(OBEYING.format("")))
    start_recording(loaded, "other", "-p p:ksys_sync -o /tmp/other")
    start_recording(loaded, "own", f"-P {pid} -p p:ksys_write -o /tmp/own")
    tell(loaded, 1, "freeze")
    assert "none was lost" in end_recording(loaded, "own", signal=None)[1]
    assert steps(read_file(loaded, "/tmp/own")) == [
        "told 1", "ksys_write", "timetrace frozen", "timetrace frozen"]
    assert status(loaded)["state"] == "recording"
    loaded.sh("sync")
    end_recording(loaded, "other")
    assert steps(read_file(loaded, "/tmp/other")) == ["ksys_sync", "timetrace frozen"]
    assert not read(loaded).events


@elsewhere_slow
def test_save_has_the_programs_events_or_says_that_it_lacks_them(loaded):
    pid = int(loaded.sh(OBEYING.format("")))
    loaded.sh("mkdir /tmp/gone")
    start_recording(loaded, "own", f"--name own -P {pid} -p p:ksys_write -o /tmp/gone/t")
    tell(loaded, 1, 2)
    assert loaded.sh("tt save own -o /tmp/t 2>&1").endswith("none was lost\n")
    assert steps(read_file(loaded, "/tmp/t")) == ["told 1", "ksys_write", "told 2", "ksys_write"]

    lacking = "incomplete: it lacks the samples and the programs' events"
    assert lacking in loaded.sh("unshare -n tt save own -o /tmp/t 2>&1; rmdir /tmp/gone")
    assert "still in the kernel" in end_recording(loaded, "own")[1]
    assert lacking in loaded.sh("tt record -o /tmp/t 2>&1")
    assert lacking in read_file(loaded, "/tmp/t").text


@elsewhere_slow
def test_a_program_in_a_container_under_another_user(loaded):
    """It has the pid that the kernel's events give it."""
    pid = int(loaded.sh(OBEYING.format("unshare -p -n -m -f -U")))
    start_recording(loaded, "own", f"-P {pid} -p p:ksys_write -o /tmp/t")
    tell(loaded, 7)
    assert end_recording(loaded, "own")[1].endswith("none was lost\n")
    trace = read_file(loaded, "/tmp/t")
    assert by_thread(trace) == {pid: ["told 7"]} and f"ksys_write pid={pid}" in trace.messages


@elsewhere_slow
def test_another_user_gets_neither_the_kernels_trace_nor_roots(loaded):
    def as_user(command):
        return loaded.run(f"cd /tmp; start-stop-daemon -S -c 1000:1000 -n none -a /usr/bin/tt -- "
                          f"{command}")

    pid = int(loaded.sh(OBEYING.format("chmod 777 /tmp;")))
    start_recording(loaded, "own", f"--name own -P {pid} -p p:ksys_write")
    tell(loaded, 1)
    assert "none of your recordings" in as_user("save own").stderr
    assert "does not run as root" in as_user("record -o u -- traced freezes 9").stderr
    assert {event.cpu for event in read_file(loaded, "/tmp/u").events} == {9999}
    said = as_user(f"record -o u -P {pid} -- sleep 0.1").stderr
    assert "could not reach" in said and not read_file(loaded, "/tmp/u").events
    tell(loaded, 2)
    loaded.sh("tt save own -o /tmp/t")
    assert by_thread(read_file(loaded, "/tmp/t")) == {pid: ["told 1", "told 2"]}


@elsewhere_slow
def test_a_program_cannot_pass_for_the_kernel(loaded):
    """Its text may be that of a switch, a call or a marker, and reports take it for none."""
    loaded.sh("tt record -e sched -o /tmp/t -- traced forges")
    assert [event.cpu for event in read_file(loaded, "/tmp/t").events
            if "forged" in event.message] == [9999] * 4
    assert [call["name"] for call in report(loaded, "spans", "--slowest", 9)["slowest"]] == ["real"]
    case = report(loaded, "explain", "--call", "real")["cases"][0]
    assert case["sleeping_ns"] == 0 and case["unknown_ns"] == 0


@slow_on("ppc64le-6.12")
def test_the_writer_on_each_architecture(loaded):
    loaded.sh("cd /tmp; tt record -o t -- sh -c 'traced mixed 300; traced forks; traced signals 5'")
    first, *family, _ = by_thread(read_file(loaded, "/tmp/t")).values()
    assert first[-3:] == ["narrow 298", f"wide 299 -299 {299 << 40}", "copied 300"]
    assert len(first) == 300 and [len(each) for each in family] == [2, 3, 1]

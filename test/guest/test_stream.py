# SPDX-License-Identifier: GPL-2.0
"""tt record --stream, with tt print."""

import re
import shlex
from itertools import dropwhile

import pytest

from binary import Printed, hits
from matrix import every_arch, every_version, realtime, with_network_and_btf
from measuring import assert_clean, refusal
from probing import Probing, fields, functions
from traces import (CTL, PROBES, SYSCTL, client_script, ctl, numbers, read, read_file, status,
                    until)

MARKER = "/proc/timetrace_marker"
STOP_TT = "kill -STOP $tt; " + until("! grep -q 'State:.[^T]' /proc/$tt/task/*/status")


def do(words, cpu=0):
    return f"sh -c {shlex.quote(client_script(words, cpu))} >/dev/null"


def count(number, cpu=0):
    return do(f"task count {number}", cpu)


# An event of each kind, and a value in each style. The stored binary traces were made from these.
PROBES_OF_EACH_KIND = [
    "p:entry pt_every n=$arg1:s32 wide=$arg1:x64 s=+0($arg2):string c=+0($arg2):char bad=@0",
    "r:return pt_every n=$arg1:s16 ret=$retval:errno who=$comm",
    "p:chain pt_inner at=$arg1:symbol do stack"]
EVENTS_OF_EACH_KIND = "\n".join([
    f"echo 'mark a mark with %s in it' >{CTL}; printf 'B|1|\"quoted\"\\tname' >{MARKER}",
    "echo every -2 3 >/proc/probe_target; echo chain >/proc/probe_target",
    *(do(words, cpu) for words, cpu in [
        ("task count 30", 0), ("irq count 30", 1), ("task delay 1", 1), ("task pointers", 0),
        ("task format copied %d %lx", 1)])])


@pytest.fixture
def loaded(guest):
    Probing(guest)
    guest.insmod("tt_client")
    return guest


def stream(guest, script, arguments="", expect=0):
    """Run a script under a stream. Returns the printed trace, and what tt said."""
    guest.put("/tmp/command", f"set -e; tt=$PPID\n{script}".encode())
    result = guest.run(f"tt record --stream -o /tmp/s {arguments} -- sh /tmp/command")
    assert result.status == expect, result
    return Printed(guest.sh("tt print /tmp/s")), result.stderr


def serials(trace):
    return [int(message.split()[1]) for message in trace.messages if message.startswith("event ")]


def printed_has(pattern):
    return until(f"tt print /tmp/s 2>/dev/null | grep -q '{pattern}'")


@every_arch
@every_version
def test_a_stream_prints_as_the_trace_does(loaded):
    loaded.sh(f"cat >{PROBES}", stdin="\n".join([*PROBES_OF_EACH_KIND, ""]))
    printed, said = stream(loaded, f"{EVENTS_OF_EACH_KIND}\necho dump /tmp/t >{CTL}")
    text = read_file(loaded, "/tmp/t")
    assert printed.events == text.events and len(text.events) > 75
    assert printed.lines[:2] == text.text.splitlines()[:2]
    assert printed.lost() == {} and f"saved {len(text.events)} events to /tmp/s; none was" in said
    loaded.sh(f"echo '-:*' >{PROBES}")
    assert_clean(loaded)


@every_arch
@realtime
@with_network_and_btf
def test_a_hit_has_its_producer_and_its_context(loaded):
    """As a quick hit and as one that is not; and an x86 trap is no NMI."""
    stream(loaded, f"""[ ! -e {SYSCTL} ] || echo 0 >{SYSCTL}
        echo interrupt >/proc/probe_target; echo x >{MARKER}; ip link set lo up
        ping -c 1 127.0.0.1; cat /proc/irq/default_smp_affinity >/proc/irq/default_smp_affinity
        [ ! -e {SYSCTL} ] || echo 1 >{SYSCTL}""",
           "-e net -p 'p:quick pt_inner' -p 'r:slow pt_outer $comm' -p p:pt_interrupted "
           "-p 'p:trap hex_to_bin'")
    found = set(hits(loaded.get("/tmp/s")))
    assert {hit for hit in found if hit[1] != "tracepoint"} == {
        ("quick", "function", "irq"), ("slow", "function", "irq"), ("trap", "function", "task"),
        ("pt_interrupted", "function", "task"), ("marker", "marker", "task")}
    assert {("netif_receive_skb", "tracepoint", "softirq"), ("task_rename", "tracepoint", "task")
            } < found


@realtime
def test_it_outlasts_the_rings_and_says_where_it_was_lapped(loaded):
    def until_drained(serial):
        return printed_has(f"event {serial}$")

    ctl(loaded, "resize 64")
    printed, said = stream(loaded, f"""
        {count(200)}; {until_drained(199)}; {count(200)}; {until_drained(399)}
        {STOP_TT}; {count(1000)}; {count(300, cpu=1)}
        echo 0 >/sys/devices/system/cpu/cpu1/online; kill -CONT $tt""", "-b 256")
    assert serials(printed) == [*range(400), *range(1400 - 256, 1400), *range(1700 - 256, 1700)]
    assert printed.gaps == {0: 744, 1: 44} and printed.lost() == {"overwritten": 788}
    assert re.search(r"event 399\n(#.*\n)*# lost: cpu=0 events=744\n", printed.text)
    assert "788 overwritten" in said and "none was lost" not in said
    assert status(loaded)["events_per_cpu"] == "64"


def test_names_are_right_for_modules_and_probes_that_come_and_go(loaded):
    printed, _ = stream(loaded, f"""for name in first second; do
        rmmod probe_target tt_client
        insmod /lib/modules/tt_client.ko; insmod /lib/modules/probe_target.ko
        echo "p:$name pt_inner do stack" "
            t:$name pt_every $name=\\$arg1:s8" >{PROBES}
        {STOP_TT}
        echo every 1 1 >/proc/probe_target; echo "-:$name" >{PROBES}; echo clear >{CTL}
        echo "p:$name pt_inner do stack" >{PROBES}; echo chain >/proc/probe_target
        kill -CONT $tt
        done; rmmod probe_target""")
    own = [message for message in printed.messages if not message.startswith("timetrace ")]
    assert [hit.split()[0] for hit in own] == ["first", "first", "second", "second"]
    assert fields(own[0])["first"] == fields(own[2])["second"] == "1"
    assert functions(own[1])[0] == functions(own[3])[0] == "pt_inner"


def test_an_event_that_is_dated_far_back_says_so(loaded):
    printed, _ = stream(loaded, f"""{count(1)}; {printed_has("event 0")}
        {until("[ $(tt print /tmp/s 2>/dev/null | grep -c '^# clock') -ge 3 ]")}
        {do("task backdate 5")}""")
    assert printed.messages == ["event 0", "backdated"]
    assert printed.comments("late") == ["# late: cpu=0 ticks=5"]
    assert len({numbers(line)["ticks"] for line in printed.comments("clock")}) >= 3


def test_readers_lose_nothing_uncounted_and_a_freeze_ends_it(loaded):
    printed, said = stream(loaded, f"""
        {count(2)}; cat /proc/timetrace >/tmp/t; {count(1)}
        exec 3</proc/timetrace; {count(3)}; exec 3<&-; {count(1)}
        exec 3</proc/timetrace; {count(2)}; cat <&3 >/dev/null; exec 3<&-
        if echo resize 64 >{CTL}; then exit 1; fi
        echo freeze >{CTL}; {printed_has("frozen$")}""")
    assert read_file(loaded, "/tmp/t").messages == ["event 0", "event 1"]
    assert printed.messages == ["event 0", "event 1", "event 2", "timetrace resumed", "event 6",
                                "timetrace resumed", "timetrace frozen"]
    assert printed.lost() == {"dropped": 5} and "none was lost" not in said
    assert "paused the main rings 3 times" in printed.comments("incomplete")[0]
    assert_clean(loaded)


def test_no_probe_sees_the_drain(loaded):
    loaded.sh(f"echo 'p:other vfs_read who=$comm' >{PROBES}")
    drained = f"echo round$n >{MARKER}; " + until("grep -qs round$n /tmp/s")
    printed, _ = stream(loaded,
                        f"echo $tt $$ >/tmp/pid; for n in 1 2; do {drained}; done\ncat /tmp/pid",
                        "-p 'p:vfs_write who=$comm' -e sched")
    tt, command = loaded.sh("cat /tmp/pid").split()
    assert {"other", "vfs_write"} <= {m.split()[0] for m in printed.messages if '"cat"' in m}
    # Before that, the other probe has seen tt get ready.
    started = dropwhile(lambda message: not message.startswith("sched_"), printed.messages)
    assert [m for m in started if 'who="tt"' in m and f"pid={command} " not in m] == []
    assert f'# task: pid={tt} comm="tt"' in printed.lines

    # Each CPU's switches form one chain, although tt takes its turns.
    running = {}
    for _, cpu, message in printed.events:
        if message.startswith("sched_switch"):
            switch = fields(message)
            assert running.get(cpu, switch["prev_pid"]) == switch["prev_pid"]
            running[cpu] = switch["next_pid"]
    assert running


def test_on_a_pipe_events_come_out_as_they_happen_and_ctrl_c_ends_both(loaded):
    loaded.put("/tmp/pipe", b"tt record --stream -o - | tt print - >/tmp/out")
    loaded.sh(f"""sh /tmp/pipe 2>/tmp/notes &
        {until("grep -q recording /tmp/notes")}
        {count(1)}; {until("grep -q 'event 0' /tmp/out")}; {count(1)}; killall -INT tt; wait""")
    printed = Printed(loaded.sh("cat /tmp/out"))
    assert serials(printed) == [0, 1] and not printed.is_cut


def test_after_sigkill_the_file_prints_and_the_rings_have_the_rest(loaded):
    printed, _ = stream(loaded, f"{count(5)}; {printed_has('event 4')}; kill -KILL $tt", "-b 32768",
                        expect=137)
    assert serials(printed) == [*range(5)] and printed.is_cut
    assert status(loaded)["events_per_cpu"] == "16384" and serials(read(loaded)) == [*range(5)]


def test_a_full_disk_and_a_closed_pipe(loaded):
    loaded.put("/tmp/command", f"{count(10000)}; {until('! pidof tt >/dev/null')}".encode())
    said = loaded.run("mount -t tmpfs -o size=64k none /mnt; "
                      "tt record --stream -o /mnt/s -- sh /tmp/command")
    assert said.status == 1 and "cannot write to /mnt/s: No space left on device" in said.stderr
    printed = Printed(loaded.sh("tt print /mnt/s"))
    assert printed.is_cut and serials(printed) == [*range(len(printed.events))]
    assert len(printed.events) > 2500 and serials(read(loaded))[-1] == 9999

    said = loaded.run("tt record --stream -o - -- sh /tmp/command | head -c 20000 >/tmp/s")
    assert "standard output: Broken pipe" in said.stderr
    assert serials(Printed(loaded.sh("tt print /tmp/s")))


def test_a_command_that_cannot_run_keeps_the_older_file(loaded):
    assert "nothing was saved" in refusal(
        loaded, "echo old >/tmp/s; tt record --stream -o /tmp/s -- nonesuch", 127)
    assert loaded.sh("cat /tmp/s; ls -A /tmp") == "old\ns\n"
    assert_clean(loaded)


def test_a_terminal_shows_progress_and_gets_no_binary(loaded):
    loaded.put("/tmp/command", f"{count(7)}; {until('grep -q 7.events /tmp/o')}".encode())
    shown = loaded.sh("on_terminal tt record --stream -o /tmp/s -- sh /tmp/command | tee /tmp/o")
    assert re.search(r"tt: 7 events, 0\.0 MB, 0 lost\r", shown)
    assert "not for a terminal" in loaded.run("on_terminal tt record --stream -o - -- true").stdout

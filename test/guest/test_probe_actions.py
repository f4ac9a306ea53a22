# SPDX-License-Identifier: GPL-2.0
"""A probe's condition and its actions."""

import pytest

from matrix import every_arch, every_version, realtime
from probing import fields

FROZEN = "timetrace frozen"


def test_conditions(probing):
    conditions = ["s < 0", "s <= -2", "s > -2", "s >= 2", "s == -1", "s != 0", "u < 2", "u > 253",
                  "x > 0x7fffffffffffffff", "s > -3 && s < 1 && s != -1", "s == -3 || s == 3",
                  "s == 1 || s > -2 && s < 0 || u == 2 && s == 3", "s < 0 && u == 254 || s == 2"]
    probing.write(*(f"p:c{n} pt_work s=$arg1:s32 u=$arg1:u8 x=$arg1 if {condition}"
                    for n, condition in enumerate(conditions)))
    hits = [(hit.split()[0], int(fields(hit)["s"])) for hit in probing.hits("count -3 3")]
    for n, condition in enumerate(conditions):
        python = condition.replace("&&", "and").replace("||", "or")
        assert [s for name, s in hits if name == f"c{n}"] == [
            s for s in range(-3, 4) if eval(python, dict(s=s, u=s % 2**8, x=s % 2**64))], condition
    assert [row.hits for row in probing.listing()] == [7] * len(conditions)


@every_arch
def test_pid_cpu_and_faults_in_conditions(probing):
    pid = probing.sh("""
        cat >/proc/timetrace_probes <<END
p:mine pt_work if \\$pid == $$
p:cpu1 pt_work if \\$cpu == 1
p:fault pt_work v=@0 if v == 0 || v != 0
END
        taskset -p 1 $$ >/dev/null; echo count 1 1 >/proc/probe_target
        taskset 2 sh -c 'echo count 1 1 >/proc/probe_target'; echo $$""").strip()
    mine, other = probing.messages()
    assert mine == f"mine pid={pid}" and other.startswith("cpu1 ")


def test_only_a_hit_that_passes_is_a_drop(probing):
    probing.write("p:some pt_work i=$arg1 if i > 7", "p:all pt_work")
    probing.control("freeze")
    assert probing.hits("count 1 10") == [FROZEN]
    assert probing.counts["dropped"] == 13


@every_arch
@realtime
def test_a_slow_call_among_thousands_freezes_the_trace(probing):
    """An overloaded host can stall a fast call too, so the slow one is very slow."""
    probing.write("p:call pt_work i=$arg1:u32",
                  "r:slow pt_work ret=$retval:s32 if $duration > 1s do freeze")
    *calls, slow, last = probing.hits("count 1 5000", "sleep 5001 1100000", "count 5002 9000")
    assert calls == [f"call i={n}" for n in range(1, 5002)]
    assert slow.startswith("slow ") and fields(slow)["ret"] == "5001"
    assert int(fields(slow)["dur"]) >= 1_050_000_000    # it sleeps by jiffies, which may lag
    assert last == FROZEN and probing.counts["dropped"] == 3999


def test_freeze_fires_again_after_a_read(probing):
    probing.write("p:f pt_work i=$arg1:u8 if i >= 2 do freeze")
    assert probing.hits("count 1 5") == ["f i=2", FROZEN]
    assert probing.hits("count 4 5") == ["f i=4", FROZEN]


@every_version
@realtime
def test_freeze_after_counts_from_the_first_hit(probing):
    probing.write("p:f pt_work do freeze_after=300ms")
    for _ in range(2):
        # These hits would put the freeze off for ever, if later hits did.
        probing.wait_for("echo count 1 1 >/proc/probe_target; "
                         "grep -q 'state: frozen' /proc/timetrace_ctl")
        events = probing.events()
        assert events[-1][1] == FROZEN
        assert (events[-1][0] - events[0][0]) / int(probing.status()["hz"]) > 0.299


@pytest.mark.parametrize("undo", ["echo clear >/proc/timetrace_ctl",
                                  "echo -:f >/proc/timetrace_probes"], ids=["clear", "removal"])
def test_freeze_after_is_cancelled(probing, undo):
    probing.write("p:f pt_work do freeze_after=1s")
    # If the host stalls and the freeze wins, try again.
    probing.wait_for(f"echo count 1 1 >/proc/probe_target; {undo}; "
                     "grep -q 'state: recording' /proc/timetrace_ctl || "
                     "{ echo clear >/proc/timetrace_ctl; "
                     "echo p:f pt_work do freeze_after=1s >/proc/timetrace_probes; false; }")
    probing.sh("usleep 1200000")
    assert probing.status()["state"] == "recording"


@realtime
def test_dumps_hold_the_hit_and_fire_once(probing):
    probing.write("p:d pt_in_irq do printk,dump=/tmp/100%s.tt")
    for _ in range(2):
        pid = probing.call("interrupt")
        probing.wait_for("grep -q 'state: recording' /proc/timetrace_ctl")
    dump, log = probing.sh("cat /tmp/100%s.tt"), probing.sh("dmesg")
    for text in dump, log:
        assert text.count("] d pid=") == 1 and f"] d pid={pid}\n" not in text
    assert log.count("dump begins") == 1
    assert sum(message.startswith("d pid=") for message in probing.messages()) == 2


@pytest.mark.parametrize("stop, resume", [("freeze", "clear"), ("off", "on")])
def test_no_action_fires_while_stopped(probing, stop, resume):
    probing.write("p:a pt_work do freeze_after=0,dump=/tmp/dump", "r:b pt_work do freeze,printk")
    probing.control(stop)
    probing.call("count 1 3")
    probing.control(resume)
    assert probing.status()["state"] == "recording"
    assert probing.guest.run("ls /tmp/dump || dmesg | grep 'dump begins'").status != 0
    assert [row.hits for row in probing.listing()] == [3 * (stop == "freeze")] * 2

    probing.call("count 1 1")
    probing.wait_for("grep -q '] a pid=' /tmp/dump")

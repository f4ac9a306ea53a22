# SPDX-License-Identifier: GPL-2.0
"""tt record measures what its probes cost, and leaves no mark of that in the trace."""

import re

import pytest

from matrix import every_arch, every_version, slow_on
from traces import CTL, PROBES, read_file, status

EVERY_WAY = ("-p 'p:entry vfs_write $arg1' -p 'r:return vfs_write $retval' "
             "-p 'r9:kretprobe ksys_write' -p 'p:kprobe ksys_write do stack' "
             "-p 'p:fetching rw_verify_area s=+0(+8($arg2)):string c=$comm if c ~ \"s*\"' "
             "-p 'r:picky fput if $duration > 10s' -e syscalls")


def costs(guest):
    lines = re.findall(r"^# cost: name=(\w+) (.*)", guest.get("/tmp/t").decode(), re.M)
    return {name: {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", fields)}
            for name, fields in lines}


@every_arch
@every_version
@slow_on("x86_64-6.1", "arm64-6.12", "x86_64-7.3")
def test_every_way_has_a_cost_and_no_count_includes_the_stand_ins(loaded):
    loaded.sh(f"taskset 1 tt record -F -o /tmp/t {EVERY_WAY} -- sh -c 'echo x >/dev/null'")
    found, trace = costs(loaded), read_file(loaded, "/tmp/t")
    for name in "entry", "return", "kretprobe", "kprobe", "fetching", "picky", "sys_enter":
        assert found[name]["hit_ps"] > 0, name
        assert ("inside_ps" in found[name]) == (name in ("return", "kretprobe", "picky"))
        assert ("rejected_ps" in found[name]) == (name in ("fetching", "picky"))
    assert trace.lost().keys() <= {"missed", "dropped"} and status(loaded)["offered"] == "0"
    assert {message.split()[0] for message in trace.messages[:-1]} <= set(found)


@pytest.mark.parametrize("stream", ["", "--stream"])
def test_stand_ins_that_fill_a_small_ring_count_as_no_loss(loaded, stream):
    text = loaded.sh(f"taskset 1 tt record {stream} -b 64 -o /tmp/t -F -p r:vfs_write -- echo x "
                     f"&& {'tt print' if stream else 'cat'} /tmp/t")
    assert " hit_ps=" in text and "] vfs_write " in text
    assert " overwritten=0 trimmed=0 dropped=0 torn=0 " in text


def test_stand_ins_are_gone_before_the_command_runs(loaded):
    listed = loaded.sh(f"tt record -o /tmp/t -p r:vfs_write -p p:vfs_read -- cat {PROBES}")
    assert len(listed.splitlines()) == 2 and "stand_in" not in listed
    assert "last_error: none" in loaded.sh(f"cat {CTL}")


def test_no_cost_is_made_up_for_a_probe_without_a_stand_in(loaded):
    loaded.sh("tt record -o /tmp/t -p p:jiffies64_to_nsecs -p p:vfs_write -- sh -c 'echo x'")
    assert "hit_ps" not in costs(loaded)["vfs_write"]

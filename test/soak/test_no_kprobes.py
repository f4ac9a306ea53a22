# SPDX-License-Identifier: GPL-2.0
"""Tracepoints on a kernel without kprobes, which the lab must build."""

import pytest

from traces import Trace


@pytest.mark.kernels("x86_64-events")
def test_the_sets_need_no_kprobes(guest):
    assert not guest.kernel.tree.has("KPROBES")
    guest.insmod("timetrace")
    trace = Trace(guest.sh("tt record -F -e sched,irq,syscalls -o - -- sleep 0.05"))
    names = {message.split()[0] for message in trace.messages}
    assert {"sched_switch", "local_timer_entry", "sys_enter"} <= names
    assert "CONFIG_KPROBES" in guest.run("tt record -p p:vfs_read -- true").stderr

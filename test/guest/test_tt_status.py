# SPDX-License-Identifier: GPL-2.0
"""tt status, and what every verb needs of the module."""

import re

from matrix import not_on_debug
from measuring import refusal
from traces import CTL, PROBES, status

pytestmark = not_on_debug

VERBS = ["status", "record -e sched -- true", "sites kernel_clone", "overhead"]


def test_every_verb_says_how_to_load_the_module_and_to_be_root(guest):
    for verb in VERBS:
        assert "modprobe timetrace" in refusal(guest, f"cd /tmp; tt {verb}")
    guest.insmod("timetrace")
    for verb in VERBS:
        assert "as root" in refusal(guest, f"cd /tmp; su user -c 'tt {verb}'")


def test_status_follows_the_module_and_keeps_the_trace(loaded):
    assert re.search(r"is recording.*Probes: +none", loaded.sh("tt status"), re.S)
    loaded.sh(f"echo p:mine hex_to_bin >{PROBES}; echo mark x >{CTL}; echo freeze >{CTL}")
    refusal(loaded, f"echo nonsense >{CTL}")
    text = loaded.sh("tt status")
    for part in ["is frozen", "tt record -o", "16384 slots", "2 offered", "p:mine hex_to_bin",
                 'unknown command "nonsense"']:
        assert part in text
    assert status(loaded)["tt_freeze"] == "yes"


def test_the_private_file_refuses_what_it_does_not_know(loaded):
    """The numbers are those of enum tt_measure_kind, in common/measure.h."""
    for request, reason in [("1", "takes an offset"), ("2", "no such experiment"),
                            ("10 0 0 0 1", "no such experiment"), ("2 0 0 0 0", "1 to 1024"),
                            ("2 0 0 0 1025", "1 to 1024"), ("7 0 0 0 1", "no code"),
                            ("8 8 4 12 1", "0x8: "), ("9 4 0 0 1", "0x4: ")]:
        assert reason in refusal(loaded, f"measure {request}"), request
    assert "no request 99" in refusal(loaded, "ask 'kind 99' 3<>/proc/timetrace_private")
    assert "denied" in refusal(loaded, "su user -c 'cat /proc/timetrace_private'")

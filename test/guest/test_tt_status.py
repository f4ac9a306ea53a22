# SPDX-License-Identifier: GPL-2.0
"""tt status, and what every verb needs of the module."""

import re

from matrix import not_on_debug
from measuring import refusal
from traces import CTL, PROBES, status

pytestmark = not_on_debug

VERBS = ["status", "record -- true", "sites kernel_clone", "overhead"]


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
    for line in ["", "time", "time probe 0", "time probe 1025", "time other 1", "survey x",
                 "bracket 1 2 3", "bracket 0 0 0 1 1 0", "scout 4 8 c 1 1 0", "caller 0 4 0 1 1 0"]:
        refusal(loaded, f"echo {line} >/proc/timetrace_measure")
        assert loaded.sh("cat /proc/timetrace_measure") == ""
    assert "denied" in refusal(loaded, "su user -c 'cat /proc/timetrace_measure'")

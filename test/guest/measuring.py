# SPDX-License-Identifier: GPL-2.0
"""What the tests of timediff and tt share."""

import json
import re
from typing import NamedTuple

from traces import PROBES, read_file, recordings, status, until

KPROBES = "/sys/kernel/debug/kprobes/list"

# The kernels that have a branch at the built-in site, and whose sysctl can make it a trap.
OPTIMISING = ("x86_64-6.1", "x86_64-6.12", "x86_64-7.3", "ppc64le-6.*")

# A task that keeps calling hex_to_bin(), the built-in site, by writing back a CPU mask.
HAMMER = ("f=/proc/irq/default_smp_affinity; read -r mask <$f; "
          "while :; do echo $mask >$f; done")

WORK = "sh -c 'echo count 1 3 >/proc/probe_target'"


class Site(NamedTuple):
    offset: int
    mechanism: str
    why: str


def sites(guest, symbol):
    rows = re.findall(r"^\+(0x\w+) +(\w+) *(.*)", guest.sh(f"tt sites {symbol}"), re.M)
    return [Site(int(offset, 16), mechanism, why) for offset, mechanism, why in rows]


def overhead(guest, arguments=""):
    return json.loads(guest.sh(f"tt overhead --json {arguments}"))


def refusal(guest, command, status=1):
    result = guest.run(command)
    assert (result.status, result.stdout) == (status, ""), result
    return result.stderr


def leftovers(guest):
    """Probes in the kernel, and processes of tt's."""
    return guest.sh(f"cat {KPROBES} {PROBES}; grep -hE '^tt(-|$)' /proc/[0-9]*/comm; true")


def settle(guest):
    """Wait until the kernel has freed the probes that were removed."""
    guest.sh(f"for _ in $(seq 600); do grep -qv trampoline {KPROBES} || exit 0; usleep 20000; "
             f"done; cat {KPROBES} {PROBES}; exit 1")


def load_with_target(guest):
    guest.insmod("timetrace", events_per_cpu=4096)
    guest.insmod("probe_target")
    return guest


def saved(guest, path="/tmp/t"):
    """The messages of a saved trace, without the fields that differ from run to run."""
    return [re.sub(r" (pid|dur|sp)=\w+", "", message)
            for message in read_file(guest, path).messages]


def assert_clean(guest):
    assert (status(guest)["state"], recordings(guest), guest.sh(f"cat {PROBES}")) == \
        ("recording", [], "")


def in_background(guest, arguments, then):
    """Start tt record, and once it is recording, do something. Returns its status and notes."""
    return guest.sh(f""": >/tmp/notes
        tt record -o /tmp/t {arguments} 2>/tmp/notes & tt=$!
        {until("grep -q recording /tmp/notes || [ ! -e /proc/$tt/exe ]")}
        {then}
        wait $tt; echo $?; cat /tmp/notes""")

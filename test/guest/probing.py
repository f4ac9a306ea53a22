# SPDX-License-Identifier: GPL-2.0
"""What the tests of /proc/timetrace_probes share."""

import re
from typing import NamedTuple

from traces import PROBES, ctl, read, status, until

# The registers of the first two parameters and of the result, as perf writes them.
REGISTERS = {"x86_64": ("%di", "%si", "%ax"), "ppc64le": ("%gpr3", "%gpr4", "%gpr3"),
             "ppc64": ("%gpr3", "%gpr4", "%gpr3"), "arm64": ("%x0", "%x1", "%x0")}


class Listed(NamedTuple):
    definition: str
    mechanism: str
    hits: int
    missed: int


def fields(message):
    """The NAME=VALUE pairs of a hit, as text."""
    return dict(re.findall(r' (\w+)=("(?:\\.|[^"\\])*"(?:\.\.\.)?|\S+)', message))


def functions(message):
    """The names in a hit's call chain."""
    return [frame.partition("+")[0] for frame in message.partition(" stack=")[2].split("<")]


class Probing:
    """A guest with timetrace and probe_target loaded."""

    def __init__(self, guest, **parameters):
        self.guest, self.sh, self.arch = guest, guest.sh, guest.kernel.arch
        self.counts = {}
        guest.insmod("timetrace", **parameters)
        guest.insmod("probe_target")

    def try_write(self, *lines):
        """The lines, in one write."""
        return self.guest.run(f"cat >/tmp/lines && dd bs=1M if=/tmp/lines of={PROBES}",
                              stdin="".join(f"{line}\n" for line in lines))

    def write(self, *lines):
        assert self.try_write(*lines).status == 0, self.status()["last_error"]

    def refusal(self, *lines):
        assert self.try_write(*lines).status != 0, lines
        return self.status()["last_error"]

    def offer(self, lines):
        """Write the lines one by one, and return those that were accepted."""
        return self.sh("offer_probes", stdin="".join(f"{line}\n" for line in lines)).splitlines()

    def listing(self):
        rows = [re.fullmatch(r"(.*) # mechanism=(\w+) hits=(\d+) missed=(\d+)( unfinished=\d+)?",
                             line)
                for line in self.sh(f"cat {PROBES}").splitlines()]
        return [Listed(row[1], row[2], int(row[3]), int(row[4])) for row in rows]

    def definitions(self):
        return [row.definition for row in self.listing()]

    def status(self):
        return status(self.guest)

    def control(self, command):
        ctl(self.guest, command)

    def call(self, *commands):
        """Have probe_target call its functions, and return the caller's pid."""
        return int(self.sh('while read -r line; do echo -n "$line" >/proc/probe_target || exit; '
                           'done; echo $$', stdin="".join(f"{line}\n" for line in commands)))

    def events(self):
        """Read the trace as (ticks, message), and keep its header's counts."""
        trace = read(self.guest)
        self.counts = trace.counts
        return [(event.ticks, event.message) for event in trace.events]

    def messages(self):
        return [message for _, message in self.events()]

    def hits(self, *commands):
        """The messages that the commands leave, without their pid."""
        pid = self.call(*commands)
        return [message.replace(f" pid={pid}", "", 1) for message in self.messages()]

    def wait_for(self, condition):
        self.sh(until(condition))

    def address(self, symbol):
        return int(self.sh(f"grep -m 1 -w {symbol} /proc/kallsyms").split()[0], 16)

    def size(self, function):
        self.write(f"p:size/size {function} do stack")
        self.sh("(:); echo chain >/proc/probe_target")
        self.write("-:size/")
        return int(re.search(rf"stack={function}\+\w+/(\w+)", "\n".join(self.messages()))[1], 16)

    def offsets(self, function):
        """Where the instructions of a function that a fork or "chain" calls may start."""
        return range(0, self.size(function), 1 if self.arch == "x86_64" else 4)

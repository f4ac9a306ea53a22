# SPDX-License-Identifier: GPL-2.0
"""Builds of test/programs/sampled.c, whose call chains are known, and checks of their samples."""

import re
import sys
from collections import defaultdict
from pathlib import Path

from lab import host
from scripts.support import SCRIPTS
from traces import Trace

sys.path.insert(0, str(SCRIPTS))
from timetrace.readers.message import parse  # noqa: E402

HEAVY, LIGHT = ["heavy", "middle", "outer"], ["light", "outer"]
ONLY_DEBUG_FRAME = "-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"


class Programs:
    """Makes files in `folder`, and puts them in the guest's /tmp, with their own libc."""

    def __init__(self, guest, folder):
        self.guest, self.folder, self.triple = guest, folder, guest.kernel.machine.triple
        self.loader = {"x86_64": "ld-linux-x86-64.so.2", "ppc64le": "ld64.so.2",
                       "arm64": "ld-linux-aarch64.so.1"}[guest.kernel.arch]
        for name in self.loader, "libc.so.6":
            file = Path(self.run("gcc", f"-print-file-name={name}").strip())
            guest.put(f"/tmp/lib/{name}", file.read_bytes(), mode=0o755)

    def run(self, tool, *args):
        return host.run(f"{self.triple}-{tool}", *args, cwd=self.folder)

    def build(self, name, *flags, compiler="gcc"):
        self.run(compiler, "-O2", "-fomit-frame-pointer", "-DDYNAMIC", "-o", name,
                 f"-Wl,--dynamic-linker=/tmp/lib/{self.loader},-rpath=/tmp/lib,--as-needed",
                 *flags, host.CHECKOUT / "test/programs/sampled.c")
        self.put(name)

    def put(self, name, path=None):
        self.guest.put(path or f"/tmp/{name}", (self.folder / name).read_bytes(), mode=0o755)

    def strip(self, source, name):
        """NAME.debug has what was taken, and is not put in the guest."""
        self.run("objcopy", "--only-keep-debug", "--compress-debug-sections", source,
                 f"{name}.debug")
        self.run("objcopy", "--strip-all", f"--add-gnu-debuglink={name}.debug", source, name)
        self.put(name)

    def path_by_id(self, name):
        digits = re.search(r"Build ID: (\w+)", self.run("readelf", "-n", name))[1]
        return f"/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"

    def range_of(self, name, function):
        """In these programs, an address of code is its offset in the file."""
        found = re.search(rf"(\w+) (\w+) . {function}$", self.run("nm", "-S", name), re.M)
        return range(int(found[1], 16), int(found[1], 16) + int(found[2], 16))


def printed(guest, path):
    """A stream, with its counts moved to where a saved trace has them."""
    first, about, *lines = guest.sh(f"tt print {path}").splitlines(keepends=True)
    return Trace("".join([first, about, lines.pop(), *lines]), clocks=0)


def samples_of(trace):
    return [event for event in trace.events if event.message.startswith("sample ")]


def by_comm(trace):
    """The Records of the samples, by the names that their tasks had."""
    comms = {int(pid): comm for pid, comm in re.findall(r'# task: pid=(\d+) comm="(.*)"',
                                                        trace.text)}
    found = defaultdict(list)
    for record in map(parse, trace.messages):
        if record.is_sample:
            found[comms.get(record.pid)].append(record)
        elif record.name in ("task_newtask", "task_rename"):
            comms[record.number("arg_pid")] = record.text("newcomm") or record.text("comm")
    return found


def user_chains(records):
    return [record.frames() for record in records if not record.number("kernel")]


def check_chains(records, caller="main", heavy=HEAVY):
    """Every sample in the two functions has the whole chain.  Returns how many each has."""
    chains, counts = user_chains(records), []
    for wanted in heavy, LIGHT:
        own = [chain[:len(wanted) + 1] for chain in chains if chain[0] == wanted[0]]
        assert own and own == [[*wanted, caller]] * len(own), chains
        counts.append(len(own))
    return counts


def check_unnamed(records, name, heavy):
    """`heavy` is the range of that function's offsets."""
    chains = user_chains(records)
    assert not {*HEAVY, *LIGHT, "main"} & {frame for chain in chains for frame in chain}, chains
    assert any(chain[0] in [f"{name}+{offset:#x}" for offset in heavy] for chain in chains), chains


def check_inside_interrupts(trace):
    """Each sample lies in the interrupt that took it, and is of the task which that interrupted."""
    inside, count = {}, 0
    for _, cpu, message in trace.events:
        name, pid = (message + " ").split(" ")[:2]
        if name == "hrtimer_expire_entry":
            inside[cpu] = "perf_swevent_hrtimer" in message and pid
        elif name == "hrtimer_expire_exit":
            inside[cpu] = False
        elif name == "sample" and cpu in inside:
            assert inside[cpu] == pid, message
            count += 1
    assert count > 50

# SPDX-License-Identifier: GPL-2.0
"""A strict reader of trace format version 1, and short ways to drive the module in a guest."""

import re
import shlex
from collections import namedtuple

CTL = "/proc/timetrace_ctl"
PRIVATE = "/proc/timetrace_private"
PROBES = "/proc/timetrace_probes"
SYSCTL = "/proc/sys/debug/kprobes-optimization"
Event = namedtuple("Event", "ticks cpu message")


def numbers(line):
    return {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)\b(?![.\w])", line)}


class Trace:
    """Parsing checks what holds for every trace."""

    def __init__(self, text, clocks=2):
        assert text.endswith("\n"), text[-200:]
        self.text = text
        khz, self.about, *self.lines = text[:-1].split("\n")
        self.clocks = [numbers(self.lines.pop(0)) for _ in range(clocks)]
        counts = self.lines.pop(0)
        self.khz = int(re.fullmatch(r"cpu_khz: (\d+)", khz)[1])
        self.hz = int(re.fullmatch(r"# timetrace: version=1 host=\S+ arch=\w+ kernel=\S+ "
                                   r"cpus=\d+ hz=(\d+)(?: boot=[-0-9a-f]{36})?", self.about)[1])
        assert [list(clock) for clock in self.clocks] == \
            clocks * [["ticks", "mono_raw", "mono", "real", "sched_clock", "local_clock"]]
        self.counts = numbers(counts)
        assert list(self.counts) == ["shown", "overwritten", "trimmed", "dropped", "torn", "missed"]

        names = re.findall(r"^# recording: .*name=(.*)", text, re.M)
        self.name = names[0] if names else None
        self.events = []
        for line in self.lines:
            if not line.startswith("#"):
                ticks, cpu, message = re.fullmatch(r"(\d+) \[C(\d\d+)\] (.*)", line).groups()
                self.events.append(Event(int(ticks), int(cpu), message))
        self.messages = [event.message for event in self.events]
        assert len(self.events) == self.counts["shown"]
        assert self.events == sorted(self.events, key=lambda event: event[:2])

    @classmethod
    def of_stream(cls, text):
        """From tt print, which has the counts last and any number of clocks."""
        khz, about, *lines = text.splitlines()
        counts = [line for line in lines if line.startswith("# events: ")]
        rest = [line for line in lines if not line.startswith(("# events: ", "# clock: "))]
        return cls("\n".join([khz, about, *counts, *rest, ""]), clocks=0)

    def gaps(self):
        return [line for line in self.lines if line.startswith("# incomplete: ")]

    def lost(self):
        return {name: count for name, count in self.counts.items() if count and name != "shown"}


def by_thread(trace):
    """The messages of programs, without their pids."""
    threads = {}
    for event in trace.events:
        if event.cpu == 9999:
            text, _, pid = event.message.rpartition(" pid=")
            threads.setdefault(int(pid), []).append(text)
    return threads


def parts(text, clocks=2):
    """The traces of a crash's file, by the names of their recordings. The main one has None."""
    traces = [Trace(part, clocks) for part in re.split(r"^(?=cpu_khz: )", text, flags=re.M)[1:]]
    return {trace.name: trace for trace in traces}


def log_dumps(log):
    """The whole dumps in kernel log text, as (reason, trace)."""
    dumps = []
    for reason, body, count in re.findall(
            r"timetrace: dump begins: reason=(\w+)(.*?)timetrace: dump ends: events=(\d+)",
            log.replace("\r", ""), re.S):
        lines = re.findall(r"^\[[^]]*\] ?(?:\[[^]]*\] )?timetrace: ((?:cpu_khz|#|\d).*\n)",
                           body, re.M)
        dumps.append((reason, Trace("".join(lines))))
        assert len(dumps[-1][1].events) == int(count)
    return dumps


def read(guest):
    return Trace(guest.sh("cat /proc/timetrace"))


def read_file(guest, path):
    return Trace(guest.get(path).decode())


def ctl(guest, *commands):
    guest.sh(f"cat >{CTL}", stdin="".join(f"{command}\n" for command in commands).encode())


def status(guest):
    return dict(line.split(": ", 1) for line in guest.sh(f"cat {CTL}").splitlines())


def recordings(guest):
    """The module's line for each."""
    return re.findall(r"^recording: (.*)", guest.sh(f"cat {CTL}"), re.M)


def start_recording(guest, label, arguments):
    """Run tt record until the test ends it. /tmp/LABEL.pid, .notes and .status tell of it."""
    guest.sh(f"""
        (tt record {arguments} 2>/tmp/{label}.notes & echo $! >/tmp/{label}.pid; wait $!
         echo $? >/tmp/{label}.end; mv /tmp/{label}.end /tmp/{label}.status) >/dev/null 2>&1 &
        {until(f"grep -qs 'recording until' /tmp/{label}.notes || [ -e /tmp/{label}.status ]")}
        ! cat /tmp/{label}.status 2>/dev/null || {{ cat /tmp/{label}.notes; exit 1; }}""")


def end_recording(guest, label, signal="TERM"):
    """Returns its status and its notes. Without a signal, it must end by itself."""
    status, notes = guest.sh(f"""
        [ -z "{signal or ''}" ] || kill -{signal} $(cat /tmp/{label}.pid)
        {until(f"[ -e /tmp/{label}.status ]")}
        cat /tmp/{label}.status /tmp/{label}.notes; rm /tmp/{label}.status /tmp/{label}.notes
        """).split("\n", 1)
    return int(status), notes


def client_script(words, cpu=0):
    """A script that has tt_client do "CONTEXT ACTION [ARGUMENT]", and prints the result."""
    do = "/sys/module/tt_client/parameters/do"
    return f"taskset -pc {cpu} $$ >/dev/null; printf '%s\\n' {shlex.quote(words)} >{do}; cat {do}"


def client(guest, words, cpu=0):
    return guest.sh(client_script(words, cpu))


def load(guest, **parameters):
    guest.insmod("timetrace", **parameters)
    guest.insmod("tt_client")


def until(condition):
    """A script that waits for another to succeed."""
    return f"until {condition}; do usleep 20000; done"


def wait_for_dumps(guest):
    guest.sh(f"while grep -q -e ': pending' -e 'readers: [1-9]' {CTL}; do sleep 0.1; done")

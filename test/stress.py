# SPDX-License-Identifier: GPL-2.0
"""Run writers against looping readers or other recordings, and account for every event."""

import subprocess
from collections import Counter
from contextlib import contextmanager

from lab import KERNELS, build
from lab.build import host_tt
from traces import CTL, Trace, end_recording, recordings, start_recording, until

COUNTS = ("shown", "overwritten", "trimmed", "dropped", "torn")
CONTEXTS = ("task", "softirq", "timer", "nmi", "probe")
PARAMETERS = "/sys/module/tt_stress/parameters"


@contextmanager
def stream_checker(totals, stdin=subprocess.PIPE):
    """tt print and stress_reader, on the host. Yields tt; at the end, fills in the totals."""
    reader = next(program for program in build.programs(KERNELS["x86_64-6.12"])
                  if program.name == "stress_reader")
    with subprocess.Popen([host_tt(), "print", "-"], stdin=stdin, stdout=subprocess.PIPE) as tt, \
            subprocess.Popen([reader], stdin=tt.stdout, stdout=subprocess.PIPE) as checker:
        tt.stdout.close()
        try:
            yield tt
        except BaseException:
            tt.kill()
            raise
        line = checker.communicate()[0]
    assert (tt.returncode, checker.returncode) == (0, 0)
    totals.update(zip(COUNTS + CONTEXTS, map(int, line.split()[3:]), strict=True))


def check_stream(data):
    totals = {}
    with stream_checker(totals) as tt, tt.stdin:
        tt.stdin.write(data)
    return totals


class Stress:
    def __init__(self, guest, readers=3, pause_us=60000):
        self.guest = guest
        self.offered = 0
        self.overlaps = 0
        self.traces = {}
        self.jobs = []
        guest.sh("rm -f /tmp/stop; : >/tmp/errors")
        for _ in range(readers):
            self.start(f"stress_reader /tmp/stop {pause_us} >>/tmp/reads")

    def start(self, command):
        """Run a command in the background; it must end well, soon after /tmp/stop appears."""
        done = f"/tmp/done{len(self.jobs)}"
        self.jobs.append(done)
        self.guest.sh(f"( (set -e; {command}) || echo 'failed: {done}' >&2; touch {done} ) "
                      ">/dev/null 2>>/tmp/errors &")

    def offered_by_client(self):
        return int(self.guest.sh(f"cat {PARAMETERS}/offered"))

    def unload_client(self):
        self.guest.sh(f"echo 0 >{PARAMETERS}/running")
        self.offered += self.offered_by_client()
        self.guest.rmmod("tt_stress")

    def totals(self):
        """The counts of the traces read so far, each trace once."""
        assert self.guest.sh("cat /tmp/errors") == ""
        reads = {}
        self.overlaps = 0
        for line in self.guest.sh("touch /tmp/reads; cat /tmp/reads").splitlines():
            since, now, *rest = map(int, line.split())
            self.overlaps += (since, now) in reads
            assert reads.setdefault((since, now), rest) == rest, "overlapping readers differ"
        # A freeze may cancel a read. Then the last read of a trace is the one that emptied it.
        self.traces = {since: rest for (since, _), rest in sorted(reads.items())}
        totals = Counter()
        for _hash, *numbers in self.traces.values():
            totals.update(dict(zip(COUNTS + CONTEXTS, numbers)))
        return totals

    def finish(self):
        """Stop everything, read what is left, and return the totals."""
        self.guest.sh("touch /tmp/stop; for job in " + " ".join(self.jobs) +
                      "; do until [ -e $job ]; do sleep 0.1; done; done")
        self.unload_client()
        # The drops during one read belong to the next.
        self.guest.sh("for _ in 1 2; do stress_reader /tmp/stop 1; done >>/tmp/reads")
        return self.totals()


WORK = "-p 'p:work pt_work n=$arg1:u32'"
ENDLESS = "2>/tmp/notes & " + until("grep -qs 'recording until' /tmp/notes") + "; rm /tmp/notes"
OTHERS = [
    f"tt record {WORK} -o /tmp/other -- usleep 20000",
    "tt save flight -o /tmp/copy & tt save flight -o /tmp/other; wait $!",
    f"tt record {WORK} -b 64 --stream -o /tmp/other {ENDLESS}; kill -KILL $!; ! wait $!",
    "for state in 0 1; do echo $state >/sys/devices/system/cpu/cpu1/online; done",
    "tt record -p 'r:pt_work do freeze' -o /tmp/other",
    f"tt record --name second {WORK} {ENDLESS}; tt save second -o /tmp/other; kill $!; wait $!",
    f"echo freeze >{CTL}; cat /proc/timetrace; tt hist pt_work -- usleep 20000",
    f"tt record {WORK} -o /tmp/other & usleep $((RANDOM * 10)); kill -KILL $!; ! wait $!",
    "tt save flight -o /tmp/other & usleep $RANDOM; kill -KILL $! || :; wait $! || :",
]


def flight_among_others(guest, count):
    """A named recording gets numbered events, while so many other things are done.

    Every copy must have the newest ones without a hole, and count all the older. Returns how many.
    """
    def check(text):
        trace = Trace(text)
        numbers = [int(m.rpartition("=")[2]) for m in trace.messages if m.startswith("work ")]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
        assert trace.counts["torn"] == trace.counts["missed"] == 0
        assert sum(trace.counts[n] for n in COUNTS[:3]) == numbers[-1] + marks, trace.counts
        return numbers[-1]

    start_recording(guest, "flight", f"--name flight -b 1024 {WORK} -o /tmp/flight")
    guest.sh(f"""
        (n=1; until [ -e /tmp/stop ]; do
            echo count $n $((n + 49)) >/proc/probe_target; n=$((n + 50)); usleep 30000
         done; echo $((n - 1)) >/tmp/count; mv /tmp/count /tmp/offered) >/dev/null 2>&1 &
        {until("tt save flight -o - 2>&1 | grep -q 'work '")}""")
    marks = 0
    for n in range(count):
        script = OTHERS[n % len(OTHERS)]
        guest.sh(f"set -e; {script}")
        marks += "echo freeze" in script
        if "/tmp/copy" in script:
            check(guest.get("/tmp/copy").decode())
    offered = int(guest.sh(f"touch /tmp/stop; {until('[ -e /tmp/offered ]')}; cat /tmp/offered"))
    assert end_recording(guest, "flight")[0] == 0 and recordings(guest) == []
    marks += 1      # that of its own end
    assert check(guest.get("/tmp/flight").decode()) == offered
    return offered

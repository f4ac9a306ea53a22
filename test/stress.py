# SPDX-License-Identifier: GPL-2.0
"""Run tt_stress against looping readers, and account for every event."""

import subprocess
from collections import Counter
from contextlib import contextmanager

from lab import KERNELS, build
from lab.build import host_tt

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

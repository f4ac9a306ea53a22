#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Native time and peak memory of the reports and the Perfetto export, beside those of tt print.

The trace is recorded once, in a guest, and is then kept in the lab's cache.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lab import KERNELS, boot
from lab.build import host_tt
from lab.cache import cached

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"
RECORD = "tt record --stream -e sched,irq,syscalls -p 'r:vfs_read $retval' -p r:ksys_read"
BYTES_PER_EVENT = 60
MAX_MB = 500
# The most CPU time that each may take, as a multiple of that of tt print.
ROWS = [(2, ["ttreport", "summary"]), (2, ["ttreport", "spans"]),
        (3, ["ttreport", "explain", "--call", "vfs_read"]),
        (3, ["ttreport", "intervals", "sys_enter", "sys_exit"]),
        (3, ["ttreport", "intervals", r"sched_waking .* arg_pid=(\d+)",
             r"sched_switch .* next_pid=(\d+)"]),
        (3, ["ttreport", "explain", "--between", "sys_enter.*call=write", "sys_exit.*call=write"]),
        (8, ["ttmerge", "--format", "json"])]
WORKLOAD = """
job() { while [ ! -e /tmp/stop ]; do eval "$1"; done >/dev/null 2>&1 & }
job 'dd if=/dev/zero bs=4096 count=3000 | cat | wc -c'
job 'dd if=/dev/urandom bs=64 count=2000 | md5sum'
job 'find /sys/devices/system | xargs stat'
job 'cat /proc/stat /proc/meminfo | sort; usleep 5000'
job 'seq 300 | while read -r line; do echo $line; done'
while [ $(stat -c %s /run/trace) -lt $1 ]; do usleep 200000; done
touch /tmp/stop
wait
"""


def record(events: int, directory: Path) -> None:
    """The guest hands the file over as the first bytes of a disk."""
    path, size = directory / "trace.bin", events * BYTES_PER_EVENT
    path.touch()
    os.truncate(path, 2 * size + (64 << 20))
    with boot(KERNELS["x86_64-6.12"], cpus=2, memory=4096, harsh=False, disk=path,
              product_only=True) as guest:
        guest.insmod("timetrace", events_per_cpu=1 << 22)
        guest.put("/tmp/workload", WORKLOAD)
        guest.sh(f"{RECORD} -o /run/trace -- sh /tmp/workload {size}", timeout=3600)
        size = int(guest.sh("cat /run/trace >/dev/vda; sync; stat -c %s /run/trace", timeout=900))
    os.truncate(path, size)


class Run(NamedTuple):
    seconds: float      # of CPU time, with that of its children
    megabytes: float    # the peak of any one process
    numbers: object     # of a report


def measure(command: Sequence[object], keep: bool = False) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(list(map(str, command)), stderr=errors,
                                 stdout=out if keep else subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        out.seek(0)
        errors.seek(0)
        if status:
            sys.exit(errors.read())
        numbers = json.load(out) | {"notes": None} if keep else None
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, numbers)


def write_texts(trace: Path, whole: Path, halves: list[Path]) -> None:
    """The trace as text; and as two files, with the events of the even and of the odd CPUs."""
    with whole.open("w") as file:
        subprocess.run(["tt", "print", trace], stdout=file, check=True)
    with whole.open() as lines, halves[0].open("w") as even, halves[1].open("w") as odd:
        for line in lines:
            if line[0].isdigit():
                (odd if int(line[line.index("]") - 1]) % 2 else even).write(line)
            elif line.startswith(("cpu_khz", "# timetrace", "# clock")):
                even.write(line)
                odd.write(line)
            elif not line.startswith("# events"):
                even.write(line)


def compare(trace: Path, inputs: dict[str, list[Path]], word: str, rounds: int) -> bool:
    """Each round times tt print anew, since the machine's other work changes."""
    met, printing = True, partial(measure, ["tt", "print", trace])
    print(f"{'input':12} {'CPU s':>6} {'tt print':>8} {'ratio':>6} {'limit':>5} {'MB':>4}  command")
    for limit, args in (row for row in ROWS if word in " ".join(row[1])):
        is_report, answers = args[0] == "ttreport", []
        for name, files in inputs.items():
            command = [sys.executable, SCRIPTS / f"{args[0]}.py", *args[1:],
                       *["--json"] * is_report, *files]
            is_binary = files == [trace]
            pairs = [(printing(), measure(command, is_report))
                     for _ in range(rounds if is_binary else 1)]
            printed, seconds = (min(run.seconds for run in runs) for runs in zip(*pairs))
            megabytes = max(run.megabytes for _, run in pairs)
            answers.append(pairs[0][1].numbers)
            met &= megabytes < MAX_MB and (seconds <= limit * printed or not is_binary)
            print(f"{name:12} {seconds:6.2f} {printed:8.2f} {seconds / printed:6.2f} "
                  f"{limit if is_binary else '':5} {megabytes:4.0f}  {shlex.join(args)}",
                  flush=True)
        if any(answer != answers[0] for answer in answers):
            sys.exit(f"{shlex.join(args)}: the inputs give different answers")
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10**7, help="at least so many")
    parser.add_argument("--only", metavar="WORD", default="", help="the commands with this word")
    parser.add_argument("--binary", action="store_true", help="leave out the text inputs")
    parser.add_argument("--rounds", type=int, default=3, help="on the binary; the best counts")
    args = parser.parse_args()
    trace = cached(f"traces/busy-{args.events}", partial(record, args.events)) / "trace.bin"
    os.environ["PATH"] = f"{host_tt().parent}:{os.environ['PATH']}"
    counts = subprocess.check_output(["sh", "-c", 'tt print "$0" | tail -1', trace], text=True)
    print(f"{RECORD}\n{counts}", end="")
    if int(counts.split()[2].removeprefix("shown=")) < args.events or "overwritten=0" not in counts:
        sys.exit(f"the recording is not whole; remove {trace.parent} and try again")
    with tempfile.TemporaryDirectory() as directory:
        # As in an installation, the scripts are compiled once.
        os.environ["PYTHONPYCACHEPREFIX"] = directory
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        inputs = {"binary": [trace]}
        if not args.binary:
            whole, *halves = (Path(directory, f"{name}.tt") for name in ("whole", "even", "odd"))
            write_texts(trace, whole, halves)
            inputs |= {"text": [whole], "two texts": halves}
        met = compare(trace, inputs, args.only, args.rounds)
    print(f"Limits (the ratios on the binary, and under {MAX_MB} MB):", "met" if met else "MISSED")


if __name__ == "__main__":
    main()

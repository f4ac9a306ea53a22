#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""ttmerge's time beside a plain loop that prints the same text, and its memory.  Native time."""

import argparse
import hashlib
import os
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

TTMERGE = [sys.executable, str(Path(__file__).resolve().parent.parent / "scripts" / "ttmerge.py")]
MAX_RATIO, MAX_MB = 1.5, 100

# What a user would write instead: one regular expression a line, and no checks.
PLAIN_LOOP = [sys.executable, "-c", r'''
import re, sys
def main():
    match, write = re.compile(r"(\d+) \[C(\d+)\] (.*)").match, sys.stdout.write
    with open(sys.argv[1]) as file:
        per_us = int(file.readline().split()[1]) / 1000
        first = None
        for line in file:
            event = match(line)
            if not event:
                continue
            ticks = int(event[1])
            if first is None:
                first = previous = ticks
                write("%9.3f us (+%8.3f us) [C00] First event has timestamp %d (cpu_ghz %.15f)\n"
                      % (0, 0, ticks, per_us / 1000))
            write("%9.3f us (+%8.3f us) [C%02d] %s\n" % (
                (ticks - first) / per_us, (ticks - previous) / per_us, int(event[2]), event[3]))
            previous = ticks
main()
''']


class Run(NamedTuple):
    seconds: float
    megabytes: float
    digest: bytes


def write_traces(paths: list[Path], events: int) -> None:
    """Deal the same events out among the files, however many those are."""
    chance = random.Random(1)
    gaps = [chance.randrange(1, 3000) for _ in range(1009)]
    files = [path.open("w") for path in paths]
    for file in files:
        file.write("cpu_khz: 2500000\n# timetrace: version=1 host=bench hz=2500000000\n")
    ticks = 10**13
    for n in range(events):
        ticks += gaps[n % 1009]
        files[n % len(files)].write(
            f"{ticks} [C{n % 16:02d}] sent packet {n} to port {n % 4001}, flags {n % 65521:#x}\n")
    for file in files:
        file.close()


def measure(command: list[str], stdin: Path = Path(os.devnull)) -> Run:
    """Processor time, which other work on the machine disturbs less than elapsed time."""
    digest = hashlib.sha1()
    # Python's output is block-buffered unless the environment says otherwise.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"}
    with stdin.open() as source, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=errors,
                                 env=environment)
        assert child.stdout
        while piece := child.stdout.read(1 << 20):
            digest.update(piece)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, digest.digest())


def compare(events: int, rounds: int, every_way: bool) -> bool:
    with tempfile.TemporaryDirectory() as directory:
        whole, *parts = (Path(directory, f"{n}.tt") for n in range(5))
        write_traces([whole], events)
        ways = {"plain loop": partial(measure, [*PLAIN_LOOP, str(whole)]),
                "ttmerge, one file": partial(measure, [*TTMERGE, str(whole)])}
        if every_way:
            write_traces(parts, events)
            ways["ttmerge, standard input"] = partial(measure, [*TTMERGE, "-"], whole)
            ways["ttmerge, four files"] = partial(measure, [*TTMERGE, *map(str, parts)])
        results = [{name: way() for name, way in ways.items()} for _ in range(rounds)]
    plain, met = min(result["plain loop"] for result in results), True
    for name in ways:
        best = min(result[name] for result in results)
        megabytes = max(result[name].megabytes for result in results)
        if any(result[name].digest != plain.digest for result in results):
            sys.exit(f"{name}: the text differs from the plain loop's")
        ratio = best.seconds / plain.seconds
        print(f"{name:24} {events:11,} {best.seconds:8.2f} {ratio:6.2f} {megabytes:8.0f}",
              flush=True)
        met = met and ratio <= MAX_RATIO and megabytes < MAX_MB
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000_000,
                        help="in the long run, at 70 bytes of temporary file each")
    events = parser.parse_args().events
    print(f"ttmerge to text: native processor time, Python {sys.version.split()[0]}")
    print(f"{'':24} {'events':>11} {'seconds':>8} {'ratio':>6} {'peak MB':>8}")
    met = [compare(events // 10, rounds=3, every_way=True),
           compare(events, rounds=1, every_way=False)]
    print(f"Limits ({MAX_RATIO} times the plain loop, under {MAX_MB} MB):",
          "met" if all(met) else "MISSED")


if __name__ == "__main__":
    main()

#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Native time and peak memory of each of ttreport's verbs, on ten million made-up events.

Usage: ttreport_speed.py [EVENTS [WORD]], where WORD picks some rows.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

TTREPORT = Path(__file__).resolve().parents[1] / "scripts" / "ttreport.py"
HEADER = "cpu_khz: 1000000\n"
STACK = 0xffffc90000013f00
TASKS = 50
KEYED = [r"request (\d+) queued", r"request (\d+) done"]
ROWS = [("mixed", ["summary"]), ("mixed", ["spans"]), ("calls", ["spans"]),
        ("mixed", ["intervals", "queued", "done"]), ("mixed", ["intervals", *KEYED]),
        ("mixed", ["explain", "--call", "fn_0"]), ("mixed", ["explain", "--between", *KEYED]),
        ("half", ["compare", "half"]), ("calls", ["intervals", "fn_", "fn_"])]


def requests(only_calls: bool) -> Iterator[str]:
    """A task is woken, gets a CPU, and serves a request with seven calls and an interrupt."""
    chance, now = random.Random(1), 10**12
    for n in count(1):
        pid, cpu, starts = 100 + n % TASKS, n % 4, [0] * 3
        names = 'prev_comm="%s" prev_pid=%d prev_state=\'%s\' next_comm="%s" next_pid=%d'
        before = [f'sched_waking pid=0 comm="server" arg_pid={pid} prio=120 target_cpu={cpu}',
                  "sched_switch pid=0 " + names % ("swapper", 0, "R", "server", pid),
                  f"request {n} queued pid={pid}", f"local_timer_entry pid={pid} vector=236",
                  f"local_timer_exit pid={pid} vector=236"]
        after = [f"request {n} done pid={pid}",
                 f"sched_switch pid={pid} " + names % ("server", pid, "S", "swapper", 0)]
        depths = 2, 2, 1, 2, 2, 1, 0
        steps: list[int | str] = [*depths] if only_calls else [*before, *depths, *after]
        for step in steps:
            starts = [start or now + depth + 1 for depth, start in enumerate(starts)]
            now += chance.randrange(100, 3000)
            if isinstance(step, int):
                text = (f"fn_{step and step * 20 + chance.randrange(20)} pid={pid} "
                        f"dur={now - starts[step]} sp={STACK - 64 * step:#x} ret={n % 4096}")
                starts[step:] = [0] * (3 - step)
            else:
                text, starts = step, starts if "timer" in step else [0] * 3
            yield f"{now} [C{cpu:02d}] {text}\n"


def write(path: Path, events: int) -> None:
    with open(path, "w") as file:
        file.write(HEADER)
        file.writelines(islice(requests(path.name == "calls"),
                               events // 2 if path.name == "half" else events))
        file.writelines(f"# cost: name=fn_{n} hits=1 missed=0 hit_ps=50000 inside_ps=20000\n"
                        for n in range(60))


def main(events: int, word: str) -> None:
    print(f"{events} events\n{'CPU s':>6} {'wall s':>6} {'MB':>5}  trace  report")
    with tempfile.TemporaryDirectory() as directory:
        for trace, args in ROWS:
            if word not in " ".join([trace, *args]):
                continue
            if not (path := Path(directory, trace)).exists():
                write(path, events)
            start = time.monotonic()
            child = subprocess.Popen([TTREPORT, *args, trace], cwd=directory,
                                     stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise SystemExit(f"ttreport {' '.join(args)} failed")
            print(f"{usage.ru_utime + usage.ru_stime:6.1f} {time.monotonic() - start:6.1f} "
                  f"{usage.ru_maxrss * 1024 // 10**6:5}  {trace}  {' '.join(args)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10**7, sys.argv[2] if sys.argv[2:] else "")

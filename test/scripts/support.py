# SPDX-License-Identifier: GPL-2.0
"""Run the two commands as a user does, and make traces for them."""

import os
import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
SCRIPTS = CHECKOUT / "scripts"
FIXTURES = CHECKOUT / "test" / "fixtures"
# test/install/test_versions.py runs the commands on other Pythons.
PYTHON = os.environ.get("SCRIPTS_PYTHON", sys.executable)


def command(script, *args):
    # Without site packages, ttmerge shows that it needs only the standard library, but for JSON.
    return [PYTHON, *["-S"] * (script == "ttmerge" and "json" not in args),
            str(SCRIPTS / f"{script}.py"), *map(str, args)]


def run(script, *args, status=0, stdin=""):
    result = subprocess.run(command(script, *args), capture_output=True,
                            input=stdin.encode() if isinstance(stdin, str) else stdin)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def ttmerge(*args, **keywords):
    return run("ttmerge", *args, **keywords)


def ttreport(*args, **keywords):
    return run("ttreport", *args, **keywords)


def events_of(raw):
    return [(int(ticks), int(cpu), text)
            for ticks, cpu, text in re.findall(r"^(-?\d+) \[C(\d+)\] (.*)$", raw, re.M)]


def merged(*args, **keywords):
    """The merged events, and what was said on standard error."""
    result = ttmerge("--format", "raw", *args, **keywords)
    return events_of(result.stdout), result.stderr


def refusal(*args, script="ttmerge", status=1, **keywords):
    result = run(script, *args, status=status, **keywords)
    assert result.stdout == ""
    return result.stderr


def event_lines(events):
    return "".join(f"{ticks} [C{cpu:02d}] {text}\n" for ticks, cpu, text in events)


def trace(events, hz=10**9, host="db1", clocks=(), **counts):
    """Format version 1."""
    def fields(values):
        return " ".join(f"{key}={value}" for key, value in values.items())

    counts = dict(shown=len(events), overwritten=0, trimmed=0, dropped=0, torn=0, missed=0) | counts
    return (f"cpu_khz: {hz // 1000}\n"
            f"# timetrace: version=1 host={host} arch=ppc64le kernel=6.12.0 cpus=2 hz={hz}\n"
            + "".join(f"# clock: {fields(reading)}\n" for reading in clocks)
            + f"# events: {fields(counts)}\n" + event_lines(events))


def timeline_of(messages, cpus=1):
    """For calling the scripts' parts, once SCRIPTS is on the path.  A message's time is 0."""
    from timetrace.align import Wishes, align
    from timetrace.model import Trace
    from timetrace.timeline import Selection, Timeline
    held = Trace("held", hz=10**9)
    held.hold([(0, n % cpus, message) for n, message in enumerate(messages)])
    return Timeline(align([held], Wishes()), Selection())


def save(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def table(report, heading):
    """The rows under a heading of a text report, as (figures, last column)."""
    paragraphs = report.split("\n\n")
    index = next(n for n, text in enumerate(paragraphs) if text.startswith(heading))
    header, *rows = paragraphs[index + 1].splitlines()
    last = header.rindex("  ") + 2
    return [(re.split(r"\s{2,}", row[:last].strip()), row[last:]) for row in rows]

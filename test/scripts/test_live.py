# SPDX-License-Identifier: GPL-2.0
"""The module's trace may be the only copy.  It is emptied only when all of it is in a file."""

import os
import subprocess
from pathlib import Path

import pytest

from scripts import proc_stand_in
from scripts.support import PYTHON, SCRIPTS, events_of, merged, save, trace, ttmerge

TEXT = trace([(n, n % 2, f"event {n}") for n in range(1, 9000)], torn=1)
ADVICE = '"echo clear >proc_ctl"'


def live(args, text=TEXT, shell='"$@"', exists=True):
    save("trace", text)
    if exists:
        save("proc", "")
    return subprocess.run(["sh", "-c", shell, "sh", PYTHON, proc_stand_in.__file__, SCRIPTS,
                           *args.split()], stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_without_the_module():
    assert "load the timetrace module" in live("ttmerge", exists=False).stderr


@pytest.mark.parametrize("args, shell, status", [
    ("ttmerge -g TYPO -o m.txt", '"$@"', 0), ("ttmerge -f raw --cpu 0 -o m.tt", '"$@"', 0),
    ("ttmerge -f raw --since 1 -o m.tt", '"$@"', 0), ("ttmerge -o m.txt", '"$@"', 0),
    ("ttmerge -f raw", '"$@" | head -1', 0), ("ttmerge -f raw -o /dev/null", '"$@"', 0),
    ("ttmerge -f raw --offset proc=1 -o m.tt", '"$@"', 0), ("ttmerge -", '"$@" <proc', 0),
    ("ttmerge -f raw -o /dev/full", '"$@"', 1), ("ttmerge -f raw -o missing/m.tt", '"$@"', 1),
    ("ttmerge -f json -o m.json", 'ulimit -f 1000; "$@"', 1),
    ("ttreport summary ./proc", '"$@"', 0), ("ttreport spans", '"$@"', 1)])
def test_trace_stays_unless_it_is_saved_whole(args, shell, status):
    result = live(args, shell=shell)
    assert result.returncode == status and "Traceback" not in result.stderr
    assert os.path.exists("trace") and ADVICE in result.stderr
    assert ("no event is selected" in result.stderr) == ("TYPO" in args)


@pytest.mark.parametrize("form", ["raw", "csv", "json"])
def test_trace_is_emptied_once_it_is_saved(form):
    result = live(f"ttmerge -f {form} -o saved")
    assert result.returncode == 0 and not os.path.exists("trace") and ADVICE not in result.stderr
    assert ttmerge("saved", "-f", "raw").stdout == TEXT


def test_trace_with_a_line_that_was_not_understood_stays():
    assert ADVICE in live("ttmerge -f raw -o saved", TEXT + "? [C00] new\n").stderr
    assert os.path.exists("trace") and merged("saved")[0] == events_of(TEXT)


@pytest.mark.parametrize("size", [2**20 - 1, 2**20, 2**20 + 1, 2**21 - 1])
def test_trace_that_ends_with_a_read(size):
    text = "cpu_khz: 1000\n" + f"1 [C00] {'x' * 991}\n" * (size // 1000 - 1)
    text += f"2 [C00] {'y' * (size - len(text) - 9)}\n"
    assert events_of(live("ttmerge -f raw", text).stdout) == events_of(text)
    assert Path("trace").stat().st_size == size

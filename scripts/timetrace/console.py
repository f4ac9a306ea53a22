# SPDX-License-Identifier: GPL-2.0
"""Standard error: notes, progress, and how a command ends."""
from __future__ import annotations

import gc
import os
import signal
import sys
import time
from collections.abc import Callable

from .model import TraceError

_CLEAR_LINE = "\r\x1b[K"


def _clear_progress() -> None:
    if Progress.visible:
        Progress.visible = False
        print(end=_CLEAR_LINE, file=sys.stderr, flush=True)


# Everything said so far, so that a saved report carries its caveats with it.
notes: list[str] = []


def note(text: str) -> None:
    if text in notes:
        return
    notes.append(text)
    _clear_progress()
    print(f"{os.path.basename(sys.argv[0])}: {text}", file=sys.stderr)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def duration(ns: float) -> str:
    """A time in the unit that suits its size."""
    for unit, size in ("s", 1e9), ("ms", 1e6), ("us", 1e3):
        if abs(ns) >= size:
            return f"{ns / size:.3f} {unit}"
    return f"{ns:.0f} ns"


class Progress:
    """On a terminal, how far long work has got: a percentage of `total`, or else megabytes."""

    visible = False
    _due = time.monotonic() + 0.5

    def __init__(self, what: str, total: int = 0) -> None:
        self._what, self._total = what, total
        self._wanted = sys.stderr.isatty()

    def show(self, done: int) -> None:
        if self._wanted and time.monotonic() >= Progress._due:
            Progress._due, Progress.visible = time.monotonic() + 0.2, True
            amount = f"{100 * done // self._total}%" if self._total else f"{done // 10**6} MB"
            print(end=f"{_CLEAR_LINE}{self._what}: {amount}", file=sys.stderr, flush=True)

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        _clear_progress()


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def run(command: Callable[[], None]) -> int:
    """Run a command, and return its exit status.  No mistake of the user's shows a traceback."""
    # Events hold no cycles, and searching millions of tuples for them is slow.
    gc.disable()
    # Unwind, so that temporary files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        command()
    except BrokenPipeError:
        pass
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (TraceError, OSError) as error:
        note(describe(error))
        return 1
    return 0

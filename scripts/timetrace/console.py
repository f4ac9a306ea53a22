# SPDX-License-Identifier: GPL-2.0
"""Standard error: notes, progress, and how a command ends."""
from __future__ import annotations

import gc
import os
import re
import signal
import sys
import time
from collections.abc import Callable

from .model import TraceError

_CLEAR_LINE = "\r\x1b[K"
# The control characters, and those that break a line or change its direction.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_NAMES_SHOWN = 3


def printable(text: str, keep: str = "\t\n") -> str:
    """Escape the characters that a terminal or a reader of lines would obey, but for `keep`."""
    def escape(match: re.Match[str]) -> str:
        code = ord(match[0])
        return match[0] if match[0] in keep else ("\\x%02x" if code < 256 else "\\u%04x") % code

    return _CONTROL.sub(escape, text)


def one_line(text: str) -> str:
    return printable(text, keep="")


def _clear_progress() -> None:
    if Progress.visible:
        Progress.visible = False
        print(end=_CLEAR_LINE, file=sys.stderr, flush=True)


# Everything said so far, in order, so that a saved report carries its caveats with it.
notes: dict[str, None] = {}
# The notes about inputs that are still to be printed: each text, with the inputs' names.
_held: dict[str, dict[str, None]] = {}


def _say(text: str) -> None:
    text = printable(text)
    if text not in notes:
        notes[text] = None
        _clear_progress()
        print(f"{os.path.basename(sys.argv[0])}: {text}", file=sys.stderr)


def note(text: str, about: str = "") -> None:
    """Tell the user.  A note `about` an input is held, so that many inputs can share one line."""
    if about:
        _held.setdefault(text, {})[about] = None
    else:
        release_notes()
        _say(text)


def release_notes() -> None:
    for text, inputs in _held.items():
        names = list(inputs)
        if len(names) > _NAMES_SHOWN:
            names = [f"{', '.join(names[:_NAMES_SHOWN])} and {len(names) - _NAMES_SHOWN} more"]
        for name in names:
            _say(f"{name}: {text}")
    _held.clear()


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def duration(ns: float) -> str:
    """A time in the unit that suits its size."""
    # The unit is chosen after rounding, or 999,999.7 ns would be 1000.000 us.
    for unit, size, digits in ("ns", 1, 0), ("us", 1e3, 3), ("ms", 1e6, 3):
        if abs(rounded := round(ns / size, digits)) < 1000:
            return f"{rounded + 0.0:.{digits}f} {unit}"     # adding 0 takes the sign off -0
    return f"{ns / 1e9:.3f} s"


def exact_time(ns: float) -> str:
    """As duration(), but with all the digits, for a place on an axis or in a trace."""
    return next((f"{ns / size:.15g} {unit}" for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3))
                 if abs(ns) >= size), f"{ns:.6g} ns")


def beginning(ns: int) -> str:
    """Of a case, on an axis that starts at the first event."""
    return (f"beginning at {exact_time(ns)}" if ns >= 0
            else f"beginning {exact_time(-ns)} before the first event")


class Progress:
    """On a terminal, how far long work has got: a percentage of `total`, or else megabytes."""

    visible = False
    _due = time.monotonic() + 0.5

    def __init__(self, what: str, total: int = 0) -> None:
        self._what, self._total = one_line(what), total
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
        return f"{one_line(str(error.filename))}: " * bool(error.filename) + error.strerror
    return str(error)


def run(command: Callable[[], None]) -> int:
    """Run a command, and return its exit status.  No mistake of the user's shows a traceback."""
    if sys.stderr is None:      # closed; print() would send the notes to standard output
        sys.stderr = open(os.devnull, "w")
    # Events hold no cycles, and searching millions of tuples for them is slow.
    gc.disable()
    # Unwind, so that temporary files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        command()
        return 0
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (TraceError, OSError) as error:
        failure = describe(error)
    except MemoryError:
        # The note has to wait until the exception, and the data that it holds, are freed.
        failure = "out of memory; select fewer events with --grep, --since or --until"
    except ImportError as error:
        failure = f"cannot load a library; is memory short? {str(error).strip().splitlines()[-1]}"
    note(failure)
    return 1

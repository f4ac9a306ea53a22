# SPDX-License-Identifier: GPL-2.0
"""The guest's console, and what in it means trouble."""

import re
from pathlib import Path


def _line_starting(*patterns: str) -> re.Pattern[str]:
    # Only at the start of a message: a trace that is dumped to the log may say anything.
    return re.compile(rf"^(?:\[[^]\n]*\])* ?(?:{'|'.join(patterns)}).*", re.M)


_OOPSES = ("Oops", "Internal error:", "general protection fault", "invalid opcode:")
_FATAL = ("Kernel panic", *_OOPSES, "BUG: K", "kernel BUG at", "Unable to handle kernel", "UBSAN:")

PANIC = _line_starting("Kernel panic")
OOPS = _line_starting(*_OOPSES)
FATAL = _line_starting(*_FATAL)
TROUBLE = _line_starting(
    *_FATAL, "BUG[: ]",
    "WARNING: (?!nvram corruption)",        # which pseries says of QEMU's blank NVRAM
    "watchdog: BUG", "INFO: task .* blocked", "INFO: trying to register non-static key",
    "rcu: INFO: .* stall")

# The taint flags W and L, and D and B, tell of trouble even when the console has been silenced.
REPORT_TAINTS = 1 << 9 | 1 << 14
TROUBLE_TAINTS = REPORT_TAINTS | 1 << 7 | 1 << 5


class Console:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._judged = 0        # bytes that have been checked for trouble, or excused

    def size(self) -> int:
        return self._file.stat().st_size

    def text(self, start: int = 0) -> str:
        return _decoded(self._read(start))

    def tail(self, lines: int = 150) -> str:
        return "\n".join(self.text().splitlines()[-lines:])

    def pending(self) -> str:
        """What has not been judged yet."""
        return self.text(self._judged)

    def take(self) -> str:
        """The whole lines that have not been judged yet, which from now on count as judged."""
        data = self._read(self._judged)
        data = data[:data.rfind(b"\n") + 1]
        self._judged += len(data)
        return _decoded(data)

    def _read(self, start: int) -> bytes:
        with self._file.open("rb") as file:
            file.seek(start)
            return file.read()


def _decoded(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r", "")

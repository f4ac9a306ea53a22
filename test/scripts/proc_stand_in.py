# SPDX-License-Identifier: GPL-2.0
"""A stand-in for /proc/timetrace.  test/guest/test_live_read.py holds it against the real one.

As a program, it runs a script with the file "proc" for /proc/timetrace, and the text of the file
"trace" in it.  If the module would have emptied the trace, it removes "trace".
"""

import errno
import os
import sys
from pathlib import Path

BUFFER = 32768 - 16
LINE_MAX = 4096


class TraceFile:
    """The reads and seeks of proc/trace.c."""

    def __init__(self, text):
        self._lines = text.splitlines(keepends=True)[::-1]
        self._buffer, self._pos = b"", 0
        self.finished = False

    def _fill(self):
        self._buffer, self._pos = b"", 0
        while self._lines and BUFFER - len(self._buffer) >= LINE_MAX:
            self._buffer += self._lines.pop()

    def read(self, count):
        done = b""
        while len(done) < count:
            if self._pos == len(self._buffer):
                if done and count < BUFFER:
                    break
                self._fill()
                if not self._buffer:
                    self.finished |= not done
                    break
            piece = self._buffer[self._pos:self._pos + count - len(done)]
            self._pos += len(piece)
            done += piece
        return done

    def lseek(self, distance, whence):
        if whence != os.SEEK_CUR or not -self._pos <= distance < 0:
            raise OSError(errno.ESPIPE, os.strerror(errno.ESPIPE))
        self._pos += distance


def main():
    scripts, script = sys.argv[1:3]
    del sys.argv[:2]
    sys.path.insert(0, scripts)
    import timetrace.inputs
    timetrace.inputs.PROC = "proc"
    file = TraceFile(Path("trace").read_bytes())

    def divert(name):
        real = getattr(os, name)
        setattr(os, name, lambda fd, *args: (
            getattr(file, name)(*args) if os.path.samestat(os.fstat(fd), os.stat("proc"))
            else real(fd, *args)))

    divert("read")
    divert("lseek")
    try:
        return __import__(script).main()
    finally:
        if file.finished:
            os.unlink("trace")


if __name__ == "__main__":
    sys.exit(main())

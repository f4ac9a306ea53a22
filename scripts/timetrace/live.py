# SPDX-License-Identifier: GPL-2.0
"""Reading the module's trace, which may be the only copy, without emptying it.

The module empties the trace when a file is closed on which a read has returned 0.  So that read is
left for the moment when all of the trace is saved.  See proc/trace.c.
"""
from __future__ import annotations

import errno
import os
from collections.abc import Iterator

from .console import note

_PIECE = 1 << 20


class LiveTrace:
    """The trace is frozen while this is open."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = os.open(path, os.O_RDONLY)
        self._emptied = False

    def pieces(self) -> Iterator[bytes]:
        """All the text.  Each read's last byte is given back, so the next read cannot be empty."""
        assert self._descriptor is not None
        known = 0
        while len(piece := os.read(self._descriptor, _PIECE)) > known:
            yield piece[known:]
            try:
                os.lseek(self._descriptor, -1, os.SEEK_CUR)
            except OSError as error:
                if error.errno != errno.ESPIPE:
                    raise
                return      # the module has found the end, and has dropped its buffer
            known = 1

    def empty(self) -> None:
        """Let the module forget the trace."""
        assert self._descriptor is not None
        while os.read(self._descriptor, _PIECE):
            pass
        self._emptied = True

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def finish(self) -> None:
        self.close()
        if not self._emptied:
            note(f"the trace is still in the kernel; \"ttmerge -f raw -o FILE\" saves and empties "
                 f"it, and \"echo clear >{self._path}_ctl\" discards it")

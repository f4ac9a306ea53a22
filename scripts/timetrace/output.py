# SPDX-License-Identifier: GPL-2.0
"""Where results go.  A file is never partial, and is private: traces have kernel addresses."""
from __future__ import annotations

import mmap
import os
import re
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from io import BufferedWriter
from typing import Union

from .model import TraceError

Bytes = Union[bytes, mmap.mmap]

_STANDARD = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}


def _descriptor(path: str) -> int | None:
    """The open file of ours that a path names."""
    match = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", path)
    return int(match[1]) if match else _STANDARD.get(path)


def is_file(path: str | None) -> bool:
    """Whether write() makes a file at this path, rather than write to a pipe or a device."""
    return path is not None and _descriptor(path) is None and (
        not os.path.lexists(path) or stat.S_ISREG(os.lstat(path).st_mode))


def _put(file: BufferedWriter, pieces: Iterable[str | Bytes]) -> None:
    for piece in pieces:
        file.write(piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece)


def _sync_directory(path: str) -> None:
    # One may be allowed to write there but not to look, and some file systems sync no directory.
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _replace(path: str, pieces: Iterable[str | Bytes]) -> None:
    directory = os.path.dirname(path) or "."
    try:
        descriptor, new = tempfile.mkstemp(prefix=".timetrace-", dir=directory)
    except OSError as error:
        raise TraceError(f"cannot write to {path}: {directory}: {error.strerror}") from error
    try:
        with open(descriptor, "wb") as file:
            _put(file, pieces)
            file.flush()
            os.fsync(descriptor)
        os.replace(new, path)
    except BaseException:
        os.unlink(new)
        raise
    _sync_directory(directory)


def _open_special(path: str) -> int:
    if (descriptor := _descriptor(path)) is not None:
        return os.dup(descriptor)
    if os.path.islink(path):
        raise TraceError(f"cannot write to {path}: it is a symbolic link; name the file itself")
    return os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NOCTTY)


def write(path: str | None, pieces: Iterable[str | Bytes]) -> None:
    """None is standard output.  An older file stays until the new one is safely on the disk."""
    try:
        if path and is_file(path):
            _replace(path, pieces)
        else:
            with open(_open_special("-" if path is None else path), "wb") as stream:
                _put(stream, pieces)
    except OSError as error:
        error.filename = error.filename or path
        raise

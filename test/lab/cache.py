# SPDX-License-Identifier: GPL-2.0
"""Work that is done once, safely when several checkouts and processes want it at the same time."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("TIMETRACE_CACHE") or _USER_CACHE / "timetrace").resolve()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other processes and threads from path. A holder that dies lets go."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's directory of that name, made by fill() if need be. It appears whole or not."""
    path = CACHE / name
    if not path.exists():
        with locked(path):
            if not path.exists():
                partial = Path(f"{path}.partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                fill(partial)
                partial.rename(path)
    return path


def digest(files: Iterable[Path], *settings: object) -> str:
    """A short name for the files' names and contents, and the settings."""
    state = [(file.name, file.read_bytes()) for file in files]
    return hashlib.sha256(repr((state, settings)).encode()).hexdigest()[:12]


def refresh(stamp: Path, version: str, make: Callable[[], None]) -> None:
    """Call make(), unless its last run succeeded and was for this version."""
    with locked(stamp):
        if not stamp.exists() or stamp.read_text() != version:
            stamp.unlink(missing_ok=True)
            make()
            stamp.write_text(version)

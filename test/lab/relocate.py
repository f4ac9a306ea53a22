# SPDX-License-Identifier: GPL-2.0
"""Make another Debian release's programs run where they were unpacked, without root or chroot."""

import os
from pathlib import Path

_WRAPPER = """#!/bin/sh
self=$(readlink -f "$0")
libraries=${{self%/*}}/{libraries}
exec "$libraries/{loader}" --library-path "$libraries" --argv0 "$self" "$self.elf" "$@"
"""


def relocate(root: Path, *directories: str) -> None:
    """Have each program in those directories start through root's own loader and libraries."""
    [loader] = root.glob("usr/lib/*/ld-linux-*.so.*")
    for file in [file for directory in directories for file in (root / directory).rglob("*")]:
        if _is_program(file):
            file.rename(f"{file}.elf")
            libraries = os.path.relpath(loader.parent, file.parent)
            file.write_text(_WRAPPER.format(libraries=libraries, loader=loader.name))
            file.chmod(0o755)


def _is_program(file: Path) -> bool:
    if file.is_symlink() or not file.is_file() or ".so" in file.suffixes:
        return False
    with file.open("rb") as contents:
        return contents.read(4) == b"\x7fELF" and os.access(file, os.X_OK)

# SPDX-License-Identifier: GPL-2.0
"""The host: its packages, its programs, and progress on its terminal."""

import functools
import itertools
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from .errors import LabError

LAB = Path(__file__).resolve().parent
CHECKOUT = LAB.parent.parent
BUILD = CHECKOUT / "build"
JOBS = len(os.sched_getaffinity(0))


def progress(message: str) -> None:
    print(f"lab: {message}", file=sys.stderr, flush=True)


@functools.cache
def need(*packages: str) -> None:
    """Install those of the Debian packages that the host lacks."""
    if subprocess.run([LAB / "need", *packages]).returncode:
        raise LabError(f"the host needs these packages: {' '.join(packages)}")


def run(*argv: str | Path, cwd: Path | None = None, env: Mapping[str, str] = {}) -> str:
    """Run a program and return its output. Its warnings go to our stderr."""
    # An enclosing make's options and variables are not meant for the builds that we start.
    inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
    with subprocess.Popen(argv, cwd=cwd, env={**inherited, "LC_ALL": "C", **env}, text=True,
                          errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        for minutes in itertools.count(1):
            try:
                output, warnings = process.communicate(timeout=60)
                break
            except subprocess.TimeoutExpired:
                progress(f"{argv[0]} has been at work for {minutes} min")
    if process.returncode:
        raise LabError(f"{shlex.join(map(str, argv))} failed:\n{output}{warnings}")
    sys.stderr.write(warnings)
    return output


@functools.cache
def debian_arch() -> str:
    return run("dpkg", "--print-architecture").strip()


def module_sources(*options: str) -> list[Path]:
    """The module's own files; with "--public", the headers that its clients need."""
    return [CHECKOUT / name for name in run(CHECKOUT / "list-sources", *options).split()]

# SPDX-License-Identifier: GPL-2.0
"""The host: its packages, its programs, and progress on its terminal."""

import functools
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from .errors import LabError

LAB = Path(__file__).resolve().parent
CHECKOUT = LAB.parent.parent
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
    done = subprocess.run(argv, cwd=cwd, env={**inherited, "LC_ALL": "C", **env}, text=True,
                          errors="replace", stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise LabError(f"{shlex.join(map(str, argv))} failed:\n{done.stdout}{done.stderr}")
    sys.stderr.write(done.stderr)
    return done.stdout


@functools.cache
def debian_arch() -> str:
    return run("dpkg", "--print-architecture").strip()

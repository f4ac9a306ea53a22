# SPDX-License-Identifier: GPL-2.0
"""Run many commands for the price of one start of Python and numpy.  Each gets a forked process."""

import json
import os
import subprocess
import sys
from pathlib import Path


def run_all(commands):
    """The standard output and standard error of each.  All must succeed."""
    from scripts.support import PYTHON, SCRIPTS
    subprocess.run([PYTHON, __file__, SCRIPTS, json.dumps(commands)], check=True,
                   env=dict(os.environ, OPENBLAS_NUM_THREADS="1"))
    return [(Path(f"{n}.1").read_text(), Path(f"{n}.2").read_text()) for n in range(len(commands))]


def main():
    sys.path.insert(0, sys.argv[1])
    for module in "ttmerge", "ttreport", *(f"timetrace.{name}" for name in (
            "perfetto", "report.causes.explain", "report.intervals")):
        __import__(module)
    for n, sys.argv in enumerate(json.loads(sys.argv[2])):
        if not os.fork():
            for descriptor in 1, 2:
                os.dup2(os.open(f"{n}.{descriptor}", os.O_WRONLY | os.O_CREAT), descriptor)
            os._exit(sys.modules[sys.argv[0]].main())
        if os.wait()[1]:
            sys.exit(f"{sys.argv}: {Path(f'{n}.2').read_text()}")


if __name__ == "__main__":
    main()

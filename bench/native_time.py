# SPDX-License-Identifier: GPL-2.0
"""What recording costs in real time, with the real record path compiled for user space."""

import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import native


def main() -> None:
    if platform.machine() != "x86_64":
        sys.exit('This benchmark needs an x86_64 host; "make bench-here" works on the others.')
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    print(f"Native time on {model}. Run it on an idle machine.", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        # As the kernel is built: at fixed addresses, and without vector registers in the loops.
        flags = ["-O2", "-fno-tree-vectorize", "-fno-pie", "-no-pie"]
        build = native.Build(Path(directory), native.X86, flags)
        subprocess.run([build.program(Path(__file__).with_name("native.c"))], check=True)


if __name__ == "__main__":
    main()

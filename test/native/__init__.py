# SPDX-License-Identifier: GPL-2.0
"""Compile the module's real recorder and reader into a native program, over kernel.h."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
SOURCES = [CHECKOUT / f"{name}.c" for name in
           ("timetrace", "ring/schema", "read/snapshot", "read/merge", "read/share",
            "output/format", "output/text")]

STEPPED = ["-DCONFIG_ARM64"]
X86 = ["-DCONFIG_X86", "-DCONFIG_X86_64"]


def compile_program(main: Path, directory: Path, flags: Sequence[str]) -> Path:
    """Build main in directory. The flags include one of the machines above."""
    include = directory / "include"
    for source in SOURCES + list(CHECKOUT.glob("**/*.h")):
        for name in re.findall(r"#include <((?:linux|asm)/.*)>", source.read_text()):
            (include / name).parent.mkdir(parents=True, exist_ok=True)
            (include / name).write_text(f'#include "{HERE}/kernel.h"\n')

    program = directory / main.stem
    subprocess.run(["gcc", "-std=gnu11", "-D_GNU_SOURCE", "-g", "-Wall", "-Werror",
                    "-fno-strict-aliasing", "-pthread", *flags, f"-I{include}",
                    "-iquote", HERE, "-iquote", CHECKOUT, "-o", program,
                    main, HERE / "kernel.c", *SOURCES], check=True)
    return program

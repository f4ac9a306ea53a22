# SPDX-License-Identifier: GPL-2.0
"""Compile the module's real sources into a native program, over kernel.h.

Only the kernel is imitated, and the wait for other CPUs' writers, which needs a scheduler.
timetrace.c is linked for the public calls. The linker drops what a program does not use, and with
it the calls into the upper layers.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent


def module_files(*patterns: str) -> list[Path]:
    return [file for pattern in patterns for file in sorted(CHECKOUT.glob(pattern))]


RECORDER = module_files("timetrace.c", "module/ring/*.c", "module/read/*.c", "module/output/text.c",
                        "module/output/reader.c", "common/decode/*.c", "common/read/*.c")
RECORDER.remove(CHECKOUT / "module/ring/quiesce.c")

# All of tt but its main(), as it is built without libbpf, libkdumpfile and elfutils.
TT_BTF_PARTS = [CHECKOUT / f"tools/names/{name}.c" for name in ("abi", "btf", "meaning", "value")]
TT_DW_PARTS = [CHECKOUT / f"tools/sample/{name}.c" for name in ("elf", "image", "rules")]
TT_DW_PARTS += [file for file in module_files("tools/program/*.c") if file.name != "absent.c"]
TT_PARTS = [file for file in module_files("tools/**/*.c", "common/parse/head.c",
                                          "common/parse/comparison.c", "common/parse/type.c",
                                          "common/parse/scan.c", "common/decode/*.c",
                                          "common/read/*.c")
            if file.name != "tt.c" and file not in TT_BTF_PARTS + TT_DW_PARTS
            and (file.parent.name != "recover" or file.name == "absent.c")]

# The two machines. Each has a header and a source file here.
STEPPED = "stepped"
X86 = "x86"
ARCHITECTURE = {STEPPED: "-DCONFIG_ARM64", X86: "-DCONFIG_X86_64"}


class Build:
    """The recorder, compiled once in a directory, and the programs that are linked with it."""

    def __init__(self, directory: Path, machine: str, flags: Sequence[str]) -> None:
        include = directory / "include"
        listed = subprocess.check_output([CHECKOUT / "list-sources"], text=True).split()
        # libc needs the real asm/unistd.h.
        for source in listed:
            for name in re.findall(r"#include <((?:linux|asm)/(?!unistd).*)>",
                                   (CHECKOUT / source).read_text()):
                (include / name).parent.mkdir(parents=True, exist_ok=True)
                (include / name).write_text(f'#include "{HERE}/kernel.h"\n')

        self.directory = directory
        self.gcc = ["gcc", "-std=gnu11", "-D_GNU_SOURCE", ARCHITECTURE[machine], "-g", "-Wall",
                    "-Werror", "-fno-strict-aliasing", "-ffunction-sections", "-pthread", *flags,
                    f"-I{include}", "-iquote", str(HERE), "-iquote", str(CHECKOUT),
                    "-iquote", str(CHECKOUT / "module")]
        self.recorder = directory / "recorder.o"
        subprocess.run([*self.gcc, "-r", "-nostdlib", "-o", self.recorder, *RECORDER,
                        HERE / "boot.c", HERE / "kernel.c", HERE / f"kernel_{machine}.c"],
                       check=True)

    def program(self, main: Path, *more: Path) -> Path:
        program = self.directory / main.stem
        subprocess.run([*self.gcc, "-Wl,--gc-sections", "-o", program, main, *more, self.recorder],
                       check=True)
        return program


def compile_like_tt(output: Path, flags: Sequence[str], sources: Sequence[Path]) -> Path:
    """Compile over tools/include and not kernel.h, with tt's dialect and warnings, as errors."""
    own = re.findall(r"(?<!\S)-(?:std=|W(?!l,)|D_)\S+", (CHECKOUT / "tools/Makefile").read_text())
    assert "-Wall" in own, "tools/Makefile no longer has tt's flags"
    subprocess.run(["gcc", *own, "-Werror", "-g", *flags, "-iquote", CHECKOUT,
                    f"-I{CHECKOUT}/tools/include", f"-I{CHECKOUT}/module", "-o", output, *sources],
                   check=True)
    return output


def fuzz(directory: Path, target: Path, patterns: Sequence[str], seeds: Sequence[bytes],
         runs: int) -> None:
    """Run libFuzzer on parts of tt: seeded, or with FUZZ_SECONDS for that long."""
    subprocess.run(["clang", "-g", "-O1", "-fsanitize=address,undefined,fuzzer", "-D_GNU_SOURCE",
                    "-fno-sanitize-recover=all", "-fno-strict-aliasing", f"-I{CHECKOUT}/tools",
                    f"-I{CHECKOUT}/tools/include", f"-I{CHECKOUT}", target,
                    *module_files(*patterns), "-o", directory / "fuzz"], check=True)
    (directory / "corpus").mkdir()
    for n, seed in enumerate(seeds):
        (directory / f"corpus/{n}").write_bytes(seed)

    seconds = os.environ.get("FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={runs}"]
    done = subprocess.run(["./fuzz", *length, "-close_fd_mask=3", "-timeout=20", "corpus"],
                          cwd=directory, stderr=subprocess.PIPE, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-4000:]
    [(summary, count)] = re.findall(r"(Done (\d+) runs.*)", done.stderr)
    print(summary)
    assert int(count) >= runs

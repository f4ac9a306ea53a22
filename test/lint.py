# SPDX-License-Identifier: GPL-2.0
"""Run the static checks, or those named as arguments. Any finding is a failure."""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

from lab import KERNELS, LabError, build, source
from lab.host import BUILD, CHECKOUT, JOBS
from layers import violations

# C that runs in a process, where the kernel's string functions and macros do not exist.
USER_SPACE = ("tools/", "test/", "bench/", "user/", "examples/user/")
KERNEL_ONLY_RULES = ("PREFER_DEFINED_ATTRIBUTE_MACRO,PREFER_KERNEL_TYPES,SSCANF_TO_KSTRTO,STRCPY,"
                     "STRLCPY,STRNCPY,VOLATILE,NEW_TYPEDEFS,ARRAY_SIZE,PREFER_FALLTHROUGH,"
                     "AVOID_EXTERNS")
TYPED_TESTS = ("test/lab/", "test/lint.py", "test/layers.py")
EXCUSED = {
    # Comparing versions is its job.
    "module/lib/compat.h": "LINUX_VERSION_CODE,CONSTANT_COMPARISON,MACRO_ARG_UNUSED,COMPLEX_MACRO",
    # checkpatch knows neither __int128 nor an index into a compound literal.
    "module/arch/machine.h": "UNSPECIFIED_INT",
    "module/arch/x86_64/regs.h": "SPACING",
    # Its macros make lists of fields, and their second lines align with fewer than 8 columns.
    "module/probe/source/delays.c": "COMPLEX_MACRO",
    "module/probe/source/known.h": "COMPLEX_MACRO",
    "module/probe/source/known.c": "LEADING_SPACE",
    # It repeats a message of the kernel's, without the module's prefix.
    "module/crash/crash.c": "PREFER_PR_LEVEL",
    # No header declares the kernel's list of modules.
    "module/lib/modules.c": "AVOID_EXTERNS",
    # Macros that count arguments, or that one architecture defines as nothing.
    **dict.fromkeys(("timetrace.h", "module/ring/writer.h", "module/arch/*.h"), "MACRO_ARG_UNUSED"),
    # One of its macros is a list of a structure's members.
    "module/arch/ppc64/writer.h": "TRAILING_SEMICOLON",
    # Their macros are heads of loops, or lists.
    **dict.fromkeys(("common/read/snapshot.h", "module/read/trace.h", "test/modules/prototypes.c",
                     "tools/hist/histogram.c"), "COMPLEX_MACRO"),
    # A ring's handle is of another type on each architecture.
    **dict.fromkeys(("module/arch/writer.h", "module/arch/x86_64/writer.h"), "NEW_TYPEDEFS"),
    # It does test for a missing system call.
    "tools/user/programs.c": "ENOSYS",
    # A macro that is nothing without the trampoline.
    "module/probe/source/wrap.h": "MACRO_ARG_UNUSED",
    # It defines the kernel's API for tt, and checkpatch takes definitions for uses.
    "tools/include/linux/kernel.h": "MACRO_ARG_UNUSED,MEMORY_BARRIER,COMPLEX_MACRO",
    # These define the kernel's API for a process, and checkpatch takes definitions for uses.
    "test/native/*.h": "MACRO_ARG_UNUSED,COMPLEX_MACRO,EXPORT_SYMBOL,LINUX_VERSION_CODE,"
                       "MEMORY_BARRIER,IS_ENABLED_CONFIG",
    # Lists of registers, and the head of a loop.
    **dict.fromkeys(("tools/sample/arch.h", "tools/sample/tasks.c"), "COMPLEX_MACRO"),
    # checkpatch does not know the types of elfutils.
    **dict.fromkeys(("tools/sample/elf.h", "tools/sample/image.c", "tools/sample/rules.h"),
                    "SPACING"),
    # It is C++ too, and has macros that count arguments or that name attributes.
    "*/timetrace_user.h": "SPACING,CONSTANT_COMPARISON,COMPLEX_MACRO,MACRO_ARG_UNUSED,"
                          "PREFER_DEFINED_ATTRIBUTE_MACRO",
    # Lists of parameters; and macros that some architectures define as constants.
    "module/lib/uprobes.h": "COMPLEX_MACRO",
    "tools/program/arch.h": "MACRO_ARG_UNUSED",
    # checkpatch does not know _Atomic.
    "tools/added/*.h": "LINE_SPACING",
    # sscanf() does not count a %n.
    "tools/program/file.c": "NAKED_SSCANF",
    # It is compiled as C++ too.
    "test/programs/sampled.c": "COMPLEX_MACRO,SPACING,CONSTANT_COMPARISON,FUNCTION_WITHOUT_ARGS",
    # The peer that it measures.
    "bench/modules/*.c": "TRACE_PRINTK",
    # Its macro defines a function, and it has an array of pointers to them.
    "bench/native.c": "MACRO_WITH_FLOW_CONTROL,LINE_SPACING",
    # Odd format strings are their test cases.
    "test/modules/tt_client.c": "QUOTED_WHITESPACE_BEFORE_NEWLINE,VSPRINTF_SPECIFIER_PX",
    "test/unit/decoder.c": "QUOTED_WHITESPACE_BEFORE_NEWLINE,VSPRINTF_SPECIFIER_PX",
    "test/unit/formats.c": "QUOTED_WHITESPACE_BEFORE_NEWLINE,STRING_FRAGMENTS",
}


def files(suffix: str, interpreter: str = "") -> list[str]:
    """The source files with a matching name, or whose first line starts a matching interpreter."""
    found = []
    for directory, subdirectories, names in os.walk("."):
        subdirectories[:] = [name for name in subdirectories if name == ".ci" or not (
            name.startswith(".") or name == "build" or Path(directory, name, "DEBIAN").exists())]
        for file in (Path(directory, name) for name in names if not name.endswith(".mod.c")):
            if re.fullmatch(suffix, file.suffix) or (interpreter and not file.suffix and re.match(
                    rf"#!.*\b({interpreter})\b".encode(), file.read_bytes())):
                found.append(str(file))
    return sorted(found)


def findings(*argv: str | Path) -> str:
    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.stdout or f"{argv[0]} failed\n" if done.returncode else ""


def layers() -> str:
    def listed(*options: str) -> list[str]:
        return subprocess.check_output(["./list-sources", *options], text=True).split()

    sources = {file: Path(file).read_text() for file in listed() if file.endswith((".c", ".h"))}
    return "".join(f"{line}\n" for line in violations(sources, listed("--public")))


def checkpatch() -> str:
    script = source.linux() / "scripts/checkpatch.pl"

    def check(file: str) -> str:
        ignored = [rules for pattern, rules in EXCUSED.items() if fnmatch(file, pattern)]
        if file.startswith(USER_SPACE) and not re.search("/(modules|fixtures)/", file):
            ignored.append(KERNEL_ONLY_RULES)
        return findings(script, "--no-tree", "--terse", "--no-summary", "--show-types",
                        *(f"--ignore={rule}" for rule in ignored), "--file", file)

    with ThreadPoolExecutor(JOBS) as pool:
        return "".join(pool.map(check, [*files(r"\.[ch]"), "Kconfig"]))


def kbuild() -> str:
    """sparse and W=1, once for each architecture's side of every #if."""
    found = ""
    for name in ("x86_64-6.12", "ppc64le-6.12", "arm64-6.12"):
        kernel = KERNELS[name]
        kernel.tree.machine.need_compiler()
        print(f"lint: {name}", file=sys.stderr)
        with contextlib.redirect_stderr(io.StringIO()) as output:
            try:
                build.modules(kernel, variant="lint", arguments=["W=1", "C=1"],
                              product_only=kernel.arch != "x86_64")
            except LabError as error:
                print(error, file=sys.stderr)
        if said := re.sub(r"(?m)^lab: .*\n", "", output.getvalue()):
            # Or the next run, finding the objects up to date, would say nothing.
            shutil.rmtree(BUILD / f"{name}-lint", ignore_errors=True)
            found += said
    return found


def shellcheck() -> str:
    return findings("shellcheck", "--format=gcc", *files(r"\.sh", "sh|bash"))


def flake8() -> str:
    return findings(sys.executable, "-m", "flake8", *files(r"\.py", "python3"))


def mypy() -> str:
    """Tests are left out. Each directory is checked by itself, as it is run."""
    roots: dict[str, list[str]] = {}
    for file in files(r"\.py"):
        if not file.startswith("test/") or file.startswith(TYPED_TESTS):
            roots.setdefault(file.partition("/")[0], []).append(file)
    os.environ["MYPYPATH"] = "test:scripts"
    return "".join(findings(sys.executable, "-m", "mypy", *names) for names in roots.values())


CHECKS: dict[str, Callable[[], str]] = {
    check.__name__: check for check in (layers, flake8, shellcheck, mypy, checkpatch, kbuild)}


def main(names: list[str]) -> int:
    if unknown := set(names) - CHECKS.keys():
        sys.exit(f"lint: there is no check {', '.join(unknown)}, only {', '.join(CHECKS)}")
    os.chdir(CHECKOUT)
    failed = False
    for name in names or CHECKS:
        found = CHECKS[name]()
        print(f"{found}lint: {name}: {'FAILED' if found else 'clean'}", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

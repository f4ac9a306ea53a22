# SPDX-License-Identifier: GPL-2.0
"""Build the checkout's modules and programs for a guest.

Older kbuild writes beside the sources, so each kernel gets a mirror of them in build/, made of
symbolic links. make does the incremental work; a stamp saves starting it when nothing has changed.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import host, userland
from .cache import cached, digest, locked, refresh
from .host import BUILD, CHECKOUT, module_sources
from .kernels import Kernel

# The directories of test modules, where each C file is a module of its own.
_COLLECTIONS = ("test/modules", "bench/modules")


def _sources(directory: str, patterns: str = "*.[ch] *.mk Kbuild Makefile") -> list[Path]:
    return sorted(file for pattern in patterns.split()
                  for file in (CHECKOUT / directory).glob(pattern)
                  if not file.name.endswith(".mod.c") and not file.name.startswith("."))


def _step(mirror: Path, name: str, sources: list[Path], make: Callable[[], object],
          *settings: object) -> None:
    def link_and_make() -> None:
        host.progress(f"building {name} for {mirror.name}")
        for link in [path for path in mirror.rglob("*") if path.is_symlink()]:
            if not link.exists():
                link.unlink()       # its source has been removed
        for source in sources:
            link = mirror / source.relative_to(CHECKOUT)
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(os.path.relpath(source, link.parent.resolve()))
        make()

    refresh(mirror / f"{name.replace('/', '-')}.stamp", digest(sources, *settings), link_and_make)


def modules(kernel: Kernel, *, product_only: bool = False, variant: str = "",
            arguments: Sequence[str] = ()) -> list[Path]:
    """Build timetrace.ko, the example client and the test modules, and return their files.

    A build with other make arguments needs a variant's name, to keep its objects apart.
    """
    tree = kernel.tree
    mirror = BUILD / f"{kernel.name}{variant and '-'}{variant}"
    settings = (tree.headers, (tree.headers / "Module.symvers").stat().st_mtime, arguments)
    headers = [*module_sources("--public"), CHECKOUT / "timetrace.mk"]
    built: list[Path] = []

    def kbuild(name: str, directory: str, sources: list[Path], symbols: list[Path]) -> None:
        # Debug information is left out: it slows the compiler and swells the guest's files.
        command = ["CONFIG_DEBUG_INFO=", *[f"KBUILD_EXTRA_SYMBOLS={file}" for file in symbols],
                   *arguments, "modules"]
        _step(mirror, name, sources, lambda: tree.make(mirror / directory, *command),
              settings, digest(symbols))
        order = (mirror / directory / "modules.order").read_text().splitlines()
        built.extend((mirror / directory / line).with_suffix(".ko") for line in order)

    with locked(mirror):
        symbols = []
        if not tree.has("TIMETRACE"):
            kbuild("timetrace", ".", module_sources(), [])
            symbols = [mirror / "Module.symvers"]
        if product_only:
            return built
        kbuild("examples/client", "examples/client", headers + _sources("examples/client"), symbols)
        for directory in _COLLECTIONS:
            objects = " ".join(f"{file.stem}.o" for file in _sources(directory, "*.c"))
            (mirror / directory).mkdir(parents=True, exist_ok=True)
            (mirror / directory / "Kbuild").write_text(
                f"obj-m := {objects}\ninclude {mirror}/module/lib/compat.mk\n"
                f"ccflags-y := -I{mirror} -I{mirror}/module $(tt-features)\n")
            sources = [*headers, *_sources("module/lib", "compat.* uprobes.h"),
                       *_sources("common", "*.h"),
                       *_sources(directory, "*.[ch]")]
            kbuild(directory, directory, sources, symbols)
    return built


def compile_static(kernel: Kernel, source: Path, program: Path) -> None:
    kernel.machine.need_compiler()
    host.run(kernel.cc, "-O2", "-Wall", "-static", "-pthread", "-iquote", CHECKOUT,
             "-I", CHECKOUT / "tools/include", "-I", CHECKOUT / "user", "-o", program, source)


def lab_program(kernel: Kernel, name: str) -> Path:
    """One of the lab's own C programs."""
    source = host.LAB / f"{name}.c"
    return cached(f"programs/{name}-{kernel.arch}-{digest([source])}",
                  lambda directory: compile_static(kernel, source, directory / name)) / name


def _tt_sources() -> list[Path]:
    """tt compiles some of the module's files too, and its help comes from its page."""
    return [*_sources("tools", "**/*.[ch] *.awk Makefile"), CHECKOUT / "docs/tt.md",
            *_sources("user", "*.h"), *module_sources()]


def host_tt(*, sanitized: bool = False, newest: bool = False) -> Path:
    """tt for this machine, with all its libraries. Its verbs print and recover need no kernel.

    The newest one has the libraries of Debian's next release, and so its libc too.
    """
    mirror = BUILD / ("host-sanitized" if sanitized else "host-newest" if newest else "host")
    flags = "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all" if sanitized else "-O2"

    def make() -> None:
        host.need("make", "gcc", "g++", "libc6-dev", "libbpf-dev", "libdw-dev", "libkdumpfile-dev")
        arguments = [f"CFLAGS=-Werror {flags}"]
        if newest:
            root = userland.newest_libraries()
            [loader] = root.glob("usr/lib/*/ld-linux-*.so.*")
            arguments = [f"CFLAGS=-Werror --sysroot={root}",
                         f"LDFLAGS=-B{loader.parent} -Wl,--dynamic-linker={loader},"
                         f"--disable-new-dtags,-rpath={loader.parent}"]
        host.run("make", "-s", "-C", mirror / "tools", *arguments)

    _step(mirror, "tools", _tt_sources(), make)
    return mirror / "tools/tt"


def programs(kernel: Kernel, *, product_only: bool = False) -> list[Path]:
    """Build tt and the test programs, statically, and return their files."""
    mirror = BUILD / kernel.arch
    built = [mirror / "tools/tt"]

    def make_tools() -> None:
        kernel.machine.need_compiler()
        flags = ["LDFLAGS=-static", "LIBBPF=", "LIBDW="]
        if kernel.machine.released:
            headers, libraries = userland.libraries(kernel.machine)
            flags = [f"CPPFLAGS=-isystem {headers}", f"LDFLAGS=-static -L{libraries}"]
        host.run("make", "-s", f"-j{host.JOBS}", "-C", mirror / "tools", f"CC={kernel.cc}", *flags)

    shared = [*_sources("common", "*.h"), *_sources("user", "*.h"), CHECKOUT / "module/arch/insn.h"]

    def test_program(source: Path) -> Path:
        program = mirror / "programs" / source.stem
        refresh(program.with_suffix(".stamp"), digest([source, *shared]),
                lambda: compile_static(kernel, source, program))
        return program

    _step(mirror, "tools", _tt_sources(), make_tools)
    if not product_only:
        with ThreadPoolExecutor(host.JOBS) as pool:
            built += pool.map(test_program, _sources("test/programs", "*.c"))
    return built

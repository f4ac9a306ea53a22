# SPDX-License-Identifier: GPL-2.0
"""Debian's programs for the guest's architecture, each with the libraries that it needs."""

import re
import shutil
import tempfile
from pathlib import Path

from . import host
from .apt import BACKPORTS, STABLE, TESTING, Archive
from .cache import CACHE, cached
from .errors import LabError
from .machines import Machine

# A program's name: its package, and its place there.
PROGRAMS = {
    "perf": ("linux-perf", "usr/bin/perf"),
    "trace-cmd": ("trace-cmd", "usr/bin/trace-cmd"),
    "kexec": ("kexec-tools", "sbin/kexec"),
    "makedumpfile": ("makedumpfile", "usr/bin/makedumpfile"),
    "strace": ("strace", "usr/bin/strace"),
    "bpftrace": ("bpftrace", "usr/bin/bpftrace"),
    "redis-server": ("redis-tools", "usr/bin/redis-check-rdb"),     # one program, by two names
    "redis-cli": ("redis-tools", "usr/bin/redis-cli"),
    "redis-benchmark": ("redis-tools", "usr/bin/redis-benchmark"),
    "sqlite3": ("sqlite3", "usr/bin/sqlite3"),
    "cyclictest": ("rt-tests", "usr/bin/cyclictest"),
    "fio": ("fio", "usr/bin/fio"),
}
# Debian 12's bpftrace costs several times what the next release's does, so it is no fair peer.
# Its makedumpfile does not know Linux 6.12.
_NEWER = {"bpftrace": BACKPORTS[:1], "makedumpfile": BACKPORTS[:1]}


def busybox(machine: Machine) -> Path:
    def fill(root: Path) -> None:
        if machine.released:
            Archive(machine.debian).unpack(root, "busybox-static")
        else:
            _build_busybox(machine, root)

    return cached(f"programs/busybox-{machine.debian}", fill) / "bin/busybox"


def _build_busybox(machine: Machine, root: Path) -> None:
    """With the configuration of Debian's busybox-static, so that all guests have the same shell."""
    host.progress(f"building busybox for {machine.debian} from source, once")
    machine.need_compiler("bzip2")
    with tempfile.TemporaryDirectory(dir=CACHE) as directory:
        tree = Archive("source").unpack_source(Path(directory), "busybox")
        shutil.copy(tree / "debian/config/pkg/static", tree / ".config")
        for target in ("oldconfig", "busybox"):
            host.run("make", "-s", f"-j{host.JOBS}", "-C", tree, "CONFIG_EXTRA_CFLAGS=-w",
                     f"CROSS_COMPILE={machine.triple}-", target)
        (root / "bin").mkdir()
        shutil.copy(tree / "busybox", root / "bin")


def libraries(machine: Machine) -> tuple[Path, Path]:
    """The directories of the headers and of the static libraries of tt's, but for dumps."""
    def fill(root: Path) -> None:
        Archive(machine.debian).unpack(root, "libbpf-dev", "libdw-dev", "libelf-dev", "zlib1g-dev",
                                       "libstdc++-12-dev")
        [demangler] = root.glob("usr/lib/gcc/*/*/libsupc++.a")
        shutil.copy(demangler, root / "usr/lib" / machine.triple)

    root = cached(f"programs/libraries-{machine.debian}", fill)
    return root / "usr/include", root / "usr/lib" / machine.triple


def newest_libraries() -> Path:
    """A root with the libraries of tt's that the next Debian has, for this machine."""
    def fill(root: Path) -> None:
        host.progress("fetching the newest libraries of tt's")
        archive = Archive(host.debian_arch(), TESTING)
        archive.unpack(root, *archive.closure("libc6-dev", "libbpf-dev", "libdw-dev",
                                              "libkdumpfile-dev"))
        for name in "lib", "lib64":
            (root / name).symlink_to(f"usr/{name}")

    return cached(f"programs/newest-tt-libraries-{host.debian_arch()}", fill)


def program(machine: Machine, name: str) -> dict[str, Path]:
    """The files that the program needs, by their paths in the guest.

    Programs may be of different releases, so each has a directory for its libraries and loader.
    """
    if name not in PROGRAMS:
        raise LabError(f"the lab has no program {name}, only {', '.join(PROGRAMS)}")
    if not machine.released:
        raise LabError(f"Debian has no {name} for {machine.debian}")
    root = cached(f"programs/{name}-{machine.debian}-apart",
                  lambda root: _fetch(machine, name, root))
    return {str(file.relative_to(root)): file for file in root.rglob("*") if file.is_file()}


def _fetch(machine: Machine, name: str, root: Path) -> None:
    host.progress(f"fetching {name} for {machine.debian}")
    host.need("binutils", "patchelf")
    package, path = PROGRAMS[name]
    archive = Archive(machine.debian, _NEWER.get(name, STABLE))
    libraries = [p for p in archive.closure(package) if re.match("z?lib", p)]
    with tempfile.TemporaryDirectory(dir=CACHE) as unpacked:
        archive.unpack(Path(unpacked), package, *libraries)
        found = {file.name: file for directory in ("lib", "usr/lib")
                 for file in Path(unpacked, directory, machine.triple).rglob("*.so*")}

        home = Path("usr/lib", name)

        def copy(source: Path, target: Path) -> None:
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, target)
                headers = host.run("readelf", "--dynamic", target)
                if "(RUNPATH)" in headers:      # it would hide the program's RPATH
                    host.run("patchelf", "--remove-rpath", target)
                for library in re.findall(r"\(NEEDED\).*\[(.*)\]", headers):
                    copy(found[library], root / home / library)

        binary = root / "usr/bin" / name
        copy(Path(unpacked, path), binary)
        loader = Path(host.run("patchelf", "--print-interpreter", binary).strip()).name
        copy(found[loader], root / home / loader)
        # Unlike a RUNPATH, an RPATH serves for the libraries' own needs too.
        host.run("patchelf", "--set-interpreter", f"/{home}/{loader}", binary)
        host.run("patchelf", "--force-rpath", "--set-rpath", f"/{home}", binary)

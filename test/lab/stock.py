# SPDX-License-Identifier: GPL-2.0
"""Debian's own kernels, unpacked from their packages."""

from dataclasses import dataclass
from pathlib import Path

from . import host
from .apt import STABLE, Archive
from .cache import cached
from .machines import Machine
from .relocate import relocate
from .tree import Tree


@dataclass(frozen=True)
class Stock:
    flavour: str        # as in the meta-packages' names, which outlast ABI numbers
    suites: tuple[str, ...] = STABLE
    release: str = ""   # taken in place of the newest, for as long as the archive keeps it

    def __call__(self, name: str, machine: Machine) -> Tree:
        root = cached(f"kernels/{name}", lambda root: self._fetch(name, machine, root))
        # objtool needs libelf. Debian 12's headers call its gcc by name, which Debian 13 has too.
        gcc = "gcc-12" if machine.native else machine.tool_package("gcc-12")
        machine.need_compiler("libelf1", *[gcc] * (self.suites == STABLE))
        [image] = [*root.glob("boot/vmlinu[xz]-*"), *root.glob("usr/lib/modules/*/vmlinuz")]
        [builtin] = [*root.glob("lib/modules/*/modules.builtin"),
                     *root.glob("usr/lib/modules/*/modules.builtin")]
        toolchain = None if self.suites == STABLE else root / "usr/bin"
        return Tree(machine, image, _headers(root), builtin.parent, toolchain)

    def _package(self, archive: Archive, kind: str) -> str:
        wanted = f"linux-{kind}-{self.release}-{self.flavour}"
        if self.release and archive.has(wanted):
            return wanted
        [newest] = _starting(archive.depends(f"linux-{kind}-{self.flavour}"), f"linux-{kind}-")
        return newest

    def _fetch(self, name: str, machine: Machine, root: Path) -> None:
        target = Archive(machine.debian, self.suites)
        image, headers = self._package(target, "image"), self._package(target, "headers")
        needs = target.depends(image) + target.depends(headers)
        host.progress(f"fetching {name}: {image} and its headers")
        parts = _starting(needs, "linux-headers-", "linux-base-", "linux-binary-", "linux-modules-")
        target.unpack(root, image, headers, *set(parts))

        native = Archive(host.debian_arch(), self.suites)
        kbuild = _starting(needs, "linux-kbuild-")
        if self.suites == STABLE:
            native.unpack(root, *kbuild)
        else:
            # Another release's kernel wants that release's compiler, and both want its libc.
            [gcc] = _starting(needs, "gcc-")
            compiler = machine.tool_package(gcc.removesuffix("-for-host"))
            native.unpack(root, *native.closure(compiler, *kbuild))
            relocate(root, "usr/bin", "usr/libexec", *(f"usr/lib/{p}" for p in kbuild))

        # The packages expect to be installed. kbuild reads this file from its own directory.
        makefile = _headers(root) / "Makefile"
        makefile.write_text(makefile.read_text().replace("/usr/src/", "$(CURDIR)/../"))


def _headers(root: Path) -> Path:
    [symbols] = root.glob("usr/src/*/Module.symvers")
    return symbols.parent


def _starting(packages: list[str], *prefixes: str) -> list[str]:
    return [package for package in packages if package.startswith(prefixes)]

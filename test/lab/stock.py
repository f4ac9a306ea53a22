# SPDX-License-Identifier: GPL-2.0
"""Debian's own kernels, unpacked from their packages."""

from dataclasses import dataclass
from pathlib import Path

from . import host
from .apt import STABLE, Archive
from .cache import cached
from .machines import Machine
from .tree import Tree


@dataclass(frozen=True)
class Stock:
    flavour: str        # as in the meta-packages' names, which outlast ABI numbers
    suites: tuple[str, ...] = STABLE

    def __call__(self, name: str, machine: Machine) -> Tree:
        root = cached(f"kernels/{name}", lambda root: self._fetch(name, machine, root))
        host.need("libelf1")        # for objtool
        [image] = root.glob("boot/vmlinu[xz]-*")
        [symbols] = root.glob("usr/src/*/Module.symvers")
        [builtin] = [*root.glob("lib/modules/*/modules.builtin"),
                     *root.glob("usr/lib/modules/*/modules.builtin")]
        return Tree(machine, image, symbols.parent, builtin.parent)

    def _fetch(self, name: str, machine: Machine, root: Path) -> None:
        target = Archive(machine.debian, self.suites)
        [image] = _starting("linux-image-", target.depends(f"linux-image-{self.flavour}"))
        [headers] = _starting("linux-headers-", target.depends(f"linux-headers-{self.flavour}"))
        needs = target.depends(headers)
        host.progress(f"fetching {name}: {image} and its headers")
        target.unpack(root, image, headers, *_starting("linux-headers-", needs))
        Archive(host.debian_arch(), self.suites).unpack(root, *_starting("linux-kbuild-", needs))

        # The packages expect to be installed. kbuild includes this file from its own directory.
        [symbols] = root.glob("usr/src/*/Module.symvers")
        makefile = symbols.with_name("Makefile")
        makefile.write_text(makefile.read_text().replace("/usr/src/", "$(CURDIR)/../"))


def _starting(prefix: str, packages: list[str]) -> list[str]:
    return [package for package in packages if package.startswith(prefix)]

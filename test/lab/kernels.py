# SPDX-License-Identifier: GPL-2.0
"""The kernels, as data. A new one costs a line."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from .errors import LabError
from .machines import MACHINES, Machine
from .stock import Stock
from .tree import Tree


@dataclass(frozen=True)
class Kernel:
    name: str                   # ARCH-VARIANT
    provider: Callable[[str, Machine], Tree] = field(repr=False)
    compiled: bool = False      # built from source, so left to "make test-debug"
    special: bool = False       # runs only the tests that give its exact name

    @property
    def arch(self) -> str:
        return self.name.partition("-")[0]

    @property
    def machine(self) -> Machine:
        return MACHINES[self.arch]

    @property
    def cc(self) -> str:
        """The compiler of programs for this kernel's guests."""
        return f"{self.machine.triple}-gcc"

    @functools.cached_property
    def tree(self) -> Tree:
        """The kernel's files, fetched or built on first use."""
        return self.provider(self.name, self.machine)


KERNELS = {kernel.name: kernel for kernel in (
    Kernel("x86_64-6.12", Stock("6.12-amd64")),
    Kernel("ppc64le-6.12", Stock("6.12-powerpc64le")),
    Kernel("arm64-6.12", Stock("6.12-arm64")),
    Kernel("x86_64-6.1", Stock("amd64")),
    Kernel("ppc64le-6.1", Stock("powerpc64le")),
    Kernel("x86_64-rt", Stock("6.12-rt-amd64"), special=True),
)}


def find(name: str) -> Kernel:
    if name not in KERNELS:
        raise LabError(f"there is no kernel {name}; the lab has {', '.join(KERNELS)}")
    return KERNELS[name]

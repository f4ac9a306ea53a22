# SPDX-License-Identifier: GPL-2.0
"""The kernels, as data. A new one costs a line."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .apt import BACKPORTS
from .buildtree import read_build_tree
from .builtin import BuiltIn
from .cache import digest
from .errors import LabError
from .machines import MACHINES, Machine
from .source import Compiled
from .stock import Stock
from .tree import Tree


@dataclass(frozen=True)
class Harsh:
    """What makes a guest as hard on a tracer as a real machine, where QEMU's defaults are kind."""

    cpu: str        # in place of the machine's
    append: str


# On AMD's Zen 2, every function of the kernel returns by a jump to a shared thunk. QEMU cannot
# emulate all of that CPU's features; check=off keeps it from listing them.
_THUNKS_AND_PREEMPTION = Harsh(cpu="EPYC-Rome,-x2apic,check=off", append="preempt=full")


@dataclass(frozen=True)
class Kernel:
    name: str                   # ARCH-VARIANT
    provider: Callable[[str, Machine], Tree] = field(repr=False)
    compiled: bool = False      # built from source, so left to "make test-debug"
    special: bool = False       # runs only the tests that give its exact name
    slow: bool = False          # leaves the others that match it to "make soak"
    product_only: bool = False  # the test modules and programs are not built for it
    harsh: Harsh | None = None  # how its guests run, unless they count instructions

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
    Kernel("x86_64-6.12", Stock("6.12-amd64"), harsh=_THUNKS_AND_PREEMPTION),
    Kernel("ppc64le-6.12", Stock("6.12-powerpc64le")),
    Kernel("arm64-6.12", Stock("6.12-arm64")),
    Kernel("x86_64-6.1", Stock("amd64")),
    Kernel("ppc64le-6.1", Stock("powerpc64le")),
    Kernel("x86_64-7.3", Stock("amd64", BACKPORTS)),
    # In this release, a write of 0 to kprobes-optimization never returns.
    Kernel("ppc64le-7.2", Stock("powerpc64le", BACKPORTS, "7.2.6+deb13"), slow=True),
    Kernel("x86_64-rt", Stock("6.12-rt-amd64"), special=True),
    Kernel("x86_64-debug", Compiled("debug"), compiled=True),
    Kernel("x86_64-builtin", BuiltIn("debug"), compiled=True, special=True, product_only=True),
    Kernel("x86_64-tiny", Compiled("tiny"), compiled=True, special=True, product_only=True),
    Kernel("x86_64-events", Compiled("events"), compiled=True, special=True, product_only=True),
    Kernel("ppc64-6.12", Compiled("probes"), compiled=True, special=True),
)}


def find(name: str) -> Kernel:
    """The kernel of that name, or the one in that build tree."""
    if name in KERNELS:
        return KERNELS[name]
    directory = Path(name).expanduser().resolve()
    if not directory.is_dir():
        raise LabError(f"{name} is neither a kernel's build tree nor one of {', '.join(KERNELS)}")
    arch, tree = read_build_tree(directory)
    # Several trees can take part in one run, and none matches a pattern such as "*-6.*".
    label = re.sub(r"\W", "_", directory.name)
    return Kernel(f"{arch}-{label}_{digest([], directory)[:4]}-own", lambda name, machine: tree)

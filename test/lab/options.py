# SPDX-License-Identifier: GPL-2.0
"""What a guest can be asked to have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of boot()."""

    cpus: int = 2
    maxcpus: int | None = None      # how many CPUs are possible
    memory: int = 1024              # MiB
    icount: bool = False            # one guest nanosecond is one instruction
    harsh: bool | None = None       # thunks and preemption; by default x86_64-6.12 without icount
    parallel: bool = False          # a host thread for each CPU; x86 must then not patch its text
    append: str = ""                # arguments for the kernel
    qemu_args: Sequence[str] = ()
    programs: Sequence[str] = ()    # those of userland.PROGRAMS
    modules: Sequence[str] = ()     # the kernel's own, to load at every boot
    files: Mapping[str, Path | bytes] = field(default_factory=dict)     # by their guest paths
    disk: Path | str | None = None  # a raw image, which becomes /dev/vda; ext4 is loaded
    with_image: bool = False        # add /boot/kernel and /boot/initrd, for kexec
    product_only: bool = False      # leave out the example, the test modules and the test programs
    interactive: bool = False

# SPDX-License-Identifier: GPL-2.0
"""A kernel that was built from source, by a user or by the lab."""

from pathlib import Path

from .errors import LabError
from .machines import MACHINES
from .tree import Tree, read_config

# Built in or modules. A kernel without one of them would boot into silence.
_REQUIRED = ("BLK_DEV_INITRD", "BINFMT_ELF", "BINFMT_SCRIPT", "DEVTMPFS", "PROC_SYSCTL", "SYSFS",
             "TMPFS", "MODULE_UNLOAD", "VIRTIO_PCI", "VIRTIO_CONSOLE")


def read_build_tree(directory: Path) -> tuple[str, Tree]:
    """The architecture and the files of the kernel in a build tree."""
    if not (directory / ".config").is_file():
        raise LabError(f"{directory} has no .config, so it is not a kernel's build tree")
    config = read_config(directory / ".config")
    arch = next((arch for arch, machine in MACHINES.items() if machine.config in config
                 and machine.big_endian == ("CPU_BIG_ENDIAN" in config)), None)
    if not arch:
        raise LabError(f"the kernel in {directory} is not for any of {', '.join(MACHINES)}")
    if missing := [f"CONFIG_{option}" for option in _REQUIRED if option not in config]:
        raise LabError(f"the kernel in {directory} needs {', '.join(missing)} to run in the lab")
    machine = MACHINES[arch]
    for file in (machine.image, "Module.symvers", "modules.builtin"):
        if not (directory / file).is_file():
            raise LabError(f"{directory} has no {file}: build the kernel and its modules first")
    return arch, Tree(machine, directory / machine.image, directory, directory)

# SPDX-License-Identifier: GPL-2.0
"""The guest's root file system. It is unpacked afresh at every boot, a reboot after a panic too."""

import lzma
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import build, host, userland
from .kernels import Kernel
from .tree import module_name

Files = dict[str, Path | bytes]


def module_image(file: Path) -> bytes:
    return lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()


def base(kernel: Kernel, modules: Sequence[str]) -> Files:
    """What boots as far as the agent, with those of the kernel's own modules loaded."""
    files: Files = {"init": host.LAB / "init", "bin/agent": build.lab_program(kernel, "agent"),
                    "bin/busybox": userland.busybox(kernel.machine)}
    for index, file in enumerate(kernel.tree.load_order("virtio_pci", "virtio_console", *modules)):
        files[f"lib/modules/boot/{index:02}-{module_name(file)}.ko"] = module_image(file)
    return files


def checkout(kernel: Kernel, product_only: bool) -> Files:
    """The checkout's modules and programs, up to date."""
    product_only = product_only or kernel.product_only
    modules = build.modules(kernel, product_only=product_only)
    programs = build.programs(kernel, product_only=product_only)
    return {**{f"lib/modules/{file.name}": file for file in modules},
            **{f"usr/bin/{file.name}": file for file in programs}}


def archive(files: Mapping[str, Path | bytes]) -> bytes:
    """Pack the files. Not compressed: an emulated CPU copies much faster than it inflates."""
    host.need("cpio")
    with tempfile.TemporaryDirectory(prefix="timetrace-root-") as root:
        for name, contents in files.items():
            file = Path(root, name.lstrip("/"))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(contents if isinstance(contents, bytes) else contents.read_bytes())
        paths = sorted(Path(root).rglob("*"))
        for path in paths:
            path.chmod(0o755)
        Path(root, "bin/sh").symlink_to("busybox")
        names = [os.fsencode(path.relative_to(root)) for path in paths] + [b"bin/sh"]
        return subprocess.run(["cpio", "--quiet", "--null", "-o", "-H", "newc", "-R", "0:0"],
                              input=b"\0".join(names), cwd=root, stdout=subprocess.PIPE,
                              check=True).stdout

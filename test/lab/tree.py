# SPDX-License-Identifier: GPL-2.0
"""A kernel that is ready to use: what to boot, and what to build modules against."""

import functools
import os
import re
from dataclasses import dataclass
from pathlib import Path

from . import host
from .errors import LabError
from .machines import Machine

# What a module asks the kernel to load while it runs. Guests have no modprobe to answer.
_REQUESTS = {"ext4": ["crc32c_generic"]}


@dataclass(frozen=True)
class Tree:
    machine: Machine
    image: Path
    headers: Path               # what "make -C" takes
    modules: Path               # holds modules.builtin, and the kernel's modules at any depth
    toolchain: Path | None = None       # programs that take precedence over the host's

    @functools.cached_property
    def config(self) -> dict[str, str]:
        return read_config(self.headers / ".config")

    def has(self, option: str) -> bool:
        """Whether CONFIG_option is built in."""
        return self.config.get(option) == "y"

    def make(self, directory: Path, *arguments: str) -> str:
        """Run kbuild on the external modules in a directory."""
        self.machine.need_compiler()
        path = os.environ["PATH"]
        return host.run(
            "make", "-s", f"-j{host.JOBS}", "-C", self.headers, f"M={directory}",
            *self.machine.kbuild_arguments, *(["LLVM=1"] if self.has("CC_IS_CLANG") else []),
            "CONFIG_DEBUG_INFO_BTF_MODULES=", *arguments,
            env={"PATH": f"{self.toolchain}:{path}" if self.toolchain else path})

    @functools.cached_property
    def _module_files(self) -> dict[str, Path]:
        return {module_name(file): file for pattern in ("*.ko", "*.ko.xz")
                for file in self.modules.rglob(pattern)}

    @functools.cached_property
    def _built_in(self) -> set[str]:
        return {module_name(Path(line))
                for line in (self.modules / "modules.builtin").read_text().split()}

    def load_order(self, *names: str) -> list[Path]:
        """The files of the kernel's own modules, each after those that it needs."""
        host.need("kmod")
        files: list[Path] = []
        for name in (name.replace("-", "_") for name in names):
            if name in self._module_files:
                file = self._module_files[name]
                needs = host.run("/sbin/modinfo", "-F", "depends", file).replace(",", " ").split()
                needs += [n for n in _REQUESTS.get(name, []) if n in self._module_files]
                files += [*self.load_order(*needs), file]
            elif name not in self._built_in:
                raise LabError(f"{self.image} has no {name}, neither built in nor as a module")
        return list(dict.fromkeys(files))


def read_config(file: Path) -> dict[str, str]:
    return dict(re.findall(r"^CONFIG_(\w+)=(.*)", file.read_text(), re.M))


def module_name(file: Path) -> str:
    return file.name.partition(".")[0].replace("-", "_")

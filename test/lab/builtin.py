# SPDX-License-Identifier: GPL-2.0
"""A kernel with the checkout's timetrace built in, and the 2016 experiment in kernel/fork.c."""

import shutil
from dataclasses import dataclass

from . import host, source
from .buildtree import read_build_tree
from .cache import digest, refresh
from .host import BUILD, CHECKOUT, module_sources
from .machines import Machine
from .tree import Tree

_ADD = CHECKOUT / "add-to-kernel"
_EXPERIMENT = host.LAB / "config/fork.sed"


@dataclass(frozen=True)
class BuiltIn:
    config: str     # whose object tree this shares, so that only timetrace and fork.c compile

    def __call__(self, name: str, machine: Machine) -> Tree:
        product = BUILD / f"{name}-kernel"

        def build() -> None:
            shutil.rmtree(product, ignore_errors=True)
            with source.workshop() as linux:
                host.progress(f"building {name} from source")
                for file in ("kernel/Makefile", "lib/Kconfig.debug"):
                    source.edit(file)
                host.run(_ADD, linux)
                host.run("sed", "-i", "-f", _EXPERIMENT, source.edit("kernel/fork.c"))
                source.build(machine, self.config, product, "CONFIG_TIMETRACE=y\n")

        inputs = [*module_sources(), CHECKOUT / "Kconfig", _ADD, _EXPERIMENT,
                  *source.fragments(machine, self.config)]
        refresh(BUILD / f"{name}.stamp", digest(inputs), build)
        return read_build_tree(product)[1]

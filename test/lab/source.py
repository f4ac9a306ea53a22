# SPDX-License-Identifier: GPL-2.0
"""Kernels that the lab builds from Debian's source.

The cache has one source tree, and an object tree for each configuration. Those are a workshop, used
under a lock. What guests boot and build against is copied out of it.
"""

import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import host
from .apt import Archive
from .buildtree import read_build_tree
from .cache import CACHE, cached, digest, locked
from .errors import LabError
from .machines import Machine
from .tree import Tree, read_config

_VERSION = "6.12"


def linux() -> Path:
    """The source tree."""
    return cached(f"source/linux-{_VERSION}", _fetch) / "linux"


def _fetch(directory: Path) -> None:
    package = f"linux-source-{_VERSION}"
    host.progress(f"fetching {package}")
    host.need("xz-utils")
    with tempfile.TemporaryDirectory(dir=CACHE) as root:
        Archive(host.debian_arch()).unpack(Path(root), package)
        host.run("tar", "-xf", f"{root}/usr/src/{package}.tar.xz", "-C", directory)
    (directory / package).rename(directory / "linux")


def objects(config: str) -> Path:
    """The object tree of a configuration."""
    return linux().with_name(config)


@contextmanager
def workshop() -> Iterator[Path]:
    """The source tree, for the caller alone, with the files that edit() changed put back."""
    host.need("bc", "bison", "flex", "libelf-dev", "libssl-dev", "openssl", "perl")
    with locked(linux()):
        # On entry, not on exit: the last holder may have been killed.
        pristine = linux().with_name("pristine")
        for file in [file for file in pristine.rglob("*") if file.is_file()]:
            shutil.copyfile(file, linux() / file.relative_to(pristine))
            file.unlink()
        yield linux()


def edit(name: str) -> Path:
    """A source file that the workshop's holder is about to change."""
    saved = linux().with_name("pristine") / name
    saved.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(linux() / name, saved)
    return linux() / name


def fragments(machine: Machine, config: str) -> list[Path]:
    """What every kernel needs, what this machine needs, and the configuration's own options."""
    return [host.LAB / f"config/{name}.config" for name in ("base", machine.debian, config)]


def _kasan_argument() -> str:
    lines = (host.LAB / "config/kasan.objects").read_text().splitlines()
    patterns = " ".join(line for line in lines if line and not line.startswith("#"))
    return f"KASAN_SANITIZE=$(if $(filter {patterns},$@),,n)"


def build(machine: Machine, config: str, product: Path, more_config: str = "") -> None:
    """In the workshop: build a configuration, and copy out what guests and modules need."""
    machine.need_compiler()
    tree = objects(config)
    tree.mkdir(exist_ok=True)

    def make(*arguments: str) -> None:
        host.run("make", "-s", f"-j{host.JOBS}", "-C", linux(), f"O={tree}",
                 *machine.kbuild_arguments, *arguments)

    wanted = tree / "wanted.config"
    wanted.write_text("".join(file.read_text() for file in fragments(machine, config))
                      + more_config)
    make(f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig")
    if lost := read_config(wanted).items() - read_config(tree / ".config").items():
        raise LabError(f"kconfig dropped these from {config}, for unmet dependencies: {lost}")
    make(_kasan_argument(), Path(machine.image).name, "modules")

    make("run-command", "KBUILD_RUN_COMMAND=CC=$(HOSTCC) "
         f"$(srctree)/scripts/package/install-extmod-build {shlex.quote(str(product))}")
    modules = (tree / "modules.order").read_text().replace(".o\n", ".ko\n").split()
    for file in (".config", "modules.builtin", "System.map", machine.image, *modules):
        (product / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tree / file, product / file)


@dataclass(frozen=True)
class Compiled:
    config: str     # a fragment in config/

    def __call__(self, name: str, machine: Machine) -> Tree:
        def fill(product: Path) -> None:
            with workshop():
                host.progress(f"building {name} from source, once; it takes minutes")
                build(machine, self.config, product)

        # Comments and order in the fragments do not matter.
        base, arch, own = map(read_config, fragments(machine, self.config))
        options: list[object] = [sorted(part.items()) for part in (base | arch, own)]
        options += [_kasan_argument()] * ("CONFIG_KASAN" in own)
        return read_build_tree(cached(f"kernels/{name}-{digest([], options)}", fill))[1]

# SPDX-License-Identifier: GPL-2.0
"""What a guest can be asked to have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of boot(). docs/testing.md describes them."""

    cpus: int = 2
    maxcpus: int | None = None
    memory: int = 1024
    icount: bool = False
    harsh: bool | None = None
    parallel: bool = False
    append: str = ""
    qemu_args: Sequence[str] = ()
    programs: Sequence[str] = ()
    modules: Sequence[str] = ()
    files: Mapping[str, Path | bytes] = field(default_factory=dict)
    disk: Path | str | None = None
    with_image: bool = False
    product_only: bool = False
    interactive: bool = False

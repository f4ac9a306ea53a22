# SPDX-License-Identifier: GPL-2.0
"""Start a guest, and see that it ends."""

import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from . import initramfs, qemu, userland
from .channel import Channel
from .console import Console
from .errors import KernelError
from .guest import Guest
from .kernels import Kernel, find
from .monitor import Monitor
from .options import Options

# Guest seconds for which the kernel's start-up work inflates instruction counts.
_SETTLE_SECONDS = 20


def _root(kernel: Kernel, options: Options) -> bytes:
    modules = [*(["virtio_blk", "ext4"] if options.disk else []), *options.modules]
    files = initramfs.base(kernel, modules) | initramfs.checkout(kernel, options.product_only)
    files.update(options.files)
    for name in options.programs:
        files.update(userland.program(kernel.machine, name))
    if options.with_image:
        files |= {"boot/kernel": kernel.tree.image, "boot/initrd": initramfs.archive(files)}
    return initramfs.archive(files)


def prepare(kernel: Kernel, **keywords: Any) -> bytes:
    """Install, fetch and build what boot() needs with these keywords. Return the initramfs."""
    kernel.machine.need_compiler(kernel.machine.qemu_package, "cpio", "kmod", "libelf1")
    return _root(kernel, Options(**keywords))


@contextmanager
def boot(kernel: Kernel | str, **keywords: Any) -> Iterator[Guest]:
    """Boot a guest with the checkout's modules and programs. The keywords are those of Options."""
    kernel = find(kernel) if isinstance(kernel, str) else kernel
    options = Options(**keywords)
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="timetrace-lab-")))
        initrd, log = directory / "initrd", directory / "console"
        initrd.write_bytes(prepare(kernel, **keywords))
        log.touch()
        port, their_port, monitor, their_monitor = (
            stack.enter_context(end) for _ in range(2) for end in socket.socketpair())
        with their_port, their_monitor:
            theirs = their_port.fileno(), their_monitor.fileno()
            # setpriv sees to it that QEMU does not outlive us, however we end.
            process = stack.enter_context(subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL",
                 *qemu.command(kernel, options, initrd, log, *theirs)], pass_fds=theirs,
                stdin=None if options.interactive else subprocess.DEVNULL))
        # Only a QEMU that is asked to end gives the terminal back as it found it.
        stack.callback(process.terminate if options.interactive else process.kill)

        console = Console(log)
        guest = Guest(kernel, process, Channel(port), console, Monitor(monitor))
        if options.icount:
            guest.sh(f"sleep {_SETTLE_SECONDS}")
        try:
            yield guest
        except Exception as error:
            if not isinstance(error, KernelError):
                print(f"--- console of {kernel.name} ---\n{console.tail()}", file=sys.stderr)
            raise
        guest.check()

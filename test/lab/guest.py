# SPDX-License-Identifier: GPL-2.0
"""A running guest, as a test sees it."""

import re
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from .channel import Channel, Rebooted, Reply, Watch
from .console import FATAL, OOPS, PANIC, REPORT_TAINTS, TROUBLE, TROUBLE_TAINTS, Console
from .errors import CommandError, KernelError
from .initramfs import module_image
from .kernels import Kernel
from .monitor import Monitor
from .tree import module_name

# Host seconds after which silence is a hang. Generous, since hosts get busy.
TIMEOUT = 240.0


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str


class Guest:
    def __init__(self, kernel: Kernel, qemu: "subprocess.Popen[bytes]", channel: Channel,
                 console: Console, monitor: Monitor) -> None:
        self.kernel = kernel
        self.monitor = monitor
        self._qemu = qemu
        self._channel = channel
        self._console = console
        self._excused_taints = 0
        self._trouble = TROUBLE
        channel.await_greeting(self._watch("the boot", TIMEOUT))
        self.check()

    @property
    def alive(self) -> bool:
        return self._qemu.poll() is None

    def run(self, script: str, *, stdin: bytes | str = b"", timeout: float = TIMEOUT) -> Result:
        """Run a script in busybox's sh, as root, whatever its status."""
        return _result(self._checked(script, stdin, timeout))

    def sh(self, script: str, *, stdin: bytes | str = b"", timeout: float = TIMEOUT) -> str:
        """Run a script that must succeed, and return its output."""
        return _result(self._succeeding(script, stdin, timeout)).stdout

    def put(self, path: str, data: bytes | str, *, mode: int = 0o644) -> None:
        path = shlex.quote(path)
        self.sh(f'mkdir -p "$(dirname {path})" && cat >{path} && chmod {mode:o} {path}', stdin=data)

    def get(self, path: str, *, timeout: float = TIMEOUT) -> bytes:
        return self._succeeding(f"cat {shlex.quote(path)}", b"", timeout).output

    def insmod(self, name: str, **parameters: object) -> None:
        """Load one of the checkout's modules."""
        settings = [f"{key}={int(value) if isinstance(value, bool) else value}"
                    for key, value in parameters.items()]
        self.sh(shlex.join(["insmod", f"/lib/modules/{name}.ko", *settings]))

    def rmmod(self, *names: str) -> None:
        for name in names:
            self.sh(f"rmmod {shlex.quote(name)}")

    def modprobe(self, name: str) -> None:
        """Load one of the kernel's own modules, with those that it needs, unless it is built in."""
        loaded = self.loaded_modules()
        for file in self.kernel.tree.load_order(name):
            if module_name(file) not in loaded:
                self.put(f"/lib/modules/{module_name(file)}.ko", module_image(file))
                self.insmod(module_name(file))

    def loaded_modules(self) -> list[str]:
        """Newest first, which is an order in which they can be unloaded."""
        return [line.split()[0] for line in self.sh("cat /proc/modules").splitlines()]

    def console(self) -> str:
        """All that the console has shown, over every boot."""
        return self._console.text()

    def oops(self, script: str, *, timeout: float = TIMEOUT) -> str:
        """Run a script that must oops the kernel but not panic it. Return the console's news."""
        start = self._console.size()
        self._exchange(script, b"", timeout)
        watch = self._watch(f"the end of an oops from {script!r}", timeout)
        # The oops may be another task's, and so come after the script has ended.
        while "---[ end trace" not in self._console.text(start):
            watch()
            time.sleep(0.1)
        reply = self._exchange("true", b"", timeout)
        if not OOPS.search(self._console.take()):
            self._fail(f"{script!r} caused a warning, not an oops")
        self._excused_taints = reply.tainted
        return self._console.text(start)

    def crash(self, script: str, *, timeout: float = TIMEOUT) -> str:
        """Run a script that must end in a reboot, and wait for that. Return the console's news."""
        self.check()
        start = self._console.size()
        watch = self._watch(f"a reboot after {script!r}", timeout, panic_expected=True)
        self._channel.send(script.encode(), b"", watch)
        self._channel.await_greeting(watch)
        self._console.take()
        self._excused_taints = 0
        return self._console.text(start)

    def hang(self, script: str, last_words: str, *, timeout: float = TIMEOUT) -> str:
        """Run a script that never ends, until the console matches a pattern. Return its news."""
        self.check()
        start = self._console.size()
        watch = self._watch(f"{last_words!r} after {script!r}", timeout, panic_expected=True)
        self._channel.send(script.encode(), b"", watch)
        while not re.search(last_words, self._console.text(start)):
            watch()
            time.sleep(0.1)
        self._await_quiet()
        self._console.take()
        return self._console.text(start)

    def reset(self, *, timeout: float = TIMEOUT) -> None:
        """Press the reset button, which leaves RAM as it is."""
        self.monitor("system_reset")
        self.monitor("cont")
        self._channel.await_greeting(self._watch("a boot", timeout, panic_expected=True))
        self._console.take()

    def dump(self, file: Path, format: str = "elf") -> Path:
        """Have QEMU write the guest's memory to a file."""
        file.unlink(missing_ok=True)
        self.monitor("dump-guest-memory", paging=False, protocol=f"file:{file}", format=format)
        return file

    def excuse_reports(self) -> None:
        """From now on warnings, lockups and stalls are no failure. An oops or a panic still is."""
        self._trouble = FATAL
        self._excused_taints |= REPORT_TAINTS

    def kill(self) -> None:
        """Cut the power."""
        self._qemu.kill()
        self._qemu.wait()

    def check(self) -> None:
        """Fail if the kernel has reported trouble since the last check."""
        if self._trouble.search(self._console.pending()):
            self._await_quiet()
        if trouble := self._trouble.search(self._console.take()):
            self._fail(f"the kernel reported: {trouble[0]}")

    def _succeeding(self, script: str, stdin: bytes | str, timeout: float) -> Reply:
        reply = self._checked(script, stdin, timeout)
        if reply.status:
            result = _result(reply)
            raise CommandError(f"{self.kernel.name}: {script!r} ended with status {result.status}\n"
                               f"{result.stdout[-2000:]}{result.stderr[-2000:]}")
        return reply

    def _checked(self, script: str, stdin: bytes | str, timeout: float) -> Reply:
        reply = self._exchange(script, stdin, timeout)
        tainted = reply.tainted & TROUBLE_TAINTS & ~self._excused_taints
        if tainted:
            self._await_quiet()
        self.check()
        if tainted:
            log = _result(self._exchange("dmesg | tail -n 100", b"", TIMEOUT)).stdout
            self._fail(f"the kernel became tainted ({tainted:#x}); its log ends:\n{log}")
        return reply

    def _exchange(self, script: str, stdin: bytes | str, timeout: float) -> Reply:
        watch = self._watch(repr(script), timeout)
        data = stdin.encode() if isinstance(stdin, str) else stdin
        try:
            self._channel.send(script.encode(), data, watch)
            return self._channel.reply(watch)
        except Rebooted:
            self._fail(f"the guest rebooted during {script!r}")
        except BaseException:
            self.kill()     # a late reply would be taken for the next command's
            raise

    def _watch(self, what: str, timeout: float, *, panic_expected: bool = False) -> Watch:
        deadline = time.monotonic() + timeout

        def watch() -> None:
            if not self.alive:
                self._fail(f"QEMU ended with status {self._qemu.returncode}, waiting for {what}")
            if not panic_expected and PANIC.search(self._console.pending()):
                self._await_quiet()
                self._fail(f"the kernel panicked, waiting for {what}")
            if time.monotonic() > deadline:
                self._fail(f"the guest hung: waited {timeout:g} s for {what}")

        return watch

    def _await_quiet(self) -> None:
        """Let a report that is being printed finish."""
        for _ in range(10):
            size = self._console.size()
            time.sleep(0.5)
            if size == self._console.size():
                return

    def _fail(self, reason: str) -> NoReturn:
        """A kernel that has been in trouble proves nothing afterwards, so it goes."""
        self.kill()
        self._console.take()
        raise KernelError(f"{self.kernel.name}: {reason}\n--- console ---\n{self._console.tail()}")


def _result(reply: Reply) -> Result:
    return Result(reply.status, reply.output.decode(errors="replace"),
                  reply.error.decode(errors="replace"))

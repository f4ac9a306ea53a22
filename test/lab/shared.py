# SPDX-License-Identifier: GPL-2.0
"""One guest that many tests use in turn, to save a boot each."""

from contextlib import ExitStack

from .guest import Guest
from .kernels import Kernel
from .launch import boot

_RESET = """
kill -KILL -1
umount -l /mnt
if cd /sys/kernel/tracing && read -r _ <kprobe_events; then
    echo >set_event
    echo >kprobe_events
    echo >trace
fi
# A process that was killed just now may still hold a module.
for module in {modules}; do
    tries=100
    until rmmod $module; do
        [ $((tries -= 1)) -gt 0 ] || exit 1
        usleep 100000
    done
done
for cpu in /sys/devices/system/cpu/cpu*/online; do
    [ ! -e $cpu ] || echo 1 >$cpu
done
sysctl=/proc/sys/debug/kprobes-optimization
[ ! -e $sysctl ] || echo 1 >$sysctl
rm -rf /tmp/* /tmp/.[!.]*
dmesg -c >/dev/null
"""


class SharedGuest:
    """At most one is running: a guest of another kernel, or one that has died, is replaced."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._guest: Guest | None = None
        self._boot_modules: list[str] = []

    def acquire(self, kernel: Kernel) -> Guest:
        if not (self._guest and self._guest.alive and self._guest.kernel is kernel):
            self.close()
            self._guest = self._stack.enter_context(boot(kernel))
            self._boot_modules = self._guest.loaded_modules()
        return self._guest

    def release(self) -> None:
        """Undo what a test did. Trouble in doing so, such as in a module's exit, is that test's."""
        guest = self._guest
        if guest and guest.alive:
            try:
                added = [name for name in guest.loaded_modules() if name not in self._boot_modules]
                guest.sh(_RESET.format(modules=" ".join(added)))
            except BaseException:
                guest.kill()
                raise

    def close(self) -> None:
        self._guest = None
        self._stack.close()

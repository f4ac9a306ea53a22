# SPDX-License-Identifier: GPL-2.0
"""A throwaway Debian root with one kernel's headers: install into it, then boot from it."""

import shutil
import subprocess
from pathlib import Path

import lab
from clients import release
from lab import apt, host
from lab.cache import cached, digest

# What our packages depend on, what Debian's kernel headers do, and what building tt takes.
PACKAGES = ("dkms,gcc,libc6-dev,libbpf1,libelf1,libkdumpfile10,openssl,pahole,python3,"
            "python3-numpy,systemd,libdw1,pkgconf,rpm")

# The root shares the host's kernel. Its user namespace has no power over that kernel, it has no
# network and no /sys, and these programs only leave a note that they were called.
MODULE_LOADERS = ("modprobe", "insmod", "rmmod")
REFUSAL = '#!/bin/sh\necho "$0 $*" >>/loader-calls\nexit 1\n'

ENTER = r"""
root=$1; shift
for device in null zero urandom; do mount --bind /dev/$device "$root/dev/$device"; done
mount -t proc -o ro proc "$root/proc"
exec env -i PATH=/usr/sbin:/usr/bin LC_ALL=C HOME=/root chroot "$root" "$@"
"""


def _bootstrap(directory):
    host.need("mmdebstrap", "uidmap", "debian-archive-keyring")
    host.progress("making a Debian root")
    archive = directory / "root.tar"
    host.run("mmdebstrap", "--quiet", "--variant=apt", f"--include={PACKAGES}", apt.STABLE[0],
             archive, *(f"deb {apt.mirror(suite)} {suite} main" for suite in apt.STABLE))
    (directory / "root").mkdir()
    host.run("tar", "-xf", archive, "-C", directory / "root", "--no-same-owner", "--anchored",
             *(f"--exclude=./{name}/*" for name in ("dev", "usr/share/doc", "usr/share/locale")))
    archive.unlink()


class DebianRoot:
    def __init__(self, path, kernel):
        self.path = path
        self.kernel = kernel
        base = cached(f"roots/{apt.STABLE[0]}-{digest([], PACKAGES)}", _bootstrap)
        host.run("cp", "-a", base / "root", path)
        for device in ("null", "zero", "urandom"):
            (path / "dev" / device).touch()
        (path / "dev/fd").symlink_to("/proc/self/fd")
        for name in MODULE_LOADERS:
            loader = path / "usr/sbin" / name
            loader.rename(f"{loader}.real")
            loader.write_text(REFUSAL)
            loader.chmod(0o755)
        self._add_kernel()

    def _add_kernel(self):
        """The lab's own copy, since the mirror may have moved on to another version."""
        tree = self.kernel.tree
        usr = tree.headers.parent.parent
        host.run("cp", "-a", usr / "src", self.path / "usr")
        host.run("cp", "-a", *usr.glob("lib/linux-kbuild-*"), self.path / "usr/lib")
        modules = self.path / "usr/lib/modules" / release(self.kernel)
        (modules / "kernel").mkdir(parents=True)
        (modules / "build").symlink_to(f"/usr/src/{tree.headers.name}")
        shutil.copy(tree.modules / "source", modules, follow_symlinks=False)
        for file in tree.modules.glob("modules.*"):
            shutil.copy(file, modules)
        (self.path / "boot" / f"vmlinuz-{modules.name}").touch()

    def run(self, script):
        """Run a script as the root's root. stdout holds both of its outputs."""
        done = subprocess.run(
            ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--kill-child",
             "sh", "-ec", ENTER, "sh", self.path, "sh", "-ec", script],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        calls = self.path / "loader-calls"
        assert not calls.exists(), f"{script} called for the host's kernel: {calls.read_text()}"
        return done

    def sh(self, script):
        done = self.run(script)
        assert done.returncode == 0, f"{script} failed:\n{done.stdout}"
        return done.stdout

    def boot(self, image, append=""):
        """A guest whose root file system is a copy of this one, kept in that file.

        With "with_systemd=1" among the kernel's arguments, that is its first process.
        """
        host.need("e2fsprogs")
        host.run("/sbin/mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", self.path, image,
                 "2G")
        return lab.boot(self.kernel, disk=image, product_only=True, append=append,
                        files={"init": Path(__file__).with_name("init")})

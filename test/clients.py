# SPDX-License-Identifier: GPL-2.0
"""Build client modules outside the checkout, as their authors would."""

import re
import shutil

from lab import build, host

EXAMPLE = host.CHECKOUT / "examples/client"
BUILT = (".*", "*.o", "*.ko", "*.mod", "*.mod.c", "Module.symvers", "modules.order")


def release(kernel):
    """What uname -r prints in that kernel."""
    header = kernel.tree.headers / "include/generated/utsrelease.h"
    return re.search(r'"(.*)"', header.read_text())[1]


def version():
    return re.search(r'TT_VERSION "(.*)"', (host.CHECKOUT / "common/version.h").read_text())[1]


def built_checkout(kernel):
    """The lab's mirror of the checkout, in which timetrace.ko is built for that kernel."""
    return build.modules(kernel, product_only=True)[0].parent


def copy(source, directory):
    shutil.copytree(source, directory, ignore=shutil.ignore_patterns(*BUILT))
    return directory


def copy_checkout(directory):
    """The checkout without its tests, and without whatever has been built in it."""
    shutil.copytree(host.CHECKOUT, directory, ignore=shutil.ignore_patterns(
        *BUILT, "build", "test", "tt", "__pycache__"))
    return directory


def make(kernel, directory, *arguments):
    """Build the one module in a directory, and return its file."""
    kernel.tree.make(directory, "CONFIG_DEBUG_INFO=", *arguments, "modules")
    [module] = directory.glob("*.ko")
    return module


def modinfo(module, field):
    host.need("kmod")
    return host.run("/sbin/modinfo", "-F", field, module).strip()

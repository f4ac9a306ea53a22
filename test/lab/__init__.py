# SPDX-License-Identifier: GPL-2.0
"""Real kernels in QEMU, with the checkout's modules and programs. See CONTRIBUTING.md."""

from .errors import CommandError, KernelError, LabError
from .guest import Guest, Result
from .kernels import KERNELS, Kernel
from .launch import boot

__all__ = ["KERNELS", "CommandError", "Guest", "Kernel", "KernelError", "LabError", "Result",
           "boot"]

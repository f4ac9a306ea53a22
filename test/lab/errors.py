# SPDX-License-Identifier: GPL-2.0
"""What the lab raises."""


class LabError(Exception):
    """Something could not be fetched, built or started."""


class CommandError(LabError):
    """A command in the guest ended with a status other than 0."""


class KernelError(LabError):
    """The guest's kernel warned, oopsed, panicked or hung. The message shows its console."""

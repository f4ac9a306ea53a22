# SPDX-License-Identifier: GPL-2.0
"""The kernels on which a guest test runs.

A test runs on the usual kernels. Each mark below adds more, and several marks add up. A test that
makes sense only on certain kernels names those instead, with pytest.mark.kernels().
"""

import pytest

STOCK, DEBUG = "x86_64-6.12", "x86_64-debug"    # the usual kernels

# For what happens mostly in tt, or is too slow under the debug kernel's checkers.
not_on_debug = pytest.mark.not_on_debug

# For the exceptions in a file that has that mark.
on_debug = pytest.mark.also_on(DEBUG)

# For registers, instructions, stacks, clocks and memory ordering.
every_arch = pytest.mark.also_on("ppc64le-6.12", "arm64-6.12")

# For kernel interfaces that have changed between the oldest and the newest version.
every_version = pytest.mark.also_on("x86_64-6.1", "x86_64-7.3")

# For what an architecture does differently from one version to the next, as with kprobes.
every_kernel = pytest.mark.also_on("*")

# The same without ppc64le-7.2, which hangs if kprobes-optimization is set to 0 and has no tt sites.
every_kernel_with_traps = pytest.mark.also_on("*-6.*", "x86_64-7.3")

# In place of the usual kernels, since the debug kernel has neither.
with_network_and_btf = pytest.mark.kernels("x86_64-6.12")

# For a test that counts on a kernel's code or configuration, which a user's own may not share.
not_on_own = pytest.mark.not_on_own

# For locks, timers and deferred work, which PREEMPT_RT runs in other contexts.
realtime = pytest.mark.also_on("x86_64-rt")

# slow_on(*patterns) leaves a test's runs on those kernels to "make soak", so that CI stays short.
# With "*" that is every run, also of a test that needs no kernel.
slow_on = pytest.mark.slow_on

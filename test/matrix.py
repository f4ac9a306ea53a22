# SPDX-License-Identifier: GPL-2.0
"""Marks for the guest tests that need not run on every kernel."""

import pytest

# For code that is the same on every kernel.
one_kernel = pytest.mark.kernels("x86_64-6.12", "x86_64-debug")

# For code that may differ by architecture or by version, but not by their combination.
some_kernels = pytest.mark.kernels("x86_64-7.3", "ppc64le-6.1", "arm64-6.12", "x86_64-debug")

# SPDX-License-Identifier: GPL-2.0
"""No site that the module accepts takes the kernel down."""

import pytest

from sweep import sweeping

pytestmark = pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12", "arm64-6.12")


def test_every_site_without_ftrace(kernel, tmp_path):
    with sweeping(kernel, tmp_path) as sweep:
        assert sweep.accepted(sweep.killers()) == []
        sweep.run(sweep.untraceable())
    assert {"p hex_to_bin", "r hex_to_bin"} <= sweep.hit()
    assert len(sweep.hits) >= 1000 and len(sweep.hit()) >= 100

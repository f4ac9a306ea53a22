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


@pytest.mark.also_on("x86_64-debug")
@pytest.mark.parametrize("kind", "prt")
def test_every_function_or_tracepoint_at_once(kernel, tmp_path, kind):
    with sweeping(kernel, tmp_path) as sweep:
        sites = sweep.tracepoints() if kind == "t" else sweep.traceable()
        # Without fprobe, each return probe is a kretprobe, and those have a lower limit.
        parts = 7 if kind == "r" and not kernel.tree.has("FPROBE") else 1
        for part in range(parts):
            sweep.run_at_once(kind, sites[part::parts])
    # Most events of the system "syscalls" are no tracepoints.
    assert len(sweep.hits) > len(sites) * (0.3 if kind == "t" else 0.95)
    assert len(sweep.hit()) >= (50 if kind == "t" else 1000)

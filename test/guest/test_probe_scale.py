# SPDX-License-Identifier: GPL-2.0
"""Probes by the hundred."""

import pytest

from matrix import every_arch, not_on_debug, slow_on
from traces import PROBES, SYSCTL


@every_arch
@not_on_debug
@slow_on("ppc64le-6.12", "x86_64-6.12")
def test_every_offset_of_kernel_clone_under_forks(probing):
    """First all are traps at once. Then a few at a time get the best mechanism that they can."""
    offsets = probing.offsets("kernel_clone")
    probing.sh(f"[ ! -e {SYSCTL} ] || echo 0 >{SYSCTL}")
    probing.offer(f"p:at{n} kernel_clone+{n}" for n in offsets)
    sites = [int(text.rpartition("+")[2]) for text in probing.definitions()]
    assert len(sites) > len(offsets) / (6 if probing.arch == "x86_64" else 1.2)
    # The lab starts each command with vfork(), on whose path ppc64 has a larx/stcx. loop.
    probing.sh(f"(:); echo '-:*' >{PROBES}; [ ! -e {SYSCTL} ] || echo 1 >{SYSCTL}")
    probing.control("clear")

    # ppc64 with 4 KiB pages has room for seven branches. An x86 branch takes five bytes.
    small_pages = probing.guest.kernel.tree.has("PPC_4K_PAGES")
    rounds = {"x86_64": 5, "arm64": 1,
              "ppc64le": -(-len(sites) // (7 if small_pages else 100))}[probing.arch]
    rows = []
    for first in range(rounds):
        probing.write(*(f"-:{row.definition.split()[0][2:]}" for row in probing.listing()),
                      *(f"p:at{n} kernel_clone+{n} $stack0 do stack" for n in sites[first::rounds]))
        assert probing.sh("for i in 1 2 3; do (echo $i) & wait; done; /bin/true") == "1\n2\n3\n"
        rows += probing.listing()
    assert len(rows) == len(sites) and sum(row.hits > 0 for row in rows) > len(rows) / 5
    if probing.arch != "arm64" and probing.guest.kernel.name != "x86_64-6.1":
        assert sum(row.mechanism == "branch" for row in rows) > len(rows) / 4
    for hit in probing.messages():
        assert hit.partition(" stack=")[2].startswith("kernel_clone+"), hit


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.1", "x86_64-debug")
def test_a_write_waits_for_few_grace_periods(probing):
    def grace_periods(*lines):
        before = probing.listing()[0].hits
        probing.write(*lines)
        return probing.listing()[0].hits - before

    probing.write("p:wait synchronize_rcu")
    assert grace_periods(*(f"{'pr'[n % 2]}:n{n} pt_work" for n in range(500))) < 10
    assert len(probing.hits("count 1 1")) >= 500
    assert 0 < grace_periods(*(f"-:n{n}" for n in range(500))) < 10
    assert probing.definitions() == ["p:wait synchronize_rcu"]

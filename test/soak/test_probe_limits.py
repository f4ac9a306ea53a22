# SPDX-License-Identifier: GPL-2.0
"""The limits on probes. Emulated, reaching them takes minutes."""

import pytest

from guest.probing import Probing


@pytest.mark.kernels("x86_64-6.12")
def test_a_trace_names_16384_probes(guest):
    probing = Probing(guest, events_per_cpu=32768)
    # The first names come twice, which takes no more room.
    for first in [*range(0, 16384, 512), 0]:
        probing.write("-:*", *(f"p:n{first + n} pt_work" for n in range(512)))
        probing.call("count 1 1")
    assert "read or clear it" in probing.refusal("-:*", "p:more pt_inner")
    assert {hit.split()[0] for hit in probing.messages()} == {f"n{n}" for n in range(16384)}
    probing.write("p:more pt_inner")


@pytest.mark.kernels("x86_64-6.12")
def test_the_limit_on_probes(guest):
    probing = Probing(guest)
    probing.write(*(f"p:n{n} pt_work" for n in range(4096)))
    assert "4096 probes" in probing.refusal("p:more pt_inner")
    probing.write("p:n0 pt_work")
    assert sorted(probing.hits("count 1 1")) == sorted(f"n{n}" for n in range(4096))
    probing.write("-:n0", "p:more pt_inner")

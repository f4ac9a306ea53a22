# SPDX-License-Identifier: GPL-2.0
"""The limits on probes. Emulated, reaching them takes minutes."""

import pytest

from guest.probing import Probing, fields
from lab import boot
from traces import PROBES


@pytest.mark.kernels("x86_64-6.12")
def test_the_names_of_removed_probes_fill_the_schema(guest):
    probing = Probing(guest, events_per_cpu=65536)
    arguments = " ".join(f"{'a' * 30}{n:02}=$stack" for n in range(32))
    # Each name takes 1,144 bytes of 3 MiB. The first ones come twice, which takes no more room.
    for first in [*range(0, 2560, 512), 0]:
        probing.write("-:*", *(f"p:n{first + n:04} pt_work {arguments}" for n in range(512)))
        probing.call("count 1 1")
    more = [f"p:m{n:04} pt_inner {arguments}" for n in range(512)]
    assert "read or clear the trace" in probing.refusal("-:*", *more)
    assert {hit.split()[0] for hit in probing.messages()} == {f"n{n:04}" for n in range(2560)}
    probing.write(*more)


@pytest.mark.kernels("x86_64-6.12")
def test_the_limit_on_probes(guest):
    probing = Probing(guest, events_per_cpu=131072)
    probing.write(*(f"p:n{n} pt_work" for n in range(65536)))
    assert "65536 probes" in probing.refusal("p:more pt_inner")
    probing.write("p:n0 pt_work")
    assert sorted(probing.hits("count 1 1")) == sorted(f"n{n}" for n in range(65536))
    probing.write("-:n0", "p:more pt_inner")


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.1")
def test_hundreds_of_return_probes_in_a_small_guest(kernel):
    with boot(kernel, memory=512) as guest:
        probing = Probing(guest)
        names = guest.sh("grep -E '^(vfs|shmem|seq|generic|simple|inode|d)_[a-z_]+$' "
                         "/sys/kernel/tracing/available_filter_functions | sort -u | tail -n 300"
                         ).split()
        probing.write(*(f"r:{name} {name} ret=$retval:s32" for name in names))
        probing.control("clear")
        guest.sh("echo hello >/tmp/file; cat /tmp/file")
        hits = probing.messages()
        assert len(names) == len(probing.listing()) == 300
        assert any(hit.startswith("vfs_write ") and fields(hit)["ret"] == "6" for hit in hits)
        assert probing.counts["missed"] == 0
        guest.sh(f"echo '-:*' >{PROBES}")

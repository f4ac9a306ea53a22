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
    probing = Probing(guest)
    idle = guest.sh("grep -E '^(ip6|xfrm|tcp)_[a-z_]+$' /sys/kernel/tracing/"
                    "available_filter_functions | sort | uniq -u | head -n 511").split()
    sites = ["pt_work", *idle]
    probing.write(*(f"p:n{n} {sites[n % 512]}" for n in range(65536)))
    assert "65536 probes" in probing.refusal("p:more pt_inner")
    probing.write("p:n0 pt_work")
    own = [hit for hit in probing.hits("count 1 1") if " pid=" not in hit]     # TCP has a timer
    assert sorted(own) == sorted(f"n{n}" for n in range(0, 65536, 512))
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


@pytest.mark.kernels("arm64-6.12", "ppc64le-6.1")
def test_a_glob_of_too_many_kretprobes_is_refused(kernel):
    with boot(kernel, cpus=1) as guest:
        probing = Probing(guest)
        refused = guest.run("tt record -o /tmp/t -p 'r:*' -- true", timeout=900)
        assert refused.status and "8192 probes that need a kprobe" in refused.stderr, refused
        probing.write("r9:x pt_work")
        assert [hit.split()[0] for hit in probing.hits("count 1 1")] == ["x"]

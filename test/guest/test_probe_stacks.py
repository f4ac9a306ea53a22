# SPDX-License-Identifier: GPL-2.0
"""Call chains through returns that the function graph has hooked, for fprobe or for its tracer."""

import pytest

from lab import boot
from matrix import every_kernel, slow_on
from probing import Probing, functions

CALLERS = ["pt_inner", "pt_middle", "pt_outer", "pt_every", "pt_command", "pt_write", "vfs_write",
           "ksys_write"]
STACKS = ["p:entry pt_inner do stack", "t:point pt_every do stack"]


def chains(probing):
    """The callers, by the name of each probe that records them."""
    hits = probing.hits("chain", "every 1 1")
    return {hit.split()[0]: hit.split("<")[1:] for hit in hits if " stack=" in hit}


@every_kernel
@pytest.mark.also_on("ppc64le-7.2")
def test_a_stack_sees_through_fprobes(probing):
    probing.write(*STACKS)
    plain = chains(probing)
    assert all("ksys_write" in functions(" stack=" + "<".join(plain[name]))
               for name in ("entry", "point"))
    probing.write(*(f"r:{name} {name}" for name in CALLERS))
    assert chains(probing) == plain


@pytest.mark.kernels("x86_64-6.12", "x86_64-6.1", "ppc64le-6.12", "ppc64le-6.1", "arm64-6.12")
@slow_on("x86_64-6.1", "ppc64le-6.1", "arm64-6.12", "x86_64-6.12")
def test_a_stack_sees_through_the_function_graph_tracer(kernel):
    with boot(kernel) as guest:
        probing = Probing(guest)
        probing.write(*STACKS, "r9:return pt_middle do stack")
        plain = chains(probing)
        assert plain.keys() == {"entry", "point", "return"}
        guest.sh("cd /sys/kernel/tracing; echo 'pt_*' ksys_write >set_ftrace_filter; "
                 "echo function_graph >current_tracer")
        assert chains(probing) == plain

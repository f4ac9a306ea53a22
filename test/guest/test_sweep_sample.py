# SPDX-License-Identifier: GPL-2.0
"""A sample of the sweep. "make soak" runs all of it, in test/soak/test_sweep.py."""

import random
import re
from collections import Counter

from guest.probing import Probing
from lab import boot
from matrix import every_arch, every_kernel_with_traps, slow_on
from sweep import TRACING, sweeping
from traces import SYSCTL

SEED = 1
SAMPLE = 400
CALLS = 300


@every_arch
@slow_on("*")
def test_a_sample_of_the_sites_without_ftrace(kernel, tmp_path):
    with sweeping(kernel, tmp_path) as sweep:
        assert sweep.accepted(sweep.killers()) == []
        sweep.run(["hex_to_bin", *random.Random(SEED).sample(sorted(sweep.untraceable()), SAMPLE)])
    assert {"p hex_to_bin", "r hex_to_bin"} <= sweep.hit()
    assert len(sweep.hits) >= SAMPLE / 20


@every_kernel_with_traps
@slow_on("*-6.1", "x86_64-debug", "x86_64-7.3", "ppc64le-6.12")
def test_nothing_that_a_trap_itself_runs_is_accepted(kernel):
    """The function tracer finds that code. A probe there would trap again inside every trap."""
    with boot(kernel, cpus=1) as guest:
        probing = Probing(guest)
        guest.sh(f"[ ! -e {SYSCTL} ] || echo 0 >{SYSCTL}")
        assert len(probing.offer(["r8 pt_every", *(f"p pt_every+{n}" for n in range(64))])) > 5
        traced = guest.sh(f"""set -e; cd {TRACING}; echo 20000 >buffer_size_kb
            echo $$ >set_ftrace_pid; echo function >current_tracer; echo >trace
            echo every 1 {CALLS} >/proc/probe_target; echo 0 >tracing_on; cat trace""")
        # The third flag leaves out interrupts, but for the NMI that x86 counts a trap as.
        called = Counter(re.findall(r"\] ..[.zZ]\S* +\S+: (\S+) <-", traced))
        assert called.pop("pt_every") == CALLS
        assert probing.offer(f"p {name}" for name, count in called.items() if count >= CALLS) == []

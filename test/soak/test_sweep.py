# SPDX-License-Identifier: GPL-2.0
"""No site that the module accepts takes the kernel down."""

import pytest

from lab import KERNELS
from matrix import DEBUG, STOCK
from sweep import sweeping

# On ppc64, the kretprobe that * puts on __switch_to keeps every call from the trampoline, and
# those on lib/ are traps, which are too slow there.
GLOBS = {"x86_64": ["*"], "ppc64le": """ext4_* jbd2_* vfs_* do_* sys_* proc_* blk_* tick_* rcu_*
    hrtimer* smp_* cpu* *sched* *folio* *task* *irq* *timer* *vma* *inode* *file* *_fair""".split()}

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


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
def test_every_function_through_the_trampoline(kernel, tmp_path):
    """The debug kernel has no BTF, so it gets the functions of its stock twin."""
    def check(sweep):
        hit = {probe.split()[1] for probe in sweep.hit()}
        assert len(sweep.diverted) >= 3000 and len(sweep.diverted & hit) >= 500

    with sweeping(kernel, tmp_path) as sweep:
        sweep.guest.insmod("timetrace_return")
        sweep.run_tt(" ".join(f"-p 'r:{glob} $retval'" for glob in GLOBS[kernel.arch]))
    check(sweep)
    if kernel.name == STOCK:
        (tmp_path / DEBUG).mkdir()
        with sweeping(KERNELS[DEBUG], tmp_path / DEBUG) as debug:
            debug.guest.insmod("timetrace_return")
            debug.run_at_once("r", sorted(sweep.diverted & set(debug.traceable())), True)
        check(debug)


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12", "x86_64-debug")
def test_everything_under_system_calls_and_softirqs(kernel, tmp_path):
    with sweeping(kernel, tmp_path) as sweep:
        said = sweep.run_tt("--under '*s[yo][sf][_t]*'")
    assert "saved" in said and len(sweep.hit()) >= 20

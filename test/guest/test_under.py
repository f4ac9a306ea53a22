# SPDX-License-Identifier: GPL-2.0
"""tt record --under, on a module without BTF."""

import re
import shlex

import pytest

from culprits import CULPRITS, counting_guest, report
from lab import boot
from matrix import STOCK, every_kernel, not_on_own, slow_on
from probing import Probing, fields
from sweep import TRACING
from traces import read_file


def under(guest, options, script):
    guest.put("/tmp/script", script.encode())
    result = guest.run(f"tt record -b 16384 -o /tmp/t --under {options} -- sh /tmp/script",
                       timeout=900)
    assert result.status == 0, result.stderr
    return [hit for hit in read_file(guest, "/tmp/t").messages if " dur=" in hit], result.stderr


@every_kernel
@slow_on("*-6.1", "*-7.*", "*-debug", "ppc64le-6.12", "arm64-6.12")
def test_the_tree_beneath_a_call(probing):
    guest = probing.guest
    if guest.kernel.name == "ppc64le-7.2" or not guest.kernel.tree.has("KRETPROBE_ON_RETHOOK"):
        assert re.search("needs ftrace|stale r13", guest.run("tt record --under pt_outer").stderr)
        return
    guest.insmod("prototypes")
    hits, said = under(guest, "pt_command --depth 3", """cd /proc; echo chain >probe_target
        echo every -7 -7 >probe_target; echo recurse 10 >probe_target; echo interrupt >probe_target
        echo pointers >probe_target; cat /sys/module/prototypes/parameters/calls
        rmmod prototypes; echo edge 1 1 >probe_target
        taskset 1 sh -c 'while :; do usleep 1000; done & echo spin 50 >probe_target; kill $!'""")
    ours = [hit for hit in hits if re.match("pt_|reg_", hit)]
    assert [hit.split()[0] for hit in ours] == [
        "pt_inner", "pt_string", "pt_middle", "pt_outer", "pt_command", "pt_every", "pt_command",
        *["pt_recurse"] * 3, "pt_command", "pt_interrupted", "pt_command", "pt_pointers",
        "pt_command", "pt_string", "pt_command", "pt_spin", "pt_command"]
    assert fields(ours[5])["ret"] == "7" and fields(ours[-6])["ret"] == "-ENOENT"
    # Nothing of the interrupts, softirqs and preemptions during pt_spin() is beneath it.
    assert hits[-3:] == ours[-3:]
    assert any(hit.startswith("vfree ") for hit in hits)
    assert int(re.search(r"left out (\d+) calls more than 3 deep", said)[1]) >= 8
    assert "missed" not in said


def asking(probing, *requests):
    """A recording whose one callee is pt_inner(), which starts much sooner than tt's."""
    first = "claim costs", "under 8", f"callee {probing.address('pt_inner'):#x} pt_inner"
    return probing.guest.run(f"ask {shlex.join([*first, *requests])} 3<>/proc/timetrace_private")


@not_on_own
def test_a_root_that_has_been_removed_is_not_used(probing):
    result = asking(probing, "probe r:first pt_every", "probe -:first", "probe r:second pt_outer",
                    "start", "run echo chain >/proc/probe_target", "stop", "note_callees",
                    "run tt save tt-$PPID -o -")
    costs = dict(re.findall(r"^# cost: name=(\w+) .*hit_ps=(\d+)", result.stdout, re.M))
    assert costs.keys() == {"pt_inner", "second"} and costs["pt_inner"] == costs["second"], result


@pytest.mark.kernels("ppc64le-6.12")
@slow_on("*")
def test_a_function_graph_that_comes_just_before_the_start_is_seen(kernel):
    with boot(kernel) as guest:
        graph = (f"cd {TRACING}; echo pt_outer >set_ftrace_filter; "
                 "echo function_graph >current_tracer")
        result = asking(Probing(guest), "probe r:root pt_outer", f"run {graph}", "start")
        assert result.status and "start function_graph after" in result.stderr


@pytest.mark.kernels(STOCK, "ppc64le-6.12")
@slow_on("*")
def test_net_times(kernel):
    with counting_guest(kernel) as guest:
        command = f"echo 16 >{CULPRITS}/nest"
        plain = int(guest.sh(f"{command}; cat {CULPRITS}/best_ns"))
        under(guest, "nest_outer", command)
        call = report(guest, "spans", "--slowest", 21, "--focus", "nest_outer")["slowest"][10]
        print(f"no probe {plain}, measured {call['total_ns']}, net {call['net_ns']}")
        assert call["total_ns"] > 2 * plain and call["net_ns"] == pytest.approx(plain, rel=0.1)


@pytest.mark.kernels(STOCK)
def test_what_cannot_be_a_root(loaded):
    for options, why in [("--under no_such", "there is no function"),
                         ("--under vfs_read+4", "only the name"), ("--depth 3", "needs --under"),
                         ("--under vfs_read --depth 0", "from 1 to")]:
        result = loaded.run(f"tt record {options} -- true")
        assert result.status and why in result.stderr, result.stderr

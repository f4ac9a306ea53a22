# SPDX-License-Identifier: GPL-2.0
"""What tt overhead does to the machine. Its figures are checked in test_overhead_figures.py."""

import re

import pytest

from lab import boot
from matrix import every_arch, every_version, not_on_own, slow_on
from measuring import HAMMER, leftovers, overhead, refusal, settle, sites
from traces import CTL, PROBES, SYSCTL, read, status, until

WORKLOAD = f"sh -c 'echo $$ >/tmp/workload; {HAMMER}'"


@every_arch
@every_version
@slow_on("x86_64-6.1", "x86_64-debug", "x86_64-7.3", "x86_64-6.12")
def test_the_built_in_site_with_a_frozen_unread_trace(loaded):
    loaded.sh(f"echo mark precious >{CTL}; echo freeze >{CTL}")
    before = status(loaded), leftovers(loaded)
    text = loaded.sh("tt overhead")
    assert (status(loaded), leftovers(loaded)) == before
    assert read(loaded).messages == ["precious", "timetrace frozen"]

    rows = re.findall(r"^(\w[\w -]*?) +2000 +[\d.]+ +[\d.]+ ", text, re.M)
    assert {"trap", "return probe", "handler alone", "probe that records"} <= set(rows)
    if loaded.kernel.arch == "arm64":
        assert "no branch: arm64 has no optimised probes" in text
    else:
        assert "ftrace-based probe" in rows
        assert re.search(r"Trap / branch: (inconclusive|[\w .]+ \(95%)|cannot be optimised", text)


@pytest.mark.kernels("ppc64le-7.2")
@pytest.mark.parametrize("site", ["", pytest.param(f"hex_to_bin -- sh -c '{HAMMER}'",
                                                   marks=slow_on("ppc64le-7.2"))],
                         ids=["built in", "bracketed"])
@slow_on("*")
def test_both_mechanisms_on_a_kernel_that_hangs_on_the_sysctl(kernel, site):
    # With more CPUs, that kernel can have no branch at a user's site.
    with boot(kernel, cpus=1 if site else 2) as guest:
        guest.insmod("timetrace")
        series = overhead(guest, site)["series"]
    assert min(series["trap"]["passes"], series["branch"]["passes"]) >= 90


@pytest.mark.kernels("ppc64le-7.2")
def test_a_kernel_that_hangs_on_the_sysctl_does_not_hang_tt(kernel):
    with boot(kernel) as guest:
        guest.insmod("timetrace")
        guest.insmod("empty_probe", symbol="hex_to_bin")
        # Such a kernel cannot be brought to say 0 and go on.
        borrowing = guest.run(f"echo 0 >/tmp/off; mount --bind /tmp/off {SYSCTL}; "
                              "tt sites hex_to_bin")
        hangs = guest.run(f"""
            umount {SYSCTL}; (echo 0 >{SYSCTL}; touch /tmp/done) >/dev/null 2>&1 &
            sleep 2; test -e /tmp/done""").status
        for result in borrowing, guest.run("tt status"):
            assert (result.status, "permanent hang" in result.stderr) == (hangs, hangs), result


@pytest.mark.kernels("ppc64le-6.12")
def test_rows_that_would_disturb_others_are_left_out(loaded):
    loaded.sh(f"echo mark precious >{CTL}")
    loaded.insmod("empty_probe", symbol="clock_t_to_jiffies")
    result = overhead(loaded)
    assert result["trap_ns"] is not None
    assert result["ftrace_ns"] is result["return_ns"] is None
    assert read(loaded).messages == ["precious"]


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
@pytest.mark.parametrize("signal, number, setting, site", [
    ("INT", 2, 0, ""), ("INT", 2, 1, "hex_to_bin"), ("KILL", 9, 0, "hex_to_bin")])
@slow_on("ppc64le-6.12")
def test_a_signal_leaves_nothing_behind(loaded, signal, number, setting, site):
    loaded.sh(f"echo {setting} >{SYSCTL}")
    before = leftovers(loaded)
    ended = loaded.sh(f"""
        tt overhead {site} -o /tmp/samples -- {WORKLOAD} >&2 & tt=$!
        {until("[ -s /tmp/workload ]")}
        while [ -e /proc/$tt/exe ] && grep -q {setting} {SYSCTL}; do :; done
        tt sites hex_to_bin 2>&1 | grep 'another tt' >&2 || exit
        kill -{signal} $tt; wait $tt; echo $?""")
    assert int(ended) == 128 + number
    if signal == "KILL":
        loaded.sh(until("! grep -qE '^tt-' /proc/[0-9]*/comm"))
    else:
        assert "samples" not in loaded.sh("ls /tmp")
    assert loaded.sh(f"cat {SYSCTL}") == f"{setting}\n"
    settle(loaded)
    assert leftovers(loaded) == before
    assert loaded.run("kill -0 $(cat /tmp/workload)").status
    assert status(loaded)["offered"] == "0"


@pytest.mark.kernels("x86_64-debug", "ppc64le-6.1")
def test_a_site_in_a_module_on_two_cpus(loaded):
    loaded.insmod("probe_target")
    before = leftovers(loaded)
    result = overhead(loaded, "probe_target:pt_work -- "
                              "sh -c 'echo noise; echo count 1 300 >/proc/probe_target'")
    assert (result["trap_ns"], result["speedup"]) == (None, None)
    assert result["verdict"] == ("inconclusive" if result["inconclusive"] else "no branch")
    assert "ftrace site" in result["why_no_branch"] and result["series"]["ftrace"]["passes"] >= 90
    assert leftovers(loaded) == before


@pytest.mark.kernels("x86_64-6.12")
@slow_on("*")
def test_a_workload_that_comes_in_short_bursts(kernel):
    """A whole burst fits into the moment in which a series warms up, and the next is far off."""
    with boot(kernel, icount=True, cpus=1) as guest:
        guest.insmod("timetrace")
        guest.insmod("probe_target")
        result = overhead(guest, "probe_target:pt_work -- sh -c 'while :; do usleep 40000; "
                                 "echo count 1 200 >/proc/probe_target; done'")
        assert result["series"]["ftrace"]["passes"] >= 90


@pytest.mark.kernels("x86_64-6.12")     # which runs with return thunks
def test_a_jump_to_a_return_thunk_is_bracketed_from_the_caller(loaded):
    returns = [site for site in sites(loaded, "__task_pid_nr_ns") if "return thunk" in site.why]
    # Each reason is about the first jump in the five bytes of a branch, so a run ends at the jump.
    site = next(a for a, b in zip(returns, returns[1:] + [None])
                if not b or b.offset > a.offset + 4)
    result = overhead(loaded, f"__task_pid_nr_ns+{site.offset} -- sh -c 'while :; do (:); done'")
    assert (result["method"], result["branch_ns"]) == ("bracketed", None)
    assert result["verdict"] == ("inconclusive" if result["inconclusive"] else "no branch")
    assert result["series"]["trap"]["passes"] >= 90


@pytest.mark.kernels("x86_64-6.12")
def test_a_bracket_in_another_function_is_named(loaded):
    site = next(site for site in sites(loaded, "hex_to_bin") if "returns here" in site.why)
    text = loaded.sh(f"tt overhead hex_to_bin+{site.offset} -- {WORKLOAD}")
    assert re.search(r"between probes at \+0x\w+ and [a-z_][\w.]*\+0x\w+;", text), text


@pytest.mark.kernels("x86_64-6.12")
@slow_on("*")
def test_a_workload_that_fails_ends_the_measurement(loaded):
    assert "false ended with status 1" in refusal(loaded, "tt overhead kernel_clone -- false")
    assert "cannot run nonesuch" in refusal(loaded, "tt overhead kernel_clone -- nonesuch")
    assert "cannot write to /no/where" in refusal(loaded, "tt overhead -o /no/where")


@pytest.mark.kernels("x86_64-6.12")
@slow_on("*")
def test_a_site_that_nothing_runs(loaded):
    loaded.insmod("probe_target")
    text = refusal(loaded, "tt overhead probe_target:pt_eight")
    assert "nothing ran probe_target:pt_eight" in text
    assert "cannot be optimised: ftrace site" in text
    assert "nearest site that can be is probe_target:pt_eight+0x" in text


@every_arch
@not_on_own
def test_a_site_with_another_probe_or_within_an_instruction(loaded):
    text = refusal(loaded, "tt overhead hex_to_bin+5")
    assert "not the start of an instruction" in text and "nearest site" in text
    loaded.sh(f"echo p:other hex_to_bin >{PROBES}")
    assert "has another probe" in refusal(loaded, "tt overhead")

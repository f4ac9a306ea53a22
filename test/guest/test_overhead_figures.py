# SPDX-License-Identifier: GPL-2.0
"""What timediff and tt overhead measure, where one nanosecond is exactly one instruction."""

import json
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

import pytest

from lab import boot
from matrix import slow_on
from measuring import HAMMER, overhead, sites
from traces import CTL, SYSCTL, Trace, status, until

CHECKOUT = Path(__file__).parent.parent.parent
sys.path.append(str(CHECKOUT / "examples"))
import demo  # noqa: E402

RATIO_FLOOR = {"ppc64le": 2, "x86_64": 3}
NEWER = ("x86_64-6.12", "ppc64le-6.12")


@pytest.fixture(scope="module")
def counting(kernel):
    programs = ["trace-cmd"] if kernel.name in NEWER else []
    with boot(kernel, cpus=1, icount=True, programs=programs) as guest:
        guest.insmod("timetrace")
        yield guest


@pytest.fixture(scope="module")
def direct(counting):
    counting.sh(f"echo clear >{CTL}")
    result = overhead(counting)
    assert (status(counting)["offered"], status(counting)["last_error"]) == ("0", "none")
    return result


@pytest.fixture(scope="module")
def fork(counting):
    """The demo's measurement, with the sysctl off beforehand."""
    site = demo.fork_site(counting)
    counting.sh(f"echo 0 >{SYSCTL}")
    result = overhead(counting, f"{site} -o /tmp/fork.tt -- true")
    assert counting.sh(f"cat {SYSCTL}; echo 1 >{SYSCTL}") == "0\n"
    assert counting.sh("stat -c %a /tmp/fork.tt") == "600\n"
    return result


def near(value, share=0.1):
    return pytest.approx(value, rel=share)


@pytest.mark.kernels(*NEWER)
@slow_on("x86_64-6.12")
def test_the_ratio_floors_by_timediff_and_by_tt(counting, direct):
    ns = demo.medians(counting.sh(demo.EXPERIMENT))
    trap, branch = ns["trap"] - ns["no probe"], ns["branch"] - ns["no probe"]
    assert trap / branch >= RATIO_FLOOR[counting.kernel.arch]
    assert (direct["trap_ns"], direct["branch_ns"]) == near((trap, branch), 0.02)
    low, high = direct["speedup_interval"]
    assert low < trap / branch < high < 1.1 * low

    assert 0 < direct["counting_handler_ns"] < direct["recording_handler_ns"] < direct["branch_ns"]
    assert direct["ftrace_ns"] < direct["return_ns"] and direct["ftrace_ns"] < direct["trap_ns"]
    assert sum(direct["histogram"]["trap"]) == direct["series"]["trap"]["passes"]


@pytest.mark.kernels(*NEWER)
@slow_on("ppc64le-6.12")
def test_other_tasks_at_the_site_change_no_figure(counting):
    run = f"echo timediff 200 >{CTL}; cat /proc/timetrace"
    alone = demo.medians(counting.sh(run))
    trace = counting.sh(f"({HAMMER}) & usleep 10000; {run}; kill $!")
    assert demo.medians(trace) == pytest.approx(alone, abs=2)
    assert len(Trace(trace).messages) == 401


@pytest.mark.kernels(*NEWER)
@slow_on("*")
def test_bracketed_agrees_with_direct(fork, direct):
    assert fork["method"] == "bracketed"
    for key in ("trap_ns", "branch_ns", "speedup"):
        assert fork[key] == near(direct[key])


@pytest.mark.kernels(*NEWER)
@slow_on("*")
def test_trace_cmd_agrees(counting, fork):
    """ftrace's events are the brackets and the clock, and another module's probe is between."""
    site = int(fork["site"].partition("+")[2], 16)
    others = [s.offset for s in sites(counting, "kernel_clone") if s.mechanism == "branch"]
    before = max(offset for offset in others if offset <= site - 5)
    after = min(offset for offset in others if offset >= site + 5)
    events = "/sys/kernel/tracing/kprobe_events"
    counting.sh(f"echo p:a kernel_clone+{before} >{events}; "
                f"echo p:b kernel_clone+{after} >>{events}")

    forks = ("sleep 2; echo phase >/sys/kernel/tracing/trace_marker; "
             "for i in $(seq 21); do (:); done")
    report = counting.sh(f"""
        set -e; cd /tmp; trace-cmd start -e kprobes
        for setting in 0 1; do
            echo $setting >{SYSCTL}; {forks}
            insmod /lib/modules/empty_probe.ko symbol=kernel_clone offsets={site}; {forks}
            rmmod empty_probe
        done
        trace-cmd stop; trace-cmd extract; trace-cmd report -t""")

    def between(phase):
        stamps = [int("".join(time)) for time in re.findall(r" (\d+)\.(\d{9}): [ab]: ", phase)]
        return median(end - start for start, end in zip(stamps[0:42:2], stamps[1:42:2]))

    no_trap, trap, no_branch, branch = map(between, report.split(" phase\n")[1:])
    assert (trap - no_trap, branch - no_branch) == near((fork["trap_ns"], fork["branch_ns"]))
    counting.sh(f"echo >/sys/kernel/tracing/set_event; echo >{events}")
    counting.sh(until("! grep kernel_clone /sys/kernel/debug/kprobes/list"))


@pytest.mark.kernels(*NEWER)
@slow_on("ppc64le-6.12")
def test_the_samples_are_a_trace_that_ttreport_compares(counting, fork, tmp_path):
    trace = counting.get("/tmp/fork.tt").decode()
    ticks = [int(tick) for tick in re.findall(r"^(\d+) \[", trace, re.M)]
    assert ticks == sorted(ticks) and f"shown={len(ticks)} " in trace
    assert re.findall(r"mechanism=(\w+)", trace) == ["trap", "branch", "branch", "trap"] * 5

    (tmp_path / "fork.tt").write_text(trace)
    report = subprocess.run([sys.executable, CHECKOUT / "scripts/ttreport.py", "compare",
                             tmp_path / "fork.tt"], check=True, text=True, capture_output=True)
    numbers = [float(number) for number in re.findall(r"\d+\.\d+", report.stdout)]
    assert near(fork["speedup"], 0.02) in numbers


@pytest.mark.kernels(*NEWER, "arm64-*")
@slow_on("*")
def test_an_entry_and_a_return_are_bracketed_from_the_caller(counting, direct):
    listed = sites(counting, "hex_to_bin")
    entry = overhead(counting, f"hex_to_bin -- sh -c '{HAMMER}'")
    assert entry["trap_ns"] == near(direct["trap_ns"])
    if counting.kernel.arch == "arm64":
        assert (entry["branch_ns"], entry["speedup"], entry["verdict"]) == (None, None, "no branch")
    else:
        assert entry["branch_ns"] == near(direct["branch_ns"])
    if counting.kernel.arch == "ppc64le":
        blr = next(site for site in listed if "register" in site.why)
        result = counting.run(f"tt overhead --json hex_to_bin+{blr.offset} -- sh -c '{HAMMER}'")
        leaving = json.loads(result.stdout)
        assert leaving["trap_ns"] == near(direct["trap_ns"]) and leaving["branch_ns"] is None
        assert "conditional branch" in leaving["why_no_branch"]
        assert leaving["nearest_branch"] == f"hex_to_bin+{blr.offset - 4:#x}"

# SPDX-License-Identifier: GPL-2.0
"""Checks of the reports against the work and the delays of test/modules/culprits.c."""

import json
import statistics
import tempfile
from contextlib import contextmanager

import pytest

from lab import boot
from scripts.support import ttreport

CULPRITS = "/sys/module/culprits/parameters"
DELAY_NS = 20_000_000
WORK_NS = 1_000_000
PARTS = "running_ns", "interrupted_ns", "runnable_ns", "sleeping_ns"


@contextmanager
def counting_guest(kernel, **options):
    """A nanosecond is an instruction here, so the host's load changes no figure."""
    with boot(kernel, cpus=1, icount=True, **options) as guest:
        guest.insmod("timetrace", events_per_cpu=65536)
        guest.insmod("culprits")
        yield guest


def report(guest, *args):
    """On the guest's /tmp/t."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(guest.get("/tmp/t"))
        file.flush()
        return json.loads(ttreport(*args, file.name, "--json").stdout)


def check_net_time(guest, calls):
    def nets(probes):
        guest.sh(f"tt record -o /tmp/t -p r:nest_outer {probes} -- sh -c '{command}'")
        outer = report(guest, "spans", "--slowest", 21, "--focus", "nest_outer")["slowest"]
        return [statistics.median(call[key] for call in outer) for key in ("total_ns", "net_ns")]

    command = f"echo {calls} >{CULPRITS}/nest"
    plain = int(guest.sh(f"{command}; cat {CULPRITS}/best_ns"))
    _, alone = nets("")
    assert alone == pytest.approx(plain, rel=0.1)
    for probes in "-p r:nest_leaf", "-F -p 'r:nest_leaf nest_leaf $arg1 $retval'", "-p p:nest_leaf":
        measured, net = nets(probes)
        print(f"{probes}: no probe {plain}, net alone {alone}, measured {measured}, net {net}")
        assert measured > 1.4 * plain
        assert net == pytest.approx(plain, rel=0.1) and net == pytest.approx(alone, rel=0.1)


def check_cause(found, culprit, names_timers=True):
    case, usual = found["cases"][0], found["median"]
    for each in *found["cases"], usual, found["all"]:
        assert sum(each[part] for part in PARTS) == each["total_ns"]
    assert usual["running_ns"] == pytest.approx(WORK_NS, rel=0.1)
    part, first = {"holder": ("sleeping_ns", case["wakers"][:1]),
                   "hog": ("runnable_ns", case["preempted_by"][:1]),
                   "storm": ("interrupted_ns", [])}[culprit]
    assert case[part] == pytest.approx(DELAY_NS, rel=0.03)
    assert [(each["comm"], each["ns"]) for each in first] == (
        [(culprit, pytest.approx(DELAY_NS, rel=0.03))] * (culprit != "storm"))
    assert (case["cause_kind"], case["culprit"] and case["culprit"]["comm"]) == {
        "holder": ("timer", "holder") if names_timers else ("unknown", None),
        "hog": ("preempted", "hog"), "storm": ("interrupt", None)}[culprit], case["cause"]

# SPDX-License-Identifier: GPL-2.0
"""The reports, on work and delays of known sizes.  test/soak/test_causes.py has more."""

import re

import pytest

from causes.cases import CASES
from causes.judge import judge
from causes.record import folder_of, record
from culprits import CULPRITS, DELAY_NS, check_cause, check_net_time, counting_guest, report
from matrix import slow_on

pytestmark = pytest.mark.kernels("x86_64-6.12")

PROBES = "-p r:victim -p r:victim_lock -p r:holder_work"


@pytest.fixture(scope="module")
def counting(kernel):
    with counting_guest(kernel) as guest:
        yield guest


@pytest.mark.parametrize("calls", [16, 200])
def test_net_time_is_the_time_without_probes(counting, calls):
    check_net_time(counting, calls)


@pytest.mark.parametrize("culprit", ["holder", "hog", "storm"])
def test_parts_of_a_delay(counting, culprit):
    counting.sh(f"tt record -o /tmp/t -e delays --sample 0 -b 65536 {PROBES} -- "
                f"sh -c 'echo {DELAY_NS // 1000} >{CULPRITS}/{culprit}'")
    found = report(counting, "explain", "--call", "victim")
    check_cause(found, culprit)
    assert found["all"]["count"] == 21
    if culprit == "holder":
        assert [link["what"].split(",")[0] for link in found["cases"][0]["chain"]] == [
            "asleep in victim_lock", "asleep in holder_work"]


@pytest.mark.parametrize("culprit", ["holder", "hog"])
@slow_on("*")
def test_flight_gives_the_same_account(counting, culprit):
    def account(events):
        counting.sh(f"tt record -o /tmp/t -e {events} {PROBES} -- "
                    f"sh -c 'echo {DELAY_NS // 1000} >{CULPRITS}/{culprit}'")
        cause = report(counting, "explain", "--call", "victim")["cases"][0]["cause"]
        return re.sub(r"[\d.]+", "#", cause)

    brief = account("flight")
    assert f"{culprit} (pid" in brief and brief == account("sched,irq")


@slow_on("*")
def test_a_few_planted_causes(kernel):
    assert not judge(record(kernel, [case for case in CASES if case.quick], folder_of(kernel)))

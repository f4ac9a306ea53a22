# SPDX-License-Identifier: GPL-2.0
"""The long runs, which print their counts. "make soak" runs them."""

import pytest

from lab import boot
from stress import COUNTS, Stress, flight_among_others
from traces import CTL

EVENTS = 100_000_000

# Each freeze offers one event, and stands until a reader has the trace.
FREEZER = f"""until [ -e /tmp/stop ]; do
    echo freeze >{CTL}; echo >>/tmp/freezes
    until [ -e /tmp/stop ] || grep -q 'tt_freeze: no' {CTL}; do sleep 0.1; done; sleep 0.5
done"""


@pytest.mark.kernels("ppc64le-6.12")
def test_a_hundred_million_events(kernel):
    with boot(kernel, parallel=True) as guest:
        guest.insmod("timetrace", events_per_cpu=1024)
        guest.insmod("tt_stress")
        stress = Stress(guest, pause_us=300_000)
        stress.start(FREEZER)
        rounds = 0
        while stress.offered < EVENTS:
            guest.sh("for state in 0 1; do sleep 0.5; "
                     "echo $state >/sys/devices/system/cpu/cpu1/online; done")
            stress.unload_client()
            guest.insmod("tt_stress")
            rounds += 1
        totals = stress.finish()
        freezes = int(guest.sh("wc -l </tmp/freezes"))

    print(f"\noffered={stress.offered + freezes}", *(f"{name}={totals[name]}" for name in COUNTS),
          f"traces={len(stress.traces)} freezes={freezes} hotplugs={rounds} reloads={rounds}")
    assert sum(totals[name] for name in COUNTS) == stress.offered + freezes


@pytest.mark.kernels("x86_64-6.12")
def test_a_flight_recorder_among_a_thousand_others(kernel):
    with boot(kernel) as guest:
        guest.insmod("timetrace")
        guest.insmod("probe_target")
        print(f"\n{flight_among_others(guest, 1000)} events accounted for")


@pytest.mark.kernels("x86_64-6.1")
def test_every_cpu_comes_up_under_icount(kernel):
    with boot(kernel, cpus=2, icount=True) as guest:
        assert guest.sh("nproc") == "2\n"

# SPDX-License-Identifier: GPL-2.0
"""Writers in every context on a tiny ring, against looping and overlapping readers."""

import pytest

from lab import boot
from matrix import every_arch, realtime, slow_on
from stress import CONTEXTS, COUNTS, PARAMETERS, Stress, check_stream
from traces import CTL, SYSCTL, end_recording, read_file, start_recording, until


def run_stress(guest, probes=True, hotplug=False, also=()):
    contexts = set(CONTEXTS) - ({"nmi"} if guest.kernel.arch != "x86_64" else set())
    if not probes:
        contexts.remove("probe")

    stress = Stress(guest)
    if hotplug:
        stress.start("until [ -e /tmp/stop ]; do for state in 0 1; do sleep 0.3; "
                     "echo $state >/sys/devices/system/cpu/cpu1/online; done; done")
    for round in range(200):
        if probes:
            guest.sh(f"[ ! -e {SYSCTL} ] || echo {round % 2} >{SYSCTL}")
        guest.sh("sleep 1")
        totals = stress.totals()
        if round and stress.overlaps and len(stress.traces) >= 15 and \
                all(totals[name] for name in [*contexts, "overwritten", "dropped", *also]):
            break
    else:
        pytest.fail(f"the run did not reach every case: {totals}, {stress.overlaps} overlaps")

    totals = stress.finish()
    assert sum(totals[name] for name in COUNTS) == stress.offered, totals


def load(guest, **stress):
    guest.insmod("timetrace", events_per_cpu=64, keep_all=1)
    guest.insmod("tt_stress", **stress)


@every_arch
@realtime
def test_nothing_is_torn_misplaced_or_uncounted(guest):
    load(guest)
    run_stress(guest)


@pytest.mark.kernels("x86_64-6.12", "x86_64-debug", "ppc64le-6.12")
def test_with_trimming_and_hotplug(guest):
    guest.insmod("timetrace", events_per_cpu=256)
    guest.insmod("tt_stress")
    run_stress(guest, hotplug=True)


def stream_stress(guest, meanwhile, **stress):
    """The stream is lapped at least once, since tt is stopped for a moment."""
    guest.put("/tmp/command", f"""set -e
        insmod /lib/modules/tt_stress.ko {" ".join(f"{k}={v}" for k, v in stress.items())}
        kill -STOP $PPID; sleep 0.2; kill -CONT $PPID; {meanwhile}
        echo 0 >{PARAMETERS}/running""".encode())
    # The host checks the lines, many times as fast as the guest could.
    guest.sh("tt record --stream -o /run/trace -- sh /tmp/command")
    totals = check_stream(guest.get("/run/trace"))
    offered = int(guest.sh(f"rm /run/trace; cat {PARAMETERS}/offered; rmmod tt_stress"))
    assert totals["shown"] + totals["overwritten"] == offered, totals
    assert all(totals[name] for name in ("overwritten", "task", "timer")), totals
    return offered


@every_arch
@realtime
def test_a_stream_with_hotplug(guest):
    guest.insmod("timetrace", events_per_cpu=1024)
    stream_stress(guest, "for state in 0 1; do sleep 0.3; "
                         "echo $state >/sys/devices/system/cpu/cpu1/online; done")


@every_arch
@slow_on("ppc64le-6.12", "arm64-6.12")
def test_several_streams_and_copies_of_one_ring(guest):
    guest.insmod("timetrace", events_per_cpu=1024, keep_all=1)
    start_recording(guest, "f", "--name f")
    start_recording(guest, "s", "--name s --stream -o /run/second")
    copy = "tt save f -o /run/copy"
    offered = stream_stress(guest, f"{copy}; tt record -o /dev/null -- true; {copy}")
    guest.sh(copy)
    assert end_recording(guest, "s")[0] == 0
    second = check_stream(guest.get("/run/second"))
    last = read_file(guest, "/run/copy")
    guest.sh("rm /run/second /run/copy")
    assert second["shown"] + second["overwritten"] == sum(last.counts.values()) == offered


@every_arch
@slow_on("ppc64le-6.12", "arm64-6.12")
def test_resizing_under_writers(guest):
    load(guest)
    stress = Stress(guest, readers=1)
    # A resize is refused while the reader has the trace open.
    for slots in (4096, 128, 1024, 64):
        guest.sh(until(f"echo resize {slots} >{CTL} 2>/dev/null") + "; sleep 0.2")
    totals = stress.finish()
    assert 0 <= sum(totals[name] for name in COUNTS) - stress.offered <= 4, totals   # "resumed"


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12", "arm64-6.12")
@slow_on("arm64-6.12", "x86_64-6.12")
def test_on_truly_parallel_cpus(kernel):
    # Loading a module patches text too, so on x86 the second CPU sits that out.
    x86 = kernel.arch == "x86_64"
    with boot(kernel, parallel=True, append="maxcpus=1" if x86 else "") as guest:
        guest.insmod("timetrace", events_per_cpu=64, keep_all=1)
        guest.sh("echo 1 >/sys/devices/system/cpu/cpu1/online")
        guest.insmod("tt_stress", probes=int(not x86))
        run_stress(guest, probes=not x86)
        if not x86:
            guest.sh(f"echo resize 1024 >{CTL}")
            stream_stress(guest, "sleep 1")


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
@slow_on("ppc64le-6.12")
def test_with_interrupts_between_any_two_instructions(kernel):
    # Otherwise QEMU interrupts only at branches. A torn event shows that a writer was lapped.
    with boot(kernel, icount=True, cpus=1, qemu_args=["-icount", "shift=4"]) as guest:
        load(guest, lap_odds=1)
        run_stress(guest, also=["torn"])
        stream_stress(guest, "sleep 0.3", lap_odds=1)

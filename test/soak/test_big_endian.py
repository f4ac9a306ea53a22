# SPDX-License-Identifier: GPL-2.0
"""timetrace on big-endian ppc64, for which the lab must build a kernel and busybox."""

import sys

import pytest

from crashes import NAMED, crash, from_client
from guest.measuring import overhead
from guest.probing import Probing
from lab import boot, host
from lab.build import host_tt
from lab.host import CHECKOUT
from traces import CTL, PROBES, load, read_file

sys.path += [str(CHECKOUT / "examples"), str(CHECKOUT / "test/guest")]
import demo  # noqa: E402

# Those of the guest tests in which values of several widths pass through memory.
from test_lab import test_megabytes_of_any_bytes_pass_both_ways  # noqa: E402, F401
from test_probe_actions import test_conditions  # noqa: E402, F401
from test_probe_args import (  # noqa: E402, F401
    test_a_return_describes_its_call, test_a_stack_sees_through_return_probes,
    test_memory_and_faults, test_parameters_registers_and_types,
    test_strings_are_copied_escaped_and_cut, test_values_equal_those_of_kprobe_events)
from test_record import (  # noqa: E402, F401
    test_header_and_merge, test_pointers_print_as_in_printk_and_outlive_their_module)
from test_stream import EVENTS_OF_EACH_KIND, PROBES_OF_EACH_KIND, stream  # noqa: E402

pytestmark = pytest.mark.kernels("ppc64-6.12")


@pytest.fixture
def probing(guest):
    return Probing(guest)


def test_time_diff(kernel):
    with boot(kernel, cpus=1, icount=True, product_only=True) as guest:
        assert guest.sh("printf AB | od -An -tx2").split() == ["4142"]
        guest.insmod("timetrace")
        ns = demo.medians(guest.sh(demo.EXPERIMENT))
        direct = overhead(guest)
        site = demo.fork_site(guest)
        fork = overhead(guest, f"{site} -- true")
    trap, branch = ns["trap"] - ns["no probe"], ns["branch"] - ns["no probe"]
    print(f"\n{kernel.name}, instructions for a trap and a branch: timediff {trap:.0f} and "
          f"{branch:.0f}; tt overhead {direct['trap_ns']:.0f} and {direct['branch_ns']:.0f}; "
          f"at {site} {fork['trap_ns']:.0f} and {fork['branch_ns']:.0f}")
    assert trap >= 2 * branch > 0
    assert (direct["trap_ns"], direct["branch_ns"]) == pytest.approx((trap, branch), rel=0.02)
    assert (fork["trap_ns"], fork["branch_ns"]) == pytest.approx((trap, branch), rel=0.1)


def test_a_stream_prints_on_a_little_endian_host(probing, tmp_path):
    probing.guest.insmod("tt_client")
    probing.sh(f"cat >{PROBES}", stdin="\n".join([*PROBES_OF_EACH_KIND, ""]))
    printed, _ = stream(probing.guest, f"{EVENTS_OF_EACH_KIND}\necho dump /tmp/t >{CTL}")
    (tmp_path / "trace").write_bytes(probing.guest.get("/tmp/s"))
    assert host.run(host_tt(), "print", tmp_path / "trace") == printed.text
    assert printed.events == read_file(probing.guest, "/tmp/t").events


def test_a_trace_survives_a_panic(kernel):
    append, crash_mem = NAMED
    with boot(kernel, append=append, cpus=2, parallel=True) as guest:
        load(guest, crash_mem=crash_mem, crash_file="/tmp/trace")
        (reason, logged), = crash(guest, "task panic 7")
        load(guest, crash_mem=crash_mem, crash_file="/tmp/trace")
        recovered = read_file(guest, "/tmp/trace")
    assert reason == "panic"
    assert from_client(logged) == from_client(recovered) == ["last words 7"]

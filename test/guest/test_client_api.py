# SPDX-License-Identifier: GPL-2.0
"""timetrace.h as a client sees it: old source keeps working, and mistakes do not compile."""

import re
import shutil

import pytest

import clients
from lab import LabError, host

pytestmark = pytest.mark.kernels("x86_64-6.12")

V1 = host.CHECKOUT / "test/fixtures/client-v1"
PARAMETERS = "/sys/module/client_v1/parameters"
AT_LOAD = [
    "v1: earlier 5 6 7 8",
    "v1: none, 100%",
    "v1: one -1",
    "v1: two 100000007 z",
    "v1: three ffff123480005678 call [client_v1] -ENOMEM",
    "v1: four 4294967294 -9223372036854775808 00008 0xff",
    "v1: string <?>",
    "v1: even 0",
    "v1: odd 1",
    "v1: low half 7",
    "v1: halves ffff1234 80005678",
    "v1: widened 4294967294 7 7",
    "v1: counted 1 2 3 4",
]


def messages(trace):
    return re.findall(r"\d+ \[C\d+\] (.*?)\r?$", trace, re.M)


def load(guest, module):
    guest.put("/tmp/client.ko", module.read_bytes())
    guest.sh("insmod /tmp/client.ko")


LATER_THAN_V1 = {"tt_is_frozen"}


def test_v1_uses_the_whole_api():
    header = (host.CHECKOUT / "timetrace.h").read_text()
    api = set(re.findall(r"\b(tt_(?!arch_)\w+)\(", header)) - LATER_THAN_V1
    assert set(re.findall(r"\b(tt_\w+)\(", (V1 / "client_v1.c").read_text())) == api


def test_v1_builds_and_runs(guest, tmp_path):
    checkout = clients.built_checkout(guest.kernel)
    module = clients.make(guest.kernel, clients.copy(V1, tmp_path / "v1"), f"-I{checkout}",
                          "KCFLAGS=-Werror")
    assert clients.modinfo(module, "depends") == "timetrace"
    guest.insmod("timetrace")
    load(guest, module)
    assert guest.sh(f"cat {PARAMETERS}/messages") == "; ".join(AT_LOAD) + "\n"

    guest.sh(f"echo freeze >{PARAMETERS}/call; echo unfreeze >{PARAMETERS}/call")
    expected = [*AT_LOAD, "timetrace frozen", "timetrace resumed", "v1: kept"]

    assert "Invalid argument" in guest.run(f"echo relative >{PARAMETERS}/call").stderr
    guest.sh(f"echo file >{PARAMETERS}/call")
    guest.sh("until grep -qs 'v1: kept' /tmp/v1.tt; do sleep 0.1; done")
    assert messages(guest.sh("cat /tmp/v1.tt"))[:len(expected)] == expected

    guest.sh(f"echo printk >{PARAMETERS}/call")
    guest.sh("until dmesg | grep -q 'v1: kept'; do sleep 0.1; done")
    assert messages(guest.sh("dmesg"))[:len(expected)] == expected

    # Recording goes on once the dump has ended, which may be after its last event shows.
    guest.sh("until grep -q '^state: recording' /proc/timetrace_ctl; do sleep 0.1; done")
    guest.rmmod("client_v1")
    after = [text for text in messages(guest.sh("cat /proc/timetrace")) if text.startswith("v1:")]
    assert re.fullmatch(r"v1: three ffff123480005678 0xffff\w+ -ENOMEM", after.pop(4))
    assert after == [*AT_LOAD[:4], *AT_LOAD[5:], "v1: kept", "v1: unloaded"]


@pytest.mark.parametrize("switch", ["KCFLAGS=-DTIMETRACE_DISABLE", "TIMETRACE_DISABLE=1"])
def test_v1_disabled_has_no_trace_of_timetrace(guest, tmp_path, switch):
    unbuilt = tmp_path / "unbuilt"
    shutil.copytree(host.CHECKOUT / "module/arch", unbuilt / "module/arch")
    for name in ("timetrace.h", "timetrace.mk"):
        shutil.copy(host.CHECKOUT / name, unbuilt)
    module = clients.make(guest.kernel, clients.copy(V1, tmp_path / "v1"), f"-I{unbuilt}", switch,
                          "CFLAGS_MODULE=-Werror")

    assert clients.modinfo(module, "depends") == ""
    assert not re.findall(rb"v1: .*?\0|v1\.tt\0", module.read_bytes())
    assert not re.findall(r"\b_*(?:tt|timetrace)_\w+", host.run("nm", module))
    assert "__jump_table" not in host.run("readelf", "--sections", "--wide", module)
    # The client's own tt_clock() still tells the time. No other counter read is left.
    assert host.run("objdump", "-d", module).count("rdtsc") <= 1

    load(guest, module)
    assert "timetrace" not in guest.loaded_modules()
    assert guest.sh(f"cat {PARAMETERS}/messages") == "\n"
    guest.sh(f"for c in freeze unfreeze printk file; do echo $c >{PARAMETERS}/call || exit; done")
    assert guest.run("test -e /tmp/v1.tt").status == 1


REJECTED = {
    'tt_record("%d", wide)': "-Werror=format",
    'tt_record("%llu", narrow)': "-Werror=format",
    'tt_record("%d %d", narrow)': "-Werror=format",
    'tt_record("%px", narrow)': "-Werror=format",
    'tt_record_at(wide, "%d", wide)': "-Werror=format",
    'tt_record("%d %d %d %d %d", 1, 2, 3, 4, 5)': "at most four arguments",
    'tt_record_at(wide, "%d %d %d %d %d", 1, 2, 3, 4, 5)': "at most four arguments",
}
ACCEPTED = [
    'tt_record("%llu %u %d %d", wide, narrow, 3, 4)',
    'tt_record1("%d", wide)',
    'tt_record2("%llu %x", narrow, wide)',
    'tt_record3("%d %d %d", wide, wide, wide)',
    'tt_record4("%d %u %x %llu", wide, wide, wide, narrow)',
]


@pytest.fixture(params=["0", "1"], ids=["enabled", "disabled"])
def compile_calls(kernel, tmp_path, request):
    """Compile calls, with warnings as errors. The first is on line 1 of calls.c."""
    def compile_calls(calls):
        (tmp_path / "Kbuild").write_text("obj-m := calls.o\ninclude timetrace.mk\n")
        (tmp_path / "calls.c").write_text(
            "#include <timetrace.h>\nvoid f(u64 wide, u32 narrow);\n"
            "void f(u64 wide, u32 narrow) {\n#line 1\n" + ";\n".join(calls) + ";\n}\n")
        kernel.tree.make(tmp_path, f"-I{clients.built_checkout(kernel)}", "KCFLAGS=-Werror",
                         f"TIMETRACE_DISABLE={request.param}", "calls.o")
        return tmp_path / "calls.o"
    return compile_calls


def test_unchecked_calls_take_any_width(compile_calls):
    assert compile_calls(ACCEPTED).exists()


def test_mistakes_do_not_compile(compile_calls):
    with pytest.raises(LabError) as failure:
        compile_calls(REJECTED)
    # Each error is followed by the notes that lead back to the call.
    errors = re.split(r"(?m)^(?=.*: error: )", str(failure.value))
    for line, (call, complaint) in enumerate(REJECTED.items(), 1):
        assert any(complaint in error and f"calls.c:{line}:" in error for error in errors), call


@pytest.mark.kernels("x86_64-builtin")
def test_v1_builds_against_a_kernel_with_its_own_timetrace(kernel, tmp_path):
    (tmp_path / "timetrace.mk").write_bytes((host.CHECKOUT / "timetrace.mk").read_bytes())
    module = clients.make(kernel, clients.copy(V1, tmp_path / "v1"), f"-I{tmp_path}")
    assert clients.modinfo(module, "depends") == ""
    assert "U tt_freeze" in host.run("nm", module)

# SPDX-License-Identifier: GPL-2.0
"""Other compilers, other configurations and other people's kernels."""

import re
from pathlib import Path

import pytest

from lab import LabError, boot, build, host, source, userland
from lab.host import LAB
from lab.kernels import find
from matrix import slow_on

BASE_CONFIG = (LAB / "config/base.config").read_text()

# Debian configured its kernel for gcc. These take back the options that clang 14 does not have.
AS_CLANG = ["CC=clang", "CONFIG_CC_IS_GCC=", "CONFIG_CC_IS_CLANG=y", "CONFIG_INIT_STACK_ALL_ZERO=",
            "CONFIG_RETHUNK=", "CONFIG_SLS=", "CONFIG_FTRACE_MCOUNT_USE_CC=",
            "KCFLAGS=-Werror -Wno-unknown-warning-option"]


@pytest.mark.kernels("x86_64-6.1")
@slow_on("x86_64-6.1")
def test_the_module_built_by_clang_records_and_probes(guest):
    [module] = build.modules(guest.kernel, product_only=True, variant="clang", arguments=AS_CLANG)
    assert b"clang version" in module.read_bytes()
    guest.put("/tmp/timetrace.ko", module.read_bytes())
    guest.sh("insmod /tmp/timetrace.ko; echo timediff 3 >/proc/timetrace_ctl")
    assert guest.sh("cat /proc/timetrace").count("] Time Diff = 0x") == 3


@pytest.mark.kernels("ppc64le-6.12")
def test_the_elfv1_abi_is_refused_at_build_time(kernel):
    """The lab has no such kernel, so this adds the option that one would have."""
    with pytest.raises(LabError, match="#error.*timetrace needs the ELFv2 ABI"):
        build.modules(kernel, product_only=True, variant="elfv1",
                      arguments=["KCFLAGS=-DCONFIG_PPC64_ELF_ABI_V1"])


@pytest.mark.kernels("x86_64-tiny")
def test_without_kprobes_the_recorder_works_and_probes_are_refused(guest):
    assert not guest.kernel.tree.has("KPROBES")
    guest.insmod("timetrace")
    guest.sh("echo mark hello >/proc/timetrace_ctl")
    for command in ("echo p:open do_sys_openat2 >/proc/timetrace_probes",
                    "echo timediff 3 >/proc/timetrace_ctl"):
        guest.sh("dmesg -c")
        assert "not supported" in guest.run(command).stderr
        assert "CONFIG_KPROBES" in guest.sh("dmesg")
    for command in ("tt overhead", "tt sites kernel_clone", "tt record -p 'p:a vfs_read' -- true"):
        refusal = guest.run(command)
        assert refusal.status and "CONFIG_KPROBES" in refusal.stderr, command
    # Tracepoints need no kprobes, but this kernel lacks them too.
    assert "CONFIG_TRACEPOINTS" in guest.run("tt record -e sched -- true").stderr
    assert "] hello\n" in guest.sh("cat /proc/timetrace")


@pytest.mark.kernels("x86_64-tiny")
def test_the_lab_boots_a_build_tree(kernel):
    assert kernel.tree      # leaves the object tree behind, as a user's own build does
    with boot(str(source.objects("tiny")), product_only=True) as guest:
        assert re.fullmatch(r"x86_64-\w+-own", guest.kernel.name)
        guest.insmod("timetrace")
        assert "# timetrace: version=1" in guest.sh("cat /proc/timetrace")


@pytest.mark.parametrize("config, complaint", [
    (None, "has no .config"),
    ("CONFIG_RISCV=y\n", "not for any of x86_64"),
    ("CONFIG_X86_64=y\nCONFIG_SYSFS=y\n", "needs .*CONFIG_VIRTIO_CONSOLE"),
    ("CONFIG_X86_64=y\n" + BASE_CONFIG, "no arch/x86/boot/bzImage"),
    ("CONFIG_ARM64=y\nCONFIG_CPU_BIG_ENDIAN=y\n" + BASE_CONFIG, "not for any of x86_64"),
], ids=["empty", "architecture", "options", "unbuilt", "endianness"])
def test_an_unusable_build_tree_is_refused_with_the_reason(tmp_path, config, complaint):
    if config:
        (tmp_path / ".config").write_text(config)
    with pytest.raises(LabError, match=complaint):
        find(str(tmp_path))


@pytest.mark.kernels("x86_64-6.12")
def test_tt_with_the_newest_libbpf_resolves_names_alike(guest):
    tt = build.host_tt(newest=True)
    libraries = [Path(path) for path in re.findall(r"(/\S+) (?:=>|\()", host.run("ldd", tt))
                 if Path(path).is_relative_to(userland.newest_libraries())]
    for file in tt, *libraries:
        guest.put(f"/tmp/{file.name}", file.read_bytes(), mode=0o755)
    arguments = "resolve 'r:vfs_read $arg* file->f_inode->i_ino $retval' 't:sched_switch prev->pid'"
    resolved = guest.sh(f"/tmp/ld-linux-* --library-path /tmp /tmp/tt {arguments}")
    assert "count=$arg3" in resolved and resolved == guest.sh(f"tt {arguments}")

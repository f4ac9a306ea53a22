# SPDX-License-Identifier: GPL-2.0
"""make, as a user first runs it."""

import subprocess

import pytest

from lab.host import CHECKOUT, JOBS, module_sources


def test_make_says_what_to_install_when_there_are_no_headers(tmp_path):
    done = subprocess.run(["make", "-C", CHECKOUT, f"KDIR={tmp_path}"], capture_output=True,
                          text=True)
    assert done.returncode and "apt install linux-headers-" in done.stderr


@pytest.mark.kernels("x86_64-6.12")
def test_make_builds_the_module_alone_in_a_clean_copy(kernel, tmp_path):
    files = [file.relative_to(CHECKOUT) for file in (*module_sources(), *CHECKOUT.glob("*.mk"))]
    subprocess.run(["cp", "-r", "--parents", *files, "Makefile", "test", tmp_path], cwd=CHECKOUT,
                   check=True)
    before = set(tmp_path.rglob("*.[ch]"))
    subprocess.run(["make", "-s", f"-j{JOBS}", "-C", tmp_path, f"KDIR={kernel.tree.headers}",
                    "CONFIG_DEBUG_INFO=", "CONFIG_DEBUG_INFO_BTF_MODULES="], check=True)
    assert set(tmp_path.rglob("*.ko")) == {tmp_path / "timetrace.ko",
                                           tmp_path / "timetrace_return.ko"}
    subprocess.run(["make", "-s", "-C", tmp_path, "clean"], check=True)
    assert set(tmp_path.rglob("*.[cho]")) <= before and not list(tmp_path.rglob("*.ko"))


@pytest.mark.parametrize("code, rhel, is_refused", [
    (0x060000, "", True), (0x050e00, "", True), (0x050e00, "9 3", True), (0x041200, "8 10", True),
    (0x060100, "", False), (0x050e00, "9 4", False), (0x050e00, "9 10", False),
    (0x060c00, "10 0", False)])
def test_old_kernels_are_refused(tmp_path, code, rhel, is_refused):
    header = tmp_path / "include/generated/uapi/linux/version.h"
    header.parent.mkdir(parents=True)
    header.write_text("".join(f"#define {name} {value}\n" for name, value in zip(
        ("LINUX_VERSION_CODE", "RHEL_MAJOR", "RHEL_MINOR"), (code, *rhel.split()))))
    done = subprocess.run(["make", "-f", CHECKOUT / "module/lib/compat.mk", "--eval=all:",
                           f"objtree={tmp_path}", "CONFIG_MMU=y"], capture_output=True, text=True)
    assert ("needs Linux 6.1 or later, or RHEL 9.4" in done.stderr, bool(done.returncode)) == (
        is_refused, is_refused)

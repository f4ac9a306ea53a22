# SPDX-License-Identifier: GPL-2.0
"""tt doctor: its verdicts against what the module then does, and its commands against the lacks."""

import re

import pytest

from clients import release, version
from matrix import every_kernel, not_on_debug, slow_on
from traces import PROBES

HEADERS = "generated/uapi/linux/version.h", "linux/fprobe.h", "linux/mm.h"


def doctor(guest, before="", status=0):
    """By topic: the verdict, the finding and the remedy.  Mounts in `before` do not last."""
    result = guest.run("unshare -m sh -e", stdin=f"{before}\ntt doctor")
    assert (result.status, result.stderr) == (status, "")
    rows = re.findall(r"^(\w+) +(.{13}) (.*)\n(?: +to mend, as root: (.*)\n)?", result.stdout, re.M)
    return {topic.strip(): (verdict, *rest) for verdict, topic, *rest in rows}


def with_headers(guest):
    """Commands that give the guest as much of its kernel's headers as the doctor reads."""
    headers = guest.kernel.tree.headers
    places = headers, headers / "source", *headers.parent.glob("linux-headers-*-common*")
    guest.put("/tmp/modules/build/.config", (headers / ".config").read_bytes())
    guest.put("/tmp/modules/build/Makefile", "")
    for name in HEADERS:
        file = next(file for place in places if (file := place / "include" / name).exists())
        guest.put(f"/tmp/modules/build/include/{name}", file.read_bytes())
    return "mount -t tmpfs none /lib/modules; ln -s /tmp/modules /lib/modules/$(uname -r)"


@every_kernel
@slow_on("arm64-6.12", "ppc64le-6.1", "x86_64-6.1")
def test_it_foretells_what_the_module_does(guest):
    found = doctor(guest, with_headers(guest))
    assert [found[topic][0] for topic in ("kernel", "headers", "module", "uprobes")] == [
        "ok", "ok", "limited", "ok"]
    guest.insmod("timetrace_return")
    guest.insmod("timetrace")
    listed = guest.sh(f"tt record -o /tmp/t -p r:vfs_read -- cat {PROBES}")
    assert ("mechanism=trampoline" in listed) == (found["return hook"][0] == "ok")
    has_fprobes = b"fprobe" in guest.get("/lib/modules/timetrace.ko")
    assert has_fprobes != found["return hook"][1].startswith("kretprobes")
    assert (guest.run("tt resolve 'p:vfs_read count'").status == 0) == (found["BTF"][0] == "ok")


@not_on_debug
def test_its_commands_mend_what_it_finds(loaded):
    loaded.sh("sysctl -w debug.kprobes-optimization=0 kernel.ftrace_enabled=0")
    try:
        found = doctor(loaded)
        for topic in "optprobes", "ftrace":
            assert found[topic][0] == "limited"
            loaded.sh(found[topic][2].replace("sysctl", "sysctl -w"))
            assert doctor(loaded)[topic][0] == "ok"
    finally:
        loaded.sh("sysctl -w kernel.ftrace_enabled=1")


@pytest.mark.kernels("x86_64-6.12")
def test_machines_that_the_lab_cannot_be(guest):
    def pretend(path, contents):
        return f"file=$(mktemp); printf '{contents}' >$file; mount --bind $file {path}"

    def distribution(lines):
        return f"mkdir -p /etc; mount -t tmpfs none /etc; printf '{lines}' >/etc/os-release"

    name = release(guest.kernel)
    found = doctor(guest, distribution(r"ID=ubuntu\nID_LIKE=debian\n"), status=1)
    assert found["headers"][::2] == ("BLOCKED", f"apt install linux-headers-{name}")
    assert found["kdump"][::2] == ("limited", "apt install kdump-tools && reboot")
    assert found["return hook"][0] == "unknown" and found["Secure Boot"][0] == "ok"

    found = doctor(guest, distribution(r'ID="almalinux"\nID_LIKE="rhel centos"\n'), status=1)
    assert found["headers"][2] == f"dnf install kernel-devel-{name}"

    found = doctor(guest, f"""{with_headers(guest)}; {distribution("ID=fedora")}
        mount -t tmpfs none /sys/firmware; cd /sys/firmware; mkdir -p efi/efivars
        printf '\\6\\0\\0\\0\\1' >efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
        mount -t tmpfs none /sys/kernel/security
        echo 'none integrity [confidentiality]' >/sys/kernel/security/lockdown
        mount -t tmpfs none /sys/kernel/btf
        {pretend("/sys/devices/system/clocksource/clocksource0/available_clocksource", "hpet ")}
        {pretend("/sys/kernel/kexec_crash_loaded", "1")}""")
    assert [found[topic][0] for topic in ("lockdown", "BTF", "counter")] == ["limited"] * 3
    assert (found["Secure Boot"][0], found["kdump"][0]) == ("unknown", "ok")
    assert found["Secure Boot"][2].startswith("mokutil --import ")
    assert found["crash memory"][2].startswith("grubby --update-kernel=ALL --args='reserve_mem=")

    old = r"printf '#define RHEL_MAJOR 9\n#define RHEL_MINOR 3\n' >/tmp/modules/build/include/"
    found = doctor(guest, f"{with_headers(guest)}; {old}{HEADERS[0]}", status=1)
    assert found["kernel"][0] == "BLOCKED" and "RHEL 9.4" in found["kernel"][2]

    guest.insmod("timetrace")
    found = doctor(guest, with_headers(guest))
    assert found["return hook"][::2] == ("limited", "modprobe timetrace_return")
    assert found["module"][0] == "ok" and found["crash memory"][0] == "limited"
    found = doctor(guest, pretend("/sys/module/timetrace/version", r"0.9\n"), status=1)
    assert found["module"][:2] == ("BLOCKED", f"version 0.9 is loaded, and this is tt {version()}")

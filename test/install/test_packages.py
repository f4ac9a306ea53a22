# SPDX-License-Identifier: GPL-2.0
"""make deb and make rpm, and their packages in throwaway roots, never on the host.

The root for the RPMs is Debian too, so rpm cannot check what they require.
"""

import json
import re
import shlex
import shutil
import subprocess
from collections import namedtuple

import pytest

import clients
from crashes import SPARE_CPU
from debian_root import DebianRoot
from lab import LabError, host
from matrix import slow_on

pytestmark = pytest.mark.kernels("x86_64-6.12")

Kind = namedtuple("Kind", "install remove owner examples")
DOCS = "/usr/share/doc/timetrace-tools"
KINDS = {"deb": Kind("dpkg -i", "dpkg --purge", "dpkg -S", f"{DOCS}/examples"),
         "rpm": Kind("rpm -i --nodeps", "rpm -e --nodeps", "rpm -qf", f"{DOCS}*")}
LOG = "/var/log/timetrace/flight.tt"
RECORDING = "until grep -qs 'flight state=recording' /proc/timetrace_ctl; do sleep 0.2; done"


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*")
            if path.is_file() and directory / "build" not in path.parents}


def made(tmp_path_factory, target, *settings):
    host.need("build-essential", "debhelper", "dh-dkms", "dh-python", "libbpf-dev",
              "libkdumpfile-dev", "rpm")
    checkout = clients.copy_checkout(tmp_path_factory.mktemp(target) / "timetrace")
    before = contents(checkout)
    host.run("make", "-C", checkout, target, *settings)
    assert contents(checkout) == before and list(checkout.parent.iterdir()) == [checkout]
    return checkout / "build" / target


@pytest.fixture(scope="module")
def debs(kernel, tmp_path_factory):
    return made(tmp_path_factory, "deb")


@pytest.fixture(scope="module")
def rpms(kernel, tmp_path_factory):
    return made(tmp_path_factory, "rpm", "RPMFLAGS=--nodeps")


@pytest.fixture(scope="module")
def roots():
    """By kind. As a parameter of this scope, a kind's root would be made anew for each test."""
    roots = {}
    yield roots
    for root in roots.values():
        shutil.rmtree(root.path)


@pytest.fixture(params=KINDS)
def root(kernel, roots, request, tmp_path_factory):
    """With both packages installed."""
    kind = request.param
    if kind not in roots:
        root = roots[kind] = DebianRoot(tmp_path_factory.mktemp("debian") / "root", kernel)
        root.kind = KINDS[kind]
        for package in request.getfixturevalue(f"{kind}s").rglob(f"*.{kind}"):
            shutil.copy(package, root.path / "root")
        done = root.run(f"cd /root; {root.kind.install} *-dkms[-_][0-9]* *-tools[-_][0-9]*")
        logs = root.path.glob("var/lib/dkms/timetrace/*/build/make.log")
        assert done.returncode == 0, done.stdout + "".join(log.read_text() for log in logs)
    return roots[kind]


def build_example(root):
    """Build the packaged example in /root/client, with nothing but the documented line."""
    return root.run(f"""
        rm -rf /root/client; cp -r {root.kind.examples}/client /root/client; cd /root/client
        sed -i 's/^include .*/include timetrace.mk/' Kbuild
        make KDIR=/lib/modules/{clients.release(root.kernel)}/build""")


def test_lintian_finds_nothing(debs):
    host.need("lintian")
    [changes] = debs.glob("*.changes")
    done = subprocess.run(["lintian", "--allow-root", "--display-info", changes],
                          capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_a_changelog_for_another_version_is_refused(kernel, tmp_path):
    checkout = clients.copy_checkout(tmp_path / "timetrace")
    (checkout / "common/version.h").write_text('#define TT_VERSION "99.0"\n')
    with pytest.raises(LabError, match="debian/changelog has no entry for 99.0"):
        host.run("make", "-C", checkout, "deb")


def test_dkms_builds_and_signs_the_module(root):
    release = clients.release(root.kernel)
    assert f"timetrace/{clients.version()}, {release}, x86_64: installed" in root.sh("dkms status")
    assert root.sh(f"modinfo -k {release} -F signer timetrace") == "DKMS module signing key\n"


def test_the_scripts_find_their_help(root):
    assert "flame graph" in " ".join(root.sh("ttreport spans --help").split())


def test_the_service_and_the_man_pages_are_there(root):
    root.sh("""systemd-analyze verify --man=no timetrace@flight.service
        test -s /etc/timetrace/flight.conf
        for name in tt ttmerge ttreport; do zgrep -q '^.TH' /usr/share/man/man1/$name.1*; done""")


@pytest.mark.parametrize("line, offered", [
    ("tt rec", "record recover"), ("tt record --c", "--cgroup --cpus"),
    ("tt record -e del", "delays"),
    ("tt record -- ttm", "ttmerge"), ("tt record -- ls --c", ""), ("tt record -o ", ""),
    ("ttreport s", "summary spans"), ("ttreport spans --f", "--focus --failed --folded"),
    ("ttmerge --f", "--format"), ("ttmerge ", "")])
def test_completion(root, line, offered):
    """Where it offers nothing, the shell offers files."""
    words = line.split(" ")
    script = f"""
        . /usr/share/bash-completion/completions/{words[0]}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _timetrace {shlex.join([words[0], words[-1], words[-2]])}; echo "${{COMPREPLY[*]}}" """
    assert root.sh(f"bash -c {shlex.quote(script)}").strip() == offered


def test_the_manuals_commands_sign_a_module(root):
    page = (host.CHECKOUT / "docs/install.md").read_text().partition("## Secure Boot")[2]
    commands = "".join(re.findall(r"```sh\n(.*?)```", page.partition("\n## ")[0], re.S))
    release = clients.release(root.kernel)
    root.sh(f"""
        cd /tmp; cp /lib/modules/{release}/updates/dkms/timetrace.ko .; strip -g timetrace.ko
        uname() {{ [ "$1" = -r ] && echo {release} || echo db1; }}
        {commands}""")
    assert root.sh("modinfo -F signer /tmp/timetrace.ko; rm /tmp/*") == "db1 modules\n"


def test_a_guest_booted_from_the_root(root, tmp_path):
    built = build_example(root)
    assert built.returncode == 0, built.stdout
    root.sh(f"cc -o /root/server {root.kind.examples}/user/server.c "
            "$(pkg-config --cflags --libs timetrace)")
    with root.boot(tmp_path / "disk") as guest:
        assert guest.sh(f"findmnt -no SOURCE /; {root.kind.owner} /usr/bin/tt").startswith(
            "/dev/vda\ntimetrace-tools")
        assert re.search(r"^ok +headers .*\nlimited +module .*\n.*: modprobe timetrace$",
                         guest.sh("tt doctor"), re.M)
        assert re.search(r"^ok +return hook +the trampoline", guest.sh("tt doctor"), re.M)
        assert "modprobe timetrace" in guest.run("tt status").stderr
        guest.sh("modprobe timetrace; insmod /root/client/tt_example.ko; sync")
        merged = guest.sh("ttmerge; rmmod tt_example")
        assert "example loaded" in merged and "reached ksys_sync" in merged

        guest.sh("echo clear >/proc/timetrace_ctl")
        assert "tt_begin request" in guest.sh("cd /root; tt record -o - -- ./server")

        # As under Secure Boot.
        guest.sh("echo integrity >/sys/kernel/security/lockdown")
        assert guest.run("insmod /root/client/tt_example.ko").status != 0

        result = json.loads(guest.sh("tt overhead --json -o /root/overhead.tt"))
        assert result["trap_ns"] > result["branch_ns"] > 0
        report = guest.sh("ttreport compare /root/overhead.tt")
        assert re.search(r"trap.*branch", report, re.S) and "Time Diff" in report

        guest.sh("echo confidentiality >/sys/kernel/security/lockdown")
        assert "lock" in guest.run("tt record -p p:ksys_sync -- sync").stderr
        guest.sh("echo mark still here >/proc/timetrace_ctl")
        assert "still here" in guest.sh("cat /proc/timetrace")
    (tmp_path / "disk").unlink()


@slow_on("*")
def test_the_flight_service_under_systemd(root, tmp_path):
    def disturbances(script):
        """The interrupts and work items that tt or the module sends to any CPU meanwhile."""
        return guest.sh(f"""cd /sys/kernel/tracing; echo >trace
            echo ipi_send_cpu ipi_send_cpumask workqueue_queue_work >set_event; {script}
            echo >set_event; grep -E '^ *tt-|\\[timetrace]' trace; true""")

    def saves_at(script, number, mark):
        guest.sh(script)
        guest.sh(f"until [ -e {LOG}.{number} ]; do sleep 0.2; done; {RECORDING}")
        assert mark in guest.sh(f"tail -n 2000 {LOG}.{number}")

    arguments = f"with_systemd=1 systemd.mask=getty.target {SPARE_CPU}"
    with root.boot(tmp_path / "disk", arguments) as guest:
        guest.excuse_reports()
        guest.sh(f"""set -e
            echo "--keep 2 -b 16384 -p 'p:ksys_sync do freeze'" >>/etc/timetrace/flight.conf
            systemctl enable --now timetrace@flight; {RECORDING}; sleep 3""")
        assert disturbances("taskset 2 ls -R /usr/lib >/dev/null; sleep 10") == ""
        assert disturbances("tt save flight -o /tmp/t")
        assert "sched_switch" in guest.sh("ttreport summary /tmp/t")

        saves_at("sync", 1, "] ksys_sync ")
        saves_at("systemd-run -p MemoryMax=20M tail /dev/zero", 2, "freeze_on=oom")
        saves_at("echo 'WARNING: planted' >/dev/kmsg", 3, "freeze_on=warn")
        assert guest.sh("ls /var/log/timetrace").split() == ["flight.tt.2", "flight.tt.3"]
        assert "saved " in guest.sh("journalctl -u timetrace@flight")
        guest.sh(f"systemctl stop timetrace@flight; test -s {LOG}; rmmod timetrace")

        guest.sh("echo '-e nonsense' >/etc/timetrace/bad.conf; systemctl start timetrace@bad; "
                 "until systemctl is-failed timetrace@bad; do sleep 0.2; done; journalctl --sync")
        assert "-e 'nonsense'" in guest.sh("journalctl -t tt")
    (tmp_path / "disk").unlink()


def test_removal_leaves_nothing(root):
    """This one comes last, since it uses the root up."""
    root.sh(f"ttreport --version; {root.kind.remove} timetrace-dkms")
    built = build_example(root)
    assert built.returncode != 0
    assert f"the module is not installed for kernel {clients.release(root.kernel)}" in built.stdout

    root.sh(f"{root.kind.remove} timetrace-tools")
    assert root.sh("find /etc /usr /var -name '*timetrace*' -o -name tt -o -name 'tt[mr]e*'") == ""

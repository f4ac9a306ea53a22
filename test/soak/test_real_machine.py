# SPDX-License-Identifier: GPL-2.0
"""What is meant for a user's own kernel, as written, in a guest that is a whole Debian."""

import re
import shutil

import pytest

import clients
from install.debian_root import DebianRoot
from lab import host

pytestmark = pytest.mark.kernels("x86_64-6.12")

SOURCE = "/root/timetrace"
SLOW = 1800     # the guest runs a compiler


@pytest.fixture(scope="module")
def machine(kernel, tmp_path_factory):
    """With a checkout that is built already, since that would take an emulated CPU too long."""
    directory = tmp_path_factory.mktemp("machine")
    root = DebianRoot(directory / "root", kernel)
    checkout = clients.copy_checkout(root.path / SOURCE[1:])
    shutil.copytree(host.CHECKOUT / "test/programs", checkout / "test/programs")
    root.sh(f"cd {SOURCE}; make -j{host.JOBS} KDIR=/lib/modules/{clients.release(kernel)}/build; "
            "make -C tools")
    with root.boot(directory / "disk") as guest:
        guest.sh("depmod")      # as installing the kernel's package would have
        yield guest
    shutil.rmtree(directory)


def test_make_bench_here(machine):
    output = machine.sh(f"make -s -C {SOURCE} bench-here", timeout=SLOW)
    print(output)
    ns = {name: float(value) for name, value in re.findall(r"^(.+?) +(-?\d+\.\d)$", output, re.M)}
    assert {"tt_record4", "tt_record4, frozen", "trace_printk, four arguments"} <= ns.keys()
    assert any(name.startswith("reading one of") for name in ns) and "Trap / branch" in output
    assert not {"timetrace", "tt_bench"} & set(machine.loaded_modules())


def test_the_readmes_commands(machine):
    section = (host.CHECKOUT / "README.md").read_text().partition("## On a real machine")[2]
    commands = re.search(r"```sh\n(.*?)```", section, re.S)[1]
    # The last recording waits for a slow fsync.
    machine.sh("while sleep 2; do grep -qs slow /proc/timetrace_probes && "
               "dd if=/dev/zero of=/root/big bs=1M count=20 conv=fsync; done >/dev/null 2>&1 &")
    output = machine.sh(f'set -e; cd {SOURCE}; sudo() {{ "$@"; }}\n{commands}', timeout=SLOW)
    print(output)
    assert "Trap / branch" in output
    assert re.search(r"calls? of ext4_sync_file.*\nWhy\n", output, re.S)
    assert re.search(r"Call tree.* ext4_sync_fs\b", output, re.S)
    assert re.search(r"slow pid=\d+ dur=\d+ .* stack=ext4_sync_file\+.*\n.*timetrace frozen\n$",
                     output)

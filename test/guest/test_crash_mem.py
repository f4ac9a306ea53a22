# SPDX-License-Identifier: GPL-2.0
"""What a load does with the RAM that it is given. The image was made by a crash on ppc64le."""

import random
import struct
import zlib
from pathlib import Path

import pytest

from crashes import new_disk, start
from lab import boot
from traces import Trace, client_script, read_file, status, wait_for_dumps

IMAGE = (Path(__file__).parents[1] / "fixtures" / "crash-v1.img")
ADDRESS = 0x30000000
REGION = f"64K@{ADDRESS:#x}"
HEADER = 288

pytestmark = pytest.mark.kernels("x86_64-6.12")


@pytest.fixture(scope="module")
def machine(kernel, tmp_path_factory):
    with boot(kernel, append=f"memmap=64K${ADDRESS:#x} iomem=relaxed",
              disk=new_disk(tmp_path_factory.mktemp("disk"))) as guest:
        yield guest


def load_over(guest, contents, **parameters):
    guest.sh("rmmod timetrace 2>/dev/null; grep -q /mnt /proc/mounts || mount /dev/vda /mnt; "
             "rm -rf /tmp/* /mnt/*; dmesg -c")
    if contents is not None:
        guest.sh(f"physmem {ADDRESS}", stdin=contents)
    guest.insmod("timetrace", crash_mem=REGION, **parameters)
    return status(guest)["crash_mem"]


def test_a_version_1_image_from_another_machine_is_recovered_once(machine):
    image = IMAGE.read_bytes()
    assert struct.unpack_from("<16sIIQ", image) == \
        (b"timetrace crash\n", 1, zlib.crc32(image[24:]), len(image) - HEADER)
    assert "not to a disk" in load_over(machine, image, crash_file="/tmp/t")
    assert machine.get("/tmp/t") == image[HEADER:]
    assert "held was recovered" in load_over(machine, None, crash_file="/mnt/t")
    assert machine.get("/mnt/t") == image[HEADER:]
    assert "arch=ppc64le" in Trace(image[HEADER:].decode()).about
    assert load_over(machine, None, crash_file="/tmp/t").startswith("empty")
    assert machine.sh("ls /tmp") == ""


def test_damaged_and_foreign_contents_are_reported_and_not_saved(machine):
    image = IMAGE.read_bytes()

    def changed(offset, value):
        return image[:offset] + value + image[offset + len(value):]

    for contents, reason in [(changed(len(image) - 2, b"\0"), "wrong checksum"),
                             (changed(32, b"/etc/passwd"), "wrong checksum"),
                             (changed(24, struct.pack("<Q", 1 << 63)), "longer than the region"),
                             (changed(16, b"\2"), "unknown version"),
                             (random.Random(1).randbytes(4096), "foreign contents")]:
        assert reason in load_over(machine, contents, crash_file="/tmp/t")
        assert reason in machine.sh("dmesg")
        assert machine.sh("ls /tmp") == ""


def test_ordinary_memory_and_empty_addresses_are_refused(machine):
    machine.sh("rmmod timetrace 2>/dev/null; true")
    for region, reason in [("1M@0x20000000", "ordinary memory"),
                           (f"128K@{ADDRESS:#x}", "ordinary memory"),
                           (f"4K@{ADDRESS:#x}", "between 16K and 1G"),
                           ("1M@0x80000000", "no RAM")]:
        assert machine.run(f"insmod /lib/modules/timetrace.ko crash_mem={region}").status
        assert reason in machine.sh("dmesg -c")


def test_the_image_stays_until_a_file_has_it(machine):
    image = IMAGE.read_bytes()
    assert "in no file yet" in load_over(machine, image)
    assert "in no file yet" in load_over(machine, None, crash_file="/no/such")
    assert "no such directory" in status(machine)["last_error"]

    machine.insmod("tt_client")
    assert "keeps the earlier trace" in machine.crash(client_script("task panic"))
    assert "in no file yet" in load_over(machine, None)
    machine.sh("echo /tmp/t >/sys/module/timetrace/parameters/crash_file")
    assert machine.get("/tmp/t") == image[HEADER:]


def test_a_file_that_outlived_an_oops_is_not_replaced_from_ram(kernel, tmp_path):
    with boot(kernel, cpus=1, append=f"memmap=64K${ADDRESS:#x} preempt=none",
              disk=new_disk(tmp_path)) as guest:
        start(guest, REGION)
        guest.oops(client_script("task file+oops /mnt/t"))
        wait_for_dumps(guest)
        assert read_file(guest, "/mnt/t").messages == ["last words 0"]
        assert status(guest)["crash_mem"].startswith("empty")

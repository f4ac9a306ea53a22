#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What an event of timetrace_user.h costs: in guest instructions, and natively beside LTTng-UST."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from lab import KERNELS, boot, host
from lab.apt import Archive
from lab.build import host_tt
from lab.cache import cached

BENCH = Path(__file__).resolve().parent
CASES = "no argument", "four integers", "the same, of 64 bits", "tt_begin() and tt_end()"
LIMITS = {"x86_64-6.12": 32, "ppc64le-6.12": 40}
IDLE_LIMIT = 6

# A snapshot session only fills its rings, as ours does.
NATIVE = """set -e
lttng-sessiond --no-kernel --background --pidfile "$PWD/pid" \\
    --consumerd64-path "$CONSUMER" --consumerd64-libdir "$LD_LIBRARY_PATH"
trap 'kill $(cat pid)' EXIT
for words in "create --snapshot -o $PWD/out" "enable-event -u bench:event" start; do
    lttng --no-sessiond $words >/dev/null
done
./tt record -o trace -- ./user_time
"""


def verdict(value: float, limit: float) -> str:
    return "met" if value <= limit else "MISSED"


def instructions() -> None:
    for name, limit in LIMITS.items():
        with boot(KERNELS[name], cpus=1, icount=True) as guest:
            idle, recorded = ([int(word) for word in guest.sh(f"{prefix} traced timed").split()]
                              for prefix in ("", "tt record -o /tmp/t --"))
            guest.sh("grep -q tt_end /tmp/t")
        print(f"{name:26} recording     idle")
        for case, on, off in zip(CASES, recorded, idle):
            print(f"{case:26} {on:9} {off:8}")
        print(f"four integers at most {limit}: {verdict(recorded[1], limit)}; "
              f"idle at most {IDLE_LIMIT}: {verdict(idle[1], IDLE_LIMIT)}\n", flush=True)


def lttng_tools(root: Path) -> None:
    """Only unpacked, since the package would start a daemon that loads modules."""
    archive = Archive(host.debian_arch())
    archive.unpack(root, *(name for name in archive.closure("lttng-tools")
                           if name.startswith(("lttng", "liblttng-ctl", "libpopt", "libxml2"))))


def native_time() -> None:
    host.need("liblttng-ust-dev", "libxml2", "libkmod2")
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory, "lttng")
        shutil.copytree(cached("programs/lttng-tools", lttng_tools), root, symlinks=True)
        [consumer] = root.rglob("lttng-consumerd")
        shutil.copy(host_tt(), directory)
        host.run("gcc", "-O2", f"-I{BENCH}", f"-I{host.CHECKOUT}/user", BENCH / "user_time.c",
                 "-llttng-ust", "-o", f"{directory}/user_time")
        os.chmod(directory, 0o777)
        env = {"PATH": f"{root}/usr/bin:{os.defpath}", "LTTNG_HOME": directory,
               "CONSUMER": str(consumer), "LD_LIBRARY_PATH": str(consumer.parents[2]),
               "LTTNG_SESSION_CONFIG_XSD_PATH": f"{root}/usr/share/xml/lttng"}
        # As nobody, neither tracer can reach this machine's kernel.
        user = 65534 if os.geteuid() == 0 else None
        output = subprocess.check_output(["sh", "-c", NATIVE], cwd=directory, env=env, user=user,
                                         group=user, text=True)
    counter, ours, peer, first = map(float, output.split())
    print(f"Native ns an event: the counter {counter:.1f}, timetrace {ours:.1f}, "
          f"LTTng-UST {peer:.1f}; a thread's first event {first:.0f}")
    print(f"{ours / counter:.2f} times the counter, at most 1.15: {verdict(ours / counter, 1.15)}")
    print(f"LTTng-UST takes {peer / ours:.1f} times as long, at least 10: "
          f"{verdict(10, peer / ours)}")


if __name__ == "__main__":
    instructions()
    native_time()

# SPDX-License-Identifier: GPL-2.0
"""The commands of the cookbook and the README, as written, on workloads whose answers are known.

What records runs in a guest, on ext4, and what only reads a trace runs on the host.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from crashes import new_disk
from culprits import CULPRITS
from histograms import periods
from lab import boot, host
from lab.build import compile_static, host_tt
from matrix import STOCK, slow_on
from scripts import support
from scripts.support import table
from traces import end_recording, start_recording

COOKBOOK = (host.CHECKOUT / "docs/cookbook.md").read_text()
ON_HOST = "ttmerge", "ttreport", "tt recover"
SYNCS = "for n in $(seq 10); do echo entry >>log; sync log; done"
# For a recording without a command: one slow fsync after another, once its probe is there.
SLOW_SYNCS = """(until grep -qs slow /proc/timetrace_probes; do sleep 0.2; done
    while grep -qs slow /proc/timetrace_probes; do
        dd if=/dev/zero of=/mnt/big bs=512k count=2 conv=fsync; done) >/dev/null 2>&1 &"""

stock = pytest.mark.kernels(STOCK)


def sections(page):
    return dict(part.split("\n", 1) for part in page.split("\n## ")[1:])


def blocks(section, language):
    text = "".join(re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S))
    return text.replace("\\\n", "").splitlines()


class Machine:
    def __init__(self, guest, directory):
        self.guest, self.directory = guest, directory

    def on_host(self, command):
        for name in set(re.findall(r"\b\w+\.(?:tt|bin|dat|data)\b", command)):
            if not (self.directory / name).exists() and f"-o {name}" not in command:
                (self.directory / name).write_bytes(self.guest.get(f"/mnt/{name}"))
        program, _, rest = command.partition(" ")
        words = [str(host_tt())] if program == "tt" else support.command(program)
        command = f"{shlex.join(words)} {rest}"
        return subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=self.directory,
                              env={**os.environ, "PATH": f"{host_tt().parent}:{os.defpath}"},
                              check=True, stdout=subprocess.PIPE, text=True).stdout

    def in_guest(self, command):
        return self.guest.sh(f"cd /mnt; {command} 2>&1", timeout=600)

    def run(self, command):
        output = (self.on_host if command.startswith(ON_HOST) else self.in_guest)(command)
        print(f"$ {command}\n{output}")
        return output

    def follow(self, question, app="true", instead=("", "")):
        """Run the recipe whose question has these words, and return each command's output."""
        [recipe] = [text for title, text in sections(COOKBOOK).items() if question in title]
        self.guest.put("/mnt/app", f"#!/bin/sh\n{app}\n", mode=0o755)
        outputs = [self.run(command.replace(*instead)) for command in blocks(recipe, "sh")]
        # Of the output that the recipe shows, the headings must be real.
        for line in blocks(recipe, "text"):
            if not re.search(r"\d", line.replace("p9", "")):
                assert " ".join(line.split()) in " ".join("".join(outputs).split())
        return outputs


@pytest.fixture(scope="module")
def guest_with_disk(kernel, tmp_path_factory):
    """The disk writes 2 MB a second, so a large write is slow however quick the host is."""
    for_recipes = dict(programs=["perf", "trace-cmd", "sqlite3"], memory=512, append="panic=0",
                       harsh=False)
    elsewhere = dict(programs=["sqlite3"] * (kernel.name == "ppc64le-6.12"))
    with boot(kernel, disk=new_disk(tmp_path_factory.mktemp("disk")),
              qemu_args=["-set", "drive.disk.throttling.bps-write=2000000"],
              **for_recipes if kernel.name == STOCK else elsewhere) as guest:
        guest.insmod("timetrace")
        guest.insmod("culprits")
        guest.sh("mount /dev/vda /mnt")
        yield guest


@pytest.fixture
def machine(guest_with_disk, tmp_path):
    guest_with_disk.sh("echo clear >/proc/timetrace_ctl")
    return Machine(guest_with_disk, tmp_path)


def first_row(report, heading):
    """As a dictionary, from the names of the table's columns."""
    names = report.partition(heading)[2].split("\n\n")[1].splitlines()[0].split()
    return dict(zip(names, map(float, table(report, heading)[0][0])))


def parts_in_ms(report):
    """The first row of explain's table of states."""
    names, row = report.partition("Where the time went")[2].split("\n\n")[1].splitlines()[:2]
    times = re.findall(r"([\d.]+) (ns|us|ms|s)\b", row)
    return {name: float(number) * {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3}[unit]
            for name, (number, unit) in zip(names.split(), times)}


def test_every_recipe_has_a_test():
    asked = re.findall(r'\.follow\(\s*"(.*?)"', Path(__file__).read_text())
    assert [title for title in sections(COOKBOOK) if not any(q in title for q in asked)] == []


@pytest.mark.kernels("*-6.1", "*-6.12", "x86_64-7.3", "ppc64le-7.2")
@slow_on("*-6.1", "*-6.12", "ppc64le-7.2")
def test_the_readme(machine):
    section = sections((host.CHECKOUT / "README.md").read_text())["On a real machine"]
    machine.guest.sh(f"echo text >/mnt/README.md; {SLOW_SYNCS}")
    overhead, _, explain, _, spans, _, merged = [
        machine.run(line.removeprefix("sudo ").partition(" #")[0])
        for line in blocks(section, "sh") if line.startswith("sudo tt")]
    assert re.search(r"^trap\b.*\d", overhead, re.M | re.I)
    assert re.search(r"1 call of ext4_sync_file.*\n=> ", explain, re.S)
    assert re.search(r"Call tree.* ext4_sync_fs\b", spans, re.S)
    assert re.search(r"slow pid=\d+ dur=\d+ .*stack=ext4_sync_file\+.*fsync.*\n.*frozen\n$", merged)


@stock
@slow_on("*")
def test_cost_of_a_probe(machine):
    result, _ = machine.follow("a probe cost")
    trap, branch = (float(re.search(rf"^{name} +2000 +(\S+)", result, re.M)[1])
                    for name in ("trap", "branch"))
    assert trap > branch > 0 and "\nTrap / branch: " in result
    assert "Time Diff" in (machine.directory / "overhead.html").read_text()


@stock
def test_call_tree(machine):
    _, report = machine.follow("spend its time", SYNCS)
    tree = table(report, "Call tree")
    assert [row[0] for row, name in tree if name == "ext4_sync_file"] == ["10"]
    assert "  jbd2_log_wait_commit" in report


@stock
def test_slow_call(machine):
    _, report, _ = machine.follow("one call slow", f"""{SYNCS}
        dd if=/dev/zero of=backup bs=1M count=3 oflag=direct status=none & sleep 0.2
        {SYNCS}; wait""")
    slowest = parts_in_ms(report)
    assert report.startswith("20 calls of ext4_sync_file,")
    assert slowest["sleeping"] > 0.8 * slowest["total"] > 200
    assert re.search(r"^=> The cause is the time that disk vda took", report, re.M)
    assert ">disk vda<" in (machine.directory / "fsync.html").read_text()


@pytest.mark.kernels(STOCK, "ppc64le-6.12")
@slow_on("ppc64le-6.12")
def test_slow_call_in_a_program(machine):
    """The lab keeps each program's libraries in a folder of their own."""
    machine.guest.sh("head -c 1 /dev/random >/dev/null")    # or sqlite3 waits for entropy
    rows = "; ".join(f"insert into t values (zeroblob({size}))" for size in (9, 3_000_000, 9))
    _, report = machine.follow("in a program slow", f"sqlite3 db 'create table t(x); {rows}'",
                               ("x86_64-linux-gnu", "sqlite3"))
    slowest = parts_in_ms(report)
    assert re.match(r"\d+ calls of sqlite3_step,", report)
    assert slowest["sleeping"] > 1000
    assert re.search(r"sqlite3 \(pid \d+\) spent .* asleep in ext4_sync_file", report)
    assert re.search(r"^=> The cause is the time that disk vda took", report, re.M)


@pytest.mark.kernels(STOCK, "ppc64le-6.12")
@slow_on("ppc64le-6.12")
def test_a_servers_own_freeze(machine):
    """Its 64th request syncs 2 MiB, which takes the disk a second."""
    server = machine.directory / "server"
    compile_static(machine.guest.kernel, host.CHECKOUT / "examples/user/server.c", server)
    machine.guest.put("/mnt/server", server.read_bytes(), mode=0o755)
    machine.guest.sh("sync")
    said, report = machine.follow("own program slow")
    assert "none was lost" in said and report.startswith("64 calls of request,")
    assert re.search(r"server \(pid \d+\) spent .* asleep in the system call fdatasync", report)
    assert re.search(r"^=> The cause is the time that disk vda took", report, re.M)


@stock
def test_rare_event(machine):
    machine.guest.sh(SLOW_SYNCS)
    _, tail = machine.follow("once an hour")
    [duration] = re.findall(r"slow pid=\d+ dur=(\d+) .*stack=ext4_sync_file\+.*fsync", tail)
    assert int(duration) > 100_000_000 and "timetrace frozen" in tail


@stock
def test_histogram(machine):
    [report] = machine.follow("usually take", SYNCS)
    assert periods(report)[0].counts == {"ext4_sync_file by sync": 10}


@stock
def test_flight_recorder(machine):
    def in_guest(command):
        if not command.endswith("&"):
            return Machine.in_guest(machine, command)
        start_recording(machine.guest, "flight", command.removeprefix("tt record")[:-1])
        return ""

    machine.in_guest = in_guest
    *_, report = machine.follow("misbehaved", "dd if=/dev/zero of=big bs=512k count=3 conv=fsync")
    end_recording(machine.guest, "flight")
    assert re.search(r"^=> The cause is the time that disk vda took", report, re.M)


@stock
def test_container(machine):
    machine.guest.sh("mount -t cgroup2 none /sys/fs/cgroup; mkdir /sys/fs/cgroup/app")
    _, merged = machine.follow("one container", """cat /etc/group
        sh -c 'echo $$ >/sys/fs/cgroup/app/cgroup.procs; cat /etc/passwd'; cat /etc/group""")
    assert re.findall(r'name="(/etc/.*)"', merged) == ["/etc/passwd"]


@stock
def test_error(machine):
    machine.guest.sh("mkdir -p /mnt/full/of")
    _, report = machine.follow("an error", "! rmdir full")
    assert re.search(r"^ *1 .*ENOTEMPTY .*ext4_rmdir", report, re.M)


@stock
@slow_on(STOCK)
@pytest.mark.parametrize("call, app, error, origin", [
    ("mount", "mount -t tmpfs -o size=banana none dir", "EINVAL", "shmem_parse_one"),
    ("write", "echo banana >/proc/sys/vm/swappiness", "EINVAL", "proc_get_long"),
    ("rmdir", "rmdir dir", "ENOTEMPTY", "ext4_rmdir")])
def test_failed_system_call(machine, call, app, error, origin):
    machine.guest.sh("mkdir -p /mnt/dir/full")
    _, report = machine.follow("system call fail", f"! {app}", ("sys_mount", f"sys_{call}"))
    assert re.search(rf"^ *1 .*{error} .*sys_{call}\b.* {origin}\w*$", report, re.M)


@stock
def test_packet(machine):
    machine.guest.sh("ip link set lo up")
    _, report = machine.follow("a packet")
    assert report.startswith("20 intervals")        # a request and a reply for each ping
    stages = [name.split()[0] for _, name in table(report, "Usual steps")]
    wanted = ["netif_receive_skb", "ip_rcv", "icmp_rcv"]
    assert [stage for stage in stages if stage in wanted] == wanted


@stock
def test_late_wake_up(machine):
    _, report = machine.follow(
        "wake up late", "plant 'app cpu=1 : sleep=50' 'hog cpu=1 fifo=10 : sleep=30 !spin=500'")
    assert re.search(r"^=> The cause is hog \(pid \d+\), which kept app", report, re.M)


@stock
def test_tail_latency(machine):
    _, report = machine.follow("slowest requests", """ip link set lo up
        plant -c tcp 'client : send receive' 'server : receive compute=1 !spin=500 send'""")
    assert re.search(r"^=> The cause is the work that server .* user code.* spin,", report, re.M)


@stock
def test_lock(machine):
    _, report = machine.follow("contended lock", f"echo 100000 >{CULPRITS}/holder")
    assert re.search(r"^=> The cause is a sleep of holder", report, re.M)


@stock
def test_time_on_a_cpu(machine):
    _, report, _ = machine.follow("on a CPU", "plant -r 1 'app : begin spin=200 sleep=300 end'")
    request = parts_in_ms(report)
    assert request["total"] - request["sleeping"] > 190 and request["sleeping"] > 290
    assert request["running"] > request["interrupted"] + request["runnable"]
    assert "<title>spin: " in (machine.directory / "cpu.html").read_text()


@stock
def test_own_code(machine):
    machine.guest.sh("mkdir -p /mnt/examples; ln -s /lib/modules /mnt/examples/client")
    _, report = machine.follow("own kernel code")
    assert 10 <= int(report.split()[0])
    assert 95_000 < first_row(report, "Latency")["median"] < 150_000


@stock
def test_long_run(machine):
    said, report = machine.follow("long run", SYNCS)
    assert "none was lost" in said
    assert re.search(r"^ *10 .* ext4_sync_file pid=#", report, re.M)


@stock
def test_other_tracers(machine):
    # Both tools read every kernel symbol at each start, which takes long under emulation.
    machine.guest.sh("head -n 100 /proc/kallsyms >/tmp/few; mount --bind /tmp/few /proc/kallsyms")
    try:
        _, merged = machine.follow("same timeline", SYNCS)
    finally:
        machine.guest.sh("umount /proc/kallsyms")
    steps = re.findall(r"\[(ftrace|perf)\] sync |(block_rq_complete)", merged)
    order = "".join((tool or disk)[0] for tool, disk in steps)
    assert len(re.findall("fb+p", order)) == order.count("f") == order.count("p") == 10


@stock
def test_crash(machine):
    """This one comes last, since it ends the guest."""
    def crash(command):
        console = machine.guest.hang(f"cd /mnt; {command}", "end Kernel panic")
        machine.guest.dump(machine.directory / "vmcore")
        return console

    machine.in_guest = crash
    try:
        *_, tail = machine.follow("a crash", "echo bye >note; echo c >/proc/sysrq-trigger")
    finally:
        (machine.directory / "vmcore").unlink(missing_ok=True)
    assert re.findall(r'name="(note|sysrq-trigger)"', tail) == ["note", "sysrq-trigger"]
    assert "\n# task: pid=1 " in (machine.directory / "crash.tt").read_text()

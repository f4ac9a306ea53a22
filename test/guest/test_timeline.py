# SPDX-License-Identifier: GPL-2.0
"""ttmerge and ttreport on what the module, trace-cmd and perf really write."""

import re
import subprocess
from pathlib import Path

import pytest

from lab import KERNELS, boot
from matrix import every_arch, slow_on
from scripts.support import events_of, merged, table, ttmerge, ttreport

both_architectures = pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")

TURNS, FIRST_ID = 20, 0x7000000
TRUE_ORDER = [(step, turn, turn % 2) for turn in range(TURNS)
              for step in ("begins", "ftrace", "perf", "ends")]
PERF_RECORD = "perf record -q --no-bpf-event -N -B"
INSTANCE = "/sys/kernel/tracing/instances/text"


@pytest.fixture(scope="module")
def tools(kernel):
    with boot(kernel, programs=["perf", "trace-cmd"]) as guest:
        guest.insmod("timetrace")
        # Both tools read every kernel symbol at each start, which takes long under emulation.
        guest.sh("head -n 100 /proc/kallsyms >/tmp/few && mount --bind /tmp/few /proc/kallsyms")
        yield guest


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fetch(guest, *names):
    for name in names:
        Path(name).write_bytes(guest.get(f"/tmp/{name}"))


def record_relay(guest, clock="", perf=""):
    """Record one run with timetrace, perf, trace-cmd and a tracefs instance, all at once."""
    guest.sh(f"""set -e; cd /tmp; echo clear >/proc/timetrace_ctl
        mkdir {INSTANCE}; trap 'rmdir {INSTANCE}' EXIT
        {clock and f"echo {clock} >{INSTANCE}/trace_clock"}
        echo 1 >{INSTANCE}/events/syscalls/sys_enter_getpriority/enable
        trace-cmd record {clock and f"-C {clock}"} -e syscalls:sys_enter_getpriority -o trace.dat \\
            {PERF_RECORD} {perf} -a -e syscalls:sys_enter_getpgid -o perf.data \\
            timeline_relay {TURNS}
        cat /proc/timetrace >run.tt
        cat {INSTANCE}/trace >tracefs.txt""")
    fetch(guest, "run.tt", "perf.data", "trace.dat", "tracefs.txt")
    Path("report.txt").write_bytes(subprocess.check_output(["trace-cmd", "report", "-t"]))
    Path("script.txt").write_bytes(
        subprocess.check_output(["perf", "script", "--ns", "-i", "perf.data"]))


def relay_order(*args):
    events, said = merged(*args)
    assert "skipped" not in said
    order = []
    for _, cpu, text in events:
        if mark := re.fullmatch(r"turn (\d+) (\w+)", text):
            order.append((mark[2], int(mark[1]), cpu))
        elif call := re.match(r"\[(\w+)\] .*(?:who|pid): (?:0x)?0*(7[0-9a-f]{6})\b", text):
            order.append((call[1], int(call[2], 16) - FIRST_ID, cpu))
    return order, said


@both_architectures
@slow_on("ppc64le-6.12")
def test_default_recordings_merge_in_causal_order(tools):
    record_relay(tools)
    order, said = relay_order("run.tt", "trace.dat", "perf.data")
    assert order == TRUE_ORDER
    assert "assuming" not in said
    for text in "report.txt", "tracefs.txt":
        order, said = relay_order("script.txt", text, "run.tt")
        assert order == TRUE_ORDER
        assert re.search(rf"{text}: .*assuming sched_clock", said)
        assert re.search(r"script.txt: .*assuming local_clock", said)
    # The order does depend on the clocks: a millisecond is enough to spoil it.
    assert relay_order("run.tt", "trace.dat", "perf.data",
                       "--offset", "perf.data=1ms")[0] != TRUE_ORDER


@both_architectures
@slow_on("ppc64le-6.12")
def test_chosen_clocks_merge_in_causal_order(tools):
    record_relay(tools, "x86-tsc" if tools.kernel.arch == "x86_64" else "ppc-tb",
                 "-k CLOCK_MONOTONIC_RAW")
    assert relay_order("run.tt", "trace.dat", "perf.data") == (TRUE_ORDER, "")
    for text in "report.txt", "tracefs.txt":
        order, said = relay_order("run.tt", text, "script.txt", "--clock", "script.txt=mono_raw")
        assert order == TRUE_ORDER
        assert "assuming ticks" in said


def record_with_trace_cmd(guest, options):
    """Returns the true order of the steps that timetrace and trace-cmd have recorded."""
    guest.sh(f"""set -e; cd /tmp; echo clear >/proc/timetrace_ctl
        trace-cmd record {options} -e syscalls:sys_enter_getpriority -o trace.dat timeline_relay 4
        cat /proc/timetrace >run.tt""")
    fetch(guest, "run.tt", "trace.dat")
    return [step for step in TRUE_ORDER[:16] if step[0] != "perf"]


@pytest.mark.kernels("x86_64-6.12")
@pytest.mark.parametrize("options", ["--date", "--tsc2nsec", "-C global", "-C boot -T",
                                     "-C mono -e sched:sched_process_fork -B other -C mono"])
@slow_on("*")
def test_trace_cmds_other_clocks_merge_in_causal_order(tools, options):
    true_order = record_with_trace_cmd(tools, options)
    order, said = relay_order("run.tt", "trace.dat")
    assert order == true_order and "no overlap" not in said


@pytest.mark.kernels("x86_64-6.12")
def test_an_instance_with_a_misnamed_clock_is_reported_and_can_be_corrected(tools):
    """The guest's trace-cmd, 3.1, stores the main buffer's clock as the instance's."""
    true_order = record_with_trace_cmd(tools, "-C mono -B other -C x86-tsc")
    order, said = relay_order("run.tt", "trace.dat")
    assert "no overlap" in said
    assert order != true_order and sorted(order) == sorted(true_order)
    assert relay_order("run.tt", "trace.dat", "--clock", "trace.dat=ticks") == (true_order, "")


@both_architectures
@pytest.mark.parametrize("section, flags", [
    (".eh_frame", ["-fasynchronous-unwind-tables", "-Wl,--eh-frame-hdr"]),
    (".debug_frame", ["-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                      "-Wl,--no-ld-generated-unwind-info"])], ids=["eh_frame", "debug_frame"])
@slow_on("ppc64le-6.12")
def test_dwarf_call_chains_come_through_unchanged(tools, section, flags):
    subprocess.run([tools.kernel.cc, "-O0", "-fomit-frame-pointer", "-static", "-nostdlib", *flags,
                    "-o", "chain", Path(__file__).with_name("timeline_chain.c")], check=True)
    sections = subprocess.check_output(["readelf", "-SW", "chain"], text=True).split()
    assert {".eh_frame", ".debug_frame"}.intersection(sections) == {section}
    tools.put("/tmp/chain", Path("chain").read_bytes(), mode=0o755)
    tools.sh(f"""set -e; cd /tmp; echo clear >/proc/timetrace_ctl
        {PERF_RECORD} -e cpu-clock:u -F 20 --call-graph dwarf,1024 -o perf.data \\
            sh -c '(ulimit -t 1; ./chain); true'
        cat /proc/timetrace >run.tt
        perf script --ns --no-inline -i perf.data >script.txt""")
    fetch(tools, "run.tt", "script.txt")

    given = [[frame.strip() for frame in sample.splitlines()[1:]]
             for sample in Path("script.txt").read_text().split("\n\n") if sample.strip()]
    events, said = merged("run.tt", "script.txt")
    assert "skipped" not in said
    chains = [text.partition(" stack=")[2] for _, _, text in events]
    assert [chain.split(" <- ") if chain else [] for chain in chains] == given
    # Whether perf gets past the leaf with only .debug_frame depends on how it was built.
    wanted = r"leaf\+.* <- .*middle\+.* <- .*outer\+" if section == ".eh_frame" else r"leaf\+"
    assert any(re.search(wanted, chain) for chain in chains)


@pytest.mark.kernels("x86_64-6.12")
def test_other_tools_lost_events_are_reported(tools):
    tools.sh(f"""set -e; cd /tmp
        trace-cmd start -b 4 -e syscalls:sys_enter_read
        # The workload stops perf, its parent, so that the buffer overflows.
        {PERF_RECORD} -m 1 -e syscalls:sys_enter_read -o perf.data taskset 1 sh -c '
            kill -STOP $PPID; dd if=/dev/zero of=/dev/null bs=1 count=5000
            kill -CONT $PPID; sleep 1; dd if=/dev/zero of=/dev/null bs=1 count=5'
        trace-cmd stop
        cat /sys/kernel/tracing/trace >tracefs.txt
        trace-cmd extract -o trace.dat
        echo 1408 >/sys/kernel/tracing/buffer_size_kb""")
    for name in "perf.data", "trace.dat", "tracefs.txt":
        fetch(tools, name)
        said = ttmerge(name).stderr
        lost = re.search(rf"{name}: events were lost: (.*)", said)
        assert lost and max(map(int, re.findall(r"\d+", lost[1]))) > 1000, said
        assert "skipped" not in said


def test_overlapping_log_dumps_give_the_trace_itself(guest):
    guest.insmod("timetrace")
    for dump in 1, 2:
        guest.sh(f"""for n in 1 2 3; do echo "mark event {dump}.$n" >/proc/timetrace_ctl; done
            echo printk >/proc/timetrace_ctl
            until [ $(dmesg | grep -c 'dump ends') = {dump} ]; do sleep 0.1; done""")
    log, raw = guest.sh("dmesg"), guest.sh("cat /proc/timetrace")
    dumped, said = merged("-", "--grep", "^event", stdin=log)
    assert len(dumped) == 6
    assert dumped == [event for event in events_of(raw) if event[2].startswith("event")]
    assert "2 dumps overlap" in said and "cut off" not in said
    assert ttmerge("-", "--format", "raw", stdin=raw).stdout == raw


@every_arch
def test_call_tree_of_real_forks(guest):
    guest.insmod("timetrace")
    raw = guest.sh("""for name in kernel_clone copy_process sched_fork wake_up_new_task; do
            echo "r:$name $name"
        done >/proc/timetrace_probes
        echo clear >/proc/timetrace_ctl
        for n in 1 2 3 4 5; do /bin/true; done
        cat /proc/timetrace""")

    def tree(*args):
        rows = table(ttreport("spans", "-", *args, stdin=raw).stdout, "Call tree")
        assert all(int(cells[0]) >= 5 for cells, _ in rows)
        assert sum(float(cells[2]) for cells, _ in rows) == pytest.approx(float(rows[0][0][1]))
        return {name for _, name in rows}

    assert tree() == {"kernel_clone", "  copy_process", "    sched_fork", "  wake_up_new_task"}
    assert tree("--focus", "sched_*") == {"kernel_clone [external]", "  sched_fork [callback]"}


@pytest.mark.kernels("ppc64le-6.12")
def test_two_architectures_are_aligned_by_their_messages(guest):
    with boot(KERNELS["x86_64-6.12"], cpus=1) as other:
        hosts = [guest, other]
        for host in hosts:
            host.insmod("timetrace")
        other.sh("hostname other; date -s @1000000000")     # so that real time is no help
        for n in range(10):
            hosts[n % 2].sh(f"echo mark sent {n} >/proc/timetrace_ctl")
            hosts[1 - n % 2].sh(f"echo mark received {n} >/proc/timetrace_ctl")
        for name, host in zip("ab", hosts):
            Path(f"{name}.tt").write_text(host.sh("cat /proc/timetrace"))
    events, said = merged("a.tt", "b.tt", "--sync", r"sent (\d+)", r"received (\d+)")
    assert [(text.startswith("[@other] "), text.partition("] ")[2]) for _, _, text in events] == [
        (n % 2 == side, f"{verb} {n}") for n in range(10)
        for side, verb in ((1, "sent"), (0, "received"))]
    assert "error at most" in said

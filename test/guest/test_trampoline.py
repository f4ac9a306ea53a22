# SPDX-License-Identifier: GPL-2.0
"""Return probes through timetrace_return.ko, and all that makes them take the kernel's hook."""

import re
import shlex
import statistics
from collections import Counter

import pytest

from culprits import CULPRITS, counting_guest, report
from lab import boot
from matrix import STOCK, every_kernel, not_on_own, slow_on
from probing import Probing, fields, functions
from sweep import TRACING
from traces import PROBES, read_file, until

CALLS = "/sys/module/prototypes/parameters/calls"
IN_REGISTERS = ["reg_six", "reg_narrow", "reg_pair", "reg_triple", "reg_tail", "reg_deep"]
HAVE_IT = "x86_64-6.12", "x86_64-7.3", "x86_64-rt", "x86_64-debug", "ppc64le-6.12"
STATUS = "r:proc_pid_status $retval"

with_btf = pytest.mark.kernels(STOCK, "x86_64-7.3", "ppc64le-6.12")


def load(guest):
    guest.insmod("timetrace_return")
    return Probing(guest)


@pytest.fixture
def probing(guest):
    return load(guest)


def has_it(guest):
    return guest.kernel.name in HAVE_IT or guest.kernel.name.endswith("-own") and (
        b"tt_trampoline_start" in guest.get("/lib/modules/timetrace_return.ko"))


def mechanisms(listing):
    return dict(re.findall(r"^r:\S+ (\S+) .*mechanism=(\w+) hits=\d+ missed=0", listing, re.M))


def vouching(guest, script, vouched, others=()):
    """The tests' modules have no BTF, so this says what tt would. Returns the script's output."""
    requests = [*(f"probe {line}" for line in others), "vouch",
                *(f"probe {line}" for line in vouched), "start", f"run {script}"]
    return guest.sh(f"ask {shlex.join(requests)} 3<>/proc/timetrace_private")


def record(guest, script, *probes):
    """Returns what the script prints, the probes' mechanisms after it, and the hits."""
    options = shlex.join(word for probe in probes for word in ("-p", probe))
    guest.put("/tmp/script", f"set -e\n{script}\ncat {PROBES} >/tmp/list\n".encode())
    output = guest.sh(f"tt record -F -o /tmp/t {options} -- sh /tmp/script", timeout=900)
    hits = [hit for hit in read_file(guest, "/tmp/t").messages if " pid=" in hit]
    return output, mechanisms(guest.sh("cat /tmp/list")), hits


@every_kernel
@slow_on("*-6.1", "arm64-*", "*-7.2")
def test_a_probed_call_gets_and_gives_what_an_unprobed_one_does(probing):
    guest = probing.guest
    guest.insmod("prototypes")
    script = f"cat {CALLS}; grep ^r {PROBES} >/tmp/list; cat {CALLS}_and_interrupt"
    unprobed = guest.sh(script)
    line = "r:{0} {0} a=$arg1 f=$arg6 $retval".format
    # On ppc64 only the oldest user of ftrace can divert a call, so the others come later.
    others = shlex.join(map(line, ["stack_ten", "stack_variadic"]))
    assert vouching(guest, f"printf '%s\\n' {others} >{PROBES}; {script}",
                    map(line, IN_REGISTERS)) == unprobed

    hits = probing.messages()
    assert Counter(hit.split()[0] for hit in hits) == {
        "reg_deep": 80, "reg_six": 6, "reg_narrow": 3, "reg_pair": 3, "reg_triple": 3,
        "reg_tail": 3, "stack_ten": 3, "stack_variadic": 3}
    word = 0x0123456789abcdef
    values = [(hit.split()[0], *(int(fields(hit)[key], 16) for key in ("a", "f", "ret")))
              for hit in hits]
    assert [row[1:] for row in values if row[0] == "reg_six"] == 3 * [
        (word, 6 * word, word ^ 6 * word), (1, 6, 7)]
    assert [(a, ret) for name, a, _, ret in values if name == "reg_deep"] == 2 * [
        (n, n * (n + 1) // 2) for n in range(1, 41)]
    # Each call is within its caller's, whichever way either was followed.
    deep = [fields(hit) for hit in hits if hit.startswith("reg_deep")][:40]
    assert all(int(a["sp"], 16) < int(b["sp"], 16) and int(a["dur"]) <= int(b["dur"])
               for a, b in zip(deep, deep[1:]))
    diverted = {name for name, mechanism in mechanisms(guest.sh("cat /tmp/list")).items()
                if mechanism == "trampoline"}
    assert diverted == (set(IN_REGISTERS) - {"reg_deep"} if has_it(guest) else set())


@with_btf
@slow_on("x86_64-7.3", "ppc64le-6.12")
def test_only_a_known_prototype_gets_the_trampoline(probing):
    clone = re.search(r"^\w+\.isra\.0$", probing.sh(
        f"grep ^do_ {TRACING}/available_filter_functions | sort | uniq -u"), re.M)[0]
    refused = ["seq_printf", "do_mmap", "pt_every", clone]
    _, found, hits = record(probing.guest, "cat /proc/self/status", "r:proc_pid_status",
                            *(f"r:{name}" for name in refused))
    assert found == {"proc_pid_status": "trampoline", **dict.fromkeys(refused, "ftrace")}
    assert sum(hit.startswith("proc_pid_status ") for hit in hits) == 1
    probing.write("r:x proc_pid_status")
    assert probing.listing()[0].mechanism == "ftrace"


@pytest.mark.also_on("ppc64le-6.12")
def test_entries_conditions_and_stacks_go_with_it(probing):
    listing = vouching(
        probing.guest, f"echo 'p:in pt_inner do stack' >{PROBES}; cd /proc; "
        f"echo every 1 2 >probe_target; echo chain >probe_target; cat {PROBES}",
        ["r:out pt_every n=$arg1:s32 s=+0($arg2):string $retval:s32 if n > 1",
         "p:first pt_every", "p:second pt_every", "r:middle pt_middle", "r:outer pt_outer"])
    expected = "trampoline" if has_it(probing.guest) else "ftrace"
    assert set(mechanisms(listing).values()) == {expected}
    hits = probing.messages()
    assert [hit.split()[0] for hit in hits] == [
        "first", "second", "first", "second", "out", "in", "middle", "outer"]
    assert hits[4].endswith(' n=2 s="even" ret=-2')
    assert functions(hits[5])[:5] == ["pt_inner", "pt_middle", "pt_outer", "pt_command", "pt_write"]


@not_on_own
@pytest.mark.also_on("ppc64le-6.12")
def test_the_module_goes_while_a_task_sleeps_inside(probing):
    guest = probing.guest
    guest.sh("mkfifo /tmp/pipe; exec 4<>/tmp/pipe; sleep 1000 >/dev/null 2>&1 &")
    start = "cat /tmp/pipe >/tmp/got 2>&1 3>&- & echo $! >/tmp/pid; "
    asleep = until("grep -q pipe /proc/$(cat /tmp/pid)/wchan")
    listing = vouching(guest, f"{start}{asleep}; cat {PROBES}",
                       ["r:read vfs_read", "r:splice do_sendfile"])
    assert set(mechanisms(listing).values()) == {"trampoline"}
    stack = guest.sh("cat /proc/$(cat /tmp/pid)/stack")
    assert re.search(r"tt_trampoline.*system_call|tt_trampoline.*do_syscall", stack, re.S)
    guest.rmmod("timetrace")
    assert guest.run("rmmod timetrace_return").status != 0

    # The old call is not the new probe's.
    guest.insmod("timetrace")
    wake = f"echo woken >/tmp/pipe; {until('[ -s /tmp/got ]')}"
    vouching(guest, wake, ["r:read vfs_read", "r:splice do_sendfile"])
    pid = int(guest.sh("cat /tmp/pid"))
    assert [hit for hit in probing.messages() if f" pid={pid} " in hit] == []
    guest.rmmod("timetrace")
    assert guest.sh("kill $(cat /tmp/pid); cat /tmp/got") == "woken\n"
    guest.sh(until("rmmod timetrace_return 2>/dev/null"))


@pytest.mark.kernels(STOCK, "x86_64-7.3")
@slow_on("*")
def test_a_live_patch_loads_beside_it_and_hides_no_call(kernel):
    """A task that sleeps in the trampoline does not hold up the transition."""
    with boot(kernel) as guest:
        load(guest)
        settled = until("grep -q 0 /sys/kernel/livepatch/live_patch/transition")
        output, found, hits = record(guest, f"""head -n1 /proc/1/status; grep -c trampoline {PROBES}
            sleep 1000 >/dev/null & usleep 200000; insmod /lib/modules/live_patch.ko; {settled}
            cat /proc/1/status; kill $!""", STATUS, "r:hrtimer_nanosleep")
        assert output.splitlines()[1:] == ["2", "patched"]
        assert found == {"proc_pid_status": "ftrace", "hrtimer_nanosleep": "trampoline"}
        assert sum(hit.startswith("proc_pid_status") for hit in hits) == 2
        output, found, hits = record(guest, "cat /proc/1/status", STATUS)
        assert (output, found, len(hits)) == ("patched\n", {"proc_pid_status": "ftrace"}, 1)


@with_btf
@slow_on("*")
def test_the_function_graph_may_come_and_go(kernel):
    with boot(kernel) as guest:
        load(guest)
        output, _, hits = record(guest, f"""cd {TRACING}; cat /proc/1/status >/dev/null
            grep -q trampoline {PROBES}
            echo proc_pid_status >set_ftrace_filter; echo function_graph >current_tracer
            cat /proc/1/status >/dev/null; grep -c proc_pid_status trace; echo nop >current_tracer
            cat /proc/1/status >/dev/null""", STATUS)
        assert output == "1\n" and [fields(hit)["ret"] for hit in hits] == ["0"] * 3


@pytest.mark.kernels(STOCK)
@slow_on(STOCK)
def test_bpf_may_come_and_go(kernel):
    with boot(kernel, programs=["bpftrace"], memory=2048, harsh=False) as guest:
        load(guest)
        program = ("fentry:proc_pid_status { @in = count() } "
                   "fexit:proc_pid_status { @out = count() }")
        output, _, hits = record(guest, f"""cat /proc/1/status >/dev/null
            grep -q trampoline {PROBES}
            bpftrace -e '{program}' -c '/bin/cat /proc/1/status'; cat /proc/1/status""", STATUS)
        assert "@in: 1" in output and "@out: 1" in output
        assert [fields(hit)["ret"] for hit in hits] == ["0"] * 3


@pytest.mark.kernels(STOCK, "ppc64le-6.12")
@slow_on("*")
def test_net_times_whichever_way_the_calls_go(kernel):
    def measure(script):
        # tt weighs all before it adds one. ask does not, so the one with most values goes first.
        requests = ["claim costs", "vouch", "probe r:nest_leaf nest_leaf $retval",
                    "probe r:nest_outer nest_outer", "start", f"run {script}", "stop",
                    "run tt save tt-$PPID -o /tmp/t"]
        return guest.sh(f"ask {shlex.join(requests)} 3<>/proc/timetrace_private")

    with counting_guest(kernel) as guest:
        guest.insmod("timetrace_return")
        command = f"echo 16 >{CULPRITS}/nest"
        plain = int(guest.sh(f"{command}; cat {CULPRITS}/best_ns"))
        for mechanism, script in [("trampoline", command), ("ftrace", f"{command}_deep")]:
            assert set(mechanisms(measure(f"{script}; cat {PROBES}")).values()) == {mechanism}
            outer = report(guest, "spans", "--slowest", 21, "--focus", "nest_outer")["slowest"]
            total, net = (statistics.median(call[key] for call in outer)
                          for key in ("total_ns", "net_ns"))
            print(f"{mechanism}: no probe {plain}, measured {total}, net {net}")
            assert total > 1.5 * plain and net == pytest.approx(plain, rel=0.1)


@pytest.mark.kernels(STOCK)
@slow_on(STOCK)
@pytest.mark.parametrize("state", ["mem", "disk"])
def test_the_machine_sleeps_and_wakes(kernel, tmp_path, state):
    """It wakes as if by longjmp(), past calls that never return or that return twice."""
    sleep = {"mem": "echo +3 >/sys/class/rtc/rtc0/wakealarm",
             "disk": "echo test_resume >disk; cat /sys/block/vda/dev >resume"}[state]
    script = f"cd /sys/power; {sleep}; echo {state} >state; echo chain >/proc/probe_target"
    with open(tmp_path / "swap", "wb") as swap:
        swap.truncate(512 << 20)
    with boot(kernel, memory=512, disk=tmp_path / "swap") as guest:
        load(guest)
        guest.sh("mkswap /dev/vda && swapon /dev/vda")
        guest.put("/tmp/script", f"set -e; {script}".encode())
        for options in ["-p 'r:acpi_*sleep*' -p 'r:*suspend*' -p 'r:swsusp_*' -p r:state_store "
                        "-p r9:acpi_hw_legacy_sleep", "--under state_store"]:
            guest.sh(f"tt record -b 4096 -o /tmp/t {options} -- sh /tmp/script", timeout=900)
            hits = read_file(guest, "/tmp/t").messages
            assert [fields(hit) for hit in hits if hit.startswith("state_store ")]
        guest.rmmod("timetrace")
        guest.sh(until("rmmod timetrace_return 2>/dev/null"))

# SPDX-License-Identifier: GPL-2.0
"""Tracepoints, their known fields, and the types and fetches that go with them."""

from collections import defaultdict

import pytest

from matrix import (every_arch, every_kernel, every_version, not_on_debug, slow_on,
                    with_network_and_btf)
from probing import fields
from traces import CTL, PROBES, until


def events(probing, script, *tracepoints):
    """The fields of each hit while a script runs, by tracepoint. The script prints its pid."""
    probing.write(*(f"t {name} $fields" for name in tracepoints))
    pid = probing.sh(f"echo $$; {{ {script}; }} >/dev/null 2>&1; echo '-:*' >{PROBES}").strip()
    found = {name: [] for name in tracepoints}
    for message in probing.messages():
        found[message.split()[0]].append(fields(message))
    return pid, found


@every_arch
@every_version
def test_system_calls_have_names_arguments_and_errors(probing):
    pid, found = events(probing, "cd /nowhere; kill -0 $$", "sys_enter", "sys_exit")
    assert {"pid": pid, "call": "chdir", "ret": "-ENOENT"} in found["sys_exit"]
    assert [(call["arg1"], call["arg2"]) for call in found["sys_enter"]
            if call["call"] == "kill"] == [(hex(int(pid)), "0x0")]


@every_arch
@not_on_debug     # which has no seccomp
def test_no_call_is_claimed_that_was_not_made(probing):
    has_i386 = probing.guest.kernel.tree.has("IA32_EMULATION")
    _, found = events(probing, "odd_calls" + has_i386 * " i386", "sys_exit")
    calls = [(hit["call"], hit["ret"]) for hit in found["sys_exit"]]
    *_, start, end = (n for n, (call, _) in enumerate(calls) if call == "getppid")
    assert [call for call, _ in calls[start + 1:end]] == [
        "kill", "unknown", "9999", str(2**30 + 9999), "-2", "getuid", *has_i386 * ["compat_20"]]
    assert ("9999", "-ENOSYS") in calls and ("getuid", "-EPERM") in calls


@pytest.mark.kernels("x86_64-6.1", "x86_64-6.12")
def test_a_message_from_an_nmi_draws_no_warning(probing):
    """The lab fails any test in which the kernel warns."""
    probing.sh("echo lockup >/sys/module/timetrace/parameters/freeze_on")
    if probing.guest.kernel.name == "x86_64-6.1":
        assert "can make a kernel before 6.3 warn" in probing.refusal("t console")
    else:
        probing.write("t console")
    assert "NMI backtrace for cpu 1\n" in probing.sh(
        "taskset 2 sh -c ': >/tmp/busy; while :; do :; done' & " + until("[ -e /tmp/busy ]") +
        "; taskset 1 sh -c 'echo l >/proc/sysrq-trigger'; kill $!; dmesg")


@every_kernel
def test_the_scheduler_names_its_tasks(probing):
    pid, found = events(probing, "/bin/usleep 20000", "sched_switch", "sched_waking",
                        "sched_process_fork", "sched_process_exec", "task_rename")
    [child] = [fork["child_pid"] for fork in found["sched_process_fork"] if fork["pid"] == pid]
    assert {"pid": child, "comm": '"usleep"', "arg_pid": child,
            "old_pid": child} in found["sched_process_exec"]
    assert [(e["oldcomm"], e["newcomm"]) for e in found["task_rename"] if e["pid"] == child] == [
        ('"sh"', '"usleep"')]
    assert any((e["prev_pid"], e["prev_comm"], e["prev_state"]) == (child, '"usleep"', "'S'")
               for e in found["sched_switch"])
    assert any((e["next_pid"], e["next_comm"]) == (child, '"usleep"')
               for e in found["sched_switch"])
    assert any((e["arg_pid"], e["comm"]) == (child, '"usleep"') for e in found["sched_waking"])


@with_network_and_btf
@every_arch
@every_version
def test_packets_softirqs_and_work(probing):
    _, found = events(probing, "ifconfig lo up; ping -c 1 -s 100 127.0.0.1; ifconfig lo down",
                      "net_dev_xmit", "netif_receive_skb", "softirq_entry", "workqueue_queue_work")
    assert ('"lo"', "142", "0") in [(e["dev"], e["len"], e["rc"]) for e in found["net_dev_xmit"]]
    assert ('"lo"', "128") in [(e["dev"], e["len"]) for e in found["netif_receive_skb"]]
    assert '"NET_RX"' in [e["action"] for e in found["softirq_entry"]]
    assert any(e["function"][0].isalpha() for e in found["workqueue_queue_work"])


@every_arch
@every_version
def test_brief_fields_equal_the_full_ones(probing):
    names = ("sched_switch sched_waking sys_enter sys_exit softirq_raise softirq_entry "
             "irq_handler_entry irq_handler_exit").split()
    probing.control("off")
    probing.write(*(f"t:{form}_{name} {name} ${form}" for name in names
                    for form in ("fields", "brief")))
    probing.sh(f"echo on >{CTL}; cd /nowhere; usleep 50000; echo off >{CTL}")
    found = defaultdict(list)
    for message in probing.messages():
        found[message.split()[0]].append(fields(message))
    for name in names:
        brief, full = found[f"brief_{name}"], found[f"fields_{name}"]
        assert brief or name.startswith("irq_")
        # Switching on and off may part the two hits of one event.
        assert sum(not any(hit.items() <= other.items() for other in full) for hit in brief) <= 2
    assert ("chdir", "-ENOENT") in [(hit["call"], hit["ret"]) for hit in found["brief_sys_exit"]]
    assert set(found["brief_sched_switch"][0]) == {
        "pid", "prev_pid", "prev_state", "next_pid", "next_prio"}


def test_known_fields_can_be_compared(probing):
    probing.write('t sched_process_exec $fields if comm == "true" && pid > 1')
    probing.sh("/bin/true; /bin/false; /bin/true")
    assert [fields(hit)["comm"] for hit in probing.messages()] == 2 * ['"true"']


@every_arch
def test_all_parameters_of_a_tracepoint(probing):
    probing.write("t:x target:pt_eleven " + " ".join(f"$arg{n}:s32" for n in range(1, 12)))
    [hit] = probing.hits("eleven")
    assert list(fields(hit).values()) == [*map(str, range(1, 11)), "-11"]


@pytest.mark.parametrize("line, cause", [
    ("t:x nothing", "no such tracepoint"), ("t:x pt_every $fields", "only for the tracepoints"),
    ("t:x kfree_skb $brief", "only for the busy"), ("t:x sys_exit $brief do freeze", "use $fields"),
    ("t:x irq:sched_switch", "no such tracepoint in that system"),
    ("t:x sys_exit $fields $arg1", "no other argument"), ("p:x pt_every @nothing", "no variable")])
def test_refusals(probing, line, cause):
    assert cause in probing.refusal(line)


def test_a_condition_takes_an_error_by_its_name(probing):
    probing.write("r:x pt_every ret=$retval:errno if ret == -ENOENT")
    assert [fields(hit)["ret"] for hit in probing.hits("every -3 3")] == ["-ENOENT"]


@every_arch
def test_types_and_globals(probing):
    probing.write("f:a pt_pointers%return int=$retval:errno", "r:b pt_every long=$retval:errno",
                  "f:c pt_every c=+0($arg2):char t=@panic_timeout:s32 "
                  "s=$arg1:symbol")
    address = probing.address("vfs_read") - 2**64
    assert fields(probing.hits("pointers")[0])["int"] == "-ENOENT"
    assert [fields(hit)["long"] for hit in probing.hits("every -1 1") if hit[0] == "b"] == [
        "1", "0", "-EPERM"]
    entry = fields(probing.hits(f"every {address} {address}")[0])
    assert (entry["c"], entry["t"], entry["s"]) == ("'e'", "-1", "vfs_read")


@every_arch
@every_version
@slow_on("arm64-6.12", "x86_64-6.12", "ppc64le-6.12")
def test_a_recording_follows_a_thousand_sleeping_calls(probing):
    report = probing.sh("""ask 'probe r:a vfs_read' 'probe r:b pt_work' start \\
        'run sleepers 1000' report 3<>/proc/timetrace_private""")
    hits, missed = next(line for line in report.splitlines() if "vfs_read" in line).split()[1:3]
    assert int(hits) >= 1000 and missed == "0" and probing.status()["missed"] == "0"


@with_network_and_btf
def test_a_parameter_that_the_tracepoint_lacks_is_refused(probing):
    probing.write("t:one sched_waking $arg1")
    assert "has fewer parameters" in probing.refusal("t:two sched_waking $arg1 $arg2")

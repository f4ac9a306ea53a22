# SPDX-License-Identifier: GPL-2.0
"""/proc/timetrace_probes: adding, listing, refusing and removing."""

import pytest

from lab import boot
from matrix import (every_arch, every_kernel, every_kernel_with_traps, every_version, realtime,
                    slow_on)
from probing import Probing, fields
from traces import PROBES, SYSCTL


def test_the_list_can_be_written_back(probing):
    lines = ["p:g/a pt_work i=$arg1:s32 if i > 1 do stack", "p:g/a pt_inner", "r5:b pt_work",
             f"p {probing.address('pt_outer'):#x}"]
    probing.write("# a comment", "", *(line.replace(" ", " \t") + " # why" for line in lines))
    probing.call("count 1 3")
    before = probing.listing()
    assert [(row.definition, row.hits, row.missed) for row in before] == [
        (line, hits, 0) for line, hits in zip(lines, (3, 0, 3, 0))]

    probing.sh(f"cat {PROBES} >/tmp/saved; : >{PROBES}; cat /tmp/saved >{PROBES}")
    probing.write("p:g/a pt_work+0 i=$arg1:s32 if i>0x1 do stack", "r5:kprobes/b pt_work")
    assert probing.listing() == before
    probing.sh(f"echo '-:*' >{PROBES}; cat /tmp/saved >{PROBES}")
    assert probing.definitions() == lines


def test_lines_may_span_writes(probing):
    text = "\ufeffp:a pt_work $comm\r\n\r\nr:b pt_work\r\np:c pt_inner"
    probing.sh(f"dd bs=1 of={PROBES}", stdin=text)
    assert probing.definitions() == ["p:a pt_work $comm", "r:b pt_work", "p:c pt_inner"]


def test_removal(probing):
    names = ["g/a", "h/a", "g/b", "g/c", "h/d", "h/d", "e", "f"]
    probing.write(*(f"p:{name} pt_work $stack{n}" for n, name in enumerate(names)))
    for line, left in [("-:h/a", "g/a g/b g/c h/d h/d e f"), ("-:d", "g/a g/b g/c e f"),
                       ("-:g/", "e f"), ("-:kprobes/e", "f"), ("-:*", ""), ("-:*", "")]:
        probing.write(line)
        assert [text.split()[0][2:] for text in probing.definitions()] == left.split()
    assert probing.refusal("-:f") == "column 3: no such probe, in: -:f"
    assert probing.hits("count 1 1") == []


@every_arch
@slow_on("arm64-6.12", "x86_64-6.12")
def test_a_refused_line_changes_nothing(probing):
    middle = next(n for n in range(20, 64) if not probing.try_write(f"p:x vfs_read+{n}").status)
    refused = [("p:x no_such_function", 5, "no such symbol"),
               ("p:x no_such_module:pt_work", 5, "no such symbol"),
               ("p:x pt_work+100000", 5, "offset"),
               ("p:x 0x1000", 5, "code"),
               ("p:x tt_freeze", 5, "probe"),
               ("p:x tt_hit_slowly", 5, "probe"),
               ("r:x tt_decode_event", 5, "itself"),
               (f"r:x vfs_read+{middle}", 5, "entry"),
               (f"p:x vfs_read+{middle} a=$arg1 do freeze", 19, "$argN is known only"),
               ("p:x pt_work %nothing", 13, "no register %nothing"),
               ("p:x pt_work $arg1:symstr", 19, "symstr is not supported")]
    for line, column, cause in refused:
        error = probing.refusal("-:*", "p:before pt_inner", line, "p:after pt_inner")
        assert error.startswith(f"column {column}: ") and error.endswith(f", in: {line}")
        assert cause in error.partition(", in: ")[0]
        assert probing.definitions() == ["p:before pt_inner"]
        assert f"timetrace: {error}\n" in probing.sh("dmesg")
    assert probing.status()["state"] == "recording"


def test_the_file_is_roots_alone(probing):
    for command in (f"cat {PROBES}", f"echo p pt_work >{PROBES}"):
        assert "Permission denied" in probing.guest.run(f"su user -c '{command}'").stderr


@every_kernel_with_traps
def test_the_mechanism_is_final_when_the_write_returns(probing):
    def mechanisms():
        return [line.split("mechanism=")[1].split()[0] for line in probing.sh(
            f"echo '-:*' >{PROBES}; printf 'p hex_to_bin\\np vfs_read\\n' >{PROBES}; "
            f'while read -r line; do echo "$line"; done <{PROBES}').splitlines()]

    if probing.arch == "arm64":
        assert mechanisms() == ["trap", "ftrace"]
        return
    assert mechanisms() == ["branch", "ftrace"]
    probing.sh(f"echo 0 >{SYSCTL}")
    assert [row.mechanism for row in probing.listing()] == ["trap", "ftrace"]
    assert mechanisms() == ["trap", "ftrace"]


def test_hits_outlive_their_probes(probing):
    probing.write("p:a pt_work one=$arg1:u8")
    probing.call("count 1 1")
    probing.write("-:a", "p:a pt_work two=$comm", "p:b pt_inner")
    probing.call("count 2 2")
    probing.write("-:*", "p:c pt_work three=$arg1:x8")
    probing.sh("head -n 1 /proc/timetrace")
    probing.call("count 3 3")
    assert [hit.split()[::2] for hit in probing.messages()] == [
        ["a", "one=1"], ["a", 'two="sh"'], ["c", "three=0x3"]]
    assert probing.hits("count 4 4") == ["c three=0x4"]


@every_kernel
@slow_on("*-6.1", "arm64-6.12")
def test_a_probed_module_may_unload_and_return(probing):
    probing.offer(f"p:c pt_outer+{n}" for n in probing.offsets("pt_outer")[1:])
    probing.call("chain")
    reached = [row.definition for row in probing.listing() if row.hits]
    lines = ["p:a probe_target:pt_string s=+0($arg1):string do stack", "r:b pt_middle", reached[-1]]
    probing.write("-:*")
    probing.control("clear")
    for _ in range(2):
        probing.write(*lines)
        assert probing.definitions() == lines
        probing.call("chain")
        probing.guest.rmmod("probe_target")
        assert [row[:2] for row in probing.listing()] == [(f"# {line}", "none") for line in lines]
        hits = {hit[0]: hit for hit in probing.messages()}
        assert ' s="middle" stack=0x' in hits["a"] and "<vfs_write+" in hits["a"]
        assert hits.keys() == set("abc")
        probing.sh(f"cat {PROBES} >/tmp/saved; cat /tmp/saved >{PROBES}")
        assert "no such symbol" in probing.refusal(lines[0])
        probing.guest.insmod("probe_target")
    probing.write("-:a")
    assert probing.definitions() == [f"# {line}" for line in lines[1:]]


@every_arch
@every_version
def test_missed_hits_are_counted_once(probing):
    probing.write("r2:r pt_recurse")
    assert len(probing.hits("recurse 5")) == 2
    assert probing.counts["missed"] == 3
    probing.call("recurse 6")
    assert probing.listing()[0][2:] == (4, 7)
    probing.write("-:r")
    assert len(probing.messages()) == 2 and probing.counts["missed"] == 4
    assert probing.messages() == [] and probing.counts["missed"] == 0


@realtime
def test_removing_return_probes_misses_nothing(probing):
    probing.sh(f"""dd if=/dev/zero of=/dev/null bs=1 2>/dev/null &
        for round in 1 2 3 4 5; do
            printf 'r vfs_read\\nr vfs_write\\n' >{PROBES}; echo '-:*' >{PROBES}
        done; kill $!""")
    assert probing.sh("grep missed /proc/timetrace_ctl") == "missed: 0\n"


@every_kernel
@realtime
def test_probing_what_a_handler_calls_is_harmless(probing):
    callees = """copy_from_kernel_nofault copy_from_user_nofault copy_from_kernel_nofault_allowed
        irq_work_queue arch_irq_work_raise ktime_get_mono_fast_ns hrtimer_start_range_ns
        search_exception_tables fixup_exception sprint_symbol synchronize_rcu""".split()
    if probing.guest.kernel.name != "x86_64-debug":     # KASAN unwinds at every allocation
        callees += ["stack_trace_save", "unwind_next_frame", "__unwind_start"]
    # Which of these a kernel has, and lets tracers into, varies. kprobe_events knows.
    traceable = probing.sh(f"""cd /sys/kernel/tracing
        for name in {" ".join(callees)}; do
            echo "p:$name $name" >>kprobe_events && echo $name
        done
        echo >kprobe_events""").split()
    assert {"copy_from_kernel_nofault", "copy_from_user_nofault"} <= set(traceable)
    probing.write(*(f"{kind}:callee {name} s=+0($stack):string f=@0 do stack,freeze_after=1000s"
                    for name in [*traceable, "strnlen", "vsnprintf"] for kind in "pr"))
    probing.write("p:x pt_pointers a=+0(+16($arg1)):string u=+0($arg2):ustring do stack,freeze")
    probing.control("clear")
    *_, hit, frozen = [hit for hit in probing.hits("pointers") if not hit.startswith("callee")]
    assert (fields(hit)["a"], fields(hit)["u"]) == ('"first"', '"pointers"')
    assert frozen == "timetrace frozen" and probing.counts["missed"] > 0


@every_kernel
def test_what_a_trap_itself_runs_is_refused(probing):
    """These are not on the kernel's blacklist, and kprobe_events refuses them too."""
    names = {"x86_64": ["ftrace_regs_caller", "rcu_is_watching"],
             "ppc64le": ["interrupt_exit_kernel_prepare", "arch_local_irq_restore"],
             "arm64": ["rcu_is_watching"]}[probing.arch]
    for name in names:
        assert "(notrace)" in probing.refusal(f"r:x {name}")
    probing.write("p:x vsnprintf", "p:x kernel_clone")


@every_arch
@every_version
@realtime
def test_removal_and_unloading_in_the_middle_of_a_call(probing):
    for undo in (f"echo '-:*' >{PROBES}", "rmmod timetrace"):
        probing.write("p:in pt_work do freeze_after=100s", "r:out pt_work $arg1 do stack")
        probing.sh(f"""echo sleep 1 700000 >/proc/probe_target &
                       until grep -q '^p:in.* hits=1' {PROBES}; do :; done
                       {undo} && wait $!""")
    assert probing.sh("cat /sys/kernel/debug/kprobes/list | grep -c pt_work || true") == "0\n"


@slow_on("x86_64-6.12")
def test_writers_readers_and_hits_at_once(probing):
    probing.sh(f"""
        touch /tmp/go
        while [ -e /tmp/go ]; do echo count 1 20 >/proc/probe_target; usleep 5000; done &
        while [ -e /tmp/go ]; do cat {PROBES} >/dev/null; cat /proc/timetrace; done >/tmp/traces &
        for w in a b; do
            for i in 1 2 3 4 5 6 7 8; do
                echo "p:$w/$w$i pt_work $w$i=\\$comm" >{PROBES}
                echo "r:$w/$w$i pt_work $w$i=\\$comm" >{PROBES}
                echo count 1 1 >/proc/probe_target
                echo "-:$w/" >{PROBES}
            done &
            writers="$writers $!"
        done
        wait $writers; rm /tmp/go; wait; cat /proc/timetrace >>/tmp/traces""")
    hits = [line.split()[2:] for line in probing.sh("grep '\\[C' /tmp/traces").splitlines()
            if "timetrace resumed" not in line]
    assert hits and all(hit[-1] == f'{hit[0]}="sh"' for hit in hits)
    assert probing.listing() == []


@pytest.mark.kernels("x86_64-6.12")
def test_lockdown_forbids_new_probes(kernel):
    with boot(kernel) as guest:
        probing = Probing(guest)
        probing.write("p:old pt_work")
        guest.sh("echo confidentiality >/sys/kernel/security/lockdown")
        for line in ("p:new pt_inner", "r:new pt_inner"):
            assert "locked down" in probing.refusal(line)
        probing.write("-:old")
        assert probing.listing() == []

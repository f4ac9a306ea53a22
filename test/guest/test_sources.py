# SPDX-License-Identifier: GPL-2.0
"""What holds for every source of hits. A new source gets a line in SOURCES."""

from typing import NamedTuple

import pytest

from matrix import every_arch, every_version, realtime, slow_on
from probing import fields, functions
from traces import PROBES, read_file, wait_for_dumps


class Source(NamedTuple):
    head: str               # of a probe that pt_every(number, text) passes once
    extra: str              # an argument that rules out the cheaper sources
    mechanisms: set
    nests: bool = True      # kprobes skip a hit in an interrupt of another
    in_order: bool = True   # the kernel runs the newest kprobe at a site first


SOURCES = {
    "entry": Source("p:{} pt_every", "", {"ftrace"}),
    "return": Source("r:{} pt_every", "", {"ftrace", "trap"}, nests=False),
    "kprobe": Source("p:{} pt_every", "$stack", {"ftrace", "trap"}, nests=False, in_order=False),
    "kretprobe": Source("r64:{} pt_every", "", {"ftrace", "trap"}, nests=False),
    "tracepoint": Source("t:{} pt_every", "", {"tracepoint"}),
}
ARGUMENTS = "n=$arg1:s32 s=+0($arg2):string"


@pytest.fixture(params=SOURCES)
def source(request):
    return SOURCES[request.param]


def line(source, arguments="", clauses="", name="x"):
    return " ".join(f"{source.head.format(name)} {arguments} {source.extra} {clauses}".split())


def numbers(probing, command):
    return [int(fields(hit)["n"]) for hit in probing.hits(command) if hit.startswith("x ")]


@every_arch
@every_version
def test_hits_have_their_arguments_and_are_counted(probing, source):
    lines = [line(source, "n=$arg1:s32"), line(source, ARGUMENTS + " bad=+0($arg1)", name="y")]
    probing.write(*lines)
    hits = probing.hits("every -2 1")
    assert [fields(hit)["n"] for hit in hits if hit[0] == "x"] == ["-2", "-1", "0", "1"]
    assert [(fields(hit)["s"], fields(hit)["bad"]) for hit in hits if hit[0] == "y"] == 2 * [
        ('"even"', "(fault)"), ('"odd one"', "(fault)")]
    rows = probing.listing()
    assert [(row.definition, row.hits, row.missed) for row in rows] == [(x, 4, 0) for x in lines]
    assert {row.mechanism for row in rows} <= source.mechanisms

    probing.write("-:y")
    assert [hit[0] for hit in probing.hits("every 1 2")] == ["x", "x"]
    probing.write("-:x")
    assert probing.hits("every 1 2") == []


@every_arch
@slow_on("arm64-6.12", "ppc64le-6.1", "x86_64-rt")
def test_a_hit_of_a_fixed_length_has_its_name_members_and_faults(probing, source):
    """The first address is a user's, the second is not canonical, and the third has no page."""
    probing.write(line(source, "c=$comm a=+0($arg2):char b=+1($arg2):x16 w=+1($arg2):x32be "
                               "bad=+0($arg1):u32"))
    addresses = [1, -2**63, -2**24 - 2**16]
    hits = probing.hits(*(f"every {address} {address}" for address in addresses))
    order = "big" if probing.arch == "ppc64" else "little"
    assert [[fields(hit)[name] for name in ("c", "a", "b", "w", "bad")] for hit in hits] == [
        ['"sh"', f"'{text[0]:c}'", hex(int.from_bytes(text[1:3], order)),
         hex(int.from_bytes(text[1:5], "big")), "(fault)"]
        for text in (b"odd one", b"even\0", b"even\0")]


@every_arch
@slow_on("arm64-6.12", "ppc64le-6.1", "x86_64-rt", "x86_64-6.12")
def test_conditions_on_plain_words(probing, source):
    for condition, wanted in [("n >= 0 && n != 2", [0, 1, 3]), ("n < 0 || n == 3", [-1, 3]),
                              ('$comm == "sh" && n > 1', [2, 3]), ('$comm == "shy"', []),
                              ("$pid == 1 || $tgid == 1", []), ("$pid > 1 && n <= 0", [-1, 0])]:
        probing.write("-:*", line(source, "n=$arg1:s32", f"if {condition}"))
        assert numbers(probing, "every -1 3") == wanted, condition
        assert probing.listing()[0].hits == 5


@slow_on("x86_64-6.12")
def test_conditions(probing, source):
    for condition, wanted in [("n > 2 || n == -1", [-1, 3]), ('s == "even"', [0, 2]),
                              ('s ~ "o?d *" && n != 1', [-1, 3]), ('$comm != "sh"', []),
                              ('$comm ~ "s[gh]" && $tgid > 1 && n < 1', [-1, 0])]:
        probing.write("-:*", line(source, ARGUMENTS, f"if {condition}"))
        assert numbers(probing, "every -1 3") == wanted, condition
        assert probing.listing()[0].hits == 5


@every_arch
@every_version
@slow_on("arm64-6.12", "ppc64le-6.1", "x86_64-rt")
def test_actions(probing, source):
    probing.write(line(source, "n=$arg1:s32", "if n == 2 do stack,freeze,dump=/tmp/dump"))
    probing.call("every 1 3")
    wait_for_dumps(probing.guest)
    hit, frozen = read_file(probing.guest, "/tmp/dump").messages
    assert fields(hit)["n"] == "2" and frozen == "timetrace frozen"
    chain = functions(hit)
    assert "pt_every" in chain[0] and "vfs_write" in chain
    assert not [name for name in chain if name.startswith("tt_") or "trampoline" in name]


@every_version
def test_two_probes_of_one_site_record_in_their_order(probing, source):
    """Or a trigger that is defined last would freeze out the very hit that it is for."""
    probing.write(line(source, name="a"), line(source, clauses="do freeze", name="b"))
    names = [hit.split()[0] for hit in probing.hits("every 1 1")]
    assert names == [*("ab" if source.in_order else "b"), "timetrace"]


def test_frozen_and_off(probing, source):
    probing.write(line(source, "n=$arg1:s32"))
    probing.control("freeze")
    assert numbers(probing, "every 1 3") == [] and probing.counts["dropped"] == 3
    probing.control("off")
    assert numbers(probing, "every 1 3") == [] and probing.listing()[0].hits == 3
    assert "unfinished" not in probing.sh(f"cat {PROBES}")


@every_arch
@realtime
def test_a_hit_in_an_interrupt_of_another_is_recorded_or_counted(probing, source):
    probing.write(line(source, ARGUMENTS, 'if s == "interrupt"'))
    recorded = len(probing.hits("ticks 200"))
    assert recorded + probing.counts["missed"] == 200
    assert recorded == 200 or not source.nests


@every_version
@slow_on("x86_64-6.12")
def test_the_probed_module_may_go_and_come(probing, source):
    probing.write(line(source, "n=$arg1:s32"), "p:stays vfs_fsync_range", "r:stays vfs_fsync_range")
    for _ in range(2):
        assert numbers(probing, "every 1 1") == [1]
        probing.guest.rmmod("probe_target")
        probing.guest.insmod("probe_target")
        assert numbers(probing, "every 2 2") == []
        assert [row.mechanism for row in probing.listing() if row.definition[0] == "#"] == ["none"]
        probing.write(line(source, "n=$arg1:s32"))


@every_arch
@slow_on("arm64-6.12", "ppc64le-6.1", "x86_64-rt")
def test_a_scope_has_a_family_and_no_stranger(probing, source):
    probing.sh(f"""set -e; every() {{ sh -c "echo every $1 $1 >/proc/probe_target"; }}
        mkfifo /tmp/go /tmp/done
        (read -r _ </tmp/go; every 1; echo >/tmp/done) &
        echo 'every() {{ sh -c "echo every $1 $1 >/proc/probe_target"; }}' >/tmp/every
        ask 'probe {line(source, "n=$arg1:s32")}' 'scope 0' start \\
            'run echo >/tmp/go; read -r _ </tmp/done' 'write /proc/probe_target every 2 2' \\
            'run . /tmp/every; every 3; (every 4 & wait; true)' 3<>/proc/timetrace_private""")
    assert numbers(probing, "every 5 5") == [3, 4]


@pytest.mark.kernels("ppc64le-7.2")
def test_our_own_fprobe_keeps_no_kretprobe_out(probing):
    """There an fprobe is a user of the function graph, which undoes the hooks of newer users."""
    probing.write("r:a pt_work")
    probing.write("r:b pt_work do stack")
    probing.sh("cd /sys/kernel/debug/kprobes; echo 0 >enabled; echo 1 >enabled")
    assert [hit.split()[0] for hit in probing.hits("count 1 1")] == ["b", "a"]


@pytest.mark.kernels("ppc64le-7.2")
def test_tasks_may_move_to_another_cpu_in_the_middle_of_a_kprobe(probing):
    """That kernel's branches and ftrace kprobes would give them the old CPU's r13."""
    probing.write("p:in vfs_write $arg3 do stack", "r9:out vfs_read do stack",
                  "p:mid strnlen do stack")
    probing.sh("for n in 1 2 3 4 5; do (dd if=/dev/zero bs=1 count=3000 | cat >/dev/null) & done; "
               "wait")
    assert [(row.mechanism, row.hits > 0) for row in probing.listing()] == [("trap", True)] * 3
    assert "stale r13" in probing.guest.run("tt sites vfs_read").stderr

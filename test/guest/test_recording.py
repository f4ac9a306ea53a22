# SPDX-License-Identifier: GPL-2.0
"""The private file: what belongs to a recording, and what it notices."""

import shlex

import pytest

from matrix import every_arch, every_version, not_on_debug, realtime, slow_on
from traces import CTL, PRIVATE, PROBES, SYSCTL, recordings

WORK = "sh -c 'echo count 1 3 >/proc/probe_target'"


def ask(*steps):
    return f"ask {shlex.join(steps)} 3<>{PRIVATE}"


def report(probing, probes, script):
    """Record a step of ask, or else a script. Returns the report's words, by each line's first."""
    step = script if script.startswith("write ") else f"run {{ {script}; }} >/dev/null"
    words = {}
    for line in probing.sh(ask("claim", *(f"probe {probe}" for probe in probes), "start", step,
                               "stop", "report")).splitlines():
        words.setdefault(line.split()[0], []).extend(line.split()[1:])
    return words


@every_arch
def test_probes_listen_from_start_to_stop_and_not_to_their_owner(probing):
    def count(n):
        return f"run echo count {n} {n} >/proc/probe_target"

    probing.sh(ask("claim", "probe p:a pt_work $arg1:u8", count(1),
                   f'run test -z "$(cat {PROBES})"', "start", count(2),
                   "write /proc/probe_target count 3 3", "stop", f"write {CTL} unfreeze", count(4)))
    assert [hit.split()[-1] for hit in probing.messages() if hit[0] == "a"] == ["arg1=2"]
    assert probing.listing() == []


def test_a_refusal_has_a_code_a_column_and_a_reason(probing):
    for steps, said in [
            (["probe p:a pt_work $arg1:q"], "code 22, column 19: expected a type (u8 "),
            (["probe p:a nonesuch"], "code 2, column 5: no such symbol"),
            (["kind 99"], "code 95, column 0: the module has no request 99"),
            (["open_stream"], "needs a claim"), (["start", "start"], "has started already"),
            (["start", "scope 1"], "before its start"), (["undo /dev/null 1"], "code 9")]:
        result = probing.guest.run(ask(*steps))
        assert said in result.stderr and ", in: " not in result.stderr and result.status
    # Nonsense in any request does no harm.
    probing.sh(f"for n in $(seq 0 40); do ask claim \"kind $n {'x' * 40}\" 3<>{PRIVATE}; done; :")
    assert probing.listing() == []


@not_on_debug   # it has no pid namespaces
def test_the_notes_stay_with_the_frozen_trace_of_a_killed_tt(probing):
    probing.guest.put("/tmp/script", f"kill -STOP $PPID; {WORK}; echo freeze >{CTL}; kill -9 $PPID")
    probing.sh("unshare -pf sh -c 'tt record -e sched -p r:pt_work -- sh /tmp/script; true'")
    assert "state=unsaved" in recordings(probing.guest)[0]
    text = probing.sh("tt record -o -")
    for line in ['task: pid=2 comm="kthreadd"', "recording: began=", "cost: name=pt_work hits=3 "]:
        assert f"\n# {line}" in text
    assert recordings(probing.guest) == []


def test_the_rings_are_chosen_before_any_probe(loaded):
    assert "its trace first" in loaded.run(ask("probe t sched_switch", "claim costs")).stderr


@every_arch
@realtime
def test_an_interrupt_of_the_owner_is_not_the_owner(probing):
    words = report(probing, ["p:a pt_inner", "r:b pt_outer", "p:c pt_interrupted"],
                   "write /proc/probe_target interrupt")
    assert words["probe"][::4] == ["1", "1", "0"]


@pytest.mark.parametrize("script, key, value", [
    (f"{WORK}; cat /proc/timetrace", "emptied", ["1", "3"]),
    (f"{WORK}; echo clear >{CTL}", "emptied", ["1", "3"]),
    (f"{WORK} 4</proc/timetrace", "paused", ["1", "3"]),
    (f"echo freeze >{CTL}; {WORK}; echo unfreeze >{CTL}", "paused", ["1", "3"]),
    (f"echo off >{CTL}; echo on >{CTL}", "off", ["1"]),
    (f"echo freeze >{CTL}", "frozen", ["other"]),
    ("sh -c 'echo chain >/proc/probe_target'", "frozen", ["own"]),
])
@slow_on("x86_64-6.12")
def test_it_notices(probing, script, key, value):
    probes = ["p:a pt_work", "p:b pt_inner do freeze"]
    calm = report(probing, probes, WORK)
    assert [calm[key] for key in ("emptied", "paused", "off", "frozen")] == [
        ["0", "0"], ["0", "0"], ["0"], ["none"]]
    probing.control("clear")
    assert report(probing, probes, script)[key] == value


def test_others_can_neither_claim_nor_remove(probing):
    probing.write("p:a pt_work")
    words = report(probing, ["p:a pt_work"], f"""
        {ask("claim")} 2>&1 | grep -q 'code 16' || exit
        echo '-:*' >{PROBES} || exit; echo '-:a' >{PROBES} && exit 1; {WORK}""")
    assert words["probe"][0] == "3" and "belongs to a running tt" in probing.status()["last_error"]


@every_version
def test_calls_that_do_not_return_are_counted(probing):
    words = report(probing, ["r:a do_exit", "r:b pt_work"], f"""
        sh -c 'echo sleep 1 2000000 >/proc/probe_target' 3>&- &
        until grep -q 'pt_work.*unfinished=1' {PROBES}; do :; done""")
    assert int(words["probe"][2]) > 0 and words["probe"][4:7] == ["0", "0", "1"]


@every_version
def test_all_is_undone_when_the_owner_is_killed(probing):
    probing.sh(ask("claim", f"undo {SYSCTL} 1", "probe r:a pt_work", "start", f"write {SYSCTL} 0",
                   f"run cat {SYSCTL} {PROBES} >/tmp/during; kill -9 $PPID") + "; true")
    probing.wait_for(ask("claim"))      # the killer has the file open too, until it ends
    assert probing.sh("cat /tmp/during").startswith("0\nr:a pt_work")
    assert probing.sh(f"cat {SYSCTL}") == "1\n" and probing.listing() == []

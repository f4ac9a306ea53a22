# SPDX-License-Identifier: GPL-2.0
"""/proc/timetrace_recording: what belongs to an open file, and what it notices."""

import pytest

from matrix import every_arch, every_version, realtime
from traces import CTL, PROBES, SYSCTL

FILE = "/proc/timetrace_recording"
WORK = "sh -c 'echo count 1 3 >/proc/probe_target'"


def report(probing, probes, script):
    """Have the shell record a script. Returns the report's words, by each line's first."""
    lines = "".join(f"probe {probe}\n" for probe in probes)
    text = probing.sh(f"exec 3<>{FILE}; echo claim >&3; cat >&3; echo start >&3; "
                      f"{{ {script}; }} >/dev/null; "
                      "echo stop >&3; cat <&3", stdin=lines)
    words = {}
    for line in text.splitlines():
        words.setdefault(line.split()[0], []).extend(line.split()[1:])
    return words


@every_arch
def test_probes_listen_from_start_to_stop_and_not_to_their_owner(probing):
    probing.sh(f"""set -e; exec 3<>{FILE}; printf 'claim\\nprobe p:a pt_work $arg1:u8\\n' >&3
                   sh -c 'echo count 1 1 >/proc/probe_target'; test -z "$(cat {PROBES})"
                   echo start >&3
                   sh -c 'echo count 2 2 >/proc/probe_target'; echo count 3 3 >/proc/probe_target
                   echo stop >&3; echo unfreeze >{CTL}
                   sh -c 'echo count 4 4 >/proc/probe_target'""")
    assert [hit.split()[-1] for hit in probing.messages() if hit[0] == "a"] == ["arg1=2"]
    assert probing.listing() == []


@every_arch
@realtime
def test_an_interrupt_of_the_owner_is_not_the_owner(probing):
    words = report(probing, ["p:a pt_inner", "r:b pt_outer", "p:c pt_interrupted"],
                   "echo interrupt >/proc/probe_target")
    assert words["probe"][::6] == ["1", "1", "0"]


@pytest.mark.parametrize("script, key, value", [
    (f"{WORK}; cat /proc/timetrace", "emptied", ["1", "3"]),
    (f"{WORK}; echo clear >{CTL}", "emptied", ["1", "3"]),
    (f"{WORK} 4</proc/timetrace", "paused", ["1", "3"]),
    (f"echo freeze >{CTL}; {WORK}; echo unfreeze >{CTL}", "paused", ["1", "3"]),
    (f"echo off >{CTL}; echo on >{CTL}", "off", ["1"]),
    (f"echo freeze >{CTL}", "frozen", ["other"]),
    ("sh -c 'echo chain >/proc/probe_target'", "frozen", ["own"]),
])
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
        echo claim >{FILE} && exit 1; grep -q 'another tt is recording, as process '$$ {CTL} || exit
        echo '-:*' >{PROBES} || exit; echo '-:a' >{PROBES} && exit 1; {WORK}""")
    assert words["probe"][0] == "3" and "belongs to a running tt" in probing.status()["last_error"]


@every_version
def test_calls_that_do_not_return_are_counted(probing):
    words = report(probing, ["r:a do_exit", "r:b pt_work"], f"""
        sh -c 'echo sleep 1 2000000 >/proc/probe_target' 3>&- &
        until grep -q 'pt_work.*unfinished=1' {PROBES}; do :; done""")
    assert int(words["probe"][2]) > 0 and words["probe"][6:9] == ["0", "0", "1"]


@every_version
def test_all_is_undone_when_the_owner_is_killed(probing):
    probing.sh(f"""sh -c 'exec 3<>{FILE} 4>{SYSCTL}
                          printf "claim\\nundo 4 1\\nprobe r:a pt_work\\nstart\\n" >&3 &&
                              echo 0 >&4 && cat {SYSCTL} {PROBES} >/tmp/during && kill -9 $$'
                   echo claim >{FILE}""")
    assert probing.sh("cat /tmp/during").startswith("0\nr:a pt_work")
    assert probing.sh(f"cat {SYSCTL}") == "1\n" and probing.listing() == []

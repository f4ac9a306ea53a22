# SPDX-License-Identifier: GPL-2.0
"""tt record: its probes, its command and its file. test_tt_gaps.py has what spoils a trace."""

import re

import pytest

from matrix import every_arch, every_version, not_on_debug, not_on_own, on_debug
from measuring import WORK, assert_clean, in_background, load_with_target, refusal, saved
from traces import CTL, PROBES, Trace, read, read_file, until

pytestmark = not_on_debug


@pytest.fixture
def loaded(guest):
    return load_with_target(guest)


@every_arch
@every_version
@on_debug
def test_a_command_is_recorded_and_others_probes_stay(loaded):
    loaded.sh(f"echo p:work pt_inner >{PROBES}")
    result = loaded.run(f"cd /tmp; tt record -p 'p:work pt_work i=$arg1:s32' -p r:pt_command "
                        f"-- {WORK}")
    assert (result.status, result.stdout) == (0, "")
    assert "saved 5 events to timetrace.tt; none was lost" in result.stderr
    assert saved(loaded, "/tmp/timetrace.tt") == ["work i=1", "work i=2", "work i=3", "pt_command",
                                                  "timetrace frozen"]
    assert loaded.sh("stat -c %a /tmp/timetrace.tt") == "600\n"
    loaded.sh(f"echo -:kprobes/work >{PROBES}")
    assert_clean(loaded)


@every_arch
def test_a_glob(loaded):
    loaded.sh("tt record -o /tmp/t -p 'r:probe_t*:pt_[mo]* if $duration > 0ns' -- "
              "sh -c 'echo chain >/proc/probe_target'")
    assert saved(loaded) == ["pt_middle", "pt_outer", "timetrace frozen"]
    assert_clean(loaded)


def test_a_glob_leaves_out_what_cannot_be_probed(loaded):
    result = loaded.run("tt record -o /tmp/t -p 'p:notify_di[e]' -- true")
    assert result.status == 1 and "allows no probe" in result.stderr
    result = loaded.run(f"tt record -o /tmp/t -p 'p:atomic_notifier_c* if $pid == 1' "
                        f"-- cat {PROBES}")
    assert result.status == 0 and re.search(r"left out 1 of \d functions", result.stderr)
    assert "_chain_register" in result.stdout and "_chain_unregister" in result.stdout
    assert "atomic_notifier_call_chain+" not in result.stdout
    assert_clean(loaded)


@not_on_own
def test_a_glob_whose_first_matches_are_refused(loaded):
    result = loaded.run(f"tt record -o /tmp/t -p 'r:blk_*' -- cat {PROBES}")
    assert result.status == 0 and len(result.stdout.splitlines()) > 250
    assert "left out" in result.stderr and len(result.stderr.splitlines()) < 20


@not_on_own
def test_a_glob_over_the_limit_is_refused_with_its_count(loaded):
    text = refusal(loaded, "tt record -o /tmp/t -p 'p:*' -p 'r:*' -p 'p:all *' -- true")
    assert int(re.search(r"(\d+) functions.*, and the limit is 65536", text)[1]) > 65536


def test_a_glob_over_the_scheduler_leaves_out_what_would_recurse(loaded):
    tracepoint = "/sys/kernel/tracing/events/sched/sched_switch/enable"
    result = loaded.run("tt record -o /tmp/t -p 'r:*preempt_schedule*' -p r:schedule "
                        "-p 'r:*_sched_switc[h]' -- "
                        f"sh -c 'echo 1 >{tracepoint}; (:); (:); echo 0 >{tracepoint}'")
    assert result.status == 0 and "left out" in result.stderr
    assert "schedule" in saved(loaded)


def test_a_bad_definition_runs_nothing_and_keeps_the_old_file(loaded):
    loaded.put("/tmp/t", "old")
    for definition, reason in [("p:nonesuch", "no such symbol"), ("p:x pt_work a=%zz", "column"),
                               ("r:nonesuch*", "no function"), ("p:pt_* a=%zz", "column")]:
        for output in ("/tmp/t", "/tmp/new"):
            assert reason in refusal(loaded, f"tt record -o {output} -p p:pt_inner "
                                             f"-p '{definition}' -- touch /tmp/ran")
    assert (loaded.sh("ls /tmp"), loaded.get("/tmp/t")) == ("t\n", b"old")
    assert_clean(loaded)


@on_debug
def test_it_waits_for_a_freeze(loaded):
    text = in_background(loaded, "-p 'p:w pt_work i=$arg1:s32 if i == 2 do freeze'", WORK)
    assert text.startswith("0\n")
    assert saved(loaded) == ["w i=2", "timetrace frozen"]
    assert_clean(loaded)


def test_tt_sleeps_while_it_waits(loaded):
    switches = "grep ctxt_switches /proc/$tt/status"
    text = in_background(loaded, "-p p:pt_work", f"""
        {until("grep -q 'State:.S' /proc/$tt/status")}
        {switches}; sleep 2; {switches}; echo freeze >{CTL}""")
    before, after = re.findall(r"^voluntary_ctxt_switches:\s*(\d+)", text, re.M)
    assert before == after and "none was lost" in text


def test_tts_own_calls_record_and_fire_nothing(loaded):
    """tt writes its commands and notes, and reads the report, while these probes exist."""
    result = loaded.run("tt record -o /tmp/t -p 'r:slow vfs_write do freeze' -p 'r:vfs_rea[d]' "
                        "-p p:pt_work -- sh -c 'echo $PPID >/tmp/tt'")
    events = read_file(loaded, "/tmp/t").messages
    assert events[-2].startswith("slow ") and "none was lost" in result.stderr
    assert not [event for event in events if f" pid={int(loaded.get('/tmp/tt'))} " in event]


def test_probes_without_hits_or_with_missed_or_unfinished_ones_are_named(loaded):
    result = loaded.run("tt record -o /tmp/t -p p:pt_eight -p r2:pt_recurse -p r:do_exit "
                        "-p 'r:probe_target:pt_[mr]*' -- "
                        "sh -c 'echo recurse 5 >/proc/probe_target'")
    for part in ["-p 'p:pt_eight' had no hit: the function was not called",
                 "-p 'r2:pt_recurse' missed 3 hits: more calls were under way at once than MAX",
                 "pt_[mr]*' had no hit in 1 of 2 functions (probe_target:pt_middle)"]:
        assert part in result.stderr
    assert re.search(r"-p 'r:do_exit' left [1-9]\d* calls? unfinished", result.stderr)
    assert result.status == 0 and "none was lost" not in result.stderr


def test_a_name_that_several_functions_have_is_told_of_before_the_command(loaded):
    text = loaded.run("tt record -o /tmp/t -p p:m_show -- sh -c 'echo started >&2'").stderr
    assert re.search(r"stands for all: m_show\$1, m_show\$2.*started.*had no hit in 2 of 2", text,
                     re.S)


def test_a_refusal_hints_at_the_compilers_name(loaded):
    assert "finish_task_switch.isra.0" in refusal(loaded, "tt record -p p:finish_task_switch")


def test_the_spellings_of_kprobe_events(loaded):
    loaded.sh("tt record -o /tmp/t -p 'p:my-tool/a pt_work' -p 'p:mytool.b pt_work +-8($stack)' "
              "-p 'p:c vmlinux:vfs_write' -p 'p:vmlinux:vfs_writ[e]' -- "
              "sh -c 'echo count 1 1 >/proc/probe_target'")
    assert {event.split()[0] for event in saved(loaded)} >= {"a", "b", "c", "vfs_write"}


@pytest.mark.parametrize("command", ["", "-- sh -c 'echo recording >&2; exec sleep 1000'"])
def test_ctrl_c_saves(loaded, command):
    assert in_background(loaded, f"-p p:pt_work {command}", f"{WORK}; kill -INT $tt")[0] == "0"
    assert saved(loaded) == ["pt_work"] * 3 + ["timetrace frozen"]
    assert_clean(loaded)


def test_a_freeze_is_saved_while_the_command_runs_on(loaded):
    result = loaded.run(f"tt record -o /tmp/t -- sh -c 'echo freeze >{CTL}; "
                        f"{until('[ -s /tmp/t ]')}; exit 7'")
    assert result.status == 7 and "ended with status 7" in result.stderr
    assert saved(loaded) == ["timetrace frozen"]
    assert "none was lost" not in result.stderr
    assert "froze the trace while sh was running" in loaded.sh("tail -n 1 /tmp/t")


@on_debug
def test_a_killed_tt_leaves_nothing(loaded):
    in_background(loaded, "-p p:pt_work", f"{WORK}; kill -KILL $tt")
    assert_clean(loaded)


def test_a_tt_that_dies_with_all_its_processes_leaves_no_probe(loaded):
    """tt is the first process of a pid namespace, so its end kills the others at once."""
    loaded.sh(f"""
        unshare -pf tt record -o /tmp/t -p p:pt_work -- sleep 1000 & parent=$!
        {until(f"grep -q pt_work {PROBES}")}
        kill -KILL $(pidof tt); wait $parent; true""")
    assert_clean(loaded)


@pytest.mark.parametrize("verb", ["record -p p:pt_work", "overhead"])
def test_a_symbolic_link_is_not_followed(loaded, verb):
    loaded.sh("echo old >/tmp/victim; ln -s victim /tmp/t")
    assert "symbolic link" in refusal(loaded, f"tt {verb} -o /tmp/t -- true")
    assert loaded.get("/tmp/victim") == b"old\n"


def test_an_older_files_mode_and_owner_go_with_it(loaded):
    loaded.sh("echo old >/tmp/t; chown user /tmp/t; chmod 666 /tmp/t; tt record -o /tmp/t -- true")
    assert loaded.sh("stat -c %a:%u /tmp/t; ls -A /tmp") == "600:0\nt\n"


def test_devices_and_fifos_take_a_trace(loaded):
    loaded.sh("tt record -o /dev/null -- true; test -c /dev/null")
    for script in ["tt record -o /dev/stdout -- echo noise",
                   "mkfifo /tmp/fifo; tt record -o /tmp/fifo -- true & cat /tmp/fifo; wait $!"]:
        assert Trace(loaded.sh(script)).messages == ["timetrace frozen"]


@pytest.mark.parametrize("calls", [1, 4000])
def test_a_failed_save_does_not_cost_the_trace(loaded, calls):
    """The disk is full at the first write, which is also the last, or part of the way."""
    loaded.sh("mount -t tmpfs -o size=64k none /mnt; echo old >/mnt/t")
    output = "/dev/full" if calls == 1 else "/mnt/t"
    text = refusal(loaded, f"tt record -o {output} -p p:pt_work -- "
                           f"taskset 1 sh -c 'echo count 1 {calls} >/proc/probe_target'")
    assert "No space left" in text and "still in the kernel" in text
    assert loaded.sh("ls -A /mnt; cat /mnt/t") == "t\nold\n"
    assert "is unsaved" in loaded.run("tt record -o /tmp/t -- true").stderr
    loaded.put("/tmp/t", "an older and longer file\n" * 10000)
    loaded.sh("tt record -o /tmp/t")
    assert saved(loaded) == ["pt_work"] * calls + ["timetrace frozen"]
    assert b"older" not in loaded.get("/tmp/t")
    assert_clean(loaded)


def test_loss_is_reported_and_standard_output_has_only_the_trace(loaded):
    result = loaded.run("taskset 1 tt record -o - -p p:pt_work -- "
                        "sh -c 'echo noise; echo count 1 5000 >/proc/probe_target'")
    assert result.stdout.startswith("cpu_khz:") and "noise" in result.stderr
    lost = 5001 - len(Trace(result.stdout).messages)
    assert lost > 0 and f"{lost} overwritten" in result.stderr


def test_recording_that_is_off_or_held_is_refused(loaded):
    assert "has /proc/timetrace open" in refusal(loaded, "tt record -- true </proc/timetrace")
    loaded.sh(f"echo off >{CTL}")
    assert "echo on" in refusal(loaded, "tt record -- true")


@pytest.mark.kernels("x86_64-tiny")
def test_without_kprobes_only_probes_are_refused(guest):
    guest.insmod("timetrace")
    for verb in ["overhead", "sites kernel_clone", "record -o /tmp/t -p p:vfs_read"]:
        assert "CONFIG_KPROBES" in refusal(guest, f"tt {verb}")
    in_background(guest, "", f"echo mark x >{CTL}; echo freeze >{CTL}")
    assert saved(guest) == ["x", "timetrace frozen"]


@pytest.mark.parametrize("command, status", [("snyc", 127), ("/tmp/t", 126)])
def test_a_command_that_cannot_run_saves_nothing(loaded, command, status):
    loaded.put("/tmp/t", "old", mode=0o644)
    record = f"tt record -o /tmp/t -p 'p:do_exit do freeze' -- {command}"
    text = refusal(loaded, record, status)
    assert f"cannot run {command}" in text and "nothing was saved" in text
    assert (loaded.sh("ls -A /tmp"), loaded.get("/tmp/t")) == ("t\n", b"old")
    assert_clean(loaded)

    refusal(loaded, f"echo mark precious >{CTL}; {record}", status)
    assert read(loaded).messages == ["precious"]


def test_a_command_that_itself_ends_with_127_is_saved(loaded):
    assert loaded.run("tt record -o /tmp/t -- sh -c 'exit 127'").status == 127
    assert saved(loaded) == ["timetrace frozen"]


def test_a_refusal_shows_only_what_the_user_typed(loaded):
    for definition, reason in [("r:pt_wrok", "no such symbol"),
                               ("p:pt_work a=%zz", "column 13: no register %zz"),
                               ("p:pt_w* a=%zz", "column 11: no register %zz"),
                               ("r:prbe_target:pt_*", "no module prbe_target is loaded"),
                               ("r:prbe_target:pt_work", "no module prbe_target is loaded"),
                               ("r:probe_target:zz*", "no function")]:
        text = refusal(loaded, f"tt record -o /tmp/t -p '{definition}' -- true")
        assert text.startswith(f"tt: -p '{definition}': {reason}") and ", in: " not in text
        assert ("the nearest are pt_work" in text) == (definition == "r:pt_wrok")


def test_a_trace_of_only_the_mark_is_called_that(loaded):
    text = loaded.run("tt record -o /tmp/t -- true").stderr
    assert "saved 1 event to" in text and "only the mark" in text and "refused" not in text
    assert "only the mark" not in loaded.run(f"tt record -o /tmp/t -p p:pt_work -- {WORK}").stderr


def test_a_reader_that_outlasts_the_save_is_pointed_out(loaded):
    text = in_background(loaded, "", "exec 9</proc/timetrace; kill $tt")
    assert "still has /proc/timetrace open" in text and "none was lost" in text
    loaded.sh(f"echo clear >{CTL}; tt record -o /tmp/t -- true")
    assert_clean(loaded)
